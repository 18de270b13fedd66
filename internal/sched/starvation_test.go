package sched_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

func oneQueue(order model.Order) *model.Config {
	share := model.Share{Guarantee: model.Each(model.OfParent, 1)}
	leaf := model.QueueConfig{Name: "a", Order: order, MasterShare: -1, Labels: labelNames, Shares: map[string]model.Share{"": share, "spot": share}}
	return &model.Config{
		CountCPU: true, MinAllocation: res.Of(512, 1), Packing: model.Packing{Match: true, Wait: time.Minute},
		Root: model.QueueConfig{Name: "root", Children: []model.QueueConfig{leaf}},
	}
}

// TestLargeAskIsServedAmongSmallOnes asks for a whole node, where small tasks of up to five minutes
// take all that comes free: as the more deserving application, or as the owner of a label that they borrow.
func TestLargeAskIsServedAmongSmallOnes(t *testing.T) {
	eachSeed(t, func(w *world, _ uint64) {
		config, label := oneQueue(oneOf(w.rand, model.FIFO, model.Fair)), oneOf(w.rand, "", "spot")
		w.configure(config)
		w.setLabels(model.Label{Name: "spot"})
		w.hosts(slices.Repeat([]string{label}, 1+w.rand.IntN(4))...)
		small, large := w.addApp("root.a", "ann", 0), w.addApp("root.a", "bob", 1)
		w.setAsks(small, rowsFor(model.AskKey{}, 1_000_000, res.Of(1024, 1)), false, nil)
		ends := map[*container]model.Time{}
		for round := range 200 {
			if round == 10 {
				w.setAsks(large, rowsFor(model.AskKey{}, 1, res.Of(8192, 8), label), false, nil)
			}
			w.now = w.now.Add(10 * time.Second)
			w.releaseAll(func(c *container) bool { return ends[c] <= w.now })
			grants, _ := w.follow(ample)
			if slices.ContainsFunc(grants, func(c *container) bool { return c.app == large }) {
				return
			}
			for _, c := range grants {
				ends[c] = w.now.Add(time.Duration(1+w.rand.IntN(300)) * time.Second)
			}
		}
		w.t.Fatalf("the large ask still waits: %v", w.core.Waits(large.core, 1))
	})
}

// hosts adds a node of 8 GB for each label.
func (w *world) hosts(labels ...string) {
	for _, label := range labels {
		w.addNode(fmt.Sprint("h", len(w.nodes)), "/r0", res.Of(8192, 8), label)
	}
}

// want adds an application that asks for workers, and lets the scheduler act on that.
func (w *world) want(user string, count int32, gigabytes int64, partitions ...string) *app {
	a := w.addApp("root.a", user, 0)
	w.setAsks(a, rowsFor(model.AskKey{}, count, res.Of(gigabytes*1024, 1), partitions...), false, nil)
	w.follow(ample)
	return a
}

func TestLargeAsksDoNotTakeTurnsToBlockANode(t *testing.T) {
	w := newWorld(t, 0, tally{})
	w.configure(oneQueue(model.FIFO))
	w.hosts("")
	w.want("endless", 1, 4)
	w.want("ann", 1, 8)
	w.want("bob", 1, 8)
	small := w.want("cy", 1, 1)
	if !small.core.Waiting() {
		t.Fatal("no room was reserved")
	}
	w.now = w.now.Add(2*time.Minute + time.Second)
	if w.follow(ample); small.core.Waiting() {
		t.Errorf("the small ask still waits: %v", w.core.Waits(small.core, 1))
	}
}

func TestAskThatPrefersALabelWaitsItsTurnThere(t *testing.T) {
	w := newWorld(t, 0, tally{})
	w.configure(oneQueue(model.FIFO))
	w.setLabels(model.Label{Name: "spot", Exclusive: true})
	w.hosts("", "spot")
	first := w.want("ann", 1, 4, "spot")
	large := w.want("bob", 1, 8, "spot")
	w.want("cy", 2, 1, "spot", "")
	w.removeApp(first)
	if w.follow(ample); large.core.Waiting() {
		t.Errorf("the large ask was overtaken: %v", w.core.Waits(large.core, 1))
	}
}

func TestApplicationsThatHaveNotStartedDoNotShrinkUserLimits(t *testing.T) {
	w, config := newWorld(t, 0, tally{}), oneQueue(model.FIFO)
	config.Root.Children[0].Users.Least, config.Root.Children[0].MasterShare = 0.1, 0.1
	w.configure(config)
	w.hosts("")
	for _, user := range []string{"ann", "bob"} { // the AM limit admits only the first
		w.setAsks(w.addApp("root.a", user, 0), rowsFor(model.AskKey{RequestID: -1}, 1, res.Of(1024, 1)), true, nil)
	}
	held := w.addApp("root.a", "cy", 0)
	w.setAsks(held, rowsFor(model.AskKey{}, 1, res.Of(1024, 1)), false, nil)
	w.hold(held, true)
	w.follow(ample)
	if workers := w.want("ann", 7, 1); workers.core.Waiting() {
		t.Errorf("the only running user waits: %v", w.core.Waits(workers.core, 1))
	}
}

func TestGrantsPauseUntilCollected(t *testing.T) {
	w := newWorld(t, 0, tally{})
	w.configure(oneQueue(model.FIFO))
	w.addNode("h", "/r0", res.Of(1<<30, 1<<20), "")
	a := w.addApp("root.a", "ann", 0)
	w.setAsks(a, rowsFor(model.AskKey{}, sched.MaxUncollected+5, res.Of(512, 1)), false, nil)
	if grants, _ := w.core.Schedule(w.now, ample); len(grants) != sched.MaxUncollected {
		t.Fatalf("%d grants, want %d", len(grants), sched.MaxUncollected)
	}
	if cause := w.core.Waits(a.core, 1)[0].Cause; cause != model.WaitUncollected {
		t.Errorf("the rest wait for %v", cause)
	}
	w.core.Collected(a.core)
	if grants, _ := w.core.Schedule(w.now, ample); len(grants) != 5 {
		t.Errorf("%d grants after collection, want 5", len(grants))
	}
}
