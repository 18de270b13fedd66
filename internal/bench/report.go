package bench

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"text/tabwriter"
)

// containerLife is about how long a container holds its room, in seconds, with one-second heartbeats.
const containerLife = 2

// Result is one server's figures.
type Result struct {
	Server string `json:"server"`
	// Full is at the highest sustained rate, or at the fixed one.
	Full Sample `json:"full"`
	// Half is at half the highest rate. There is none when the rate was fixed.
	Half  *Sample  `json:"half,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Report is the outcome of a run.
type Report struct {
	Workload Workload `json:"workload"`
	Cores    int      `json:"machine_cores"`
	Results  []Result `json:"results"`
	Ratios   []Ratio  `json:"ratios,omitempty"`
}

// Ratio is bobbin's figures over those of another server of the same run.
type Ratio struct {
	Over         string  `json:"over"`
	PerCPUSecond float64 `json:"containers_per_cpu_s"`
	PerSecond    float64 `json:"containers_per_s"`
}

func newReport(o Options, results ...Result) Report {
	r := Report{Workload: o.Workload, Cores: runtime.NumCPU()}
	var ours *Sample
	for _, result := range results {
		if result.Server == "" {
			continue // it was not finished
		}
		result.Notes = append(result.Notes, caveats(result, o.Workload)...)
		r.Results = append(r.Results, result)
		if result.Server == Bobbin {
			ours = &result.Full
		}
	}
	for _, other := range r.Results {
		if ours != nil && other.Server != Bobbin {
			r.Ratios = append(r.Ratios, Ratio{other.Server, ratio(ours.PerCPUSecond, other.Full.PerCPUSecond), ratio(ours.Completed, other.Full.Completed)})
		}
	}
	return r
}

// caveats says what, other than the server, may have shaped its figures.
func caveats(r Result, w Workload) (notes []string) {
	for _, s := range []*Sample{&r.Full, r.Half} {
		if s != nil && !s.Sustained {
			notes = append(notes, fmt.Sprintf("%s a second was not sustained: %s", grouped(s.Offered), s.Shortfall))
		}
	}
	if r.Full.ServerCores == 0 {
		notes = append(notes, "its process used no measurable CPU: the load is tiny, or that process is not the ResourceManager")
	}
	room := float64(w.Nodes) * float64(min(int64(w.NodeCores), w.NodeMemoryMiB/largestAskMiB*12/7)) // the mean ask is 7/12 of the largest
	if r.Full.Offered*containerLife > 0.75*room {
		notes = append(notes, "the nodes were close to full; raise --node-cpu and --node-memory")
	}
	return notes
}

var rows = []struct {
	label string
	value func(*Sample) string
}{
	{"offered per second", func(s *Sample) string { return grouped(s.Offered) }},
	{"containers per second", func(s *Sample) string { return grouped(s.Completed) }},
	{"containers per server CPU-second", func(s *Sample) string { return grouped(s.PerCPUSecond) }},
	{"ask to grant, p50 (ms)", func(s *Sample) string { return fmt.Sprintf("%.1f", s.WaitP50Ms) }},
	{"ask to grant, p99 (ms)", func(s *Sample) string { return fmt.Sprintf("%.1f", s.WaitP99Ms) }},
	{"allocate call, p99 (ms)", func(s *Sample) string { return fmt.Sprintf("%.1f", s.AllocateP99Ms) }},
	{"granted in the call that asked", func(s *Sample) string { return fmt.Sprintf("%.1f%%", 100*s.GrantedAtOnce) }},
	{"heartbeats per second", func(s *Sample) string { return grouped(s.Heartbeats) }},
	{"server's resident memory (MiB)", func(s *Sample) string { return grouped(float64(s.ResidentMiB)) }},
	{"server's CPU (cores)", func(s *Sample) string { return fmt.Sprintf("%.2f", s.ServerCores) }},
	{"generator's CPU (cores)", func(s *Sample) string { return fmt.Sprintf("%.2f", s.GeneratorCores) }},
}

// WriteTable prints the report with a column for each measurement.
func (r Report) WriteTable(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "nodes: %s, applications: %d, queues: %d, cores of this machine: %d\n\n",
		grouped(float64(r.Workload.Nodes)), r.Workload.Apps, r.Workload.Queues, r.Cores)

	var heads []string
	var samples []*Sample
	for _, result := range r.Results {
		if result.Half == nil {
			heads, samples = append(heads, result.Server), append(samples, &result.Full)
			continue
		}
		heads = append(heads, result.Server+", highest", result.Server+", half")
		samples = append(samples, &result.Full, result.Half)
	}
	table := tabwriter.NewWriter(&out, 0, 0, 0, ' ', tabwriter.AlignRight)
	line := func(label string, cells []string) {
		fmt.Fprintf(table, "%-32s\t   %s\t\n", label, strings.Join(cells, "\t   "))
	}
	line("", heads)
	for _, row := range rows {
		cells := make([]string, len(samples))
		for i, s := range samples {
			cells[i] = row.value(s)
		}
		line(row.label, cells)
	}
	flushErr := table.Flush()

	if len(r.Ratios) > 0 {
		out.WriteString("\n")
	}
	for _, x := range r.Ratios {
		fmt.Fprintf(&out, "bobbin over %s: %.1f times the containers per CPU-second, %.1f times the containers per second\n", x.Over, x.PerCPUSecond, x.PerSecond)
	}
	for _, result := range r.Results {
		for _, note := range result.Notes {
			fmt.Fprintf(&out, "note on %s: %s\n", result.Server, note)
		}
	}
	_, err := io.WriteString(w, out.String())
	return cmp.Or(flushErr, err)
}

// grouped spells a number that is not negative in whole units, with commas.
func grouped(n float64) string {
	digits := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
