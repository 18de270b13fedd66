package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Pending adds up what the consumer is waiting for.
func (c *Consumer) Pending() (total res.Vector, containers int) {
	for _, seat := range c.wanting {
		a := seat.owner
		total.Add(new(a.size.Times(int64(a.count))))
		containers += int(a.count)
	}
	return total, containers
}

// Status returns the queue tree in figures.
func (s *Scheduler) Status() model.QueueStatus { return s.statusOf(s.root) }

func (s *Scheduler) statusOf(q *Queue) model.QueueStatus {
	status := model.QueueStatus{
		Name: q.config.Name, Path: q.Path, Stopped: q.StoppedAt() != nil,
		GuaranteedShare: q.config.Guarantee, MaximumShare: q.config.Maximum,
		Guaranteed: q.guaranteed, Maximum: q.maximum,
		Used: q.used, Containers: q.holdings, Apps: len(q.consumers),
	}
	if q.Leaf() {
		status.MasterUsed, status.MasterLimit = q.masterUsed, s.masterLimit(q)
	}
	for _, seat := range q.consumers {
		pending, containers := seat.owner.Pending()
		status.Pending.Add(&pending)
		status.PendingContainers += containers
		if wanting := seat.owner.wanting; len(wanting) > 0 && wanting[0].owner.master {
			status.AppsWaiting++
		}
	}
	for _, child := range q.children {
		below := s.statusOf(child)
		status.Pending.Add(&below.Pending)
		status.PendingContainers += below.PendingContainers
		status.Apps += below.Apps
		status.AppsWaiting += below.AppsWaiting
		status.Children = append(status.Children, below)
	}
	return status
}
