package queues

import "bobbin/internal/model"

// The conversions of products in this file forbid fused multiply-add, so that every processor
// gives the same shares.

// divideByClaims is the Capacity Scheduler's division of one resource. Amounts are served first,
// percentages are of what they leave, and weights share the rest. Amounts or percentages that
// claim more than there is shrink in proportion.
func divideByClaims(children []*Queue, slot int, room, whole float64) {
	var fixed, fractions, weights float64
	for _, q := range children {
		switch claim := q.part.share.Guarantee[slot]; claim.Unit {
		case model.OfParent:
			fractions += claim.Value
		case model.Weight:
			weights += claim.Value
		default:
			q.part.guaranteed[slot], _ = measure(claim, room, whole)
			fixed += q.part.guaranteed[slot]
		}
	}
	left := max(room-fixed, 0)
	rest := left * max(1-fractions, 0)
	for _, q := range children {
		switch claim, got := q.part.share.Guarantee[slot], &q.part.guaranteed[slot]; {
		case claim.Unit == model.OfParent:
			*got = left * claim.Value / max(fractions, 1)
		case claim.Unit == model.Weight && weights > 0:
			*got = rest * claim.Value / weights
		case fixed > room:
			*got = *got * room / fixed
		}
	}
}

// divideFairly is the Fair Scheduler's division of one resource: in proportion to weight, but
// never below a minimum or above a maximum. Minimums stand even if together they exceed the room.
//
// Each round shares the room among the queues that are not settled. If raising some to their
// minimums costs more than holding others to their maximums saves, the level can only fall, so
// the former are settled; otherwise the latter are.
func divideFairly(children []*Queue, slot int, room float64) {
	for _, q := range children {
		q.part.guaranteed[slot], q.part.settled = q.part.minimum[slot], weightOf(q, slot) <= 0
	}
	for progress := true; progress; {
		level, excess := fairLevel(children, slot, room), 0.0
		for _, q := range children {
			if p := &q.part; !p.settled {
				due := float64(level * weightOf(q, slot))
				p.guaranteed[slot] = min(max(due, p.minimum[slot]), p.maximum[slot])
				excess += p.guaranteed[slot] - due
			}
		}
		progress = false
		for _, q := range children {
			p, due := &q.part, float64(level*weightOf(q, slot))
			if !p.settled && (excess > 0 && p.guaranteed[slot] > due || excess < 0 && p.guaranteed[slot] < due) {
				p.settled, progress = true, true
			}
		}
	}
}

// fairLevel returns what the settled queues leave for each unit of the others' weight.
func fairLevel(children []*Queue, slot int, room float64) float64 {
	var weights float64
	for _, q := range children {
		if q.part.settled {
			room -= q.part.guaranteed[slot]
		} else {
			weights += weightOf(q, slot)
		}
	}
	if weights == 0 {
		return 0
	}
	return max(room, 0) / weights
}

func weightOf(q *Queue, slot int) float64 {
	if claim := q.part.share.Guarantee[slot]; claim.Unit == model.Weight {
		return claim.Value
	}
	return 0
}
