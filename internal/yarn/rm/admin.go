package rm

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

func (s *Server) adminProtocols() []ipc.Protocol {
	refresh := func(what string, take change, then sequel) ipc.Method {
		return administer(s, what, func(ctx context.Context, _ *pb.RefreshQueuesRequestProto) error { return s.reload(ctx, take, then) })
	}
	return []ipc.Protocol{
		{Name: convert.AdminProtocol, Methods: map[string]ipc.Method{
			"refreshQueues":               refresh("refresh the queues", takeQueues, s.reconfigure),
			"refreshAdminAcls":            refresh("refresh the administrators", takeAdmins, s.reconfigure),
			"refreshClusterMaxPriority":   refresh("refresh the highest priority", takeMaxPriority, s.reconfigure),
			"refreshUserToGroupsMappings": refresh("refresh the users' groups", takeGroups, nil),
			"refreshNodes":                administer(s, "refresh the nodes", s.refreshNodes),
			"updateNodeResource":          administer(s, "resize nodes", s.resizeNodes),
			"addToClusterNodeLabels":      administer(s, "add labels", s.addLabels),
			"removeFromClusterNodeLabels": administer(s, "remove labels", s.removeLabels),
			"replaceLabelsOnNodes":        administer(s, "label nodes", s.labelNodes),
			"mapAttributesToNodes":        administer(s, "set attributes", s.setAttributes),
			"getGroupsForUser":            ipc.Unary(s.getGroupsForUser),
		}},
		{Name: convert.HAProtocol, Methods: map[string]ipc.Method{"getServiceStatus": ipc.Unary(getServiceStatus)}},
	}
}

// administer makes a method that only administrators may call, and whose every use is logged. Its response is empty.
func administer[Req any, PReq interface {
	*Req
	proto.Message
}](s *Server, what string, handle func(context.Context, PReq) error) ipc.Method {
	return ipc.Method{Handle: func(ctx context.Context, call *ipc.Call) error {
		req := PReq(new(Req))
		if err := proto.Unmarshal(call.Request, req); err != nil {
			return fmt.Errorf("malformed request to %s: %w", what, err)
		}
		err := s.checkAdmin(ctx, call.Caller)
		if err == nil {
			err = handle(ctx, req)
		}
		if err != nil {
			s.log.Warn("refused to "+what, "by", who(call.Caller), "error", err)
			return adminException(err)
		}
		s.log.Info(what, "by", who(call.Caller))
		return nil
	}}
}

// adminException keeps to the classes that the admin protocol declares, since Java hides the text of any other.
func adminException(err error) error {
	if refusal, ok := errors.AsType[*model.Refusal](err); ok && refusal.Problem != model.Denied && refusal.Problem != model.Overloaded {
		return convert.Throw(convert.YarnException, "%v", err)
	}
	return exception(err)
}

// direct gives the core an administrator's command, none of which has a reply.
func (s *Server) direct(ctx context.Context, command model.Command) error {
	_, err := s.engine.Do(ctx, command)
	return err
}

func (s *Server) refreshNodes(ctx context.Context, req *pb.RefreshNodesRequestProto) error {
	if req.GetDecommissionType() == pb.DecommissionTypeProto_GRACEFUL {
		return errors.New("bobbin does not support graceful decommissioning (-g). Without it, -refreshNodes removes the excluded nodes at once; " +
			"to let a node's containers finish first, give it no room with `yarn rmadmin -updateNodeResource NODE 0 0`")
	}
	return s.reload(ctx, takeHosts, func(ctx context.Context, next *config.ResourceManager) error {
		if err := next.Hosts.Err(); err != nil {
			return err
		}
		var command model.Decommission
		for _, n := range s.engine.View().Nodes(model.NodeState.Present) {
			if !admits(next, n.Node) {
				command.Nodes = append(command.Nodes, n.ID)
			}
		}
		return s.direct(ctx, &command)
	})
}

func admits(settings *config.ResourceManager, n *model.Node) bool {
	ip, _ := netip.ParseAddr(n.IP)
	return settings.Hosts.Admits(n.ID.Host, ip)
}

func (s *Server) resizeNodes(ctx context.Context, req *pb.UpdateNodeResourceRequestProto) error {
	if len(req.GetNodeResourceMap()) > maxNodesPerCall {
		return errTooManyNodes
	}
	present := map[model.NodeID]res.Vector{}
	for _, n := range s.engine.View().Nodes(model.NodeState.Present) {
		present[n.ID] = n.Capacity
	}
	command := &model.ResizeNodes{Sizes: map[model.NodeID]res.Vector{}}
	for _, entry := range req.GetNodeResourceMap() {
		id := convert.NodeID(entry.GetNodeId())
		size, err := s.readNodeSize(entry.GetResourceOption(), present[id])
		if err != nil {
			return fmt.Errorf("node %.300s: %w", id, err)
		}
		command.Sizes[id] = size
	}
	return s.direct(ctx, command)
}

func (s *Server) readNodeSize(option *pb.ResourceOptionProto, present res.Vector) (res.Vector, error) {
	for _, entry := range option.GetResource().GetResourceValueMap() {
		entry.Units = nil // RMAdminCLI converts an amount to its type's unit, and still sends the unit that was typed
	}
	size, err := convert.Resource(option.GetResource(), s.types...)
	most := res.Of(maxNodeMemoryMiB, maxNodeVCores)
	switch {
	case err != nil:
		return size, err
	case option.GetResource() == nil || min(size[res.Memory], size[res.CPU]) < 0 || size[res.Memory] > most[res.Memory] || size[res.CPU] > most[res.CPU]:
		return size, fmt.Errorf("give a size from nothing to %s", most)
	case option.OverCommitTimeout != nil && option.GetOverCommitTimeout() >= 0:
		return size, errors.New("bobbin does not support the overcommit timeout: it lets containers finish on a node that has shrunk. Leave the timeout out")
	}
	// The command's usual form has no place for the site's own resources, and its client sends a zero for each.
	if size == res.Of(size[res.Memory], size.VCores()) {
		copy(size[res.FirstCustom:], present[res.FirstCustom:])
	}
	return size, nil
}

func (s *Server) getGroupsForUser(ctx context.Context, _ *ipc.Caller, req *pb.GetGroupsForUserRequestProto) (*pb.GetGroupsForUserResponseProto, error) {
	if len(req.GetUser()) > maxNameBytes {
		return nil, fmt.Errorf("a user's name may have at most %d bytes", maxNameBytes)
	}
	return &pb.GetGroupsForUserResponseProto{Groups: s.settings.inForce.Load().Groups.Of(ctx, req.GetUser())}, nil
}

func getServiceStatus(context.Context, *ipc.Caller, *pb.GetServiceStatusRequestProto) (*pb.GetServiceStatusResponseProto, error) {
	return &pb.GetServiceStatusResponseProto{State: pb.HAServiceStateProto_ACTIVE.Enum(), ReadyToBecomeActive: new(true)}, nil
}
