package sched

import (
	"math"

	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// lane is the demand for one pool: a copy of the queue tree with what each queue uses and wants
// there. A pool that is not exclusive has a second, lending lane, for asks of the default partition,
// which is served last and has no limits.
type lane struct {
	s       *Scheduler
	pool    *pool
	lending bool

	root     *branch
	branches map[*queues.Queue]*branch
	slots    []int // the resources that are counted, and that the pool has
	smallest res.Vector

	shapes     map[res.Vector]*shape
	blocked    roster[*shape] // in either pass
	openShapes [passes]roster[*shape]
	open       [passes]mask
	openOn     [passes][256]int32 // how many open shapes each bit stands for
	freeBits   []uint8
	nextBit    uint8

	aside         roster[*bid]    // could not be placed, although their shape is not to blame
	roaming       roster[*bid]    // those of them that watch no nodes in particular
	alarms        heap[*bid]      // those with a wait of their own, by its end
	loosened      roster[*branch] // with something parked, and whose use has fallen
	masterLimited roster[*branch]
	claims        []*claim // oldest first
	gathering     int      // how many of them are reservations

	// What has happened since the last wake.
	grown                      []*Node
	resized, widened, released bool
}

func (s *Scheduler) newLane(p *pool, lending bool) *lane {
	l := &lane{
		s: s, pool: p, lending: lending, resized: true, smallest: s.counted(s.config.MinAllocation),
		branches: map[*queues.Queue]*branch{}, shapes: map[res.Vector]*shape{},
	}
	l.smallest[res.CPU] = min(l.smallest[res.CPU], 1) // a worker may be charged a thousandth of a core
	l.root = l.branch(s.tree.Root)
	return l
}

// share is the largest fraction of any counted resource that v is of the pool. It only divides,
// which every processor rounds alike, so that a replay makes the same choices.
func (l *lane) share(v *res.Vector, byMemory bool) (share float64) {
	for _, i := range l.slots {
		if part := float64(v[i]) / float64(l.pool.capacity[i]); part > share && (i == res.Memory || !byMemory) {
			share = part
		}
	}
	return share
}

// resize recomputes everything that depends on the pool's size, or on which queues there are.
func (l *lane) resize() {
	l.slots = l.slots[:0]
	for i, total := range l.s.counted(l.pool.capacity) {
		if total > 0 {
			l.slots = append(l.slots, i)
		}
	}
	label := l.pool.label
	if l.lending {
		label = ""
	}
	// A label without nodes costs nothing for the queues that do not ask for it.
	all := !l.lending && (label == "" || len(l.pool.nodes) > 0)
	l.s.tree.Resolve(label, l.pool.capacity, func(q *queues.Queue, allowance queues.Allowance) {
		if all || l.branches[q] != nil {
			l.branch(q).allow(allowance)
		}
	})
	l.pool.balance(l.s.config.CountCPU && l.s.config.Packing.Match)
	for _, sh := range l.shapes { // in any order: each shape is on its own
		sh.lean = l.pool.leanOf(&sh.need)
	}
	l.resized = false
}

func fraction(v res.Vector, f float64) res.Vector {
	// The nudge keeps 30% of 10240 from coming out as 3071. The conversion forbids fused multiply-add.
	const nudge = 1e-3
	for i := range v {
		v[i] = int64(math.Floor(float64(float64(v[i])*f) + nudge))
	}
	return v
}
