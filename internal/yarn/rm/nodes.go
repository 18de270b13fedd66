package rm

import (
	"context"
	"fmt"
	"sync"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/session"
)

// beatsEvery is how often the core is told which nodes have heartbeated.
const beatsEvery = 200 * time.Millisecond

// node is one registration of a node.
type node struct {
	*model.Node
	bell chan struct{} // holds one ring for the watch call

	// mu is taken on the engine's loop, so it is never held while waiting for the engine.
	mu      sync.Mutex
	session session.Node
}

func (n *node) ring() {
	select {
	case n.bell <- struct{}{}:
	default:
	}
}

func (n *node) urgent() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.session.Urgent()
}

// nodes is the nodes that are present.
type nodes struct {
	bySerial map[uint32]*node // used only on the engine's loop

	mu   sync.RWMutex
	byID map[model.NodeID]*node

	beatsMu sync.Mutex
	beats   []model.Beat
}

func (t *nodes) get(id model.NodeID) *node {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byID[id]
}

func (t *nodes) perform(effect model.Effect) {
	switch e := effect.(type) {
	case model.OpenNode:
		t.replace(e.Node.ID, &node{Node: e.Node, bell: make(chan struct{}, 1)})
	case model.CloseNode:
		t.replace(e.Node.ID, nil)
	case model.KillContainers:
		for _, c := range e.Containers {
			t.tell(c.Node, func(o *session.Outbox) { o.Kill = append(o.Kill, c.ID) })
		}
	case model.ForgetContainers:
		for _, c := range e.Containers {
			t.tell(c.Node, func(o *session.Outbox) { o.Forget = append(o.Forget, c.ID) })
		}
	case model.SendSignal:
		t.tell(e.Node, func(o *session.Outbox) { o.AddSignal(e) })
	case model.ResizeContainer:
		t.tell(e.Node, func(o *session.Outbox) { o.AddResize(e) })
	case model.ResizeNode:
		t.tell(e.Node, func(o *session.Outbox) { o.Size = &e.Size })
	case model.CleanUpApp:
		for _, n := range e.Nodes {
			t.tell(n, func(o *session.Outbox) { o.AddCleanUp(e.App) })
		}
	default:
		panic(fmt.Sprintf("nothing performs %T", effect))
	}
}

func (t *nodes) replace(id model.NodeID, fresh *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.byID[id]; old != nil {
		delete(t.byID, id)
		delete(t.bySerial, old.Serial)
		old.ring()
	}
	if fresh != nil {
		t.byID[id], t.bySerial[fresh.Serial] = fresh, fresh
	}
}

// tell adds to a node's outbox. Words for an earlier registration are dropped: the node has since
// reported all that it holds, and been answered.
func (t *nodes) tell(info *model.Node, add func(*session.Outbox)) {
	n := t.bySerial[info.Serial]
	if n == nil {
		return
	}
	n.mu.Lock()
	add(&n.session.Outbox)
	urgent := n.session.Urgent()
	n.mu.Unlock()
	if urgent {
		n.ring()
	}
}

func (t *nodes) noteBeat(beat model.Beat) {
	t.beatsMu.Lock()
	t.beats = append(t.beats, beat)
	t.beatsMu.Unlock()
}

func (t *nodes) takeBeats() []model.Beat {
	t.beatsMu.Lock()
	defer t.beatsMu.Unlock()
	beats := t.beats
	t.beats = make([]model.Beat, 0, len(beats)+len(beats)/8)
	return beats
}

func (s *Server) reportBeats(ctx context.Context) {
	every(ctx, beatsEvery, func() {
		_ = s.engine.Post(ctx, &model.NodesSeen{Beats: s.nodes.takeBeats()}) // it fails only when the engine has stopped
	})
}
