package core

import (
	"cmp"
	"fmt"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Restore fills a new cluster from the records that an earlier one left, in any order. Containers
// and asks are not among them: nodes and AMs bring those when they register again.
func (c *Cluster) Restore(records []model.Record) {
	submissions := map[model.AppID]*model.Submission{}
	var order []model.AppID
	var statuses []*model.AppStatus
	for _, record := range records {
		switch record := record.(type) {
		case model.KeysRecord:
			c.keys = record.Keys
			c.out.send(model.KeysOwner, model.UseKeys{Keys: c.keys})
		case model.LabelsRecord:
			c.useLabelling(record.Labelling)
		case model.AttributesRecord:
			c.useAttributes(record.Hosts)
		case model.SubmissionRecord:
			submissions[record.Submission.ID] = record.Submission
			order = append(order, record.Submission.ID)
		case model.ProgressRecord:
			statuses = append(statuses, record.Status)
		}
	}
	slices.SortFunc(statuses, func(a, b *model.AppStatus) int { return cmp.Or(cmp.Compare(a.Ended, b.Ended), a.ID.Compare(b.ID)) })
	for _, status := range statuses {
		c.restoreApp(status, submissions[status.ID])
	}
	// A submission without progress was cut off between its two records, before anyone was told of it.
	slices.SortFunc(order, model.AppID.Compare)
	for _, id := range order {
		if c.apps[id] == nil {
			c.out.save(model.Erase{Record: model.RecordName{Owner: model.Owner(id), Kind: model.KindSubmission}})
		}
	}
}

func (c *Cluster) restoreApp(stored *model.AppStatus, sub *model.Submission) {
	a := &app{AppStatus: *stored, submission: sub}
	a.Used, a.Pending, a.Containers, a.PendingContainers, a.Waits = res.Vector{}, res.Vector{}, 0, 0, nil
	c.touch(a, showNow)
	if !a.State.Ended() {
		if leaf, err := c.tree.Ensure(a.Queue); err == nil {
			a.State = model.AppAccepted
			c.enqueue(a, sub, leaf)
			c.openAttempt(a)
			return
		}
	}
	c.apps[a.ID], c.ended = a, append(c.ended, a)
	c.totals.Apps[a.State]++
	last := model.AttemptFinished
	if !a.State.Ended() {
		last = model.AttemptKilled
		c.conclude(a, model.AppKilled, model.FinalKilled, fmt.Sprintf("Its queue %s was removed while the ResourceManager was down.", a.Queue))
	}
	if !a.Attempt().State.Ended() {
		attempt := c.editAttempt(a, storeNow)
		attempt.State, attempt.Ended = last, c.now
	}
}

// heir returns the live application that has a claim to a container of an earlier epoch, or nil.
func (c *Cluster) heir(id model.ContainerID) *app {
	a := c.apps[id.Attempt.App]
	if a == nil || a.consumer == nil || id.Seq>>model.EpochShift >= c.epoch || a.containers.get(id.Seq) != nil {
		return nil
	}
	if id.Attempt == a.Attempt().ID {
		return a
	}
	wasMaster := slices.ContainsFunc(a.Attempts, func(old model.AttemptStatus) bool { return old.Master == id })
	if a.submission.KeepContainers && !wasMaster {
		return a
	}
	return nil
}

// recoverRunning enters a container that an earlier ResourceManager granted, and reports whether it did.
func (c *Cluster) recoverRunning(n *node, g model.Grant) bool {
	a := c.heir(g.ID)
	if a == nil || n.room == nil {
		return false
	}
	k := c.book(a, g.ID, c.sched.Adopt(g.Created, a.consumer, n.room, g.Allotment, g.ID == a.Attempt().Master, false))
	k.key, k.version, k.started = g.AskKey, g.Version, true
	return true
}

// recoverEnded passes on an exit that an earlier ResourceManager may not have, and reports whether it did.
func (c *Cluster) recoverEnded(n *node, exit model.Exit) bool {
	a := c.heir(exit.ID)
	if a == nil {
		return false
	}
	placed := model.Placed{ID: exit.ID, Node: n.Node}
	a.nodes.add(n.slot)
	if exit.ID == a.Attempt().Master {
		c.forget(a, []model.Placed{placed})
		c.masterExited(a, exit)
		return true
	}
	a.mailbox.exits, a.mailbox.untold = append(a.mailbox.exits, exit), append(a.mailbox.untold, placed)
	return true
}
