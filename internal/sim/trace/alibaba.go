package trace

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin/internal/res"
	"bobbin/internal/sim"
)

// alibabaReader tells the list of nodes from that of pods by its header.
func alibabaReader(columns []string) (func(*Trace, *fields), error) {
	read, what, needed := (*Trace).alibabaNode, "nodes", []string{"sn", "cpu_milli", "memory_mib", "gpu"}
	if !slices.Contains(columns, "sn") && !slices.Contains(columns, "gpu") {
		read, what = (*Trace).alibabaPod, "pods"
		needed = []string{"name", "cpu_milli", "memory_mib", "num_gpu", "creation_time", "deletion_time", "scheduled_time"}
	}
	seen := map[string]bool{}
	for _, name := range columns {
		if seen[name] && name != "" {
			return nil, fmt.Errorf("the column %.40q is there twice; keep one", name)
		}
		seen[name] = true
	}
	for _, name := range needed {
		if !seen[name] {
			return nil, fmt.Errorf("the column %s is missing; a list of %s needs %s", name, what, strings.Join(needed, ", "))
		}
	}
	return read, nil
}

// alibabaNode puts each model of GPU in a rack of its own, so that a pod can insist on some.
func (t *Trace) alibabaNode(row *fields) {
	t.addNode(row, sim.Node{Host: row.text("sn"), Rack: rackName(row.text("model")), Size: sim.Size{
		MemoryMiB: row.number("memory_mib", 1, mostMemoryMiB),
		MilliCPU:  row.number("cpu_milli", 1, mostCores*res.Core),
		GPUs:      row.number("gpu", 0, mostGPUs),
	}})
}

// alibabaPod makes a job of one task, with an unmanaged AM, which takes no room.
func (t *Trace) alibabaPod(row *fields) {
	tasks := sim.Tasks{Size: sim.Size{
		MemoryMiB: row.number("memory_mib", 0, mostMemoryMiB),
		MilliCPU:  row.number("cpu_milli", 0, mostCores*res.Core),
		GPUs:      row.number("num_gpu", 0, mostGPUs),
	}}
	if part := row.numberOr("gpu_milli", 0, 0, 1000); part > 0 && part < 1000 {
		t.note("A pod that asks for part of a GPU is given a whole one.")
	}
	start := "scheduled_time"
	if row.text(start) == "" {
		start = "creation_time"
		t.note("A pod that was never scheduled runs for as long as it existed.")
	}
	tasks.Durations = []time.Duration{row.between(start, "deletion_time", time.Second)}
	for model := range strings.SplitSeq(row.text("gpu_spec"), "|") {
		if strings.TrimSpace(model) != "" {
			tasks.OnlyRacks = append(tasks.OnlyRacks, rackName(model))
		}
	}
	if t.admit(row, 1) {
		t.addJob(row, sim.Job{
			Name: row.text("name"), User: strings.ToLower(row.text("qos")), Submit: row.time("creation_time", time.Second),
			WorkerCPU: tasks.Size.MilliCPU, Stages: []sim.Stage{{tasks}},
		})
	}
}
