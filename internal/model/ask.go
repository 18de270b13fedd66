package model

import "bobbin/internal/res"

// AnyNode is the place of the row that holds an ask's total.
const AnyNode = "*"

// AskKey tells an application's asks apart. Lower priorities are served first.
type AskKey struct {
	Priority  int32
	RequestID int64
}

// AskRow is one row of YARN's ask table. Its count replaces that of the same key and place.
// The AnyNode row holds the total and the size; the others say where some of them should go.
type AskRow struct {
	AskKey
	Place string // a host, a rack (which starts with a slash), or AnyNode
	Count int32
	Size  res.Vector
	// Strict, on a rack or AnyNode row, forbids falling back to that level.
	Strict bool
	// Labels, on the AnyNode row, is an expression for ParseLabels. If it is empty the application's applies, or else the queue's.
	Labels string
}

// Grant answers an ask with one container.
type Grant struct {
	ID   ContainerID
	Node *Node
	*Allotment
	AskKey
	Created Time
	Version int32 // raised by each change of size
}
