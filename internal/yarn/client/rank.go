package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"sync"
	"time"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

const (
	parallelStarts = 32
	// nodeWait is how long to go on trying a node that is not ready, or cannot be reached.
	nodeWait     = 10 * time.Second
	startTimeout = time.Minute
)

// rank is one container of a job.
type rank struct {
	number    int
	id        model.ContainerID
	grant     *pb.ContainerProto
	nodeToken *pb.TokenProto
	ended     chan struct{} // closed when the exit is known

	// These two belong to the runner's goroutine.
	exit    *model.Exit
	drained bool
}

// rankDone is the last word of a rank's goroutine.
type rankDone struct {
	rank     *rank
	startErr error // the container never ran
	writeErr error // our own output is broken
}

// tend starts a container and copies its output to the end.
func (r *runner) tend(ctx context.Context, rank *rank) rankDone {
	if err := r.start(ctx, rank); err != nil {
		return rankDone{rank: rank, startErr: err}
	}
	// If one of our outputs is broken there is no point in waiting for the other to end.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var streams sync.WaitGroup
	var lost, broken [2]error
	for i, to := range []io.Writer{r.out.stdout, r.out.stderr} {
		streams.Go(func() {
			w := r.out.writer(to, rank.number, r.job.Ranks)
			lost[i] = follow(ctx, logURL(rank, logFiles[i]), rank.ended, w)
			if broken[i] = w.Close(); broken[i] != nil {
				cancel()
			}
		})
	}
	streams.Wait()
	if err := cmp.Or(lost[:]...); err != nil && ctx.Err() == nil {
		r.out.say("the output of rank %d is incomplete: %v; its node keeps it at http://%s/node/containerlogs/%v/%s",
			rank.number, err, rank.grant.GetNodeHttpAddress(), rank.id, url.PathEscape(r.manager.user))
	}
	return rankDone{rank: rank, writeErr: cmp.Or(broken[:]...)}
}

func (r *runner) start(ctx context.Context, rank *rank) error {
	node := convert.NodeID(rank.grant.NodeId)
	if rank.nodeToken == nil || rank.grant.ContainerToken == nil {
		return fmt.Errorf("the ResourceManager sent no token for %v", node)
	}
	launch, err := launchContext(&r.job, rank.number, r.resources)
	if err != nil {
		return err
	}
	select {
	case r.starting <- struct{}{}:
		defer func() { <-r.starting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	rpc := r.manager.where.RPC
	return startContainer(ctx, ConnConfig{
		ClientConfig: ipc.ClientConfig{
			Address: net.JoinHostPort(node.Host, strconv.Itoa(int(node.Port))), User: r.manager.user,
			Token: new(convert.Token(rank.nodeToken)), Protection: rpc.Protection, MaxFrame: rpc.MaxFrame,
		},
		Wait: nodeWait, RetryInterval: time.Second,
	}, rank.grant.ContainerToken, launch)
}

func logURL(rank *rank, file string) url.URL {
	return url.URL{Scheme: "http", Host: rank.grant.GetNodeHttpAddress(), Path: fmt.Sprintf("/api/v1/containers/%v/logs/%s", rank.id, file)}
}
