package core

import (
	"slices"

	"bobbin/internal/model"
)

// maxGrowing bounds the resizes that wait for room, all of which are tried in every turn.
const maxGrowing = 1000

// growth is a resize that is waiting.
type growth struct {
	model.Resize
	since model.Time
	cause model.Cause
}

// resize refuses in the words of YARN's RMServerUtils, which AMs match on. A new request replaces one that is waiting.
func (c *Cluster) resize(a *app, r model.Resize) {
	k := a.container(r.ID)
	refuse := func(reason string, version int32) {
		a.mailbox.notResized = append(a.mailbox.notResized, model.ResizeRefusal{Resize: r, Reason: reason, Current: version})
	}
	if k == nil || !k.collected() {
		refuse("INVALID_CONTAINER_ID", -1)
		return
	}
	size, err := c.roundSize(r.Size, a.consumer.Queue())
	switch {
	case r.Version != k.version:
		refuse("INCORRECT_CONTAINER_VERSION_ERROR", k.version)
	case err != nil || slices.Min(r.Size[:]) < 0:
		refuse("RESOURCE_OUTSIDE_ALLOWED_RANGE", k.version)
	default:
		c.growing = slices.DeleteFunc(c.growing, func(g growth) bool { return g.ID == r.ID })
		g := growth{Resize: model.Resize{ID: r.ID, Size: size}, since: c.now}
		if c.markStale(a); c.tryResize(&g) {
			return
		}
		if len(c.growing) == maxGrowing {
			refuse("UPDATE_OUTSTANDING_ERROR", k.version)
			return
		}
		c.growing = append(c.growing, g)
	}
}

func (c *Cluster) retryGrowth() {
	waiting := c.growing[:0]
	for _, g := range c.growing {
		if !c.tryResize(&g) {
			waiting = append(waiting, g)
		}
	}
	c.growing = waiting
}

// tryResize reports whether there is nothing more to do for a resize.
func (c *Cluster) tryResize(g *growth) (done bool) {
	k := c.container(g.ID)
	if k == nil {
		return true
	}
	a, was, to := k.app, k.held.Allotment, *k.held.Allotment
	if to.Asked, to.Charged = g.Size, g.Size; !k.held.Master {
		to.Charged = charged(g.Size, a.submission.WorkerCPU)
	}
	if g.cause, done = c.sched.Resize(k.held, &to); !done {
		return false
	}
	a.Usage.Accrue(c.now, &a.Used)
	a.Used = a.Used.Minus(was.Charged).Plus(to.Charged)
	k.version++
	grew := !to.Asked.FitsIn(&was.Asked)
	a.mailbox.resized = append(a.mailbox.resized, model.Resized{Grant: k.grant(), Grew: grew})
	c.out.send(model.Owner(a.ID), model.ResizeContainer{Grant: k.grant(), Grew: grew})
	c.markStale(a)
	c.markNodeStale(k.node)
	return true
}

func (c *Cluster) growthWaits(a *app) (waits []model.Wait) {
	for _, g := range c.growing {
		if k := a.container(g.ID); k != nil && len(waits) < waitsInStatus {
			waits = append(waits, model.Wait{Growing: g.ID, Count: 1, Size: g.Size, Since: g.since, Cause: g.cause, Queue: a.Queue, Node: k.node.ID})
		}
	}
	return waits
}
