package sched_test

import (
	"fmt"
	"math"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

// The audits hold whatever is decided, so they apply with preemption too. Those of a grant do their
// own arithmetic, in case the reference shares a misreading with the scheduler.

func describe(a *app, key model.AskKey, n model.NodeID) string {
	return fmt.Sprintf("app %d ask %v on %v", a.id, key, n)
}

func (c *container) String() string {
	return fmt.Sprintf("%v of app %d (%s in %s) on %v", c.size, c.app.id, c.app.user, c.app.leaf.Path, c.node.ID)
}

// auditGrant checks a container that is about to be booked.
func (w *world) auditGrant(c *container) {
	k, n := c.ask, c.node
	switch {
	case k.count <= 0 || k.app.held:
		w.t.Fatalf("%v: nothing should be granted to it", c)
	case n.suspended || k.rulesOut(n):
		w.t.Fatalf("%v: the node is ruled out", c)
	case !fits(w.need(c.size), n.size.Minus(w.sum(func(other *container) bool { return other.node == n }))):
		w.t.Fatalf("%v: the node has no room", c)
	case c.borrowed && (c.master || !k.wants("") || !w.lends(n.label)), !c.borrowed && !k.wants(n.label):
		w.t.Fatalf("%v: label %q is not for an ask of %q", c, n.label, k.partitions)
	case !c.borrowed:
		w.auditLimits(c)
	}
	w.noteGrant(c)
}

func (w *world) auditLimits(c *container) {
	label, leaf, need := c.node.label, c.app.leaf, w.need(c.size)
	total := w.capacity(label)
	allowed := w.allowances(label, total)
	held := func(chosen func(*container) bool) res.Vector {
		return w.sum(func(other *container) bool { return other.node.label == label && !w.onLoan(other) && chosen(other) })
	}
	if allowed[leaf].NoShare || !leaf.MayUse(label) {
		w.t.Fatalf("%v: its queue has no share of %q", c, label)
	}
	for q := leaf; q != nil; q = q.Parent {
		used := held(func(other *container) bool { return other.app.beneath(q) })
		for slot, most := range allowed[q].Maximum {
			if need[slot] > 0 && most < total[slot] && used[slot]+need[slot] > most {
				w.t.Fatalf("%v: %s has %v already, and a maximum of %v", c, q.Path, used, allowed[q].Maximum)
			}
		}
	}
	masters := held(func(other *container) bool { return other.app.leaf == leaf && other.master })
	if share := masterShare(leaf, label); c.master && share >= 0 && masters != (res.Vector{}) {
		left := total.Minus(held(func(other *container) bool { return other.app.leaf != leaf }))
		for slot, amount := range need {
			most := share * float64(max(allowed[leaf].Guaranteed[slot], min(allowed[leaf].Maximum[slot], left[slot])))
			if amount > 0 && float64(masters[slot]+amount-w.config.MinAllocation[slot]) > most+1e-3 {
				w.t.Fatalf("%v: AMs have %v already, and may have %v of resource %d", c, masters, most, slot)
			}
		}
	}
	part := func(amount res.Vector) (most float64) {
		for slot := range amount {
			if w.need(total)[slot] > 0 {
				most = max(most, float64(amount[slot])/float64(total[slot]))
			}
		}
		return most
	}
	ofLeaf := held(func(other *container) bool { return other.app.leaf == leaf })
	ofUser := part(held(func(other *container) bool { return other.app.leaf == leaf && other.app.user == c.app.user }))
	rules, guarantee := leaf.Config.Users, part(allowed[leaf].Guaranteed)
	ofUser /= userWeight(leaf, c.app.user) * (1 + 1e-6)
	if rules.Factor > 0 && ofUser > rules.Factor*guarantee {
		w.t.Fatalf("%v: its user is past the factor already", c)
	}
	whole := max(guarantee, part(ofLeaf.Plus(w.config.MinAllocation)))
	if rules.Least > 0 && rules.Least < 1 && ofUser > whole*rules.Least && ofUser > whole/w.activeWeight(leaf, label) {
		w.t.Fatalf("%v: its user is past its part of the leaf already", c)
	}
}

func (w *world) noteGrant(c *container) {
	k, leaf := c.ask, c.app.leaf
	w.seen["grants"]++
	w.seen.note("grants to an AM", c.master)
	w.seen.note("grants on loan", c.borrowed)
	w.seen.note("grants of a label", !c.borrowed && c.node.label != "")
	w.seen.note("grants of a second choice of label", !c.borrowed && slices.Index(k.partitions, c.node.label) > 0)
	w.seen.note("grants of a custom resource", c.size[gpu] > 0)
	w.seen.note("grants on a named host", c.closeness == namedHost)
	w.seen.note("grants on a named rack", c.closeness == namedRack)
	w.seen.note("grants away from the named places", c.closeness == elsewhere && len(k.places) > 0)
	w.seen.note("grants to a strict ask", k.strict)
	w.seen.note("grants despite a blacklist", len(c.app.blacklist) > 0)
	w.seen.note("grants on a strained node", c.node.strained)
	w.seen.note("grants on an avoided node", slices.Contains(k.avoid, c.node.ID))
	w.seen.note("grants in a created queue", leaf.Created)
	w.seen.note("grants in a nested queue", leaf.Parent.Parent != nil)
	w.seen.note("grants in a queue that packs", leaf.Config.Pack)
	w.seen.note("grants by weight", leaf.Parent.Config.ByWeight)
	w.seen.note("grants by queue priority", leaf.Parent.Config.ByPriority)
	w.seen.note("grants to a weighted user", userWeight(leaf, c.app.user) != 1)
}

// follow has the scheduler decide alone, and books its grants.
func (w *world) follow(budget int) (booked []*container, more bool) {
	grants, more := w.core.Schedule(w.now, budget)
	for _, h := range grants {
		k, n := h.Consumer.Owner.(*app).ask(h.Key()), h.Node.Owner.(*node)
		booked = append(booked, w.book(k, n, !k.wants(n.label)))
		w.link(booked[len(booked)-1], h)
	}
	return booked, more
}

func (w *world) link(c *container, h *sched.Holding) {
	if c.core, h.Owner = h, c; h.Charged != c.size || h.Master != c.master {
		w.t.Fatalf("%v was granted as %v, AM %v", c, h.Charged, h.Master)
	}
}

func (w *world) auditBooks() {
	for _, n := range w.nodes {
		if used := w.sum(func(c *container) bool { return c.node == n }); n.core.Used != used {
			w.t.Fatalf("node %v is said to hold %v, and holds %v", n.ID, n.core.Used, used)
		}
	}
	w.auditQueue(new(w.core.Status()), w.tree.Root)
}

func (w *world) auditQueue(got *model.QueueStatus, q *queues.Queue) {
	var used, pending res.Vector
	var containers, asked, apps int
	for _, c := range w.containers {
		if c.app.beneath(q) {
			used, containers = used.Plus(c.size), containers+1
		}
	}
	for _, a := range w.apps {
		if a.beneath(q) {
			apps++
			for _, k := range a.asks {
				pending, asked = pending.Plus(k.size.Times(int64(k.count))), asked+int(k.count)
			}
		}
	}
	have := [...]any{got.Path, got.Used, got.Containers, got.Pending, got.PendingContainers, got.Apps, len(got.Children)}
	if want := [...]any{q.Path, used, containers, pending, asked, apps, len(q.Children)}; have != want {
		w.t.Fatalf("path, use, containers, pending, asked, applications and children are\n%v, want\n%v", have, want)
	}
	for i, child := range q.Children {
		w.auditQueue(&got.Children[i], child)
	}
}

// auditWaits follows a Schedule that had budget to spare. Every ask has a true reason, and no node
// could take one unless it is being held for another.
func (w *world) auditWaits() {
	claims, claimed := w.core.Reserved()
	unknown := claims - len(w.reservations) // each holds room on some node, and perhaps under a queue's maximum
	surveys, idle := map[market]*survey{}, map[model.NodeID]bool{}
	for _, m := range w.markets() {
		v := w.survey(m)
		surveys[m] = v
		for _, k := range v.line() {
			if unknown > 0 && !m.loan && v.passesMaximum(k.app.leaf, v.need(k.size).Plus(claimed)) {
				continue
			}
			for _, n := range v.withRoom(k) {
				idle[n.ID] = true
			}
		}
	}
	if len(idle) > unknown {
		w.t.Fatalf("asks wait that would fit on %v, with %d claims", idle, claims)
	}
	for _, a := range w.apps {
		for _, wait := range w.core.Waits(a.core, 8) {
			v, k := surveys[market{wait.Label, false}], a.ask(wait.AskKey)
			limit := v.limit(k)
			switch wait.Cause {
			case model.WaitTurn:
				w.t.Fatalf("app %d ask %v is left waiting for its turn", a.id, wait.AskKey)
			case model.WaitNoShare, model.WaitMasterLimit, model.WaitUserLimit:
			case model.WaitQueueLimit:
				if unknown > 0 && v.passesMaximum(a.leaf, v.need(k.size).Plus(claimed)) {
					limit = wait.Cause
				}
			case model.WaitNoRoom, model.WaitLocality, model.WaitPlacement:
				if limit == model.WaitTurn || limit == model.WaitMasterLimit && wait.Cause == model.WaitNoRoom {
					limit = wait.Cause
				}
			default:
				limit = wait.Cause
			}
			if w.seen["waits: "+wait.Cause.String()]++; limit != wait.Cause {
				w.t.Fatalf("app %d ask %v waits for %v, want %v", a.id, wait.AskKey, wait.Cause, limit)
			}
		}
	}
}

const ample = math.MaxInt
