package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const simSamples = "../sim/trace/testdata/"

func runSim(t *testing.T, line string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errs strings.Builder
	root := newRootCommand()
	root.SetOut(&out)
	root.SetErr(&errs)
	root.SetArgs(strings.Fields("sim " + strings.ReplaceAll(line, "@", simSamples)))
	err = root.ExecuteContext(t.Context())
	return out.String(), errs.String(), err
}

func TestSimRunsEachFormat(t *testing.T) {
	for line, want := range map[string]string{
		"@sls-jobs.json @sls-nodes.json":                                 "3 nodes with 36 GiB, 28 vcores one queue",
		"@sls-jobs.json":                                                 "Jobs finished 3 of 3",
		"@rumen.json --node-memory 8g":                                   "2 nodes with 16 GiB",
		"@swim.tsv --nodes 2 --packing both":                             "packing off packing on",
		"@alibaba-pods.csv @alibaba-nodes.csv":                           "Jobs finished 3 of 3",
		"@alibaba-pods.csv @alibaba-nodes.csv --nodes 1":                 "Jobs that could not run 1",
		"@alibaba-pods.csv @alibaba-nodes.csv --from 0.01d --speedup 10": "Simulated time 9.6m",
		"@alibaba-nodes.csv --generate bursts --duration 90m":            "bursts, seed 1 on 3 nodes",
	} {
		out, progress, err := runSim(t, line)
		if err != nil || !strings.Contains(strings.Join(strings.Fields(out), " "), want) || !strings.Contains(progress, "hours simulated") {
			t.Errorf("%s: %v; want %q in:\n%s%s", line, err, want, out, progress)
		}
	}
}

func TestSimComparesTwoConfigurations(t *testing.T) {
	dir := t.TempDir()
	const queues = `<allocations><queue name="etl"/><queue name="adhoc"><maxRunningApps>0</maxRunningApps></queue></allocations>`
	if err := os.WriteFile(filepath.Join(dir, "fair-scheduler.xml"), []byte(queues), 0o600); err != nil {
		t.Fatal(err)
	}
	page := filepath.Join(t.TempDir(), "report.html")
	out, _, err := runSim(t, "@rumen.json --json --compare "+dir+" --html "+page)
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Runs []struct {
			Jobs []struct{ Queue, Outcome, Why string }
		}
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil || len(got.Runs) != 2 {
		t.Fatalf("%v: %s", err, out)
	}
	before, after := got.Runs[0].Jobs[1], got.Runs[1].Jobs[1]
	if before.Outcome != "finished" || after.Queue != "root.adhoc" || after.Outcome != "stuck" || !strings.Contains(after.Why, "maxRunningApps") {
		t.Errorf("before: %+v; after: %+v", before, after)
	}
	if markup, err := os.ReadFile(page); err != nil || !strings.Contains(string(markup), "<svg") {
		t.Errorf("the page has no chart: %v", err)
	}
}

func TestSimRefusesWhatItCannotHonour(t *testing.T) {
	for line, want := range map[string]string{
		"--packing maybe":                "write on, off or both",
		"--nodes 0":                      "give 1 to",
		"--duration 5":                   "such as 90m",
		"--duration 99999d":              "up to 1825d",
		"--speedup 2":                    "--speedup is for a trace's jobs",
		"--queues a=1":                   "give --conf DIR",
		"--queues a=NaN --conf .":        "weight above 0",
		"--conf nowhere":                 "nowhere",
		"nowhere.csv":                    "nowhere.csv",
		"@swim.tsv --seed 2":             "--seed is for generated jobs",
		"@swim.tsv --speedup 0":          "--speedup is 0",
		"@swim.tsv --from 1h":            "the last is submitted at 31s",
		"@sls-nodes.json --node-cpu 4":   "--node-cpu does not apply",
		"@sls-nodes.json --nodes 4":      "the trace has 3",
		"@swim.tsv --html nowhere/r.htm": "--html",
	} {
		if _, _, err := runSim(t, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
