package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/res"
	"bobbin/internal/sim"
	"bobbin/internal/sim/generate"
	"bobbin/internal/sim/trace"
)

// longDuration is a flag that also takes days.
type longDuration struct{ time.Duration }

func (*longDuration) Type() string { return "duration" }

func (d *longDuration) String() string {
	if d.Duration == 0 {
		return "0"
	}
	return d.Duration.String()
}

func (d *longDuration) Set(text string) (err error) {
	text, times := strings.ToLower(text), 1
	if days, ok := strings.CutSuffix(text, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		text, times = days+"h", 24
	}
	if d.Duration, err = time.ParseDuration(text); err != nil || d.Duration < 0 || d.Duration > sim.MaxTime/time.Duration(times) {
		return fmt.Errorf("write a time such as 90m, 24h or 7d, up to %.0fd", sim.MaxTime.Hours()/24)
	}
	d.Duration *= time.Duration(times)
	return nil
}

func (f *simFlags) workload(paths []string) (*sim.Workload, error) {
	t, err := trace.Read(paths...)
	if err != nil {
		return nil, err
	}
	if t.Nodes, err = f.cluster(t); err != nil {
		return nil, err
	}
	if len(t.Jobs) == 0 {
		if err := f.refuse("is for a trace's jobs, and these are generated", "from", "speedup"); err != nil {
			return nil, err
		}
		f.duration.Duration = cmp.Or(f.duration.Duration, 24*time.Hour)
		w, err := generate.New(f.generate, f.seed, t.Nodes, f.duration.Duration)
		if err == nil {
			w.Notes = t.Notes
		}
		return w, err
	}
	if err := f.refuse("is for generated jobs, and the trace has its own", "generate", "seed"); err != nil {
		return nil, err
	}
	if !(f.speedup >= 0.001 && f.speedup <= 1e9) {
		return nil, fmt.Errorf("--speedup is %v; give 0.001 to 1000000000", f.speedup)
	}
	last := t.Jobs[len(t.Jobs)-1].Submit
	if t.Jobs = sim.Compress(t.Jobs, f.from.Duration, f.speedup); len(t.Jobs) == 0 {
		return nil, fmt.Errorf("--from leaves no jobs; the last is submitted at %v", last)
	}
	return &t.Workload, nil
}

// refuse reports the first of some flags that was given.
func (f *simFlags) refuse(why string, flags ...string) error {
	if at := slices.IndexFunc(flags, f.given); at >= 0 {
		return fmt.Errorf("--%s %s; leave it out", flags[at], why)
	}
	return nil
}

// cluster is the nodes that a file describes, else the hosts that the jobs name, else like nodes.
func (f *simFlags) cluster(t *trace.Trace) ([]sim.Node, error) {
	if f.nodes < 1 || f.nodes > sim.MaxNodes {
		return nil, fmt.Errorf("--nodes is %d; give 1 to %d", f.nodes, sim.MaxNodes)
	}
	if len(t.Nodes) > 0 {
		switch err := f.refuse("does not apply to nodes that a file describes", "node-memory", "node-cpu"); {
		case err != nil || !f.given("nodes"):
			return t.Nodes, err
		case f.nodes > len(t.Nodes):
			return nil, fmt.Errorf("--nodes is %d, and the trace has %d; give no more than that", f.nodes, len(t.Nodes))
		}
		return sim.Shrink(t.Nodes, f.nodes), nil
	}
	memory, err := parseMemory(f.nodeMemory)
	if err != nil {
		return nil, fmt.Errorf("--node-memory: %w", err)
	}
	const mostCores = 1 << 16
	if f.nodeCores < 1 || f.nodeCores > mostCores {
		return nil, fmt.Errorf("--node-cpu is %d; give 1 to %d", f.nodeCores, mostCores)
	}
	size := sim.Size{MemoryMiB: memory, MilliCPU: f.nodeCores * res.Core}
	if len(t.Named) == 0 || f.given("nodes") {
		return sim.Uniform(f.nodes, size), nil
	}
	for i := range t.Named {
		t.Named[i].Size = size
	}
	return t.Named, nil
}

// ways returns each configuration under each setting of packing.
func (f *simFlags) ways(warnings io.Writer) (all []sim.Options, err error) {
	packings, known := map[string][]string{"": {""}, "on": {"on"}, "off": {"off"}, "both": {"off", "on"}}[strings.ToLower(f.packing)]
	if !known {
		return nil, fmt.Errorf("--packing is %.40q; write on, off or both", f.packing)
	}
	queues, err := parseQueueWeights(f.queues)
	if err != nil {
		return nil, fmt.Errorf("--queues: %w", err)
	}
	dirs := []string{f.conf}
	if f.compare != "" {
		dirs = append(dirs, f.compare)
	}
	if len(queues) > 0 && f.conf == "" && f.compare == "" {
		return nil, errors.New("--queues needs a configuration that has them; give --conf DIR")
	}
	for _, dir := range dirs {
		base, err := loadWay(dir, queues, warnings)
		if err != nil {
			return nil, err
		}
		base.Duration = f.duration.Duration
		for _, packing := range packings {
			way := base
			if packing != "" {
				way.Name, way.Policy.Packing.Match = "packing "+packing, packing == "on"
				if len(dirs) > 1 {
					way.Name = base.Name + ", " + way.Name
				}
			}
			all = append(all, way)
		}
	}
	return all, nil
}

func loadWay(dir string, queues []sim.QueueWeight, warnings io.Writer) (sim.Options, error) {
	if dir == "" {
		policy, err := sim.DefaultPolicy()
		return sim.Options{Name: "one queue", Policy: policy, Queues: []sim.QueueWeight{{Path: sim.DefaultQueue, Weight: 1}}}, err
	}
	site, err := config.LoadSite(dir)
	if err != nil {
		return sim.Options{}, err
	}
	policy, doubts, err := site.Policy()
	if err == nil && len(doubts) > 0 {
		fmt.Fprintf(warnings, "bobbin: there are warnings about %s, which `bobbin check %[1]s` shows\n", dir)
	}
	return sim.Options{Name: dir, Policy: policy, Queues: queues}, err
}

func parseQueueWeights(text string) (queues []sim.QueueWeight, err error) {
	if text == "" {
		return nil, nil
	}
	for entry := range strings.SplitSeq(text, ",") {
		name, number, weighted := strings.Cut(entry, "=")
		q := sim.QueueWeight{Path: strings.TrimSpace(name), Weight: 1}
		if weighted {
			q.Weight, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
		}
		if q.Path == "" || err != nil || !(q.Weight > 0 && q.Weight <= 1e9) {
			return nil, fmt.Errorf("%.40q is not a queue with a weight above 0; write a list such as etl=3,adhoc=1", entry)
		}
		queues = append(queues, q)
	}
	return queues, nil
}
