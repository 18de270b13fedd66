package sched

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Node is a machine that takes work. The exported fields are for reading.
type Node struct {
	free       res.Vector // negative where adopted work exceeds the capacity
	prev, next *Node      // in its cell of the index
	cell       cell
	filed      bool // false while it is suspended
	grown      bool

	Used  res.Vector
	Owner any
	*model.Node
}

// AddNode adds an empty node.
func (s *Scheduler) AddNode(info *model.Node, owner any) *Node {
	n := &Node{Node: info, Owner: owner, free: info.Capacity}
	s.byHost[n.ID.Host] = append(s.byHost[n.ID.Host], n)
	s.capacity.Add(&n.Capacity)
	s.Resume(n)
	s.resized = true
	return n
}

// RemoveNode removes a node on which nothing is held.
func (s *Scheduler) RemoveNode(n *Node) {
	if n.Used != (res.Vector{}) {
		panic("node " + n.ID.String() + ": removing it while it holds " + n.Used.String())
	}
	host := n.ID.Host
	if s.byHost[host] = slices.DeleteFunc(s.byHost[host], func(m *Node) bool { return m == n }); len(s.byHost[host]) == 0 {
		delete(s.byHost, host)
	}
	s.capacity.Sub(&n.Capacity)
	s.Suspend(n)
	s.resized = true
}

// Suspend stops new grants on a node. What it holds, and its part in the cluster's size, stay.
func (s *Scheduler) Suspend(n *Node) {
	if n.filed {
		s.index.remove(n)
	}
}

// Suspended reports whether the node gets no new grants.
func (n *Node) Suspended() bool { return !n.filed }

// Resume undoes Suspend.
func (s *Scheduler) Resume(n *Node) {
	if !n.filed {
		s.index.file(n)
		s.noteGrown(n)
	}
}

// refile follows a change of a node's free room.
func (s *Scheduler) refile(n *Node) {
	if n.filed {
		s.index.remove(n)
		s.index.file(n)
	}
}
