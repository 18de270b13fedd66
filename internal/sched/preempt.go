package sched

import (
	"cmp"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Preempt returns the holdings whose notice has run out, for the caller to end. Whenever a round is
// due it then gives notice to more, for asks that are owed room.
func (s *Scheduler) Preempt(now model.Time) (due []*Holding) {
	config := &s.config.Preemption
	if s.now = now; !config.Between && !config.Within {
		return nil
	}
	for _, l := range s.lanes {
		for _, c := range l.ripeClaims() {
			due = append(due, c.victims...)
		}
	}
	if len(due) == 0 && now >= s.nextPlan {
		s.nextPlan = now.Add(config.Every)
		for _, l := range s.lanes[:len(s.pools)] {
			l.plan()
		}
	}
	return due
}

// ripeClaims returns the preemptions whose notice has run out. Limits may have filled up meanwhile,
// so it rehearses each in the queues' books, and drops those that would kill for nothing.
func (l *lane) ripeClaims() (ripe []*claim) {
	for _, c := range l.claims {
		if len(c.victims) == 0 || l.s.now.Since(c.since) < l.s.config.Preemption.Notice {
			continue
		}
		l.settle()
		b := c.bid
		c.eachVictim((*Holding).leave)
		if _, admitted := l.admits(b, c.node); admitted && !b.ask.consumer.paused() && l.limitFor(b, preemptor).cause == model.WaitTurn && c.enough() {
			b.account.charge(&c.need, 1, b.ask.master, false)
			ripe = append(ripe, c)
		} else {
			c.eachVictim((*Holding).enter)
			c.drop()
		}
	}
	for _, c := range ripe {
		c.bid.account.charge(new(res.Vector{}.Minus(c.need)), -1, c.bid.ask.master, true)
		c.eachVictim((*Holding).enter)
	}
	return ripe
}

func (c *claim) eachVictim(visit func(*Holding)) {
	for _, h := range c.victims {
		visit(h)
	}
}

// enough reports whether a preemption will have its room. It may have counted on another's victims, who were reprieved.
func (c *claim) enough() bool { return c.need.FitsIn(new(c.node.outlook().Plus(c.need))) }

// Doomed lists the consumer's holdings that are under notice.
func (c *Consumer) Doomed() []*Holding {
	var all []*Holding
	for _, seat := range c.doomed {
		all = append(all, seat.owner)
	}
	return all
}

func (h *Holding) doom(c *claim) {
	h.claim, h.doomedSeat.owner, c.victims = c, h, append(c.victims, h)
	h.Consumer.doomed.set(&h.doomedSeat, true)
}

func (h *Holding) pardon() {
	if h.claim != nil {
		h.claim.victims = slices.DeleteFunc(h.claim.victims, func(other *Holding) bool { return other == h })
		h.Consumer.doomed.set(&h.doomedSeat, false)
		h.claim = nil
	}
}

func (n *Node) awaitsVictims() bool {
	return slices.ContainsFunc(n.claims, func(c *claim) bool { return len(c.victims) > 0 })
}

// outlook is what a node will have free once its victims have gone and its preemptions are granted.
func (n *Node) outlook() res.Vector {
	free := n.Capacity.Minus(n.Used)
	for _, c := range n.claims {
		if c.preempting {
			free.Sub(&c.need)
			for _, h := range c.victims {
				free.Add(&h.Charged)
			}
		}
	}
	return free
}

// planSteps bounds one round's search for victims to some tens of milliseconds, on any cluster.
const planSteps = 1 << 20

// planner is one round of preemption in one lane.
type planner struct {
	*lane
	steps    int
	claimed  float64 // of the pool, in this round
	surplus  bool    // some other queue's containers could be taken
	hopeless map[hope]bool
}

// hope is what a failed search rules out for the rest of the round.
type hope struct {
	account *account
	shape   *shape
}

func (l *lane) plan() {
	l.settle()
	config := &l.s.config.Preemption
	used := l.root.used
	if l.pool.lent != nil {
		used.Add(&l.pool.lent.root.used)
	}
	p := planner{lane: l, steps: planSteps, hopeless: map[hope]bool{}, surplus: used != l.root.used}
	leaves := p.survey()
	if len(l.shapes) == 0 || l.share(&used, false) < config.AboveUse {
		return
	}
	slices.SortStableFunc(leaves, func(a, b *branch) int { return cmp.Compare(a.outlook.fill, b.outlook.fill) })
	for _, leaf := range leaves {
		within := config.Within && !leaf.config.Preemption.ExemptWithin && len(leaf.accounts) > 1
		if !within && (!config.Between || !p.surplus) {
			continue
		}
		for _, b := range leaf.bidsInOrder() {
			for p.steps > 0 && (p.claimed == 0 || p.claimed < config.PerRound) && p.claimFor(b, within) {
			}
		}
	}
}

func (b *branch) bidsInOrder() (bids []*bid) {
	for _, seat := range b.accounts {
		seat.owner.eachBid(func(each *bid) { bids = append(bids, each) })
	}
	slices.SortFunc(bids, func(x, y *bid) int {
		if x.account != y.account && x.account.rank.before(&y.account.rank) || x.account == y.account && x.rank.before(&y.rank) {
			return -1
		}
		return 1
	})
	return bids
}

// eachBid visits the bids of an account that may be granted anything.
func (acc *account) eachBid(visit func(*bid)) {
	for i := 0; i < len(acc.consumer.wanting) && !acc.consumer.paused(); i++ {
		bids := acc.consumer.wanting[i].owner.bids
		for j := range bids {
			if bids[j].account == acc {
				visit(&bids[j])
			}
		}
	}
}

// claimFor gives notice for one more container of the bid, and reports whether it did.
func (p *planner) claimFor(b *bid, within bool) bool {
	a, key := b.ask, hope{b.account, b.shape}
	preempting := 0
	for _, c := range a.claims {
		if c.preempting {
			preempting++
		}
	}
	p.steps -= 1 + len(a.claims)
	if preempting >= int(a.count) || p.hopeless[key] || !p.wouldServe(b) {
		return false
	}
	search := p.newSearch(b, within)
	if search.beneath == nil && p.place(b, anyNode).node != nil {
		return false // the next turn grants it
	}
	n, victims := search.run()
	if n == nil {
		p.hopeless[key] = !a.places.strict // its other asks may go where this one may not
		return false
	}
	for _, c := range slices.Clone(n.claims) {
		if !c.preempting {
			c.drop()
		}
	}
	c := p.addClaim(b, n, true)
	for _, h := range victims {
		h.doom(c)
	}
	c.count()
	a.trimClaims()
	p.claimed += p.share(&c.need, false)
	return true
}

// wouldServe reports whether the bid would be granted if it had the room, and all that has been claimed for it.
func (p *planner) wouldServe(b *bid) bool {
	leaf, t := b.account.leaf, b.account.tenant
	if _, racks := p.waits(b.ask); p.s.now < racks || p.limitOn(b).cause == model.WaitNoShare {
		return false
	}
	return !leaf.overUserLimit(t, new(t.used.Plus(t.planned))) && (!b.ask.master || leaf.admitsMaster(new(b.shape.need.Plus(leaf.outlook.masters))))
}

// count enters a preemption in the plans of those who gain and lose by it.
func (c *claim) count() {
	c.bid.account.expect(c.need)
	if c.bid.ask.master {
		c.bid.account.leaf.outlook.masters.Add(&c.need)
	}
	for _, h := range c.victims {
		if !h.account.leaf.lane.lending {
			h.account.expect(res.Vector{}.Minus(h.Charged))
		}
	}
}

func (acc *account) expect(change res.Vector) {
	acc.planned.Add(&change)
	acc.tenant.planned.Add(&change)
	for b := acc.leaf; b != nil; b = b.parent {
		b.outlook.planned.Add(&change)
	}
}
