package sched

import (
	"cmp"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
)

// Waits returns the consumer's first waiting asks, in the order in which they would be served.
func (s *Scheduler) Waits(c *Consumer, most int) []model.Wait {
	var waits []model.Wait
	for _, a := range c.firstWanting(most) {
		w, _ := s.waitOf(a)
		waits = append(waits, w)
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

// waitOf gives the reason in the first partition that could ever serve the ask, and the bid there.
func (s *Scheduler) waitOf(a *ask) (w model.Wait, about *bid) {
	base := model.Wait{AskKey: a.key, Count: int(a.count), Size: a.allotment.Asked, Master: a.master, Since: a.since, MemoryOnly: !s.config.CountCPU}
	if w = base; len(a.partitions) > 0 {
		w.Cause, w.Label = model.WaitNoLabelled, a.partitions[0]
	}
	for i := range a.bids {
		b := &a.bids[i]
		if b.lane.lending {
			break
		}
		here := b.lane.waitOf(b, base)
		barren := here.Cause == model.WaitNoShare || here.Cause == model.WaitNoLabelled
		if i == 0 || !barren {
			w, about = here, b
		}
		if !barren {
			break
		}
	}
	switch {
	case len(s.nodes) == 0:
		w.Cause = model.WaitNoNodes
	case a.consumer.held:
		w.Cause = model.WaitRunningLimit
	case a.consumer.paused():
		w.Cause = model.WaitUncollected
	}
	return w, about
}

func (l *lane) waitOf(b *bid, w model.Wait) model.Wait {
	l.settle()
	w.Label = l.pool.label
	limit := l.limitOn(b)
	_, racks := l.waits(b.ask)
	full := b.shape.blocked[anyNode] || l.pool.find(b.shape, anyNode, false, nil) == nil
	if full && limit.cause == model.WaitMasterLimit {
		limit.cause = model.WaitTurn // that limit shrinks as the cluster fills, and raising it would start nothing
	}
	preemption := slices.IndexFunc(b.ask.claims, func(c *claim) bool { return c.preempting })
	switch {
	case len(l.pool.nodes) == 0 && limit.cause != model.WaitNoShare:
		w.Cause = model.WaitNoLabelled
	case preemption >= 0:
		c := b.ask.claims[preemption]
		w.Cause, w.Node, w.Until = model.WaitPreemption, c.node.ID, c.since.Add(l.s.config.Preemption.Notice)
	case limit.cause != model.WaitTurn:
		limit.describe(&w, b)
	case full:
		if w.Cause = model.WaitNoRoom; len(b.ask.claims) > 0 {
			w.Node = b.ask.claims[0].node.ID
		}
		if l.root.heldByMasters() && l.root.holdings > 1 && !l.mayGather(b) && l.fitsEmpty(b) {
			describeDeadlock(&w, b, l.root)
		}
	case b.asideSeat.at != 0 && l.s.now < racks:
		w.Cause, w.Until = model.WaitLocality, racks
	case b.asideSeat.at != 0:
		w.Cause = model.WaitPlacement
	}
	return w
}

func (l *lane) fitsEmpty(b *bid) bool {
	return slices.ContainsFunc(l.pool.nodes, func(n *seat[*Node]) bool { return b.shape.need.FitsIn(&n.owner.Capacity) })
}

func (b *branch) heldByMasters() bool { return b.holdings > 0 && b.used == b.masterUsed }

func (limit limit) describe(w *model.Wait, b *bid) {
	q, l, t := limit.branch, b.lane, b.account.tenant
	key := func(setting queues.Setting) string {
		return queues.Key(l.s.config.Dialect, q.queue.Path, l.pool.label, setting)
	}
	w.Cause, w.Queue = limit.cause, q.queue.Path
	switch limit.cause {
	case model.WaitNoShare:
		w.Key = key(queues.Share)
	case model.WaitQueueLimit:
		w.Limit, w.Used, w.Key = q.Maximum, q.used, key(queues.Maximum)
		if q.heldByMasters() && q.holdings > 1 {
			describeDeadlock(w, b, q)
		}
	case model.WaitMasterLimit:
		w.Limit, w.Used, w.Key = q.masterLimit(), q.masterUsed, q.config.MasterShareKey
	default:
		most := q.userLimit(t)
		w.User, w.Limit, w.Used, w.Key = t.name, fraction(l.pool.capacity, most), t.used, key(queues.UserFactor)
		if most < q.userCeiling(t) {
			w.Key = key(queues.UserLeast)
		}
	}
}

// describeDeadlock applies to workers only: an AM that waits for other AMs is in no deadlock of its own.
func describeDeadlock(w *model.Wait, b *bid, q *branch) {
	if !b.ask.master {
		w.Cause, w.Queue, w.Used, w.Key = model.WaitDeadlock, q.queue.Path, q.used, b.account.leaf.config.MasterShareKey
	}
}

// Explain returns the same waits with a census of the nodes for each. It reads every node.
func (s *Scheduler) Explain(c *Consumer, most int) []model.Explanation {
	var all []model.Explanation
	for _, a := range c.firstWanting(most) {
		w, b := s.waitOf(a)
		e := model.Explanation{Wait: w}
		if b != nil {
			b.takeCensus(&e)
		}
		all = append(all, e)
	}
	return all
}
