package sched

import "bobbin/internal/model"

// pass is how choosy a search is. An ask is offered nodes that suit it before any ask is offered the rest.
type pass uint8

const (
	choosy  pass = iota // nodes that are not strained, and whose free room matches the ask's shape
	anyNode             // whatever has room
	passes
)

// Schedule grants what it can, taking at most budget steps. It reports whether the budget ran out
// first. The slice is valid until the next call.
func (s *Scheduler) Schedule(now model.Time, budget int) (grants []*Holding, more bool) {
	s.now, s.grants = now, s.grants[:0]
	for _, l := range s.lanes[:len(s.pools)] {
		l.pool.tilt()
	}
	for {
		before := len(s.grants)
		for _, l := range s.lanes { // all first, or an ask could be served elsewhere after its victims had died
			l.tendClaims()
		}
		for _, l := range s.lanes {
			l.catchUp()
			for ; l.step(false); budget-- {
				if budget, s.effort = budget-s.effort, 0; budget <= 1 {
					return s.grants, true
				}
				l.catchUp()
			}
		}
		// A grant in one lane can end an ask that was holding others up in an earlier one.
		if len(s.grants) == before || len(s.lanes) == 1 {
			return s.grants, false
		}
	}
}

// step makes one grant or one reservation, and reports whether it could. It is referred if an ask has
// been sent here from another lane.
func (l *lane) step(referred bool) bool {
	head := l.head()
	if head != nil && l.overdue(head) {
		if where := l.place(head, anyNode); where.node != nil {
			l.s.grant(head, where, referred)
			return true
		}
	}
	b, where := l.choose()
	if b == nil {
		return false
	}
	if head != nil && b != head && l.passOver(head) || l.lending && l.pool.own.reserveFromBorrowers() {
		return true
	}
	l.s.grant(b, where, referred)
	return true
}

// head returns the most deserving bid that only lack of room keeps from a grant, if anything does.
// It alone is protected from being overtaken for ever.
func (l *lane) head() *bid {
	for !l.lending {
		b := l.root.first()
		switch {
		case b == nil:
			return nil
		case l.stop(b):
		case l.hopeful(b):
			return b
		default:
			l.setAside(b, choosy, true)
		}
	}
	return nil
}

// hopeful reports whether the bid could be granted now, or have room gathered for it.
func (l *lane) hopeful(b *bid) bool { return l.mayGather(b) || l.place(b, anyNode).node != nil }

func (l *lane) overdue(b *bid) bool {
	return b.passedOver != 0 && l.s.now.Since(b.passedOver) >= l.s.config.Packing.Wait
}

// passOver is told that another bid is about to overtake the head, and reports whether it has
// reserved room for the head, so that the choice must be made again.
func (l *lane) passOver(head *bid) bool {
	if head.passedOver != 0 && !l.canReserve(head) {
		return false // the common case on a full cluster, and nothing below could change it
	}
	if l.place(head, anyNode).node == nil {
		return l.canReserve(head) && l.reserve(head)
	}
	if head.passedOver == 0 {
		head.passedOver = l.s.now
		return l.overdue(head)
	}
	return false
}

// reserveFromBorrowers is told that room is about to be lent, and reports whether it has reserved some for the head first.
func (l *lane) reserveFromBorrowers() bool {
	l.catchUp()
	head := l.head()
	return head != nil && l.canReserve(head) && l.place(head, anyNode).node == nil && l.reserve(head)
}

// choose returns the most deserving bid that can be placed on a node that suits it, or else on any.
func (l *lane) choose() (*bid, placement) {
	for p := range passes {
		for b := l.root.firstOf(p, &l.open[p]); b != nil; b = l.root.firstOf(p, &l.open[p]) {
			if l.stop(b) {
				continue
			}
			if where := l.place(b, p); where.node != nil {
				return b, where
			}
			// Blocking its shape hides it, unless another shape keeps their common bit open.
			if l.probe(b.shape, p); l.open[p].has(b.shape.bit) {
				l.setAside(b, p, false)
			}
		}
	}
	return nil, placement{}
}

// grant allows for lanes being served in one order, while an ask may prefer its partitions in another.
// If one that it prefers has room, the step is taken there, so that it waits its turn in that line.
// A step is referred only once, since two asks may prefer each other's lanes.
func (s *Scheduler) grant(b *bid, where placement, referred bool) {
	for i := range b.choice {
		better := &b.ask.bids[i]
		if better.lane.catchUp(); better.lane.limitOn(better).cause == model.WaitTurn {
			if there := better.lane.place(better, anyNode); there.node != nil {
				if !referred && better.lane.step(true) {
					return
				}
				b, where = better, there
				break
			}
		}
	}
	s.award(b, where)
}

func (s *Scheduler) award(b *bid, where placement) {
	a := b.ask
	h := s.Adopt(s.now, a.consumer, where.node, a.allotment, a.master, b.lane.lending)
	h.origin, h.level = a, where.level
	s.grants = append(s.grants, h)
	b.passedOver = 0
	a.consumer.uncollected++
	s.consume(a, where)
}
