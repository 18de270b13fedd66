package view

import (
	"slices"

	"bobbin/internal/model"
)

// Builder turns changes into views, copying only the chunks that they touch. It is for one
// goroutine, and its zero value is an empty cluster.
type Builder struct {
	draft               View
	edit                uint64
	ownsApps, ownsNodes bool // whether the draft's slices are unpublished
}

// Apply adds a change to the next view.
func (b *Builder) Apply(change model.Change) {
	switch change := change.(type) {
	case model.AppChanged:
		b.setApp(change.ID, change.Status)
	case model.NodesChanged:
		for _, node := range change.Nodes {
			b.setNode(node.Slot, node.Status)
		}
	case model.ClusterChanged:
		b.draft.Cluster = change.Status
	case model.LabelsChanged:
		b.draft.Labelling = change.Labelling
	case model.AttributesChanged:
		b.draft.Attributes = change.Hosts
	}
}

// Publish returns a view of everything applied so far. Later changes do not reach it.
func (b *Builder) Publish() *View {
	b.edit++
	b.ownsApps, b.ownsNodes = false, false
	published := b.draft
	if published.Cluster == nil {
		published.Cluster = &model.ClusterStatus{Config: &model.Config{}}
	}
	if published.Labelling == nil {
		published.Labelling = &model.Labelling{}
	}
	return &published
}

func (b *Builder) setApp(id model.AppID, status *model.AppStatus) {
	if !b.ownsApps {
		b.draft.apps, b.ownsApps = slices.Clone(b.draft.apps), true
	}
	at, offset, found := b.draft.locate(id)
	if !found {
		key := model.AppID{Cluster: id.Cluster, Seq: id.Seq - offset}
		b.draft.apps = slices.Insert(b.draft.apps, at, &appChunk{edit: b.edit, key: key})
	}
	chunk := b.draft.apps[at]
	if chunk.edit != b.edit {
		chunk = new(*chunk)
		chunk.edit, b.draft.apps[at] = b.edit, chunk
	}
	if chunk.apps[offset] != nil {
		chunk.count--
	}
	if chunk.apps[offset] = status; status != nil {
		chunk.count++
	}
	if chunk.count == 0 {
		b.draft.apps = slices.Delete(b.draft.apps, at, at+1)
	}
}

func (b *Builder) setNode(slot int, status *model.NodeStatus) {
	if !b.ownsNodes {
		b.draft.nodes, b.ownsNodes = slices.Clone(b.draft.nodes), true
	}
	at := slot / chunkSize
	for len(b.draft.nodes) <= at {
		b.draft.nodes = append(b.draft.nodes, &nodeChunk{edit: b.edit})
	}
	chunk := b.draft.nodes[at]
	if chunk.edit != b.edit {
		chunk = new(*chunk)
		chunk.edit, b.draft.nodes[at] = b.edit, chunk
	}
	chunk.nodes[slot%chunkSize] = status
}
