package session

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// maxSignals bounds the one kind of order that does not stem from a container's life, and so has no natural bound.
const maxSignals = 1000

// Node is the ResourceManager's side of its talk with one node. Every heartbeat lists all that the
// node holds; Node finds what is new in it, so that most heartbeats never reach the core.
type Node struct {
	Exchange
	Outbox
	running, ended []model.ContainerID // as of the last heartbeat, sorted
	health         model.Health
	healthKnown    bool
}

// Heartbeat is what a node says it holds.
type Heartbeat struct {
	Running []model.ContainerID
	Ended   []model.Exit
	Health  model.Health
}

// News adds to an empty report what has changed since the last heartbeat, and reports whether
// anything has. It sorts the heartbeat's slices, and keeps none of them.
func (n *Node) News(beat *Heartbeat, report *model.NodeReport) bool {
	slices.SortFunc(beat.Running, model.ContainerID.Compare)
	slices.SortFunc(beat.Ended, func(a, b model.Exit) int { return a.ID.Compare(b.ID) })

	known := cursor(n.running)
	for _, id := range beat.Running {
		if !known.reach(id) {
			report.Started = append(report.Started, id)
		}
	}
	known = cursor(n.ended)

	for _, exit := range beat.Ended {
		if !known.reach(exit.ID) {
			report.Ended = append(report.Ended, exit)
		}
	}
	n.ended = n.ended[:0]
	for i := range beat.Ended {
		n.ended = append(n.ended, beat.Ended[i].ID)
	}
	running, ended := cursor(beat.Running), cursor(n.ended)
	for _, id := range n.running {
		if !running.reach(id) && !ended.reach(id) {
			report.Ended = append(report.Ended, model.Exit{ID: id, Status: model.ExitAborted, Diagnostics: "The container's node no longer knows of it."})
		}
	}
	n.running = append(n.running[:0], beat.Running...)
	if !n.healthKnown || beat.Health != n.health {
		n.health, n.healthKnown, report.Health = beat.Health, true, new(beat.Health)
	}
	return len(report.Started)+len(report.Ended) > 0 || report.Health != nil
}

// cursor walks a sorted list in step with another.
type cursor []model.ContainerID

// reach skips the IDs before id, and reports whether id is next.
func (c *cursor) reach(id model.ContainerID) bool {
	for ; len(*c) > 0; *c = (*c)[1:] {
		if order := (*c)[0].Compare(id); order >= 0 {
			return order == 0
		}
	}
	return false
}

// Outbox is what a node is told in the reply to its next heartbeat.
type Outbox struct {
	Kill, Forget []model.ContainerID
	CleanUp      []model.AppID
	Signals      []model.SendSignal
	Resizes      []model.ResizeContainer
	Size         *res.Vector // the node's own, if an administrator has changed it
}

// AddCleanUp adds an application once, however many of its containers prompted it.
func (o *Outbox) AddCleanUp(app model.AppID) {
	if len(o.CleanUp) == 0 || o.CleanUp[len(o.CleanUp)-1] != app {
		o.CleanUp = append(o.CleanUp, app)
	}
}

// AddSignal drops the signal if the node has a great many waiting.
func (o *Outbox) AddSignal(signal model.SendSignal) {
	if len(o.Signals) < maxSignals {
		o.Signals = append(o.Signals, signal)
	}
}

// AddResize keeps only a container's latest size.
func (o *Outbox) AddResize(resize model.ResizeContainer) {
	o.Resizes = append(slices.DeleteFunc(o.Resizes, func(earlier model.ResizeContainer) bool { return earlier.ID == resize.ID }), resize)
}

// Urgent reports whether the node should not wait for its next regular heartbeat.
func (o *Outbox) Urgent() bool { return len(o.Kill)+len(o.CleanUp)+len(o.Signals)+len(o.Resizes) > 0 }

// Clear empties the outbox once its contents are in a reply.
func (o *Outbox) Clear() { *o = Outbox{Forget: o.Forget[:0]} }
