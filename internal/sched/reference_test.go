package sched_test

import (
	"slices"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// The reference is docs/scheduling.md done the slow way. For every decision it adds up what is in
// use, sorts all the asks and tries every node. Between decisions it remembers only what the rules
// themselves speak of: reservations, whose turn it is among nodes, when a wait began, and the idler resource.

// decide makes the grants that Schedule should. A step of the budget is a grant, a reservation, or
// finding the head overdue; a grant of reserved room is free.
func (w *world) decide(budget int) (grants []*container, more bool) {
	w.noteIdlers()
	before := len(w.containers)
	for {
		had := len(w.containers)
		for _, m := range w.markets() {
			w.tendReservations(m)
		}
		for _, m := range w.markets() {
			for w.step(m, false) {
				if budget--; budget <= 0 {
					return w.containers[before:], true
				}
			}
		}
		if len(w.containers) == had || len(w.labels) == 0 {
			return w.containers[before:], false
		}
	}
}

// market is the nodes of one label, as offered to those who asked for it or, on loan, to those who did not.
type market struct {
	label string
	loan  bool
}

func (w *world) markets() []market {
	all := []market{{}}
	for _, label := range w.labels {
		all = append(all, market{label.Name, false})
	}
	for _, label := range w.labels {
		if !label.Exclusive {
			all = append(all, market{label.Name, true})
		}
	}
	return all
}

func (k *ask) buysIn(m market) bool {
	if m.loan {
		return k.wants("") && !k.master
	}
	return k.wants(m.label)
}

// marketsOf lists an ask's markets, the one that it likes best first.
func (w *world) marketsOf(k *ask) (all []market) {
	for _, label := range k.partitions {
		all = append(all, market{label, false})
	}
	for _, m := range w.markets() {
		if k.buysIn(m) && !slices.Contains(all, m) {
			all = append(all, m)
		}
	}
	return all
}

func (w *world) step(m market, referred bool) bool {
	if !slices.ContainsFunc(w.apps, func(a *app) bool { return slices.ContainsFunc(a.asks, func(k *ask) bool { return k.buysIn(m) }) }) {
		return false
	}
	v := w.survey(m)
	line := v.line()
	head := v.head(line)
	if head != nil && v.overdue(head) {
		if n := v.bestNode(head, false); n != nil {
			w.seen["the head was overdue"]++
			w.grant(head, n, m, referred)
			return true
		}
	}
	k, n := v.choose(line)
	if k == nil {
		return false
	}
	if head != nil && k != head && v.passOver(head) || m.loan && w.reserveForOwners(m.label) {
		return true
	}
	w.grant(k, n, m, referred)
	return true
}

func (v *survey) head(line []*ask) *ask {
	for _, k := range line {
		if !v.loan && (v.mayGather(k) || v.bestNode(k, false) != nil) {
			return k
		}
	}
	return nil
}

func (v *survey) choose(line []*ask) (*ask, *node) {
	for _, choosy := range []bool{true, false} {
		for _, k := range line {
			if n := v.bestNode(k, choosy); n != nil {
				v.seen.note("packing chose another node", choosy && n != v.bestNode(k, false))
				v.seen.note("no node matched", !v.matches(k, n))
				return k, n
			}
		}
	}
	return nil, nil
}

func (v *survey) overdue(k *ask) bool {
	since, passed := k.passedOver[v.label]
	return passed && v.now.Since(since) >= v.config.Packing.Wait
}

// passOver reports whether overtaking the head has changed something, so that the choice is made again.
func (v *survey) passOver(head *ask) bool {
	if v.bestNode(head, false) == nil {
		return v.reserve(head)
	}
	v.seen["the head was passed over"]++
	if _, passed := head.passedOver[v.label]; !passed {
		head.passedOver[v.label] = v.now
	}
	return v.overdue(head)
}

// reserveForOwners keeps borrowers from overtaking, for ever, those who asked for the label.
func (w *world) reserveForOwners(label string) bool {
	v := w.survey(market{label, false})
	head := v.head(v.line())
	reserved := head != nil && v.bestNode(head, false) == nil && v.reserve(head)
	w.seen.note("room was reserved from borrowers", reserved)
	return reserved
}

// grant gives the ask the node, unless a partition that it likes better has one too. Then that
// partition takes the step, for whoever is next there; but no step is referred twice.
func (w *world) grant(k *ask, n *node, m market, referred bool) {
	markets := w.marketsOf(k)
	for _, better := range markets[:slices.Index(markets, m)] {
		v := w.survey(better)
		if there := v.bestNode(k, false); there != nil && v.limit(k) == model.WaitTurn {
			w.seen["a preferred label had room"]++
			if !referred && w.step(better, true) {
				return
			}
			n, m = there, better
			break
		}
	}
	w.award(k, n, m)
}

func (w *world) award(k *ask, n *node, m market) {
	if !m.loan {
		delete(k.passedOver, m.label)
	}
	w.book(k, n, m.loan)
}

// couldHold lists the nodes on which the ask would fit beside the AMs.
func (v *survey) couldHold(k *ask) []*node {
	return slices.DeleteFunc(v.acceptable(k), func(n *node) bool { return !fits(v.need(k.size), *v.besideMasters[n]) })
}

func (v *survey) mayGather(k *ask) bool {
	_, racks := v.holdsOut(k)
	return v.now >= max(racks, k.restUntil) && len(v.couldHold(k)) > 0
}

// reserve holds room for the ask on the node that lacks least, of the 32 emptiest.
func (v *survey) reserve(k *ask) bool {
	var taken []*node
	for _, r := range v.reservations {
		if r.node.label == v.label {
			taken = append(taken, r.node)
		}
	}
	if len(taken) >= max(1, len(v.pool)/50) || len(v.reservationsOf(k)) >= int(k.count) {
		return false
	}
	candidates := slices.DeleteFunc(v.couldHold(k), func(n *node) bool { return slices.Contains(taken, n) || v.now < n.restUntil })
	if len(candidates) == 0 {
		return false
	}
	slices.SortFunc(candidates, func(a, b *node) int { return v.compareNodes(a, b, false) })
	lacks := func(n *node) float64 { return v.share(k.size.Minus(*v.free[n]), false) }
	best := candidates[0]
	for _, n := range candidates[:min(len(candidates), 32)] {
		if lacks(n) < lacks(best) {
			best = n
		}
	}
	v.seen["room was reserved"]++
	v.seen.note("two nodes were reserved", len(taken) > 0)
	v.reservations, best.changed = append(v.reservations, &reservation{k, best, v.now}), v.next()
	return true
}

func (w *world) tendReservations(m market) {
	for _, r := range slices.Clone(w.reservations) {
		if m != (market{r.node.label, false}) || !slices.Contains(w.reservations, r) {
			continue
		}
		k, n, v := r.ask, r.node, w.survey(m)
		used := w.sum(func(c *container) bool { return c.node == n })
		switch patience := max(k.patience, 2*time.Minute); {
		case k.app.held || v.limit(k) != model.WaitTurn || !slices.Contains(v.couldHold(k), n):
			w.unreserve(r)
		case fits(w.need(k.size), n.size.Minus(used)):
			w.seen["reserved room was granted"]++
			w.unreserve(r)
			k.patience = 0
			w.award(k, n, m)
		case w.now.Since(max(r.since, n.lastRelease)) > patience:
			w.seen["a reservation was given up"]++
			w.unreserve(r)
			k.patience, k.restUntil, n.restUntil = 2*patience, w.now.Add(time.Minute), w.now.Add(time.Minute)
		}
	}
}

// obstacleToResize is what should keep a container from taking a new size, or WaitTurn.
func (w *world) obstacleToResize(c *container, size res.Vector) model.Cause {
	gain, v := w.need(size.Minus(c.size)).Max(res.Vector{}), w.survey(market{c.node.label, w.onLoan(c)})
	if gain == (res.Vector{}) {
		return model.WaitTurn
	}
	if cause := v.limitOnGain(c.app, gain, c.master); cause != model.WaitTurn {
		return cause
	}
	if c.node.suspended || !fits(gain, *v.free[c.node]) {
		return model.WaitNoRoom
	}
	return model.WaitTurn
}
