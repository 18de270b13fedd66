package core

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

// Limits on what nodes can make the core hold.
const (
	maxNodes     = 200_000
	departedKept = 10_000 // a node with an ephemeral port leaves a new ID behind at every restart
	newsKept     = 1 << 16
)

// node is a node that has registered, whether or not it is still there.
type node struct {
	*model.Node
	state           model.NodeState
	health          model.Health
	vitals          model.Vitals
	lastSeen        model.Time
	room            *sched.Node // nil unless it is running
	capacity        res.Vector  // as registered, unless an administrator has changed it
	label           string
	quiet, strained bool
	slot            int
	queued          bool // among the stale nodes, whether or not it has been published since
	stale           bool
}

func (n *node) status() model.NodeStatus {
	status := model.NodeStatus{Node: n.Node, State: n.state, HealthReport: n.health.Report, Vitals: n.vitals, Capacity: n.capacity, Label: n.label, Strained: n.strained}
	if n.room != nil {
		status.Used, status.Containers = n.room.Used, len(n.room.Holdings())
	}
	return status
}

// containers lists what runs on the node.
func (n *node) containers() (all []*container) {
	if n != nil && n.room != nil {
		for _, held := range n.room.Holdings() {
			all = append(all, held.Owner.(*container))
		}
	}
	return all
}

// fleet is the table of nodes.
type fleet struct {
	byID      map[model.NodeID]*node
	bySerial  map[uint32]*node // those that are present
	slots     []*node          // nil where free
	freeSlots []int
	departed  []*node // oldest first
	serial    uint32
	news      news

	largestKnown bool
	largestSize  res.Vector
}

func (f *fleet) add(id model.NodeID) *node {
	n := &node{slot: len(f.slots)}
	if last := len(f.freeSlots) - 1; last >= 0 {
		n.slot, f.freeSlots = f.freeSlots[last], f.freeSlots[:last]
		f.slots[n.slot] = n
	} else {
		f.slots = append(f.slots, n)
	}
	f.byID[id] = n
	return n
}

// arrive makes n present under a new registration.
func (f *fleet) arrive(n *node, info model.Node) {
	if n.Node != nil && n.state.Present() {
		f.leave(n)
	} else if n.Node != nil {
		f.departed = slices.DeleteFunc(f.departed, func(m *node) bool { return m == n })
	}
	f.serial++
	info.Serial, n.Node, n.capacity = f.serial, &info, info.Capacity
	f.bySerial[info.Serial] = n
	f.largestSize = f.largestSize.Max(info.Capacity)
}

func (f *fleet) leave(n *node) {
	delete(f.bySerial, n.Serial)
	f.largestKnown = false
}

// dropDeparted forgets the node that left longest ago, if too many are remembered, and returns it.
func (f *fleet) dropDeparted() *node {
	if len(f.departed) <= departedKept {
		return nil
	}
	n := f.departed[0]
	f.departed[0], f.departed = nil, f.departed[1:]
	delete(f.byID, n.ID)
	f.slots[n.slot], f.freeSlots = nil, append(f.freeSlots, n.slot)
	return n
}

// largest is the most of each resource that any present node has. Unhealthy nodes count, so that
// a passing fault makes large asks wait rather than fail.
func (f *fleet) largest() res.Vector {
	if !f.largestKnown {
		f.largestKnown, f.largestSize = true, res.Vector{}
		for _, n := range f.bySerial {
			f.largestSize = f.largestSize.Max(n.capacity)
		}
	}
	return f.largestSize
}

// news is the nodes whose state has changed, in order. Each AM keeps its own place in it, so a
// change costs the same however many applications run.
type news struct {
	dropped int64
	nodes   []*node
}

func (w *news) end() int64 { return w.dropped + int64(len(w.nodes)) }

func (w *news) add(n *node) {
	if len(w.nodes) == newsKept {
		w.nodes[0], w.nodes = nil, w.nodes[1:]
		w.dropped++
	}
	w.nodes = append(w.nodes, n)
}

// since returns the present status of the nodes that changed after the reader's place, and moves that to the end.
func (w *news) since(read *int64) []model.NodeStatus {
	var all []model.NodeStatus
	for _, n := range w.nodes[max(0, *read-w.dropped):] {
		all = append(all, n.status())
	}
	*read = w.end()
	return all
}

func (f *fleet) hosts() map[string]bool {
	hosts := map[string]bool{}
	for id := range f.byID {
		hosts[id.Host] = true
	}
	return hosts
}
