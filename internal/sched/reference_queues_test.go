package sched_test

import (
	"cmp"
	"math"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// survey is one market, added up afresh. It serves for one decision.
type survey struct {
	*world
	market
	pool          []*node
	total         res.Vector
	allowed       map[*queues.Queue]*queues.Allowance
	free          map[*node]*res.Vector // less what is reserved
	besideMasters map[*node]*res.Vector
	held, masters map[*app]*res.Vector
}

func (w *world) survey(m market) *survey {
	v := &survey{
		world: w, market: m, total: w.capacity(m.label),
		free: map[*node]*res.Vector{}, besideMasters: map[*node]*res.Vector{},
		held: map[*app]*res.Vector{}, masters: map[*app]*res.Vector{},
	}
	if m.loan {
		v.allowed = w.allowances("", v.total)
	} else {
		v.allowed = w.allowances(m.label, v.total)
	}
	for _, n := range w.nodes {
		if n.label == m.label {
			v.pool, v.free[n], v.besideMasters[n] = append(v.pool, n), new(n.size), new(n.size)
		}
	}
	for _, r := range w.reservations {
		if r.node.label == m.label {
			v.free[r.node].Sub(new(w.need(r.ask.size)))
		}
	}
	for _, a := range w.apps {
		v.held[a], v.masters[a] = new(res.Vector), new(res.Vector)
	}
	for _, c := range w.containers {
		if c.node.label != m.label {
			continue
		}
		v.free[c.node].Sub(&c.size)
		if w.onLoan(c) == m.loan {
			v.held[c.app].Add(&c.size)
		}
		if c.master {
			v.besideMasters[c.node].Sub(&c.size)
			v.masters[c.app].Add(&c.size)
		}
	}
	return v
}

// beneath adds up what the applications of a queue have.
func (v *survey) beneath(q *queues.Queue, amounts map[*app]*res.Vector) (total res.Vector) {
	for _, a := range v.apps {
		if a.beneath(q) {
			total.Add(amounts[a])
		}
	}
	return total
}

func (v *survey) share(amount res.Vector, byMemory bool) (share float64) {
	for slot, total := range v.need(v.total) {
		if total > 0 && (slot == res.Memory || !byMemory) {
			share = max(share, float64(amount[slot])/float64(total))
		}
	}
	return share
}

// line lists the asks that no limit holds, the most deserving first.
func (v *survey) line() []*ask {
	return slices.DeleteFunc(v.asksOf(v.tree.Root), func(k *ask) bool { return v.limit(k) != model.WaitTurn })
}

func (v *survey) asksOf(q *queues.Queue) (all []*ask) {
	for _, child := range sortedBy(q.Children, v.standing) {
		all = append(all, v.asksOf(child)...)
	}
	apps := slices.DeleteFunc(slices.Clone(v.apps), func(a *app) bool { return a.leaf != q || a.held })
	for _, a := range sortedBy(apps, v.appStanding) {
		asks := slices.DeleteFunc(slices.Clone(a.asks), func(k *ask) bool { return !k.buysIn(v.market) })
		all = append(all, sortedBy(asks, func(k *ask) standing { return standing{float64(k.Priority), float64(k.RequestID)} })...)
	}
	return all
}

// standing is compared figure by figure, and the lowest comes first.
type standing [3]float64

// sortedBy leaves equals in the order that they had.
func sortedBy[T any](list []T, of func(T) standing) []T {
	sorted := slices.Clone(list)
	slices.SortStableFunc(sorted, func(a, b T) int { return slices.Compare(new(of(a))[:], new(of(b))[:]) })
	return sorted
}

func (v *survey) appStanding(a *app) standing {
	if a.leaf.Config.Order == model.FIFO {
		return standing{-float64(a.priority)}
	}
	return standing{v.share(*v.held[a], a.leaf.Config.ByMemory)}
}

func (v *survey) guarantee(q *queues.Queue) float64 {
	return v.share(v.allowed[q].Guaranteed, q.Parent.Config.ByMemory)
}

func (v *survey) standing(q *queues.Queue) standing {
	rules, allowed := q.Parent.Config, v.allowed[q]
	use := v.share(v.beneath(q, v.held), rules.ByMemory)
	if rules.ByWeight {
		switch minimum := v.share(allowed.Minimum, rules.ByMemory); {
		case use < minimum:
			return standing{0, use / minimum}
		case allowed.Weight > 0:
			return standing{1, use / allowed.Weight}
		}
		return standing{2, use}
	}
	var priority float64
	if rules.ByPriority {
		priority = float64(q.Config.Priority)
	}
	switch guarantee := v.guarantee(q); {
	case guarantee == 0:
		return standing{2, -priority, use}
	case rules.ByPriority && use >= guarantee:
		return standing{1, -priority, use / guarantee}
	default:
		return standing{0, -priority, use / guarantee}
	}
}

// limit is what holds the ask back, or WaitTurn.
func (v *survey) limit(k *ask) model.Cause {
	if leaf := k.app.leaf; !v.loan && (v.allowed[leaf].NoShare || !leaf.MayUse(v.label)) {
		return model.WaitNoShare
	}
	return v.limitOnGain(k.app, v.need(k.size), k.master)
}

func (v *survey) limitOnGain(a *app, gain res.Vector, master bool) model.Cause {
	switch {
	case v.loan:
	case v.passesMaximum(a.leaf, gain):
		return model.WaitQueueLimit
	case master && v.passesMasterLimit(a.leaf, gain):
		return model.WaitMasterLimit
	case v.pastUserLimit(a.leaf, a.user):
		return model.WaitUserLimit
	}
	return model.WaitTurn
}

// passesMaximum leaves a maximum of the whole partition for the nodes to enforce.
func (v *survey) passesMaximum(leaf *queues.Queue, gain res.Vector) bool {
	for q := leaf; q != nil; q = q.Parent {
		used := v.beneath(q, v.held)
		for slot, most := range v.allowed[q].Maximum {
			if gain[slot] > 0 && most < v.total[slot] && used[slot]+gain[slot] > most {
				return true
			}
		}
	}
	return false
}

func masterShare(leaf *queues.Queue, label string) float64 {
	return cmp.Or(leaf.Config.Shares[label].MasterShare, leaf.Config.MasterShare)
}

func (v *survey) passesMasterLimit(leaf *queues.Queue, gain res.Vector) bool {
	share, masters := masterShare(leaf, v.label), v.beneath(leaf, v.masters)
	if share < 0 || masters == (res.Vector{}) {
		return false
	}
	others := v.beneath(v.tree.Root, v.held).Minus(v.beneath(leaf, v.held))
	limit := v.total.Minus(others).Min(v.allowed[leaf].Maximum).Max(v.allowed[leaf].Guaranteed)
	for slot := range limit {
		limit[slot] = int64(float64(limit[slot])*share + 1e-3)
	}
	return !fits(gain, limit.RoundUp(v.config.MinAllocation).Minus(masters))
}

func userWeight(leaf *queues.Queue, user string) float64 {
	return cmp.Or(leaf.Config.Users.Weights[user], 1)
}

// activeWeight adds up the users of a leaf who want workers in a partition.
func (w *world) activeWeight(leaf *queues.Queue, label string) (total float64) {
	var counted []string
	forWorkers := func(k *ask) bool { return k.wants(label) && !k.master }
	for _, a := range w.apps {
		if a.leaf == leaf && !a.held && !slices.Contains(counted, a.user) && slices.ContainsFunc(a.asks, forWorkers) {
			counted, total = append(counted, a.user), total+userWeight(leaf, a.user)
		}
	}
	return total
}

func (v *survey) pastUserLimit(leaf *queues.Queue, user string) bool {
	rules, weight, limit := leaf.Config.Users, userWeight(leaf, user), math.Inf(1)
	if rules.Least > 0 && rules.Least < 1 {
		whole := v.guarantee(leaf)
		if used := v.beneath(leaf, v.held); v.share(used, false) >= whole {
			whole = v.share(used.Plus(v.config.MinAllocation), false)
		}
		limit = whole * weight * max(rules.Least, 1/max(v.activeWeight(leaf, v.label), weight))
	}
	if rules.Factor > 0 {
		limit = min(limit, v.guarantee(leaf)*weight*rules.Factor)
	}
	var used res.Vector
	for _, a := range v.apps {
		if a.leaf == leaf && a.user == user {
			used.Add(v.held[a])
		}
	}
	return v.share(used, false) > limit*(1+1e-9)
}
