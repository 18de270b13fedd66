package core

import (
	"bobbin/internal/model"
	"bobbin/internal/sched"
)

// container is a live container. One that has ended is in nobody's books.
type container struct {
	id      model.ContainerID
	app     *app
	node    *node
	held    *sched.Holding
	key     model.AskKey
	startBy model.Time // zero until its AM has collected it
	version int32
	mailAt  int32 // one more than its index among the uncollected grants
	started bool
}

func (k *container) collected() bool { return k.mailAt == 0 }

func (k *container) placed() model.Placed { return model.Placed{ID: k.id, Node: k.node.Node} }

func (k *container) grant() model.Grant {
	return model.Grant{ID: k.id, Node: k.node.Node, Allotment: k.held.Allotment, AskKey: k.key, Created: k.held.Since, Version: k.version}
}

func (a *app) container(id model.ContainerID) *container {
	if k := a.containers.get(id.Seq); k != nil && k.id == id {
		return k
	}
	return nil
}

func (c *Cluster) container(id model.ContainerID) *container {
	if a := c.apps[id.Attempt.App]; a != nil {
		return a.container(id)
	}
	return nil
}

func (c *Cluster) granted(g *sched.Holding) {
	a := g.Consumer.Owner.(*app)
	a.lastNumber++
	id := model.ContainerID{Attempt: a.Attempt().ID, Seq: c.epoch<<model.EpochShift | a.lastNumber}
	k := c.book(a, id, g)
	k.key = g.Key()
	c.totals.Granted++
	if g.Master {
		c.masterGranted(a, k)
		return
	}
	a.mailbox.grants = append(a.mailbox.grants, k)
	k.mailAt = int32(len(a.mailbox.grants))
}

// book enters a container whose holding the scheduler has already charged.
func (c *Cluster) book(a *app, id model.ContainerID, held *sched.Holding) *container {
	k := c.slab.New()
	n := held.Node.Owner.(*node)
	k.id, k.app, k.node, k.held, held.Owner = id, a, n, held, k
	a.containers.add(id.Seq, k)
	a.nodes.add(n.slot)
	a.Usage.Accrue(c.now, &a.Used)
	a.Used.Add(&held.Charged)
	c.markStale(a)
	c.markNodeStale(n)
	return k
}

// unbook frees a container's room. The container must not be used afterwards.
func (c *Cluster) unbook(k *container) {
	a, n := k.app, k.node
	a.Usage.Accrue(c.now, &a.Used)
	a.Used.Sub(&k.held.Charged)
	c.sched.Release(c.now, k.held)
	a.containers.remove(k.id.Seq)
	if !k.collected() {
		a.mailbox.grants[k.mailAt-1] = nil
	}
	c.totals.Completed++
	c.markStale(a)
	c.markNodeStale(n)
	c.slab.Free(k)
}

// end takes a container off the books and tells its AM, or fails its attempt if it was the AM.
// One that the AM never saw is asked for again instead.
func (c *Cluster) end(k *container, status int32, diagnostics string) {
	a, exit := k.app, model.Exit{ID: k.id, Status: status, Diagnostics: diagnostics}
	isMaster, seen := k.held.Master, k.collected()
	if !seen && !a.State.Ended() {
		c.sched.Return(c.now, k.held)
	}
	c.unbook(k)
	if isMaster {
		c.masterExited(a, exit)
	} else if seen {
		a.mailbox.exits = append(a.mailbox.exits, exit)
	}
}

// revoke ends a container on the ResourceManager's word. As in YARN, its room is free at once.
func (c *Cluster) revoke(k *container, why string) {
	c.orderKill(k)
	c.end(k, model.ExitAborted, why)
}

// revokeAll takes back containers of an attempt that has ended, so nobody is told.
func (c *Cluster) revokeAll(a *app, chosen func(*container) bool) {
	for _, k := range a.containers.all() {
		if chosen(k) {
			c.orderKill(k)
			c.unbook(k)
		}
	}
}

func (c *Cluster) orderKill(k *container) {
	if k.collected() { // otherwise nobody has its token
		k.app.orders.kill = append(k.app.orders.kill, k.placed())
		c.touch(k.app, sendOrders)
	}
}

func (c *Cluster) signal(cmd *model.SignalContainer) error {
	k := c.container(cmd.ID)
	if k == nil {
		return model.NoSuchContainer(cmd.ID)
	}
	if err := c.mayChange(cmd.By, k.app); err != nil {
		return err
	}
	c.out.send(model.Owner(k.app.ID), model.SendSignal{Placed: k.placed(), Signal: cmd.Signal})
	return nil
}
