package config

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

const (
	capacityPrefix = "yarn.scheduler.capacity."
	masterShareKey = capacityPrefix + "maximum-am-resource-percent"
	maxAppsKey     = capacityPrefix + "maximum-applications"

	maxQueues          = 20000
	maxQueueDepth      = 32 // levels beneath root
	maxQueueNameLength = 255
)

// queueReader compiles the Capacity Scheduler's keys into a tree of queues.
type queueReader struct {
	c        *conf.Config
	paths    map[string]bool // of the queues read so far
	warnings []string

	clusterApps int
	queueApps   int // for each leaf, in place of its share of clusterApps, if positive
	masterShare float64
	exactTotals bool // percentages must total 100, rather than at most 100
}

// queue is a place in the tree, and what follows from the queues above it.
type queue struct {
	path               string
	depth              int
	guarantee, maximum float64 // fractions of the whole cluster
	stopped            bool
}

func (q queue) key(setting string) string { return capacityPrefix + q.path + "." + setting }

// readCapacity fills in the queues and their limits, and returns warnings.
func readCapacity(c *conf.Config, cluster *model.Config) []string {
	r := queueReader{
		c:           c,
		paths:       map[string]bool{},
		clusterApps: atLeast(c, maxAppsKey, 10000, 0),
		queueApps:   c.Int(capacityPrefix+"global-queue-max-application", -1),
		exactTotals: c.Bool(capacityPrefix+"legacy-queue-mode.enabled", true),
	}
	r.masterShare = r.readMasterShare(masterShareKey, 0.1)
	cluster.CountCPU = countsCPU(c)
	cluster.MaxLiveApps = r.clusterApps
	cluster.Root = model.QueueConfig{Name: "root", Guarantee: 1, Maximum: 1}
	r.read(queue{path: "root", guarantee: 1, maximum: 1}, &cluster.Root)
	return append(r.warnings, r.unhonoured()...)
}

func countsCPU(c *conf.Config) bool {
	const key, home = capacityPrefix + "resource-calculator", "org.apache.hadoop.yarn.util.resource."
	switch class := c.String(key, ""); class {
	case "", home + "DefaultResourceCalculator":
	case home + "DominantResourceCalculator":
		return true
	default:
		c.Problem(key, "%q is not known; write %sDominantResourceCalculator to count CPU as well as memory, or remove the key", class, home)
	}
	return false
}

func (r *queueReader) warn(key, format string, args ...any) {
	r.warnings = append(r.warnings, located(key, r.c.Where(key))+": "+fmt.Sprintf(format, args...))
}

// read completes out, whose name and shares its parent has set.
func (r *queueReader) read(q queue, out *model.QueueConfig) {
	r.paths[q.path] = true
	out.Stopped = r.readStopped(q)
	q.stopped = q.stopped || out.Stopped
	names := r.childNames(q)
	if len(names) == 0 {
		r.readLeaf(q, out)
		return
	}
	children := make([]queue, len(names))
	for i, name := range names {
		children[i] = queue{path: q.path + "." + name, depth: q.depth + 1, stopped: q.stopped}
	}
	out.Children = make([]model.QueueConfig, len(names))
	for i, guarantee := range r.guarantees(q, children) {
		child, maximum := children[i], r.readMaximum(children[i])
		child.guarantee, child.maximum = q.guarantee*guarantee, q.maximum*maximum
		if child.guarantee > child.maximum+totalTolerance/100 && maximum < 1 {
			r.warn(child.key("maximum-capacity"), "it holds the queue to %.4g%% of the cluster, below its guarantee of %.4g%%", 100*child.maximum, 100*child.guarantee)
		}
		out.Children[i] = model.QueueConfig{Name: names[i], Guarantee: guarantee, Maximum: maximum}
		r.read(child, &out.Children[i])
	}
}

// childNames returns none if the list is at fault.
func (r *queueReader) childNames(q queue) []string {
	key := q.key("queues")
	names := r.c.Strings(key)
	switch {
	case len(names) == 0 && q.depth == 0:
		return []string{"default"}
	case len(names) > 0 && q.depth == maxQueueDepth:
		r.c.Problem(key, "queues may be nested %d deep at most; flatten the tree", maxQueueDepth)
		return nil
	}
	for _, name := range names {
		switch path := q.path + "." + name; {
		case len(r.paths) >= maxQueues:
			r.c.Problem(key, "there may be %d queues at most; remove some", maxQueues)
		case strings.ContainsFunc(name, notInName) || len(name) > maxQueueNameLength:
			r.c.Problem(key, "%.100q cannot name a queue; separate names with commas, and keep each to %d bytes without dots or spaces", name, maxQueueNameLength)
		case r.paths[path]:
			r.c.Problem(key, "%s is listed twice; remove one", name)
		default:
			r.paths[path] = true
			continue
		}
		return nil
	}
	return names
}

// notInName includes the full-width comma, which a CJK keyboard puts where a comma was meant.
func notInName(r rune) bool {
	return r == '.' || r == '，' || unicode.IsSpace(r) || !unicode.IsPrint(r)
}

func (r *queueReader) readStopped(q queue) bool {
	key := q.key("state")
	switch state := r.c.String(key, ""); strings.ToUpper(state) {
	case "STOPPED":
		return true
	case "RUNNING":
		if q.stopped {
			r.warn(key, "the queue takes no applications, because one above it is STOPPED")
		}
	case "":
	default:
		r.c.Problem(key, "%q is not a state; write RUNNING or STOPPED", state)
	}
	return false
}

func (r *queueReader) readLeaf(q queue, out *model.QueueConfig) {
	out.Order = r.readOrder(q)
	out.MaxApps = r.readMaxApps(q)
	own := q.key("maximum-am-resource-percent")
	out.MasterShare, out.MasterShareKey = r.readMasterShare(own, r.masterShare), masterShareKey
	if r.c.Has(own) {
		out.MasterShareKey = own
	}
}

func (r *queueReader) readOrder(q queue) model.Order {
	key := q.key("ordering-policy")
	switch policy := r.c.String(key, ""); policy {
	case "fair":
		return model.Fair
	case "", "fifo":
	case "fifo-with-partitions", "fifo-for-pending-apps":
		r.warn(key, "%s is not honoured; the queue uses fifo", policy)
	default:
		r.c.Problem(key, "%q is not an ordering policy; write fifo or fair", policy)
	}
	return model.FIFO
}

func (r *queueReader) readMaxApps(q queue) int {
	key := q.key("maximum-applications")
	if own := r.c.Int(key, -1); own >= 0 {
		return own
	}
	if r.queueApps > 0 {
		return min(r.queueApps, r.clusterApps)
	}
	// The nudge keeps a product such as 10000 × 0.57 from falling just short of its whole number.
	share := int(math.Floor(float64(r.clusterApps)*q.guarantee + 1e-6))
	if share == 0 && !q.stopped {
		r.warn(key, "the queue takes no applications, because its share of the cluster's %d is 0; set this key, or raise its capacity", r.clusterApps)
	}
	return share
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
