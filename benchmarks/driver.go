package main

import (
	"fmt"
	"time"

	"bobbin/internal/core"
	"bobbin/internal/model"
)

// asksPerTurn is the engine's budget.
const asksPerTurn = 8192

// driver plays the engine: it takes commands through the core in turns, on virtual time.
type driver struct {
	core  *core.Cluster
	now   model.Time
	inbox []letter
	nodes []*model.Node // as the core registered them
	err   error         // the first refusal; a benchmark sends nothing that should be refused

	apply, schedule, drain time.Duration // spent in the core
}

type letter struct {
	ticket  model.Ticket
	command model.Command
}

// unread is the ticket of a command whose reply matters only if it is a refusal.
const unread = ^model.Ticket(0)

// newDriver returns a cluster with the site's nodes, once it has carried out the commands.
func newDriver(s site, config *model.Config, commands ...model.Command) (*driver, error) {
	const start = model.Time(1_000_000)
	d := &driver{core: core.New(config, 0, start), now: start}
	for _, command := range commands {
		d.send(unread, command)
	}
	for i := range s.nodes {
		d.send(unread, &model.RegisterNode{Node: s.node(i)})
	}
	for _, output := range d.turn() {
		if opened, ok := output.Value.(model.OpenNode); ok {
			d.nodes = append(d.nodes, opened.Node)
		}
	}
	return d, d.err
}

func (d *driver) send(ticket model.Ticket, command model.Command) {
	d.inbox = append(d.inbox, letter{ticket, command})
}

// turn applies what was sent, and schedules until nothing more can be granted. The result is valid until the next turn.
func (d *driver) turn() []model.Output {
	began := time.Now()
	for _, l := range d.inbox {
		d.core.Apply(d.now, l.ticket, l.command)
	}
	d.inbox = d.inbox[:0]
	applied := time.Now()
	for more := true; more; {
		more = d.core.Schedule(asksPerTurn)
	}
	scheduled := time.Now()
	outputs := d.core.Drain().Outputs
	d.apply, d.schedule, d.drain = d.apply+applied.Sub(began), d.schedule+scheduled.Sub(applied), d.drain+time.Since(scheduled)

	for _, output := range outputs {
		if reply, ok := output.Value.(model.Reply); ok && reply.Err != nil && d.err == nil {
			d.err = fmt.Errorf("the core refused a command: %w", reply.Err)
		}
	}
	return outputs
}

func attemptOf(i int) model.AttemptID {
	return model.AttemptID{App: model.AppID{Cluster: 1, Seq: int32(i + 1)}, N: 1}
}
