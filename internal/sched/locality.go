package sched

import (
	"slices"

	"bobbin/internal/model"
)

// placement is a node for a bid. The node is nil if there is none.
type placement struct {
	node  *Node
	level level
}

// waits returns until when an ask holds out for its hosts, and for its racks. It does not wait for
// a place where there is no node.
func (l *lane) waits(a *ask) (hosts, racks model.Time) {
	exists := func(nodesAt func(string) []*Node, named roster[*place]) bool {
		return slices.ContainsFunc(named, func(p *seat[*place]) bool { return nodesAt(p.owner.name) != nil })
	}
	config := &l.s.config.Locality
	switch {
	case a.places.empty() || l.s.now >= a.since.Add(config.HostWait+config.RackWait):
		return 0, 0
	case exists(l.s.onHost, a.places.hosts):
		hosts = a.since.Add(config.HostWait)
		return hosts, hosts.Add(config.RackWait)
	case exists(l.s.inRack, a.places.racks):
		return 0, a.since.Add(config.RackWait)
	}
	return 0, 0
}

// reach is the loosest level that an ask accepts now.
func (l *lane) reach(a *ask) level {
	hosts, racks := l.waits(a)
	switch {
	case l.s.now >= racks && !a.places.strict:
		return anywhere
	case l.s.now >= hosts && len(a.places.racks) > 0:
		return onRack
	}
	return onHost
}

// nextChange is when the ask's next wait ends, or zero.
func (l *lane) nextChange(a *ask) (next model.Time) {
	hosts, racks := l.waits(a)
	for _, end := range []model.Time{hosts, racks, a.restUntil} {
		if end > l.s.now && (next == 0 || end < next) {
			next = end
		}
	}
	return next
}

// levelOf returns the best level at which the rows admit the node, waits aside.
func (p *places) levelOf(n *Node) (at level, admitted bool) {
	if p.empty() {
		return anywhere, !p.strict
	}
	if p.has(n.ID.Host) {
		return onHost, true
	}
	if rack := p.byName[n.Rack]; rack != nil {
		return onRack, !rack.strict
	}
	return anywhere, !p.strict
}

func (c *Consumer) blacklisted(n *Node) bool {
	if len(c.blacklist) == 0 {
		return false
	}
	_, host := c.blacklist[n.ID.Host]
	_, rack := c.blacklist[n.Rack]
	return host || rack
}

// admits reports whether the bid would take the node now, room aside, and at which level.
func (l *lane) admits(b *bid, n *Node) (level, bool) {
	at, admitted := b.ask.places.levelOf(n)
	return at, admitted && !n.suspended && !b.ask.consumer.blacklisted(n) && at >= l.reach(b.ask)
}

// place finds a node with room for the bid: on a named host, else on a named rack, else anywhere.
func (l *lane) place(b *bid, p pass) placement {
	a := b.ask
	switch {
	case b.shape.blocked[p]:
		return placement{}
	case a.places.empty() && !a.places.strict && len(a.consumer.blacklist)+len(a.avoid) == 0:
		n := l.pool.find(b.shape, p, b.account.leaf.config.Pack, nil)
		if n == nil {
			l.block(b.shape, p)
		}
		return placement{node: n}
	}
	// What it would rather not have is tried only if nothing else is left, and never in the choosy pass.
	where := l.placeAmong(b, p, func(n *Node) bool { return !n.strained && !slices.Contains(a.avoid, n.ID) })
	if where.node == nil && p == anyNode && (len(a.avoid) > 0 || l.pool.strained.rows != 0) {
		where = l.placeAmong(b, p, func(*Node) bool { return true })
	}
	return where
}

func (l *lane) placeAmong(b *bid, p pass, liked func(*Node) bool) placement {
	a, sh, pack := b.ask, b.shape, b.account.leaf.config.Pack
	usable := func(n *Node) bool {
		return n.pool == l.pool && sh.need.FitsIn(&n.free) && !n.suspended && (p == anyNode || n.suits(sh)) && liked(n) && !a.consumer.blacklisted(n)
	}
	at := func(wanted level) func(*Node) bool {
		return func(n *Node) bool {
			level, admitted := a.places.levelOf(n)
			return admitted && level == wanted && usable(n)
		}
	}
	l.s.effort += len(a.places.byName) / namesCompared
	if n := l.s.bestOnHosts(a.places.hosts, pack, usable); n != nil {
		return placement{n, onHost}
	}
	reach := l.reach(a)
	if reach <= onRack && len(a.places.racks) > 0 {
		var n *Node
		if l.s.namesLargeRack(&a.places) {
			n = l.pool.find(sh, p, pack, at(onRack))
		} else {
			n = l.s.bestInRacks(a.places.racks, sh, pack, usable)
		}
		if n != nil {
			return placement{n, onRack}
		}
	}
	if reach != anywhere {
		return placement{}
	}
	return placement{l.pool.find(sh, p, pack, at(anywhere)), anywhere}
}

// namesCompared bounds the work for an ask that names thousands of hosts, as MapReduce's do: once
// so many have been read, the best so far will do.
const namesCompared = 32

// bestOnHosts returns the usable node on the named hosts that the index would have come to first.
func (s *Scheduler) bestOnHosts(named roster[*place], pack bool, usable func(*Node) bool) (best *Node) {
	for i, place := range named {
		if best != nil && i >= namesCompared {
			break
		}
		for _, n := range s.hosts[place.owner.name] {
			if usable(n) && (best == nil || n.precedes(best, pack)) {
				best = n
			}
		}
	}
	return best
}

// bestInRacks does the same for racks.
func (s *Scheduler) bestInRacks(named roster[*place], sh *shape, pack bool, usable func(*Node) bool) (best *Node) {
	for i, place := range named {
		if best != nil && i >= namesCompared {
			break
		}
		best = s.racks[place.owner.name].improve(best, sh, pack, usable)
	}
	return best
}
