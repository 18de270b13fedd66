package sched_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

const gpu = 2 // the slot of a custom resource

var (
	users      = []string{"ann", "bob", "cy"}
	labelNames = []string{"od", "spot"}
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (w *world) chance(percent int) bool { return w.rand.IntN(100) < percent }

// chaos makes up policies and operations for a world.
type chaos struct {
	*world
	layout               uint64 // seeds which queues there are, which a reconfiguration keeps
	paths                []string
	fleet                int // about how many nodes there are
	turns                int // each of a few operations and a Schedule
	countCPU, preempting bool
	manyShapes           bool
	predicted            bool // the reference is in use, and so knows where room is reserved
}

// newChaos gives one world in 16 a large cluster, and another more shapes than a mask has bits.
func newChaos(w *world, seed uint64, preempting bool) *chaos {
	g := &chaos{world: w, layout: seed, turns: 200, fleet: 2 + w.rand.IntN(9), countCPU: w.chance(70), preempting: preempting, manyShapes: seed%16 == 3}
	if seed%16 == 7 {
		g.fleet, g.turns = 160, 60
	}
	w.configure(g.policy())
	if w.chance(60) && g.fleet < 100 || w.chance(20) {
		g.declareLabels()
	}
	for range g.fleet {
		g.newNode()
	}
	return g
}

func (g *chaos) policy() *model.Config {
	r := g.rand
	config := &model.Config{
		Dialect: oneOf(r, model.CapacityFile, model.FairFile), CountCPU: g.countCPU, MinAllocation: res.Of(512, 1),
		Locality: model.Locality{HostWait: oneOf(r, 0, time.Second, 5*time.Second), RackWait: oneOf(r, 0, 3*time.Second)},
		Packing:  model.Packing{Match: g.chance(80), Wait: oneOf(r, 0, 2*time.Second, time.Minute)},
	}
	if g.preempting {
		config.Preemption = model.Preemption{
			Between: g.chance(90), Within: g.chance(50), Every: time.Second, Notice: oneOf(r, 0, 2*time.Second, 15*time.Second),
			PerRound: oneOf(r, 0.1, 1), AboveUse: oneOf(r, 0, 0, 0.8),
		}
	}
	g.paths = nil
	config.Root = g.parent(config.Dialect, rand.New(rand.NewPCG(g.layout, 2)), "root", 0)
	config.Root.Name, config.Root.Shares = "root", nil
	if config.Dialect == model.FairFile && g.chance(15) {
		config.Root.Shares = map[string]model.Share{"": {Maximum: model.Each(model.OfCluster, 0.8)}}
	}
	return config
}

func (g *chaos) parent(dialect model.Dialect, layout *rand.Rand, path string, depth int) model.QueueConfig {
	q := g.queue(dialect)
	q.Parent, q.ByWeight, q.ByPriority = true, dialect == model.FairFile, dialect == model.CapacityFile && g.chance(30)
	for i := range 1 + layout.IntN(3) {
		name, child := string(rune('a'+i)), g.queue(dialect)
		if depth < 2 && layout.IntN(4) == 0 {
			child = g.parent(dialect, layout, path+"."+name, depth+1)
		} else {
			g.paths = append(g.paths, path+"."+name)
		}
		child.Name = name
		q.Children = append(q.Children, child)
	}
	if layout.IntN(3) == 0 {
		between := g.queue(dialect)
		between.ByWeight = q.ByWeight
		q.Create = &model.Creation{Leaf: g.queue(dialect), Parent: &between}
		g.paths = append(g.paths, path+".x", path+".y.z")
	}
	return q
}

func (g *chaos) queue(dialect model.Dialect) model.QueueConfig {
	r := g.rand
	q := model.QueueConfig{
		Shares: map[string]model.Share{"": g.share(dialect)}, Labels: oneOf(r, []string{model.AnyLabel}, labelNames, labelNames, labelNames, labelNames[1:]),
		Order: oneOf(r, model.FIFO, model.Fair), Priority: r.Int32N(3), MasterShare: oneOf(r, -1, 0.1, 0.1, 0.5), Pack: g.chance(25),
		Preemption: model.QueuePreemption{Exempt: g.chance(20), ExemptWithin: g.chance(20)},
	}
	for _, label := range labelNames {
		if g.chance(85) {
			q.Shares[label] = g.share(dialect)
		}
	}
	if dialect == model.FairFile {
		q.ByMemory = g.chance(50)
		q.Preemption.MinimumWait, q.Preemption.FairWait = oneOf(r, -1, 0, 3*time.Second), oneOf(r, -1, 0, 0, 5*time.Second)
		q.Preemption.Threshold = oneOf(r, 0, 0.5)
	} else {
		q.Users = model.UserLimits{Least: oneOf(r, 0, 1, 0.1, 0.2, 0.5), Factor: oneOf(r, 0, 0, 0.5, 1, 3), Weights: oneOf(r, nil, map[string]float64{"ann": 2, "bob": 0.5})}
	}
	return q
}

func (g *chaos) share(dialect model.Dialect) (s model.Share) {
	r := g.rand
	absolute := func() model.Amounts {
		n := float64(g.fleet * (1 + r.IntN(4)))
		return model.Amounts{{Unit: model.Absolute, Value: n * 1024}, {Unit: model.Absolute, Value: n * res.Core}}
	}
	s.Guarantee = model.Each(model.Weight, oneOf(r, 0.0, 1, 1, 1, 2, 3))
	if dialect == model.CapacityFile {
		s.Guarantee = oneOf(r, s.Guarantee, s.Guarantee, model.Each(model.OfParent, oneOf(r, 0.1, 0.25, 0.5)), absolute())
		s.MasterShare = oneOf(r, 0, 0, 0, 0.3)
	} else if g.chance(30) {
		s.Minimum = absolute()
	}
	if g.chance(35) {
		s.Maximum = oneOf(r, model.Each(model.OfParent, oneOf(r, 0.3, 0.5, 0.8)), model.Each(model.OfCluster, 0.4), absolute())
	}
	return s
}

func (g *chaos) declareLabels() {
	g.setLabels(model.Label{Name: labelNames[0], Exclusive: g.preempting || g.chance(70)}, model.Label{Name: labelNames[1], Exclusive: g.chance(20)})
}

// path favours leaves that are in use, so that users meet.
func (g *chaos) path() string {
	if len(g.apps) > 0 && g.chance(50) {
		return oneOf(g.rand, g.apps...).leaf.Path
	}
	return oneOf(g.rand, g.paths...)
}

func (g *chaos) label() string {
	if len(g.labels) == 0 || g.chance(50) {
		return ""
	}
	return oneOf(g.rand, labelNames...)
}

func (g *chaos) host() string { return fmt.Sprint("h", g.rand.IntN(g.fleet+2)) }

// rack puts most of a large cluster in one rack, which is then searched in another way.
func (g *chaos) rack() string {
	if g.fleet > 100 && g.chance(85) {
		return "/r0"
	}
	return oneOf(g.rand, "/r0", "/r1", "/r2")
}

func (g *chaos) place() string { return oneOf(g.rand, g.host(), g.host(), g.rack()) }

func (g *chaos) nodeSize() res.Vector {
	size := oneOf(g.rand, res.Of(8192, 8), res.Of(8192, 8), res.Of(16384, 4), res.Of(6000, 12), res.Of(4096, 2))
	if g.fleet > 100 {
		size = oneOf(g.rand, res.Of(4096, 4), res.Of(5000, 2), res.Of(2048, 4))
	}
	size[gpu] = oneOf[int64](g.rand, 0, 0, 2)
	return size
}

func (g *chaos) size() res.Vector {
	size := res.Of(oneOf[int64](g.rand, 512, 1024, 1024, 1100, 2048, 3072, 4096, 7168), oneOf[int64](g.rand, 1, 1, 1, 2, 4))
	switch g.rand.IntN(20) {
	case 0, 1:
		size[gpu] = 1
	case 2, 3:
		size[res.CPU] = res.Core / 4
	case 4:
		size[res.Memory] = 20000
	}
	return size
}

func (g *chaos) newNode() { g.addNode(g.host(), g.rack(), g.nodeSize(), g.label()) }

func anyNodeRow(key model.AskKey, count int32, size res.Vector, partitions ...string) sched.Row {
	return sched.Row{AskRow: model.AskRow{AskKey: key, Place: model.AnyNode, Count: count, Size: size}, Charged: size, Partitions: partitions}
}

func rowsFor(key model.AskKey, count int32, size res.Vector, partitions ...string) []sched.Row {
	return []sched.Row{anyNodeRow(key, count, size, partitions...)}
}

func (g *chaos) rows(key model.AskKey, count int32) (rows []sched.Row) {
	row := anyNodeRow(key, count, g.size())
	for len(g.labels) > 0 && g.chance(50) {
		if label := g.label(); !slices.Contains(row.Partitions, label) {
			row.Partitions = append(row.Partitions, label)
		}
	}
	if g.preempting && len(row.Partitions) > 1 { // only the reference could tell a loan from a grant of the label
		row.Partitions = slices.DeleteFunc(row.Partitions, func(label string) bool { return label == labelNames[1] })
	}
	for g.chance(30) {
		rows = append(rows, sched.Row{AskRow: model.AskRow{AskKey: key, Place: g.place(), Count: g.rand.Int32N(4), Strict: g.chance(25)}})
		row.Strict = g.chance(25)
	}
	if len(rows) > 0 && g.chance(15) {
		return rows
	}
	return append(rows, row)
}

func (g *chaos) askWorkers(a *app) {
	key := model.AskKey{Priority: g.rand.Int32N(2), RequestID: g.rand.Int64N(2)}
	g.setAsks(a, g.rows(key, g.rand.Int32N(int32(3+g.fleet/2))), false, nil)
}

func (g *chaos) askMaster(a *app) {
	var avoid []model.NodeID
	for len(g.nodes) > 0 && g.chance(40) {
		avoid = append(avoid, oneOf(g.rand, g.nodes...).ID)
	}
	g.setAsks(a, g.rows(model.AskKey{RequestID: -1}, 1), true, avoid)
}

func (g *chaos) askManyShapes(a *app) {
	var rows []sched.Row
	for i := range int64(330) {
		rows = append(rows, anyNodeRow(model.AskKey{Priority: 1 + g.rand.Int32N(2), RequestID: 10 + i}, 1, res.Of(512+i*23, 1+g.rand.Int64N(4))))
	}
	g.setAsks(a, rows, false, nil)
	g.seen["more than 256 shapes"]++
	g.manyShapes = false
}

// act does one random thing.
func (g *chaos) act() {
	switch dice := g.rand.IntN(100); {
	case dice < 7 && len(g.apps) < 10 || len(g.apps) == 0:
		if a := g.addApp(g.path(), oneOf(g.rand, users...), g.rand.Int32N(2)); g.chance(60) {
			g.askMaster(a)
		}
	case dice < 45:
		g.actOnApp(oneOf(g.rand, g.apps...))
	case dice < 75 && len(g.containers) > 0:
		for range min(len(g.containers), 1+g.rand.IntN(1+g.fleet/4)) {
			g.actOnContainer(oneOf(g.rand, g.containers...))
		}
	case dice < 77 && len(g.nodes) < g.fleet+2 || len(g.nodes) == 0:
		g.newNode()
	case dice < 85:
		g.actOnNode(oneOf(g.rand, g.nodes...))
	case dice < 99:
		g.now = g.now.Add(oneOf(g.rand, time.Millisecond, time.Second, time.Second, 2*time.Second, 3*time.Second, time.Minute, 2*time.Minute))
	case len(g.labels) > 0 && g.chance(30):
		g.declareLabels()
	default:
		g.seen["reconfigurations"]++
		g.configure(g.policy())
	}
}

func (g *chaos) actOnApp(a *app) {
	switch dice := g.rand.IntN(100); {
	case g.manyShapes && dice < 10:
		g.askManyShapes(a)
	case dice < 50:
		g.askWorkers(a)
	case dice < 56:
		for _, k := range slices.Clone(a.asks) {
			g.setAsks(a, rowsFor(k.AskKey, 0, k.size), k.master, nil)
		}
	case dice < 65:
		g.askMaster(a)
	case dice < 73:
		g.blacklist(a, []string{g.place()}, []string{g.place(), g.place()})
	case dice < 78:
		a.priority = g.rand.Int32N(3)
		g.core.SetPriority(a.core, a.priority)
	case dice < 85:
		g.hold(a, !a.held && g.chance(30))
	case dice < 91:
		g.move(a, g.path())
	case dice < 93:
		g.reset(a)
	case dice < 95 && len(g.nodes) > 0:
		g.adopt(a, oneOf(g.rand, g.nodes...), res.Of(1024, 1), g.chance(30))
	default:
		g.removeApp(a)
	}
}

func (g *chaos) actOnContainer(c *container) {
	switch dice := g.rand.IntN(100); {
	case dice < 12 && c.ask != nil:
		g.giveBack(c)
	case dice < 20:
		size := g.size()
		want := g.obstacleToResize(c, size)
		got := g.resize(c, size)
		if got != want && (g.predicted || got == model.WaitTurn) {
			g.t.Fatalf("%v: the obstacle to a size of %v is %v, want %v", c, size, got, want)
		}
		g.seen.note("resizes", got == model.WaitTurn)
	default:
		g.release(c)
	}
}

func (g *chaos) actOnNode(n *node) {
	switch dice := g.rand.IntN(100); {
	case dice < 15:
		g.removeNode(n)
	case dice < 30:
		g.reshape(n, g.nodeSize(), n.label)
	case dice < 45:
		g.reshape(n, n.size, g.label())
	case dice < 55:
		g.moveToRack(n, g.rack())
	default:
		g.setCondition(n, g.chance(20), g.chance(40))
	}
}
