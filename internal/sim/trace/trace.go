// Package trace reads the simulator's inputs: SLS jobs and nodes, Rumen histories, SWIM samples, and the
// nodes and pods of Alibaba's GPU trace of 2023. It tells them apart by content. It has no state.
package trace

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/sim"
)

// Bounds on what a trace may say. They keep every sum far from overflow.
const (
	mostMemoryMiB = 1 << 30
	mostCores     = 1 << 16
	mostGPUs      = 1 << 10
	mostNotes     = 20
	defaultUser   = "default"
)

// Trace is what some files held.
type Trace struct {
	sim.Workload
	// Named is the hosts that jobs ran on, without sizes: the cluster to use if no file describes one.
	Named []sim.Node

	hosts, named map[string]bool
	tasks        int64
	histories    []int // the jobs whose Submit counts from 1970
}

// Read reads files of jobs and of nodes, in any order. The jobs of several files share one clock.
func Read(paths ...string) (*Trace, error) {
	t := newTrace()
	var names []string
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		err = t.read(file)
		file.Close()
		if at, placed := err.(lineError); placed { //nolint:errorlint // it is never wrapped
			return nil, fmt.Errorf("%s:%d: %w", path, at.line, at.error)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		names = append(names, filepath.Base(path))
	}
	t.Name = strings.Join(names, ", ")
	t.finish()
	return t, nil
}

func newTrace() *Trace { return &Trace{hosts: map[string]bool{}, named: map[string]bool{}} }

// lineError is a problem at a line of the file that is being read.
type lineError struct {
	line int
	error
}

func (t *Trace) read(file io.Reader) error {
	text, err := plainText(file)
	if err != nil {
		return err
	}
	before := len(t.Jobs) + len(t.Nodes)
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		err = eachObject(text, t.readObject)
	} else {
		err = t.readTable(text)
	}
	if err == nil && len(t.Jobs)+len(t.Nodes) == before {
		return fmt.Errorf("it holds no jobs and no nodes; %s", formats)
	}
	return err
}

const formats = "give SLS jobs or nodes, a Rumen history, a SWIM sample, or Alibaba's list of nodes or of pods"

func (t *Trace) readObject(o *fields) {
	switch {
	case o.has("job.tasks") || o.has("job.start.ms"):
		t.slsJob(o)
	case o.has("jobid"):
		t.rumenJob(o)
	case o.has("nodes"):
		t.slsRack(o)
	case o.has("num.nodes"):
		t.slsCluster(o)
	case o.has("workloads"):
		o.fail("these are settings for SLS's own generator, and no trace; use --generate instead")
	default:
		o.fail("this object has none of job.tasks, jobID and nodes; %s", formats)
	}
}

// finish starts the histories' clock at their first job, and puts the jobs in order.
func (t *Trace) finish() {
	first := time.Duration(1<<63 - 1)
	for _, i := range t.histories {
		first = min(first, t.Jobs[i].Submit)
	}
	for _, i := range t.histories {
		t.Jobs[i].Submit = min(t.Jobs[i].Submit-first, sim.MaxTime)
	}
	slices.SortStableFunc(t.Jobs, func(a, b sim.Job) int { return cmp.Compare(a.Submit, b.Submit) })
}

func (t *Trace) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(t.Notes) < mostNotes && !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

// admit counts tasks against the limit before any room is made for them.
func (t *Trace) admit(f *fields, tasks int64) bool {
	if t.tasks += tasks; t.tasks > sim.MaxTasks {
		f.fail("the trace passes the limit of %d tasks here; give a part of it", sim.MaxTasks)
	}
	return f.ok()
}

func (t *Trace) addJob(f *fields, job sim.Job) {
	if len(t.Jobs) == sim.MaxJobs {
		f.fail("the trace passes the limit of %d jobs here; give a part of it", sim.MaxJobs)
	}
	if f.ok() {
		job.Name, job.User = cmp.Or(job.Name, fmt.Sprint("job", len(t.Jobs)+1)), cmp.Or(job.User, defaultUser)
		t.Jobs = append(t.Jobs, job)
	}
}

func (t *Trace) addNode(f *fields, n sim.Node) {
	n.Host = strings.ToLower(n.Host)
	switch {
	case n.Host == "" || n.Host == model.AnyNode || strings.HasPrefix(n.Host, "/"):
		f.fail("%.40q is not the name of a node", n.Host)
	case t.hosts[n.Host]:
		f.fail("the node %.40q is listed twice; give each a name of its own", n.Host)
	case len(t.Nodes) == sim.MaxNodes:
		f.fail("the cluster passes the limit of %d nodes here; give a part of it", sim.MaxNodes)
	case f.ok():
		t.hosts[n.Host] = true
		t.Nodes = append(t.Nodes, n)
	}
}

func rackName(text string) string {
	if text = strings.Trim(strings.ToLower(text), "/ "); text == "" {
		return model.DefaultRack
	}
	return "/" + text
}

// host reads /rack/host, and remembers it.
func (t *Trace) host(place string) string {
	slash := strings.LastIndexByte(place, '/')
	host := strings.ToLower(strings.TrimSpace(place[slash+1:]))
	if host == model.AnyNode {
		return ""
	}
	if host != "" && !t.named[host] && len(t.Named) < sim.MaxNodes {
		t.named[host] = true
		t.Named = append(t.Named, sim.Node{Host: host, Rack: rackName(place[:slash+1])})
	}
	return host
}

// stageBuilder groups the tasks of a stage by how they ask.
type stageBuilder struct {
	stage sim.Stage
	index map[askKind]int
}

type askKind struct {
	size     sim.Size
	priority int32
}

func (b *stageBuilder) add(kind askKind, count int64, duration time.Duration, host string) {
	at, known := b.index[kind]
	if !known {
		if b.index == nil {
			b.index = map[askKind]int{}
		}
		at, b.index[kind] = len(b.stage), len(b.stage)
		b.stage = append(b.stage, sim.Tasks{Size: kind.size, Priority: kind.priority})
	}
	tasks := &b.stage[at]
	for range count {
		tasks.Durations = append(tasks.Durations, duration)
		if host != "" {
			tasks.Hosts = append(tasks.Hosts, host)
		}
	}
}

// stages leaves out those without tasks.
func stages(builders ...stageBuilder) (all []sim.Stage) {
	for _, b := range builders {
		if len(b.stage) > 0 {
			all = append(all, b.stage)
		}
	}
	return all
}
