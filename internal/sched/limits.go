package sched

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// limit is what a bid would exceed, and whose that is. Its cause is WaitTurn if there is nothing.
type limit struct {
	cause  model.Cause
	branch *branch
}

// limitOn is the one check of all limits: it stops grants, and it gives the reason.
func (l *lane) limitOn(b *bid) limit { return l.limitFor(b, newcomer) }

// asker is who wants a queue's room. What has been promised to preemptions is there only for them.
type asker bool

const newcomer, preemptor asker = false, true

func (l *lane) limitFor(b *bid, who asker) limit {
	leaf, need := b.account.leaf, &b.shape.need
	if l.lending {
		return limit{}
	}
	if leaf.NoShare || l.pool.label != "" && !leaf.queue.MayUse(l.pool.label) {
		return limit{model.WaitNoShare, leaf}
	}
	if over := leaf.exceeded(need, who); over != nil {
		return limit{model.WaitQueueLimit, over}
	}
	if b.ask.master && !leaf.admitsMaster(need) {
		return limit{model.WaitMasterLimit, leaf}
	}
	if leaf.overUserLimit(b.account.tenant, &b.account.tenant.used) {
		return limit{model.WaitUserLimit, leaf}
	}
	return limit{}
}

// room is how much more the queue's own maximum allows.
func (b *branch) room() res.Vector { return b.Maximum.Minus(b.used) }

func (b *branch) allows(need *res.Vector, who asker) bool {
	above := &b.lane.pool.capacity
	if b.parent != nil {
		above = &b.parent.Maximum
	}
	for i, amount := range need {
		if amount > 0 && who == newcomer {
			amount += b.promised[i]
		}
		if amount > 0 && amount > b.Maximum[i]-b.used[i] && b.Maximum[i] < above[i] {
			return false
		}
	}
	return true
}

// exceeded returns the lowest queue, from b up, whose maximum does not allow need; nil if all do.
// One that may use all that its parent may is never named, since raising its setting would not help.
func (b *branch) exceeded(need *res.Vector, who asker) *branch {
	for ; b != nil; b = b.parent {
		if b.Capped && !b.allows(need, who) {
			return b
		}
	}
	return nil
}

func (b *branch) masterShare() float64 {
	if own := b.config.Shares[b.lane.pool.label].MasterShare; own > 0 {
		return own
	}
	return b.config.MasterShare
}

// masterLimit is how much of a leaf its AMs may hold. As in the Capacity Scheduler, it is a share
// of the leaf's guarantee or, if that is more, of what the other queues leave it.
func (b *branch) masterLimit() res.Vector {
	l, share := b.lane, b.masterShare()
	if share < 0 {
		return b.Maximum
	}
	left := l.pool.capacity.Minus(l.root.used).Plus(b.used)
	usable := b.Guaranteed.Max(b.Maximum.Min(left))
	return fraction(usable, share).RoundUp(l.s.counted(l.s.config.MinAllocation))
}

// admitsMaster always admits the first AM, or a small queue could never run anything.
func (b *branch) admitsMaster(need *res.Vector) bool {
	return b.masterUsed == res.Vector{} || b.masterShare() < 0 || need.FitsIn(new(b.masterLimit().Minus(b.masterUsed)))
}

// Headroom is how much more the consumer could be granted, if the free room were all in one place.
// It counts the partitions in which the consumer has asked for workers, or else the default one.
func (s *Scheduler) Headroom(c *Consumer) (total res.Vector) {
	if !slices.ContainsFunc(c.accounts, func(acc *account) bool { return acc.forWorkers }) {
		s.lanes[0].settle()
		return c.account(s.lanes[0]).headroom()
	}
	for _, acc := range c.accounts {
		if l := acc.leaf.lane; !l.lending && acc.forWorkers {
			l.settle()
			total = total.Plus(acc.headroom())
		}
	}
	return total
}

func (acc *account) headroom() res.Vector {
	leaf := acc.leaf
	l := leaf.lane
	if leaf.NoShare {
		return res.Vector{}
	}
	room := l.pool.capacity.Minus(l.root.used).Minus(l.pool.unreachable())
	for b := leaf; b != nil; b = b.parent {
		room = room.Min(b.room())
	}
	if most := leaf.userCeiling(acc.tenant); most < 1 || leaf.activeWeight > acc.tenant.weight {
		most = min(leaf.userLimit(acc.tenant), 1) // alone, a user's limit would grow with its use
		room = room.Min(fraction(l.pool.capacity, most).Minus(acc.tenant.used))
	}
	return room.Max(res.Vector{})
}
