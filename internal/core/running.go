package core

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
)

// running counts the applications that may hold containers, for the limits on how many do. The others are held.
type running struct {
	inQueue map[*queues.Queue]int // at or beneath it
	ofUser  map[string]int
	held    []*app // oldest first
}

func newRunning() running { return running{inQueue: map[*queues.Queue]int{}, ofUser: map[string]int{}} }

func (r *running) count(a *app, change int) {
	for q := a.consumer.Queue(); q != nil; q = q.Parent {
		if r.inQueue[q] += change; r.inQueue[q] == 0 {
			delete(r.inQueue, q)
		}
	}
	if r.ofUser[a.User] += change; r.ofUser[a.User] == 0 {
		delete(r.ofUser, a.User)
	}
}

// holdUp returns the queue whose limit keeps an application from running, or else whether its user's does.
func (c *Cluster) holdUp(a *app) (q *queues.Queue, held bool) {
	for q = a.consumer.Queue(); q != nil; q = q.Parent {
		if q.Config.MaxRunning.Reached(c.running.inQueue[q]) {
			return q, true
		}
	}
	return nil, c.config.UserMaxRunning.Of(a.User).Reached(c.running.ofUser[a.User])
}

func (c *Cluster) describeHold(a *app, w *model.Wait) {
	if q, _ := c.holdUp(a); q != nil {
		w.Queue, w.User, w.Apps, w.Key = q.Path, "", q.Config.MaxRunning.Most, c.key(q, queues.MaxRunning)
	} else {
		w.User, w.Apps, w.Key = a.User, c.config.UserMaxRunning.Of(a.User).Most, c.key(a.consumer.Queue(), queues.UserMaxRunning)
	}
}

// admitToRun lets a new application run or holds it. One that was running before a failover goes on.
func (c *Cluster) admitToRun(a *app) {
	underWay := len(a.Attempts) > 0 && a.Attempt().MasterNode != nil
	if _, held := c.holdUp(a); held && !underWay {
		a.held, c.running.held = true, append(c.running.held, a)
		c.sched.Hold(a.consumer, true)
		return
	}
	c.startRunning(a)
}

func (c *Cluster) startRunning(a *app) {
	a.held = false
	c.running.count(a, 1)
	c.sched.Hold(a.consumer, false)
}

func (c *Cluster) stopRunning(a *app) {
	if a.held {
		c.running.held = slices.DeleteFunc(c.running.held, func(other *app) bool { return other == a })
	} else {
		c.running.count(a, -1)
	}
}

// runHeld starts whichever held applications now may: those of highest priority first, and then the oldest.
func (c *Cluster) runHeld() {
	for {
		var next *app
		for _, a := range c.running.held {
			if next == nil || a.Priority > next.Priority {
				if _, held := c.holdUp(a); !held {
					next = a
				}
			}
		}
		if next == nil {
			return
		}
		c.stopRunning(next)
		c.startRunning(next)
		c.markStale(next)
	}
}
