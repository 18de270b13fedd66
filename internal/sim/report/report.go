// Package report presents the simulator's results as a table, as JSON, and as one HTML file. It has no state.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"bobbin/internal/res"
	"bobbin/internal/sim"
)

// Report is one workload, run one way or several.
type Report struct {
	Workload string        `json:"workload"`
	Nodes    int           `json:"nodes"`
	Capacity sim.Size      `json:"capacity"`
	Notes    []string      `json:"notes"`
	Runs     []*sim.Result `json:"runs"`
}

// New describes the runs of a workload.
func New(w *sim.Workload, runs []*sim.Result) *Report {
	return &Report{Workload: w.Name, Nodes: len(w.Nodes), Capacity: sim.Capacity(w.Nodes), Notes: append([]string{}, w.Notes...), Runs: runs}
}

// WriteJSON writes everything, with each series and each job.
func (r *Report) WriteJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

// table is a part of the report that the terminal and the page share.
type table struct {
	Title string
	Head  []string
	Rows  [][]string
	Texts int // how many columns, from the left, hold words and not figures
}

// How many rows the lists of jobs have.
const (
	longestListed = 3
	reasonsListed = 10
)

func (r *Report) cluster() string {
	text := fmt.Sprintf("%d nodes with %.0f GiB, %s", r.Nodes, float64(r.Capacity.MemoryMiB)/1024, res.Cores(r.Capacity.MilliCPU))
	if r.Capacity.GPUs > 0 {
		text += fmt.Sprintf(", %d GPUs", r.Capacity.GPUs)
	}
	return text
}

func (r *Report) notes() []string {
	notes := slices.Clone(r.Notes)
	for _, run := range r.Runs {
		for _, note := range run.Notes {
			notes = append(notes, run.Name+": "+note)
		}
	}
	return notes
}

func (r *Report) overall() table {
	t := table{Title: "Overall", Head: []string{""}, Texts: 1}
	for _, run := range r.Runs {
		t.Head = append(t.Head, run.Name)
	}
	row := func(name string, value func(*sim.Result) string) {
		cells := []string{name}
		for _, run := range r.Runs {
			cells = append(cells, value(run))
		}
		t.Rows = append(t.Rows, cells)
	}
	row("Simulated time", func(run *sim.Result) string { return span(run.Seconds) })
	row("Memory allocated", func(run *sim.Result) string { return percent(run.Overall.Memory.Mean) })
	row("CPU allocated", func(run *sim.Result) string { return percent(run.Overall.CPU.Mean) })
	if r.Capacity.GPUs > 0 {
		row("GPUs allocated", func(run *sim.Result) string { return percent(run.Overall.GPUs.Mean) })
	}
	row("Containers waiting, mean", func(run *sim.Result) string { return fmt.Sprintf("%.0f", run.Overall.Backlog.Mean) })
	row("Jobs finished", func(run *sim.Result) string { return fmt.Sprint(run.Overall.Finished, " of ", run.Overall.Jobs) })
	row("Jobs that could not run", func(run *sim.Result) string { return strconv.Itoa(run.Overall.NeverRan) })
	row("Container's wait (p50/p99/longest)", func(run *sim.Result) string { return spread(run.Overall.ContainerWait) })
	row("Job's first container", func(run *sim.Result) string { return spread(run.Overall.FirstContainer) })
	row("Job's longest gap", func(run *sim.Result) string { return spread(run.Overall.LongestGap) })
	row("Fairness among queues", func(run *sim.Result) string { return optional(run.QueueFairness, index) })
	row("Fairness among jobs", func(run *sim.Result) string { return optional(run.Overall.JobFairness, index) })
	row("Containers preempted", func(run *sim.Result) string { return strconv.Itoa(run.Overall.Preempted) })
	row("Core-hours lost to that", func(run *sim.Result) string { return fmt.Sprintf("%.1f", run.Overall.LostCoreHours) })
	return t
}

// details returns the tables after the first, without those that would be empty.
func (r *Report) details() []table {
	return slices.DeleteFunc([]table{r.queues(), r.longestGaps(), r.failures()}, func(t table) bool { return len(t.Rows) == 0 })
}

// queues puts each queue's runs next to one another. One queue alone would repeat the overall figures.
func (r *Report) queues() table {
	t := table{Title: "Queues", Texts: 2, Head: []string{"Queue", "Run", "Finished", "Memory", "CPU", "Guarantee met", "Fairness",
		"Container's wait", "First container", "Longest gap", "Preempted"}}
	for _, run := range r.Runs {
		for _, q := range run.Queues {
			t.Rows = append(t.Rows, []string{q.Path, run.Name, fmt.Sprint(q.Finished, " of ", q.Jobs), percent(q.Memory.Mean), percent(q.CPU.Mean),
				optional(q.GuaranteeMet, percent), optional(q.JobFairness, index),
				spread(q.ContainerWait), spread(q.FirstContainer), spread(q.LongestGap), strconv.Itoa(q.Preempted)})
		}
	}
	if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[0] != t.Rows[0][0] }) {
		t.Rows = nil
	}
	slices.SortStableFunc(t.Rows, func(a, b []string) int { return sim.ComparePaths(a[0], b[0]) })
	return r.withoutLoneRun(t, 1)
}

func (r *Report) longestGaps() table {
	t := table{Title: "Jobs that went longest without a grant", Texts: 4, Head: []string{"Run", "Job", "Queue", "Outcome", "Submitted", "Gap"}}
	for _, run := range r.Runs {
		jobs := slices.DeleteFunc(slices.Clone(run.Jobs), func(j sim.JobResult) bool { return j.LongestGap == 0 })
		slices.SortStableFunc(jobs, func(a, b sim.JobResult) int { return cmp.Compare(b.LongestGap, a.LongestGap) })
		for _, j := range jobs[:min(len(jobs), longestListed)] {
			t.Rows = append(t.Rows, []string{run.Name, j.Name, j.Queue, j.Outcome.String(), span(j.Submitted), span(j.LongestGap)})
		}
	}
	return r.withoutLoneRun(t, 0)
}

// failures groups the jobs that did not get to finish by their reason, the commonest first.
func (r *Report) failures() table {
	t := table{Title: "Jobs that could not run, were killed, or had no worker at the end", Texts: 5, Head: []string{"Run", "Jobs", "Such as", "Outcome", "Why"}}
	for _, run := range r.Runs {
		counts, examples, total := map[string]int{}, []sim.JobResult{}, 0
		for _, j := range run.Jobs {
			if j.Why != "" {
				if total, counts[j.Why] = total+1, counts[j.Why]+1; counts[j.Why] == 1 {
					examples = append(examples, j)
				}
			}
		}
		slices.SortStableFunc(examples, func(a, b sim.JobResult) int { return counts[b.Why] - counts[a.Why] })
		for _, j := range examples[:min(len(examples), reasonsListed)] {
			t.Rows = append(t.Rows, []string{run.Name, strconv.Itoa(counts[j.Why]), j.Name, j.Outcome.String(), j.Why})
			total -= counts[j.Why]
		}
		if total > 0 {
			t.Rows = append(t.Rows, []string{run.Name, strconv.Itoa(total), "", "", "Other reasons, which --json gives."})
		}
	}
	return r.withoutLoneRun(t, 0)
}

// withoutLoneRun drops the column that names the run, if there is only one.
func (r *Report) withoutLoneRun(t table, column int) table {
	if len(r.Runs) == 1 {
		t.Head, t.Texts = slices.Delete(t.Head, column, column+1), t.Texts-1
		for i := range t.Rows {
			t.Rows[i] = slices.Delete(t.Rows[i], column, column+1)
		}
	}
	return t
}

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func index(value float64) string { return fmt.Sprintf("%.2f", value) }

func optional(value *float64, spell func(float64) string) string {
	if value == nil {
		return "-"
	}
	return spell(*value)
}

func spread(s sim.Spread) string {
	return strings.Join([]string{span(s.P50), span(s.P99), span(s.Longest)}, "/")
}

// span spells seconds in the unit that keeps the figure short.
func span(seconds float64) string {
	value, unit := seconds, "s"
	switch {
	case seconds >= 3*86400:
		value, unit = seconds/86400, "d"
	case seconds >= 2*3600:
		value, unit = seconds/3600, "h"
	case seconds >= 120:
		value, unit = seconds/60, "m"
	}
	if value >= 10 {
		value = math.Round(value)
	}
	return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + unit
}
