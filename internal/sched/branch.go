package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// branch is one queue in one lane.
type branch struct {
	rank   rank[*branch] // among its siblings
	lane   *lane
	parent *branch
	queue  *queues.Queue
	config *model.QueueConfig
	leaf   bool
	full   bool // too close to its maximum for any ask, so it is out of its parent's heap

	used, masterUsed res.Vector
	promised         res.Vector // to preemptions at or beneath it
	holdings         int
	bids             int // of a leaf
	readyChildren    heap[*branch]
	readyAccounts    heap[*account]

	guaranteedShare, minimumShare float64 // as its parent measures them
	queues.Allowance

	children []*branch
	accounts roster[*account]
	tenancy

	overLimit, overMasters   lot
	loosenedSeat, masterSeat seat[*branch]
	outlook                  outlook
}

// branch returns the lane's copy of a queue, making it on first use.
func (l *lane) branch(q *queues.Queue) *branch {
	b := l.branches[q]
	if b != nil {
		return b
	}
	b = &branch{lane: l, queue: q, config: q.Config, leaf: q.Leaf()}
	b.rank.owner, b.loosenedSeat.owner, b.masterSeat.owner = b, b, b
	if q.Parent != nil {
		b.parent = l.branch(q.Parent)
		b.parent.children = append(b.parent.children, b)
	}
	l.branches[q], l.resized = b, true
	return b
}

// allow gives a branch its part of the pool. It is called for parents first, and siblings in order.
func (b *branch) allow(allowance queues.Allowance) {
	l := b.lane
	b.Allowance = allowance
	if l.lending {
		b.Capped, b.NoShare = false, false
	}
	if b.parent != nil {
		l.s.serial++
		b.rank.tie = l.s.serial
		b.parent.readyChildren.set(&b.rank, false) // its siblings' keys are changing too
		b.guaranteedShare = l.share(&b.Guaranteed, b.parent.config.ByMemory)
		b.minimumShare = l.share(&b.Minimum, b.parent.config.ByMemory)
		b.rerank()
		b.parent.readyChildren.set(&b.rank, b.ready())
	}
	for _, seat := range b.accounts {
		seat.owner.rerank()
		b.readyAccounts.set(&seat.owner.rank, seat.owner.ready())
	}
	b.noteLoosened()
}

// rerank orders a queue among its siblings. One with no claim to anything comes last.
func (b *branch) rerank() {
	const needy, usual, pastGuarantee, last = -1 << 34, 0, 1 << 34, 1 << 35
	how := b.parent.config
	r, share := &b.rank, b.lane.share(&b.used, how.ByMemory)
	switch {
	case how.ByWeight && share < b.minimumShare:
		r.tier, r.key = needy, share/b.minimumShare
	case how.ByWeight && b.Weight > 0:
		r.tier, r.key = usual, share/b.Weight
	case how.ByWeight || b.guaranteedShare == 0:
		r.tier, r.key = last, share
	default:
		r.tier, r.key = usual, share/b.guaranteedShare
	}
	if how.ByPriority {
		if r.tier == usual && r.key >= 1 {
			r.tier = pastGuarantee
		}
		r.tier -= int64(b.config.Priority)
	}
}

func (b *branch) ready() bool { return len(b.readyChildren)+len(b.readyAccounts) > 0 && !b.full }

// requeue brings the heaps above b up to date with its key, and with whether and what it wants.
func (b *branch) requeue() {
	for ; b.parent != nil; b = b.parent {
		b.parent.readyChildren.set(&b.rank, b.ready())
		b.parent.rank.want(&b.rank.wants)
	}
}

// charge adds to what a leaf and the queues above it hold, and leaves the caller to requeue it.
func (b *branch) charge(amount, ofMasters *res.Vector, count int, fell bool) {
	for ; b != nil; b = b.parent {
		b.used.Add(amount)
		b.holdings += count
		if ofMasters != nil {
			b.masterUsed.Add(ofMasters)
		}
		if b.parent != nil {
			b.rerank()
		}
		if fell || len(b.overUsers) > 0 && b.sharesAmongUsers() { // users' limits grow with their leaf's use
			b.noteLoosened()
		}
	}
}

// promise holds room in a leaf and the queues above it for a preemption, or with a negative amount lets it go.
func (b *branch) promise(amount res.Vector) {
	for ; b != nil; b = b.parent {
		b.promised.Add(&amount)
		b.noteLoosened()
	}
}

func (b *branch) beneath(ancestor *branch) bool {
	for b != nil && b != ancestor {
		b = b.parent
	}
	return b != nil
}

// first returns the most deserving bid that is not parked, or nil.
func (b *branch) first() *bid {
	for len(b.readyChildren) > 0 {
		b = b.readyChildren[0].owner
	}
	if len(b.readyAccounts) == 0 {
		return nil
	}
	return b.readyAccounts[0].owner.readyBids[0].owner
}

// firstOf returns the most deserving bid for one of the shapes, or nil. Wherever it follows a
// bit in vain it corrects the mask, so that no search takes that wrong turn again.
func (b *branch) firstOf(p pass, shapes *mask) *bid {
	for b.rank.wants[p].meets(shapes) {
		if !b.leaf {
			if child := b.readyChildren.firstOf(p, shapes); child == nil {
				b.rank.wants[p] = b.readyChildren.wanted(p)
			} else if found := child.owner.firstOf(p, shapes); found != nil {
				return found
			}
			continue
		}
		if acc := b.readyAccounts.firstOf(p, shapes); acc == nil {
			b.rank.wants[p] = b.readyAccounts.wanted(p)
		} else if found := acc.owner.readyBids.firstOf(p, shapes); found != nil {
			return found.owner
		} else {
			acc.wants[p] = acc.owner.readyBids.wanted(p)
		}
	}
	return nil
}
