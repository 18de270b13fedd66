package sched

import (
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// outlook is a queue's standing in a round of preemption. Shares are dominant shares of the pool.
type outlook struct {
	planned res.Vector // what preemption is about to give it, less what it is about to take
	masters res.Vector // the AMs among what it is about to be given
	demand  float64    // what it uses and wants, up to its maximum
	ideal   float64    // what it would have if the pool were divided afresh
	owed    float64    // up to which it may take from others now
	fill    float64    // its use, as a fraction of the ideal

	belowMinimum, belowFair model.Time // since when
}

// survey works out every queue's outlook, and returns the leaves that want something.
func (p *planner) survey() (leaves []*branch) {
	p.measure(p.root)
	for _, c := range p.claims {
		if c.bid != nil && c.preempting {
			c.count()
		}
	}
	p.root.outlook.ideal = p.share(&p.root.Maximum, false)
	var walk func(*branch)
	walk = func(b *branch) {
		b.divide()
		for _, child := range b.children {
			walk(child)
		}
		if b.leaf {
			p.judge(b)
			if b.bids > 0 {
				leaves = append(leaves, b)
			}
		}
	}
	walk(p.root)
	return leaves
}

func (p *planner) measure(b *branch) {
	o := &b.outlook
	o.planned, o.masters, o.demand = res.Vector{}, res.Vector{}, 0
	for _, child := range b.children {
		p.measure(child)
		o.demand += child.outlook.demand
	}
	if b.leaf {
		o.demand = p.share(&b.used, false)
	}
	for _, seat := range b.accounts {
		acc := seat.owner
		acc.planned, acc.tenant.planned = res.Vector{}, res.Vector{}
		acc.eachBid(func(each *bid) {
			if cause := p.limitOn(each).cause; cause == model.WaitTurn || cause == model.WaitQueueLimit {
				o.demand += float64(p.share(&each.shape.need, false) * float64(each.ask.count))
			}
		})
	}
	if b.parent != nil {
		o.demand = min(o.demand, p.share(&b.Maximum, false))
	}
}

// divide shares a queue's ideal among its children: each gets its minimum, and more in proportion
// to its weight or guarantee, but nothing that it does not want.
func (b *branch) divide() {
	// A queue without a guarantee gets only what all others leave. Its weight is too small for exceeds to notice.
	const leastWeight, halvings = 1e-15, 110
	part := func(child *branch, level float64) float64 {
		weight := max(child.guaranteedShare, child.Fraction) // the latter is not rounded down
		if b.config.ByWeight {
			weight = child.Weight
		}
		return min(child.outlook.demand, max(child.minimumShare, max(weight, leastWeight)*level))
	}
	low, high := 0.0, 2/leastWeight
	for i := 0; i < halvings && len(b.children) > 0; i++ {
		level, total := (low+high)/2, 0.0
		for _, child := range b.children {
			total += part(child, level)
		}
		if total > b.outlook.ideal {
			high = level
		} else {
			low = level
		}
	}
	for _, child := range b.children {
		child.outlook.ideal = part(child, low)
	}
}

// judge decides how much a leaf is owed, from how long it has been kept short.
func (p *planner) judge(leaf *branch) {
	o, config := &leaf.outlook, &leaf.config.Preemption
	used := p.share(&leaf.used, false)
	starved := func(since *model.Time, due float64, wait time.Duration) bool {
		switch {
		case !exceeds(due, used):
			*since = 0
		case *since == 0:
			*since = p.s.now
		}
		return *since != 0 && wait >= 0 && p.s.now.Since(*since) >= wait
	}
	o.owed, o.fill = 0, used/max(o.ideal, 1e-12)
	if minimum := min(leaf.minimumShare, o.demand); starved(&o.belowMinimum, minimum, config.MinimumWait) {
		o.owed = minimum
	}
	threshold := config.Threshold
	if threshold <= 0 {
		threshold = 1
	}
	if starved(&o.belowFair, o.ideal*threshold, config.FairWait) {
		o.owed = max(o.owed, o.ideal)
	}
	p.surplus = p.surplus || !config.Exempt && exceeds(used, o.ideal)
}
