package rm

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/session"
	"bobbin/internal/yarn/convert"
)

func (s *Server) masterProtocol() ipc.Protocol {
	return ipc.Protocol{Name: convert.MasterProtocol, Methods: map[string]ipc.Method{
		"registerApplicationMaster": ipc.Unary(s.registerMaster),
		"allocate":                  {Handle: s.allocate},
		"finishApplicationMaster":   ipc.Unary(s.finishMaster),
	}}
}

// lockMaster finds the caller's attempt by its token. The caller unlocks it.
func (s *Server) lockMaster(caller *ipc.Caller) (*master, error) {
	id := caller.Identity.(token.MasterID).Attempt
	m := s.masters.get(id)
	if m == nil {
		return nil, exception(model.NoSuchAttempt(id))
	}
	m.mu.Lock()
	return m, nil
}

func (s *Server) registerMaster(ctx context.Context, caller *ipc.Caller, req *pb.RegisterApplicationMasterRequestProto) (*pb.RegisterApplicationMasterResponseProto, error) {
	if len(req.GetPlacementConstraints()) > 0 {
		return nil, convert.Throw(convert.InvalidMasterRequest, "bobbin does not support placement constraints. Register without them.")
	}
	if err := checkAddresses(req.GetHost(), req.GetTrackingUrl()); err != nil {
		return nil, err
	}
	m, err := s.lockMaster(caller)
	if err != nil {
		return nil, err
	}
	defer m.mu.Unlock()
	reply, err := s.do(context.WithoutCancel(ctx), &model.RegisterMaster{Attempt: m.attempt, Host: req.GetHost(), Port: req.GetRpcPort(), TrackingURL: req.GetTrackingUrl()})
	if err != nil {
		return nil, err
	}
	m.session.Register(caller.Identity.(token.MasterID).KeyID)
	s.log.Info("an AM registered", "attempt", m.attempt, "host", req.GetHost())
	return s.registration(m, reply.(*model.Registration))
}

func checkAddresses(host, trackingURL string) error {
	if len(host) > 2*maxNameBytes || len(trackingURL) > maxURLBytes { // some AMs give name/address
		return convert.Throw(convert.InvalidMasterRequest, "An AM's host may have %d bytes, and its tracking URL %d.", 2*maxNameBytes, maxURLBytes)
	}
	return nil
}

func (s *Server) registration(m *master, r *model.Registration) (*pb.RegisterApplicationMasterResponseProto, error) {
	const containersField, nodeTokensField = 4, 6
	var resp pb.RegisterApplicationMasterResponseProto
	var submission pb.ApplicationSubmissionContextProto
	if err := proto.Unmarshal(s.appendGrants(nil, m, r.Inherited, containersField, nodeTokensField), &resp); err != nil {
		return nil, err
	}
	if err := proto.Unmarshal(m.submission, &submission); err != nil {
		return nil, err
	}
	resp.MaximumCapability, resp.Queue = s.resource(r.MaxAllocation), &r.Queue
	resp.Application_ACLs, resp.ResourceTypes = submission.GetAmContainerSpec().GetApplication_ACLs(), s.resourceTypes()
	resp.SchedulerResourceTypes = []pb.SchedulerResourceTypes{pb.SchedulerResourceTypes_MEMORY}
	if r.CountCPU {
		resp.SchedulerResourceTypes = append(resp.SchedulerResourceTypes, pb.SchedulerResourceTypes_CPU)
	}
	return &resp, nil
}

func (s *Server) allocate(ctx context.Context, call *ipc.Call) error {
	var req pb.AllocateRequestProto
	if err := proto.Unmarshal(call.Request, &req); err != nil {
		return fmt.Errorf("malformed allocate request: %w", err)
	}
	m, err := s.lockMaster(call.Caller)
	if err != nil {
		return err
	}
	defer m.mu.Unlock()
	switch verdict := m.session.Judge(req.GetResponseId()); {
	case !s.engine.Leading():
		return errNotLeading
	case !m.session.Registered:
		return exception(model.Unregistered(m.attempt))
	case verdict == session.Repeat:
		call.Reply = append(call.Reply, m.session.LastReply()...)
		return nil
	case verdict == session.OutOfStep:
		return convert.Throw(convert.InvalidMasterRequest, "Invalid responseId in AllocateRequest from application attempt: %s, expect responseId to be %d, but get %d",
			m.attempt, m.session.Expected(), req.GetResponseId())
	}
	command, err := s.allocateCommand(m.attempt, &req)
	if err != nil {
		return err
	}
	var refused []*pb.UpdateContainerErrorProto
	command.Resizes, refused = s.readResizes(req.GetUpdateRequests())
	// Once the core has handed over the grants they must be kept for a resend, even if the AM has hung up.
	reply, err := s.do(context.WithoutCancel(ctx), command)
	if err != nil {
		return err
	}
	allocation := reply.(*model.Allocation)
	refused = append(refused, s.resizeErrors(allocation.NotResized, req.GetUpdateRequests())...)
	call.Reply = s.appendAllocation(call.Reply, m, allocation, refused)
	m.session.Replied(call.Reply)
	return nil
}

func (s *Server) allocateCommand(attempt model.AttemptID, req *pb.AllocateRequestProto) (*model.Allocate, error) {
	if len(req.GetSchedulingRequests()) > 0 {
		return nil, convert.Throw(convert.InvalidResourceRequest, "bobbin does not support scheduling requests or placement constraints. Use resource requests.")
	}
	if err := checkAddresses("", req.GetTrackingUrl()); err != nil {
		return nil, err
	}
	asks, err := s.askRows(req.GetAsk())
	if err != nil {
		return nil, err
	}
	command := &model.Allocate{
		Attempt: attempt, Progress: req.GetProgress(), TrackingURL: req.GetTrackingUrl(), Asks: asks,
		Blacklist: req.GetBlacklistRequest().GetBlacklistAdditions(), Unblacklist: req.GetBlacklistRequest().GetBlacklistRemovals(),
	}
	if slices.ContainsFunc(command.Blacklist, func(name string) bool { return len(name) > maxNameBytes }) {
		return nil, convert.Throw(convert.InvalidResourceRequest, "A host or rack on the blacklist may have at most %d bytes.", maxNameBytes)
	}
	for _, id := range req.GetRelease() {
		command.Release = append(command.Release, convert.ContainerID(id))
	}
	return command, nil
}

func (s *Server) finishMaster(ctx context.Context, caller *ipc.Caller, req *pb.FinishApplicationMasterRequestProto) (*pb.FinishApplicationMasterResponseProto, error) {
	if err := checkAddresses("", req.GetTrackingUrl()); err != nil {
		return nil, err
	}
	final := req.GetFinalApplicationStatus()
	if _, known := pb.FinalApplicationStatusProto_name[int32(final)]; !known {
		return nil, convert.Throw(convert.InvalidMasterRequest, "Unknown final status %d.", final)
	}
	attempt := caller.Identity.(token.MasterID).Attempt
	_, err := s.do(ctx, &model.FinishMaster{
		Attempt: attempt, Final: model.FinalStatus(final), Diagnostics: clip(req.GetDiagnostics(), maxDiagnostics), TrackingURL: req.GetTrackingUrl(),
	})
	return &pb.FinishApplicationMasterResponseProto{IsUnregistered: new(true)}, err
}
