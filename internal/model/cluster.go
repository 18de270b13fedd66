package model

import "bobbin/internal/res"

// QueueStatus is what is known of a queue. Figures of a parent include everything beneath it.
type QueueStatus struct {
	Name, Path string
	Stopped    bool
	Config     *QueueConfig
	Created    bool // on demand
	// Shares are fractions of the parent's part of the default partition. The amounts are over all partitions.
	GuaranteedShare, MaximumShare float64
	Guaranteed, Maximum           res.Vector

	Used, Pending                 res.Vector
	Containers, PendingContainers int
	Apps, AppsWaiting             int              // all live ones, and those of them that wait for an AM's container
	MasterUsed, MasterLimit       res.Vector       // of a leaf
	Partitions                    []QueuePartition // those that it has a part of, or uses

	Children []QueueStatus
}

// QueuePartition is a queue's part of one partition.
type QueuePartition struct {
	Label                     string
	Guaranteed, Maximum, Used res.Vector
}

// Walk visits the queue and then, in order, all those beneath it.
func (q *QueueStatus) Walk(visit func(*QueueStatus)) {
	visit(q)
	for i := range q.Children {
		q.Children[i].Walk(visit)
	}
}

// ClusterStatus is the cluster in figures. Its size and use are those of the root queue.
type ClusterStatus struct {
	Root          QueueStatus
	Config        *Config
	CountCPU      bool
	MinAllocation res.Vector
	MaxAllocation res.Vector // as configured, or the largest node if that is smaller
	Nodes         [NodeStates]int

	// Apps counts live applications as they are now, and ended ones since the start.
	Apps                                         [AppStates]int64
	Submitted                                    int64
	Reservations                                 int
	Reserved                                     res.Vector
	Granted, Completed, Preempted, FailedMasters int64 // containers and attempts, since the start
}

// Share is the largest fraction that part is of whole, among the resources that the cluster counts.
func (c *ClusterStatus) Share(part, whole res.Vector) float32 {
	var share float32
	for i := range whole {
		if whole[i] > 0 && (i != res.CPU || c.CountCPU) {
			share = max(share, float32(part[i])/float32(whole[i]))
		}
	}
	return share
}
