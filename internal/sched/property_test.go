package sched_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"bobbin/internal/res"
)

var seeds = flag.Uint64("seeds", 32, "how many seeded worlds each property is tested on")

// eachSeed runs a property, and fails unless all the expected things happened in some world.
// To repeat a failure, name its seed: go test ./internal/sched -run Reference/^7$ -seeds 8
func eachSeed(t *testing.T, property func(w *world, seed uint64), expected ...string) {
	t.Parallel()
	seen, ran := tally{}, uint64(0)
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ran++
			property(newWorld(t, seed, seen), seed)
		})
	}
	if t.Failed() || ran < *seeds {
		return
	}
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%8d  %s", seen[what], what)
	}
	for _, what := range expected {
		if seen[what] == 0 {
			t.Errorf("no world had this: %s", what)
		}
	}
}

var everyRule = []string{
	"grants to an AM", "grants on loan", "grants of a label", "grants of a second choice of label", "grants of a custom resource",
	"grants on a named host", "grants on a named rack", "grants away from the named places", "grants to a strict ask",
	"grants despite a blacklist", "grants on a strained node", "grants on an avoided node", "grants in a created queue",
	"grants in a nested queue", "grants in a queue that packs", "grants by weight", "grants by queue priority", "grants to a weighted user",
	"waits: no_room", "waits: no_share", "waits: queue_limit", "waits: am_limit", "waits: user_limit", "waits: running_limit",
	"waits: locality", "waits: placement", "more than 256 shapes", "reconfigurations", "resizes",
}

// TestDecisionsMatchTheReference compares every grant (application, ask, node and size) in order,
// where a budget of one step runs out, the number and size of the reservations, and what stops a resize.
//
// Not compared are preemption, which has properties of its own; the choice of host for an ask
// that names more than 32 places, where the scheduler settles for the best so far; where
// a larger budget runs out, since long searches count as several steps; and the pause at
// MaxUncollected, which no world is large enough to reach.
func TestDecisionsMatchTheReference(t *testing.T) {
	eachSeed(t, func(w *world, seed uint64) {
		g := newChaos(w, seed, false)
		g.predicted = true
		for turn := range g.turns {
			for range 1 + w.rand.IntN(4) {
				g.act()
			}
			if more := w.compare(turn, oneOf(w.rand, 1, 1, ample, ample, ample, ample)); !more {
				w.auditWaits()
			}
			w.auditBooks()
		}
	}, append([]string{
		"packing chose another node", "no node matched", "the head was passed over", "the head was overdue", "a preferred label had room",
		"room was reserved", "two nodes were reserved", "reserved room was granted", "a reservation was given up", "the budget ran out",
		"room was reserved from borrowers",
	}, everyRule...)...)
}

func (w *world) compare(turn, budget int) (more bool) {
	grants, more := w.core.Schedule(w.now, budget)
	expected, expectMore := w.decide(budget)
	var got, want []string
	for _, h := range grants {
		got = append(got, describe(h.Consumer.Owner.(*app), h.Key(), h.Node.ID))
	}
	for _, c := range expected {
		want = append(want, describe(c.app, c.ask.AskKey, c.node.ID))
	}
	if !slices.Equal(got, want) || more != expectMore {
		w.t.Fatalf("turn %d: the scheduler and the reference grant\n%q, more %v\n%q, more %v", turn, got, more, want, expectMore)
	}
	for i, c := range expected {
		w.link(c, grants[i])
	}
	var reserved res.Vector
	for _, r := range w.reservations {
		reserved = reserved.Plus(w.need(r.ask.size))
	}
	if count, size := w.core.Reserved(); count != len(w.reservations) || size != reserved {
		w.t.Fatalf("turn %d: %d reservations of %v, want %d of %v", turn, count, size, len(w.reservations), reserved)
	}
	w.seen.note("the budget ran out", more)
	return more
}
