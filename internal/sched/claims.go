package sched

import (
	"slices"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	// nodesPerReservation keeps the room that stands idle in reservations to a small part of a pool.
	nodesPerReservation = 50
	// nodesCompared is how many of the emptiest nodes are looked at for the one that comes closest.
	nodesCompared = 32
	// A reservation is given up when nothing on its node has ended for firstPatience, and its ask
	// then lets others by for rest. Patience doubles each time, so it outlasts any task in the end.
	firstPatience = 2 * time.Minute
	rest          = time.Minute
)

// claim is room on one node that is held for one container of an ask, although it is not all free
// yet. A reservation waits for containers to end; a preemption has given some of them notice.
type claim struct {
	bid   *bid // nil once it is dropped
	node  *Node
	need  res.Vector
	since model.Time

	preempting bool
	victims    []*Holding
}

func (l *lane) addClaim(b *bid, n *Node, preempting bool) *claim {
	c := &claim{bid: b, node: n, need: b.shape.need, since: l.s.now, preempting: preempting}
	l.claims, n.claims, b.ask.claims = append(l.claims, c), append(n.claims, c), append(b.ask.claims, c)
	if preempting {
		b.account.leaf.promise(c.need)
	} else {
		l.gathering++
	}
	n.take(&c.need)
	return c
}

// drop gives the room back and reprieves the victims. The lane's list is swept later.
func (c *claim) drop() {
	same := func(other *claim) bool { return other == c }
	for len(c.victims) > 0 {
		c.victims[0].pardon()
	}
	if c.preempting {
		c.bid.account.leaf.promise(res.Vector{}.Minus(c.need))
	} else {
		c.bid.lane.gathering--
	}
	c.node.claims, c.bid.ask.claims = slices.DeleteFunc(c.node.claims, same), slices.DeleteFunc(c.bid.ask.claims, same)
	c.node.give(&c.need)
	c.bid = nil
}

func (n *Node) dropClaims() {
	for len(n.claims) > 0 {
		n.claims[0].drop()
	}
}

// trimClaims drops what an ask no longer needs: preemptions last, and the newest first.
func (a *ask) trimClaims() {
	for len(a.claims) > int(a.count) {
		victim := a.claims[len(a.claims)-1]
		for _, c := range a.claims {
			if !c.preempting {
				victim = c
			}
		}
		victim.drop()
	}
}

// couldHold reports whether the bid would fit on the node if all its workers ended. AMs outlast them.
func (l *lane) couldHold(b *bid, n *Node) bool {
	_, admitted := l.admits(b, n)
	return admitted && b.shape.need.FitsIn(new(n.Capacity.Minus(n.masterUsed)))
}

// mayGather reports whether there is any point in gathering room for the bid.
func (l *lane) mayGather(b *bid) bool {
	if _, racks := l.waits(b.ask); l.s.now < racks || l.s.now < b.ask.restUntil {
		return false
	}
	if b.gatherable != l.pool.generation+1 {
		if !l.couldHoldAnywhere(b) {
			return false
		}
		b.gatherable = l.pool.generation + 1
	}
	return true
}

func (l *lane) couldHoldAnywhere(b *bid) bool {
	could := func(n *Node) bool { return n.pool == l.pool && l.couldHold(b, n) }
	among := func(nodesAt func(string) []*Node, named roster[*place]) bool {
		return slices.ContainsFunc(named, func(p *seat[*place]) bool { return slices.ContainsFunc(nodesAt(p.owner.name), could) })
	}
	if named := &b.ask.places; named.strict {
		return among(l.s.onHost, named.hosts) || among(l.s.inRack, named.racks)
	}
	return slices.ContainsFunc(l.pool.nodes, func(n *seat[*Node]) bool { return could(n.owner) })
}

func (l *lane) canReserve(b *bid) bool {
	return l.gathering < max(1, len(l.pool.nodes)/nodesPerReservation) && len(b.ask.claims) < int(b.ask.count) && l.mayGather(b)
}

// reserve claims the node that lacks least for the bid, and reports whether there was one.
func (l *lane) reserve(b *bid) bool {
	var best *Node
	least, compared := 0.0, 0
	l.pool.find(&shape{}, anyNode, false, func(n *Node) bool {
		if len(n.claims) > 0 || l.s.now < n.restUntil || !l.couldHold(b, n) {
			return false
		}
		if lacking := l.share(new(l.s.counted(b.shape.need.Minus(n.free))), false); best == nil || lacking < least {
			best, least = n, lacking
		}
		compared++
		return compared == nodesCompared
	})
	if best != nil {
		l.addClaim(b, best, false)
	}
	return best != nil
}

// tendClaims grants the claims whose room has come free, and drops those that have lost their point.
func (l *lane) tendClaims() {
	l.settle()
	for _, c := range l.claims {
		if c.bid != nil {
			l.tend(c)
		}
	}
	l.claims = slices.DeleteFunc(l.claims, func(c *claim) bool { return c.bid == nil })
}

func (l *lane) tend(c *claim) {
	b, n, a := c.bid, c.node, c.bid.ask
	limit := l.limitFor(b, asker(c.preempting)).cause
	level, admitted := l.admits(b, n)
	switch {
	case !admitted || a.consumer.paused() || limit != model.WaitTurn && (limit != model.WaitQueueLimit || !n.awaitsVictims()):
		c.drop()
	case limit == model.WaitTurn && c.need.FitsIn(new(n.Capacity.Minus(n.Used))):
		c.drop()
		a.patience = 0
		l.s.award(b, placement{n, level})
	case c.preempting:
		if !c.enough() {
			c.drop()
		}
	case !l.couldHold(b, n):
		c.drop()
	case l.s.now.Since(max(c.since, n.lastRelease)) > max(a.patience, firstPatience):
		a.patience, a.restUntil = 2*max(a.patience, firstPatience), l.s.now.Add(rest)
		n.restUntil = a.restUntil // or the next large ask would take its place
		c.drop()
	}
}

// Reserved returns how many claims there are, and their size.
func (s *Scheduler) Reserved() (count int, size res.Vector) {
	for _, l := range s.lanes {
		for _, c := range l.claims {
			if c.bid != nil {
				count++
				size.Add(&c.need)
			}
		}
	}
	return count, size
}
