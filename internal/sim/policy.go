package sim

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// GPU is the resource type that a workload's GPUs are counted as.
const GPU = "yarn.io/gpu"

// DefaultQueue is the one leaf of DefaultPolicy.
const DefaultQueue = "root.default"

// DefaultPolicy is one queue whose jobs share by dominant resource. It takes any number of jobs and
// any size of container, as asked. All else is as in a site that sets nothing.
func DefaultPolicy() (model.Config, error) {
	const capacity = "yarn.scheduler.capacity."
	c := conf.New()
	for _, setting := range [][2]string{
		{capacity + "resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"},
		{capacity + "root.queues", "default"},
		{capacity + DefaultQueue + ".capacity", "100"},
		{capacity + DefaultQueue + ".ordering-policy", "fair"},
		{capacity + "maximum-applications", strconv.Itoa(MaxJobs)},
		{"yarn.scheduler.minimum-allocation-mb", "1"},
		{"yarn.scheduler.maximum-allocation-mb", strconv.Itoa(1 << 30)},
		{"yarn.scheduler.maximum-allocation-vcores", strconv.Itoa(1 << 16)},
	} {
		c.Set(setting[0], setting[1])
	}
	policy, _, err := (&config.Site{Conf: c}).Policy()
	return policy, err
}

// QueueWeight is a queue, and its part of the jobs that are dealt.
type QueueWeight struct {
	Path   string
	Weight float64
}

// policy is a site's configuration, fitted to a workload.
type policy struct {
	config  model.Config
	gpuSlot int // zero if the workload has no GPUs
	deal    []QueueWeight
	dealAll bool
	notes   []string
}

func newPolicy(w *Workload, options Options) (*policy, error) {
	p := &policy{config: options.Policy, deal: options.Queues, dealAll: len(options.Queues) > 0, notes: []string{}}
	c := &p.config
	// Simulated peers never fail, so they need not keep saying that they are alive.
	const forever = 2 * MaxTime
	c.MasterExpiry, c.NodeQuiet, c.NodeExpiry, c.LaunchExpiry = forever, forever, forever, forever
	c.MaxEndedApps = 0
	if c.Access.Enforce || !c.Root.ACLs.Submit.Everyone {
		c.Access.Enforce, c.Root.ACLs.Submit.Everyone = false, true
		p.notes = append(p.notes, "ACLs are not applied, as a workload does not say which groups its users are in.")
	}
	if !c.CountCPU {
		p.notes = append(p.notes, "This configuration schedules by memory alone, so it does not pack, and CPU may pass 100%.")
	}
	if !p.dealAll {
		p.deal = openLeaves(&c.Root, rootQueue)
		slices.SortFunc(p.deal, func(a, b QueueWeight) int { return ComparePaths(a.Path, b.Path) })
	}
	if !w.hasGPUs() {
		return p, nil
	}
	var declared bool
	if p.gpuSlot, declared = c.Resources.Slot(GPU); !declared {
		if p.gpuSlot = res.FirstCustom + len(c.Resources); p.gpuSlot == res.Slots {
			return nil, fmt.Errorf("the workload has GPUs, and the configuration has no room for another resource type; declare %s in place of one", GPU)
		}
		c.Resources = append(slices.Clip(c.Resources), res.Type{Name: GPU})
		c.MaxAllocation[p.gpuSlot] = math.MaxInt32
	}
	return p, nil
}

func openLeaves(q *model.QueueConfig, path string) (leaves []QueueWeight) {
	if q.Stopped {
		return nil
	}
	if len(q.Children) == 0 && !q.Parent && path != rootQueue {
		return []QueueWeight{{path, 1}}
	}
	for i := range q.Children {
		leaves = append(leaves, openLeaves(&q.Children[i], path+"."+q.Children[i].Name)...)
	}
	return leaves
}

func (w *Workload) hasGPUs() bool {
	wants := func(job Job) bool {
		return job.Master.GPUs > 0 || slices.ContainsFunc(job.Stages, func(stage Stage) bool {
			return slices.ContainsFunc(stage, func(tasks Tasks) bool { return tasks.Size.GPUs > 0 })
		})
	}
	return Capacity(w.Nodes).GPUs > 0 || slices.ContainsFunc(w.Jobs, wants) ||
		slices.ContainsFunc(w.Loops, func(l Loop) bool { return slices.ContainsFunc(l.Jobs, wants) })
}

// queueFor deals by the job's number alone, so that runs with the same leaves deal alike.
func (p *policy) queueFor(job *Job, number int) string {
	switch {
	case job.Queue != "" && !p.dealAll:
		return job.Queue
	case len(p.deal) == 0:
		return "default" // as a client that names none; the placement rules may make something of it
	}
	var total float64
	for _, q := range p.deal {
		total += q.Weight
	}
	// Multiples of the golden ratio fall evenly, and in no short cycle.
	_, point := math.Modf(float64(float64(number) * math.Phi))
	point = float64(point * total)
	for _, q := range p.deal {
		if point -= q.Weight; point < 0 {
			return q.Path
		}
	}
	return p.deal[len(p.deal)-1].Path
}

func (p *policy) vector(s Size) res.Vector {
	v := res.Vector{res.Memory: s.MemoryMiB, res.CPU: s.MilliCPU}
	if p.gpuSlot != 0 {
		v[p.gpuSlot] = s.GPUs
	}
	return v
}

// asked is a size as it would come over the wire, in whole vcores.
func (p *policy) asked(s Size) res.Vector {
	return p.vector(s).RoundUp(res.Vector{res.CPU: res.Core})
}

func (p *policy) reading(v *res.Vector) reading {
	r := reading{memory: float64(v[res.Memory]), cpu: float64(v[res.CPU])}
	if p.gpuSlot != 0 {
		r[gpus] = float64(v[p.gpuSlot])
	}
	return r
}
