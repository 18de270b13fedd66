package sched_test

import (
	"slices"
	"testing"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// TestRulesHoldWithPreemption leaves the reference out: the scheduler decides, and is audited.
func TestRulesHoldWithPreemption(t *testing.T) {
	eachSeed(t, func(w *world, seed uint64) {
		g := newChaos(w, seed, true)
		for range g.turns {
			for range 1 + w.rand.IntN(4) {
				g.act()
			}
			if _, more := w.follow(oneOf(w.rand, 1, 3, ample, ample, ample, ample)); !more {
				w.auditWaits()
			}
			w.now = w.now.Add(time.Second)
			w.preempt()
			w.auditBooks()
		}
	}, append([]string{
		"waits: preemption", "kills", "reprieves", "notices to borrowers", "notices within a leaf",
	}, everyRule...)...)
}

// preempt runs a round, ends what is due, and returns that. Each kill must lead straight to a grant on its node.
func (w *world) preempt() (killed []*container) {
	w.auditNotices()
	for _, h := range w.core.Preempt(w.now) {
		killed = append(killed, h.Owner.(*container))
	}
	for _, c := range killed {
		if c.noticed == 0 || w.now.Since(c.noticed) < w.config.Preemption.Notice {
			w.t.Fatalf("%v is killed at %d, with notice since %d", c, w.now, c.noticed)
		}
		w.release(c)
		w.seen["kills"]++
	}
	w.auditNotices()
	if len(killed) == 0 {
		return nil
	}
	grants, _ := w.follow(ample)
	for _, c := range killed {
		if !slices.ContainsFunc(grants, func(grant *container) bool { return grant.node == c.node && grant.app != c.app }) {
			w.t.Fatalf("%v was killed for nothing", c)
		}
	}
	return killed
}

// auditNotices notes who is under notice, and checks those who are newly so.
func (w *world) auditNotices() {
	doomed := map[*container]bool{}
	for _, a := range w.apps {
		for _, h := range a.core.Doomed() {
			doomed[h.Owner.(*container)] = true
		}
	}
	for _, c := range w.containers {
		switch {
		case !doomed[c]:
			w.seen.note("reprieves", c.noticed != 0)
			c.noticed = 0
		case c.noticed == 0:
			c.noticed = w.now
			w.auditVictim(c)
		}
	}
}

func (w *world) auditVictim(c *container) {
	wanted := func(sameLeaf bool) bool {
		return slices.ContainsFunc(w.apps, func(a *app) bool {
			return a != c.app && !a.held && (a.leaf == c.app.leaf) == sameLeaf && slices.ContainsFunc(a.asks, func(k *ask) bool { return k.wants(c.node.label) })
		})
	}
	config, own := w.config.Preemption, c.app.leaf.Config.Preemption
	borrower := config.Between && w.onLoan(c) && (wanted(true) || wanted(false))
	between := config.Between && !own.Exempt && wanted(false)
	within := config.Within && !own.ExemptWithin && !c.master && wanted(true)
	if !borrower && !between && !within {
		w.t.Fatalf("%v is under notice, but nobody who waits may take it: %+v, %+v", c, config, own)
	}
	w.seen.note("notices to borrowers", borrower)
	w.seen.note("notices to AMs", c.master)
	w.seen.note("notices within a leaf", !borrower && !between)
}

// settle gives a world time, in which nothing ends but by preemption and all that does is asked for again.
func (w *world) settle(rounds int, each func()) (kills int) {
	for range rounds {
		w.now = w.now.Add(5 * time.Second)
		w.follow(ample)
		for _, c := range w.preempt() {
			if kills++; c.ask != nil {
				w.setAsks(c.app, rowsFor(c.ask.AskKey, c.app.ask(c.ask.AskKey).count+1, c.size, c.ask.partitions...), c.master, nil)
			}
		}
		each()
	}
	return kills
}

// TestPreemptionComesToRest freezes a random world in which all want more, and expects that nothing then goes to and fro.
func TestPreemptionComesToRest(t *testing.T) {
	eachSeed(t, func(w *world, seed uint64) {
		g := newChaos(w, seed*2, true) // even seeds are of the usual size
		for range g.turns {
			g.act()
			w.follow(ample)
		}
		for _, a := range w.apps {
			w.setAsks(a, g.rows(model.AskKey{Priority: 2}, 30), false, nil)
			w.follow(ample)
		}
		// Several rounds go by between one kill and the next, at most.
		for total, kills := 0, 1; kills > 0; total += kills {
			if kills = w.settle(20, func() {}); total > 10*g.fleet+100 {
				w.t.Fatalf("%d kills, and %d more", total, kills)
			}
		}
	}, "kills")
}

// TestStarvedQueuesReachTheirGuarantee has one queue after another want more than the whole cluster.
func TestStarvedQueuesReachTheirGuarantee(t *testing.T) {
	eachSeed(t, func(w *world, seed uint64) {
		g := &chaos{world: w, layout: seed, fleet: 2 + w.rand.IntN(5), countCPU: w.chance(50), preempting: true}
		config := g.policy()
		config.Preemption.Between, config.Preemption.AboveUse = true, 0
		unhinder(&config.Root)
		w.configure(config)
		w.hosts(make([]string, g.fleet)...)
		size := res.Of(1024, 1)
		for _, path := range g.paths {
			a := w.addApp(path, "ann", 0)
			w.setAsks(a, rowsFor(model.AskKey{RequestID: -1}, 1, size), true, nil)
			w.setAsks(a, rowsFor(model.AskKey{}, 100, size), false, nil)
			w.settle(3, w.auditMastersLast)
		}
		for w.settle(10, w.auditMastersLast) > 0 {
		}
		allowed := w.allowances("", w.capacity(""))
		for _, a := range w.apps {
			used := w.sum(func(c *container) bool { return c.app == a })
			if due := allowed[a.leaf].Guaranteed; used[res.Memory]+size[res.Memory] <= due[res.Memory] {
				w.t.Fatalf("%s is left with %v, and is guaranteed %v", a.leaf.Path, used, due)
			}
		}
	}, "kills", "notices to AMs")
}

// unhinder takes from a tree of queues all that may rightly keep one from its guarantee.
func unhinder(q *model.QueueConfig) {
	q.Users, q.Preemption, q.ByMemory = model.UserLimits{}, model.QueuePreemption{}, false
	guarantee := q.Shares[""].Guarantee
	if guarantee[res.Memory].Unit == model.Absolute {
		guarantee = model.Each(model.Weight, 1)
	}
	q.Shares = map[string]model.Share{"": {Guarantee: guarantee}}
	for i := range q.Children {
		unhinder(&q.Children[i])
	}
	if q.Create != nil {
		unhinder(&q.Create.Leaf)
		unhinder(q.Create.Parent)
	}
}

// auditMastersLast holds where all containers are of one size, so that any worker would do in place of an AM.
func (w *world) auditMastersLast() {
	for _, master := range w.containers {
		if master.master && master.noticed == w.now &&
			slices.ContainsFunc(w.containers, func(c *container) bool { return c.app.leaf == master.app.leaf && !c.master && c.noticed == 0 }) {
			w.t.Fatalf("the AM %v is under notice before its queue's workers", master)
		}
	}
}
