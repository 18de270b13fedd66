package queues

import (
	"math"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Allowance is a queue's part of one partition, at that partition's present size.
type Allowance struct {
	// Guaranteed is, beneath a ByWeight parent, the steady fair share: what it gets if every queue is busy.
	Guaranteed, Minimum, Maximum res.Vector

	Weight   float64 // beneath a ByWeight parent
	Fraction float64 // of the partition's memory that is guaranteed; meaningful even when there is none
	Capped   bool    // Maximum is its own limit, not merely its parent's
	NoShare  bool    // it may use the label, but its share, or an ancestor's, is 0, so it never gets anything there
}

// amounts are not rounded, so that errors do not add up down the tree.
type amounts [res.Slots]float64

// part is an Allowance in the making.
type part struct {
	share                        model.Share
	guaranteed, minimum, maximum amounts
	capped                       bool
	empty                        bool // it or an ancestor is promised nothing
	closed                       bool // and so it may have nothing
	settled                      bool // in the slot that is being divided
}

// nominalMemory stands in for the memory of an empty partition, to give fractions a meaning.
const nominalMemory = 1 << 40

type resolver struct {
	label string
	total res.Vector
	whole amounts
	visit func(*Queue, Allowance)
}

// Resolve divides a partition of the given size, and visits every queue, parents first. Root has
// all of every partition, up to its own maximum. The visitor must not change the tree.
func (t *Tree) Resolve(label string, total res.Vector, visit func(*Queue, Allowance)) {
	r := resolver{label: label, total: total, visit: visit}
	for slot, amount := range total {
		r.whole[slot] = float64(max(amount, 0))
	}
	if r.whole[res.Memory] == 0 {
		r.whole[res.Memory] = nominalMemory
	}
	r.bound(t.Root, &r.whole)
	t.Root.part.guaranteed = r.whole
	r.descend(t.Root)
}

func (r *resolver) descend(q *Queue) {
	r.visit(q, r.allowance(q))
	if len(q.Children) == 0 {
		return
	}
	for _, child := range q.Children {
		r.bound(child, &q.part.maximum)
		r.close(child)
	}
	for slot, whole := range r.whole {
		switch {
		case whole == 0:
		case q.Config.ByWeight:
			divideFairly(q.Children, slot, min(q.part.guaranteed[slot], q.part.maximum[slot]))
		default:
			divideByClaims(q.Children, slot, q.part.guaranteed[slot], whole)
		}
	}
	for _, child := range q.Children {
		r.descend(child)
	}
}

// bound starts q's part afresh, with its minimum and maximum.
func (r *resolver) bound(q *Queue, ceiling *amounts) {
	p := &q.part
	*p = part{}
	if !q.MayUse(r.label) {
		p.capped = true
		return
	}
	p.share, p.maximum = q.Config.Shares[r.label], *ceiling
	for slot, whole := range r.whole {
		least, _ := measure(p.share.Minimum[slot], ceiling[slot], whole)
		most, set := measure(p.share.Maximum[slot], ceiling[slot], whole)
		// As in the Fair Scheduler, a minimum raises the queue's own maximum.
		if most = max(most, least); set && most < ceiling[slot] {
			p.maximum[slot], p.capped = most, true
		}
		p.minimum[slot] = min(least, p.maximum[slot])
	}
}

// close keeps a queue out of a label that it has no share of. One that has been given a maximum
// there and does not tie its users to its guarantee is meant to borrow, and stays open.
func (r *resolver) close(q *Queue) {
	if r.label == "" || q.Parent.Config.ByWeight {
		return
	}
	p, promised := &q.part, false
	for _, amount := range p.share.Guarantee {
		promised = promised || amount.Value > 0
	}
	borrows := p.share.Maximum != model.Amounts{} && q.Config.Users.Factor == 0
	p.empty = q.Parent.part.empty || !promised
	p.closed = q.Parent.part.closed || p.empty && !borrows
}

func measure(a model.Amount, parent, whole float64) (amount float64, set bool) {
	switch a.Unit {
	case model.Absolute:
		return a.Value, true
	case model.OfParent:
		return float64(a.Value * parent), true
	case model.OfCluster:
		return float64(a.Value * whole), true
	}
	return 0, false
}

func (r *resolver) allowance(q *Queue) Allowance {
	p := &q.part
	return Allowance{
		Guaranteed: r.round(&p.guaranteed), Minimum: r.round(&p.minimum), Maximum: r.round(&p.maximum),
		Weight:   weightOf(q, res.Memory),
		Fraction: p.guaranteed[res.Memory] / r.whole[res.Memory],
		Capped:   p.capped,
		NoShare:  p.closed && q.MayUse(r.label),
	}
}

func (r *resolver) round(a *amounts) (v res.Vector) {
	// The nudge keeps a product such as 10000 × 0.57 from falling just short of its whole number.
	const nudge = 1e-4
	for slot, total := range r.total {
		if total > 0 {
			v[slot] = total
			if rounded := math.Floor(a[slot] + nudge); rounded < float64(total) {
				v[slot] = int64(rounded)
			}
		}
	}
	return v
}
