package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	totalTolerance = 0.0005 // as in stock, so that three times 33.33% will do
	maxWeight      = 10000
)

// ofLabel spells a setting for one partition.
func ofLabel(label, setting string) string {
	if label == "" {
		return setting
	}
	return labelsSetting + "." + label + "." + setting
}

// labelsWith returns the labels for which q has one of the settings.
func (r *queueReader) labelsWith(q *queue, settings ...string) (labels []string) {
	for _, setting := range settings {
		for _, label := range r.between(q.sources, labelsSetting+".", "."+setting) {
			if r.noteLabel(r.key(q, ofLabel(label, setting)), label) && !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// readRootShares gives root everything, as stock does whatever the file says.
func (r *queueReader) readRootShares(root *queue) {
	root.Shares, root.fractions = map[string]model.Share{}, map[string]float64{}
	for _, label := range append(r.labelsWith(root, "capacity", "maximum-capacity"), "") {
		root.Shares[label] = model.Share{Guarantee: model.Each(model.OfParent, 1)}
		for _, setting := range []string{"capacity", "maximum-capacity"} {
			key := r.key(root, ofLabel(label, setting))
			text := r.c.String(key, "100")
			if n, _ := conf.ParseFloat(text); n != 100 && (n != -1 || setting == "capacity") {
				r.warn(key, "the value %.100s has no effect, because root has all of every partition; write 100, or remove the key", text)
			}
		}
	}
}

func (r *queueReader) readShares(q *queue) {
	q.Shares = map[string]model.Share{}
	labels := append(r.labelsWith(q, "capacity", "maximum-capacity"), "")
	if q.flexible {
		labels = slices.AppendSeq(labels, maps.Keys(q.parent.Shares))
		slices.Sort(labels)
	}
	for _, label := range labels {
		share := model.Share{Guarantee: r.readGuarantee(q, label)}
		share.Maximum = r.readMaximum(q, label, share.Guarantee)
		q.Shares[label] = share
	}
}

func (r *queueReader) readGuarantee(q *queue, label string) model.Amounts {
	def := "0"
	switch {
	case q.flexible:
		def = "1w"
	case label == "" && q.Name == "default" && len(r.c.Strings(queueKey(rootQueue, "queues"))) == 0:
		def = "100" // the queue of a site that names none
	}
	key := r.key(q, ofLabel(label, "capacity"))
	amounts, err := parseCapacity(r.c.Resolved(key, def), r.cluster.Resources)
	if err != nil {
		r.c.Problem(key, "%v", err)
		q.faulty = true
	}
	for _, a := range amounts {
		if r.legacy && a.Unit != model.Absolute && a.Unit != model.Unset && amounts != model.Each(a.Unit, a.Value) {
			r.c.Problem(key, "percentages and weights for single resources need %s to be false; set that, or write amounts", legacyModeKey)
			q.faulty = true
		}
	}
	return amounts
}

func (r *queueReader) readMaximum(q *queue, label string, guarantee model.Amounts) model.Amounts {
	key := r.key(q, ofLabel(label, "maximum-capacity"))
	text := r.c.Resolved(key, "")
	if n, _ := conf.ParseFloat(text); n == -1 {
		text = "100"
	}
	if text == "" {
		return model.Amounts{}
	}
	amounts, err := parseCapacity(text, r.cluster.Resources)
	if err != nil || uses(amounts, model.Weight) {
		r.c.Problem(key, "%.100q is not a maximum; write a percentage from 0 to 100, -1 for no limit, or amounts of known resources such as [memory=8Gi,vcores=4]", text)
		return model.Amounts{}
	}
	if r.legacy && uses(amounts, model.Absolute) && !uses(guarantee, model.Absolute) {
		r.warn(key, "as in YARN, %.100s has no effect, because the queue's capacity is not an amount; write a percentage, or set %s to false", text, legacyModeKey)
		return model.Amounts{}
	}
	for slot, most := range amounts {
		switch least := guarantee[slot]; {
		case most == model.Amount{Unit: model.Absolute}:
			amounts[slot] = model.Amount{} // stock reads 0 as no limit
		case most.Unit == model.Absolute && least.Unit == model.Absolute && most.Value < least.Value:
			r.c.Problem(key, "its %s is below the queue's capacity; raise it, or lower the capacity", resourceNames(r.cluster.Resources)[slot])
		}
	}
	return amounts
}

func uses(amounts model.Amounts, unit model.Unit) bool {
	return slices.ContainsFunc(amounts[:], func(a model.Amount) bool { return a.Unit == unit })
}

func promised(share model.Share) bool {
	return slices.ContainsFunc(share.Guarantee[:], func(a model.Amount) bool { return a.Value > 0 })
}

// parseCapacity reads 12.5, 3w, or a list such as [memory=8Gi,vcores=25%].
func parseCapacity(text string, types res.Types) (model.Amounts, error) {
	if list, ok := strings.CutPrefix(text, "["); ok && strings.HasSuffix(list, "]") {
		return parseAmounts(strings.TrimSuffix(list, "]"), types)
	}
	if a, ok := parseRelative(text); ok {
		return model.Each(a.Unit, a.Value), nil
	}
	return model.Amounts{}, fmt.Errorf("%.100q is not a capacity; write a percentage from 0 to 100 such as 12.5, a weight from 0w to %dw, "+
		"or amounts such as [memory=8Gi,vcores=4]", text, maxWeight)
}

// parseRelative reads a weight, or a percentage with or without its sign.
func parseRelative(text string) (a model.Amount, ok bool) {
	if digits, isWeight := strings.CutSuffix(strings.ToLower(text), "w"); isWeight {
		n, err := conf.ParseFloat(strings.TrimSpace(digits))
		return model.Amount{Unit: model.Weight, Value: n}, err == nil && n >= 0 && n <= maxWeight
	}
	n, err := conf.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")))
	return model.Amount{Unit: model.OfParent, Value: n / 100}, err == nil && n >= 0 && n <= 100
}

// parseAmounts reads a list such as memory=8Gi,vcores=25%,yarn.io/gpu=1w.
func parseAmounts(list string, types res.Types) (amounts model.Amounts, err error) {
	for item := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(item, "=")
		name, text = strings.TrimSpace(name), strings.TrimSpace(text)
		switch slot, known := slotOf(types, name); {
		case name == "" && text == "":
		case !known:
			return model.Amounts{}, fmt.Errorf("%.100q is not a resource; write memory, vcores or one of %s, as in memory=8Gi,vcores=4", name, typesKey)
		case amounts[slot].Unit != model.Unset:
			return model.Amounts{}, fmt.Errorf("%s is given twice; remove one", name)
		case strings.HasSuffix(text, "%") || strings.HasSuffix(strings.ToLower(text), "w"):
			if amounts[slot], known = parseRelative(text); !known {
				return model.Amounts{}, fmt.Errorf("%s=%.100s is out of range; write 0%% to 100%%, or 0w to %dw", name, text, maxWeight)
			}
		default:
			n, err := parseQuantity(text, types, slot)
			if err != nil {
				return model.Amounts{}, fmt.Errorf("for %s, %.100q is %w", name, text, err)
			}
			amounts[slot] = model.Amount{Unit: model.Absolute, Value: float64(n)}
		}
	}
	return amounts, nil
}

// claimed is what some siblings claim of one resource, by unit.
type claimed [model.Weight + 1]float64

// siblingClaims is what a parent's declared children claim, by label and slot.
type siblingClaims map[string]*[res.Slots]claimed

// checkShares adds up the children's claims, and refuses those that stock's arithmetic would.
func (r *queueReader) checkShares(parent *queue, children []*queue) siblingClaims {
	claims := siblingClaims{}
	for _, child := range children {
		for label, share := range child.Shares {
			if claims[label] == nil {
				claims[label] = new([res.Slots]claimed)
			}
			for slot, a := range share.Guarantee {
				claims[label][slot][a.Unit] += a.Value
			}
		}
	}
	if slices.ContainsFunc(children, func(q *queue) bool { return q.faulty }) {
		return claims // a total is bound to be off if one of its terms was at fault
	}
	mayBeZero := r.c.Bool(queueKey(parent.path, "allow-zero-capacity-sum"), false)
	for _, label := range slices.Sorted(maps.Keys(claims)) {
		for slot, total := range claims[label] {
			complaint := r.checkTotal(parent, label, slot, total, mayBeZero || label != "" || slot != res.Memory)
			if complaint == "" {
				continue
			}
			keys, parts := []string{}, make([]string, len(children))
			for i, child := range children {
				keys = append(keys, queueKey(child.path, ofLabel(label, "capacity")))
				parts[i] = child.Name + " " + r.c.String(keys[i], "0")
			}
			if label == "" {
				keys = slices.Insert(keys, 0, queueKey(parent.path, "queues"))
			}
			cause, remedy, _ := strings.Cut(complaint, "; ")
			r.c.Problem(blame(r.c, keys...), "the capacities of the children of %s %s (%s); %s", parent.path, cause, abridge(parts), remedy)
		}
	}
	return claims
}

// checkTotal returns a cause and a remedy, or "".
func (r *queueReader) checkTotal(parent *queue, label string, slot int, total claimed, mayBeZero bool) string {
	amounts, fractions, weights := total[model.Absolute], total[model.OfParent], total[model.Weight]
	const allowMixing = "; use one kind for all of them, or set " + legacyModeKey + " to false"
	switch above := parent.Shares[label].Guarantee[slot]; {
	case r.legacy && amounts > 0 && fractions+weights > 0:
		return "mix amounts with percentages or weights" + allowMixing
	case r.legacy && fractions > 0 && weights > 0:
		return "mix percentages and weights" + allowMixing
	case r.legacy && above.Unit == model.Absolute && amounts > above.Value:
		return "hold more " + resourceNames(r.cluster.Resources)[slot] + " than it has; lower them, or raise its capacity"
	case math.Abs(fractions-1) <= totalTolerance+nearlyNothing, fractions < 1 && !r.legacy:
	case fractions == 0 && (amounts+weights > 0 || mayBeZero || parent.fraction(label) == 0):
	default:
		return fmt.Sprintf("total %.6g%%; make them total 100%%, or use weights such as 1w", 100*fractions)
	}
	return ""
}

func (q *queue) fraction(label string) float64 {
	if q.parent == nil {
		return 1
	}
	return q.fractions[label]
}

// fractions returns the most of each partition's memory that q can be guaranteed. It is exact for
// percentages and weights, until queues are created. An extra queue is not among the claims yet.
func (claims siblingClaims) fractions(q *queue, extra bool) map[string]float64 {
	fractions := map[string]float64{}
	for label, share := range q.Shares {
		var total claimed
		if claims[label] != nil {
			total = claims[label][res.Memory]
		}
		own := share.Guarantee[res.Memory]
		if extra {
			total[own.Unit] += own.Value
		}
		switch above := q.parent.fraction(label); {
		case own.Value == 0:
		case own.Unit == model.OfParent:
			fractions[label] = above * own.Value / max(total[own.Unit], 1)
		case own.Unit == model.Weight:
			fractions[label] = above * max(1-total[model.OfParent], 0) * own.Value / total[own.Unit]
		default:
			fractions[label] = above * own.Value / total[own.Unit]
		}
	}
	return fractions
}

// abridge joins the first few items, and counts the rest.
func abridge(items []string) string {
	const shown = 8
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
