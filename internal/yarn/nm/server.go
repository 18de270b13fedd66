package nm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/yarn/convert"
)

// maxPerCall is how many containers one call may name.
const maxPerCall = 10_000

type server struct {
	node  *node.Node
	guard *Guard
}

// Protocol returns ContainerManagementProtocol, for a server that authenticates with the same Guard.
// The server refuses the protocol's other methods by name.
func Protocol(n *node.Node, guard *Guard) ipc.Protocol {
	s := &server{n, guard}
	return ipc.Protocol{Name: convert.ContainerProtocol, Methods: map[string]ipc.Method{
		"startContainers":            method(s.start),
		"stopContainers":             method(s.stop),
		"getContainerStatuses":       method(s.statuses),
		"signalToContainer":          method(s.signal),
		"updateContainer":            method(s.update),
		"increaseContainersResource": method(s.update),
	}}
}

type message[T any] interface {
	*T
	proto.Message
}

// method hands a handler what the caller's NM token says.
func method[Req, Resp any, PReq message[Req], PResp message[Resp]](handle func(token.NodeID, *Req) (*Resp, error)) ipc.Method {
	return ipc.Unary[Req, Resp, PReq, PResp](func(_ context.Context, caller *ipc.Caller, req *Req) (*Resp, error) {
		id, ok := caller.Identity.(token.NodeID)
		if !ok {
			return nil, convert.Throw(convert.AccessControl, "managing containers takes an NMToken")
		}
		return handle(id, req)
	})
}

func checkCount(containers int) error {
	if containers > maxPerCall {
		return convert.Throw(convert.YarnException, "the call names %d containers; split it into calls of at most %d", containers, maxPerCall)
	}
	return nil
}

// start fails as a whole, and starts nothing, if any token is forged. Other refusals are per container.
func (s *server) start(caller token.NodeID, req *pb.StartContainersRequestProto) (*pb.StartContainersResponseProto, error) {
	requests := req.GetStartContainerRequest()
	if err := checkCount(len(requests)); err != nil {
		return nil, err
	}
	grants := make([]token.ContainerID, len(requests))
	for i, request := range requests {
		var err error
		if grants[i], err = s.guard.verify(caller, convert.Token(request.GetContainerToken()), s.node.Types()); err != nil {
			return nil, err
		}
	}
	resp := &pb.StartContainersResponseProto{}
	for i, request := range requests {
		if err := s.startOne(caller, &grants[i], request.GetContainerLaunchContext()); err != nil {
			resp.FailedRequests = append(resp.FailedRequests, failure(grants[i].ID, err))
		} else {
			resp.SucceededRequests = append(resp.SucceededRequests, convert.ContainerIDProto(grants[i].ID))
		}
	}
	return resp, nil
}

func (s *server) startOne(caller token.NodeID, grant *token.ContainerID, launch *pb.ContainerLaunchContextProto) error {
	if err := s.guard.entitled(caller, grant); err != nil {
		return err
	}
	spec, err := specOf(grant, launch)
	if err != nil {
		return err
	}
	return s.guard.spend(grant, func() error { return s.node.Start(spec) })
}

// update is like start: a forged token fails the whole call.
func (s *server) update(caller token.NodeID, req *pb.ContainerUpdateRequestProto) (*pb.ContainerUpdateResponseProto, error) {
	tokens := req.GetUpdateContainerToken()
	if err := checkCount(len(tokens)); err != nil {
		return nil, err
	}
	grants := make([]token.ContainerID, len(tokens))
	for i, t := range tokens {
		var err error
		if grants[i], err = s.guard.verify(caller, convert.Token(t), s.node.Types()); err != nil {
			return nil, err
		}
	}
	resp := &pb.ContainerUpdateResponseProto{}
	for i := range grants {
		if err := s.updateOne(caller, &grants[i]); err != nil {
			resp.FailedRequests = append(resp.FailedRequests, failure(grants[i].ID, err))
		} else {
			resp.SucceededRequests = append(resp.SucceededRequests, convert.ContainerIDProto(grants[i].ID))
		}
	}
	return resp, nil
}

func (s *server) updateOne(caller token.NodeID, grant *token.ContainerID) error {
	if err := s.guard.entitled(caller, grant); err != nil {
		return err
	}
	if model.TimeOf(time.Now()) > grant.Expires {
		return fmt.Errorf("the token for the new size of %v has expired", grant.ID)
	}
	return s.node.Update(grant.ID, grant.Version, grant.Allotment)
}

func (s *server) stop(caller token.NodeID, req *pb.StopContainersRequestProto) (*pb.StopContainersResponseProto, error) {
	resp := &pb.StopContainersResponseProto{}
	var err error
	resp.FailedRequests, err = each(caller, req.GetContainerId(), func(id model.ContainerID) error {
		err := s.node.Stop(id, model.ExitKilledByMaster, "Container killed by the ApplicationMaster.")
		if err == nil {
			resp.SucceededRequests = append(resp.SucceededRequests, convert.ContainerIDProto(id))
		}
		return err
	})
	return resp, err
}

func (s *server) statuses(caller token.NodeID, req *pb.GetContainerStatusesRequestProto) (*pb.GetContainerStatusesResponseProto, error) {
	resp := &pb.GetContainerStatusesResponseProto{}
	var err error
	resp.FailedRequests, err = each(caller, req.GetContainerId(), func(id model.ContainerID) error {
		status, err := s.node.Status(id)
		if err == nil {
			resp.Status = append(resp.Status, statusProto(status, s.node.Types()))
		}
		return err
	})
	return resp, err
}

func (s *server) signal(caller token.NodeID, req *pb.SignalContainerRequestProto) (*pb.SignalContainerResponseProto, error) {
	id := convert.ContainerID(req.GetContainerId())
	if err := sameApp(caller, id); err != nil {
		return nil, err
	}
	return &pb.SignalContainerResponseProto{}, s.node.Signal(id, model.Signal(req.GetCommand()))
}

// each acts on those of the containers that are the caller's, and returns what failed.
func each(caller token.NodeID, ids []*pb.ContainerIdProto, act func(model.ContainerID) error) ([]*pb.ContainerExceptionMapProto, error) {
	if err := checkCount(len(ids)); err != nil {
		return nil, err
	}
	var failures []*pb.ContainerExceptionMapProto
	for _, p := range ids {
		id := convert.ContainerID(p)
		err := sameApp(caller, id)
		if err == nil {
			err = act(id)
		}
		if err != nil {
			failures = append(failures, failure(id, err))
		}
	}
	return failures, nil
}

func failure(id model.ContainerID, err error) *pb.ContainerExceptionMapProto {
	exception, ok := errors.AsType[*ipc.Error](err)
	if !ok {
		exception = &ipc.Error{Class: convert.YarnException, Message: err.Error()}
	}
	return &pb.ContainerExceptionMapProto{
		ContainerId: convert.ContainerIDProto(id),
		Exception:   &pb.SerializedExceptionProto{ClassName: &exception.Class, Message: &exception.Message},
	}
}
