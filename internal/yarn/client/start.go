package client

import (
	"cmp"
	"context"
	"fmt"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/yarn/convert"
)

// StartContainer asks a node, once, to start the container that a token names. node needs an
// address and an NM token. A refusal is an *ipc.Error. Success means only that the node took the
// request: a failure to localize or to launch shows later, as the container's exit.
func StartContainer(ctx context.Context, node ipc.ClientConfig, container token.Token, launch *pb.ContainerLaunchContextProto) error {
	return startContainer(ctx, ConnConfig{ClientConfig: node}, convert.TokenProto(container), launch)
}

func startContainer(ctx context.Context, node ConnConfig, container *pb.TokenProto, launch *pb.ContainerLaunchContextProto) error {
	node.Protocol = convert.ContainerProtocol
	conn := NewConn(node)
	defer conn.Close()

	request := &pb.StartContainersRequestProto{
		StartContainerRequest: []*pb.StartContainerRequestProto{{ContainerLaunchContext: launch, ContainerToken: container}},
	}
	var reply pb.StartContainersResponseProto
	err := conn.Call(ctx, "startContainers", request, &reply)
	if err == nil && len(reply.FailedRequests) > 0 {
		refusal := reply.FailedRequests[0].GetException()
		err = &ipc.Error{Class: cmp.Or(refusal.GetClassName(), convert.YarnException), Message: refusal.GetMessage()}
	}
	if err != nil {
		return fmt.Errorf("start a container on %s: %w", node.Address, err)
	}
	return nil
}
