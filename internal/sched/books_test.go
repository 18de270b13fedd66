package sched_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

// world is a scheduler and, beside it, plain lists of all that it has been told and has granted.
// Each of its operations changes both. Nothing in the lists is a total: those are added up when needed.
type world struct {
	t    *testing.T
	rand *rand.Rand
	core *sched.Scheduler
	seen tally

	now            model.Time
	config         *model.Config
	tree, coreTree *queues.Tree
	labels         []model.Label

	nodes        []*node
	apps         []*app // oldest first
	containers   []*container
	idler        map[string]int // by label, the slot that packing favours
	reservations []*reservation // oldest first; only the reference makes them
	serial       int
}

// tally counts how often each rule had an effect.
type tally map[string]int

func (c tally) note(what string, happened bool) {
	if happened {
		c[what]++
	}
}

type node struct {
	*model.Node
	core                   *sched.Node
	size                   res.Vector
	label                  string
	suspended, strained    bool
	changed                int // nodes of one class take turns: the one that changed longest ago is next
	lastRelease, restUntil model.Time
}

type app struct {
	core      *sched.Consumer
	id        int
	leaf      *queues.Queue
	user      string
	priority  int32
	held      bool
	blacklist []string
	asks      []*ask
}

type ask struct {
	app *app
	model.AskKey
	count          int32
	size           res.Vector
	partitions     []string
	master, strict bool
	places         map[string]place
	avoid          []model.NodeID

	since, restUntil model.Time
	patience         time.Duration
	passedOver       map[string]model.Time // by label
}

type place struct {
	count  int32
	strict bool
}

type container struct {
	core             *sched.Holding
	app              *app
	ask              *ask // nil if it was adopted
	node             *node
	size             res.Vector
	master, borrowed bool
	closeness        closeness
	noticed          model.Time // since when it has been under notice
}

type reservation struct {
	ask   *ask
	node  *node
	since model.Time
}

func newWorld(t *testing.T, seed uint64, seen tally) *world {
	return &world{t: t, rand: rand.New(rand.NewPCG(seed, 1)), seen: seen, now: 1_000_000}
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

func without[T comparable](list []T, unwanted T) []T {
	return slices.DeleteFunc(list, func(member T) bool { return member == unwanted })
}

func (w *world) configure(config *model.Config) {
	w.config, w.tree, w.coreTree = config, queues.NewTree(config), queues.NewTree(config)
	if w.core == nil {
		w.core = sched.New(config, w.coreTree)
		return
	}
	leaves := map[*sched.Consumer]*queues.Queue{}
	for _, a := range w.apps {
		a.leaf, leaves[a.core] = w.leaves(a.leaf.Path)
	}
	w.core.Reconfigure(config, w.coreTree, func(c *sched.Consumer) *queues.Queue { return leaves[c] })
	w.startAfresh()
}

func (w *world) setLabels(labels ...model.Label) {
	w.labels = labels
	w.core.SetLabels(labels)
	w.startAfresh()
}

func (w *world) startAfresh() {
	w.reservations, w.idler = nil, nil
	for _, n := range w.nodes {
		n.changed = w.next()
	}
	for _, a := range w.apps {
		for _, k := range a.asks {
			clear(k.passedOver)
		}
	}
}

// leaves returns a leaf of the world's own tree, and its twin in the scheduler's.
func (w *world) leaves(path string) (own, core *queues.Queue) {
	own, err := w.tree.Ensure(path)
	if err != nil {
		w.t.Fatal(err)
	}
	if core, err = w.coreTree.Ensure(path); err != nil {
		w.t.Fatal(err)
	}
	return own, core
}

func (w *world) prune(leaf *queues.Queue) {
	if !slices.ContainsFunc(w.apps, func(a *app) bool { return a.leaf == leaf }) {
		w.tree.Prune(leaf)
	}
}

func (w *world) addNode(host, rack string, size res.Vector, label string) *node {
	n := &node{size: size, label: label, changed: w.next()}
	n.Node = &model.Node{ID: model.NodeID{Host: host, Port: int32(w.serial)}, Rack: rack}
	n.core = w.core.AddNode(n.Node, size, label, n)
	w.nodes = append(w.nodes, n)
	return n
}

// removeNode leaves the last node in its place, which decides the turns after a reconfiguration.
func (w *world) removeNode(n *node) {
	w.releaseAll(func(c *container) bool { return c.node == n })
	w.core.RemoveNode(n.core)
	w.unreserveAll(func(r *reservation) bool { return r.node == n })
	last := len(w.nodes) - 1
	w.nodes[slices.Index(w.nodes, n)] = w.nodes[last]
	w.nodes = w.nodes[:last]
}

func (w *world) reshape(n *node, size res.Vector, label string) {
	w.core.Reshape(n.core, size, label)
	if size != n.size || label != n.label {
		w.unreserveAll(func(r *reservation) bool { return r.node == n })
		n.size, n.label, n.changed = size, label, w.next()
	}
}

func (w *world) setCondition(n *node, suspended, strained bool) {
	w.core.SetCondition(n.core, suspended, strained)
	if suspended != n.suspended || strained != n.strained {
		w.unreserveAll(func(r *reservation) bool { return r.node == n && suspended })
		n.suspended, n.strained, n.changed = suspended, strained, w.next()
	}
}

func (w *world) moveToRack(n *node, rack string) {
	n.Node = &model.Node{ID: n.ID, Rack: rack}
	w.core.Redescribe(n.core, n.Node)
}

func (w *world) addApp(path, user string, priority int32) *app {
	own, core := w.leaves(path)
	a := &app{id: w.next(), leaf: own, user: user, priority: priority}
	a.core = w.core.AddConsumer(core, user, priority, a)
	w.apps = append(w.apps, a)
	return a
}

func (w *world) removeApp(a *app) {
	w.reset(a)
	w.releaseAll(func(c *container) bool { return c.app == a })
	w.core.RemoveConsumer(a.core)
	w.apps = without(w.apps, a)
	w.prune(a.leaf)
}

func (w *world) reset(a *app) {
	w.core.Reset(a.core)
	for _, k := range a.asks {
		w.setCount(k, 0)
	}
	a.asks, a.blacklist = nil, nil
}

func (w *world) move(a *app, path string) {
	from := a.leaf
	own, core := w.leaves(path)
	w.core.Move(a.core, core)
	a.leaf = own
	w.unreserveAll(func(r *reservation) bool { return r.ask.app == a })
	for _, k := range a.asks {
		clear(k.passedOver)
	}
	w.prune(from)
}

func (w *world) hold(a *app, held bool) {
	w.core.Hold(a.core, held)
	a.held = held
}

func (w *world) blacklist(a *app, add, remove []string) {
	w.core.Blacklist(a.core, add, remove)
	a.blacklist = slices.DeleteFunc(append(a.blacklist, add...), func(name string) bool { return slices.Contains(remove, name) })
}

func (a *app) ask(key model.AskKey) *ask {
	for _, k := range a.asks {
		if k.AskKey == key {
			return k
		}
	}
	k := &ask{app: a, AskKey: key, places: map[string]place{}, passedOver: map[string]model.Time{}}
	a.asks = append(a.asks, k)
	return k
}

func (k *ask) forgetIfEmpty() {
	if k.count == 0 && len(k.places) == 0 {
		k.app.asks = without(k.app.asks, k)
	}
}

func (k *ask) setPlace(name string, count int32, strict bool) {
	if delete(k.places, name); count > 0 {
		k.places[name] = place{count, strict && strings.HasPrefix(name, "/")}
	}
}

func (k *ask) addToPlace(name string, change int32) {
	k.setPlace(name, k.places[name].count+change, k.places[name].strict)
}

func (w *world) setAsks(a *app, rows []sched.Row, master bool, avoid []model.NodeID) {
	if master {
		w.core.AskForMaster(w.now, a.core, rows, avoid)
	} else {
		w.core.SetAsks(w.now, a.core, rows)
	}
	for _, row := range rows {
		k := a.ask(row.AskKey)
		k.master, k.avoid = master, avoid
		if row.Place != model.AnyNode {
			k.setPlace(row.Place, row.Count, row.Strict)
		} else {
			if row.Count > 0 && (row.Charged != k.size || !slices.Equal(row.Partitions, k.partitions)) {
				w.setCount(k, 0)
				k.size, k.partitions = row.Charged, row.Partitions
			}
			k.strict = row.Strict
			w.setCount(k, row.Count)
		}
		k.forgetIfEmpty()
	}
}

func (w *world) setCount(k *ask, count int32) {
	if k.count == 0 {
		k.since, k.restUntil, k.patience = w.now, 0, 0
		clear(k.passedOver)
	}
	k.count = count
	for own := w.reservationsOf(k); len(own) > int(count); own = own[:len(own)-1] {
		w.unreserve(own[len(own)-1])
	}
}

func (w *world) reservationsOf(k *ask) []*reservation {
	return slices.DeleteFunc(slices.Clone(w.reservations), func(r *reservation) bool { return r.ask != k })
}

func (w *world) unreserve(r *reservation) {
	w.reservations, r.node.changed = without(w.reservations, r), w.next()
}

func (w *world) unreserveAll(chosen func(*reservation) bool) {
	for _, r := range slices.Clone(w.reservations) {
		if chosen(r) {
			w.unreserve(r)
		}
	}
}

// book audits a grant and enters it in the lists.
func (w *world) book(k *ask, n *node, borrowed bool) *container {
	c := &container{app: k.app, ask: k, node: n, size: k.size, master: k.master, borrowed: borrowed, closeness: k.closeness(n)}
	w.auditGrant(c)
	w.containers, n.changed = append(w.containers, c), w.next()
	if c.closeness == namedHost {
		k.addToPlace(n.ID.Host, -1)
	}
	if c.closeness != elsewhere {
		k.addToPlace(n.Rack, -1)
	}
	w.setCount(k, k.count-1)
	k.forgetIfEmpty()
	return c
}

func (w *world) adopt(a *app, n *node, size res.Vector, master bool) {
	c := &container{app: a, node: n, size: size, master: master}
	c.core = w.core.Adopt(w.now, a.core, n.core, &model.Allotment{Asked: size, Charged: size}, master, false)
	c.core.Owner = c
	w.containers, n.changed = append(w.containers, c), w.next()
}

func (w *world) release(c *container) {
	w.core.Release(w.now, c.core)
	w.containers, c.node.changed, c.node.lastRelease = without(w.containers, c), w.next(), w.now
}

func (w *world) releaseAll(chosen func(*container) bool) {
	for _, c := range slices.Clone(w.containers) {
		if chosen(c) {
			w.release(c)
		}
	}
}

// giveBack releases a container, and asks for it again.
func (w *world) giveBack(c *container) {
	w.core.Return(w.now, c.core)
	k := c.app.ask(c.ask.AskKey)
	if k.count == 0 {
		k.size, k.partitions, k.strict, k.master = c.size, c.ask.partitions, c.ask.strict, c.ask.master
	}
	if c.closeness == namedHost {
		k.addToPlace(c.node.ID.Host, 1)
	}
	if c.closeness == namedRack || c.closeness == namedHost && k.places[c.node.Rack].count > 0 {
		k.addToPlace(c.node.Rack, 1)
	}
	w.setCount(k, k.count+1)
	w.release(c)
}

func (w *world) resize(c *container, size res.Vector) (obstacle model.Cause) {
	obstacle, done := w.core.Resize(c.core, &model.Allotment{Asked: size, Charged: size})
	if done {
		c.size, c.node.changed = size, w.next()
	}
	return obstacle
}

// need is the part of a size that counts.
func (w *world) need(size res.Vector) res.Vector {
	if !w.config.CountCPU {
		size[res.CPU] = 0
	}
	return size
}

func (w *world) lends(label string) bool { return slices.Contains(w.labels, model.Label{Name: label}) }

// onLoan reports whether a container is outside its queue's limits.
func (w *world) onLoan(c *container) bool { return c.borrowed && w.lends(c.node.label) }

func (w *world) sum(chosen func(*container) bool) (total res.Vector) {
	for _, c := range w.containers {
		if chosen(c) {
			total.Add(&c.size)
		}
	}
	return total
}

func (w *world) capacity(label string) (total res.Vector) {
	for _, n := range w.nodes {
		if n.label == label {
			total.Add(&n.size)
		}
	}
	return total
}

func (w *world) allowances(label string, total res.Vector) map[*queues.Queue]*queues.Allowance {
	all := map[*queues.Queue]*queues.Allowance{}
	w.tree.Resolve(label, total, func(q *queues.Queue, allowance queues.Allowance) { all[q] = &allowance })
	return all
}

func (a *app) beneath(q *queues.Queue) bool {
	above := a.leaf
	for above != nil && above != q {
		above = above.Parent
	}
	return above != nil
}

// wants reports whether the ask is waiting, and lists the partition.
func (k *ask) wants(label string) bool {
	return k.count > 0 && (slices.Contains(k.partitions, label) || len(k.partitions) == 0 && label == "")
}

func fits(need, room res.Vector) bool {
	for i := range need {
		if need[i] > max(room[i], 0) {
			return false
		}
	}
	return true
}
