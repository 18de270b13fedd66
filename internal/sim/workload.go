// Package sim runs the real core on virtual time. It plays the nodes and the AMs, speaks to the core
// only through its commands, and keeps its own books of what was granted.
//
// A run is one goroutine, and the same workload and policy give the same result. Runs change neither,
// so several may share them.
package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bobbin/internal/model"
)

// Limits on a workload.
const (
	MaxNodes = 50_000
	MaxJobs  = 1_000_000
	MaxTasks = 30_000_000
	// MaxTime bounds each submission time and duration, and the length of a run.
	MaxTime = 5 * 365 * 24 * time.Hour
)

// Workload is a cluster and the jobs that are sent to it.
type Workload struct {
	Name  string
	Nodes []Node
	Jobs  []Job // by submission time
	Loops []Loop
	Notes []string // what was assumed or left out
}

// Loop is jobs that are submitted in turn, whenever fewer than Live of them are: a backlog that neither grows nor runs dry.
type Loop struct {
	Live int
	Jobs []Job
}

// Size is an amount of the resources that traces speak of.
type Size struct {
	MemoryMiB int64 `json:"memory_mib"`
	MilliCPU  int64 `json:"milli_cpu"`
	GPUs      int64 `json:"gpus"`
}

// Node is a simulated NodeManager.
type Node struct {
	Host, Rack string
	Size       Size
	Label      model.Label // without a name in the default partition
}

// Job is a simulated application.
type Job struct {
	Name, User string
	Queue      string // if empty, the job is dealt to one
	Labels     string
	Submit     time.Duration
	Master     Size // zero for an unmanaged AM, which takes no room
	// WorkerCPU, if set, is what each worker is charged, as with the tag bobbin.cpu.
	WorkerCPU int64
	Stages    []Stage // each is asked for when the one before has ended
}

// Stage is tasks that may all run at once.
type Stage []Tasks

// Tasks is tasks that ask alike.
type Tasks struct {
	Size      Size
	Priority  int32
	Durations []time.Duration // one for each task
	Hosts     []string        // preferred, one for each task that has a preference
	OnlyRacks []string        // if any, no other rack will do
}

// Capacity returns the size of a cluster.
func Capacity(nodes []Node) (total Size) {
	for _, n := range nodes {
		total.MemoryMiB += n.Size.MemoryMiB
		total.MilliCPU += n.Size.MilliCPU
		total.GPUs += n.Size.GPUs
	}
	return total
}

// Uniform returns a cluster of like nodes, twenty to a rack.
func Uniform(count int, size Size) []Node {
	nodes := make([]Node, count)
	for i := range nodes {
		nodes[i] = Node{Host: fmt.Sprint("node", i+1), Rack: fmt.Sprint("/rack", i/20+1), Size: size}
	}
	return nodes
}

// Shrink returns count of the nodes, with each kind in about the proportion that it had.
func Shrink(nodes []Node, count int) []Node {
	sorted := slices.Clone(nodes)
	slices.SortStableFunc(sorted, func(a, b Node) int {
		return cmp.Or(cmp.Compare(a.Label.Name, b.Label.Name), cmp.Compare(a.Size.GPUs, b.Size.GPUs),
			cmp.Compare(a.Size.MilliCPU, b.Size.MilliCPU), cmp.Compare(a.Size.MemoryMiB, b.Size.MemoryMiB), cmp.Compare(a.Rack, b.Rack))
	})
	kept := make([]Node, count)
	for i := range kept {
		kept[i] = sorted[(2*i+1)*len(sorted)/(2*count)]
	}
	return kept
}

// Compress drops the jobs submitted before from, and has the rest arrive speedup times as fast. Tasks take as long as before.
func Compress(jobs []Job, from time.Duration, speedup float64) []Job {
	var kept []Job
	for _, job := range jobs {
		if job.Submit >= from {
			job.Submit = time.Duration(min(float64(job.Submit-from)/speedup, float64(MaxTime)))
			kept = append(kept, job)
		}
	}
	return kept
}

// alone is how long the job takes with all the room that it can use.
func (j *Job) alone() (total time.Duration) {
	for _, stage := range j.Stages {
		var longest time.Duration
		for _, tasks := range stage {
			for _, d := range tasks.Durations {
				longest = max(longest, d)
			}
		}
		total += longest
	}
	return total
}
