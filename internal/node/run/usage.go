package run

import (
	"cmp"
	"slices"
)

// Usage is the memory that a tree holds.
type Usage struct {
	Resident, Virtual Bytes
	Members           []Member // largest first
}

// Bytes is an amount of memory. Settled leaves out the processes that this measurement is the first
// to see: between fork and exec, a child appears to hold all of its parent's memory a second time.
type Bytes struct{ All, Settled int64 }

// Member is one process of a tree.
type Member struct {
	PID           int
	Name          string
	ResidentBytes int64
}

// Exceeds applies the rule of Hadoop's ContainersMonitorImpl: new processes count only from twice the limit.
func (b Bytes) Exceeds(limit int64) bool { return b.Settled > limit || b.All-limit > limit }

func (b *Bytes) add(n int64, settled bool) {
	b.All += n
	if settled {
		b.Settled += n
	}
}

// Measure returns each process's usage, from one scan for them all.
func (r *Runner) Measure(processes []*Process) ([]Usage, error) {
	all, err := r.scanner.scan()
	if err != nil {
		return nil, err
	}
	usages := make([]Usage, len(processes))
	for i, p := range processes {
		usages[i] = p.tree.measure(all)
	}
	return usages, nil
}

func (t *tree) measure(all *table) Usage {
	members := t.members(all)
	t.mu.Lock()
	defer t.mu.Unlock()
	var usage Usage
	measured := make(map[identity]bool, len(members))
	for _, p := range members {
		measured[p.identity] = true
		usage.Resident.add(p.residentBytes, t.measured[p.identity])
		usage.Virtual.add(p.virtualBytes, t.measured[p.identity])
		usage.Members = append(usage.Members, Member{p.pid, p.name, p.residentBytes})
	}
	t.measured = measured
	slices.SortFunc(usage.Members, func(a, b Member) int { return cmp.Compare(b.ResidentBytes, a.ResidentBytes) })
	return usage
}
