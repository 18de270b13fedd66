package trace

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/sim"
)

// MapReduce's priorities.
const (
	reducePriority = 10
	mapPriority    = 20
)

// The sizes that SLS gives where a file has none.
var (
	defaultNode      = sim.Size{MemoryMiB: 10240, MilliCPU: 10 * res.Core}
	defaultContainer = sim.Size{MemoryMiB: 1024, MilliCPU: res.Core}
)

func slsSize(o *fields, prefix string, otherwise sim.Size) sim.Size {
	return sim.Size{
		MemoryMiB: o.numberOr(prefix+"memory-mb", otherwise.MemoryMiB, 1, mostMemoryMiB),
		MilliCPU:  o.numberOr(prefix+"vcores", otherwise.MilliCPU/res.Core, 1, mostCores) * res.Core,
		GPUs:      o.numberOr(prefix+sim.GPU, 0, 0, mostGPUs),
	}
}

func (t *Trace) noteOthers(o *fields, known ...string) {
	for _, name := range o.others(known...) {
		t.note("The field %.40q is not simulated.", name)
	}
}

func (t *Trace) slsJob(o *fields) {
	t.noteOthers(o, "am.type", "am.memory-mb", "am.vcores", "am."+sim.GPU, "job.start.ms", "job.end.ms", "job.queue.name",
		"job.id", "job.user", "job.count", "job.label.expression", "job.tasks")
	if kind := o.text("am.type"); kind != "" && !strings.EqualFold(kind, "mapreduce") {
		t.note("Jobs of the am.type %.40q run each of their tasks once, like any other.", kind)
	}
	if !o.has("job.tasks") {
		o.fail("job.tasks is missing")
	}
	var maps, reduces stageBuilder
	before := t.tasks
	o.each("job.tasks", func(task *fields) { t.slsTask(task, &maps, &reduces) })
	job := sim.Job{
		Name: o.text("job.id"), User: o.text("job.user"), Queue: o.text("job.queue.name"), Labels: o.text("job.label.expression"),
		Submit: o.time("job.start.ms", time.Millisecond), Master: slsSize(o, "am.", defaultContainer), Stages: stages(maps, reduces),
	}
	copies := o.numberOr("job.count", 1, 1, sim.MaxJobs)
	t.admit(o, (copies-1)*(t.tasks-before))
	for i := int64(1); i <= copies && o.ok(); i++ {
		numbered := job
		if copies > 1 && job.Name != "" {
			numbered.Name = fmt.Sprint(job.Name, "-", i)
		}
		t.addJob(o, numbered)
	}
}

func (t *Trace) slsTask(o *fields, maps, reduces *stageBuilder) {
	const c = "container."
	t.noteOthers(o, "count", c+"host", c+"start.ms", c+"end.ms", c+"duration.ms", "duration.ms", c+"priority", c+"type",
		c+"memory-mb", c+"vcores", c+sim.GPU, c+"execution.type")
	if kind := o.text(c + "execution.type"); kind != "" && !strings.EqualFold(kind, "guaranteed") {
		t.note("Every container is guaranteed, whatever its container.execution.type.")
	}
	var duration time.Duration
	switch {
	case o.has(c + "duration.ms"):
		duration = o.time(c+"duration.ms", time.Millisecond)
	case o.has("duration.ms"):
		duration = o.time("duration.ms", time.Millisecond)
	default:
		duration = o.between(c+"start.ms", c+"end.ms", time.Millisecond)
	}
	stage := maps
	if strings.EqualFold(o.text(c+"type"), "reduce") {
		stage = reduces
	}
	kind := askKind{slsSize(o, c, defaultContainer), int32(o.numberOr(c+"priority", mapPriority, 0, math.MaxInt32))}
	if count := o.numberOr("count", 1, 1, sim.MaxTasks); t.admit(o, count) {
		stage.add(kind, count, duration, t.host(o.text(c+"host")))
	}
}

func (t *Trace) slsRack(o *fields) {
	t.noteOthers(o, "rack", "nodes")
	rack := rackName(o.text("rack"))
	o.each("nodes", func(node *fields) {
		if len(node.values) == 0 { // Hadoop's own sample ends with one
			t.note("An empty entry among the nodes is left out.")
			return
		}
		t.noteOthers(node, "node", "memory-mb", "vcores", sim.GPU, "labels")
		t.addNode(node, sim.Node{Host: node.text("node"), Rack: rack, Size: slsSize(node, "", defaultNode), Label: t.slsLabel(node)})
	})
}

// slsCluster reads the object with which a file of jobs may describe its own cluster.
func (t *Trace) slsCluster(o *fields) {
	t.noteOthers(o, "num.nodes", "num.racks")
	nodes, racks := o.number("num.nodes", 1, sim.MaxNodes), o.numberOr("num.racks", 1, 1, sim.MaxNodes)
	for i := int64(0); i < nodes && o.ok(); i++ {
		t.addNode(o, sim.Node{Host: fmt.Sprint("node", i), Rack: fmt.Sprint("/rack", i%racks), Size: defaultNode})
	}
}

var labelSyntax = regexp.MustCompile(`(?i)^\s*([^\s(]*)\s*(?:\(\s*exclusive\s*=\s*(true|false)\s*\))?\s*$`)

func (t *Trace) slsLabel(node *fields) model.Label {
	first, rest, _ := strings.Cut(node.text("labels"), ",")
	if first == "" && rest == "" {
		return model.Label{}
	}
	if strings.TrimSpace(rest) != "" {
		t.note("A node can have one label, so those with several have their first.")
	}
	parts := labelSyntax.FindStringSubmatch(first)
	if parts == nil {
		node.fail("%.40q is not a label; write one such as gpu or spot(exclusive=false)", first)
		return model.Label{}
	}
	if err := model.CheckLabel(parts[1]); err != nil {
		node.fail("%v", err)
	}
	return model.Label{Name: parts[1], Exclusive: !strings.EqualFold(parts[2], "false")}
}
