package rm

import (
	"context"
	"slices"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

func (s *Server) getClusterMetrics(context.Context, *ipc.Caller, *pb.GetClusterMetricsRequestProto) (*pb.GetClusterMetricsResponseProto, error) {
	nodes := s.engine.View().Cluster.Nodes
	count := func(state model.NodeState) *int32 { return new(int32(nodes[state])) }
	return &pb.GetClusterMetricsResponseProto{ClusterMetrics: &pb.YarnClusterMetricsProto{
		NumNodeManagers: new(int32(nodes[model.NodeRunning] + nodes[model.NodeUnhealthy])),
		NumActiveNms:    count(model.NodeRunning), NumUnhealthyNms: count(model.NodeUnhealthy),
		NumLostNms: count(model.NodeLost), NumShutdownNms: count(model.NodeShutdown), NumDecommissionedNms: count(model.NodeDecommissioned),
	}}, nil
}

func (s *Server) getClusterNodes(_ context.Context, _ *ipc.Caller, req *pb.GetClusterNodesRequestProto) (*pb.GetClusterNodesResponseProto, error) {
	wanted := req.GetNodeStates()
	var resp pb.GetClusterNodesResponseProto
	for _, node := range s.engine.View().Nodes(func(state model.NodeState) bool {
		return len(wanted) == 0 || slices.Contains(wanted, nodeStates[state])
	}) {
		resp.NodeReports = append(resp.NodeReports, s.nodeReport(node))
	}
	return &resp, nil
}

var nodeStates = [model.NodeStates]pb.NodeStateProto{
	model.NodeRunning:        pb.NodeStateProto_NS_RUNNING,
	model.NodeUnhealthy:      pb.NodeStateProto_NS_UNHEALTHY,
	model.NodeLost:           pb.NodeStateProto_NS_LOST,
	model.NodeShutdown:       pb.NodeStateProto_NS_SHUTDOWN,
	model.NodeDecommissioned: pb.NodeStateProto_NS_DECOMMISSIONED,
}

func (s *Server) nodeReport(n *model.NodeStatus) *pb.NodeReportProto {
	utilization := func(u model.Utilization) *pb.ResourceUtilizationProto {
		return &pb.ResourceUtilizationProto{Pmem: &u.PhysicalMiB, Vmem: &u.VirtualMiB, Cpu: &u.Cores}
	}
	report := &pb.NodeReportProto{
		NodeId: convert.NodeIDProto(n.ID), HttpAddress: new(n.HTTPAddress()), RackName: &n.Rack, NodeState: nodeStates[n.State].Enum(),
		Capability: s.resource(n.Capacity), Used: s.resource(n.Used), NumContainers: new(int32(n.Containers)),
		HealthReport: &n.HealthReport, LastHealthReportTime: new(int64(n.HealthChecked)),
		ContainersUtilization: utilization(n.ByContainers), NodeUtilization: utilization(n.ByMachine),
		NodeAttributes: attributeProtos(s.engine.View().Attributes[n.ID.Host]),
	}
	if n.Label != "" {
		report.NodeLabels = []string{n.Label}
	}
	return report
}

func (s *Server) getResourceTypeInfo(context.Context, *ipc.Caller, *pb.GetAllResourceTypeInfoRequestProto) (*pb.GetAllResourceTypeInfoResponseProto, error) {
	return &pb.GetAllResourceTypeInfoResponseProto{ResourceTypeInfo: s.resourceTypes()}, nil
}

func (s *Server) resourceTypes() (all []*pb.ResourceTypeInfoProto) {
	for _, t := range append(res.Types{{Name: pb.MemoryResource, Unit: "Mi"}, {Name: pb.CPUResource}}, s.types...) {
		all = append(all, &pb.ResourceTypeInfoProto{Name: &t.Name, Units: &t.Unit, Type: pb.ResourceTypesProto_COUNTABLE.Enum()})
	}
	return all
}
