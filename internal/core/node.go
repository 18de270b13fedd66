package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

func (c *Cluster) registerNode(cmd *model.RegisterNode) error {
	n := c.fleet.byID[cmd.Node.ID]
	isNew := n == nil
	if (isNew || !n.state.Present()) && len(c.fleet.bySerial) >= maxNodes {
		return model.Refuse(model.Rejected, "The cluster already has %d nodes, which is the most that one ResourceManager takes.", maxNodes)
	}
	if isNew {
		n = c.fleet.add(cmd.Node.ID)
		c.totals.Nodes[n.state]++
	}
	c.fleet.arrive(n, cmd.Node)
	c.out.send(model.Nobody, model.OpenNode{Node: n.Node})
	n.lastSeen, n.vitals.HealthChecked = c.now, c.now
	n.label, n.quiet = c.labelOf(n.ID), false
	if n.room != nil {
		c.sched.Redescribe(n.room, n.Node)
		c.refit(n)
	}
	c.setHealth(n, cmd.Health)
	c.reconcile(n, cmd, isNew)
	c.publishNode(n)
	c.out.publishCluster = true
	return nil
}

// refit tells the scheduler of a change in a node's size, label or condition.
func (c *Cluster) refit(n *node) {
	if n.room != nil {
		c.sched.Reshape(n.room, n.capacity, n.label)
		c.sched.SetCondition(n.room, n.quiet, n.strained)
	}
	c.markNodeStale(n)
}

// reconcile makes the books agree with all that a registering node holds.
func (c *Cluster) reconcile(n *node, cmd *model.RegisterNode, isNew bool) {
	running := make(map[model.ContainerID]bool, len(cmd.Running))
	for _, g := range cmd.Running {
		running[g.ID] = true
		if !isNew || !c.recoverRunning(n, g) {
			c.containerStarted(n, g.ID)
		}
	}
	for _, exit := range cmd.Ended {
		if !isNew || !c.recoverEnded(n, exit) {
			c.containerEnded(n, exit)
		}
	}
	c.endEach(n.containers(), func(k *container) {
		if k.started && !running[k.id] {
			c.end(k, model.ExitAborted, fmt.Sprintf("Container released on a *lost* node: %s restarted without it.", n.ID))
		}
	})
	for _, id := range cmd.Apps {
		c.noteApp(n, id)
	}
}

// endEach visits a list of containers although ending one may end, and recycle, any of the others.
func (c *Cluster) endEach(containers []*container, visit func(*container)) {
	ids := make([]model.ContainerID, len(containers))
	for i, k := range containers {
		ids[i] = k.id
	}
	slices.SortFunc(ids, model.ContainerID.Compare)
	for _, id := range ids {
		if k := c.container(id); k != nil {
			visit(k)
		}
	}
}

// noteApp sees to it that a node which holds files of an application is told when to remove them.
func (c *Cluster) noteApp(n *node, id model.AppID) {
	if a := c.apps[id]; a != nil && a.consumer != nil {
		a.nodes.add(n.slot)
	} else {
		c.out.send(model.Owner(id), model.CleanUpApp{App: id, Nodes: []*model.Node{n.Node}})
	}
}

func (c *Cluster) nodeReport(cmd *model.NodeReport) {
	n := c.fleet.bySerial[cmd.Node.Serial]
	if n == nil {
		return // it has left, or registered again with all that it holds
	}
	for _, id := range cmd.Started {
		c.containerStarted(n, id)
	}
	for _, exit := range cmd.Ended {
		c.containerEnded(n, exit)
	}
	if cmd.Health != nil {
		c.setHealth(n, *cmd.Health)
	}
}

func (c *Cluster) containerStarted(n *node, id model.ContainerID) {
	if k := c.container(id); k != nil && k.node == n && k.collected() {
		k.started = true
		return
	}
	stray := c.ordersFor(id.Attempt.App)
	stray.kill = append(stray.kill, model.Placed{ID: id, Node: n.Node})
	c.noteApp(n, id.Attempt.App)
}

func (c *Cluster) containerEnded(n *node, exit model.Exit) {
	placed := model.Placed{ID: exit.ID, Node: n.Node}
	k := c.container(exit.ID)
	ours := k != nil && k.node == n && k.collected()
	if ours && !k.held.Master {
		k.app.mailbox.untold = append(k.app.mailbox.untold, placed)
	} else {
		done := c.ordersFor(exit.ID.Attempt.App)
		done.forget = append(done.forget, placed)
	}
	if ours {
		c.end(k, exit.Status, exit.Diagnostics)
	} else {
		c.noteApp(n, exit.ID.Attempt.App)
	}
}

// ordersFor returns the orders that wait for an application's records, if it has any.
func (c *Cluster) ordersFor(id model.AppID) *orders {
	a := c.apps[id]
	if a == nil {
		return &c.out.strays
	}
	c.touch(a, sendOrders)
	return &a.orders
}

func (c *Cluster) setHealth(n *node, health model.Health) {
	n.health = health
	c.markNodeStale(n)
	if health.Sick {
		c.setNodeState(n, model.NodeUnhealthy, "is unhealthy: "+health.Report)
		return
	}
	if n.room == nil {
		n.room = c.sched.AddNode(n.Node, n.capacity, n.label, n)
		c.refit(n)
	}
	c.setNodeState(n, model.NodeRunning, "")
}

// setNodeState takes a node's containers, as YARN does, unless the new state is running.
func (c *Cluster) setNodeState(n *node, state model.NodeState, why string) {
	if state == n.state {
		return
	}
	c.totals.Nodes[n.state]--
	c.totals.Nodes[state]++
	n.state = state
	c.out.send(model.Nobody, model.Announce{Subject: n.ID.String(), State: state.String(), Why: why, Trouble: state == model.NodeUnhealthy || state == model.NodeLost})
	if state != model.NodeRunning && n.room != nil {
		why = fmt.Sprintf("Container released on a *lost* node: %s %s", n.ID, why)
		c.endEach(n.containers(), func(k *container) { c.revoke(k, why) })
		c.sched.RemoveNode(n.room)
		n.room = nil
	}
	c.fleet.news.add(n)
	c.publishNode(n)
	c.out.publishCluster = true
}

func (c *Cluster) depart(n *node, state model.NodeState, why string) {
	c.setNodeState(n, state, why)
	c.out.send(model.Nobody, model.CloseNode{Node: n.Node})
	c.fleet.leave(n)
	c.fleet.departed = append(c.fleet.departed, n)
	if old := c.fleet.dropDeparted(); old != nil {
		old.stale = false
		c.totals.Nodes[old.state]--
		c.out.nodeChanges = append(c.out.nodeChanges, model.NodeChange{Slot: old.slot})
	}
}

func (c *Cluster) unregisterNode(id model.NodeID) {
	if n := c.fleet.byID[id]; n != nil && n.state.Present() {
		c.depart(n, model.NodeShutdown, "was shut down.")
	}
}

func (c *Cluster) decommission(ids []model.NodeID) {
	for _, id := range ids {
		if n := c.fleet.byID[id]; n != nil && n.state.Present() {
			c.depart(n, model.NodeDecommissioned, "was decommissioned.")
		}
	}
}

func (c *Cluster) resizeNodes(sizes map[model.NodeID]res.Vector) error {
	ids := slices.SortedFunc(maps.Keys(sizes), compareNodes)
	for _, id := range ids {
		if n := c.fleet.byID[id]; n == nil || !n.state.Present() {
			return model.Refuse(model.Rejected, "Node %s is not registered, so no size was changed. `yarn node -list` shows the nodes.", id)
		}
	}
	for _, id := range ids {
		n := c.fleet.byID[id]
		n.capacity, c.fleet.largestKnown = sizes[id].Max(res.Vector{}), false
		c.refit(n)
		c.publishNode(n)
		c.out.send(model.Nobody, model.ResizeNode{Node: n.Node, Size: n.capacity})
	}
	return nil
}

func compareNodes(a, b model.NodeID) int {
	return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port))
}
