package engine

import (
	"context"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/session"
	"bobbin/internal/store"
	"bobbin/internal/view"
)

const (
	tickEvery = 100 * time.Millisecond
	// These keep a turn to a few milliseconds, which is how long a reply can be held up by others' work.
	commandsPerTurn = 1024
	asksPerTurn     = 8192
)

// decider is the state of the decide loop.
type decider struct {
	*Engine
	perform func(context.Context, model.Effect)

	clock      clock
	lastTicket model.Ticket
	waiting    map[model.Ticket]chan model.Reply
	gate       session.Gate
	free       []model.Output
	builder    view.Builder

	writes  chan<- write
	stored  <-chan int
	next    write // gathers records while the commit loop is busy
	writing bool
}

func newDecider(e *Engine, perform func(context.Context, model.Effect), writes chan<- write, stored <-chan int) *decider {
	return &decider{Engine: e, perform: perform, writes: writes, stored: stored, waiting: map[model.Ticket]chan model.Reply{}}
}

func (d *decider) run(ctx context.Context) error {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for tick := true; ; {
		if err := d.turn(ctx, tick); err != nil {
			return err
		}
		tick = false
		select {
		case <-d.wake:
		case <-ticker.C:
			tick = true
		case n := <-d.stored:
			d.free, d.writing = d.gate.Stored(d.free, n), false
		case read := <-d.queries:
			read()
		case <-ctx.Done():
			return nil
		}
	}
}

func (d *decider) turn(ctx context.Context, tick bool) error {
	began := time.Now()
	now, commands := d.clock.read(began), min(len(d.inbox), commandsPerTurn)
	for range commands {
		m := <-d.inbox
		d.core.Apply(now, d.ticket(m.reply), m.command)
		if report, ok := m.command.(*model.NodeReport); ok && m.reply == nil {
			FreeReport(report)
		}
	}
	behind := commands == commandsPerTurn
	if tick {
		d.core.Apply(now, 0, &model.Tick{})
	}
	more := d.core.Schedule(asksPerTurn)
	hungry := d.core.Hungry()
	d.hungry.Store(hungry)
	// News that was posted before hungry was set came without a nudge.
	if more || behind || hungry && len(d.inbox) > 0 {
		d.nudge()
	}
	d.admit(d.core.Drain())
	if !d.term.Held() {
		return store.ErrDeposed
	}
	d.release(ctx)
	d.observe(time.Since(began), commands)
	return nil
}

func (d *decider) ticket(reply chan model.Reply) model.Ticket {
	if reply == nil {
		return 0
	}
	d.lastTicket++
	d.waiting[d.lastTicket] = reply
	return d.lastTicket
}

func (d *decider) admit(batch model.Batch) {
	d.free = d.gate.Admit(d.free, batch)
	d.backlog.Store(int64(d.gate.Unstored()))
	if len(batch.Records) > 0 {
		d.next.records = append(d.next.records, batch.Records...)
		d.next.batches++
	}
	if d.next.batches > 0 && !d.writing {
		d.writes <- d.next
		d.next, d.writing = write{}, true
	}
}

// release lets the free outputs go: effects, then the view, then replies. So a token that the view
// shows is valid already, and a client that polls as soon as it has its reply finds what it did.
func (d *decider) release(ctx context.Context) {
	changed := false
	for _, output := range d.free {
		switch value := output.Value.(type) {
		case model.Effect:
			d.perform(ctx, value)
		case model.Change:
			d.builder.Apply(value)
			changed = true
		}
	}
	if changed {
		d.view.Store(d.builder.Publish())
	}
	for _, output := range d.free {
		if reply, ok := output.Value.(model.Reply); ok {
			d.waiting[reply.Ticket] <- reply
			delete(d.waiting, reply.Ticket)
		}
	}
	clear(d.free)
	d.free = d.free[:0]
}
