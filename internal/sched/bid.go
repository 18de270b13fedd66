package sched

import (
	"slices"

	"bobbin/internal/model"
)

// bid is one ask in one lane.
type bid struct {
	rank    rank[*bid]
	ask     *ask
	lane    *lane
	account *account
	shape   *shape
	choice  int  // its index among the ask's bids
	active  bool // it counts its user among those who share the leaf

	parked     *lot
	parkedSeat seat[*bid]
	asideSeat  seat[*bid]
	vigil      *vigil // nil until it is first set aside

	passedOver model.Time // since when better matches have been overtaking it at the head
	gatherable int64      // the pool's generation in which some node was last seen to be large enough
}

var defaultPartition = []string{""}

func (s *Scheduler) openBids(a *ask) {
	partitions := a.partitions
	if len(partitions) == 0 {
		partitions = defaultPartition
	}
	a.bids = make([]bid, 0, len(partitions)+len(s.lanes)-len(s.pools))
	for _, label := range partitions {
		if p := s.pools[label]; p != nil {
			a.bids = append(a.bids, bid{lane: p.own})
		}
	}
	// An AM on borrowed room would take its application with it when the owners came back.
	if !a.master && slices.Contains(partitions, "") {
		for _, l := range s.lanes[len(s.pools):] {
			a.bids = append(a.bids, bid{lane: l})
		}
	}
	for i := range a.bids {
		b := &a.bids[i]
		b.ask, b.choice, b.account = a, i, a.consumer.account(b.lane)
		b.account.forWorkers = b.account.forWorkers || !a.master
		b.shape = b.lane.wantShape(s.counted(a.allotment.Charged))
		b.rank = rank[*bid]{key: float64(a.key.Priority), tie: a.key.RequestID, owner: b}
		b.parkedSeat.owner, b.asideSeat.owner = b, b
		b.account.leaf.bids++
		b.activate(!a.master && !a.consumer.held)
		b.stand()
	}
}

func (s *Scheduler) closeBids(a *ask) {
	for len(a.claims) > 0 {
		a.claims[0].drop()
	}
	for i := range a.bids {
		b := &a.bids[i]
		b.leaveLots()
		b.account.readyBids.set(&b.rank, false)
		if len(b.account.readyBids) == 0 {
			b.account.requeue()
		}
		b.account.leaf.bids--
		b.activate(false)
		b.lane.dropShape(b.shape)
	}
	a.bids = nil
}

// stand puts a bid in line, for both passes.
func (b *bid) stand() {
	b.leaveLots()
	for p := range passes {
		b.rank.wants[p].set(b.shape.bit, true)
	}
	b.account.readyBids.set(&b.rank, true)
	b.account.rank.want(&b.rank.wants)
	b.account.requeue()
}

// sit takes it out of line.
func (b *bid) sit() {
	b.account.readyBids.set(&b.rank, false)
	b.account.requeue()
}

func (b *bid) leaveLots() {
	if b.parked != nil {
		b.parked.bids.set(&b.parkedSeat, false)
		b.parked = nil
	}
	b.leaveAside()
}

// retry has the ask looked at afresh, after a change of its own that may let it pass.
func (a *ask) retry() {
	for i := range a.bids {
		b := &a.bids[i]
		if b.gatherable = 0; b.asideSeat.at != 0 {
			b.stand()
		}
	}
}
