package sim

import (
	"container/heap"
	"slices"
	"time"

	"bobbin/internal/model"
)

const nodePort = 8041

// task is a worker's container, running on a node.
type task struct {
	grant    model.Grant
	master   *master
	of       *Tasks
	duration time.Duration
	ends     model.Time
	serial   int64 // orders tasks that end together
	at       int   // its index in the heap
}

// taskHeap holds the running tasks, with the next to end on top.
type taskHeap []*task

func (h taskHeap) Len() int { return len(h) }

func (h taskHeap) Less(i, j int) bool {
	return h[i].ends < h[j].ends || h[i].ends == h[j].ends && h[i].serial < h[j].serial
}

func (h taskHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].at, h[j].at = i, j
}

func (h *taskHeap) Push(x any) {
	t := x.(*task)
	t.at = len(*h)
	*h = append(*h, t)
}

func (h *taskHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}

func (h taskHeap) next() model.Time {
	if len(h) == 0 {
		return never
	}
	return h[0].ends
}

func (r *run) addNodes() {
	var labels []model.Label
	labelled := map[model.NodeID]string{}
	for _, n := range r.Nodes {
		if n.Label.Name == "" {
			continue
		}
		labelled[model.NodeID{Host: n.Host, Port: nodePort}] = n.Label.Name
		if !slices.Contains(labels, n.Label) {
			labels = append(labels, n.Label)
		}
	}
	if len(labels) > 0 {
		r.send(setupTicket, &model.AddLabels{Labels: labels})
		r.send(setupTicket, &model.LabelNodes{Labels: labelled})
	}
	r.racks = make(map[string]string, len(r.Nodes))
	for _, n := range r.Nodes {
		r.racks[n.Host] = n.Rack
		r.send(setupTicket, &model.RegisterNode{Node: model.Node{
			ID: model.NodeID{Host: n.Host, Port: nodePort}, Rack: n.Rack, Capacity: r.policy.vector(n.Size),
		}})
	}
	r.settle()
}

func (r *run) startTask(t *task) {
	r.started++
	t.serial, t.ends = r.started, r.now.Add(t.duration)
	t.master.tasks[t.grant.ID.Seq] = t
	heap.Push(&r.running, t)
	r.send(0, &model.NodeReport{Node: t.grant.Node, Started: []model.ContainerID{t.grant.ID}})
}

func (r *run) taskEnded(t *task) {
	r.forgetTask(t)
	r.reportExit(model.Placed{ID: t.grant.ID, Node: t.grant.Node}, 0)
	if t.master.left--; t.master.left == 0 {
		r.nextStage(t.master)
	}
}

// loseTask stops a task before its end. Its AM will ask for it again, from the beginning.
func (r *run) loseTask(t *task) {
	heap.Remove(&r.running, t.at)
	r.forgetTask(t)
	t.master.askAgain(t.of, t.duration)
}

func (r *run) forgetTask(t *task) {
	delete(t.master.tasks, t.grant.ID.Seq)
	r.charge(t.master, &t.grant)
}

func (r *run) kill(placed model.Placed) {
	m := r.master(placed.ID.Attempt.App)
	if t := m.tasks[placed.ID.Seq]; t != nil && t.grant.ID == placed.ID {
		r.loseTask(t)
		m.callDue = true
	}
	r.reportExit(placed, model.ExitKilledByManager)
	r.lastActive, r.nextTick = r.now, min(r.nextTick, r.now.Add(Heartbeat))
}

func (r *run) reportExit(placed model.Placed, status int32) {
	r.send(0, &model.NodeReport{Node: placed.Node, Ended: []model.Exit{{ID: placed.ID, Status: status}}})
}

// charge enters a container in the books, from its grant until now.
func (r *run) charge(m *master, g *model.Grant) {
	m.queue.held.add(g.Created, r.now, r.policy.reading(&g.Charged))
}
