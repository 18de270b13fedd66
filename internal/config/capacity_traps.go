package config

import (
	"maps"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// warnOfTraps names what is legal, but will disappoint on a cluster of any size.
func (r *queueReader) warnOfTraps() {
	tree := queues.NewTree(r.cluster)
	var vast res.Vector
	for slot := range vast {
		vast[slot] = maxAmount
	}
	for _, label := range slices.Insert(slices.Sorted(maps.Keys(r.labels)), 0, "") {
		var shareless []string
		tree.Resolve(label, vast, func(q *queues.Queue, a queues.Allowance) {
			switch {
			case q.StoppedAt() != nil || !q.MayUse(label):
			case a.NoShare && (q.Leaf() || q.Config.Create != nil):
				shareless = append(shareless, q.Path)
				if q.Config.DefaultLabels == label {
					r.warn(queues.Key(model.CapacityFile, q.Path, label, queues.Share),
						"the queue can never start an AM that names no label, because it has no share of its default label, %s; set this key", label)
				}
			default:
				r.checkAllowance(q, label, a)
			}
		})
		if len(shareless) > 0 {
			r.warn(queues.Key(model.CapacityFile, shareless[0], label, queues.Share), "the share of the label %s is 0 in %s, so asks for it would wait for ever; "+
				"give each such queue and its parents a capacity for the label, or leave the label out of its %s", label, abridge(shareless), labelsSetting)
		}
	}
	r.checkACLs(tree.Root)
}

func (r *queueReader) checkAllowance(q *queues.Queue, label string, a queues.Allowance) {
	key, least := queues.Key(model.CapacityFile, q.Path, label, queues.Maximum), r.cluster.MinAllocation
	if !r.cluster.CountCPU {
		least = res.Vector{res.Memory: least[res.Memory]}
	}
	switch guarantee, most := a.Fraction, float64(a.Maximum[res.Memory])/maxAmount; {
	case a.Capped && !least.FitsIn(&a.Maximum) && label == q.Config.DefaultLabels:
		r.warn(key, "the queue can never start an AM, because its maximum is below the minimum allocation of %v; raise it, or set the queue's state to STOPPED", r.cluster.MinAllocation)
	case a.Capped && guarantee > most+totalTolerance && !cappedByAmount(q, label):
		r.warn(key, "it holds the queue to %.4g%% of the cluster, below its guarantee of %.4g%%", 100*most, 100*guarantee)
	case label == "" && q.Config.DefaultLabels == "" && q.Leaf() && guarantee == 0 && q.Config.Users.Factor > 0 && q.Config.MaxApps.Most > 0:
		r.warn(queues.Key(model.CapacityFile, q.Path, "", queues.UserFactor),
			"a user gets no more than an AM here, because the limit is a multiple of a capacity of 0; write -1, or raise the capacity")
	}
}

// cappedByAmount reports whether q's maximum, as a part of the cluster, depends on the cluster's size.
func cappedByAmount(q *queues.Queue, label string) bool {
	return q != nil && (q.Config.Shares[label].Maximum[res.Memory].Unit == model.Absolute || cappedByAmount(q.Parent, label))
}

// checkACLs warns once if a queue's ACLs name particular users to no effect.
func (r *queueReader) checkACLs(root *queues.Queue) {
	key := firstRestriction(root)
	switch acls := root.Config.ACLs; {
	case key == "":
	case !r.cluster.Access.Enforce:
		r.warn(key, "no queue's ACLs have any effect; set yarn.acl.enable to true in yarn-site.xml")
	case acls.Submit.Everyone || acls.Administer.Everyone:
		r.warn(key, "everyone may submit all the same, because an ACL of root is * and is inherited; set %s and %s to one space",
			queueKey(rootQueue, "acl_submit_applications"), queueKey(rootQueue, "acl_administer_queue"))
	}
}

func firstRestriction(q *queues.Queue) (key string) {
	if acl := q.Config.ACLs.Submit; !acl.Everyone && (q.Parent == nil || len(acl.Users)+len(acl.Groups) > 0) {
		return queues.Key(model.CapacityFile, q.Path, "", queues.SubmitACL)
	}
	for _, child := range q.Children {
		if key = firstRestriction(child); key != "" {
			break
		}
	}
	return key
}
