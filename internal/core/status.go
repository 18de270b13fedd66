package core

import (
	"maps"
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
		status.Containers = len(a.containers)
		status.Pending, status.PendingContainers = a.consumer.Pending()
		status.Waits = c.sched.Waits(a.consumer, waitsInStatus)
		for i := range status.Waits {
			c.refine(&status.Waits[i])
		}
	}
	return &status
}

// refine adds what the scheduler cannot know, since it is told only of healthy nodes.
func (c *Cluster) refine(w *model.Wait) {
	if w.Cause == model.WaitNoNodes && c.totals.Nodes[model.NodeUnhealthy] > 0 {
		w.Cause = model.WaitNoHealthy
	}
}

func (c *Cluster) clusterStatus() *model.ClusterStatus {
	status := c.totals
	status.Root = c.sched.Status()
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
	all, unusable := c.sched.Explain(a.consumer, waitsExplained), c.unusableCensus()
	for i := range all {
		c.refine(&all[i].Wait)
		all[i].Nodes = append(all[i].Nodes, unusable...)
	}
	return c.statusOf(a), all, nil
}

// unusableCensus counts the nodes that the scheduler does not look at.
func (c *Cluster) unusableCensus() []model.NodeCount {
	census := []model.NodeCount{{Obstacle: model.NodeIsUnhealthy}, {Obstacle: model.NodeIsQuiet}}
	note := func(count *model.NodeCount, n *node) {
		count.Count, count.Example, count.Report = count.Count+1, n.ID, n.health.Report
	}
	for _, n := range c.fleet.slots {
		switch {
		case n == nil:
		case n.state == model.NodeUnhealthy:
			note(&census[0], n)
		case n.room != nil && n.room.Suspended():
			note(&census[1], n)
		}
	}
	return slices.DeleteFunc(census, func(count model.NodeCount) bool { return count.Count == 0 })
}

// Containers lists an application's live containers, oldest first. They come and go too fast to be in the view.
func (c *Cluster) Containers(id model.AppID) []model.Grant {
	a := c.apps[id]
	if a == nil {
		return nil
	}
	all := make([]model.Grant, 0, len(a.containers))
	for _, k := range a.sortedContainers() {
		all = append(all, k.grant())
	}
	return all
}

// sortedContainers keeps the order of a map from reaching any output.
func (a *app) sortedContainers() []*container {
	return slices.SortedFunc(maps.Values(a.containers), func(x, y *container) int { return x.id.Compare(y.id) })
}
