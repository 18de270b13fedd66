package config

import (
	"math"
	"strings"

	"bobbin/internal/model"
)

// nearlyNothing stands for a 0 in the file where the model's 0 has another meaning.
const nearlyNothing = 1e-9

// leafDefaults are the settings that may be given once for all queues.
type leafDefaults struct {
	maxApps     int // in place of a leaf's share of the cluster's, if positive
	maxRunning  model.Limit
	masterShare float64
	userPercent float64
	userFactor  float64
}

func (r *queueReader) readDefaults() leafDefaults {
	return leafDefaults{
		maxApps:     r.c.Int(capacityPrefix+"global-queue-max-application", -1),
		maxRunning:  r.readMaxRunning(capacityPrefix+"max-parallel-apps", model.Limit{}),
		masterShare: r.readMasterShare(masterShareKey, 0.1),
		userPercent: r.readUserPercent(capacityPrefix+"minimum-user-limit-percent", 100),
		userFactor:  r.readUserFactor(capacityPrefix+"user-limit-factor", 1),
	}
}

func (r *queueReader) readLeaf(q *queue) {
	masterShare, factor := r.defaults.masterShare, r.defaults.userFactor
	own := r.key(q, "maximum-am-resource-percent")
	q.MasterShareKey = masterShareKey
	if q.flexible {
		masterShare, factor = 1, -1
	}
	if q.flexible || r.c.Has(own) {
		q.MasterShareKey = own
	}
	q.MasterShare = r.readMasterShare(own, masterShare)
	for _, label := range r.labelsWith(q, "maximum-am-resource-percent") {
		share := q.Shares[label]
		share.MasterShare = max(r.readMasterShare(r.key(q, ofLabel(label, "maximum-am-resource-percent")), q.MasterShare), nearlyNothing)
		q.Shares[label] = share
	}
	q.Order = r.readOrder(q)
	q.DefaultPriority = int32(r.c.Int(r.key(q, "default-application-priority"), 0))
	q.ACLs.Priorities = r.readPriorityACLs(q)
	q.MaxApps = model.AtMost(r.readMaxApps(q))
	r.readUserLimits(q, factor)
}

func (r *queueReader) readOrder(q *queue) model.Order {
	const home = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.policy."
	key := r.key(q, "ordering-policy")
	policy := r.c.String(key, "")
	switch strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(policy, home), "OrderingPolicy")) {
	case "fair":
		return model.Fair
	case "", "fifo":
	case "fifo-with-partitions", "fifo-for-pending-apps":
		r.warn(key, "%s is not honoured; the queue uses fifo", policy)
	default:
		r.c.Problem(key, "%.100q is not an ordering policy of a leaf; write fifo or fair", policy)
	}
	return model.FIFO
}

// wholePart nudges, to keep a product such as 10000 × 0.57 from falling just short of its whole number.
func wholePart(x float64) int { return int(math.Floor(x + 1e-6)) }

func (r *queueReader) readMaxApps(q *queue) int {
	key, clusterApps := r.key(q, "maximum-applications"), r.cluster.MaxLiveApps
	if own := r.c.Int(key, -1); own >= 0 {
		return own
	}
	if r.defaults.maxApps > 0 {
		return min(r.defaults.maxApps, clusterApps)
	}
	largest := 0.0
	for _, fraction := range q.fractions {
		largest = max(largest, fraction)
	}
	share := wholePart(float64(clusterApps) * largest)
	if share == 0 && !q.stopped {
		r.warn(key, "the queue takes no applications, because its share of the cluster's %d is 0; set this key, or raise its capacity", clusterApps)
	}
	return share
}

func (r *queueReader) readUserLimits(q *queue, defaultFactor float64) {
	percentKey, factorKey := r.key(q, "minimum-user-limit-percent"), r.key(q, "user-limit-factor")
	least, factor := r.readUserPercent(percentKey, r.defaults.userPercent)/100, r.readUserFactor(factorKey, defaultFactor)
	q.Users.Least, q.MaxAppsPerUser = max(least, nearlyNothing), q.MaxApps
	if factor < 0 {
		return
	}
	q.Users.Factor = max(factor, nearlyNothing)
	q.MaxAppsPerUser.Most = wholePart(float64(q.MaxApps.Most) * min(least*factor, 1))
	if q.MaxAppsPerUser.Most == 0 && q.MaxApps.Most > 0 && !q.stopped {
		r.warn(blame(r.c, factorKey, percentKey), "the queue takes no applications, because each user may have %.4g%% of its %d, which is 0; "+
			"raise user-limit-factor, minimum-user-limit-percent or maximum-applications", 100*least*factor, q.MaxApps.Most)
	}
}

func (r *queueReader) readUserPercent(key string, def float64) float64 {
	percent := r.c.Float(key, def)
	if percent < 0 || percent > 100 {
		r.c.Problem(key, "%v is not a percentage; write 1 to 100", percent)
		return def
	}
	return percent
}

func (r *queueReader) readUserFactor(key string, def float64) float64 {
	factor := r.c.Float(key, def)
	if factor < 0 && factor != -1 {
		r.c.Problem(key, "%v is negative; write a multiple of the queue's capacity, or -1 for no limit", factor)
		return def
	}
	return min(factor, 1/nearlyNothing)
}

func (r *queueReader) readMasterShare(key string, def float64) float64 {
	share := r.c.Float(key, def)
	switch {
	case share < 0:
		r.c.Problem(key, "%v is negative; write a fraction from 0 to 1", share)
		return def
	case share > 1:
		r.warn(key, "%v lets application masters fill the queue; despite its name the key is a fraction, so 10%% is 0.1", share)
		return 1
	}
	return share
}

func (r *queueReader) readMaxRunning(key string, def model.Limit) model.Limit {
	most := atLeast(r.c, key, math.MaxInt32, 0)
	switch {
	case !r.c.Has(key):
		return def
	case most == math.MaxInt32:
		return model.Limit{}
	case most == 0:
		r.warn(key, "applications are accepted but can never start an AM; write 1 or more")
	}
	return model.AtMost(most)
}

func (r *queueReader) readUserMaxRunning() model.PerUser {
	const prefix, setting = capacityPrefix + "user.", "max-parallel-apps"
	limits := model.PerUser{Default: r.readMaxRunning(prefix+setting, model.Limit{})}
	for _, user := range r.between([]string{prefix}, "", "."+setting) {
		if limits.ByUser == nil {
			limits.ByUser = map[string]model.Limit{}
		}
		limits.ByUser[user] = r.readMaxRunning(prefix+user+"."+setting, limits.Default)
	}
	return limits
}
