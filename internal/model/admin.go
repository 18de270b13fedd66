package model

import "bobbin/internal/res"

// Label names a partition of the nodes. Idle room in one that is not exclusive is lent to asks for the default partition.
type Label struct {
	Name      string
	Exclusive bool
}

// Labelling is the cluster's labels and who has them. A NodeID with port 0 stands for every node
// on its host; an entry with a port comes first.
type Labelling struct {
	Labels []Label // by name
	Nodes  map[NodeID]string
}

// Attribute is a fact about a host.
type Attribute struct{ Prefix, Name, Value string }

// AttributeEdit is how SetAttributes changes a host's attributes.
type AttributeEdit uint8

// The edits.
const (
	ReplaceAttributes AttributeEdit = iota
	AddAttributes
	RemoveAttributes
)

// Commands from administrators. The edge has checked that they may.
type (
	// Reconfigure replaces the policy, or is refused whole.
	Reconfigure struct{ Config *Config }
	// AddLabels declares labels. Declaring one again, alike, does nothing.
	AddLabels struct{ Labels []Label }
	// RemoveLabels takes labels off their nodes and forgets them.
	RemoveLabels struct{ Names []string }
	// LabelNodes gives nodes or hosts a label, or none if it is empty.
	LabelNodes struct {
		Labels    map[NodeID]string
		KnownOnly bool // refuse if any is not a node that has registered
	}
	// SetAttributes changes the attributes that an administrator has given hosts.
	SetAttributes struct {
		Edit      AttributeEdit
		Hosts     map[string][]Attribute
		KnownOnly bool
	}
	// ResizeNodes overrides the size of nodes that are present, until they register again.
	ResizeNodes struct{ Sizes map[NodeID]res.Vector }
	// Decommission removes nodes at once, with their containers.
	Decommission struct{ Nodes []NodeID }
)

func (*Reconfigure) command()   {}
func (*AddLabels) command()     {}
func (*RemoveLabels) command()  {}
func (*LabelNodes) command()    {}
func (*SetAttributes) command() {}
func (*ResizeNodes) command()   {}
func (*Decommission) command()  {}

// Resize asks to change a live container's size. Version must be the container's present one.
type Resize struct {
	ID      ContainerID
	Version int32
	Size    res.Vector
}

// Resized is a change that was made. The grant has the new size and version.
type Resized struct {
	Grant
	Grew bool
}

// ResizeRefusal is a change that was not, with YARN's name for the reason.
type ResizeRefusal struct {
	Resize
	Reason  string
	Current int32 // the container's version, or -1
}
