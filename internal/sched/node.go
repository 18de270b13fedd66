package sched

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Node is a machine that takes work. The exported fields are for reading.
type Node struct {
	free       res.Vector // less what is claimed; negative where more is held or claimed than it has
	prev, next *Node      // in its cell of the index
	filed      *index     // nil while it is suspended
	turn       uint64     // when it was filed, among the nodes of its pool
	cell       cell
	grown      struct{ own, lent bool } // it is on that lane's list
	suspended  bool
	strained   bool
	pool       *pool
	rack       *rack
	rackAt     int32

	holdings    []*Holding
	claims      []*claim
	watchers    roster[*bid] // set aside until it has room
	lastRelease model.Time
	restUntil   model.Time // it is not reserved before then

	Used, Capacity res.Vector
	masterUsed     res.Vector
	Label          string
	Owner          any
	*model.Node
	seat, poolSeat, suspendedSeat seat[*Node]
}

// Holdings is what runs on the node, in no useful order. It is valid until the next change.
func (n *Node) Holdings() []*Holding { return n.holdings }

// AddNode adds an empty node to a partition that has been declared.
func (s *Scheduler) AddNode(info *model.Node, capacity res.Vector, label string, owner any) *Node {
	n := &Node{Node: info, Owner: owner, Label: label, Capacity: capacity, free: capacity}
	n.seat.owner, n.poolSeat.owner = n, n
	s.nodes.set(&n.seat, true)
	s.hosts[n.ID.Host] = append(s.hosts[n.ID.Host], n)
	s.enterRack(n)
	s.enterPool(n)
	s.placesChanged()
	return n
}

// RemoveNode removes a node on which nothing is held.
func (s *Scheduler) RemoveNode(n *Node) {
	if len(n.holdings) > 0 {
		panic("node " + n.ID.String() + ": removing it while it holds " + n.Used.String())
	}
	s.leavePool(n)
	s.nodes.set(&n.seat, false)
	if host := n.ID.Host; len(s.hosts[host]) == 1 {
		delete(s.hosts, host)
	} else {
		s.hosts[host] = slices.DeleteFunc(s.hosts[host], func(m *Node) bool { return m == n })
	}
	s.leaveRack(n)
	s.placesChanged()
}

// placesChanged follows the coming or going of a host, which asks of any partition may be waiting for.
func (s *Scheduler) placesChanged() {
	for _, l := range s.lanes {
		l.widened = true
	}
}

// Redescribe follows a node's registering again, perhaps in another rack.
func (s *Scheduler) Redescribe(n *Node, info *model.Node) {
	s.leaveRack(n)
	n.Node = info
	s.enterRack(n)
	n.pool.generation++
	s.placesChanged()
}

// Reshape gives a node a new size and partition. What it holds stays, even if that no longer fits.
func (s *Scheduler) Reshape(n *Node, capacity res.Vector, label string) {
	if capacity == n.Capacity && label == n.Label {
		return
	}
	s.leavePool(n)
	n.Capacity, n.Label, n.free = capacity, label, capacity.Minus(n.Used)
	s.enterPool(n)
}

func (s *Scheduler) enterPool(n *Node) {
	n.pool = s.pools[n.Label]
	n.pool.nodes.set(&n.poolSeat, true)
	n.suspendedSeat = seat[*Node]{owner: n}
	n.pool.suspended.set(&n.suspendedSeat, n.suspended)
	n.pool.capacity.Add(&n.Capacity)
	n.pool.changed(func(l *lane) { l.resized = true })
	for _, h := range n.holdings {
		h.enter()
	}
	n.refile()
}

func (s *Scheduler) leavePool(n *Node) {
	n.dropClaims()
	for _, h := range n.holdings {
		h.leave()
	}
	n.unfile()
	n.pool.suspended.set(&n.suspendedSeat, false)
	n.pool.nodes.set(&n.poolSeat, false)
	n.pool.capacity.Sub(&n.Capacity)
	n.pool.generation++
	n.pool.changed(func(l *lane) { l.resized = true })
	n.grown.own, n.grown.lent = false, false
}

// SetCondition says whether a node gets no new grants, or only those that fit nowhere else. What it
// holds, and its part in the cluster's size, stay.
func (s *Scheduler) SetCondition(n *Node, suspended, strained bool) {
	if suspended == n.suspended && strained == n.strained {
		return
	}
	if suspended {
		n.dropClaims()
		n.pool.generation++
	}
	n.suspended, n.strained = suspended, strained
	n.pool.suspended.set(&n.suspendedSeat, suspended)
	n.refile()
	n.pool.changed(func(l *lane) { l.widened = true })
}

func (n *Node) unfile() {
	if n.filed != nil {
		n.filed.remove(n)
	}
}

// refile follows a change of a node's free room or condition.
func (n *Node) refile() {
	n.unfile()
	n.pool.filings++
	n.turn = n.pool.filings
	switch {
	case n.suspended:
	case n.strained:
		n.pool.strained.file(n)
	default:
		n.pool.healthy.file(n)
	}
	n.rack.cells[n.rackAt] = n.cell
}

// precedes reports whether the index would come to n before m.
func (n *Node) precedes(m *Node, pack bool) bool {
	switch {
	case n.strained != m.strained:
		return m.strained
	case n.cell != m.cell:
		return n.cell.precedes(m.cell, pack)
	}
	return n.turn < m.turn
}

// take lessens a node's free room. That can tip it into matching shapes that it did not match before.
func (n *Node) take(amount *res.Vector) {
	was := n.pool.leansOf(n.cell)
	n.free.Sub(amount)
	n.refile()
	if n.pool.leansOf(n.cell)&^was != 0 {
		n.pool.changed(func(l *lane) { l.reconsider(n) })
	}
}

func (n *Node) give(amount *res.Vector) {
	n.free.Add(amount)
	n.refile()
	n.pool.changed(func(l *lane) {
		if listed := n.grownIn(l); !*listed {
			*listed, l.grown = true, append(l.grown, n)
		}
	})
}

func (n *Node) grownIn(l *lane) *bool {
	if l.lending {
		return &n.grown.lent
	}
	return &n.grown.own
}
