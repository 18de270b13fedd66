package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"bobbin/internal/sim"
)

//go:embed page.html
var pageText string

// The plot's place in a chart's view box. page.html draws to the same.
const (
	plotLeft, plotRight = 52.0, 540.0
	plotTop, plotBottom = 10.0, 200.0
	// colours is how many the page defines. It is also the most queues that a chart shows.
	colours = 8
)

type chart struct {
	Title  string
	Lines  []line
	XTicks []tick
	YTicks []tick
}

type line struct {
	Name, Mean string
	Colour     int
	Path       string
	run        *sim.Result
	values     []float64
}

type tick struct {
	At    string
	Label string
}

// WriteHTML writes a page that needs no other file, and has no script.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Workload": r.Workload, "Cluster": r.cluster(), "Overall": r.overall(), "Details": r.details(), "Notes": r.notes(),
		"Charts": r.overallCharts(), "QueueCharts": r.queueCharts(),
	})
}

// measure is something that is charted.
type measure struct {
	title    string
	of       func(*sim.Figures) sim.Allocation
	fraction bool
}

func (r *Report) allocations() []measure {
	all := []measure{
		{"Memory allocated", func(f *sim.Figures) sim.Allocation { return f.Memory }, true},
		{"CPU allocated", func(f *sim.Figures) sim.Allocation { return f.CPU }, true},
	}
	if r.Capacity.GPUs > 0 {
		all = append(all, measure{"GPUs allocated", func(f *sim.Figures) sim.Allocation { return f.GPUs }, true})
	}
	return all
}

func (m measure) line(name string, colour int, run *sim.Result, f *sim.Figures) line {
	a := m.of(f)
	mean := fmt.Sprintf("%.0f", a.Mean)
	if m.fraction {
		mean = percent(a.Mean)
	}
	return line{Name: name, Mean: mean, Colour: colour % colours, run: run, values: a.Series}
}

func (r *Report) overallCharts() (charts []chart) {
	for _, m := range append(r.allocations(), measure{"Containers waiting", func(f *sim.Figures) sim.Allocation { return f.Backlog }, false}) {
		c := chart{Title: m.title}
		for i, run := range r.Runs {
			c.Lines = append(c.Lines, m.line(run.Name, i, run, &run.Overall))
		}
		charts = append(charts, r.draw(c, m))
	}
	return charts
}

// queueCharts shows the leaves that held most, each in the same colour throughout.
func (r *Report) queueCharts() (charts []chart) {
	var leaves []sim.Figures
	for _, run := range r.Runs {
		leaves = append(leaves, slices.DeleteFunc(slices.Clone(run.Queues), func(q sim.Figures) bool { return !q.Leaf })...)
	}
	slices.SortStableFunc(leaves, func(a, b sim.Figures) int { return cmp.Compare(b.Memory.Mean, a.Memory.Mean) })
	var shown []string
	for _, q := range leaves {
		if len(shown) < colours && !slices.Contains(shown, q.Path) {
			shown = append(shown, q.Path)
		}
	}
	if len(shown) < 2 {
		return nil
	}
	for _, m := range r.allocations() {
		for _, run := range r.Runs {
			c := chart{Title: m.title + ": " + run.Name}
			for i, q := range run.Queues {
				if colour := slices.Index(shown, q.Path); colour >= 0 {
					c.Lines = append(c.Lines, m.line(q.Path, colour, run, &run.Queues[i]))
				}
			}
			charts = append(charts, r.draw(c, m))
		}
	}
	return charts
}

// draw lays out a chart. All of a report's charts have the same time axis.
func (r *Report) draw(c chart, m measure) chart {
	seconds, top := 1.0, 1.0
	for _, run := range r.Runs {
		seconds = max(seconds, run.Seconds)
	}
	for _, l := range c.Lines {
		top = slices.Max(append([]float64{top}, l.values...))
	}
	rise := roundStep(top / 5)
	if !m.fraction {
		rise = max(rise, 1)
	}
	steps := math.Ceil(top/rise - 1e-9)
	x := func(at float64) string { return coordinate(plotLeft + (plotRight-plotLeft)*at/seconds) }
	y := func(value float64) string { return coordinate(plotBottom - (plotBottom-plotTop)*value/(steps*rise)) }
	for i := 0.0; i <= steps; i++ {
		label := fmt.Sprintf("%.0f", i*rise)
		if m.fraction {
			label = fmt.Sprintf("%.0f%%", 100*i*rise)
		}
		c.YTicks = append(c.YTicks, tick{y(i * rise), label})
	}
	every, unit, name := timeStep(seconds)
	for at := 0.0; at <= seconds; at += every {
		c.XTicks = append(c.XTicks, tick{x(at), fmt.Sprintf("%.0f%s", at/unit, name)})
	}
	for i, l := range c.Lines {
		var points []string
		for j, value := range l.values {
			middle := (float64(j)*l.run.Step + min(float64(j+1)*l.run.Step, l.run.Seconds)) / 2
			points = append(points, x(middle)+","+y(value))
		}
		c.Lines[i].Path = strings.Join(points, " ")
	}
	return c
}

func coordinate(value float64) string { return strconv.FormatFloat(value, 'f', 1, 64) }

// roundStep returns the least of 1, 2 and 5 times a power of ten that is enough.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, times := range []float64{1, 2, 5} {
		if times*power >= least {
			return times * power
		}
	}
	return 10 * power
}

// timeStep chooses the ticks of a time axis, and the unit in which they are labelled.
func timeStep(seconds float64) (every, unit float64, name string) {
	unit, name = 1, "s"
	switch {
	case seconds >= 4*86400:
		unit, name = 86400, "d"
	case seconds >= 4*3600:
		unit, name = 3600, "h"
	case seconds >= 240:
		unit, name = 60, "m"
	}
	return unit * max(roundStep(seconds/unit/8), 1), unit, name
}
