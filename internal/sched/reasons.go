package sched

import (
	"cmp"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Waits returns the consumer's first waiting asks, in the order in which they would be served.
func (s *Scheduler) Waits(c *Consumer, most int) []model.Wait {
	var waits []model.Wait
	for _, a := range c.firstWanting(most) {
		waits = append(waits, s.waitOf(a))
	}
	return waits
}

func (c *Consumer) firstWanting(most int) []*ask {
	var first []*ask
	for _, seat := range c.wanting {
		at, _ := slices.BinarySearchFunc(first, seat.owner, func(a, b *ask) int {
			return cmp.Or(cmp.Compare(a.key.Priority, b.key.Priority), cmp.Compare(a.key.RequestID, b.key.RequestID))
		})
		if at < most {
			first = slices.Insert(first, at, seat.owner)
			first = first[:min(len(first), most)]
		}
	}
	return first
}

// waitOf reads the reason that was recorded for the ask, its shape or one of its queues.
func (s *Scheduler) waitOf(a *ask) model.Wait {
	w := model.Wait{AskKey: a.key, Count: int(a.count), Size: a.size, Master: a.master, Since: a.since}
	limit := a.consumer.queue
	for limit != nil && !limit.full {
		limit = limit.parent
	}
	switch {
	case len(s.byHost) == 0:
		w.Cause = model.WaitNoNodes
	case a.consumer.paused():
		w.Cause = model.WaitUncollected
	case limit != nil:
		w.Cause = model.WaitQueueLimit
	case a.parked != nil:
		w.Cause, limit = a.parked.cause, a.parked.queue
	case a.shape.blocked:
		w.Cause = model.WaitNoRoom
	}
	switch w.Cause {
	case model.WaitQueueLimit:
		w.Queue, w.Limit, w.Used, w.Key = limit.Path, limit.maximum, limit.used, model.CapacityKey(limit.Path, "maximum-capacity")
	case model.WaitMasterLimit:
		w.Queue, w.Limit, w.Used, w.Key = limit.Path, s.masterLimit(limit), limit.masterUsed, limit.config.MasterShareKey
	}
	w.MemoryOnly = !s.countCPU
	return w
}

// Explain returns the same waits with a census of the nodes for each. It reads every node.
func (s *Scheduler) Explain(c *Consumer, most int) []model.Explanation {
	var all []model.Explanation
	for _, a := range c.firstWanting(most) {
		all = append(all, s.explain(a))
	}
	return all
}

func (s *Scheduler) explain(a *ask) model.Explanation {
	e := model.Explanation{Wait: s.waitOf(a)}
	allowed := s.allowance(a)
	var census [model.Obstacles]model.NodeCount
	s.index.find(&shape{}, func(n *Node) bool {
		obstacle := obstacleOf(a, n)
		count(&census[obstacle], obstacle, n)
		if obstacle >= model.NodeIsTooSmall {
			if offer := s.offer(a, n.free.Min(allowed)); offer[res.Memory] > e.StartsNow[res.Memory] {
				e.StartsNow = offer
			}
		}
		return false
	})
	e.Nodes = slices.DeleteFunc(census[:], func(c model.NodeCount) bool { return c.Count == 0 })
	if e.StartsNow == a.size || e.Cause == model.WaitUncollected {
		e.StartsNow = res.Vector{}
	}
	return e
}

// allowance is the most that the queues' limits would let the ask have.
func (s *Scheduler) allowance(a *ask) res.Vector {
	leaf := a.consumer.queue
	allowed := a.size.Min(s.Headroom(a.consumer))
	if a.master && leaf.masterUsed != (res.Vector{}) {
		allowed = allowed.Min(s.masterLimit(leaf).Minus(leaf.masterUsed))
	}
	return allowed
}

// offer is the largest size within room that could be asked for, or zero.
func (s *Scheduler) offer(a *ask, room res.Vector) res.Vector {
	if !s.smallest.FitsIn(&room) {
		return res.Vector{}
	}
	size := a.size
	for i, step := range s.smallest {
		if step > 0 && room[i] < size[i] {
			size[i] = room[i] / step * step
		}
	}
	return size
}

func obstacleOf(a *ask, n *Node) model.Obstacle {
	need := &a.shape.need
	_, admitted := a.places.levelOf(n)
	switch {
	case a.consumer.blacklisted(n):
		return model.NodeIsBlacklisted
	case !admitted:
		return model.NodeIsNotNamed
	case !need.FitsIn(&n.Capacity):
		return model.NodeIsTooSmall
	case need[res.Memory] > n.free[res.Memory]:
		return model.NodeLacksMemory
	case !need.FitsIn(&n.free):
		return model.NodeLacksCPU
	}
	return model.NodeHasRoom
}

func count(c *model.NodeCount, obstacle model.Obstacle, n *Node) {
	room, scarce := n.free.Max(res.Vector{}), res.Memory
	switch obstacle {
	case model.NodeIsTooSmall:
		room = n.Capacity
	case model.NodeLacksCPU:
		scarce = res.CPU
	}
	if c.Count++; c.Count == 1 || room[scarce] > c.Room[scarce] {
		c.Obstacle, c.Example, c.Room = obstacle, n.ID, room
	}
}
