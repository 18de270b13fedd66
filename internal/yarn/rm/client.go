package rm

import (
	"context"
	"fmt"
	"strings"
	"time"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

func (s *Server) clientProtocol() ipc.Protocol {
	return ipc.Protocol{Name: convert.ClientProtocol, Methods: map[string]ipc.Method{
		"getNewApplication":           ipc.Unary(s.getNewApplication),
		"submitApplication":           {Handle: s.submitApplication},
		"forceKillApplication":        ipc.Unary(s.forceKillApplication),
		"failApplicationAttempt":      ipc.Unary(s.failApplicationAttempt),
		"moveApplicationAcrossQueues": ipc.Unary(s.moveApplication),
		"updateApplicationPriority":   ipc.Unary(s.updatePriority),
		"updateApplicationTimeouts":   ipc.Unary(s.updateTimeouts),
		"signalToContainer":           ipc.Unary(s.signalToContainer),

		"getApplicationReport":        ipc.Unary(s.getApplicationReport),
		"getApplications":             ipc.Unary(s.getApplications),
		"getApplicationAttemptReport": ipc.Unary(s.getAttemptReport),
		"getApplicationAttempts":      ipc.Unary(s.getAttempts),
		"getContainerReport":          ipc.Unary(s.getContainerReport),
		"getContainers":               ipc.Unary(s.getContainers),

		"getClusterMetrics":   ipc.Unary(s.getClusterMetrics),
		"getClusterNodes":     ipc.Unary(s.getClusterNodes),
		"getResourceTypeInfo": ipc.Unary(s.getResourceTypeInfo),
		"getQueueInfo":        ipc.Unary(s.getQueueInfo),
		"getQueueUserAcls":    ipc.Unary(s.getQueueUserAcls),

		"getClusterNodeLabels":     ipc.Unary(s.getClusterNodeLabels),
		"getNodeToLabels":          ipc.Unary(s.getNodeToLabels),
		"getLabelsToNodes":         ipc.Unary(s.getLabelsToNodes),
		"getClusterNodeAttributes": ipc.Unary(s.getClusterNodeAttributes),
		"getAttributesToNodes":     ipc.Unary(s.getAttributesToNodes),
		"getNodesToAttributes":     ipc.Unary(s.getNodesToAttributes),
	}}
}

func (s *Server) getNewApplication(context.Context, *ipc.Caller, *pb.GetNewApplicationRequestProto) (*pb.GetNewApplicationResponseProto, error) {
	id := model.AppID{Cluster: int64(s.config.Started), Seq: s.lastApp.Add(1)}
	return &pb.GetNewApplicationResponseProto{
		ApplicationId:     convert.AppIDProto(id),
		MaximumCapability: s.resource(s.engine.View().Cluster.MaxAllocation),
	}, nil
}

// order carries out an operator's command, and logs who gave it.
func (s *Server) order(ctx context.Context, caller *ipc.Caller, what string, target fmt.Stringer, command model.Command) (any, error) {
	reply, err := s.do(ctx, command)
	if err == nil {
		s.log.Info(what, "target", target, "by", who(caller))
	}
	return reply, err
}

func who(caller *ipc.Caller) string {
	return fmt.Sprintf("user %s at %s", clip(caller.User, maxNameBytes), caller.Remote.Addr().Unmap())
}

func (s *Server) forceKillApplication(ctx context.Context, caller *ipc.Caller, req *pb.KillApplicationRequestProto) (*pb.KillApplicationResponseProto, error) {
	id := convert.AppID(req.GetApplicationId())
	reason := fmt.Sprintf("Application %s was killed by %s", id, who(caller))
	if message := strings.TrimSpace(req.GetDiagnostics()); message != "" {
		reason += " with diagnostic message: " + clip(message, maxDiagnostics)
	}
	_, err := s.order(ctx, caller, "kill", id, &model.Kill{App: id, By: s.user(ctx, caller.User), Reason: reason})
	return &pb.KillApplicationResponseProto{IsKillCompleted: new(true)}, err
}

func (s *Server) failApplicationAttempt(ctx context.Context, caller *ipc.Caller, req *pb.FailApplicationAttemptRequestProto) (*pb.FailApplicationAttemptResponseProto, error) {
	id := convert.AttemptID(req.GetApplicationAttemptId())
	_, err := s.order(ctx, caller, "fail an attempt", id, &model.FailAttempt{Attempt: id, By: s.user(ctx, caller.User), Reason: "Attempt failed by " + who(caller) + "."})
	return &pb.FailApplicationAttemptResponseProto{}, err
}

func (s *Server) moveApplication(ctx context.Context, caller *ipc.Caller, req *pb.MoveApplicationAcrossQueuesRequestProto) (*pb.MoveApplicationAcrossQueuesResponseProto, error) {
	id := convert.AppID(req.GetApplicationId())
	_, err := s.order(ctx, caller, "change queue", id, &model.Move{App: id, By: s.user(ctx, caller.User), Queue: clip(req.GetTargetQueue(), maxTitleBytes)})
	return &pb.MoveApplicationAcrossQueuesResponseProto{}, err
}

func (s *Server) updatePriority(ctx context.Context, caller *ipc.Caller, req *pb.UpdateApplicationPriorityRequestProto) (*pb.UpdateApplicationPriorityResponseProto, error) {
	id := convert.AppID(req.GetApplicationId())
	reply, err := s.order(ctx, caller, "change priority", id, &model.SetPriority{App: id, By: s.user(ctx, caller.User), Priority: req.GetApplicationPriority().GetPriority()})
	if err != nil {
		return nil, err
	}
	return &pb.UpdateApplicationPriorityResponseProto{ApplicationPriority: priorityProto(reply.(int32))}, nil
}

// timeLayout is that of Hadoop's Times.formatISO8601.
const timeLayout = "2006-01-02T15:04:05.000-0700"

func (s *Server) updateTimeouts(ctx context.Context, caller *ipc.Caller, req *pb.UpdateApplicationTimeoutsRequestProto) (*pb.UpdateApplicationTimeoutsResponseProto, error) {
	id, timeouts := convert.AppID(req.GetApplicationId()), req.GetApplicationTimeouts()
	if len(timeouts) != 1 {
		return nil, fmt.Errorf("give exactly one timeout, the LIFETIME, and not %d", len(timeouts))
	}
	at, err := time.Parse(timeLayout, timeouts[0].GetExpireTime())
	if err != nil {
		return nil, fmt.Errorf("the expiry time %.40q is not of the form %s", timeouts[0].GetExpireTime(), timeLayout)
	}
	_, err = s.order(ctx, caller, "change lifetime", id, &model.SetDeadline{App: id, By: s.user(ctx, caller.User), At: model.TimeOf(at)})
	return &pb.UpdateApplicationTimeoutsResponseProto{ApplicationTimeouts: timeouts}, err
}

func (s *Server) signalToContainer(ctx context.Context, caller *ipc.Caller, req *pb.SignalContainerRequestProto) (*pb.SignalContainerResponseProto, error) {
	id, signal := convert.ContainerID(req.GetContainerId()), req.GetCommand()
	if _, known := pb.SignalContainerCommandProto_name[int32(signal)]; !known {
		return nil, fmt.Errorf("unknown signal command %d", signal)
	}
	_, err := s.order(ctx, caller, "signal a container", id, &model.SignalContainer{ID: id, By: s.user(ctx, caller.User), Signal: model.Signal(signal)})
	return &pb.SignalContainerResponseProto{}, err
}

func priorityProto(priority int32) *pb.PriorityProto { return &pb.PriorityProto{Priority: &priority} }
