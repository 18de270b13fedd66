package model

import (
	"strconv"

	"bobbin/internal/res"
)

// DefaultRack holds every node whose rack is not known.
const DefaultRack = "/default-rack"

// Node is what a node said of itself at one registration.
type Node struct {
	ID       NodeID
	HTTPPort int32
	Rack     string
	Version  string
	Capacity res.Vector
	// IP is what its name resolved to, for the lists of included and excluded hosts.
	IP string
	// AddressProblem says why others may be unable to reach the node by the name that it gave.
	AddressProblem string
	// Serial is set by the core, and differs for every registration.
	Serial uint32
}

// HTTPAddress returns host:port of the node's web server.
func (n *Node) HTTPAddress() string { return n.ID.Host + ":" + strconv.Itoa(int(n.HTTPPort)) }

// NodeState is where a node stands. Only a running node gets work.
type NodeState uint8

// The states.
const (
	NodeRunning NodeState = iota
	NodeUnhealthy
	NodeLost
	NodeShutdown
	NodeDecommissioned
	NodeStates
)

func (s NodeState) String() string {
	return [...]string{"RUNNING", "UNHEALTHY", "LOST", "SHUTDOWN", "DECOMMISSIONED"}[s]
}

// Present reports whether a node in this state is still heartbeating.
func (s NodeState) Present() bool { return s <= NodeUnhealthy }

// Health is a node's verdict on itself.
type Health struct {
	Sick   bool
	Report string
}

// Utilization is what is really in use, as opposed to granted.
type Utilization struct {
	PhysicalMiB, VirtualMiB int32
	Cores                   float32
}

// Vitals are the readings that every heartbeat carries.
type Vitals struct {
	HealthChecked           Time
	ByContainers, ByMachine Utilization
	// Load is the load average for each core, and Pressure the percent of time that tasks stalled for
	// CPU or memory. Only bobbin's nodes report them.
	Load, Pressure float32
}

// NodeStatus is what is known of a node.
type NodeStatus struct {
	*Node
	State        NodeState
	HealthReport string
	Vitals
	Label      string
	Strained   bool
	Capacity   res.Vector // as registered, or as an administrator has set it since
	Used       res.Vector
	Containers int
}
