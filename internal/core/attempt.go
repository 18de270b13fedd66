package core

import (
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/model"
)

// How much of its past an application keeps. One that forgives old failures can fail for ever.
const (
	attemptsKept = 100
	badNodesKept = 16
)

// master is the AM of an application's latest attempt.
type master struct {
	registered bool
	deadline   model.Time // by when it must have been heard from; zero until it has a container
}

// editAttempt returns the latest attempt for changing. Published statuses share the old slice.
func (c *Cluster) editAttempt(a *app, how urgency) *model.AttemptStatus {
	a.Attempts = slices.Clone(a.Attempts)
	c.touch(a, how)
	return a.Attempt()
}

func (c *Cluster) newAttempt(a *app) {
	id := model.AttemptID{App: a.ID, N: 1}
	if len(a.Attempts) > 0 {
		id.N = a.Attempt().ID.N + 1
	}
	kept := a.Attempts[max(0, len(a.Attempts)-max(attemptsKept, int(a.submission.MaxAttempts))):]
	a.Attempts = append(slices.Clip(kept), model.AttemptStatus{ID: id, Started: c.now})
	if !a.submission.KeepContainers {
		a.lastNumber = 0
	}
	c.touch(a, storeNow)
	c.openAttempt(a)
}

// openAttempt sets the latest attempt going: it asks for the AM's container, or waits for an AM that is under way.
func (c *Cluster) openAttempt(a *app) {
	a.master = master{}
	c.out.send(model.Owner(a.ID), model.OpenAttempt{Attempt: a.Attempt().ID, Submission: a.submission})
	if a.Unmanaged || a.Attempt().State != model.AttemptScheduled {
		c.markLaunched(a)
		return
	}
	c.sched.AskForMaster(c.now, a.consumer, c.masterRows(a), a.badNodes)
}

func (c *Cluster) masterGranted(a *app, k *container) {
	c.sched.Reset(a.consumer)
	attempt := c.editAttempt(a, storeNow)
	attempt.State, attempt.Master, attempt.MasterNode = model.AttemptAllocated, k.id, k.node.Node
	c.heardFrom(a)
	c.out.send(model.Owner(a.ID), model.LaunchMaster{Grant: k.grant(), Submission: a.submission, Submitted: a.Submitted})
}

func (c *Cluster) heardFrom(a *app) { a.master.deadline = c.now.Add(c.config.MasterExpiry) }

// liveAttempt finds the application whose latest attempt this is, unless that has ended.
func (c *Cluster) liveAttempt(id model.AttemptID) (*app, error) {
	a := c.apps[id.App]
	if a == nil || a.Attempt().ID != id || a.Attempt().State.Ended() {
		return nil, model.NoSuchAttempt(id)
	}
	return a, nil
}

func (c *Cluster) masterLaunched(cmd *model.MasterLaunched) {
	a, err := c.liveAttempt(cmd.Attempt)
	if err != nil || a.Attempt().State != model.AttemptAllocated {
		return // the AM registered, or ended, before its launch was acknowledged
	}
	if cmd.Failure == "" {
		c.markLaunched(a)
		return
	}
	node := a.Attempt().MasterNode
	a.avoid(node)
	c.failAttempt(a, true, strings.TrimSpace(fmt.Sprintf("Error launching %s on node %s: %s. %s", cmd.Attempt, node.ID, cmd.Failure, node.AddressProblem)))
}

func (c *Cluster) markLaunched(a *app) {
	attempt := c.editAttempt(a, showNow)
	attempt.State = model.AttemptLaunched
	if k := a.container(attempt.Master); k != nil {
		k.started = true
	}
	if a.Launched == 0 {
		a.Launched = c.now
	}
	c.heardFrom(a)
}

func (c *Cluster) registerMaster(cmd *model.RegisterMaster) (*model.Registration, error) {
	a, err := c.liveAttempt(cmd.Attempt)
	if err != nil {
		return nil, err
	}
	// An unmanaged AM that keeps its containers is restarted by its client, within one attempt.
	resumes := a.Unmanaged && a.submission.KeepContainers
	switch state := a.Attempt().State; {
	case state == model.AttemptScheduled:
		return nil, model.Refuse(model.BadMasterRequest, "Attempt %s has no AM container yet.", cmd.Attempt)
	case a.master.registered && !resumes || state == model.AttemptFinishing:
		return nil, model.Refuse(model.BadMasterRequest, "Application Master is already registered : %s", a.ID)
	}
	c.markLaunched(a)
	attempt := a.Attempt()
	attempt.State, attempt.Host, attempt.Port, attempt.TrackingURL = model.AttemptRunning, cmd.Host, cmd.Port, cmd.TrackingURL
	a.master.registered, a.Note = true, ""
	a.mailbox.newsRead = c.fleet.news.end()
	c.setState(a, model.AppRunning)

	reply := &model.Registration{Queue: a.Queue, MaxAllocation: c.maxAllocationIn(a.consumer.Queue()), CountCPU: c.config.CountCPU}
	for _, k := range a.containers.all() {
		if k.collected() && (resumes || k.id.Attempt != cmd.Attempt) {
			reply.Inherited = append(reply.Inherited, k.grant())
		}
	}
	return reply, nil
}

// registeredMaster finds the application of an AM that calls, and counts the call as a sign of life.
func (c *Cluster) registeredMaster(id model.AttemptID) (*app, error) {
	a, err := c.liveAttempt(id)
	if err != nil {
		return nil, err
	}
	if !a.master.registered {
		return nil, model.Unregistered(id)
	}
	if !a.State.Ended() {
		c.heardFrom(a)
	}
	return a, nil
}

func (c *Cluster) finishMaster(cmd *model.FinishMaster) error {
	if a := c.apps[cmd.Attempt.App]; a != nil && a.State == model.AppFinished && a.Attempt().ID == cmd.Attempt {
		return nil // the first answer was lost
	}
	a, err := c.registeredMaster(cmd.Attempt)
	if err != nil {
		return err
	}
	attempt := c.editAttempt(a, storeNow)
	attempt.State, attempt.TrackingURL = model.AttemptFinishing, cmd.TrackingURL
	c.conclude(a, model.AppFinished, cmd.Final, cmd.Diagnostics)
	c.sched.Reset(a.consumer)
	if a.Unmanaged {
		c.completeFinish(a)
	}
	return nil
}

// completeFinish retires an application whose AM gave its verdict and has now exited, or taken too long to.
func (c *Cluster) completeFinish(a *app) {
	c.endAttempt(a, model.AttemptFinished, a.Note)
	c.retire(a)
}

// masterExited handles the end of the AM's container. Even with status 0 it is a failure, unless the AM finished first.
func (c *Cluster) masterExited(a *app, exit model.Exit) {
	if a.State.Ended() {
		c.completeFinish(a)
		return
	}
	blamed := true
	switch exit.Status {
	case model.ExitAborted, model.ExitPreempted, model.ExitKilledByManager:
		blamed = false
	case model.ExitDisksFailed:
		blamed = false
		a.avoid(a.Attempt().MasterNode)
	case model.ExitNeverRan:
		a.avoid(a.Attempt().MasterNode)
	}
	// Log-diagnosis tools match the first line, doubled space and all.
	reason := fmt.Sprintf("AM Container for %s exited with  exitCode: %d\n%s", a.Attempt().ID, exit.Status, exit.Diagnostics)
	if exit.Status == 0 {
		reason += "\nThe AM exited without telling the ResourceManager that it had finished."
	}
	c.failAttempt(a, blamed, fmt.Sprintf("%s\nIts logs: %s", reason, exit.ID.LogURL(a.Attempt().MasterNode, a.User)))
}

func (a *app) avoid(n *model.Node) {
	a.badNodes = append(slices.Clip(a.badNodes[max(0, len(a.badNodes)-badNodesKept+1):]), n.ID)
}

func (c *Cluster) failOnRequest(cmd *model.FailAttempt) error {
	a := c.apps[cmd.Attempt.App]
	switch {
	case a == nil:
		return model.NoSuchApp(cmd.Attempt.App)
	case c.mayChange(cmd.By, a) != nil:
		return c.mayChange(cmd.By, a)
	case cmd.Attempt.N < 1 || cmd.Attempt.N > a.Attempt().ID.N:
		return model.NoSuchAttempt(cmd.Attempt)
	case cmd.Attempt == a.Attempt().ID && !a.State.Ended():
		c.failAttempt(a, true, cmd.Reason)
	}
	return nil
}

// failAttempt ends the latest attempt, and starts another if the application has any left.
func (c *Cluster) failAttempt(a *app, blamed bool, reason string) {
	c.endAttempt(a, model.AttemptFailed, reason)
	a.Attempt().Blamed = blamed
	c.totals.FailedMasters++
	c.out.send(model.Owner(a.ID), model.Announce{Subject: a.Attempt().ID.String(), State: model.AttemptFailed.String(), Why: reason, Trouble: true})
	failures := c.failures(a)
	if a.Unmanaged || failures >= int(a.submission.MaxAttempts) {
		c.conclude(a, model.AppFailed, model.FinalFailed, fmt.Sprintf("Application %s failed %d times due to %s", a.ID, failures, reason))
		c.retire(a)
		return
	}
	a.Note, a.Progress = fmt.Sprintf("Attempt %d failed: %s", a.Attempt().ID.N, reason), 0
	c.setState(a, model.AppAccepted)
	c.newAttempt(a)
}

func (c *Cluster) failures(a *app) (n int) {
	window := a.submission.FailureWindow
	for i := range a.Attempts {
		if attempt := &a.Attempts[i]; attempt.Blamed && (window <= 0 || c.now.Since(attempt.Ended) <= window) {
			n++
		}
	}
	return n
}

// endAttempt takes back the latest attempt's asks and containers, but for workers that the application keeps.
func (c *Cluster) endAttempt(a *app, state model.AttemptState, reason string) {
	attempt := c.editAttempt(a, storeNow)
	attempt.State, attempt.Diagnostics, attempt.Ended = state, reason, c.now
	c.out.send(model.Owner(a.ID), model.CloseAttempt{Attempt: attempt.ID})
	keep := a.submission.KeepContainers
	c.revokeAll(a, func(k *container) bool { return !keep || k.held.Master || !k.collected() })
	c.sched.Reset(a.consumer)
	box := &a.mailbox // its AM may still be reading the last answer
	a.master, box.grants, box.resized, box.notResized, box.answer, box.forgotten = master{}, nil, nil, nil, nil, nil
	if !keep {
		c.discardMail(a)
	}
}
