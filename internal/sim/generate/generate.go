// Package generate makes workloads for the simulator. The same name, seed, cluster and duration give
// the same jobs. It has no state.
package generate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"bobbin/internal/res"
	"bobbin/internal/sim"
)

// Kind is a named workload.
type Kind struct {
	Name, About string
	fill        func(*generator)
}

// Kinds lists the workloads. The first is the default.
var Kinds = []Kind{
	{"daily", "small containers; the load swings from 45% to 105% of the cluster over a day", (*generator).daily},
	{"bursts", "long jobs fill 70% of the cluster, and a burst of short ones comes every two hours", (*generator).bursts},
	{"packing", "many small CPU-heavy jobs and a few large memory-heavy ones are always live", (*generator).packing},
	{"even", "one endless line of CPU-heavy and memory-heavy jobs, alike in size and number", (*generator).even},
}

const users = 20

func size(cores, memoryGiB int64) sim.Size {
	return sim.Size{MilliCPU: cores * res.Core, MemoryMiB: memoryGiB << 10}
}

// class is a kind of job. Its tasks are of one of the sizes, and their number and duration are log-normal around the medians.
type class struct {
	name     string
	sizes    []sim.Size
	tasks    float64
	duration time.Duration
}

var (
	// small is within YARN's default maximum allocation, so that any site's configuration takes it.
	small       = []sim.Size{size(1, 2), size(1, 4), size(2, 4), size(2, 8), size(1, 6), size(4, 8)}
	batch       = class{"batch", small, 40, 4 * time.Minute}
	long        = class{"long", small, 40, 30 * time.Minute}
	short       = class{"short", small, 15, time.Minute}
	cpuHeavy    = class{"cpu", []sim.Size{size(2, 2), size(4, 4), size(4, 6), size(5, 8), size(8, 8)}, 40, 5 * time.Minute}
	memoryHeavy = class{"memory", []sim.Size{size(1, 8), size(1, 12), size(2, 16), size(2, 24), size(4, 32)}, 40, 5 * time.Minute}
)

type generator struct {
	sim.Workload
	random   *rand.Rand
	cluster  sim.Size
	duration time.Duration
	tasks    int
}

// New makes the named workload, with enough jobs for the duration.
func New(name string, seed uint64, nodes []sim.Node, duration time.Duration) (*sim.Workload, error) {
	at := slices.IndexFunc(Kinds, func(k Kind) bool { return strings.EqualFold(k.Name, name) })
	if at < 0 {
		var names []string
		for _, k := range Kinds {
			names = append(names, k.Name)
		}
		return nil, fmt.Errorf("there is no workload %.40q; name one of: %s", name, strings.Join(names, ", "))
	}
	g := &generator{
		Workload: sim.Workload{Name: fmt.Sprintf("%s, seed %d", Kinds[at].Name, seed), Nodes: nodes},
		random:   rand.New(rand.NewPCG(seed, 0)), cluster: sim.Capacity(nodes), duration: duration,
	}
	if Kinds[at].fill(g); g.full() {
		return nil, fmt.Errorf("the workload would pass the limit of %d jobs or %d tasks; simulate fewer nodes or a shorter time", sim.MaxJobs, sim.MaxTasks)
	}
	if len(g.Loops) > 0 {
		g.Jobs = nil // each is in a loop
	}
	slices.SortStableFunc(g.Jobs, func(a, b sim.Job) int { return cmp.Compare(a.Submit, b.Submit) })
	return &g.Workload, nil
}

func (g *generator) full() bool { return len(g.Jobs) > sim.MaxJobs || g.tasks > sim.MaxTasks }

func (g *generator) logNormal(median, sigma float64) float64 {
	return median * math.Exp(sigma*min(max(g.random.NormFloat64(), -3), 3))
}

// work is how many seconds of the whole cluster's memory, and of its CPU, some jobs need.
type work struct{ memory, cpu float64 }

func (w work) most() float64 { return max(w.memory, w.cpu) }

// add makes one job, and adds what its tasks need to a sum.
func (g *generator) add(c class, submit time.Duration, sum *work) {
	tasks := sim.Tasks{
		Size:      c.sizes[g.random.IntN(len(c.sizes))],
		Durations: make([]time.Duration, int(math.Ceil(g.logNormal(c.tasks, 1)))),
	}
	typical := g.logNormal(float64(c.duration), 0.7)
	var seconds float64
	for i := range tasks.Durations {
		tasks.Durations[i] = time.Duration(g.logNormal(typical, 0.3)).Round(time.Millisecond)
		seconds += tasks.Durations[i].Seconds()
	}
	g.tasks += len(tasks.Durations)
	g.Jobs = append(g.Jobs, sim.Job{
		Name: fmt.Sprint(c.name, "-", len(g.Jobs)+1), User: fmt.Sprint("user", 1+g.random.IntN(users)), Submit: submit,
		Master: size(1, 2), Stages: []sim.Stage{{tasks}},
	})
	sum.memory += seconds * float64(tasks.Size.MemoryMiB) / float64(g.cluster.MemoryMiB)
	sum.cpu += seconds * float64(tasks.Size.MilliCPU) / float64(g.cluster.MilliCPU)
}

// stream adds jobs at random times, as many in each quarter of an hour as keep up with the load.
func (g *generator) stream(c class, load func(at time.Duration) float64) {
	const period = 15 * time.Minute
	var (
		made   work
		wanted float64
	)
	for at := time.Duration(0); at < g.duration; at += period {
		span := min(period, g.duration-at)
		for wanted += load(at) * span.Seconds(); made.most() < wanted && !g.full(); {
			g.add(c, at+time.Duration(g.random.Int64N(int64(span))), &made)
		}
	}
}

func (g *generator) daily() {
	g.stream(batch, func(at time.Duration) float64 { return 0.75 - 0.3*math.Cos(2*math.Pi*at.Hours()/24) })
}

func (g *generator) bursts() {
	g.stream(long, func(time.Duration) float64 { return 0.7 })
	for at := time.Hour; at < g.duration; at += 2 * time.Hour {
		for made := (work{}); made.most() < (15*time.Minute).Seconds() && !g.full(); {
			g.add(short, at+time.Duration(g.random.Int64N(int64(5*time.Minute))), &made)
		}
	}
}

// live is how many jobs the saturated workloads keep in the cluster. Their number being fixed, it is
// always full, and the backlog is bounded however well or badly it is scheduled.
func (g *generator) live() int {
	const coresPerJob, least = 32, 5
	return max(int(g.cluster.MilliCPU/res.Core/coresPerJob), least)
}

// loop makes a loop of the jobs that add makes: enough to fill the cluster throughout, and to leave the backlog as long at the end.
func (g *generator) loop(live int, add func(*work)) {
	first, made := len(g.Jobs), work{}
	for made.most() < g.duration.Seconds() && !g.full() {
		add(&made)
	}
	for spare := len(g.Jobs) + 2*live; len(g.Jobs) < spare && !g.full(); {
		add(&made)
	}
	g.Loops = append(g.Loops, sim.Loop{Live: live, Jobs: g.Jobs[first:]})
}

// packing has four small CPU-heavy jobs live for each large memory-heavy one. Together they ask for about 4 GiB to
// a vcore, but equal shares for each job would use up the CPU first.
func (g *generator) packing() {
	queries, large := cpuHeavy, memoryHeavy
	queries.tasks, large.tasks = 25, 120
	few := g.live() / 5
	g.loop(g.live()-few, func(made *work) { g.add(queries, 0, made) })
	g.loop(few, func(made *work) { g.add(large, 0, made) })
}

// even draws each job from the class that the sequence so far is short of.
func (g *generator) even() {
	g.loop(g.live(), func(made *work) {
		if made.cpu < made.memory {
			g.add(cpuHeavy, 0, made)
		} else {
			g.add(memoryHeavy, 0, made)
		}
	})
}
