package rm

import (
	"context"
	"math"
	"slices"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
	"bobbin/internal/yarn/convert"
)

func (s *Server) getClusterMetrics(context.Context, *ipc.Caller, *pb.GetClusterMetricsRequestProto) (*pb.GetClusterMetricsResponseProto, error) {
	nodes := s.engine.View().Cluster.Nodes
	count := func(state model.NodeState) *int32 { return new(int32(nodes[state])) }
	return &pb.GetClusterMetricsResponseProto{ClusterMetrics: &pb.YarnClusterMetricsProto{
		NumNodeManagers: new(int32(nodes[model.NodeRunning] + nodes[model.NodeUnhealthy])),
		NumActiveNms:    count(model.NodeRunning), NumUnhealthyNms: count(model.NodeUnhealthy),
		NumLostNms: count(model.NodeLost), NumShutdownNms: count(model.NodeShutdown),
	}}, nil
}

func (s *Server) getClusterNodes(_ context.Context, _ *ipc.Caller, req *pb.GetClusterNodesRequestProto) (*pb.GetClusterNodesResponseProto, error) {
	wanted := req.GetNodeStates()
	var resp pb.GetClusterNodesResponseProto
	for _, node := range s.engine.View().Nodes(func(state model.NodeState) bool {
		return len(wanted) == 0 || slices.Contains(wanted, nodeStates[state])
	}) {
		resp.NodeReports = append(resp.NodeReports, nodeReport(node))
	}
	return &resp, nil
}

var nodeStates = [model.NodeStates]pb.NodeStateProto{
	model.NodeRunning:   pb.NodeStateProto_NS_RUNNING,
	model.NodeUnhealthy: pb.NodeStateProto_NS_UNHEALTHY,
	model.NodeLost:      pb.NodeStateProto_NS_LOST,
	model.NodeShutdown:  pb.NodeStateProto_NS_SHUTDOWN,
}

func nodeReport(n *model.NodeStatus) *pb.NodeReportProto {
	utilization := func(u model.Utilization) *pb.ResourceUtilizationProto {
		return &pb.ResourceUtilizationProto{Pmem: &u.PhysicalMiB, Vmem: &u.VirtualMiB, Cpu: &u.Cores}
	}
	return &pb.NodeReportProto{
		NodeId: convert.NodeIDProto(n.ID), HttpAddress: new(n.HTTPAddress()), RackName: &n.Rack, NodeState: nodeStates[n.State].Enum(),
		Capability: convert.ResourceProto(n.Capacity), Used: convert.ResourceProto(n.Used), NumContainers: new(int32(n.Containers)),
		HealthReport: &n.HealthReport, LastHealthReportTime: new(int64(n.HealthChecked)),
		ContainersUtilization: utilization(n.ByContainers), NodeUtilization: utilization(n.ByMachine),
	}
}

// getClusterNodeLabels answers truly that there are none.
func getClusterNodeLabels(context.Context, *ipc.Caller, *pb.GetClusterNodeLabelsRequestProto) (*pb.GetClusterNodeLabelsResponseProto, error) {
	return &pb.GetClusterNodeLabelsResponseProto{}, nil
}

func getResourceTypeInfo(context.Context, *ipc.Caller, *pb.GetAllResourceTypeInfoRequestProto) (*pb.GetAllResourceTypeInfoResponseProto, error) {
	return &pb.GetAllResourceTypeInfoResponseProto{ResourceTypeInfo: resourceTypes()}, nil
}

func resourceTypes() []*pb.ResourceTypeInfoProto {
	countable := pb.ResourceTypesProto_COUNTABLE.Enum()
	return []*pb.ResourceTypeInfoProto{
		{Name: new(convert.MemoryResource), Units: new("Mi"), Type: countable},
		{Name: new(convert.CPUResource), Units: new(""), Type: countable},
	}
}

// getQueueInfo answers for an unknown queue with nothing, as stock does.
func (s *Server) getQueueInfo(_ context.Context, _ *ipc.Caller, req *pb.GetQueueInfoRequestProto) (*pb.GetQueueInfoResponseProto, error) {
	v := s.engine.View()
	q := v.Queue(req.GetQueueName())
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
	info := queueInfo(v.Cluster, q, depth)
	if req.GetIncludeApplications() {
		live := view.AppFilter{States: []string{model.AppAccepted.String(), model.AppRunning.String()}}
		q.Walk(func(below *model.QueueStatus) { live.Queues = append(live.Queues, below.Path) })
		info.Applications = s.reporter(v).apps(live)
	}
	return &pb.GetQueueInfoResponseProto{QueueInfo: info}, nil
}

func queueInfo(cluster *model.ClusterStatus, q *model.QueueStatus, depth int) *pb.QueueInfoProto {
	state := pb.QueueStateProto_Q_RUNNING
	if q.Stopped {
		state = pb.QueueStateProto_Q_STOPPED
	}
	free := q.Maximum.Minus(q.Used).Min(cluster.Root.Maximum.Minus(cluster.Root.Used)).Max(res.Vector{})
	info := &pb.QueueInfoProto{
		QueueName: &q.Name, QueuePath: &q.Path, State: &state, SchedulerType: new("CapacityScheduler"),
		Capacity: new(float32(q.GuaranteedShare)), MaximumCapacity: new(float32(q.MaximumShare)), CurrentCapacity: new(cluster.Share(q.Used, q.Guaranteed)),
		Weight: new(float32(-1)), MaxParallelApps: new(int32(math.MaxInt32)), AccessibleNodeLabels: []string{"*"},
		PreemptionDisabled: new(true), IntraQueuePreemptionDisabled: new(true),
		QueueStatistics: &pb.QueueStatisticsProto{
			NumAppsRunning: new(int64(q.Apps - q.AppsWaiting)), NumAppsPending: new(int64(q.AppsWaiting)),
			AvailableMemoryMB: new(free[res.Memory]), AllocatedMemoryMB: new(q.Used[res.Memory]), PendingMemoryMB: new(q.Pending[res.Memory]),
			AvailableVCores: new(free.VCores()), AllocatedVCores: new(q.Used.VCores()), PendingVCores: new(q.Pending.VCores()),
			AllocatedContainers: new(int64(q.Containers)), PendingContainers: new(int64(q.PendingContainers)),
		},
	}
	for i := 0; i < len(q.Children) && depth > 0; i++ {
		info.ChildQueues = append(info.ChildQueues, queueInfo(cluster, &q.Children[i], depth-1))
	}
	return info
}

// getQueueUserAcls answers truly that anyone may do anything: no ACL is enforced.
func (s *Server) getQueueUserAcls(context.Context, *ipc.Caller, *pb.GetQueueUserAclsInfoRequestProto) (*pb.GetQueueUserAclsInfoResponseProto, error) {
	var resp pb.GetQueueUserAclsInfoResponseProto
	s.engine.View().Cluster.Root.Walk(func(q *model.QueueStatus) {
		resp.QueueUserAcls = append(resp.QueueUserAcls, &pb.QueueUserACLInfoProto{
			QueueName: &q.Path, UserAcls: []pb.QueueACLProto{pb.QueueACLProto_QACL_SUBMIT_APPLICATIONS, pb.QueueACLProto_QACL_ADMINISTER_QUEUE},
		})
	})
	return &resp, nil
}
