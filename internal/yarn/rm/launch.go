package rm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/yarn/client"
	"bobbin/internal/yarn/convert"
)

const (
	launchTimeout = time.Minute
	// launchPatience rides out a node that has only just registered, and may not have its keys yet.
	launchPatience = 5 * time.Second
)

// launch starts an AM. Each launch has a goroutine of its own, so a node that does not answer delays no other.
func (s *Server) launch(ctx context.Context, e model.LaunchMaster) {
	result := &model.MasterLaunched{Attempt: e.ID.Attempt}
	if err := s.startMaster(ctx, e); err != nil {
		if ctx.Err() != nil {
			return // the attempt has ended
		}
		result.Failure = clip(err.Error(), maxDiagnostics)
	}
	_, _ = s.engine.Do(ctx, result) // it fails only when the attempt or the engine has ended
}

func (s *Server) startMaster(ctx context.Context, e model.LaunchMaster) error {
	m, keys := s.masters.get(e.ID.Attempt), s.keys.Load()
	if m == nil {
		return model.NoSuchAttempt(e.ID.Attempt)
	}
	spec, err := masterContext(e, keys[model.MasterKey].Newest())
	if err != nil {
		return err
	}
	claim := s.containerClaim(m)
	describe(&claim, &e.Grant)
	claim.Master = true
	node := ipc.ClientConfig{
		Address:    net.JoinHostPort(e.Node.ID.Host, strconv.Itoa(int(e.Node.ID.Port))),
		Token:      new(token.NodeID{Attempt: m.attempt, Node: e.Node.ID, User: m.user}.Sign(keys[model.NodeKey].Current)),
		Protection: s.config.RPC.Protection,
	}
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	giveUp := time.Now().Add(launchPatience)
	for pause := 5 * time.Millisecond; ; pause *= 2 {
		err := client.StartContainer(ctx, node, claim.Sign(keys[model.ContainerKey].Current), spec)
		if err == nil || !mayPass(err) || time.Now().After(giveUp) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

// mayPass reports whether a failed start is worth another try.
func mayPass(err error) bool {
	if name, ok := errors.AsType[*net.DNSError](err); ok && name.IsNotFound {
		return false
	}
	_, answered := errors.AsType[*ipc.Error](err)
	return !answered || convert.Is(err, convert.NodeNotReady) || convert.Is(err, convert.InvalidToken) || convert.Is(err, convert.Retriable)
}

// masterContext is the submitted launch context, with what YARN's AMLauncher adds to it.
func masterContext(e model.LaunchMaster, key model.Key) (*pb.ContainerLaunchContextProto, error) {
	var submission pb.ApplicationSubmissionContextProto
	if err := proto.Unmarshal(e.Submission.Context, &submission); err != nil {
		return nil, fmt.Errorf("read the submission: %w", err)
	}
	spec := submission.GetAmContainerSpec()
	credentials, err := token.ParseCredentials(spec.GetTokens())
	if err != nil {
		return nil, fmt.Errorf("read the submission's tokens: %w", err)
	}
	credentials.Set("", token.MasterID{Attempt: e.ID.Attempt}.Sign(key))
	spec.Tokens = credentials.Bytes()
	set := func(name, value string) {
		spec.Environment = slices.DeleteFunc(spec.Environment, func(v *pb.StringStringMapProto) bool { return v.GetKey() == name })
		spec.Environment = append(spec.Environment, &pb.StringStringMapProto{Key: &name, Value: &value})
	}
	set("APPLICATION_WEB_PROXY_BASE", model.ProxyPath(e.Submission.ID))
	set("APP_SUBMIT_TIME_ENV", strconv.FormatInt(int64(e.Submitted), 10))
	set("MAX_APP_ATTEMPTS", strconv.Itoa(int(e.Submission.MaxAttempts)))
	return spec, nil
}
