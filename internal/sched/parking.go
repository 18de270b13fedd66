package sched

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// lot holds the bids that one limit has stopped.
type lot struct {
	bids  roster[*bid]
	least res.Vector // no bid in it needs less, so one test can show that none would pass
}

func (b *bid) park(l *lot) {
	b.leaveLots()
	if len(l.bids) == 0 {
		l.least = b.shape.need
	}
	l.least, b.parked = l.least.Min(b.shape.need), l
	l.bids.set(&b.parkedSeat, true)
	b.sit()
}

// release puts back in line the bids whose need now passes; nil passes all.
func (l *lot) release(passes func(need *res.Vector) bool) {
	if len(l.bids) == 0 || passes != nil && !passes(&l.least) {
		return
	}
	for _, seat := range slices.Backward(l.bids) {
		if b := seat.owner; passes == nil || passes(&b.shape.need) {
			b.stand()
		}
	}
}

// stop parks a bid that a limit does not allow, and reports whether it did.
func (l *lane) stop(b *bid) bool {
	switch limit := l.limitOn(b); limit.cause {
	case model.WaitTurn:
		return false
	case model.WaitMasterLimit:
		l.masterLimited.set(&limit.branch.masterSeat, true)
		b.park(&limit.branch.overMasters)
	case model.WaitUserLimit:
		limit.branch.overUsers.set(&b.account.tenant.overSeat, true)
		b.park(&b.account.tenant.over)
	default:
		// A queue at its maximum steps out as a whole, so that a release need not wake each of its asks.
		if q := limit.branch; limit.cause == model.WaitQueueLimit && q.parent != nil && !q.allows(&l.smallest, newcomer) {
			q.full = true
			q.requeue()
		} else {
			b.park(&q.overLimit)
		}
	}
	return true
}

func (b *branch) noteLoosened() {
	if b.full || len(b.overLimit.bids)+len(b.overUsers) > 0 {
		b.lane.loosened.set(&b.loosenedSeat, true)
	}
}

// settle brings a lane's limits up to date with its pool and queues.
func (l *lane) settle() {
	if l.resized {
		l.resize()
		l.widened, l.released = true, true
	}
}

// wake puts back in line what the changes since the last call may let through. Doing it once for
// all of them is what makes a burst of releases or registrations cheap.
func (l *lane) wake() {
	l.wakeLimited()
	l.wakeShapes()
	l.wakeAside()
	for _, n := range l.grown {
		*n.grownIn(l) = false
	}
	clear(l.grown)
	l.grown, l.widened, l.released = l.grown[:0], false, false
}

// catchUp wakes a lane in the midst of a round. That costs a few tests if nothing has happened to it.
func (l *lane) catchUp() {
	l.settle()
	l.wake()
}

func (l *lane) wakeLimited() {
	for len(l.loosened) > 0 {
		b := l.loosened[0].owner
		l.loosened.set(&b.loosenedSeat, false)
		if b.full && (!b.Capped || b.allows(&l.smallest, newcomer)) {
			b.full = false
			b.requeue()
		}
		b.overLimit.release(func(need *res.Vector) bool { return !b.NoShare && (!b.Capped || b.allows(need, newcomer)) })
		b.wakeUsers()
	}
	if !l.released {
		return
	}
	for _, seat := range slices.Backward(l.masterLimited) { // an AM limit grows with any queue's releases
		leaf := seat.owner
		leaf.overMasters.release(leaf.admitsMaster)
		l.masterLimited.set(seat, len(leaf.overMasters.bids) > 0)
	}
}

// fewNodes is as many as it pays to test one by one. Past that, the index answers sooner.
const fewNodes = 16

func (l *lane) mayFitGrown(sh *shape) bool {
	return len(l.grown) > fewNodes || slices.ContainsFunc(l.grown, func(n *Node) bool { return sh.need.FitsIn(&n.free) })
}

func (l *lane) wakeShapes() {
	if len(l.grown) == 0 && !l.widened {
		return
	}
	for _, seat := range slices.Backward(l.blocked) {
		if l.widened || l.mayFitGrown(seat.owner) {
			l.setBlocked(seat.owner, false)
		}
	}
}
