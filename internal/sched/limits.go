package sched

import "bobbin/internal/res"

// capped reports whether the queue has a maximum of its own. One that may use all that its parent
// may is never named as the limit, since raising its setting would not help.
func (q *Queue) capped() bool { return q.parent != nil && q.config.Maximum < 1 }

// room is how much more the queue's own maximum allows.
func (q *Queue) room() res.Vector { return q.maximum.Minus(q.used) }

// exceeded returns the lowest queue, from q up, whose maximum does not allow need; nil if all do.
func (q *Queue) exceeded(need *res.Vector) *Queue {
	for ; q != nil; q = q.parent {
		if q.capped() && !need.FitsIn(new(q.room())) {
			return q
		}
	}
	return nil
}

// masterLimit is how much of a leaf its AMs may hold. As in the Capacity Scheduler, it is a share
// of the leaf's guarantee or, if that is more, of what the other queues leave it.
func (s *Scheduler) masterLimit(leaf *Queue) res.Vector {
	left := s.capacity.Minus(s.root.used).Plus(leaf.used)
	usable := leaf.guaranteed.Max(leaf.maximum.Min(left))
	return fraction(usable, leaf.config.MasterShare).RoundUp(s.smallest)
}

// admitsMaster always admits the first AM, or a small queue could never run anything.
func (s *Scheduler) admitsMaster(leaf *Queue, need *res.Vector) bool {
	return leaf.masterUsed == res.Vector{} || need.FitsIn(new(s.masterLimit(leaf).Minus(leaf.masterUsed)))
}

// Headroom is how much more the consumer could be granted, if the free room were all in one place.
func (s *Scheduler) Headroom(c *Consumer) res.Vector {
	room := s.root.room()
	for q := c.queue; q != nil; q = q.parent {
		room = room.Min(q.room())
	}
	return room.Max(res.Vector{})
}
