package sched

import (
	"math"
	"slices"

	"bobbin/internal/res"
)

// tenant is one user in one leaf and lane.
type tenant struct {
	used     res.Vector
	planned  res.Vector // as an account's
	name     string
	weight   int64 // in thousandths, so that sums do not depend on their order
	accounts int
	bids     int // active ones
	over     lot
	overSeat seat[*tenant]
}

// tenancy is a leaf's users.
type tenancy struct {
	tenants      map[string]*tenant
	activeWeight int64 // of those who want workers
	overUsers    roster[*tenant]
}

const fullWeight = 1000

func (b *branch) enrol(user string) *tenant {
	t := b.tenants[user]
	if t == nil {
		if b.tenants == nil {
			b.tenants = map[string]*tenant{}
		}
		t = &tenant{name: user, weight: fullWeight}
		if weight, own := b.config.Users.Weights[user]; own {
			t.weight = int64(math.Round(weight * fullWeight))
		}
		t.overSeat.owner, b.tenants[user] = t, t
	}
	t.accounts++
	return t
}

func (b *branch) withdraw(t *tenant) {
	if t.accounts--; t.accounts == 0 {
		b.overUsers.set(&t.overSeat, false)
		delete(b.tenants, t.name)
	}
}

// activate says whether a bid makes its user one of those among whom the leaf is divided. An application
// that has not started must not: it may be waiting for the end of one whose limit it would shrink.
func (b *bid) activate(active bool) {
	leaf, t := b.account.leaf, b.account.tenant
	switch {
	case active && !b.active:
		if t.bids++; t.bids == 1 {
			leaf.activeWeight += t.weight
		}
	case !active && b.active:
		if t.bids--; t.bids == 0 {
			leaf.activeWeight -= t.weight
			leaf.noteLoosened()
		}
	}
	b.active = active
}

func (b *branch) sharesAmongUsers() bool { return b.config.Users.Least > 0 && b.config.Users.Least < 1 }

// userCeiling is the most that a user may ever have of the pool, from the user limit factor.
func (b *branch) userCeiling(t *tenant) float64 {
	if b.config.Users.Factor <= 0 {
		return math.Inf(1)
	}
	return b.guaranteedShare * b.config.Users.Factor * (float64(t.weight) / fullWeight)
}

// userLimit is the most that a user may have now. As in the Capacity Scheduler, the leaf's
// guarantee, or its use once that is more, is divided among the users who want workers.
func (b *branch) userLimit(t *tenant) float64 {
	most := b.userCeiling(t)
	if !b.sharesAmongUsers() {
		return most
	}
	l, whole := b.lane, b.guaranteedShare
	if l.share(&b.used, false) >= whole {
		whole = l.share(new(b.used.Plus(l.s.config.MinAllocation)), false)
	}
	weight := float64(t.weight)
	return min(most, whole*max(b.config.Users.Least*(weight/fullWeight), weight/float64(max(b.activeWeight, t.weight, 1))))
}

// overUserLimit stops a user only once it is past its limit, as the Capacity Scheduler does, so that one container always starts.
func (b *branch) overUserLimit(t *tenant, used *res.Vector) bool {
	if b.config.Users.Factor <= 0 && !b.sharesAmongUsers() {
		return false
	}
	return exceeds(b.lane.share(used, false), b.userLimit(t))
}

// exceeds compares shares that were rounded along different paths.
func exceeds(share, bound float64) bool { return share > bound*(1+1e-9) }

func (b *branch) wakeUsers() {
	for _, seat := range slices.Backward(b.overUsers) {
		if t := seat.owner; !b.overUserLimit(t, &t.used) {
			t.over.release(nil)
			b.overUsers.set(seat, false)
		}
	}
}
