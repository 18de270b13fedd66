package node

import (
	"fmt"
	"slices"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/node/localize"
	"bobbin/internal/res"
)

// State is how far a container has come.
type State uint8

// A container goes through the states in order, and may skip Running.
const (
	Localizing State = iota
	Running
	Ended // and no process of it is left
)

// Status is a container at one moment. Exit is ExitNeverRan until it has ended.
type Status struct {
	Grant
	State       State
	Exit        int32
	Diagnostics string
}

// Totals counts containers since the node started. Killed are those that the node ended, for whatever reason.
type Totals struct{ Started, Succeeded, Failed, Killed int64 }

// Stats describes the node at one moment.
type Stats struct {
	Totals
	Localizing, Running int
	Size, Allocated     res.Vector
	ResidentBytes       int64 // of the containers, as last measured
	VirtualBytes        int64
	Machine             Machine
	Cache               localize.Stats
}

// Status returns one container's status.
func (n *Node) Status(id model.ContainerID) (Status, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch c := n.containers[id]; {
	case c != nil:
		return c.status(), nil
	case n.forgotten.has(id):
		return Status{}, fmt.Errorf("Container %v was recently stopped on node manager", id)
	}
	return Status{}, fmt.Errorf("Container %v %w", id, ErrUnknown)
}

// Statuses returns every container that has not been forgotten, in the order of their IDs.
func (n *Node) Statuses() []Status {
	n.mu.Lock()
	statuses := make([]Status, 0, len(n.containers))
	for _, c := range n.containers {
		statuses = append(statuses, c.status())
	}
	n.mu.Unlock()
	slices.SortFunc(statuses, func(a, b Status) int { return a.ID.Compare(b.ID) })
	return statuses
}

// Over reports whether a container will write no more logs. It is false for one that may yet come.
func (n *Node) Over(id model.ContainerID) bool {
	hasLogs := n.logs.Has(id) // looked at first: a container is in the table before it has a folder
	n.mu.Lock()
	defer n.mu.Unlock()
	if c := n.containers[id]; c != nil {
		return c.state == Ended
	}
	return hasLogs || n.forgotten.has(id) || n.endedApps.has(id.Attempt.App)
}

// Endings yields once whenever containers have ended since it last did. It serves one listener.
func (n *Node) Endings() <-chan struct{} { return n.ended }

// Reported notes that the ResourceManager has taken these statuses.
func (n *Node) Reported(statuses []Status) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, status := range statuses {
		if c := n.containers[status.ID]; c != nil && status.State == Ended {
			c.reported = true
			n.forgetIfDone(c)
		}
	}
}

// Dismiss forgets a container, as soon as its end has been reported: the ResourceManager may say
// so while the container is still dying, and still needs to hear that it is gone.
func (n *Node) Dismiss(id model.ContainerID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if c := n.containers[id]; c != nil {
		c.dismissed = true
		n.forgetIfDone(c)
	}
}

func (n *Node) forgetIfDone(c *container) {
	if c.dismissed && c.reported {
		delete(n.containers, c.ID)
		n.forgotten.add(c.ID)
	}
}

// Size returns what the node offers when it registers.
func (n *Node) Size() res.Vector { return n.config.Size }

// Types returns the site's own resource types, as this node knows them.
func (n *Node) Types() res.Types { return n.config.Resources }

// Resize notes the size that the ResourceManager has given the node in place of its own.
func (n *Node) Resize(size res.Vector) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.size = size
}

// Stats returns the present figures.
func (n *Node) Stats() Stats {
	n.mu.Lock()
	defer n.mu.Unlock()
	stats := Stats{Totals: n.totals, Size: n.size, Machine: n.machine, Cache: n.cache.Stats()}
	for _, c := range n.containers {
		switch c.state {
		case Localizing:
			stats.Localizing++
		case Running:
			stats.Running++
			stats.ResidentBytes += c.residentBytes
			stats.VirtualBytes += c.virtualBytes
		case Ended:
			continue
		}
		stats.Allocated.Add(&c.Asked)
	}
	return stats
}

// recent is a set whose members last between one and two times memoryOfEnded, or longer on an idle node.
type recent[K comparable] struct {
	newer, older map[K]bool
	since        time.Time
}

func (r *recent[K]) add(key K) {
	if time.Since(r.since) > memoryOfEnded {
		r.older, r.newer, r.since = r.newer, map[K]bool{}, time.Now()
	}
	r.newer[key] = true
}

func (r *recent[K]) has(key K) bool { return r.newer[key] || r.older[key] }
