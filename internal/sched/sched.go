// Package sched decides who gets which node. It knows queues, consumers, asks and nodes, and nothing
// of AMs or attempts. It owns all asks, queue usage and free space, is deterministic, and is for one
// goroutine. docs/scheduling.md states its rules; this package is those rules made fast.
//
// A grant costs one walk down the queue tree, one look into the node index and one walk back up.
// Every queue keeps a heap of the children that want something, marked with the shapes that they
// want, so a shape that fits nowhere hides all its asks at once. An ask that a limit stops is
// parked, and costs nothing more until that limit loosens.
package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// Scheduler holds the books.
type Scheduler struct {
	config *model.Config
	tree   *queues.Tree
	now    model.Time

	labels []model.Label
	pools  map[string]*pool
	lanes  []*lane // in the order in which they are served

	nodes     roster[*Node]
	hosts     map[string][]*Node
	racks     map[string]*rack
	consumers roster[*Consumer]
	apps      map[*queues.Queue]int // consumers at or beneath each queue
	wanting   int                   // asks with a count
	serial    int64                 // of consumers and holdings

	effort   int        // extra steps that this one counts as, for reading long lists of places
	nextPlan model.Time // of preemption
	grants   []*Holding
	holdings Slab[Holding]
}

// New returns a scheduler without nodes or consumers. The tree is that of the configuration.
func New(config *model.Config, tree *queues.Tree) *Scheduler {
	s := &Scheduler{config: config, tree: tree, hosts: map[string][]*Node{}, racks: map[string]*rack{}}
	s.layOut()
	return s
}

// Reconfigure replaces the policy. leafOf gives each consumer's queue in the new tree.
func (s *Scheduler) Reconfigure(config *model.Config, tree *queues.Tree, leafOf func(*Consumer) *queues.Queue) {
	s.config, s.tree = config, tree
	for _, seat := range s.consumers {
		seat.owner.queue = leafOf(seat.owner)
	}
	s.layOut()
}

// SetLabels declares the partitions, in order of name. No node may have a label that is not among them.
func (s *Scheduler) SetLabels(labels []model.Label) {
	s.labels = labels
	s.layOut()
}

// layOut builds all that is derived from the policy, the nodes, their holdings and the asks.
// Reservations and notices of preemption are lost, and made again if they are still called for.
func (s *Scheduler) layOut() {
	s.pools, s.lanes, s.apps = map[string]*pool{}, nil, map[*queues.Queue]int{}
	var lending []*lane
	for _, label := range append([]model.Label{{Exclusive: true}}, s.labels...) {
		p := &pool{label: label.Name}
		s.pools[label.Name], p.own = p, s.newLane(p, false)
		s.lanes = append(s.lanes, p.own)
		if !label.Exclusive {
			p.lent = s.newLane(p, true)
			lending = append(lending, p.lent)
		}
	}
	s.lanes = append(s.lanes, lending...)
	for _, seat := range s.consumers {
		c := seat.owner
		c.accounts, c.doomed = nil, nil
		s.countApp(c.queue, 1)
	}
	for _, seat := range s.nodes {
		n := seat.owner
		n.claims, n.watchers, n.filed, n.next, n.poolSeat.at = nil, nil, nil, nil, 0
		n.grown.own, n.grown.lent = false, false
		n.free = n.Capacity.Minus(n.Used)
		for _, h := range n.holdings {
			h.claim, h.doomedSeat.at = nil, 0
		}
		s.enterPool(n)
	}
	for _, seat := range s.consumers {
		for _, wanted := range seat.owner.wanting {
			wanted.owner.claims = nil
			s.openBids(wanted.owner)
		}
	}
}

// counted drops the resources that placement and shares ignore.
func (s *Scheduler) counted(v res.Vector) res.Vector {
	if !s.config.CountCPU {
		v[res.CPU] = 0
	}
	return v
}

// Hungry reports whether any ask is waiting, so that freed room would be put to use.
func (s *Scheduler) Hungry() bool { return s.wanting > 0 }
