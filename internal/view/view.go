// Package view is the read model: an immutable picture of the cluster, built from the core's
// changes. Any number of goroutines may read a View, and none may change what it points to.
package view

import (
	"cmp"
	"iter"
	"slices"

	"bobbin/internal/model"
)

// chunkSize is how many entries are copied when one of them changes.
const chunkSize = 64

// View is the cluster at one moment.
type View struct {
	Cluster    *model.ClusterStatus
	Labelling  *model.Labelling
	Attributes map[string][]model.Attribute // by host
	apps       []*appChunk                  // by key
	nodes      []*nodeChunk
}

// A chunk belongs to the edit that made it, and may be written only until that edit is published.
type (
	appChunk struct {
		edit  uint64
		key   model.AppID // the ID of entry 0
		count int
		apps  [chunkSize]*model.AppStatus
	}
	nodeChunk struct {
		edit  uint64
		nodes [chunkSize]*model.NodeStatus
	}
)

// App returns an application, or nil.
func (v *View) App(id model.AppID) *model.AppStatus {
	at, offset, found := v.locate(id)
	if !found {
		return nil
	}
	return v.apps[at].apps[offset]
}

func (v *View) locate(id model.AppID) (at int, offset int32, found bool) {
	offset = id.Seq & (chunkSize - 1)
	id.Seq -= offset
	at, found = slices.BinarySearchFunc(v.apps, id, func(c *appChunk, key model.AppID) int { return c.key.Compare(key) })
	return at, offset, found
}

// Apps returns the applications that pass the filter, oldest first. Past the filter's limit, the newest are kept.
func (v *View) Apps(filter AppFilter) []*model.AppStatus {
	var found []*model.AppStatus
scan:
	for _, chunk := range slices.Backward(v.apps) {
		for _, app := range slices.Backward(chunk.apps[:]) {
			if app == nil || !filter.admits(app) {
				continue
			}
			found = append(found, app)
			if int64(len(found)) == filter.Limit {
				break scan
			}
		}
	}
	slices.Reverse(found)
	return found
}

// Node returns a node, or nil.
func (v *View) Node(id model.NodeID) *model.NodeStatus {
	for node := range v.allNodes() {
		if node.ID == id {
			return node
		}
	}
	return nil
}

// Nodes returns the nodes whose state is wanted, by host and port.
func (v *View) Nodes(wanted func(model.NodeState) bool) []*model.NodeStatus {
	var found []*model.NodeStatus
	for node := range v.allNodes() {
		if wanted(node.State) {
			found = append(found, node)
		}
	}
	slices.SortFunc(found, func(a, b *model.NodeStatus) int {
		return cmp.Or(cmp.Compare(a.ID.Host, b.ID.Host), cmp.Compare(a.ID.Port, b.ID.Port))
	})
	return found
}

func (v *View) allNodes() iter.Seq[*model.NodeStatus] {
	return func(yield func(*model.NodeStatus) bool) {
		for _, chunk := range v.nodes {
			for _, node := range &chunk.nodes {
				if node != nil && !yield(node) {
					return
				}
			}
		}
	}
}

// Queue returns the queue with this full path, or the only one with this short name, or nil.
func (v *View) Queue(name string) *model.QueueStatus {
	var exact, short *model.QueueStatus
	namesakes := 0
	v.Cluster.Root.Walk(func(q *model.QueueStatus) {
		if q.Path == name {
			exact = q
		}
		if q.Name == name {
			short = q
			namesakes++
		}
	})
	if exact == nil && namesakes == 1 {
		return short
	}
	return exact
}
