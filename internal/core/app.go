package core

import (
	"slices"

	"bobbin/internal/model"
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
	containers map[int64]*container // by number, which is unique among an application's live ones
	lastNumber int64
	nodes      slotSet        // where it has had containers
	badNodes   []model.NodeID // where its AM could not run

	orders orders
	due    urgency
	stale  bool
}

func (c *Cluster) enqueue(a *app, sub *model.Submission, leaf *sched.Queue) {
	a.submission, a.Queue, a.Usage.At = sub, leaf.Path, c.now
	a.consumer = c.sched.AddConsumer(leaf, a.Priority, a)
	a.containers = map[int64]*container{}
	c.apps[a.ID] = a
	c.live = append(c.live, a)
	c.totals.Apps[a.State]++
}

func (c *Cluster) setState(a *app, state model.AppState) {
	c.totals.Apps[a.State]--
	c.totals.Apps[state]++
	a.State = state
	c.touch(a, showNow)
	c.out.publishCluster = true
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
	c.sched.RemoveConsumer(a.consumer)
	var nodes []*model.Node
	for slot := range a.nodes.all() {
		if n := c.fleet.slots[slot]; n != nil && n.state.Present() {
			nodes = append(nodes, n.Node)
		}
	}
	if len(nodes) > 0 {
		c.out.send(model.Owner(a.ID), model.CleanUpApp{App: a.ID, Nodes: nodes})
	}
	a.consumer, a.containers, a.nodes, a.badNodes = nil, nil, nil, nil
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

func (c *Cluster) kill(cmd *model.Kill) error {
	a := c.apps[cmd.App]
	if a == nil {
		return model.NoSuchApp(cmd.App)
	}
	if !a.State.Ended() {
		c.killApp(a, cmd.Reason)
	}
	return nil
}

func (c *Cluster) killApp(a *app, reason string) {
	c.conclude(a, model.AppKilled, model.FinalKilled, reason)
	c.endAttempt(a, model.AttemptKilled, reason)
	c.retire(a)
}

// changeable finds an application that has not ended.
func (c *Cluster) changeable(id model.AppID) (*app, error) {
	a := c.apps[id]
	if a == nil {
		return nil, model.NoSuchApp(id)
	}
	if a.State.Ended() {
		return nil, model.Refuse(model.Rejected, "Application %s is %s, so it can no longer be changed.", id, a.State)
	}
	return a, nil
}

func (c *Cluster) move(cmd *model.Move) error {
	a, err := c.changeable(cmd.App)
	if err != nil || c.sched.Queue(cmd.Queue) == a.consumer.Queue() {
		return err
	}
	leaf, err := c.openLeaf(cmd.Queue)
	if err != nil {
		return err
	}
	c.sched.Move(a.consumer, leaf)
	a.Queue = leaf.Path
	c.touch(a, storeNow)
	return nil
}

func (c *Cluster) setPriority(cmd *model.SetPriority) (int32, error) {
	a, err := c.changeable(cmd.App)
	if err != nil {
		return 0, err
	}
	a.Priority = min(cmd.Priority, c.config.MaxPriority)
	c.sched.SetPriority(a.consumer, a.Priority)
	c.touch(a, storeNow)
	return a.Priority, nil
}

func (c *Cluster) setDeadline(cmd *model.SetDeadline) error {
	a, err := c.changeable(cmd.App)
	if err != nil {
		return err
	}
	if cmd.At <= c.now {
		return model.Refuse(model.Rejected, "The new end of %s's lifetime has passed already. Give a later one, or kill the application.", a.ID)
	}
	a.Deadline = cmd.At
	c.touch(a, storeNow)
	return nil
}
