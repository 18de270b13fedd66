package core

import (
	"slices"

	"bobbin/internal/model"
)

// How many of an application's waiting asks are described.
const (
	waitsInStatus  = 3
	waitsExplained = 20
)

func (c *Cluster) statusOf(a *app) *model.AppStatus {
	status := a.AppStatus
	if a.consumer != nil {
		status.Containers = a.containers.count
		status.Pending, status.PendingContainers = a.consumer.Pending()
		status.Waits = c.sched.Waits(a.consumer, waitsInStatus)
		for i := range status.Waits {
			c.refine(a, &status.Waits[i])
		}
		status.Waits = append(status.Waits, c.growthWaits(a)...)
	}
	return &status
}

// refine adds what the scheduler cannot know, since it is told only of healthy nodes, and not why an application is held.
func (c *Cluster) refine(a *app, w *model.Wait) {
	if w.Cause == model.WaitRunningLimit {
		c.describeHold(a, w)
	}
	if w.Cause == model.WaitNoNodes && c.totals.Nodes[model.NodeUnhealthy] > 0 {
		w.Cause = model.WaitNoHealthy
	}
}

func (c *Cluster) clusterStatus(root model.QueueStatus) *model.ClusterStatus {
	status := c.totals
	status.Root, status.Config = root, c.config
	status.Reservations, status.Reserved = c.sched.Reserved()
	status.CountCPU, status.MinAllocation, status.MaxAllocation = c.config.CountCPU, c.config.MinAllocation, c.maxAllocation()
	return &status
}

// Explain returns an application's status, and a census of the nodes for each of its first waiting asks.
func (c *Cluster) Explain(id model.AppID) (*model.AppStatus, []model.Explanation, error) {
	a := c.apps[id]
	if a == nil {
		return nil, nil, model.NoSuchApp(id)
	}
	if a.consumer == nil {
		return c.statusOf(a), nil, nil
	}
	all, unusable := c.sched.Explain(a.consumer, waitsExplained), c.unhealthyCensus()
	for i := range all {
		c.refine(a, &all[i].Wait)
		all[i].Nodes = append(all[i].Nodes, unusable...)
	}
	for _, w := range c.growthWaits(a) {
		all = append(all, model.Explanation{Wait: w})
	}
	return c.statusOf(a), all, nil
}

func (c *Cluster) unhealthyCensus() []model.NodeCount {
	count := c.totals.Nodes[model.NodeUnhealthy]
	if count == 0 {
		return nil
	}
	n := c.fleet.slots[slices.IndexFunc(c.fleet.slots, func(n *node) bool { return n != nil && n.state == model.NodeUnhealthy })]
	return []model.NodeCount{{Obstacle: model.NodeIsUnhealthy, Count: count, Example: n.ID, Report: n.health.Report}}
}

// Containers lists an application's live containers, oldest first. They come and go too fast to be in the view.
func (c *Cluster) Containers(id model.AppID) []model.Grant {
	a := c.apps[id]
	if a == nil {
		return nil
	}
	all := make([]model.Grant, 0, a.containers.count)
	for _, k := range a.containers.all() {
		all = append(all, k.grant())
	}
	return all
}
