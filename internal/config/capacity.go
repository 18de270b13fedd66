package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

const (
	capacityPrefix = "yarn.scheduler.capacity."
	masterShareKey = capacityPrefix + "maximum-am-resource-percent"
	maxAppsKey     = capacityPrefix + "maximum-applications"
	legacyModeKey  = capacityPrefix + "legacy-queue-mode.enabled"

	maxQueues          = model.MaxQueues
	maxQueueDepth      = model.MaxQueueDepth
	maxQueueNameLength = model.MaxQueueName
)

// queueReader compiles the Capacity Scheduler's keys into a tree of queues.
type queueReader struct {
	c       *conf.Config
	cluster *model.Config
	keys    []string // all of the scheduler's, sorted

	paths     map[string]bool // of the queues read so far
	labels    map[string]bool // that the file names
	templates int             // how many have been read
	warnings  []string
	warned    map[string]bool // a template's key is read once for each queue that it serves

	legacy   bool // siblings have one kind of capacity, and percentages total 100
	defaults leafDefaults
}

// queue is a declared queue or a template, while it is being read.
type queue struct {
	*model.QueueConfig
	parent *queue
	path   string // a template's has * for the name
	depth  int
	// sources are the prefixes of its keys. The first that has a setting gives it.
	sources []string
	// flexible marks a template of auto-queue-creation-v2, which has defaults of its own.
	flexible bool
	// fractions is the most of each partition that it can be guaranteed, whatever the cluster's size.
	fractions map[string]float64
	stopped   bool // it, or one above it
	faulty    bool // one of its capacities cannot be read
}

func (q *queue) child(name string, config *model.QueueConfig) *queue {
	path := q.path + "." + name
	return &queue{QueueConfig: config, parent: q, path: path, depth: q.depth + 1, sources: []string{queueKey(path, "")}}
}

func queueKey(path, setting string) string { return capacityPrefix + path + "." + setting }

// readCapacity fills in the queues, their limits and the mappings, and returns warnings. It
// relies on the cluster's resources, allocation sizes, highest priority and Access.
func readCapacity(c *conf.Config, cluster *model.Config) []string {
	r := queueReader{
		c: c, cluster: cluster, keys: c.Keys(capacityPrefix),
		paths: map[string]bool{rootQueue: true}, labels: map[string]bool{}, warned: map[string]bool{},
		legacy: c.Bool(legacyModeKey, true),
	}
	cluster.Dialect, cluster.CountCPU = model.CapacityFile, countsCPU(c)
	cluster.MaxLiveApps = atLeast(c, maxAppsKey, 10000, 0)
	cluster.UserMaxRunning = r.readUserMaxRunning()
	r.defaults = r.readDefaults()

	cluster.Root = model.QueueConfig{Name: rootQueue}
	root := &queue{QueueConfig: &cluster.Root, path: rootQueue, sources: []string{queueKey(rootQueue, "")}}
	r.readRootShares(root)
	r.readDeclared(root)
	r.readPlacement()
	if c.Err() == nil {
		r.warnOfTraps()
	}
	return append(r.warnings, r.unhonoured()...)
}

const rootQueue = "root"

func countsCPU(c *conf.Config) bool {
	const key, home = capacityPrefix + "resource-calculator", "org.apache.hadoop.yarn.util.resource."
	switch class := c.String(key, ""); class {
	case "", home + "DefaultResourceCalculator":
	case home + "DominantResourceCalculator":
		return true
	default:
		c.Problem(key, "%.100q is not known; write %sDominantResourceCalculator to count CPU as well as memory, or remove the key", class, home)
	}
	return false
}

func (r *queueReader) warn(key, format string, args ...any) {
	if line := located(key, r.c.Where(key)) + ": " + fmt.Sprintf(format, args...); !r.warned[line] {
		r.warned[line] = true
		r.warnings = append(r.warnings, line)
	}
}

// key returns the key that gives q a setting, or else the one that would. Those that it
// outranks count as read, since they serve other queues.
func (r *queueReader) key(q *queue, setting string) string {
	key := q.sources[len(q.sources)-1] + setting
	for _, source := range slices.Backward(q.sources) {
		if r.c.Has(source + setting) {
			key = source + setting
			r.c.String(key, "")
		}
	}
	return key
}

// under returns what follows prefix in each key that begins with it.
func (r *queueReader) under(prefix string) (rests []string) {
	first, _ := slices.BinarySearch(r.keys, prefix)
	for _, key := range r.keys[first:] {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok {
			break
		}
		rests = append(rests, rest)
	}
	return rests
}

// between returns, sorted, each NAME for which there is a key SOURCE+before+NAME+after.
func (r *queueReader) between(sources []string, before string, afters ...string) (names []string) {
	for _, source := range sources {
		for _, rest := range r.under(source + before) {
			for _, after := range afters {
				if name, ok := strings.CutSuffix(rest, after); ok && name != "" {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readDeclared completes q, whose name and shares are set, and all that is beneath it.
func (r *queueReader) readDeclared(q *queue) {
	kind := r.creationKind(q)
	names := r.childNames(q, kind)
	q.Parent = len(names) > 0 || kind != createsNone || q.parent == nil
	r.readSettings(q)
	if !q.Parent {
		return
	}
	children := make([]*queue, len(names))
	q.Children = slices.Grow(q.Children, len(names))[:len(names)]
	for i, name := range names {
		q.Children[i].Name = name
		children[i] = q.child(name, &q.Children[i])
		r.readShares(children[i])
	}
	claims := r.checkShares(q, children)
	for _, child := range children {
		child.fractions = claims.fractions(child, false)
		r.readDeclared(child)
	}
	q.Create = r.readCreation(q, kind, claims)
}

// childNames returns none if the list is at fault.
func (r *queueReader) childNames(q *queue, kind creationKind) []string {
	key := queueKey(q.path, "queues")
	names := r.c.Strings(key)
	if len(names) == 0 && q.parent == nil && kind == createsNone {
		names = []string{"default"}
	}
	if len(names) > 0 && q.depth == maxQueueDepth {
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
	return r == '.' || r == '，' || r == unicode.ReplacementChar || unicode.IsSpace(r) || !unicode.IsPrint(r)
}
