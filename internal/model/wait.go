package model

import (
	"fmt"

	"bobbin/internal/res"
)

// Cause is why an ask is not granted.
type Cause uint8

// The causes. The check that stops an ask records one.
const (
	WaitTurn         Cause = iota // nothing stops it, and the scheduler has not reached it yet
	WaitNoNodes                   // no node is registered
	WaitNoHealthy                 // every node is unhealthy
	WaitNoRoom                    // no node has enough free
	WaitPlacement                 // some have, but the ask rules them out
	WaitQueueLimit                // a queue is at its maximum
	WaitMasterLimit               // AMs hold as much of the queue as they may
	WaitUncollected               // the AM is not picking up its grants
	WaitUserLimit                 // its user holds as much of the queue as one may
	WaitRunningLimit              // the queue or the user has as many running applications as it may
	WaitNoShare                   // the queue has no part of the partition
	WaitNoLabelled                // no node is in the partition
	WaitLocality                  // for a host or rack that it named
	WaitPreemption                // containers that are in its way have been given notice
	WaitDeadlock                  // AMs hold all the room that their workers need
	Causes
)

// String returns a stable name, for metrics and JSON.
func (c Cause) String() string {
	return [...]string{"turn", "no_nodes", "no_healthy_nodes", "no_room", "placement", "queue_limit", "am_limit", "uncollected",
		"user_limit", "running_limit", "no_share", "no_labelled_nodes", "locality", "preemption", "deadlock"}[c]
}

// Wait is an ask that is not granted yet, and why.
type Wait struct {
	AskKey
	Count   int
	Size    res.Vector
	Master  bool
	Growing ContainerID // set if it is no new container, but this one waiting to grow to Size
	Since   Time
	Cause   Cause
	Label   string // the partition that the cause is about
	User    string // whose limit it is
	Node    NodeID // where room is being gathered for it, if anywhere
	Until   Time   // when the wait for locality, or the notice, ends
	Apps    int    // the limit on running applications

	// Of a limit: whose it is, how large, how much of it is in use, and the setting behind it.
	Queue       string
	Limit, Used res.Vector
	Key         string
	MemoryOnly  bool // vcores are not counted, so the limit's text leaves them out
}

// What names the containers that are waited for.
func (w Wait) What() string {
	if w.Label != "" {
		return w.containers() + " with the label " + w.Label
	}
	return w.containers()
}

func (w Wait) containers() string {
	switch {
	case w.Growing != ContainerID{}:
		return fmt.Sprintf("%s to grow to %s", w.Growing, w.Size)
	case w.Master:
		return "the AM's container of " + w.Size.String()
	case w.Count == 1:
		return "1 container of " + w.Size.String()
	}
	return fmt.Sprintf("%d containers of %s", w.Count, w.Size)
}

// Reason says what stops them, and what would change that.
func (w Wait) Reason() string {
	if w.Growing != (ContainerID{}) {
		if w.Cause == WaitNoRoom {
			return fmt.Sprintf("its node, %s, has too little free.", w.Node)
		}
		return fmt.Sprintf("a limit of queue %s does not allow it (%s).", w.Queue, w.Cause)
	}
	switch w.Cause {
	case WaitNoNodes:
		return "no node is registered. Start a NodeManager, or check its yarn.resourcemanager.resource-tracker.address."
	case WaitNoHealthy:
		return "every node is unhealthy. `yarn node -list -all` and `yarn node -status` give their reports."
	case WaitNoRoom:
		if w.Node != (NodeID{}) {
			return fmt.Sprintf("no responsive node has that much free, so room is being gathered for it on %s.", w.Node)
		}
		return "no responsive node has that much free."
	case WaitPlacement:
		return "the nodes that have room are ruled out by the application's blacklist, or are not among the hosts and racks that it insists on."
	case WaitQueueLimit:
		return fmt.Sprintf("queue %s would pass its maximum (limit: %s; in use: %s). Raise %s, or wait for its containers to end.",
			w.Queue, w.amount(w.Limit), w.amount(w.Used), w.Key)
	case WaitMasterLimit:
		return fmt.Sprintf("queue %s would pass its AM resource limit (limit: %s; in use: %s). Raise %s, or wait for one of its applications to end.",
			w.Queue, w.amount(w.Limit), w.amount(w.Used), w.Key)
	case WaitUserLimit:
		return fmt.Sprintf("user %s is past the user limit of queue %s (limit: %s; in use: %s), whatever room the cluster has. Raise %s.",
			w.User, w.Queue, w.amount(w.Limit), w.amount(w.Used), w.Key)
	case WaitRunningLimit:
		who := "queue " + w.Queue
		if w.User != "" {
			who = "user " + w.User
		}
		return fmt.Sprintf("%s is at its limit of %d running applications. Raise %s, or wait for one to end.", who, w.Apps, w.Key)
	case WaitNoShare:
		return fmt.Sprintf("the share of queue %s in the label %s is 0. Set %s.", w.Queue, PartitionName(w.Label), w.Key)
	case WaitNoLabelled:
		return fmt.Sprintf("no healthy node is in the partition %s. `yarn rmadmin -replaceLabelsOnNode` changes a node's label.", PartitionName(w.Label))
	case WaitLocality:
		return "the hosts or racks that it named are full. It takes other nodes after a short wait."
	case WaitPreemption:
		return fmt.Sprintf("containers on %s have been given notice, and are preempted for it unless they end first.", w.Node)
	case WaitDeadlock:
		return fmt.Sprintf("deadlock: all that is in use in queue %s (%s) is held by AMs, which leaves no room for their workers. "+
			"Kill one of the applications, and lower %s so that it does not recur.", w.Queue, w.amount(w.Used), w.Key)
	case WaitUncollected:
		return "the AM has not collected the containers already granted to it. They follow its next allocate call."
	default:
		return "the scheduler is serving earlier asks."
	}
}

func (w Wait) amount(v res.Vector) string {
	if w.MemoryOnly {
		return fmt.Sprintf("%d MB", v[res.Memory])
	}
	return v.String()
}

func (w Wait) String() string { return "Waiting for " + w.What() + ": " + w.Reason() }

// Obstacle is why one node does not take an ask.
type Obstacle uint8

// A node is counted under the first obstacle that applies.
const (
	NodeIsUnhealthy Obstacle = iota
	NodeIsQuiet
	NodeLacksLabel
	NodeIsBlacklisted
	NodeIsNotNamed
	NodeIsTooSmall
	NodeIsReserved
	NodeLacksMemory
	NodeLacksCPU
	NodeLacksOther
	NodeHasRoom
	Obstacles
)

// String returns a stable name, for JSON.
func (o Obstacle) String() string {
	return [...]string{"unhealthy", "quiet", "label", "blacklisted", "not_named", "too_small", "reserved", "memory", "cpu", "other_resource", "has_room"}[o]
}

// NodeCount is the nodes that share an obstacle, and the one of them that comes closest.
type NodeCount struct {
	Obstacle Obstacle
	Count    int
	Example  NodeID
	Room     res.Vector // what the example has free; its whole size under NodeIsTooSmall
	Report   string     // the example's health report
}

// Detail describes the nodes, in words that follow their count.
func (c NodeCount) Detail() string {
	switch c.Obstacle {
	case NodeIsUnhealthy:
		return fmt.Sprintf("unhealthy (%s: %s)", c.Example, c.Report)
	case NodeIsQuiet:
		return fmt.Sprintf("no longer heartbeating (%s, for one)", c.Example)
	case NodeLacksLabel:
		return "in another partition"
	case NodeIsReserved:
		return fmt.Sprintf("holding their free room for an ask that is ahead (%s, for one)", c.Example)
	case NodeLacksOther:
		return fmt.Sprintf("too little free of a resource other than memory and vcores (%s, for one)", c.Example)
	case NodeIsBlacklisted:
		return "on the application's blacklist"
	case NodeIsNotNamed:
		return "not among the hosts and racks that it insists on"
	case NodeIsTooSmall:
		return fmt.Sprintf("too small even when empty (largest: %s on %s)", c.Room, c.Example)
	case NodeLacksMemory:
		return fmt.Sprintf("too little free memory (most free: %d MB on %s)", c.Room[res.Memory], c.Example)
	case NodeLacksCPU:
		return fmt.Sprintf("too few free vcores (most free: %s on %s)", res.Cores(c.Room[res.CPU]), c.Example)
	default:
		return "enough room"
	}
}

// Explanation is a wait, with a census of the nodes taken on request.
type Explanation struct {
	Wait
	Nodes []NodeCount
	// StartsNow is the largest ask, no larger than this one, that would be granted at once; zero if none would.
	StartsNow res.Vector
}
