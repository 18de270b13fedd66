package rm

import (
	"context"
	"math"
	"slices"
	"strings"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
)

// getQueueInfo answers for an unknown queue with nothing, as stock does.
func (s *Server) getQueueInfo(ctx context.Context, caller *ipc.Caller, req *pb.GetQueueInfoRequestProto) (*pb.GetQueueInfoResponseProto, error) {
	r := s.reporter(ctx, caller)
	q := r.view.Queue(req.GetQueueName())
	if q == nil && r.view.Cluster.Config.Dialect == model.FairFile {
		q = r.view.Queue("root." + req.GetQueueName())
	}
	if q == nil {
		return &pb.GetQueueInfoResponseProto{}, nil
	}
	depth := 0
	if req.GetIncludeChildQueues() {
		depth = 1
		if req.GetRecursive() {
			depth = math.MaxInt
		}
	}
	parent := q
	if dot := strings.LastIndexByte(q.Path, '.'); dot >= 0 {
		parent = r.view.Queue(q.Path[:dot])
	}
	info := r.queue(q, parent, depth)
	if req.GetIncludeApplications() {
		live := view.AppFilter{States: []string{model.AppAccepted.String(), model.AppRunning.String()}}
		q.Walk(func(below *model.QueueStatus) { live.Queues = append(live.Queues, below.Path) })
		info.Applications = r.apps(live, true)
	}
	return &pb.GetQueueInfoResponseProto{QueueInfo: info}, nil
}

// queue reports on q. The root is its own parent.
func (r reporter) queue(q, parent *model.QueueStatus, depth int) *pb.QueueInfoProto {
	cluster, policy := r.view.Cluster, r.view.Cluster.Config
	info := &pb.QueueInfoProto{
		QueueName: &q.Name, QueuePath: &q.Path, State: queueState(q).Enum(), SchedulerType: new("CapacityScheduler"),
		Capacity: new(float32(q.GuaranteedShare)), MaximumCapacity: new(float32(q.MaximumShare)), CurrentCapacity: new(cluster.Share(q.Used, q.Guaranteed)),
		Weight: new(float32(-1)), MaxParallelApps: new(int32(math.MaxInt32)), AccessibleNodeLabels: q.Config.Labels,
		PreemptionDisabled:           new(!policy.Preemption.Between || q.Config.Preemption.Exempt),
		IntraQueuePreemptionDisabled: new(!policy.Preemption.Within || q.Config.Preemption.ExemptWithin),
		QueueStatistics:              queueStatistics(q, &cluster.Root),
	}
	if q.Config.DefaultLabels != "" {
		info.DefaultNodeLabelExpression = &q.Config.DefaultLabels
	}
	if share := q.Config.Shares[""].Guarantee[res.Memory]; share.Unit == model.Weight {
		info.Weight = new(float32(share.Value))
	}
	if limit := q.Config.MaxRunning; limit.Set {
		info.MaxParallelApps = new(int32(min(limit.Most, math.MaxInt32)))
	}
	for _, part := range q.Partitions {
		info.QueueConfigurationsMap = append(info.QueueConfigurationsMap, r.queuePartition(q, parent, part))
	}
	if policy.Dialect == model.FairFile {
		r.addFairFigures(info, q)
	}
	for i := 0; i < len(q.Children) && depth > 0; i++ {
		info.ChildQueues = append(info.ChildQueues, r.queue(&q.Children[i], q, depth-1))
	}
	return info
}

func queueState(q *model.QueueStatus) pb.QueueStateProto {
	switch {
	case !q.Stopped:
		return pb.QueueStateProto_Q_RUNNING
	case q.Apps > 0:
		return pb.QueueStateProto_Q_DRAINING
	}
	return pb.QueueStateProto_Q_STOPPED
}

func queueStatistics(q, root *model.QueueStatus) *pb.QueueStatisticsProto {
	free := q.Maximum.Minus(q.Used).Min(root.Maximum.Minus(root.Used)).Max(res.Vector{})
	return &pb.QueueStatisticsProto{
		NumAppsRunning: new(int64(q.Apps - q.AppsWaiting)), NumAppsPending: new(int64(q.AppsWaiting)),
		AvailableMemoryMB: new(free[res.Memory]), AllocatedMemoryMB: new(q.Used[res.Memory]), PendingMemoryMB: new(q.Pending[res.Memory]),
		AvailableVCores: new(free.VCores()), AllocatedVCores: new(q.Used.VCores()), PendingVCores: new(q.Pending.VCores()),
		AllocatedContainers: new(int64(q.Containers)), PendingContainers: new(int64(q.PendingContainers)),
	}
}

func partitionOf(q *model.QueueStatus, label string) model.QueuePartition {
	if at := slices.IndexFunc(q.Partitions, func(p model.QueuePartition) bool { return p.Label == label }); at >= 0 {
		return q.Partitions[at]
	}
	return model.QueuePartition{}
}

func (r reporter) queuePartition(q, parent *model.QueueStatus, part model.QueuePartition) *pb.QueueConfigurationsMapProto {
	cluster := r.view.Cluster
	above, whole := partitionOf(parent, part.Label), partitionOf(&cluster.Root, part.Label).Maximum
	masterShare := q.Config.MasterShare
	if own := q.Config.Shares[part.Label].MasterShare; own > 0 {
		masterShare = own
	}
	return &pb.QueueConfigurationsMapProto{PartitionName: &part.Label, QueueConfigurations: &pb.QueueConfigurationsProto{
		Capacity: new(cluster.Share(part.Guaranteed, above.Guaranteed)), AbsoluteCapacity: new(cluster.Share(part.Guaranteed, whole)),
		MaxCapacity: new(cluster.Share(part.Maximum, above.Maximum)), AbsoluteMaxCapacity: new(cluster.Share(part.Maximum, whole)),
		MaxAMPercentage:      new(float32(masterShare)),
		EffectiveMinCapacity: r.resource(part.Guaranteed), EffectiveMaxCapacity: r.resource(part.Maximum),
	}}
}

// addFairFigures makes a report what the Fair Scheduler gives, with shares of the whole cluster.
func (r reporter) addFairFigures(info *pb.QueueInfoProto, q *model.QueueStatus) {
	cluster := r.view.Cluster
	whole := cluster.Root.Maximum
	var minimum res.Vector
	for slot, amount := range q.Config.Shares[""].Minimum {
		if minimum[slot] = int64(amount.Value); amount.Unit != model.Absolute {
			minimum[slot] = int64(amount.Value * float64(whole[slot]))
		}
	}
	least, most, steady := r.resource(minimum), r.resource(q.Maximum), r.resource(q.Guaranteed)
	info.SchedulerType, info.QueueName, info.MaxRunningApp = new("FairScheduler"), &q.Path, info.MaxParallelApps
	info.Capacity, info.MaximumCapacity = new(cluster.Share(q.Guaranteed, whole)), new(cluster.Share(q.Maximum, whole))
	info.MinResourceMemory, info.MinResourceVCore = least.Memory, least.VirtualCores
	info.MaxResourceMemory, info.MaxResourceVCore = most.Memory, most.VirtualCores
	info.SteadyFairShareMemory, info.SteadyFairShareVCore = steady.Memory, steady.VirtualCores
}
