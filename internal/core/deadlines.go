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
type sweeps struct {
	apps, nodes model.Time
	launchesAt  model.Time // when the last few nodes were, up to launchSlot
	reasonsAt   int
	launchSlot  int
}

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
			for _, k := range n.containers() {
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
	c.refreshReasons()
	c.preempt()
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
	}
}

// refreshReasons republishes waiting applications, whose reasons change through others' doing. On a
// busy cluster they take turns over two seconds, so that no one turn is long.
func (c *Cluster) refreshReasons() {
	const leastPerTick, ticks = 16, 20
	for range min(len(c.live), max(leastPerTick, len(c.live)/ticks+1)) {
		c.sweeps.reasonsAt = (c.sweeps.reasonsAt + 1) % len(c.live)
		if a := c.live[c.sweeps.reasonsAt]; a.consumer.Waiting() {
			c.markStale(a)
		}
	}
}

func (c *Cluster) nodesSeen(beats []model.Beat) {
	for _, beat := range beats {
		if n := c.fleet.bySerial[beat.Node.Serial]; n != nil {
			if n.lastSeen = c.now; n.quiet || n.vitals != beat.Vitals {
				n.vitals, n.quiet = beat.Vitals, false
				n.strained = c.strained(n)
				c.refit(n)
			}
		}
	}
	if c.due(&c.sweeps.nodes, min(c.config.NodeExpiry/sweepsPerExpiry, time.Second)) {
		c.expireNodes()
	}
	c.expireLaunches()
}

func (c *Cluster) expireNodes() {
	for _, n := range c.fleet.slots {
		switch {
		case n == nil || !n.state.Present():
		case c.now.Since(n.lastSeen) > c.config.NodeExpiry:
			c.depart(n, model.NodeLost, fmt.Sprintf("sent no heartbeat for %s (yarn.nm.liveness-monitor.expiry-interval-ms).", c.config.NodeExpiry))
		case !n.quiet && c.now.Since(n.lastSeen) > c.config.NodeQuiet:
			// YARN grants only when a node heartbeats. Here, one that died would be given work until it expired.
			n.quiet = true
			c.refit(n)
		}
	}
}

// strained reports whether a node is too busy for work that could go elsewhere. Once it is, it must
// get well under the limits again, so that one at the edge does not flip with every heartbeat.
func (c *Cluster) strained(n *node) bool {
	scale := float32(1)
	if n.strained {
		scale = 0.8
	}
	limit := c.config.Strain
	return limit.Load > 0 && n.vitals.Load > limit.Load*scale || limit.Pressure > 0 && n.vitals.Pressure > limit.Pressure*scale
}

// expireLaunches looks at a few nodes each time, since reading every container would make one long turn.
func (c *Cluster) expireLaunches() {
	slots, sweep := c.fleet.slots, &c.sweeps
	share := float64(c.now.Since(sweep.launchesAt)) / float64(c.config.LaunchExpiry/sweepsPerExpiry+1)
	count := int(min(share, 1) * float64(len(slots)))
	if count == 0 {
		return
	}
	sweep.launchesAt = c.now
	var late []*container
	for range count {
		sweep.launchSlot = (sweep.launchSlot + 1) % len(slots)
		n := slots[sweep.launchSlot]
		for _, k := range n.containers() {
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
