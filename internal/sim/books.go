package sim

import (
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// books is what has been measured, by queue.
type books struct {
	queues map[string]*queueBooks // by path
	status *model.ClusterStatus   // the latest
	since  model.Time             // when it came
}

// queueBooks is one queue's own part: a parent's figures are summed from its leaves' at the end.
type queueBooks struct {
	path  string
	held  series
	waits histogram // of each container, from ask to grant
	// due is the part of the cluster that it both wanted and was guaranteed, over time, and met how much of that it had.
	due, met float64
}

func newBooks() books { return books{queues: map[string]*queueBooks{}} }

func (b *books) queue(path string) *queueBooks {
	q := b.queues[path]
	if q == nil {
		q = &queueBooks{path: path}
		b.queues[path] = q
	}
	return q
}

func (b *books) waiting() bool {
	return b.status.Root.PendingContainers > 0 || b.status.Root.AppsWaiting > 0
}

// observe accounts for the time during which the last status held, and keeps the new one.
func (b *books) observe(now model.Time, status *model.ClusterStatus) {
	if b.status != nil && now > b.since {
		share := func(part res.Vector) float64 { return float64(b.status.Share(part, b.status.Root.Maximum)) }
		b.status.Root.Walk(func(s *model.QueueStatus) {
			if s.Apps == 0 || len(s.Children) > 0 {
				return
			}
			q, elapsed := b.queue(s.Path), float64(now-b.since)
			due := min(share(s.Used.Plus(s.Pending)), share(s.Guaranteed))
			q.due += float64(due * elapsed)
			q.met += float64(min(due, share(s.Used)) * elapsed)
			q.held.add(b.since, now, reading{backlog: float64(s.PendingContainers)})
		})
	}
	b.status, b.since = status, now
}

// record is what has been measured of one job.
type record struct {
	askedQueue string
	queue      *queueBooks // nil until it is accepted
	outcome    Outcome
	why        string
	preempted  model.Preempted

	submitted, opened, firstWorker, ended model.Time

	outstanding int        // containers asked for and not granted
	gapSince    model.Time // its last grant, or when it began to wait if that is later
	longestGap  time.Duration
}

func (j *record) beginWaiting(now model.Time, containers int) {
	if j.outstanding == 0 {
		j.gapSince = now
	}
	j.outstanding += containers
}

func (j *record) granted(asked, at model.Time) {
	j.queue.waits.add(at.Since(asked), 1)
	j.longestGap, j.gapSince = max(j.longestGap, at.Since(j.gapSince)), max(j.gapSince, at)
	j.outstanding--
}

// stopWaiting counts the waits that will have no grant for as long as they lasted, so that starving a job cannot improve the figures.
func (m *master) stopWaiting(now model.Time) {
	if m.outstanding == 0 {
		return
	}
	m.longestGap, m.outstanding = max(m.longestGap, now.Since(m.gapSince)), 0
	if m.managed() && m.own == nil {
		m.queue.waits.add(now.Since(m.opened), 1)
	}
	for _, a := range m.asks {
		m.queue.waits.add(now.Since(a.since), int64(len(a.durations)))
	}
}
