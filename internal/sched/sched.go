// Package sched decides who gets which node. It knows queues, consumers, asks and nodes, and nothing
// of AMs or attempts. It owns all asks, queue usage and free space, is deterministic, and is for one goroutine.
//
// A grant costs one walk down the queue tree, one look into the node index and one walk back up:
// every queue keeps a heap of the children that have something to try, so nothing is sorted or
// rescanned. An ask that cannot be granted is parked with its reason, and costs nothing more
// until the thing that stopped it changes.
package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Scheduler holds the books.
type Scheduler struct {
	countCPU bool
	smallest res.Vector // the counted part of the smallest possible ask

	root   *Queue
	queues []*Queue // parents before children
	byName map[string]*Queue

	index    index
	byHost   map[string][]*Node
	capacity res.Vector

	shapes    map[res.Vector]*shape
	open      roster[*shape] // wanted, and not known to fit nowhere
	stalled   roster[*shape] // waiting for room on some node
	limited   roster[*Queue] // with something waiting for a limit
	grown     []*Node        // nodes that gained room since the last wake
	resized   bool           // the cluster's size changed since the last wake
	loosened  bool           // some queue's usage fell since the last wake
	probed    bool           // every open shape has been probed since the last grant
	consumers int64          // ever added
	grants    []Grant
}

// Holding is room that a consumer occupies on a node.
type Holding struct {
	Node *Node
	*model.Allotment
	Master bool // it counts against the queue's AM limit
}

// Grant is a holding that the scheduler has just made.
type Grant struct {
	Consumer *Consumer
	Holding
	Origin Origin
}

// New returns a scheduler without nodes or consumers.
func New(config *model.Config) *Scheduler {
	s := &Scheduler{
		countCPU: config.CountCPU,
		byName:   map[string]*Queue{},
		byHost:   map[string][]*Node{},
		shapes:   map[res.Vector]*shape{},
	}
	s.smallest = s.counted(config.MinAllocation)
	s.root = s.addQueue(nil, &config.Root)
	s.nameQueues()
	return s
}

// counted drops the resources that placement and shares ignore.
func (s *Scheduler) counted(v res.Vector) res.Vector {
	if !s.countCPU {
		v[res.CPU] = 0
	}
	return v
}

// Schedule grants what it can, most deserving first, trying at most budget asks. It reports whether
// the budget ran out first. The grants are valid until the next call.
func (s *Scheduler) Schedule(budget int) (grants []Grant, more bool) {
	s.wake()
	s.grants = s.grants[:0]
	for ; len(s.open) > 0 && s.root.hasReady(); budget-- {
		if budget == 0 {
			return s.grants, true
		}
		s.try(s.next())
	}
	return s.grants, false
}

// next returns the most deserving ask that is not parked.
func (s *Scheduler) next() *ask {
	q := s.root
	for !q.Leaf() {
		q = q.readyChildren.first()
	}
	return q.readyConsumers.first().readyAsks.first()
}

// try grants one container of the ask, or parks whatever cannot go on.
func (s *Scheduler) try(a *ask) {
	node, level := s.place(a)
	if node == nil {
		s.parkForRoom(a)
		return
	}
	if q := a.consumer.queue.exceeded(&a.shape.need); q != nil {
		s.parkForQueue(a, q)
		return
	}
	if leaf := a.consumer.queue; a.master && !s.admitsMaster(leaf, &a.shape.need) {
		s.parkForMasters(a, leaf)
		return
	}
	s.grant(a, node, level)
}

func (s *Scheduler) grant(a *ask, node *Node, level level) {
	c := a.consumer
	held := Holding{Node: node, Allotment: &a.shape.allotment, Master: a.master}
	s.grants = append(s.grants, Grant{c, held, Origin{a, level}})
	s.probed = false
	c.uncollected++
	s.consume(a, node, level)
	s.Adopt(c, held)
}

// Adopt enters a holding in the books without asking whether it fits, as for work that is already running.
func (s *Scheduler) Adopt(c *Consumer, h Holding) {
	h.Node.Used.Add(&h.Charged)
	h.Node.free.Sub(&h.Charged)
	s.refile(h.Node)
	s.charge(c, &h.Charged, 1, h.Master)
}

// Release frees a holding.
func (s *Scheduler) Release(c *Consumer, h Holding) {
	h.Node.Used.Sub(&h.Charged)
	h.Node.free.Add(&h.Charged)
	s.refile(h.Node)
	s.noteGrown(h.Node)
	s.loosened = true
	s.charge(c, new(res.Vector{}.Minus(h.Charged)), -1, h.Master)
}

// Hungry reports whether any ask is waiting, so that freed room would be put to use.
func (s *Scheduler) Hungry() bool { return len(s.shapes) > 0 }
