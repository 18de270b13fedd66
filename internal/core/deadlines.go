package core

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin/internal/model"
)

const (
	// stall is a gap between commands that only a pause of the ResourceManager, or a jump of its
	// clock, explains: ticks come ten times a second.
	stall = 3 * time.Second
	// sweepsPerExpiry is how often a deadline is looked at during its own length. Looking at
	// everything now and then costs less than keeping a timer for each container.
	sweepsPerExpiry = 10
	appSweep        = 500 * time.Millisecond
)

// sweeps holds when each kind of deadline is next looked at.
type sweeps struct{ apps, nodes, launches model.Time }

// due reports whether a sweep's time has come, and if so sets the next.
func (c *Cluster) due(next *model.Time, every time.Duration) bool {
	if c.now < *next {
		return false
	}
	*next = c.now.Add(every)
	return true
}

// advance sets the clock, which never goes back. Time during which nobody could be heard does not count against them.
func (c *Cluster) advance(now model.Time) {
	if gap := now.Since(c.now); gap > stall {
		for _, n := range c.fleet.bySerial {
			n.lastSeen = n.lastSeen.Add(gap)
			for _, k := range n.containers {
				postpone(&k.startBy, gap)
			}
		}
		for _, a := range c.live {
			postpone(&a.master.deadline, gap)
		}
	}
	c.now = max(c.now, now)
}

func postpone(deadline *model.Time, by time.Duration) {
	if *deadline != 0 {
		*deadline = deadline.Add(by)
	}
}

func (c *Cluster) passed(deadline model.Time) bool { return deadline != 0 && c.now >= deadline }

func (c *Cluster) tick() {
	if c.due(&c.sweeps.apps, appSweep) {
		for _, a := range slices.Clone(c.live) {
			c.sweepApp(a)
		}
	}
	c.switchKeys()
	c.publishStale()
}

func (c *Cluster) sweepApp(a *app) {
	switch {
	case a.State.Ended():
		if c.passed(a.master.deadline) {
			c.completeFinish(a)
		}
	case c.passed(a.Deadline):
		c.killApp(a, "Application is killed by ResourceManager as it has exceeded the lifetime period. "+
			"`yarn application -appId ID -updateLifetime SECONDS` extends that of a live one.")
	case c.passed(a.master.deadline):
		c.failAttempt(a, true, fmt.Sprintf("ApplicationMaster for attempt %s timed out: nothing was heard from it for %s "+
			"(yarn.am.liveness-monitor.expiry-interval-ms).", a.Attempt().ID, c.config.MasterExpiry))
	case a.consumer.Waiting():
		c.markStale(a) // the reason, or its figures, may have changed through other applications' doing
	}
}

func (c *Cluster) nodesSeen(beats []model.Beat) {
	for _, beat := range beats {
		if n := c.fleet.bySerial[beat.Node.Serial]; n != nil {
			n.lastSeen = c.now
			if n.room != nil {
				c.sched.Resume(n.room)
			}
			if n.vitals != beat.Vitals {
				n.vitals = beat.Vitals
				c.markNodeStale(n)
			}
		}
	}
	if c.due(&c.sweeps.nodes, min(c.config.NodeExpiry/sweepsPerExpiry, time.Second)) {
		c.expireNodes()
	}
	if c.due(&c.sweeps.launches, c.config.LaunchExpiry/sweepsPerExpiry) {
		c.expireLaunches()
	}
}

func (c *Cluster) expireNodes() {
	for _, n := range c.fleet.slots {
		switch {
		case n == nil || !n.state.Present():
		case c.now.Since(n.lastSeen) > c.config.NodeExpiry:
			c.depart(n, model.NodeLost, fmt.Sprintf("sent no heartbeat for %s (yarn.nm.liveness-monitor.expiry-interval-ms).", c.config.NodeExpiry))
		case c.quiet(n):
			c.sched.Suspend(n.room)
		}
	}
}

// quiet reports whether a running node has missed heartbeats. YARN grants only when a node
// heartbeats; without this, one that died would be given work until it expired.
func (c *Cluster) quiet(n *node) bool {
	return n.room != nil && c.now.Since(n.lastSeen) > c.config.NodeQuiet
}

func (c *Cluster) expireLaunches() {
	var late []*container
	for _, n := range c.fleet.slots {
		if n == nil {
			continue
		}
		for _, k := range n.containers {
			if !k.started && c.passed(k.startBy) {
				late = append(late, k)
			}
		}
	}
	c.endEach(late, func(k *container) {
		c.revoke(k, strings.TrimSpace(fmt.Sprintf("Container expired since it was unused: its AM did not start it on %s within %s "+
			"(yarn.resourcemanager.rm.container-allocation.expiry-interval-ms). %s", k.node.ID, c.config.LaunchExpiry, k.node.AddressProblem)))
	})
}
