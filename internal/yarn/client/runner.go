package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// runner is the AM of one job. Its fields belong to the goroutine that calls run; each rank has a
// goroutine too, which reads only what never changes and reports once, on done.
type runner struct {
	manager   *Manager
	app       model.AppID
	job       Job
	resources []*pb.StringLocalResourceMapProto
	out       *console
	starting  chan struct{} // a place for each start in progress
	done      chan rankDone // has room for every rank
	workers   sync.WaitGroup
	stop      context.CancelFunc

	master     *Master
	ranks      []*rank // in the order of their grants
	byID       map[model.ContainerID]*rank
	nodeTokens map[model.NodeID]*pb.TokenProto
	settled    int  // ranks that have ended and whose output is all written
	asked      bool // the scheduler knows how many more are wanted
	release    []*pb.ContainerIdProto
	waiting    waitNotice
}

func newRunner(m *Manager, app model.AppID, job Job, resources []*pb.StringLocalResourceMapProto, out *console) *runner {
	return &runner{
		manager: m, app: app, job: job, resources: resources, out: out,
		starting:   make(chan struct{}, parallelStarts),
		done:       make(chan rankDone, job.Ranks),
		byID:       make(map[model.ContainerID]*rank),
		nodeTokens: make(map[model.NodeID]*pb.TokenProto),
		waiting:    newWaitNotice(time.Now()),
	}
}

func (r *runner) run(ctx context.Context) (int, error) {
	ctx, r.stop = context.WithCancel(ctx)
	err := r.manager.submit(ctx, r.job.submission(r.app))
	if err != nil {
		return 0, err
	}
	if r.master, err = r.manager.Attach(ctx, r.app, r.sayWhy); err != nil {
		return 0, err
	}
	r.master.conn.config.OnRetry = func(err error) { r.out.say("%v; trying again", err) }
	if err := r.supervise(ctx); err != nil {
		return 0, r.explain(ctx, err)
	}
	status, final, why := verdict(r.ranks)
	if err := r.master.Finish(ctx, final, why); err != nil {
		return 0, r.explain(ctx, fmt.Errorf("report the end of %v: %w", r.app, err))
	}
	return status, nil
}

func (r *runner) close() {
	r.stop()
	r.workers.Wait()
	if r.master != nil {
		_ = r.master.Close()
	}
}

// supervise polls the scheduler until every rank has settled: quickly after any news, because
// more tends to follow, and then less and less often.
func (r *runner) supervise(ctx context.Context) error {
	for pause := shortestPoll; r.settled < r.job.Ranks; pause = min(2*pause, longestPoll) {
		news, err := r.allocate(ctx)
		if err != nil {
			return err
		}
		if r.settled == r.job.Ranks {
			break
		}
		if news {
			pause = shortestPoll
		} else if len(r.ranks) < r.job.Ranks && r.waiting.due(time.Now()) {
			if report, err := r.manager.Report(ctx, r.app); err == nil {
				r.sayWhy(diagnostics(report))
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		case done := <-r.done:
			pause = shortestPoll / 2
			if err := r.collect(done); err != nil {
				return err
			}
		}
	}
	return nil
}

// allocate makes one call, and reports whether anything came of it.
func (r *runner) allocate(ctx context.Context) (bool, error) {
	request := &pb.AllocateRequestProto{Release: r.release, Progress: new(float32(r.settled) / float32(r.job.Ranks))}
	// The scheduler counts the ask down itself. Restating it would race with grants on their way.
	if !r.asked {
		request.Ask = []*pb.ResourceRequestProto{{
			Priority: &pb.PriorityProto{Priority: new(int32(1))}, AllocationRequestId: new(int64(0)), ResourceName: new("*"),
			Capability: convert.ResourceProto(r.job.Size), NumContainers: new(int32(r.job.Ranks - len(r.ranks))),
		}}
	}
	reply, err := r.master.Allocate(ctx, request)
	if convert.Is(err, convert.MasterNotRegistered) {
		r.asked = false
		return true, r.master.Register(ctx)
	}
	if err != nil {
		return false, err
	}
	r.asked, r.release = true, nil
	for _, t := range reply.NmTokens {
		r.nodeTokens[convert.NodeID(t.NodeId)] = t.Token
	}
	for _, grant := range reply.AllocatedContainers {
		r.granted(ctx, grant)
	}
	for _, status := range reply.CompletedContainerStatuses {
		if rank := r.byID[convert.ContainerID(status.ContainerId)]; rank != nil {
			r.exited(rank, status.GetExitStatus(), status.GetDiagnostics())
		}
	}
	return len(reply.AllocatedContainers)+len(reply.CompletedContainerStatuses) > 0, nil
}

func (r *runner) granted(ctx context.Context, grant *pb.ContainerProto) {
	id := convert.ContainerID(grant.Id)
	switch {
	case r.byID[id] != nil:
	case len(r.ranks) == r.job.Ranks:
		r.release, r.asked = append(r.release, grant.Id), false
	default:
		rank := &rank{
			number: len(r.ranks), id: id, grant: grant,
			nodeToken: r.nodeTokens[convert.NodeID(grant.NodeId)], ended: make(chan struct{}),
		}
		r.ranks, r.byID[id] = append(r.ranks, rank), rank
		r.workers.Go(func() { r.done <- r.tend(ctx, rank) })
	}
}

// collect takes in one rank's report, and any others that are waiting.
func (r *runner) collect(done rankDone) error {
	for {
		if done.writeErr != nil {
			return done.writeErr
		}
		if done.startErr != nil {
			r.release = append(r.release, done.rank.grant.Id)
			r.exited(done.rank, model.ExitNeverRan, done.startErr.Error())
		}
		done.rank.drained = true
		r.settle(done.rank)
		select {
		case done = <-r.done:
		default:
			return nil
		}
	}
}

func (r *runner) exited(rank *rank, status int32, diagnostics string) {
	if rank.exit != nil {
		return
	}
	rank.exit = &model.Exit{ID: rank.id, Status: status, Diagnostics: strings.TrimSpace(diagnostics)}
	close(rank.ended)
	r.settle(rank)
}

// settle speaks of a failure only after the rank's own last words. A lone command's ordinary
// failure needs no comment: its status becomes ours.
func (r *runner) settle(rank *rank) {
	if rank.exit == nil || !rank.drained {
		return
	}
	r.settled++
	if rank.exit.Status < 0 || rank.exit.Status > 0 && r.job.Ranks > 1 {
		r.out.say("rank %d %s", rank.number, describe(rank.exit))
	}
}

func (r *runner) sayWhy(reason string) {
	if !r.waiting.worthSaying(time.Now(), reason) {
		return
	}
	if reason != "" {
		reason = ":\n  " + strings.ReplaceAll(reason, "\n", "\n  ")
	}
	r.out.say("%v has %d of %d containers%s", r.app, len(r.ranks), r.job.Ranks, reason)
}

// explain prefers the application's own diagnostics to the refusal that an ended one's AM gets.
func (r *runner) explain(ctx context.Context, err error) error {
	if !convert.Is(err, convert.AttemptNotFound) && !convert.Is(err, convert.InvalidToken) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	// Stock refuses the AM a moment before the report says why.
	outcome := poll(ctx, func() (bool, error) {
		report, err := r.manager.Report(ctx, r.app)
		if err != nil {
			return false, err
		}
		return false, ended(report)
	})
	switch {
	case errors.Is(outcome, errEnded):
		return outcome
	case convert.Is(outcome, convert.ApplicationNotFound):
		return fmt.Errorf("%v %w: the ResourceManager no longer knows it, as after a restart without recovery", r.app, errEnded)
	}
	return err
}
