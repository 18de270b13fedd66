package sched

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// lot holds the asks that one check has stopped. Being in it is the ask's recorded reason.
type lot struct {
	cause model.Cause
	queue *Queue // whose limit it is
	asks  roster[*ask]
	least res.Vector // no ask in it needs less, so one test can show that none would pass
}

func (a *ask) park(l *lot) {
	if len(l.asks) == 0 {
		l.least = a.shape.need
	}
	l.least = l.least.Min(a.shape.need)
	a.parked = l
	l.asks.set(&a.parkedSeat, true)
	a.consumer.readyAsks.set(&a.rank, false)
	a.consumer.requeue()
}

func (a *ask) leaveLot() {
	if a.parked != nil {
		a.parked.asks.set(&a.parkedSeat, false)
		a.parked = nil
	}
}

// unpark leaves the caller to requeue the consumer.
func (a *ask) unpark() {
	if a.parked != nil {
		a.leaveLot()
		a.consumer.readyAsks.set(&a.rank, true)
	}
}

// release unparks the asks whose need now passes.
func (l *lot) release(passes func(need *res.Vector) bool) {
	if len(l.asks) == 0 || !passes(&l.least) {
		return
	}
	for _, seat := range slices.Backward(l.asks) {
		if a := seat.owner; passes(&a.shape.need) {
			a.unpark()
			a.consumer.requeue()
		}
	}
}

// retry unparks all of a consumer's asks, after a change of its own that may let them pass.
func (s *Scheduler) retry(c *Consumer) {
	for _, seat := range c.wanting {
		seat.owner.unpark()
	}
	c.requeue()
}

func (s *Scheduler) parkForRoom(a *ask) {
	sh := a.shape
	if s.probe(sh) {
		s.stalled.set(&sh.stalledSeat, true)
		a.park(&sh.picky)
		return
	}
	a.park(&sh.noRoom)
	// On a full cluster the last hole has just gone, and no other shape fits either. Learning that
	// now ends the round without parking, and later waking, every ask in every queue.
	if !s.probed {
		s.probed = true
		for _, seat := range slices.Backward(s.open) {
			s.probe(seat.owner)
		}
	}
}

// probe reports whether the shape fits on any node, and blocks it if not.
func (s *Scheduler) probe(sh *shape) bool {
	if !sh.blocked && s.index.find(sh, nil) == nil {
		sh.blocked = true
		s.open.set(&sh.openSeat, false)
		s.stalled.set(&sh.stalledSeat, true)
	}
	return !sh.blocked
}

func (s *Scheduler) parkForQueue(a *ask, q *Queue) {
	s.limited.set(&q.limitedSeat, true)
	if s.smallest.FitsIn(new(q.room())) {
		q.overLimit.cause, q.overLimit.queue = model.WaitQueueLimit, q
		a.park(&q.overLimit)
		return
	}
	q.full = true
	q.requeue()
}

func (s *Scheduler) parkForMasters(a *ask, leaf *Queue) {
	s.limited.set(&leaf.limitedSeat, true)
	leaf.overMasters.cause, leaf.overMasters.queue = model.WaitMasterLimit, leaf
	a.park(&leaf.overMasters)
}

func (s *Scheduler) noteGrown(n *Node) {
	if !n.grown {
		n.grown = true
		s.grown = append(s.grown, n)
	}
}

// wake unparks what the changes since the last call may let through. Doing it once for all of them
// is what makes a burst of releases or registrations cheap.
func (s *Scheduler) wake() {
	if s.resized {
		s.resize()
	}
	if s.resized || s.loosened {
		s.wakeLimited()
	}
	if len(s.grown) > 0 {
		s.wakeStalled()
	}
	s.resized, s.loosened = false, false
}

func (s *Scheduler) wakeLimited() {
	for _, seat := range slices.Backward(s.limited) {
		q := seat.owner
		room := q.room()
		if q.full && s.smallest.FitsIn(&room) {
			q.full = false
			q.requeue()
		}
		q.overLimit.release(func(need *res.Vector) bool { return need.FitsIn(&room) })
		q.overMasters.release(func(need *res.Vector) bool { return s.admitsMaster(q, need) })
		s.limited.set(seat, q.full || len(q.overLimit.asks)+len(q.overMasters.asks) > 0)
	}
}

func (s *Scheduler) wakeStalled() {
	all := func(*res.Vector) bool { return true }
	for _, seat := range slices.Backward(s.stalled) {
		sh := seat.owner
		if slices.ContainsFunc(s.grown, func(n *Node) bool { return n.filed && sh.need.FitsIn(&n.free) }) {
			sh.blocked, s.probed = false, false
			s.open.set(&sh.openSeat, true)
			s.stalled.set(seat, false)
			sh.noRoom.release(all)
			sh.picky.release(all)
		}
	}
	for _, n := range s.grown {
		n.grown = false
	}
	clear(s.grown)
	s.grown = s.grown[:0]
}
