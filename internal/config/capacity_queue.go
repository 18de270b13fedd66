package config

import (
	"maps"
	"slices"
	"strings"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

const labelsSetting = "accessible-node-labels"

// readSettings reads all but q's shares and what is beneath it.
func (r *queueReader) readSettings(q *queue) {
	above := &model.QueueConfig{Labels: []string{model.AnyLabel}}
	if q.parent != nil {
		above = q.parent.QueueConfig
	}
	r.readState(q)
	r.readLabels(q, above)
	r.readDefaultLabels(q, above)
	r.readMaxAllocation(q, above)
	r.readLifetimes(q, above)
	r.readUserWeights(q, above)
	r.readACLs(q)
	q.Priority = int32(r.c.Int(r.key(q, "priority"), 0))
	q.MaxRunning = r.readMaxRunning(r.key(q, "max-parallel-apps"), r.defaults.maxRunning)

	exempt := r.c.Bool(r.key(q, "disable_preemption"), above.Preemption.Exempt)
	q.Preemption = model.QueuePreemption{Exempt: exempt, ExemptWithin: r.exemptWithin(q) || exempt, MinimumWait: -1}
	if q.Parent {
		r.readParentOrder(q, above)
	} else {
		r.readLeaf(q)
	}
}

// exemptWithin is inherited apart from disable_preemption, which implies it.
func (r *queueReader) exemptWithin(q *queue) bool {
	for ; q != nil; q = q.parent {
		if key := r.key(q, "intra-queue-preemption.disable_preemption"); r.c.Has(key) {
			return r.c.Bool(key, false)
		}
	}
	return false
}

func (r *queueReader) readState(q *queue) {
	key := r.key(q, "state")
	q.stopped = q.parent != nil && q.parent.stopped
	switch state := r.c.String(key, ""); strings.ToUpper(state) {
	case "STOPPED":
		q.Stopped, q.stopped = true, true
	case "RUNNING":
		if q.stopped {
			r.warn(key, "the queue takes no applications, because one above it is STOPPED")
		}
	case "":
	default:
		r.c.Problem(key, "%.100q is not a state; write RUNNING or STOPPED", state)
	}
}

func (r *queueReader) readParentOrder(q *queue, above *model.QueueConfig) {
	key := r.key(q, "ordering-policy")
	q.ByPriority = above.ByPriority
	switch policy := r.c.String(key, ""); strings.ToLower(policy) {
	case "":
	case "utilization":
		q.ByPriority = false
	case "priority-utilization":
		q.ByPriority = true
	case "fifo", "fair":
		if !q.flexible { // one template may serve leaves too
			r.warn(key, "%s orders the applications of a leaf, and has no effect on a parent, where YARN refuses it; move it to the leaves", policy)
		}
	default:
		r.c.Problem(key, "%.100q is not an ordering policy of a parent; write utilization or priority-utilization", policy)
	}
}

func mayUse(labels []string, label string) bool {
	return label == "" || slices.Contains(labels, model.AnyLabel) || slices.Contains(labels, label)
}

func (r *queueReader) readLabels(q *queue, above *model.QueueConfig) {
	key := r.key(q, labelsSetting)
	listed := r.c.Strings(key)
	for _, label := range listed {
		if label != model.AnyLabel && r.noteLabel(key, label) && !mayUse(above.Labels, label) {
			r.c.Problem(key, "the parent queue may not use %s; add the label to %s, or remove it here", label, queueKey(q.parent.path, labelsSetting))
		}
	}
	switch all := slices.Contains(listed, model.AnyLabel); {
	case all || !r.c.Has(key):
		q.Labels = above.Labels
	case q.parent == nil:
		q.Labels = above.Labels
		r.warn(key, "as in YARN, root may use every label, and so may each queue beneath it that lists none; set the key on those queues")
	default:
		q.Labels = listed
	}
	for _, label := range slices.Sorted(maps.Keys(q.Shares)) {
		if key := r.key(q, ofLabel(label, "capacity")); !mayUse(q.Labels, label) && r.c.Has(key) && promised(q.Shares[label]) {
			r.warn(key, "the queue has a share of a label that it may not use; add %s to %s", label, r.key(q, labelsSetting))
		}
	}
}

// noteLabel reports whether a label's name is good.
func (r *queueReader) noteLabel(key, label string) bool {
	switch err := model.CheckLabel(label); {
	case err != nil:
		r.c.Problem(key, "%v", err)
	case !r.labels[label] && len(r.labels) == model.MaxLabels:
		r.c.Problem(key, "there may be %d labels at most; remove some", model.MaxLabels)
	default:
		r.labels[label] = true
		return true
	}
	return false
}

func (r *queueReader) readDefaultLabels(q *queue, above *model.QueueConfig) {
	key := r.key(q, "default-node-label-expression")
	expression := r.c.String(key, above.DefaultLabels)
	labels, err := model.ParseLabels(expression)
	if err != nil {
		r.c.Problem(key, "%v", err)
		return
	}
	for _, label := range labels {
		if !mayUse(q.Labels, label) {
			if r.c.Has(key) {
				r.c.Problem(key, "the queue may not use %s; add the label to %s", label, r.key(q, labelsSetting))
			}
			return
		}
		if label != "" {
			r.noteLabel(key, label)
		}
	}
	q.DefaultLabels = expression
}

func (r *queueReader) readMaxAllocation(q *queue, above *model.QueueConfig) {
	q.MaxAllocation = above.MaxAllocation
	set := func(key string, slot int, most int64) {
		name, scale := resourceNames(r.cluster.Resources)[slot], wholeUnit(slot)
		switch least, limit := r.cluster.MinAllocation[slot], r.cluster.MaxAllocation[slot]; {
		case most > limit:
			r.c.Problem(key, "%s=%d is above the cluster's maximum allocation of %d; lower it, or raise the cluster's", name, most/scale, limit/scale)
		case most == 0 && slot >= res.FirstCustom:
			r.warn(key, "%s=0 is not honoured, so containers here may have up to the cluster's maximum allocation of it", name)
		case most < least:
			r.c.Problem(key, "%s=%d is below the minimum allocation of %d, so the queue could never start an AM; raise it", name, most/scale, least/scale)
		}
		q.MaxAllocation[slot] = most
	}
	for slot, setting := range []string{res.Memory: "maximum-allocation-mb", res.CPU: "maximum-allocation-vcores"} {
		key := r.key(q, setting)
		if most := r.c.Int(key, -1); most != -1 {
			set(key, slot, int64(most)*wholeUnit(slot))
		}
	}
	key := r.key(q, "maximum-allocation")
	amounts, err := parseAmounts(strings.Trim(r.c.Resolved(key, ""), "[]"), r.cluster.Resources)
	if err != nil {
		r.c.Problem(key, "%v", err)
	}
	for slot, a := range amounts {
		if a.Unit == model.Absolute {
			set(key, slot, int64(a.Value))
		} else if a.Unit != model.Unset {
			r.c.Problem(key, "a container's size cannot be a percentage or a weight; write amounts, such as memory=8Gi,vcores=4")
		}
	}
}

// readLifetimes follows stock: a negative time inherits, and 0 is no limit.
func (r *queueReader) readLifetimes(q *queue, above *model.QueueConfig) {
	const century = 100 * 365 * 24 * 3600
	seconds := func(key string) time.Duration {
		return time.Duration(min(max(r.c.Int64(key, -1), -1), century)) * time.Second
	}
	if q.MaxLifetime = seconds(r.key(q, "maximum-application-lifetime")); q.MaxLifetime < 0 {
		q.MaxLifetime = above.MaxLifetime
	}
	for at := q; at != nil; at = at.parent {
		key := r.key(at, "default-application-lifetime")
		if q.DefaultLifetime = seconds(key); q.DefaultLifetime >= 0 {
			if at == q && q.MaxLifetime > 0 && q.DefaultLifetime > q.MaxLifetime {
				r.c.Problem(key, "%v is above the queue's maximum lifetime of %v; lower it, or raise maximum-application-lifetime", q.DefaultLifetime, q.MaxLifetime)
			}
			break
		}
	}
	if q.DefaultLifetime <= 0 || q.MaxLifetime > 0 && q.DefaultLifetime > q.MaxLifetime {
		q.DefaultLifetime = q.MaxLifetime
	}
}

func (r *queueReader) readUserWeights(q *queue, above *model.QueueConfig) {
	q.Users.Weights = above.Users.Weights
	users := r.between(q.sources, "user-settings.", ".weight")
	if len(users) == 0 {
		return
	}
	q.Users.Weights = map[string]float64{}
	maps.Copy(q.Users.Weights, above.Users.Weights)
	for _, user := range users {
		key := r.key(q, "user-settings."+user+".weight")
		weight := r.c.Float(key, 1)
		if weight < 0 || weight > maxWeight {
			r.c.Problem(key, "%v is not a user's weight; write 0 to %d, where 1 is the usual", weight, maxWeight)
		}
		q.Users.Weights[user] = weight
	}
}
