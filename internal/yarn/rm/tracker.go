package rm

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/version"
	"bobbin/internal/yarn/convert"
)

const (
	watchTimeout  = 30 * time.Second
	lookupTimeout = 2 * time.Second
)

func (s *Server) trackerProtocols() []ipc.Protocol {
	return []ipc.Protocol{
		{Name: convert.TrackerProtocol, Methods: map[string]ipc.Method{
			"registerNodeManager": ipc.Unary(s.registerNode),
			// A heartbeat waits only when the engine's inbox is full, and then holding up its connection is right.
			"nodeHeartbeat":         {Handle: s.heartbeat, Inline: true},
			"unRegisterNodeManager": ipc.Unary(s.unregisterNode),
		}},
		{Name: convert.WatchProtocol, Methods: map[string]ipc.Method{"watch": ipc.Unary(s.watch)}},
	}
}

func (s *Server) registerNode(ctx context.Context, caller *ipc.Caller, req *pb.RegisterNodeManagerRequestProto) (*pb.RegisterNodeManagerResponseProto, error) {
	command, err := s.readRegistration(req)
	if err == nil {
		command.Node.IP, command.Node.AddressProblem = s.resolve(ctx, command.Node.ID.Host, caller.Remote.Addr().Unmap())
		err = s.admit(ctx, command)
	}
	if convert.Is(err, convert.Retriable) {
		return nil, err
	}
	if err != nil {
		s.log.Warn("refused a node", "from", caller.Remote, "error", err)
		return &pb.RegisterNodeManagerResponseProto{NodeAction: pb.NodeActionProto_SHUTDOWN.Enum(), DiagnosticsMessage: new(err.Error())}, nil
	}
	s.log.Info("a node registered", "node", command.Node.ID, "size", command.Node.Capacity, "rack", command.Node.Rack)
	s.reportUnhonoured(command.Node, req)
	keys := s.keys.Load()
	return &pb.RegisterNodeManagerResponseProto{
		NodeAction: pb.NodeActionProto_NORMAL.Enum(), RmIdentifier: new(int64(s.config.Started)), RmVersion: new(version.Hadoop),
		// The keys in force; the next heartbeat brings their successors, if a roll-over is under way.
		ContainerTokenMasterKey: convert.KeyProto(keys[model.ContainerKey].Current),
		NmTokenMasterKey:        convert.KeyProto(keys[model.NodeKey].Current),
		Bobbin:                  &pb.PeerProto{Features: []string{convert.FeatureWatch}, Version: &version.Bobbin, Epoch: new(s.engine.Epoch())},
	}, nil
}

// admit registers a node in its rack, unless its host is not welcome.
func (s *Server) admit(ctx context.Context, command *model.RegisterNode) error {
	node := &command.Node
	node.Rack = s.settings.inForce.Load().Topology.Rack(ctx, node.ID.Host)
	s.settings.changing.RLock()
	defer s.settings.changing.RUnlock()
	if !admits(s.settings.inForce.Load(), node) {
		return fmt.Errorf("host %s (%s) is listed in yarn.resourcemanager.nodes.exclude-path, or is not in include-path; "+
			"to let it in, change the list and run `yarn rmadmin -refreshNodes`", node.ID.Host, node.IP)
	}
	_, err := s.do(context.WithoutCancel(ctx), command)
	return err
}

func (s *Server) readRegistration(req *pb.RegisterNodeManagerRequestProto) (*model.RegisterNode, error) {
	node := model.Node{
		ID: convert.NodeID(req.GetNodeId()), HTTPPort: req.GetHttpPort(),
		Version: clip(req.GetNmVersion(), maxNameBytes), Capacity: convert.KnownResource(req.GetResource(), s.types...),
	}
	if err := s.checkNode(&node); err != nil {
		return nil, err
	}
	if len(req.GetContainerStatuses())+len(req.GetRunningApplications()) > maxNodeContainers {
		return nil, fmt.Errorf("node %s reports more than %d containers and applications", node.ID, maxNodeContainers)
	}
	command := &model.RegisterNode{Node: node}
	if health := req.GetNodeStatus().GetNodeHealthStatus(); health != nil {
		command.Health = model.Health{Sick: !health.GetIsNodeHealthy(), Report: clip(health.GetHealthReport(), maxTitleBytes)}
	}
	for _, id := range req.GetRunningApplications() {
		command.Apps = append(command.Apps, convert.AppID(id))
	}
	for _, p := range req.GetContainerStatuses() {
		id := convert.ContainerID(p.GetContainerId())
		if p.GetContainerState() == pb.ContainerStateProto_C_COMPLETE {
			command.Ended = append(command.Ended, model.Exit{ID: id, Status: p.GetContainerExitStatus(), Diagnostics: clip(p.GetDiagnostics(), maxDiagnostics)})
			continue
		}
		allotment, err := convert.Allotment(p, s.types...)
		if err != nil {
			return nil, fmt.Errorf("node %s, %s: %w", node.ID, id, err)
		}
		command.Running = append(command.Running, model.Grant{
			ID: id, Allotment: &allotment, Created: model.Time(p.GetCreationTime()), Version: p.GetVersion(),
			AskKey: model.AskKey{Priority: p.GetPriority().GetPriority(), RequestID: p.GetAllocationRequestId()},
		})
	}
	return command, nil
}

func (s *Server) checkNode(n *model.Node) error {
	minimum := s.settings.inForce.Load().Cluster.MinAllocation
	least, most := res.Vector{res.Memory: minimum[res.Memory], res.CPU: minimum[res.CPU]}, res.Of(maxNodeMemoryMiB, maxNodeVCores)
	switch {
	case !isHost(n.ID.Host) || n.ID.Port < 1 || n.ID.Port > 65535:
		return fmt.Errorf("%.300q is not a host and port; set yarn.nodemanager.hostname and yarn.nodemanager.address", n.ID.String())
	case !least.FitsIn(&n.Capacity) || n.Capacity[res.CPU] < 0:
		return fmt.Errorf("node %s has %s, less than the minimum allocation of %s; raise its yarn.nodemanager.resource.memory-mb and cpu-vcores, "+
			"or lower yarn.scheduler.minimum-allocation-mb and -vcores", n.ID, n.Capacity, least)
	case n.Capacity[res.Memory] > most[res.Memory] || n.Capacity[res.CPU] > most[res.CPU]:
		return fmt.Errorf("node %s claims %s, and the most is %s; correct its yarn.nodemanager.resource.memory-mb and cpu-vcores", n.ID, n.Capacity, most)
	}
	return nil
}

// resolve returns the address that a node's name stands for, or else the one that it called from, and why the name is of no use to others.
func (s *Server) resolve(ctx context.Context, host string, from netip.Addr) (ip, problem string) {
	const remedy = "Set yarn.nodemanager.hostname on that node to a name or address that other machines can reach."
	addresses := []string{host}
	if _, err := netip.ParseAddr(host); err != nil {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		if addresses, err = s.config.LookupHost(ctx, host); err != nil && !errors.Is(err, context.Canceled) {
			return from.String(), fmt.Sprintf("The node at %s calls itself %s, which the ResourceManager cannot resolve. %s", from, host, remedy)
		}
	}
	for _, text := range addresses {
		if address, err := netip.ParseAddr(text); err == nil && !address.IsUnspecified() && (!address.IsLoopback() || from.IsLoopback()) {
			return text, ""
		}
	}
	return from.String(), fmt.Sprintf("The node at %s calls itself %s, which on any other machine means that machine itself. %s", from, host, remedy)
}

// reportUnhonoured logs whatever of a registration is wrong, or has no effect.
func (s *Server) reportUnhonoured(n model.Node, req *pb.RegisterNodeManagerRequestProto) {
	if n.AddressProblem != "" {
		s.log.Warn("containers may fail to start on a node", "node", n.ID, "problem", n.AddressProblem)
	}
	if _, err := convert.Resource(req.GetResource(), s.types...); err != nil {
		s.log.Warn("a node offers a resource that is not scheduled", "node", n.ID, "problem", err)
	}
	if labels := req.GetNodeLabels().GetNodeLabels(); len(labels) > 0 {
		s.log.Warn("a node's own label is not honoured; set it with `yarn rmadmin -replaceLabelsOnNode`", "node", n.ID, "label", clip(labels[0].GetName(), maxNameBytes))
	}
}

func (s *Server) unregisterNode(ctx context.Context, _ *ipc.Caller, req *pb.UnRegisterNodeManagerRequestProto) (*pb.UnRegisterNodeManagerResponseProto, error) {
	_, err := s.do(ctx, &model.UnregisterNode{Node: convert.NodeID(req.GetNodeId())})
	return &pb.UnRegisterNodeManagerResponseProto{}, err
}

// watch returns as soon as the node should heartbeat out of turn.
func (s *Server) watch(ctx context.Context, _ *ipc.Caller, req *pb.WatchRequestProto) (*pb.WatchResponseProto, error) {
	id := convert.NodeID(req.GetNodeId())
	n := s.nodes.get(id)
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	for n != nil && n == s.nodes.get(id) && !n.urgent() {
		select {
		case <-n.bell:
		case <-ctx.Done():
			return &pb.WatchResponseProto{News: new(false)}, nil
		}
	}
	return &pb.WatchResponseProto{News: new(true)}, nil
}
