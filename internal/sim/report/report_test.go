package report

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"bobbin/internal/sim"
)

const hostile = "</title><script>alert(1)</script><img src=//x>\x1b[2J\n"

func example() *Report {
	level := sim.Allocation{Mean: 0.5, Series: []float64{0, 1, 0.5}}
	figures := func(path string) sim.Figures {
		return sim.Figures{Path: path, Leaf: true, Memory: level, CPU: level, Jobs: 3, Finished: 1, GuaranteeMet: new(0.875),
			ContainerWait: sim.Spread{P50: 1.25, P99: 600, Longest: 9000}}
	}
	run := func(name string) *sim.Result {
		return &sim.Result{
			Name: name, Seconds: 150, Step: 60, Overall: figures("root"), Queues: []sim.Figures{figures("root.a"), figures(hostile)},
			Jobs: []sim.JobResult{
				{Name: hostile, Outcome: sim.Refused, Why: "no such queue"}, {Outcome: sim.Refused, Why: "no such queue"},
				{Name: "slow", Outcome: sim.Finished, LongestGap: (4 * 24 * time.Hour).Seconds()},
			},
		}
	}
	w := &sim.Workload{Name: hostile, Nodes: sim.Uniform(2, sim.Size{MemoryMiB: 1024, MilliCPU: 1000}), Notes: []string{hostile}}
	return New(w, []*sim.Result{run("before"), run(hostile)})
}

func TestTable(t *testing.T) {
	var out strings.Builder
	if err := example().WriteTable(&out); err != nil {
		t.Fatal(err)
	}
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"2 nodes with 2 GiB, 2 vcores", "Memory allocated 50.0% 50.0%",
		"root.a before 1 of 3 50.0% 50.0% 87.5% - 1.3s/10m/2.5h", "before slow finished 0s 4d", "before 2 </title>", "refused no such queue"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	if strings.Contains(text, "\x1b") {
		t.Error("a name reached the terminal as a command")
	}
}

func TestJSON(t *testing.T) {
	var out strings.Builder
	if err := example().WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	var got struct {
		Runs []struct {
			Jobs []struct{ Name, Outcome string }
		}
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got.Runs[1].Jobs[0].Name != hostile || got.Runs[1].Jobs[0].Outcome != "refused" {
		t.Errorf("%v: %s", err, &out)
	}
}

func TestPageLoadsNothingAndKeepsTextAsText(t *testing.T) {
	var out strings.Builder
	if err := example().WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	page, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for n := range page.Descendants() {
		if n.Type == html.ElementNode && slices.Contains([]string{"script", "img", "link", "iframe"}, n.Data) {
			t.Errorf("the page has a %s", n.Data)
		}
		for _, a := range n.Attr {
			switch a.Key {
			case "src", "href":
				t.Errorf("the page refers to %s", a.Val)
			case "points":
				lines = append(lines, a.Val)
			}
		}
	}
	// Three charts of two runs, and two measures of two runs of two queues.
	if len(lines) != 14 || lines[0] != "149.6,200.0 344.8,10.0 491.2,105.0" {
		t.Errorf("the lines are %q", lines)
	}
}
