package sched_test

import (
	"cmp"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// closeness is how a node relates to the places that an ask names.
type closeness int

const (
	namedHost closeness = iota
	namedRack
	elsewhere
)

func (k *ask) closeness(n *node) closeness {
	switch {
	case k.places[n.ID.Host].count > 0:
		return namedHost
	case k.places[n.Rack].count > 0:
		return namedRack
	}
	return elsewhere
}

// rulesOut reports whether the ask would refuse the node however long it had waited.
func (k *ask) rulesOut(n *node) bool {
	if slices.Contains(k.app.blacklist, n.ID.Host) || slices.Contains(k.app.blacklist, n.Rack) {
		return true
	}
	closeness := k.closeness(n)
	return closeness == namedRack && k.places[n.Rack].strict || closeness == elsewhere && k.strict
}

// holdsOut returns until when only its hosts will do for the ask, and until when only those and its racks.
func (w *world) holdsOut(k *ask) (hosts, racks model.Time) {
	switch waits := w.config.Locality; {
	case len(k.places) == 0:
	case slices.ContainsFunc(w.nodes, func(n *node) bool { return k.closeness(n) == namedHost }):
		return k.since.Add(waits.HostWait), k.since.Add(waits.HostWait + waits.RackWait)
	case slices.ContainsFunc(w.nodes, func(n *node) bool { return k.closeness(n) == namedRack && !k.places[n.Rack].strict }):
		return 0, k.since.Add(waits.RackWait)
	}
	return 0, 0
}

// acceptable lists the nodes that the ask would take now, if they had room.
func (v *survey) acceptable(k *ask) []*node {
	hosts, racks := v.holdsOut(k)
	from := [...]model.Time{namedHost: 0, namedRack: hosts, elsewhere: racks}
	return slices.DeleteFunc(slices.Clone(v.pool), func(n *node) bool { return n.suspended || k.rulesOut(n) || v.now < from[k.closeness(n)] })
}

func (v *survey) withRoom(k *ask) []*node {
	need := v.need(k.size)
	return slices.DeleteFunc(v.acceptable(k), func(n *node) bool { return !fits(need, *v.free[n]) })
}

// bestNode returns where the ask would go, or nil. A choosy one takes only a node that it matches and does not shun.
func (v *survey) bestNode(k *ask, choosy bool) *node {
	shunned := func(n *node) bool { return n.strained || slices.Contains(k.avoid, n.ID) }
	candidates := slices.DeleteFunc(v.withRoom(k), func(n *node) bool { return choosy && (shunned(n) || !v.matches(k, n)) })
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b *node) int {
		return cmp.Or(falseFirst(shunned(a), shunned(b)), cmp.Compare(k.closeness(a), k.closeness(b)), v.compareNodes(a, b, k.app.leaf.Config.Pack))
	})
}

func (v *survey) compareNodes(a, b *node, pack bool) int {
	x, y := classOf(v.free[a]), classOf(v.free[b])
	room := cmp.Or(cmp.Compare(x[res.Memory], y[res.Memory]), cmp.Compare(x[res.CPU], y[res.CPU]))
	if !pack {
		room = -room
	}
	return cmp.Or(falseFirst(a.strained, b.strained), room, cmp.Compare(a.changed, b.changed))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// classOf rounds free room down to steps of 128 MB and a quarter of a core, or to coarser ones, four to each doubling.
func classOf(free *res.Vector) res.Vector {
	round := func(amount, step int64) int64 {
		for amount >= 8*step {
			step *= 2
		}
		return max(amount, 0) / step * step
	}
	return res.Vector{res.Memory: round(free[res.Memory], 128), res.CPU: round(free[res.CPU], res.Core/4)}
}

func (v *survey) matches(k *ask, n *node) bool {
	if !v.config.CountCPU || !v.config.Packing.Match {
		return true
	}
	parts := func(amount res.Vector) (memory, cpu float64) {
		return float64(amount[res.Memory]) / float64(v.total[res.Memory]), float64(amount[res.CPU]) / float64(v.total[res.CPU])
	}
	memory, cpu := parts(k.size)
	freeMemory, freeCPU := parts(classOf(v.free[n]))
	if idler, known := v.idler[v.label]; known && idler == res.Memory {
		freeMemory *= 2
	} else if known {
		freeCPU *= 2
	}
	mismatch := memory > cpu*1.1 && freeCPU > freeMemory*1.25 || cpu > memory*1.1 && freeMemory > freeCPU*1.25
	return !mismatch
}

// noteIdlers remembers, for each partition, which resource was last 4 points less used than the other.
func (w *world) noteIdlers() {
	if w.idler == nil {
		w.idler = map[string]int{}
	}
	for _, m := range w.markets() {
		total, used := w.capacity(m.label), w.sum(func(c *container) bool { return c.node.label == m.label })
		if total[res.Memory] == 0 || total[res.CPU] == 0 {
			continue
		}
		memory, cpu := float64(used[res.Memory])/float64(total[res.Memory]), float64(used[res.CPU])/float64(total[res.CPU])
		if cpu > memory+0.04 {
			w.idler[m.label] = res.Memory
		} else if memory > cpu+0.04 {
			w.idler[m.label] = res.CPU
		}
	}
}
