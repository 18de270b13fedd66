package trace

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"bobbin/internal/model"
	"bobbin/internal/sim"
	"bobbin/internal/testenv"
)

func size(memoryMiB, milliCPU, gpus int64) sim.Size {
	return sim.Size{MemoryMiB: memoryMiB, MilliCPU: milliCPU, GPUs: gpus}
}

func seconds(values ...float64) (all []time.Duration) {
	for _, v := range values {
		all = append(all, time.Duration(v*float64(time.Second)))
	}
	return all
}

func probe(name string) sim.Job {
	return sim.Job{Name: name, User: "default", Submit: 500 * time.Millisecond, Master: size(512, 1000, 0),
		Stages: []sim.Stage{{{Size: size(1024, 1000, 0), Priority: 20, Durations: seconds(1.5)}}}}
}

// samples is what each file in testdata holds.
var samples = map[string]sim.Workload{
	"sls-jobs.json": {Jobs: []sim.Job{probe("probe-1"), probe("probe-2"), {
		Name: "wordcount", User: "ana", Queue: "etl", Submit: 2 * time.Second, Master: size(1024, 1000, 0),
		Stages: []sim.Stage{
			{{Size: size(1024, 1000, 0), Priority: 20, Durations: seconds(30, 45, 45), Hosts: []string{"oak", "elm", "elm"}}},
			{{Size: size(4096, 2000, 0), Priority: 10, Durations: seconds(20)}},
		},
	}}},
	"sls-nodes.json": {Nodes: []sim.Node{
		{Host: "oak", Rack: "/left", Size: size(16384, 8000, 0)},
		{Host: "ash", Rack: "/left", Size: size(10240, 10000, 0)},
		{Host: "elm", Rack: "/right", Size: size(10240, 10000, 0), Label: model.Label{Name: "spot"}},
	}},
	"rumen.json": {Jobs: []sim.Job{{
		Name: "job_1700000000000_0001", User: "ana", Queue: "etl", Master: size(1536, 1000, 0),
		Stages: []sim.Stage{{{Size: size(1024, 1000, 0), Priority: 20, Durations: seconds(1), Hosts: []string{"oak"}}}},
	}, {
		Name: "job_1700000000000_0002", User: "bo", Queue: "adhoc", Submit: time.Minute, Master: size(1536, 1000, 0),
		Stages: []sim.Stage{
			{{Size: size(2048, 1000, 0), Priority: 20, Durations: seconds(4, 12), Hosts: []string{"oak", "ash"}}},
			{{Size: size(1024, 3000, 0), Priority: 10, Durations: seconds(7)}},
		},
	}}},
	"swim.tsv": {Jobs: []sim.Job{{
		Name: "job0", User: "user1", Submit: 4 * time.Second, Master: swimMaster,
		Stages: []sim.Stage{{{Size: swimMap, Priority: 20, Durations: seconds(5)}}},
	}, {
		Name: "job1", User: "user2", Submit: 30 * time.Second, Master: swimMaster,
		Stages: []sim.Stage{
			{{Size: swimMap, Priority: 20, Durations: seconds(25, 25, 25)}},
			{{Size: swimReduce, Priority: 10, Durations: seconds(94.333, 94.333, 94.333)}},
		},
	}, {
		Name: "job2", User: "user3", Submit: 31 * time.Second, Master: swimMaster,
		Stages: []sim.Stage{{{Size: swimMap, Priority: 20, Durations: seconds(133, 133, 133)}}},
	}}},
	"alibaba-nodes.csv": {Nodes: []sim.Node{
		{Host: "plain-0", Rack: model.DefaultRack, Size: size(131072, 32000, 0)},
		{Host: "tesla-0", Rack: "/t4", Size: size(262144, 64000, 2)},
		{Host: "volta-0", Rack: "/v100m32", Size: size(524288, 96000, 8)},
	}},
	"alibaba-pods.csv": {Jobs: []sim.Job{
		{Name: "serve", User: "ls", Submit: 10 * time.Second, WorkerCPU: 3152,
			Stages: []sim.Stage{{{Size: size(5600, 3152, 1), Durations: seconds(1740), OnlyRacks: []string{"/t4", "/p100"}}}}},
		{Name: "train", User: "be", Submit: 20 * time.Second, WorkerCPU: 48000,
			Stages: []sim.Stage{{{Size: size(196608, 48000, 4), Durations: seconds(7200)}}}},
		{Name: "late", User: "be", Submit: time.Hour, WorkerCPU: 250,
			Stages: []sim.Stage{{{Size: size(512, 250, 0), Durations: seconds(300)}}}},
	}},
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readText(t *testing.T, text string) (*Trace, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		wide, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
		return wide
	}
}

func forTables(change func(string) string) func(string) string {
	return func(text string) string {
		if strings.HasPrefix(text, "{") {
			return text
		}
		return change(text)
	}
}

func TestSamplesReadAlikeHoweverSaved(t *testing.T) {
	for how, save := range map[string]func(string) string{
		"as it is":      replacing(),
		"BOM":           func(text string) string { return "\uFEFF" + text },
		"CRLF":          replacing("\n", "\r\n"),
		"CR":            replacing("\n", "\r"),
		"UTF-16":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"bare UTF-16BE": utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"spaces":        replacing(",", " , ", "\t", " \t ", "\n", "  \n\n ", `"ana"`, `" ana "`),
		"capitals":      replacing("job.tasks", "Job.Tasks", "cpu_milli", "CPU Milli", `"reduce"`, `"REDUCE"`, "oak", "OAK", "T4|", "t4|", "jobID", "JOBID", "false", "False"),
		"no last line":  strings.TrimSpace,
		"semicolons":    forTables(replacing(",", ";", "\t", ";")),
		"aligned":       replacing("\t", "   "),
		"title":         forTables(func(text string) string { return "Exported on Monday\n\n# a comment\n" + text }),
		"decimals":      replacing("32000", "32000.0", "64000", "6.4E+4"),
		"one list": func(text string) string {
			if strings.HasPrefix(text, "{") {
				return "[" + strings.ReplaceAll(text, "}\n{", "},\n{") + "]\n"
			}
			return text
		},
		"gzip": func(text string) string {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write([]byte(text))
			w.Close()
			return packed.String()
		},
	} {
		for name, want := range samples {
			got, err := readText(t, save(sample(t, name)))
			if err != nil {
				t.Errorf("%s, %s: %v", name, how, err)
			} else if diff := cmp.Diff(want, sim.Workload{Jobs: got.Jobs, Nodes: got.Nodes}); diff != "" {
				t.Errorf("%s, %s:\n%s", name, how, diff)
			}
		}
	}
}

func TestErrorsGiveTheLineAndTheCause(t *testing.T) {
	const (
		nodes = "sn,cpu_milli,memory_mib,gpu\n"
		pods  = "name,cpu_milli,memory_mib,num_gpu,creation_time,deletion_time,scheduled_time\n"
		job   = `{"job.start.ms": 0, "job.tasks": [{"duration.ms": 1}]}` + "\n"
	)
	for _, c := range [][2]string{
		{" \n", "trace: it is empty"},
		{"PK\x03\x04\x00\x00", "trace: it is not text"},
		{"time,load\n1,2\n", "trace:1: it is not JSON, and has neither"},
		{nodes, "trace: it holds no jobs and no nodes"},
		{"[]", "trace: it holds no jobs and no nodes"},
		{"\nsn,cpu_milli,gpu\n", "trace:2: the column memory_mib is missing"},
		{"sn,cpu_milli,memory_mib,gpu,GPU\n", `trace:1: the column "gpu" is there twice`},
		{nodes + "a,1,1,0\n\nA,1,1,0\n", `trace:4: the node "a" is listed twice`},
		{nodes + "a,32.000,1,0\n", `trace:2: cpu_milli is "32.000"; write a whole number`},
		{nodes + "a,32,000,1,0\n", "trace:2: the row has 5 values"},
		{nodes + "a,1,1e99,0\n", "trace:2: memory_mib is 1e99; write 1 to"},
		{nodes + "a,1,1,0\nTotal,1,1,0\n", "trace:3: this looks like a row of totals"},
		{"\"job\n0\"\t1\t1\t1\t0\t0\njob1\t1\t1\t1\t0\t0\n", `trace:2: bare "`},
		{nodes + "a,1,1\n", "trace:2: gpu is missing"},
		{nodes + "a,1,1,0\n\"b,1,1,0\n", "trace:3: "},
		{pods + "p,1,1,0,5,9,10\n", "trace:2: deletion_time is before scheduled_time"},
		{"job0\t1\t1\tmany\t0\t0\njob1\t1\t1\t1\t0\t0\n", `trace:1: the input size is "many"`},
		{"job0\t1\t1\t1\t0\t0\njob1\t1\t1\t-5\t0\t0\n", "trace:2: the input size is -5"},
		{"job0\t1\t1\t9000000000000000\t0\t0\n", "trace:1: the trace passes the limit of 30000000 tasks"},
		{job + "{\n\"job.start.ms\": 0,\n}", "trace:4: this is not JSON"},
		{job + "{\n\"job.start.ms\": 0,", "trace:2: the file ends before"},
		{"[" + job, "trace:2: the file ends before"},
		{job + "}", "trace:2: this is not JSON"},
		{job + `{"job.start.ms": 0}`, "trace:2: job.tasks is missing"},
		{job + `{"job.start.ms": 0, "job.tasks": [{"duration.ms": 1}, {"container.start.ms": 1}]}`, "trace:2: entry 2 of job.tasks: container.end.ms is missing"},
		{`{"job.start.ms": 0, "Job.Start.ms": 1}`, `trace:1: "job.start.ms" is given twice`},
		{`{"job.start.ms": 0, "job.count": 1000, "job.tasks": [{"duration.ms": 1, "count": 100000}]}`, "the limit of 30000000 tasks"},
		{`{"nodes": [{"node": "a", "labels": "no good"}]}`, `entry 1 of nodes: "no good" is not a label`},
		{`{"jobID": "j", "submitTime": 1700000000, "mapTasks": []}`, "looks like seconds"},
		{`{"workloads": []}`, "use --generate instead"},
		{`{"jobID": "j", "submitTime": 5, "mapTasks": [{"attempts": [{"startTime": 9, "finishTime": 8}]}]}`, "finishTime is before startTime"},
	} {
		if _, err := readText(t, c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestWhatIsNotSimulatedIsNamed(t *testing.T) {
	got, err := readText(t, `{"num.nodes": 3, "num.racks": 2}
		{"job.start.ms": 0, "job.tasks": [{"duration.ms": 1, "container.request.delay": 5, "container.host": "/r/h"}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{`The field "container.request.delay" is not simulated.`}; !cmp.Equal(got.Notes, want) {
		t.Errorf("notes: %q", got.Notes)
	}
	if len(got.Nodes) != 3 || got.Nodes[1].Rack != "/rack1" || !cmp.Equal(got.Named, []sim.Node{{Host: "h", Rack: "/r"}}) {
		t.Errorf("nodes %v, named %v", got.Nodes, got.Named)
	}
}

func TestPublishedTraces(t *testing.T) {
	for name, want := range map[string][2]int{
		"hadoop-sls/inputsls.json":                      {2, 0},
		"hadoop-sls/2jobs2min-rumen-jh.json":            {2, 0},
		"hadoop-sls/nodes.json":                         {0, 19},
		"hadoop-sls/nodes-with-resources.json":          {0, 4},
		"swim/FB-2009_samples_24_times_1hr_0.tsv":       {5894, 0},
		"swim/FB-2010_samples_24_times_1hr_0.tsv":       {24442, 0},
		"alibaba-gpu-2023/openb_node_list_all_node.csv": {0, 1523},
		"alibaba-gpu-2023/openb_pod_list_default.csv":   {8152, 0},
		"alibaba-gpu-2023/openb_pod_list_gpuspec33.csv": {8152, 0},
	} {
		got, err := Read(testenv.Shared(t, "traces", name))
		if err != nil {
			t.Error(err)
		} else if have := [2]int{len(got.Jobs), len(got.Nodes)}; have != want {
			t.Errorf("%s: %v jobs and nodes, want %v", name, have, want)
		}
	}
}

func FuzzSLS(f *testing.F)     { fuzz(f, "sls-jobs.json", "sls-nodes.json") }
func FuzzRumen(f *testing.F)   { fuzz(f, "rumen.json") }
func FuzzSWIM(f *testing.F)    { fuzz(f, "swim.tsv") }
func FuzzAlibaba(f *testing.F) { fuzz(f, "alibaba-nodes.csv", "alibaba-pods.csv") }

// fuzz holds that whatever is accepted is within the bounds that the simulator relies on.
func fuzz(f *testing.F, seeds ...string) {
	for _, name := range seeds {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := newTrace()
		got.tasks = sim.MaxTasks - 10_000 // or the time would go on a few huge jobs
		if got.read(strings.NewReader(text)) != nil {
			return
		}
		got.finish()
		for _, n := range got.Nodes {
			if n.Host == "" || n.Size.MemoryMiB < 1 || n.Size.MilliCPU < 1 || !strings.HasPrefix(n.Rack, "/") {
				t.Fatalf("node %+v", n)
			}
		}
		for _, job := range got.Jobs {
			times := []time.Duration{job.Submit}
			for _, stage := range job.Stages {
				for _, tasks := range stage {
					times = append(times, tasks.Durations...)
				}
			}
			for _, d := range times {
				if d < 0 || d > sim.MaxTime || job.Name == "" || job.User == "" {
					t.Fatalf("job %+v", job)
				}
			}
		}
	})
}
