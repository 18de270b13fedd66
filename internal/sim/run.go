package sim

import (
	"container/heap"
	"context"
	"fmt"
	"math"
	"time"

	"bobbin/internal/core"
	"bobbin/internal/model"
)

const (
	// Heartbeat is how often the core is ticked and AMs collect their grants. It is Spark's interval,
	// and the longest gap that the core does not take for a stall.
	Heartbeat = 3 * time.Second
	// patience is how long jobs are left waiting, with no task running and none to arrive, before they count as stuck.
	patience = time.Hour

	origin      = model.Time(1_767_225_600_000) // any time but zero, which means never
	never       = model.Time(math.MaxInt64)
	setupTicket = model.Ticket(math.MaxUint64) // every other ticket is a job's number
	reportEvery = 4096                         // steps between looks at the context and calls of Progress
)

// Options is one way to run a workload.
type Options struct {
	Name   string
	Policy model.Config
	// Queues, if any, replace those that jobs name. Otherwise jobs that name none are dealt evenly over the open leaves.
	Queues []QueueWeight
	// Duration ends the run early. If it is zero, the run lasts until every job has ended or is stuck.
	Duration time.Duration
	Progress func(Progress) // may be nil
}

// Progress is how far a run has come.
type Progress struct {
	Simulated        time.Duration
	Submitted, Ended int
}

// run is the state of one simulation.
type run struct {
	*Workload
	options Options
	policy  *policy
	core    *core.Cluster
	racks   map[string]string // by host

	now, nextTick model.Time
	lastActive    model.Time // when a job last arrived, or a container began or ended
	outbox        []ticketed // for the next turn
	masters       []*master  // of the jobs submitted so far
	sources       []*source
	live          int
	timed         int // live jobs with a lifetime
	running       taskHeap
	started       int64 // containers, so far
	books         books
	err           error
}

// source is jobs that have yet to be submitted.
type source struct {
	jobs []Job
	room int // how many more of them may be live
}

type ticketed struct {
	ticket  model.Ticket
	command model.Command
}

// Run simulates a workload.
func Run(ctx context.Context, w *Workload, options Options) (*Result, error) {
	p, err := newPolicy(w, options)
	if err != nil {
		return nil, err
	}
	r := &run{
		Workload: w, options: options, policy: p, core: core.New(&p.config, 0, origin),
		now: origin, nextTick: origin, lastActive: origin, books: newBooks(),
	}
	r.sources = []*source{{w.Jobs, len(w.Jobs)}}
	for _, loop := range w.Loops {
		r.sources = append(r.sources, &source{loop.Jobs, loop.Live})
	}
	if r.addNodes(); r.err != nil {
		return nil, fmt.Errorf("the cluster was refused: %w", r.err)
	}
	end := origin.Add(MaxTime)
	if options.Duration > 0 {
		end = origin.Add(options.Duration)
	}
	for steps := 0; r.live > 0 || r.arrivalsLeft(); steps++ {
		if steps%reportEvery == 0 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if options.Progress != nil {
				options.Progress(Progress{r.now.Since(origin), len(r.masters), len(r.masters) - r.live})
			}
		}
		if r.stuck() {
			r.giveUp()
		} else if !r.step(end) {
			break
		}
	}
	return r.result(), nil
}

// step moves to the next event and plays it out. It returns false once it has reached the end instead.
func (r *run) step(end model.Time) bool {
	exit := r.running.next()
	arrival, from := r.nextArrival()
	r.now = min(exit, arrival, r.nextTick, end)
	switch r.now {
	case end:
		r.tick() // so that every grant is collected and counted
		return false
	case exit:
		r.taskEnded(heap.Pop(&r.running).(*task))
	case arrival:
		r.submit(from)
	default:
		r.tick()
		return true
	}
	r.lastActive, r.nextTick = r.now, min(r.nextTick, r.now.Add(Heartbeat))
	r.settle()
	return true
}

func (r *run) nextArrival() (at model.Time, from *source) {
	at = never
	for _, s := range r.sources {
		if len(s.jobs) > 0 && s.room > 0 && origin.Add(s.jobs[0].Submit) < at {
			at, from = origin.Add(s.jobs[0].Submit), s
		}
	}
	return max(at, r.now), from
}

func (r *run) arrivalsLeft() bool {
	_, from := r.nextArrival()
	return from != nil
}

// tick also sets the next one. While nothing waits and no lifetime runs, time alone changes nothing, and is skipped.
func (r *run) tick() {
	r.send(0, &model.Tick{})
	r.settle()
	r.nextTick = never
	if r.books.waiting() || r.timed > 0 || len(r.running) == 0 && r.live > 0 {
		r.nextTick = r.now.Add(Heartbeat)
	}
}

func (r *run) stuck() bool {
	return r.now.Since(r.lastActive) > patience && len(r.running) == 0 && !r.arrivalsLeft()
}

// giveUp kills every live job, each with the core's account of what it waits for.
func (r *run) giveUp() {
	for _, m := range r.masters {
		if m.outcome == Unfinished {
			r.abandon(m, Stuck, r.whyWaiting(m))
		}
	}
	r.lastActive = r.now
	r.settle()
}

func (r *run) whyWaiting(m *master) string {
	if status, _, err := r.core.Explain(m.id); err == nil && len(status.Waits) > 0 {
		return status.Waits[0].String()
	}
	return "It made no progress."
}

func (r *run) send(ticket model.Ticket, command model.Command) {
	r.outbox = append(r.outbox, ticketed{ticket, command})
}

// settle runs turns until nobody has more to say at this instant.
func (r *run) settle() {
	for len(r.outbox) > 0 {
		for _, next := range r.outbox {
			r.core.Apply(r.now, next.ticket, next.command)
		}
		r.outbox = r.outbox[:0]
		for more := true; more; {
			more = r.core.Schedule(math.MaxInt32)
		}
		for _, output := range r.core.Drain().Outputs {
			r.hear(output.Value)
		}
	}
}

func (r *run) hear(output any) {
	switch v := output.(type) {
	case model.Reply:
		if v.Ticket != setupTicket {
			r.answered(r.masters[v.Ticket-1], v)
		} else if r.err == nil {
			r.err = v.Err
		}
	case model.AppChanged:
		if v.Status != nil {
			r.statusChanged(r.master(v.ID), v.Status)
		}
	case model.ClusterChanged:
		r.books.observe(r.now, v.Status)
	case model.OpenAttempt:
		r.attemptOpened(r.master(v.Attempt.App), v.Attempt)
	case model.LaunchMaster:
		r.launch(r.master(v.ID.Attempt.App), v.Grant)
	case model.CloseAttempt:
		r.attemptClosed(r.master(v.Attempt.App))
	case model.KillContainers:
		for _, placed := range v.Containers {
			r.kill(placed)
		}
	}
}

func (r *run) master(id model.AppID) *master { return r.masters[id.Seq-1] }
