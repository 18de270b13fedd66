package core

import (
	"cmp"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/sched"
)

// mailbox is what an AM has yet to hear. It is in the core, and not beside the AM's connection,
// so that the core knows exactly which grants were collected when a node is lost.
type mailbox struct {
	grants []*container // nil where one ended before it was collected
	exits  []model.Exit
	untold []model.Placed // those of the exits that a node keeps until the AM has heard
	told   []model.Placed // the same, of the last answer, which is not acknowledged yet
	// The last two lists of those: an order that may still be on its way, and one that was carried out before the last answer.
	forgotten, spare []model.Placed
	resized          []model.Resized
	notResized       []model.ResizeRefusal
	answer           *model.Allocation // the last one, whose slices are reused
	newsRead         int64
}

// allocation is an Allocate that is waiting for the scheduler's turn.
type allocation struct {
	ticket  model.Ticket
	attempt model.AttemptID
}

func (c *Cluster) allocate(cmd *model.Allocate) error {
	a, err := c.registeredMaster(cmd.Attempt)
	if err != nil {
		return err
	}
	if err := c.checkAllocate(a, cmd); err != nil {
		return err
	}
	c.forget(a, a.mailbox.told)
	box := &a.mailbox
	box.told, box.forgotten, box.spare = nil, box.told, reusable(box.forgotten)
	if !a.State.Ended() {
		c.noteProgress(a, cmd)
		c.sched.Blacklist(a.consumer, cmd.Blacklist, cmd.Unblacklist)
		c.sched.SetAsks(c.now, a.consumer, c.rounded)
		if len(c.rounded) > 0 {
			c.markStale(a)
		}
		for _, resize := range cmd.Resizes {
			c.resize(a, resize)
		}
	}
	for _, id := range cmd.Release {
		if k := a.container(id); k != nil {
			c.revoke(k, "Container released by application")
		}
	}
	return nil
}

// checkAllocate refuses a request before any of it is applied, and leaves its asks in c.rounded.
func (c *Cluster) checkAllocate(a *app, cmd *model.Allocate) (err error) {
	if max(len(cmd.Asks), len(cmd.Release), len(cmd.Unblacklist)) > sched.MaxAskRows || len(cmd.Resizes) > maxGrowing {
		return model.Refuse(model.BadAsk, "One call may carry at most %d asks, releases or blacklist changes, and %d resizes. Send them in several.", sched.MaxAskRows, maxGrowing)
	}
	for _, id := range cmd.Release {
		if id.Attempt.App != a.ID {
			return model.Refuse(model.BadRelease, "Cannot release %s: it does not belong to %s.", id, a.ID)
		}
	}
	if slices.Contains(cmd.Blacklist, model.AnyNode) {
		return model.Refuse(model.BadAsk, "Cannot add %s to the blacklist. Name hosts or racks.", model.AnyNode)
	}
	if err := a.consumer.CheckGrowth(cmd.Asks, cmd.Blacklist); err != nil {
		return err
	}
	c.rounded, err = c.round(c.rounded[:0], cmd.Asks, a.consumer.Queue(), a.Labels, a.submission.WorkerCPU)
	return err
}

func (c *Cluster) noteProgress(a *app, cmd *model.Allocate) {
	progress := float32(0) // also for NaN
	if cmd.Progress > 0 {
		progress = min(cmd.Progress, 1)
	}
	if progress != a.Progress {
		a.Progress = progress
		c.markStale(a)
	}
	if cmd.TrackingURL != "" && cmd.TrackingURL != a.Attempt().TrackingURL {
		c.editAttempt(a, showNow).TrackingURL = cmd.TrackingURL
	}
}

func (c *Cluster) answerAllocations() {
	for _, call := range c.out.allocations {
		owner := model.Owner(call.attempt.App)
		if a, err := c.liveAttempt(call.attempt); err != nil {
			c.out.reply(owner, call.ticket, nil, err)
		} else {
			c.out.reply(owner, call.ticket, c.collect(a), nil)
		}
	}
	c.out.allocations = c.out.allocations[:0]
}

// collect empties the mailbox.
func (c *Cluster) collect(a *app) *model.Allocation {
	box := &a.mailbox
	last := cmp.Or(box.answer, &model.Allocation{})
	spareGrants, spareExits := reusable(last.Grants), reusable(last.Exits)
	answer := &model.Allocation{
		Grants:   spareGrants,
		Exits:    box.exits,
		NodeNews: c.fleet.news.since(&box.newsRead),
		Headroom: c.sched.Headroom(a.consumer),
		Nodes:    c.totals.Nodes[model.NodeRunning],
		Priority: a.Priority,
		Resized:  box.resized, NotResized: box.notResized,
	}
	box.resized, box.notResized = nil, nil
	for _, held := range a.consumer.Doomed() {
		answer.Doomed = append(answer.Doomed, held.Owner.(*container).id)
		answer.DoomedSize.Add(&held.Asked)
	}
	answer.Grants = slices.Grow(answer.Grants, len(box.grants))
	for _, k := range box.grants {
		if k != nil {
			k.mailAt, k.startBy = 0, c.now.Add(c.config.LaunchExpiry)
			answer.Grants = append(answer.Grants, k.grant())
		}
	}
	c.sched.Collected(a.consumer)
	if a.stale { // an AM that asks for its own report at once finds these containers in it
		c.touch(a, showNow)
	}
	box.grants, box.exits, box.answer = emptied(box.grants), spareExits, answer
	if len(box.told) == 0 {
		box.told, box.untold, box.spare = box.untold, box.spare, nil
	}
	return answer
}

// reusable empties a slice, unless most of its room is left over from a burst.
func reusable[T any](s []T) []T {
	if cap(s) > 64+8*len(s) {
		return nil
	}
	return s[:0]
}

// discardMail drops exits that no AM will hear.
func (c *Cluster) discardMail(a *app) {
	c.forget(a, a.mailbox.told)
	c.forget(a, a.mailbox.untold)
	a.mailbox = mailbox{}
}

// forget takes over the slice.
func (c *Cluster) forget(a *app, containers []model.Placed) {
	switch {
	case len(containers) == 0:
		return
	case len(a.orders.forget) == 0:
		a.orders.forget = containers
	default:
		a.orders.forget = append(a.orders.forget, containers...)
	}
	c.touch(a, sendOrders)
}
