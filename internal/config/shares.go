package config

import (
	"fmt"
	"math"
	"strings"

	"bobbin/internal/hadoop/conf"
)

const (
	totalTolerance = 0.05 // percentage points, as in stock, so that three times 33.33 will do
	maxWeight      = 10000
)

// capacity is a queue's claim on its parent: one of the two, or neither.
type capacity struct{ percent, weight float64 }

// guarantees returns the fraction of parent's guarantee that each child has.
func (r *queueReader) guarantees(parent queue, children []queue) []float64 {
	claims := make([]capacity, len(children))
	var total capacity
	sound := true
	for i, child := range children {
		var ok bool
		claims[i], ok = r.readClaim(child)
		sound = sound && ok
		total.percent += claims[i].percent
		total.weight += claims[i].weight
	}
	if key := parent.key("queues"); len(r.c.Strings(key)) == 0 && !r.c.Has(children[0].key("capacity")) {
		return []float64{1} // the queue of a site that names none
	}
	if sound {
		r.checkTotal(parent, children, claims, total)
	}
	shares := make([]float64, len(children))
	for i, claim := range claims {
		if total.weight > 0 {
			shares[i] = claim.weight / total.weight
		} else {
			shares[i] = claim.percent / max(100, total.percent)
		}
	}
	return shares
}

func (r *queueReader) checkTotal(parent queue, children []queue, claims []capacity, total capacity) {
	key := blame(r.c, parent.key("queues"), children[0].key("capacity"))
	mayBeZero := r.c.Bool(parent.key("allow-zero-capacity-sum"), false) || parent.guarantee == 0
	switch {
	case total.weight > 0 && total.percent > 0:
		r.c.Problem(key, "the children of %s mix percentages and weights (%s), which is not supported; use one kind for all of them",
			parent.path, describeClaims(children, claims))
	case total.weight > 0, math.Abs(total.percent-100) <= totalTolerance:
	case total.percent == 0 && mayBeZero, total.percent < 100 && !r.exactTotals:
	default:
		r.c.Problem(key, "the capacities of the children of %s total %.6g%% (%s); make them total 100%%, or use weights such as 1w",
			parent.path, total.percent, describeClaims(children, claims))
	}
}

func describeClaims(children []queue, claims []capacity) string {
	parts := make([]string, len(children))
	for i, child := range children {
		name := child.path[strings.LastIndexByte(child.path, '.')+1:]
		if claims[i].weight > 0 {
			parts[i] = fmt.Sprintf("%s %vw", name, claims[i].weight)
		} else {
			parts[i] = fmt.Sprintf("%s %v", name, claims[i].percent)
		}
	}
	return abridge(parts)
}

// abridge joins the first few items, and counts the rest.
func abridge(items []string) string {
	const shown = 8
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func (r *queueReader) readClaim(q queue) (claim capacity, ok bool) {
	key := q.key("capacity")
	text := r.c.Resolved(key, "0")
	if r.refuseAbsolute(key, text) {
		return capacity{}, false
	}
	digits, isWeight := strings.CutSuffix(text, "w")
	switch n, err := conf.ParseFloat(digits); {
	case err != nil || n < 0:
	case isWeight && n <= maxWeight:
		return capacity{weight: n}, true
	case !isWeight && n <= 100:
		return capacity{percent: n}, true
	}
	r.c.Problem(key, "%.100q is not a capacity; write a percentage from 0 to 100 without the sign, such as 12.5, or a weight from 0w to %dw", text, maxWeight)
	return capacity{}, false
}

// readMaximum returns the fraction of its parent's maximum that q may grow to.
func (r *queueReader) readMaximum(q queue) float64 {
	key := q.key("maximum-capacity")
	if r.refuseAbsolute(key, r.c.String(key, "")) {
		return 1
	}
	switch percent := r.c.Float(key, 100); {
	case percent >= 0 && percent <= 100:
		return percent / 100
	case percent != -1:
		r.c.Problem(key, "%v is not a percentage; write 0 to 100, or -1 for no limit", percent)
	}
	return 1
}

func (r *queueReader) refuseAbsolute(key, text string) bool {
	absolute := strings.HasPrefix(text, "[")
	if absolute {
		r.c.Problem(key, "%.100s gives an amount of each resource, which is not supported; write a percentage of the parent queue", text)
	}
	return absolute
}
