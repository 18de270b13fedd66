package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// account is one consumer in one lane.
type account struct {
	rank      rank[*account]
	consumer  *Consumer
	leaf      *branch
	tenant    *tenant
	readyBids heap[*bid]

	used, masterUsed res.Vector
	holdings         int
	forWorkers       bool // it has had a bid that was not for an AM
	seat             seat[*account]
	planned          res.Vector // what preemption is about to give it, less what it is about to take
}

func (c *Consumer) account(l *lane) *account {
	for _, acc := range c.accounts {
		if acc.leaf.lane == l {
			return acc
		}
	}
	acc := &account{consumer: c}
	acc.rank, acc.seat.owner = rank[*account]{tie: c.serial, owner: acc}, acc
	c.accounts = append(c.accounts, acc)
	acc.join(l.branch(c.queue))
	return acc
}

// join and leave move an account that has no bids, with what it holds.
func (acc *account) join(leaf *branch) {
	acc.leaf, acc.tenant = leaf, leaf.enrol(acc.consumer.user)
	leaf.accounts.set(&acc.seat, true)
	acc.chargeAbove(&acc.used, &acc.masterUsed, acc.holdings, false)
}

func (acc *account) leave() {
	var none res.Vector
	acc.chargeAbove(new(none.Minus(acc.used)), new(none.Minus(acc.masterUsed)), -acc.holdings, true)
	acc.leaf.accounts.set(&acc.seat, false)
	acc.leaf.withdraw(acc.tenant)
}

// charge adds to what the account holds. The amount and count are negative for a release.
func (acc *account) charge(amount *res.Vector, count int, master, fell bool) {
	acc.used.Add(amount)
	acc.holdings += count
	var ofMasters *res.Vector
	if master {
		ofMasters = amount
		acc.masterUsed.Add(amount)
	}
	acc.chargeAbove(amount, ofMasters, count, fell)
}

func (acc *account) chargeAbove(amount, ofMasters *res.Vector, count int, fell bool) {
	acc.tenant.used.Add(amount)
	acc.leaf.charge(amount, ofMasters, count, fell)
	acc.leaf.lane.released = acc.leaf.lane.released || fell
	acc.rerank()
	acc.requeue()
}

func (acc *account) rerank() {
	if leaf := acc.leaf; leaf.config.Order == model.Fair {
		acc.rank.key = leaf.lane.share(&acc.used, leaf.config.ByMemory)
	} else {
		acc.rank.key = -float64(acc.consumer.priority)
	}
}

func (acc *account) ready() bool { return len(acc.readyBids) > 0 && !acc.consumer.paused() }

func (acc *account) requeue() {
	acc.leaf.readyAccounts.set(&acc.rank, acc.ready())
	acc.leaf.rank.want(&acc.rank.wants)
	acc.leaf.requeue()
}
