// Package core is the ResourceManager as a pure state machine: the life cycles of applications,
// attempts, containers and nodes, admission, and deadlines. It has no clock, goroutine, lock or I/O,
// and the same commands at the same times give the same batches. It is for one goroutine.
//
// A turn is any number of calls to Apply, then Schedule, then Drain.
package core

import (
	"fmt"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/sched"
)

// Cluster is all the state.
type Cluster struct {
	config *model.Config
	epoch  int64
	now    model.Time
	tree   *queues.Tree
	sched  *sched.Scheduler
	keys   model.Keys

	apps  map[model.AppID]*app
	live  []*app // those with a place in a queue, oldest first
	ended []*app // the rest, in the order in which they will be dropped

	running running
	growing []growth // oldest first

	fleet      fleet
	labelling  *model.Labelling
	attributes map[string][]model.Attribute
	slab       sched.Slab[container]
	rounded    []sched.Row

	sweeps sweeps
	totals model.ClusterStatus // the counters; the rest is filled in when it is published
	out    outputs
}

// New returns an empty cluster. Each ResourceManager that takes over from another has a higher
// epoch, which keeps its container IDs apart from its predecessor's.
func New(config *model.Config, epoch int64, now model.Time) *Cluster {
	tree := queues.NewTree(config)
	c := &Cluster{
		config: config, epoch: epoch, now: now, tree: tree,
		sched:   sched.New(config, tree),
		running: newRunning(), labelling: &model.Labelling{},
		apps:  map[model.AppID]*app{},
		fleet: fleet{byID: map[model.NodeID]*node{}, bySerial: map[uint32]*node{}},
	}
	c.out.publishCluster = true
	return c
}

// Apply carries out a command. Its reply, if it has a ticket, is in the next batch.
func (c *Cluster) Apply(now model.Time, ticket model.Ticket, command model.Command) {
	c.advance(now)
	var (
		app   model.AppID
		value any
		err   error
	)
	switch cmd := command.(type) {
	case *model.Submit:
		app, err = cmd.ID, c.submit(&cmd.Submission)
	case *model.Kill:
		app, err = cmd.App, c.kill(cmd)
	case *model.FailAttempt:
		app, err = cmd.Attempt.App, c.failOnRequest(cmd)
	case *model.Move:
		app, err = cmd.App, c.move(cmd)
	case *model.SetPriority:
		app = cmd.App
		value, err = c.setPriority(cmd)
	case *model.SetDeadline:
		app, err = cmd.App, c.setDeadline(cmd)
	case *model.SignalContainer:
		app, err = cmd.ID.Attempt.App, c.signal(cmd)
	case *model.MasterLaunched:
		c.masterLaunched(cmd)
	case *model.RegisterMaster:
		app = cmd.Attempt.App
		value, err = c.registerMaster(cmd)
	case *model.Allocate:
		if app, err = cmd.Attempt.App, c.allocate(cmd); err == nil {
			c.out.allocations = append(c.out.allocations, allocation{ticket, cmd.Attempt})
			return
		}
	case *model.FinishMaster:
		app, err = cmd.Attempt.App, c.finishMaster(cmd)
	case *model.RegisterNode:
		err = c.registerNode(cmd)
	case *model.NodeReport:
		c.nodeReport(cmd)
	case *model.NodesSeen:
		c.nodesSeen(cmd.Beats)
	case *model.UnregisterNode:
		c.unregisterNode(cmd.Node)
	case *model.Tick:
		c.tick()
	case *model.RollKey:
		c.rollKey(cmd)
		c.out.reply(model.KeysOwner, ticket, nil, nil)
		return
	default:
		c.out.reply(model.AdminOwner, ticket, nil, c.administer(command))
		return
	}
	c.out.reply(model.Owner(app), ticket, value, err)
}

func (c *Cluster) administer(command model.Command) error {
	c.out.publishCluster = true
	switch cmd := command.(type) {
	case *model.Reconfigure:
		return c.reconfigure(cmd.Config)
	case *model.AddLabels:
		return c.addLabels(cmd.Labels)
	case *model.RemoveLabels:
		return c.removeLabels(cmd.Names)
	case *model.LabelNodes:
		return c.labelNodes(cmd)
	case *model.SetAttributes:
		return c.setAttributes(cmd)
	case *model.ResizeNodes:
		return c.resizeNodes(cmd.Sizes)
	case *model.Decommission:
		c.decommission(cmd.Nodes)
		return nil
	}
	panic(fmt.Sprintf("the core has no case for %T", command))
}

// Schedule grants what it can, trying at most budget asks, and reports whether the budget ran out.
func (c *Cluster) Schedule(budget int) (more bool) {
	c.retryGrowth()
	grants, more := c.sched.Schedule(c.now, budget)
	for _, held := range grants {
		c.granted(held)
	}
	return more
}

// Hungry reports whether any ask is waiting. While none is, news of freed room is not urgent.
func (c *Cluster) Hungry() bool { return c.sched.Hungry() || len(c.growing) > 0 }

// Drain returns everything that the turn produced. The batch's slices are reused by the next turn.
func (c *Cluster) Drain() model.Batch {
	c.answerAllocations()
	c.flush()
	return c.out.take()
}
