package model

import "bobbin/internal/res"

// Class says what a container may count on.
type Class uint8

// The classes are YARN's execution types.
const (
	Guaranteed Class = iota
	Opportunistic
)

// Range is a run of numbered things on one node, such as GPU indexes or ports. Both ends are included.
type Range struct {
	Kind        string
	First, Last int32
}

// Allotment is what a container was given. It travels in the container's token and in its node's
// reports, so that a new ResourceManager can rebuild its books from the nodes.
type Allotment struct {
	Asked   res.Vector // what the AM sees, and the node enforces
	Charged res.Vector // what the node and the queues are debited
	Class   Class
	Ranges  []Range
}

// Exit statuses that YARN gives a container. A process's own status is zero or more.
const (
	ExitNeverRan        int32 = -1000
	ExitAborted         int32 = -100 // released, expired, or its node was lost
	ExitDisksFailed     int32 = -101
	ExitPreempted       int32 = -102
	ExitOverVirtual     int32 = -103
	ExitOverPhysical    int32 = -104
	ExitKilledByMaster  int32 = -105
	ExitKilledByManager int32 = -106
	ExitKilledAfterApp  int32 = -107
)

// Exit is how a container ended.
type Exit struct {
	ID          ContainerID
	Status      int32
	Diagnostics string
}

// Signal is something that an operator may send to a running container.
type Signal uint8

// The values are those of YARN's SignalContainerCommand.
const (
	SignalThreadDump Signal = iota + 1
	SignalGraceful
	SignalForceful
)
