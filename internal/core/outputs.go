package core

import (
	"slices"

	"bobbin/internal/model"
)

// outputs gathers a turn's batch, and remembers what readers have not been told yet.
type outputs struct {
	batch, lent model.Batch

	allocations []allocation // answered after scheduling
	touched     []*app       // with something to flush at the end of this turn
	strays      orders       // about containers of no live application

	staleApps      []*app // published at the next tick
	staleNodes     []*node
	nodeChanges    []model.NodeChange
	publishCluster bool
	publishTotals  bool                 // an application has changed state
	treeStale      bool                 // the queues were published as they were before that
	cluster        *model.ClusterStatus // as last published
}

// orders are gathered per application and turn, so that a container costs no output of its own.
type orders struct{ kill, forget []model.Placed }

func (o *outputs) save(record model.Record) { o.batch.Records = append(o.batch.Records, record) }

func (o *outputs) send(owner model.Owner, value any) {
	o.batch.Outputs = append(o.batch.Outputs, model.Output{Owner: owner, Value: value})
}

func (o *outputs) reply(owner model.Owner, ticket model.Ticket, value any, err error) {
	if ticket != 0 {
		o.send(owner, model.Reply{Ticket: ticket, Value: value, Err: err})
	}
}

func (o *outputs) sendOrders(owner model.Owner, due *orders) {
	if len(due.kill) > 0 {
		o.send(owner, model.KillContainers{Containers: due.kill})
	}
	if len(due.forget) > 0 {
		o.send(owner, model.ForgetContainers{Containers: due.forget})
	}
	*due = orders{}
}

func (o *outputs) take() model.Batch {
	clear(o.lent.Records)
	clear(o.lent.Outputs)
	o.batch, o.lent = model.Batch{Records: o.lent.Records[:0], Outputs: o.lent.Outputs[:0]}, o.batch
	return o.lent
}

// urgency is how soon a change of an application has to be known outside the core.
type urgency uint8

const (
	sendOrders urgency = 1 << iota // its orders go out with this turn
	showNow                        // readers see it before this turn's replies
	storeNow                       // and only once it is stored
)

func (c *Cluster) touch(a *app, how urgency) {
	if a.due == 0 {
		c.out.touched = append(c.out.touched, a)
	}
	a.due |= how
}

// markStale is for changes of figures, which readers may see a tick late.
func (c *Cluster) markStale(a *app) {
	if !a.stale {
		a.stale = true
		c.out.staleApps = append(c.out.staleApps, a)
	}
}

func (c *Cluster) markNodeStale(n *node) {
	if n.stale = true; !n.queued {
		n.queued = true
		c.out.staleNodes = append(c.out.staleNodes, n)
	}
}

// publishStale has the turn end with everything published that changed since the last tick.
func (c *Cluster) publishStale() {
	for _, a := range c.out.staleApps {
		if a.stale {
			c.touch(a, showNow)
		}
	}
	// On a large cluster nodes take turns over a second, so that no one turn is long.
	const leastPerTick, ticks = 256, 10
	nodes := c.out.staleNodes[:min(len(c.out.staleNodes), max(leastPerTick, len(c.fleet.slots)/ticks+1))]
	for _, n := range nodes {
		if n.queued = false; n.stale {
			c.publishNode(n)
		}
	}
	if len(c.out.staleApps) > 0 || c.out.treeStale {
		c.out.publishCluster = true
	}
	c.out.staleApps, c.out.staleNodes = emptied(c.out.staleApps), slices.Delete(c.out.staleNodes, 0, len(nodes))
}

func (c *Cluster) publishNode(n *node) {
	n.stale = false
	c.out.nodeChanges = append(c.out.nodeChanges, model.NodeChange{Slot: n.slot, Status: new(n.status())})
}

func (c *Cluster) flush() {
	o := &c.out
	for _, a := range o.touched {
		owner := model.Owner(a.ID)
		o.sendOrders(owner, &a.orders)
		if a.due&(showNow|storeNow) != 0 {
			status := c.statusOf(a)
			if a.due&storeNow != 0 {
				o.save(model.ProgressRecord{Status: status})
				o.publishTotals = true
			}
			o.send(owner, model.AppChanged{ID: a.ID, Status: status})
			a.stale = false
		}
		if a.consumer == nil && a.submission != nil {
			a.submission = nil
			o.save(model.Erase{Record: model.RecordName{Owner: owner, Kind: model.KindSubmission}})
		}
		a.due = 0
	}
	o.touched = emptied(o.touched)
	c.dropOldest()
	o.sendOrders(model.Nobody, &o.strays)
	if len(o.nodeChanges) > 0 {
		o.send(model.Nobody, model.NodesChanged{Nodes: o.nodeChanges})
		o.nodeChanges = nil
	}
	if o.publishCluster || o.publishTotals {
		c.flushCluster()
	}
}

// fewToDescribe is as many queues and live applications as may be read whenever an application changes
// state. Past that it takes milliseconds, so the queues' figures wait for the next tick.
const fewToDescribe = 500

func (c *Cluster) flushCluster() {
	o := &c.out
	if o.treeStale = !o.publishCluster && c.tree.Len()+len(c.live) > fewToDescribe; o.treeStale {
		o.cluster = c.clusterStatus(o.cluster.Root)
	} else {
		o.cluster = c.clusterStatus(c.sched.Status())
	}
	o.publishCluster, o.publishTotals = false, false
	o.send(model.Nobody, model.ClusterChanged{Status: o.cluster})
}

// emptied keeps a slice's room and lets go of what it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
