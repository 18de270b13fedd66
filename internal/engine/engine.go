// Package engine runs the core. One goroutine, the decide loop, is the only one to touch it; a
// second, the commit loop, stores its records meanwhile. Any goroutine may call an Engine's methods.
package engine

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/internal/core"
	"bobbin/internal/model"
	"bobbin/internal/store"
	"bobbin/internal/view"
)

const (
	// inboxSize holds a second's reports from a large cluster. When it is full, senders wait.
	inboxSize = 1 << 14
	// Past either of these, submissions are refused for now, so that they yield before anything that is running.
	busyInbox   = inboxSize / 2
	busyBacklog = 1 << 10
)

// Engine owns a core and the view of it.
type Engine struct {
	term    store.Term
	core    *core.Cluster
	observe func(took time.Duration, commands int)

	inbox   chan envelope
	wake    chan struct{} // holds one nudge; more would say nothing new
	queries chan func()   // unbuffered, and one is taken a turn, so that readers cannot crowd out decisions
	stopped chan struct{}

	view    atomic.Pointer[view.View]
	hungry  atomic.Bool
	backlog atomic.Int64 // writes that are not stored yet
}

type envelope struct {
	command model.Command
	reply   chan model.Reply // nil if nobody waits; otherwise with room for the reply
}

// New restores a core from the term's records. observe hears of every turn.
func New(ctx context.Context, config *model.Config, term store.Term, observe func(took time.Duration, commands int)) (*Engine, error) {
	records, err := term.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("load the stored state: %w", err)
	}
	e := &Engine{
		term: term, observe: observe,
		core:    core.New(config, term.Epoch(), model.TimeOf(time.Now())),
		inbox:   make(chan envelope, inboxSize),
		wake:    make(chan struct{}, 1),
		queries: make(chan func()),
		stopped: make(chan struct{}),
	}
	e.core.Restore(records)
	e.view.Store(new(view.Builder).Publish())
	return e, nil
}

// Run works until ctx ends or the term does; the engine cannot be run again. It calls perform on
// the decide loop, so perform must not wait for anything, least of all for the engine.
func (e *Engine) Run(ctx context.Context, perform func(context.Context, model.Effect)) error {
	defer close(e.stopped)
	writes, stored := make(chan write, 1), make(chan int, 1) // one write is in flight at a time
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return newDecider(e, perform, writes, stored).run(ctx) })
	g.Go(func() error { return commit(ctx, e.term, writes, stored) })
	return g.Wait()
}

// View returns the latest view. It shows a command's changes of state by the time that Do returns.
func (e *Engine) View() *view.View { return e.view.Load() }

// Epoch is that of the engine's term.
func (e *Engine) Epoch() int64 { return e.term.Epoch() }

// Leading reports whether the engine may still speak for the cluster. Whoever answers a peer without going through Do checks it.
func (e *Engine) Leading() bool { return e.term.Held() }

// Do carries out a command and returns its reply. If ctx ends first, the command may still take effect.
func (e *Engine) Do(ctx context.Context, command model.Command) (any, error) {
	if _, submit := command.(*model.Submit); submit && (len(e.inbox) > busyInbox || e.backlog.Load() > busyBacklog) {
		return nil, model.Refuse(model.Overloaded, "The ResourceManager is overloaded, and takes no submissions for the moment. Try again.")
	}
	reply := make(chan model.Reply, 1)
	if err := e.send(ctx, envelope{command, reply}); err != nil {
		return nil, err
	}
	e.nudge()
	select {
	case r := <-reply:
		return r.Value, r.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-e.stopped:
		return nil, errStopped
	}
}

// Post files news from nodes, in order with all other commands. Unless some ask is waiting for
// room, it is left for the next turn that comes anyway, which saves waking a thread for each heartbeat.
func (e *Engine) Post(ctx context.Context, command model.Command) error {
	err := e.send(ctx, envelope{command: command})
	if e.hungry.Load() || len(e.inbox) >= commandsPerTurn/8 {
		e.nudge()
	}
	return err
}

var errStopped = model.Refuse(model.Overloaded, "The ResourceManager is shutting down.")

func (e *Engine) send(ctx context.Context, m envelope) error {
	select {
	case e.inbox <- m: // much cheaper than the select below
		return nil
	default:
	}
	select {
	case e.inbox <- m:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-e.stopped:
		return errStopped
	}
}

func (e *Engine) nudge() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// Explain returns an application's status, and what stands in the way of each of its first waiting asks.
func (e *Engine) Explain(ctx context.Context, id model.AppID) (status *model.AppStatus, all []model.Explanation, err error) {
	if failed := e.query(ctx, func() { status, all, err = e.core.Explain(id) }); failed != nil {
		return nil, nil, failed
	}
	return status, all, err
}

// Containers lists an application's live containers.
func (e *Engine) Containers(ctx context.Context, id model.AppID) (all []model.Grant, err error) {
	err = e.query(ctx, func() { all = e.core.Containers(id) })
	return all, err
}

// query runs read on the decide loop, between two turns.
func (e *Engine) query(ctx context.Context, read func()) error {
	done := make(chan struct{})
	select {
	case e.queries <- func() { read(); close(done) }:
		<-done
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-e.stopped:
		return errStopped
	}
}
