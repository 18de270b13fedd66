package core

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/sched"
)

// app is an application. It is live while it has a consumer, which for one that finished lasts
// until its AM has exited.
type app struct {
	model.AppStatus // without what it waits for, which the consumer knows
	submission      *model.Submission
	consumer        *sched.Consumer

	master     master
	mailbox    mailbox
	containers roll
	lastNumber int64
	nodes      slotSet        // where it has had containers
	badNodes   []model.NodeID // where its AM could not run

	held   bool // by a limit on running applications
	orders orders
	due    urgency
	stale  bool
}

func (c *Cluster) enqueue(a *app, sub *model.Submission, leaf *queues.Queue) {
	a.submission, a.Queue, a.Usage.At = sub, leaf.Path, c.now
	a.consumer = c.sched.AddConsumer(leaf, a.User, a.Priority, a)
	c.apps[a.ID] = a
	c.live = append(c.live, a)
	c.totals.Apps[a.State]++
	c.admitToRun(a)
}

func (c *Cluster) setState(a *app, state model.AppState) {
	c.totals.Apps[a.State]--
	c.totals.Apps[state]++
	a.State = state
	c.touch(a, showNow)
	c.out.publishTotals = true
}

// conclude gives an application its final state. Clients learn of it only once the record is stored.
func (c *Cluster) conclude(a *app, state model.AppState, final model.FinalStatus, note string) {
	c.setState(a, state)
	a.Final, a.Note, a.Ended, a.Progress = final, note, c.now, 1
	c.touch(a, storeNow)
	c.out.send(model.Owner(a.ID), model.Announce{Subject: a.ID.String(), State: state.String() + "/" + final.String(), Why: note})
}

// retire frees all that a concluded application still has. Its last attempt must have ended.
func (c *Cluster) retire(a *app) {
	c.revokeAll(a, func(*container) bool { return true })
	c.discardMail(a)
	c.stopRunning(a)
	c.sched.RemoveConsumer(a.consumer)
	c.runHeld()
	var nodes []*model.Node
	for slot := range a.nodes.all() {
		if n := c.fleet.slots[slot]; n != nil && n.state.Present() {
			nodes = append(nodes, n.Node)
		}
	}
	if len(nodes) > 0 {
		c.out.send(model.Owner(a.ID), model.CleanUpApp{App: a.ID, Nodes: nodes})
	}
	a.consumer, a.containers, a.nodes, a.badNodes = nil, roll{}, nil, nil
	c.live = slices.DeleteFunc(c.live, func(b *app) bool { return b == a })
	c.ended = append(c.ended, a)
	c.touch(a, storeNow)
}

func (c *Cluster) dropOldest() {
	for len(c.ended) > c.config.MaxEndedApps {
		a, owner := c.ended[0], model.Owner(c.ended[0].ID)
		c.ended[0], c.ended = nil, c.ended[1:]
		delete(c.apps, a.ID)
		a.stale = false
		c.out.save(model.Erase{Record: model.RecordName{Owner: owner, Kind: model.KindProgress}})
		c.out.send(owner, model.AppChanged{ID: a.ID})
	}
}

func (c *Cluster) killApp(a *app, reason string) {
	c.conclude(a, model.AppKilled, model.FinalKilled, reason)
	c.endAttempt(a, model.AttemptKilled, reason)
	c.retire(a)
}
