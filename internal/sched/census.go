package sched

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

func (b *bid) takeCensus(e *model.Explanation) {
	allowed := b.allowance()
	var census [model.Obstacles]model.NodeCount
	for _, seat := range b.lane.s.nodes {
		n := seat.owner
		obstacle := b.obstacle(n)
		count(&census[obstacle], obstacle, n)
		if obstacle >= model.NodeIsTooSmall {
			if offer := b.offer(n.free.Min(allowed)); offer[res.Memory] > e.StartsNow[res.Memory] {
				e.StartsNow = offer
			}
		}
	}
	e.Nodes = slices.DeleteFunc(census[:], func(c model.NodeCount) bool { return c.Count == 0 })
	if e.StartsNow == e.Size || b.ask.consumer.paused() || e.Cause == model.WaitUserLimit || e.Cause == model.WaitNoShare {
		e.StartsNow = res.Vector{} // no size would help
	}
}

// allowance is the most that the queues' limits would let the bid have.
func (b *bid) allowance() res.Vector {
	leaf, allowed := b.account.leaf, b.shape.need
	for q := leaf; q != nil; q = q.parent {
		allowed = allowed.Min(q.room())
	}
	if b.ask.master && leaf.masterUsed != (res.Vector{}) {
		allowed = allowed.Min(leaf.masterLimit().Minus(leaf.masterUsed))
	}
	return allowed
}

// offer is the largest size within room that could be asked for, or zero.
func (b *bid) offer(room res.Vector) res.Vector {
	size, config := b.ask.allotment.Asked, b.lane.s.config
	for i, need := range b.shape.need {
		if need > 0 && room[i] < need {
			step := max(config.Increment[i], 1)
			if size[i] = room[i] / step * step; size[i] < max(config.MinAllocation[i], 1) {
				return res.Vector{}
			}
		}
	}
	return size
}

func (b *bid) obstacle(n *Node) model.Obstacle {
	need := &b.shape.need
	_, admitted := b.ask.places.levelOf(n)
	switch {
	case n.suspended:
		return model.NodeIsQuiet
	case n.pool != b.lane.pool:
		return model.NodeLacksLabel
	case b.ask.consumer.blacklisted(n):
		return model.NodeIsBlacklisted
	case !admitted:
		return model.NodeIsNotNamed
	case !need.FitsIn(&n.Capacity):
		return model.NodeIsTooSmall
	case need.FitsIn(&n.free):
		return model.NodeHasRoom
	case len(n.claims) > 0 && !slices.ContainsFunc(n.claims, func(c *claim) bool { return c.bid.ask == b.ask }):
		return model.NodeIsReserved
	case need[res.Memory] > n.Capacity[res.Memory]-n.Used[res.Memory]:
		return model.NodeLacksMemory
	case need[res.CPU] > 0 && need[res.CPU] > n.Capacity[res.CPU]-n.Used[res.CPU]:
		return model.NodeLacksCPU
	}
	return model.NodeLacksOther
}

func count(c *model.NodeCount, obstacle model.Obstacle, n *Node) {
	room, scarce := n.Capacity.Minus(n.Used).Max(res.Vector{}), res.Memory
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
