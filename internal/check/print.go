package check

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// JSON gives the default partition's shares as fractions of its memory, and every problem as one string.
func (r Report) JSON() []byte {
	type share struct {
		Path       string  `json:"path"`
		Guaranteed float64 `json:"guaranteed"`
		Maximum    float64 `json:"maximum"`
	}
	out := struct {
		Queues   []share  `json:"queues"`
		Problems []string `json:"problems"`
	}{[]share{}, r.problems()}
	if len(r.Partitions) > 0 {
		round := func(f float64) float64 { return math.Round(f*1e9) / 1e9 }
		for _, q := range r.Partitions[0].Queues {
			out.Queues = append(out.Queues, share{q.Path, round(q.Fraction), round(q.Ceiling)})
		}
		if p := r.Partitions[0]; p.Assumed {
			out.Problems = append(out.Problems, "warning: "+p.assumption())
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(out); err != nil {
		panic(err) // a share is not a number
	}
	return []byte(text.String())
}

func (r Report) problems() []string {
	problems := []string{}
	for _, text := range r.Errors {
		problems = append(problems, "error: "+text)
	}
	for _, text := range r.Warnings {
		problems = append(problems, "warning: "+text)
	}
	return problems
}

func (p Partition) assumption() string {
	text := fmt.Sprintf("the file names amounts, so shares depend on the size; %s is assumed", memory(p.Size[res.Memory]))
	if p.Label == "" {
		text += ". Give the real one with --cluster"
	}
	return text
}

// Text gives the report for a terminal. Errors come last, where the eye rests.
func (r Report) Text() string {
	var out strings.Builder
	for _, p := range r.Partitions {
		fmt.Fprintf(&out, "%s\n\n", r.heading(p))
		writeTable(&out, r.rows(p))
		out.WriteString("\n")
	}
	for _, text := range r.Warnings {
		fmt.Fprintf(&out, "warning: %s\n", text)
	}
	for _, text := range r.Errors {
		fmt.Fprintf(&out, "error: %s\n", text)
	}
	if len(r.Warnings)+len(r.Errors) > 0 {
		out.WriteString("\n")
	}
	if len(r.Errors) > 0 {
		fmt.Fprintf(&out, "bobbin would not start: %s, %s.\n", count(len(r.Errors), "error"), count(len(r.Warnings), "warning"))
	} else {
		fmt.Fprintf(&out, "bobbin would start: %s.\n", count(len(r.Warnings), "warning"))
	}
	return out.String()
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func (r Report) heading(p Partition) string {
	text := "Label " + p.Label
	switch {
	case p.Label != "":
	case r.Dialect == model.FairFile:
		text = "Fair Scheduler queues"
	default:
		text = "Capacity Scheduler queues"
	}
	switch {
	case p.Assumed:
		return text + " (" + p.assumption() + ")"
	case p.Size[res.Memory] > 0:
		return text + ", in a cluster of " + size(p.Size, p.Size[res.CPU] > 0)
	}
	return text
}

func (r Report) rows(p Partition) [][]string {
	rows := [][]string{{"QUEUE", "GUARANTEED", "", "MAXIMUM", "", "NOTES"}}
	if r.Dialect == model.FairFile {
		rows[0][1] = "FAIR SHARE"
	}
	for _, q := range p.Queues {
		name := strings.Repeat("  ", strings.Count(q.Path, ".")) + q.Config.Name
		row := []string{name, percent(q.Fraction), "", percent(q.Ceiling), "", strings.Join(notes(q, p.Label), ", ")}
		if p.Size[res.Memory] > 0 {
			withCPU := p.Size[res.CPU] > 0
			row[2], row[4] = size(q.Guaranteed, withCPU), size(q.Maximum, withCPU)
		}
		rows = append(rows, row)
	}
	return rows
}

func notes(q Queue, label string) (notes []string) {
	note := func(holds bool, format string, args ...any) {
		if holds {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	c := q.Config
	oneUser := q.Fraction * c.Users.Factor
	note(q.NoShare, "no share")
	note(q.Weight > 0 && q.Parent != nil, "weight %v", q.Weight)
	note(q.Minimum[res.Memory] > 0, "minimum %s", memory(q.Minimum[res.Memory]))
	note(q.Leaf() && !q.NoShare && !c.Stopped && c.Users.Factor > 0 && oneUser < q.Ceiling-1e-9, "one user gets %s", percent(oneUser))
	if label != "" {
		return notes
	}
	note(c.Stopped, "stopped")
	note(q.Leaf() && c.Order == model.FIFO && c.ByWeight, "fifo")
	note(q.Leaf() && c.Order == model.Fair && !c.ByWeight, "fair")
	note(c.ByWeight && !c.ByMemory, "drf")
	note(c.MaxRunning.Set, "runs %s", count(c.MaxRunning.Most, "application"))
	note(c.Create != nil && (!c.ByWeight || len(c.Children) == 0), "queues are created beneath it")
	note(q.Leaf() && c.DefaultLabels != "", "labels %s", c.DefaultLabels)
	note(q.Leaf() && c.Pack, "packs")
	return notes
}

func percent(fraction float64) string {
	if fraction > 0 && fraction < 0.00005 {
		return "<0.01%"
	}
	return decimal(100*fraction, 2) + "%"
}

func decimal(f float64, places int) string {
	scale := math.Pow10(places)
	return strconv.FormatFloat(math.Round(f*scale)/scale, 'f', -1, 64)
}

func memory(mib int64) string {
	if mib < 1024 {
		return fmt.Sprintf("%d MiB", mib)
	}
	return decimal(float64(mib)/1024, 1) + " GiB"
}

func size(v res.Vector, withCPU bool) string {
	if !withCPU {
		return memory(v[res.Memory])
	}
	return memory(v[res.Memory]) + ", " + res.Cores((v[res.CPU]+50)/100*100)
}

// writeTable leaves out the columns that are empty beneath their heading.
func writeTable(out *strings.Builder, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for column := range widths {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			for _, row := range rows {
				widths[column] = max(widths[column], columns(row[column]))
			}
		}
	}
	for _, row := range rows {
		var line string
		for column, cell := range row {
			if widths[column] > 0 {
				line += cell + strings.Repeat(" ", widths[column]-columns(cell)+2)
			}
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// columns is how wide a terminal shows text.
func columns(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
