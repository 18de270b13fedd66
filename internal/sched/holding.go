package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Holding is room that a consumer occupies on a node. Owner is the caller's; the rest is for reading.
type Holding struct {
	Owner    any
	Consumer *Consumer
	Node     *Node
	*model.Allotment
	Since  model.Time
	Master bool // it counts against the queue's AM limit

	borrowed bool // it answers an ask for the default partition, in another
	level    level
	nodeAt   int32
	account  *account
	origin   *ask // nil if it was adopted
	serial   int64

	claim      *claim // for which it is under notice
	doomedSeat seat[*Holding]
}

// Key returns the key of the ask that a holding was granted for.
func (h *Holding) Key() model.AskKey { return h.origin.key }

// Adopt enters a holding in the books without asking whether it fits, as for work that is already running.
func (s *Scheduler) Adopt(since model.Time, c *Consumer, n *Node, allotment *model.Allotment, master, borrowed bool) *Holding {
	h := s.holdings.New()
	s.serial++
	h.Consumer, h.Node, h.Allotment, h.Since, h.Master, h.borrowed = c, n, allotment, since, master, borrowed
	h.serial, h.nodeAt, n.holdings = s.serial, int32(len(n.holdings)), append(n.holdings, h)
	h.occupy()
	return h
}

// Release frees a holding, which must not be used afterwards.
func (s *Scheduler) Release(now model.Time, h *Holding) {
	n := h.Node
	h.pardon()
	h.vacate()
	end := len(n.holdings) - 1
	last := n.holdings[end]
	n.holdings[h.nodeAt], last.nodeAt = last, h.nodeAt
	n.holdings[end], n.holdings, n.lastRelease = nil, n.holdings[:end], now
	s.holdings.Free(h)
}

// Resize changes a holding's size if its node and its queues have room for what it would gain.
// Otherwise it returns what is in the way.
func (s *Scheduler) Resize(h *Holding, to *model.Allotment) (obstacle model.Cause, done bool) {
	gain, leaf, t := s.counted(to.Charged.Minus(h.Charged)).Max(res.Vector{}), h.account.leaf, h.account.tenant
	leaf.lane.settle()
	switch {
	case gain == res.Vector{}:
	case leaf.exceeded(&gain, newcomer) != nil:
		return model.WaitQueueLimit, false
	case h.Master && !leaf.admitsMaster(&gain):
		return model.WaitMasterLimit, false
	case !leaf.lane.lending && leaf.overUserLimit(t, &t.used):
		return model.WaitUserLimit, false
	case h.Node.suspended || !gain.FitsIn(&h.Node.free):
		return model.WaitNoRoom, false
	}
	h.vacate()
	h.Allotment = to
	h.occupy()
	return 0, true
}

func (h *Holding) occupy() {
	n := h.Node
	n.Used.Add(&h.Charged)
	if h.Master {
		n.masterUsed.Add(&h.Charged)
		n.pool.generation++
	}
	n.take(&h.Charged)
	h.enter()
}

func (h *Holding) vacate() {
	n := h.Node
	n.Used.Sub(&h.Charged)
	if h.Master {
		n.masterUsed.Sub(&h.Charged)
		n.pool.own.masterLeft(n)
	}
	n.give(&h.Charged)
	h.leave()
}

// enter and leave charge a holding to the queues of its node's partition.
func (h *Holding) enter() {
	l := h.Node.pool.own
	if h.borrowed && h.Node.pool.lent != nil {
		l = h.Node.pool.lent
	}
	l.pool.used.Add(&h.Charged)
	h.account = h.Consumer.account(l)
	h.account.charge(&h.Charged, 1, h.Master, false)
}

func (h *Holding) leave() {
	var minus res.Vector
	minus.Sub(&h.Charged)
	h.Node.pool.used.Sub(&h.Charged)
	h.account.charge(&minus, -1, h.Master, true)
}
