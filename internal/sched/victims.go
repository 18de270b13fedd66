package sched

import (
	"cmp"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// search looks for the node on which room for one container of a bid costs least.
type search struct {
	*planner
	bid *bid
	// Whose containers may be taken: borrowers', other queues', and those of the bid's own queue.
	borrowed, between, within bool
	// If a queue's maximum stands in the way too, victims must come from beneath it, and make up queueRoom as well.
	beneath   *branch
	queueRoom res.Vector
}

func (p *planner) newSearch(b *bid, within bool) *search {
	leaf, need := b.account.leaf, &b.shape.need
	s := &search{planner: p, bid: b, within: within, borrowed: p.s.config.Preemption.Between, queueRoom: *need}
	// Nobody is taken past what it is owed, so nobody who gains is then a victim, and nothing goes to and fro.
	s.between = s.borrowed && !exceeds(p.share(new(leaf.expected().Plus(*need)), false), leaf.outlook.owed)
	s.borrowed = s.borrowed && p.pool.lent != nil
	for q := leaf; q != nil; q = q.parent {
		if q.Capped && !q.allows(new(need.Plus(q.outlook.planned)), preemptor) {
			s.beneath, s.queueRoom = cmp.Or(s.beneath, q), s.queueRoom.Min(q.room().Minus(q.outlook.planned))
		}
	}
	return s
}

func (b *branch) expected() res.Vector { return b.used.Plus(b.outlook.planned) }

// cost is what a set of victims loses. Any number of workers is cheaper than one AM.
type cost struct {
	masters int
	work    float64
}

func (s *search) run() (best *Node, victims []*Holding) {
	if !s.borrowed && !s.between && !s.within {
		return nil, nil
	}
	var least cost
	nodes := s.pool.nodes
	for i, found := 0, 0; i < len(nodes) && found < nodesCompared && s.steps > 0; i++ {
		s.pool.cursor = (s.pool.cursor + 1) % len(nodes)
		n := nodes[s.pool.cursor].owner
		s.steps -= 1 + len(n.holdings)
		if at, admitted := s.admits(s.bid, n); !admitted || s.bid.ask.placeIsClaimed(n, at) {
			continue
		}
		chosen, enough := s.victimsOn(n)
		if !enough || s.shrinkUserLimit(chosen) {
			continue
		}
		price := s.costOf(chosen)
		if best == nil || price.masters < least.masters || price.masters == least.masters && price.work < least.work {
			best, victims, least = n, chosen, price
		}
		if price.masters == 0 { // an AM is taken only once every node has been tried
			found++
		}
	}
	return best, victims
}

// placeIsClaimed reports whether the ask's claims will use up the row without which it refuses the node.
func (a *ask) placeIsClaimed(n *Node, at level) bool {
	row := a.places.byName[n.Rack]
	if at == anywhere || !a.places.strict && (row == nil || !row.strict) {
		return false
	}
	if at == onHost {
		row = a.places.byName[n.ID.Host]
	}
	left := row.count
	for _, c := range a.claims {
		if c.preempting && (c.node.ID.Host == row.name || c.node.Rack == row.name) {
			left--
		}
	}
	return left <= 0
}

// shrinkUserLimit reports whether the asker's user would be past its limit once the victims had
// left, as that limit falls with the leaf's use.
func (s *search) shrinkUserLimit(victims []*Holding) bool {
	leaf, t := s.bid.account.leaf, s.bid.account.tenant
	if !s.within || !leaf.sharesAmongUsers() {
		return false
	}
	for _, h := range victims {
		h.leave()
	}
	over := leaf.overUserLimit(t, &t.used)
	for _, h := range victims {
		h.enter()
	}
	return over
}

func (s *search) costOf(victims []*Holding) (c cost) {
	for _, h := range victims {
		if h.Master {
			c.masters++
		}
		c.work += float64(s.share(&h.Charged, false) * float64(s.s.now-h.Since+1))
	}
	return c
}

// victimsOn returns the containers to take on a node, and whether they make enough room.
func (s *search) victimsOn(n *Node) (chosen []*Holding, enough bool) {
	need, room := &s.bid.shape.need, n.outlook().Min(s.queueRoom)
	candidates := make([]*Holding, 0, len(n.holdings))
	for _, h := range n.holdings {
		if s.mayTake(h, nil) {
			candidates = append(candidates, h)
		}
	}
	slices.SortFunc(candidates, func(a, b *Holding) int {
		return cmp.Or(cmp.Compare(a.standing(), b.standing()), cmp.Compare(b.Since, a.Since), cmp.Compare(b.serial, a.serial))
	})
	for _, h := range candidates {
		if need.FitsIn(&room) {
			break
		}
		if s.mayTake(h, chosen) {
			chosen = append(chosen, h)
			room.Add(&h.Charged)
		}
	}
	if !need.FitsIn(&room) {
		return nil, false
	}
	// A small one that was chosen early may turn out not to be needed beside a large one.
	for i, h := range slices.Backward(chosen) {
		if without := room.Minus(h.Charged); need.FitsIn(&without) {
			chosen, room = slices.Delete(chosen, i, i+1), without
		}
	}
	return chosen, true
}

// standing is the order in which containers are taken: borrowers, workers, AMs.
func (h *Holding) standing() int {
	switch {
	case h.account.leaf.lane.lending:
		return 0
	case !h.Master:
		return 1
	}
	return 2
}

// mayTake reports whether a container may be taken as well as those already chosen.
func (s *search) mayTake(h *Holding, chosen []*Holding) bool {
	victim, asker := h.account, s.bid.account
	less := func(from res.Vector, counts func(*account) bool) *res.Vector {
		for _, other := range chosen {
			if counts(other.account) {
				from.Sub(&other.Charged)
			}
		}
		return &from
	}
	switch leaf := victim.leaf; {
	case h.claim != nil || h.Consumer == asker.consumer || s.beneath != nil && !leaf.beneath(s.beneath):
		return false
	case leaf.lane.lending:
		return s.borrowed
	case leaf != asker.leaf:
		return s.between && !leaf.config.Preemption.Exempt &&
			exceeds(s.share(less(judgedUse(leaf.used, leaf.outlook.planned), func(acc *account) bool { return acc.leaf == leaf }), false), leaf.outlook.ideal)
	case !s.within || h.Master:
		return false
	}
	return s.yields(h,
		less(judgedUse(victim.used, victim.planned), func(acc *account) bool { return acc == victim }),
		less(judgedUse(victim.tenant.used, victim.tenant.planned), func(acc *account) bool { return acc.tenant == victim.tenant }))
}

// judgedUse is what a victim is judged by: its planned losses count, but not gains that may come to nothing.
func judgedUse(used, planned res.Vector) res.Vector { return used.Plus(planned.Min(res.Vector{})) }

// yields reports whether one application of a leaf must give a container to another. appUsed and
// userUsed are what its holder would have until then.
func (s *search) yields(h *Holding, appUsed, userUsed *res.Vector) bool {
	victim, asker, need := h.account, s.bid.account, s.bid.shape.need
	leaf := asker.leaf
	if victim.tenant != asker.tenant && leaf.sharesAmongUsers() {
		// Between users, only one who is over the limit gives, and only to one who stays under it.
		return leaf.overUserLimit(victim.tenant, userUsed) && !leaf.overUserLimit(asker.tenant, new(asker.tenant.used.Plus(asker.tenant.planned).Plus(need)))
	}
	if leaf.config.Order == model.FIFO {
		return victim.consumer.priority < asker.consumer.priority
	}
	byMemory := leaf.config.ByMemory
	return !exceeds(s.share(new(asker.used.Plus(asker.planned).Plus(need)), byMemory), s.share(new(appUsed.Minus(h.Charged)), byMemory))
}
