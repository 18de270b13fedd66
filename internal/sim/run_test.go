package sim

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/model"
)

func gib(memory, cores int64) Size { return Size{MemoryMiB: memory << 10, MilliCPU: cores * 1000} }

func tasks(count int, size Size, each time.Duration) Stage {
	return Stage{{Size: size, Durations: slices.Repeat([]time.Duration{each}, count)}}
}

func oneQueue(t *testing.T) Options {
	t.Helper()
	policy, err := DefaultPolicy()
	if err != nil {
		t.Fatal(err)
	}
	return Options{Policy: policy}
}

// twoQueues is a and b with half each. More settings are given as key=value.
func twoQueues(t *testing.T, more ...string) Options {
	t.Helper()
	files := map[bool]string{}
	for _, setting := range append([]string{
		"root.queues=a,b", "root.a.capacity=50", "root.b.capacity=50", "root.a.user-limit-factor=2", "root.b.user-limit-factor=2",
		"resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator", "maximum-am-resource-percent=1",
	}, more...) {
		key, value, _ := strings.Cut(setting, "=")
		ofSite := strings.HasPrefix(key, "yarn.")
		if !ofSite {
			key = "yarn.scheduler.capacity." + key
		}
		files[ofSite] += "<property><name>" + key + "</name><value>" + value + "</value></property>"
	}
	dir := t.TempDir()
	for ofSite, name := range map[bool]string{true: "yarn-site.xml", false: "capacity-scheduler.xml"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("<configuration>"+files[ofSite]+"</configuration>"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	site, err := config.LoadSite(dir)
	if err != nil {
		t.Fatal(err)
	}
	policy, _, err := site.Policy()
	if err != nil {
		t.Fatal(err)
	}
	return Options{Policy: policy}
}

func simulate(t *testing.T, options Options, nodes []Node, jobs ...Job) *Result {
	t.Helper()
	for i := range jobs {
		jobs[i].User = "ana"
	}
	result, err := Run(t.Context(), &Workload{Nodes: nodes, Jobs: jobs}, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if math.Abs(got-want) > within {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestFiguresOfAJobThatNeverWaits(t *testing.T) {
	got := simulate(t, oneQueue(t), Uniform(2, gib(8, 4)), Job{
		Submit: 100 * time.Second, Master: gib(1, 1),
		Stages: []Stage{tasks(3, gib(2, 1), 200*time.Second), tasks(1, gib(4, 2), 100*time.Second)},
	})
	near(t, "the run's length", got.Seconds, 400, 0)
	near(t, "memory", got.Overall.Memory.Mean, (300+3*2*200+4*100)/(16*400.0), 1e-5)
	near(t, "CPU", got.Overall.CPU.Mean, (300+3*200+2*100)/(8*400.0), 1e-5)
	series := got.Overall.Memory.Series
	near(t, "memory at first", series[0], 0, 0)
	near(t, "memory half way", series[len(series)/2], 7.0/16, 1e-5)
	near(t, "memory at last", series[len(series)-1], 5.0/16, 1e-5)
	if job := got.Jobs[0]; job.Outcome != Finished || job.Seconds != 300 || job.Queue != DefaultQueue || got.Overall.ContainerWait != (Spread{}) {
		t.Errorf("got %+v, with waits %v", job, got.Overall.ContainerWait)
	}
}

func TestWaitsAreMeasuredToTheGrant(t *testing.T) {
	whole := func(count int) Job { return Job{Stages: []Stage{tasks(count, gib(8, 4), 100*time.Second)}} }
	got := simulate(t, oneQueue(t), Uniform(1, gib(8, 4)), whole(1), whole(2))
	near(t, "the first container", got.Jobs[1].FirstContainer, 100, 0)
	near(t, "the longest gap", got.Jobs[1].LongestGap, 100, Heartbeat.Seconds())
	near(t, "the median wait", got.Overall.ContainerWait.P50, 100, 1)
	near(t, "the longest wait", got.Overall.ContainerWait.Longest, 200, Heartbeat.Seconds())
	near(t, "memory", got.Overall.Memory.Mean, 1, 0)
	near(t, "the backlog", got.Overall.Backlog.Mean, 1, 0.05)
}

func TestWaitsThatOutlastTheRunCount(t *testing.T) {
	options := oneQueue(t)
	options.Duration = time.Hour
	hog := Job{Stages: []Stage{tasks(1, gib(8, 4), 100*time.Hour)}}
	got := simulate(t, options, Uniform(1, gib(8, 4)), hog, Job{Submit: time.Minute, Master: gib(1, 1)})
	want := (59 * time.Minute).Seconds()
	if o := got.Overall; o.Unfinished != 2 || o.LongestGap.Longest != want || o.FirstContainer.Longest != want || o.ContainerWait.Longest != want || o.CPU.Mean != 1 {
		t.Errorf("got %+v", got.Jobs)
	}
	if got.Jobs[0].Why != "" || !strings.Contains(got.Jobs[1].Why, "Waiting for the AM's container") {
		t.Errorf("only the job that waits should say why: %+v", got.Jobs)
	}
}

func TestPodsAreChargedThousandthsAndWholeGPUs(t *testing.T) {
	nodes := []Node{{Host: "a", Rack: "/t4", Size: Size{8192, 1000, 1}}, {Host: "b", Rack: "/v100", Size: Size{8192, 1000, 3}}}
	pod := func(racks ...string) Job {
		stage := tasks(1, Size{100, 250, 1}, time.Hour)
		stage[0].OnlyRacks = racks
		return Job{WorkerCPU: 250, Stages: []Stage{stage}}
	}
	got := simulate(t, oneQueue(t), nodes, pod("/t4"), pod("/t4"), pod("/v100"), pod("/v100"))
	near(t, "the wait of the second pod for the one T4", got.Jobs[1].FirstContainer, 3600, 0)
	near(t, "CPU", got.Overall.CPU.Mean, 0.25, 0.001)
	near(t, "GPUs", got.Overall.GPUs.Mean, 0.5, 0.001)
}

func TestJobsThatCannotRunSayWhy(t *testing.T) {
	nodes := append(Uniform(1, gib(8, 4)), Node{Host: "g", Rack: "/r", Size: gib(8, 4), Label: model.Label{Name: "fast", Exclusive: true}})
	small, elsewhere := []Stage{tasks(1, gib(1, 1), time.Minute)}, tasks(1, gib(1, 1), time.Minute)
	elsewhere[0].OnlyRacks = []string{"/nowhere"}
	options := twoQueues(t, "root.b.maximum-application-lifetime=600", "yarn.node-labels.enabled=true",
		"root.a.accessible-node-labels=fast", "root.accessible-node-labels.fast.capacity=100", "root.a.accessible-node-labels.fast.capacity=100")
	got := simulate(t, options, nodes,
		Job{Queue: "a", Labels: "fast", Master: gib(1, 1), Stages: small},
		Job{Queue: "missing", Stages: small},
		Job{Queue: "a", Master: gib(1, 1), Stages: []Stage{tasks(1, gib(64, 1), time.Minute)}},
		Job{Queue: "a", Master: gib(1, 1), Stages: []Stage{elsewhere}},
		Job{Queue: "b", Master: gib(1, 1), Stages: []Stage{tasks(1, gib(1, 1), 5*time.Hour)}},
	)
	for i, want := range []struct {
		outcome Outcome
		why     string
	}{{Finished, ""}, {Refused, "missing"}, {Refused, "65536 MB"}, {Stuck, "racks that it insists on"}, {Killed, "lifetime"}} {
		if job := got.Jobs[i]; job.Outcome != want.outcome || !strings.Contains(job.Why, want.why) {
			t.Errorf("job %d is %v (%s), want %v", i, job.Outcome, job.Why, want)
		}
	}
	near(t, "the killed job's life", got.Jobs[4].Seconds, 600, Heartbeat.Seconds())
	near(t, "jobs that never ran", float64(got.Overall.NeverRan), 3, 0)
}

func TestPreemptedTasksAreRunAgain(t *testing.T) {
	run := func(more ...string) *Result {
		return simulate(t, twoQueues(t, more...), Uniform(4, gib(8, 8)),
			Job{Queue: "a", Master: gib(1, 1), Stages: []Stage{tasks(31, gib(1, 1), 2*time.Hour)}},
			Job{Queue: "b", Submit: 10 * time.Minute, Master: gib(1, 1), Stages: []Stage{tasks(7, gib(1, 1), 20*time.Minute)}})
	}
	without, with := run(), run("yarn.resourcemanager.scheduler.monitor.enable=true")
	if without.Overall.Preempted != 0 || without.Jobs[1].FirstContainer < 6000 || *without.Queues[1].GuaranteeMet > 0.6 {
		t.Errorf("without preemption: %+v", without.Jobs)
	}
	if with.Overall.Finished != 2 || with.Jobs[0].Preempted != 8 || with.Jobs[1].FirstContainer > 120 || *with.QueueFairness <= *without.QueueFairness {
		t.Errorf("with preemption: %+v", with.Jobs)
	}
	if with.Jobs[0].Seconds < (2*time.Hour + 30*time.Minute).Seconds() {
		t.Errorf("the job that lost tasks took only %v s", with.Jobs[0].Seconds)
	}
	near(t, "lost core-hours", with.Overall.LostCoreHours, 8*11/60.0, 0.15)
}

func TestAJobOutlivesItsPreemptedAM(t *testing.T) {
	job := Job{Queue: "a", Master: gib(4, 1), Stages: []Stage{{{Size: gib(1, 1), Durations: []time.Duration{time.Minute, time.Hour}}}}}
	second := job
	second.Submit = time.Second
	got := simulate(t, twoQueues(t, "yarn.resourcemanager.scheduler.monitor.enable=true"), Uniform(1, gib(10, 10)),
		job, second, Job{Queue: "b", Submit: 10 * time.Minute, Stages: []Stage{tasks(1, gib(5, 1), 5*time.Minute)}})
	if got.Overall.Finished != 3 || got.Overall.Preempted == 0 || got.Jobs[2].FirstContainer > 300 {
		t.Errorf("got %+v", got.Jobs)
	}
}

func TestJobsAreDealtOverQueues(t *testing.T) {
	count := func(options Options) []int {
		got := simulate(t, options, Uniform(1, gib(8, 4)), append(make([]Job, 99), Job{Queue: "b"})...)
		return []int{got.Queues[0].Jobs, got.Queues[1].Jobs}
	}
	options := twoQueues(t)
	near(t, "a's even part", float64(count(options)[0]), 50, 2)
	options.Queues = []QueueWeight{{"a", 3}, {"b", 1}}
	near(t, "a's weighted part", float64(count(options)[0]), 75, 2)
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := oneQueue(t)
	options.Progress = func(Progress) { cancel() }
	w := &Workload{Nodes: Uniform(1, gib(1, 1)), Jobs: []Job{{User: "ana", Stages: []Stage{tasks(100_000, gib(1, 1), time.Second)}}}}
	if _, err := Run(ctx, w, options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	var h histogram
	for i := range 100_000 {
		h.add(time.Duration(i+1)*37*time.Millisecond, 1)
	}
	for _, q := range []float64{0.00001, 0.003, 0.5, 0.99, 1} {
		near(t, "a quantile", h.quantile(q).Seconds(), q*3700, q*37)
	}
}

func TestShrinkKeepsTheMix(t *testing.T) {
	nodes := slices.Concat(Uniform(30, gib(8, 4)), Uniform(10, Size{1024, 1000, 8}), Uniform(60, gib(8, 4)))
	if got := Capacity(Shrink(nodes, 20)); got.GPUs != 16 || got.MilliCPU != 74_000 {
		t.Errorf("got %+v", got)
	}
}
