package sim

import (
	"errors"
	"maps"
	"slices"
	"time"

	"bobbin/internal/model"
)

// master is a job's AM. It asks for a whole stage at once, takes no notice of a warning of
// preemption, and remembers across attempts which tasks are done.
type master struct {
	*Job
	source  *source
	id      model.AppID
	attempt model.AttemptID
	own     *model.Grant // its container, while it has one

	registered bool
	calling    bool // an Allocate is unanswered
	callDue    bool // it has lost tasks since its last call
	timed      bool

	stage   int // how many have been begun
	left    int // tasks of the present stage that are not done
	unasked []*ask
	// asks are by request ID. Each has an ID of its own and is never sent again, so no count can cross a grant on its way.
	asks    map[int64]*ask
	lastAsk int64
	tasks   map[int64]*task // by container number

	record
}

// ask is tasks that have no container yet.
type ask struct {
	of        *Tasks
	durations []time.Duration
	again     bool // they have lost a container or an AM, and no longer prefer hosts
	since     model.Time
}

func (m *master) ticket() model.Ticket { return model.Ticket(m.id.Seq) }

func (m *master) managed() bool { return m.Master != Size{} }

func (m *master) askAgain(of *Tasks, durations ...time.Duration) {
	at := slices.IndexFunc(m.unasked, func(a *ask) bool { return a.again && a.of == of })
	if at < 0 {
		at, m.unasked = len(m.unasked), append(m.unasked, &ask{of: of, again: true})
	}
	m.unasked[at].durations = append(m.unasked[at].durations, durations...)
}

func (r *run) submit(from *source) {
	number := len(r.masters)
	m := &master{
		Job: &from.jobs[0], source: from, id: model.AppID{Cluster: int64(origin), Seq: int32(number + 1)},
		asks: map[int64]*ask{}, tasks: map[int64]*task{}, record: record{submitted: r.now},
	}
	r.masters = append(r.masters, m)
	r.live++
	from.jobs, from.room = from.jobs[1:], from.room-1
	m.askedQueue = r.policy.queueFor(m.Job, number)
	sub := model.Submission{
		AppInfo: model.AppInfo{ID: m.id, User: m.User, Name: m.Name, Labels: m.Labels, Unmanaged: !m.managed()},
		Groups:  []string{m.User}, Queue: m.askedQueue, WorkerCPU: m.WorkerCPU,
	}
	if m.managed() {
		sub.MasterAsk = []model.AskRow{{Place: model.AnyNode, Count: 1, Size: r.policy.asked(m.Master)}}
	}
	r.send(m.ticket(), &model.Submit{Submission: sub})
}

func (r *run) attemptOpened(m *master, id model.AttemptID) {
	m.attempt, m.opened = id, r.now
	if m.managed() {
		m.beginWaiting(r.now, 1)
	} else {
		r.send(m.ticket(), &model.RegisterMaster{Attempt: id})
	}
}

func (r *run) launch(m *master, g model.Grant) {
	if m.queue == nil { // a grant in the turn of the submission comes before the first status
		if status, _, err := r.core.Explain(m.id); err == nil {
			m.queue = r.books.queue(status.Queue)
		}
	}
	m.own, r.lastActive = &g, r.now
	m.granted(m.opened, g.Created)
	r.send(0, &model.MasterLaunched{Attempt: m.attempt})
	r.send(0, &model.NodeReport{Node: g.Node, Started: []model.ContainerID{g.ID}})
	r.send(m.ticket(), &model.RegisterMaster{Attempt: m.attempt})
}

// attemptClosed gives back all that the AM had, and keeps what is not done for the next one.
func (r *run) attemptClosed(m *master) {
	m.stopWaiting(r.now)
	for _, id := range slices.Sorted(maps.Keys(m.asks)) {
		m.askAgain(m.asks[id].of, m.asks[id].durations...)
	}
	clear(m.asks)
	for _, number := range slices.Sorted(maps.Keys(m.tasks)) {
		r.loseTask(m.tasks[number])
	}
	if m.own != nil {
		r.charge(m, m.own)
	}
	m.own, m.registered = nil, false
}

func (r *run) answered(m *master, reply model.Reply) {
	switch value := reply.Value.(type) {
	case *model.Allocation:
		m.calling = false
		for i := range value.Grants {
			r.useGrant(m, &value.Grants[i])
		}
		if len(m.unasked) > 0 {
			r.call(m)
		}
	case *model.Registration:
		if reply.Err == nil && m.outcome == Unfinished {
			r.registered(m)
		}
	}
	refusal, refused := errors.AsType[*model.Refusal](reply.Err)
	switch {
	case !refused:
	case refusal.Problem == model.UnknownAttempt: // it was preempted or killed as it called
		m.calling = false
	case m.attempt.N == 0:
		r.end(m, Refused, refusal.Text)
	default:
		r.abandon(m, Refused, refusal.Text)
	}
}

func (r *run) registered(m *master) {
	m.registered = true
	if m.left == 0 {
		r.nextStage(m)
	} else {
		r.call(m)
	}
}

func (r *run) nextStage(m *master) {
	for ; m.left == 0 && m.stage < len(m.Stages); m.stage++ {
		for i := range m.Stages[m.stage] {
			if of := &m.Stages[m.stage][i]; len(of.Durations) > 0 {
				m.unasked = append(m.unasked, &ask{of: of, durations: of.Durations})
				m.left += len(of.Durations)
			}
		}
	}
	if m.left > 0 {
		r.call(m)
		return
	}
	r.send(m.ticket(), &model.FinishMaster{Attempt: m.attempt, Final: model.FinalSucceeded})
	if m.own != nil {
		r.reportExit(model.Placed{ID: m.own.ID, Node: m.own.Node}, 0)
	}
}

// call sends an Allocate with whatever has not been asked for yet.
func (r *run) call(m *master) {
	if m.calling || !m.registered {
		return
	}
	call := &model.Allocate{Attempt: m.attempt}
	for _, a := range m.unasked {
		m.lastAsk++
		m.asks[m.lastAsk], a.since = a, r.now
		m.beginWaiting(r.now, len(a.durations))
		call.Asks = r.appendRows(call.Asks, a, m.lastAsk)
	}
	m.unasked, m.calling, m.callDue = nil, true, false
	r.send(m.ticket(), call)
}

// appendRows spells an ask as YARN's table does. Hosts that the cluster lacks are left out.
func (r *run) appendRows(rows []model.AskRow, a *ask, id int64) []model.AskRow {
	total := model.AskRow{
		AskKey: model.AskKey{Priority: a.of.Priority, RequestID: id},
		Place:  model.AnyNode, Count: int32(len(a.durations)), Size: r.policy.asked(a.of.Size),
	}
	counts := map[string]int32{}
	for _, rack := range a.of.OnlyRacks {
		counts[rack] = total.Count
	}
	for _, host := range a.of.Hosts {
		if rack, known := r.racks[host]; known && !a.again {
			counts[host]++
			counts[rack]++
		}
	}
	for _, place := range slices.Sorted(maps.Keys(counts)) {
		row := total
		row.Place, row.Count = place, counts[place]
		rows = append(rows, row)
	}
	total.Strict = len(a.of.OnlyRacks) > 0
	return append(rows, total)
}

func (r *run) useGrant(m *master, g *model.Grant) {
	a := m.asks[g.RequestID]
	m.granted(a.since, g.Created)
	if m.firstWorker == 0 {
		m.firstWorker = g.Created
	}
	r.startTask(&task{grant: *g, master: m, of: a.of, duration: a.durations[0]})
	if a.durations = a.durations[1:]; len(a.durations) == 0 {
		delete(m.asks, g.RequestID)
	}
	r.lastActive = r.now
}

// statusChanged stands in for the AM's heartbeat: it calls only when there is something to collect or to ask.
func (r *run) statusChanged(m *master, status *model.AppStatus) {
	if m.queue == nil {
		m.queue = r.books.queue(status.Queue)
	}
	m.preempted = status.Preempted
	if status.Deadline != 0 && !m.timed && m.outcome == Unfinished {
		m.timed = true
		r.timed++
	}
	known := len(m.tasks)
	if m.own != nil {
		known++
	}
	switch {
	case status.State == model.AppFinished:
		r.end(m, Finished, "")
	case status.State.Ended():
		r.end(m, Killed, status.Note)
	case status.Containers > known || m.callDue:
		r.call(m)
	}
}

func (r *run) abandon(m *master, outcome Outcome, why string) {
	r.end(m, outcome, why)
	r.send(0, &model.Kill{App: m.id, By: model.User{Name: m.User}, Reason: why})
}

func (r *run) end(m *master, outcome Outcome, why string) {
	if m.outcome != Unfinished {
		return
	}
	m.outcome, m.why, m.ended = outcome, why, r.now
	r.live--
	m.source.room++
	if m.timed {
		r.timed--
	}
}
