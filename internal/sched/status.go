package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// Pending adds up what the consumer is waiting for.
func (c *Consumer) Pending() (total res.Vector, containers int) {
	for _, seat := range c.wanting {
		a := seat.owner
		total.Add(new(a.allotment.Charged.Times(int64(a.count))))
		containers += int(a.count)
	}
	return total, containers
}

// Status returns the queue tree in figures.
func (s *Scheduler) Status() model.QueueStatus {
	for _, l := range s.lanes {
		l.settle()
	}
	leaves := map[*queues.Queue][]*Consumer{}
	for _, seat := range s.consumers {
		if c := seat.owner; c.Waiting() {
			leaves[c.queue] = append(leaves[c.queue], c)
		}
	}
	var root model.QueueStatus
	s.describe(&root, s.tree.Root, leaves)
	return root
}

func (s *Scheduler) describe(status *model.QueueStatus, q *queues.Queue, waiting map[*queues.Queue][]*Consumer) {
	status.Name, status.Path, status.Config, status.Created = q.Config.Name, q.Path, q.Config, q.Created
	status.Stopped, status.Apps = q.StoppedAt() != nil, s.apps[q]
	for _, l := range s.lanes {
		if b := l.branches[q]; b != nil {
			b.describe(status)
		}
	}
	for _, c := range waiting[q] {
		pending, containers := c.Pending()
		status.Pending.Add(&pending)
		status.PendingContainers += containers
		if c.held || c.wanting[0].owner.master {
			status.AppsWaiting++
		}
	}
	if len(q.Children) > 0 {
		status.Children = make([]model.QueueStatus, len(q.Children))
	}
	for i, child := range q.Children {
		below := &status.Children[i]
		s.describe(below, child, waiting)
		status.Pending.Add(&below.Pending)
		status.PendingContainers += below.PendingContainers
		status.AppsWaiting += below.AppsWaiting
	}
}

func (b *branch) describe(status *model.QueueStatus) {
	l := b.lane
	status.Used.Add(&b.used)
	status.Containers += b.holdings
	if l.lending {
		for i := range status.Partitions {
			if status.Partitions[i].Label == l.pool.label {
				status.Partitions[i].Used.Add(&b.used)
			}
		}
		return
	}
	if l.pool.label == "" {
		b.describeShares(status)
	} else if !b.queue.MayUse(l.pool.label) && b.holdings == 0 {
		return
	}
	status.Guaranteed.Add(&b.Guaranteed)
	status.Maximum.Add(&b.Maximum)
	status.Partitions = append(status.Partitions, model.QueuePartition{Label: l.pool.label, Guaranteed: b.Guaranteed, Maximum: b.Maximum, Used: b.used})
	if b.leaf {
		status.MasterUsed.Add(&b.masterUsed)
		status.MasterLimit.Add(new(b.masterLimit()))
	}
}

func (b *branch) describeShares(status *model.QueueStatus) {
	status.GuaranteedShare, status.MaximumShare = 1, 1
	if b.parent == nil {
		return
	}
	if status.GuaranteedShare = 0; b.parent.Fraction > 0 {
		status.GuaranteedShare = b.Fraction / b.parent.Fraction
	}
	if whole := b.parent.Maximum[res.Memory]; whole > 0 {
		status.MaximumShare = float64(b.Maximum[res.Memory]) / float64(whole)
	} else if most := b.config.Shares[""].Maximum[res.Memory]; most.Unit == model.OfParent {
		status.MaximumShare = most.Value
	}
}
