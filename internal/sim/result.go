package sim

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"bobbin/internal/res"
)

// Result is what one run measured. Times are in seconds, and allocations are fractions of the cluster.
type Result struct {
	Name    string   `json:"name"`
	Notes   []string `json:"notes"`
	Seconds float64  `json:"seconds"`
	Step    float64  `json:"step_seconds"` // between the points of each series; the last may be shorter
	Overall Figures  `json:"overall"`
	// QueueFairness is Jain's index of the leaves' GuaranteeMet.
	QueueFairness *float64    `json:"queue_fairness"`
	Queues        []Figures   `json:"queues"` // those that had jobs, and their parents but for the root, by path
	Jobs          []JobResult `json:"jobs"`
}

// Figures describe a queue and all beneath it.
type Figures struct {
	Path string `json:"path"`
	Leaf bool   `json:"leaf"`

	Memory Allocation `json:"memory"`
	CPU    Allocation `json:"cpu"`
	GPUs   Allocation `json:"gpus"`
	// Backlog is in containers that were asked for and not granted.
	Backlog Allocation `json:"backlog"`

	Jobs       int `json:"jobs"`
	Finished   int `json:"finished"`
	Unfinished int `json:"unfinished"`
	NeverRan   int `json:"never_ran"` // refused or stuck
	Killed     int `json:"killed"`

	ContainerWait  Spread `json:"container_wait_seconds"`
	FirstContainer Spread `json:"first_container_seconds"`
	LongestGap     Spread `json:"longest_gap_seconds"`

	// GuaranteeMet is how much it had of what it both wanted and was guaranteed. It is nil if that was nothing.
	GuaranteeMet *float64 `json:"guarantee_met"`
	// JobFairness is Jain's index of how near each finished job came to its speed on an empty cluster.
	JobFairness *float64 `json:"job_fairness"`

	Preempted     int     `json:"preempted"`
	LostCoreHours float64 `json:"lost_core_hours"`
}

// Allocation is a level over time.
type Allocation struct {
	Mean   float64   `json:"mean"`
	Series []float64 `json:"series"`
}

// Spread summarises durations.
type Spread struct {
	P50     float64 `json:"p50"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"longest"`
}

// JobResult is what became of one job.
type JobResult struct {
	Name      string  `json:"name"`
	User      string  `json:"user"`
	Queue     string  `json:"queue"`
	Outcome   Outcome `json:"outcome"`
	Why       string  `json:"why,omitempty"` // unless it finished, or had tasks running at the end
	Submitted float64 `json:"submitted_seconds"`
	Seconds   float64 `json:"seconds"`
	// FirstContainer is from submission to the first worker's grant, or to the job's or the run's end if there was none.
	FirstContainer float64 `json:"first_container_seconds"`
	// LongestGap is the longest that it had asks outstanding and was granted nothing.
	LongestGap float64 `json:"longest_gap_seconds"`
	Preempted  int     `json:"preempted"`
}

// Outcome is how a job ended.
type Outcome uint8

// The outcomes.
const (
	Unfinished Outcome = iota // the run ended first
	Finished
	Refused // its submission, or one of its asks
	Stuck   // it still waited when nothing else was left to happen
	Killed  // by the core, as when its lifetime is over
)

func (o Outcome) String() string {
	return [...]string{"unfinished", "finished", "refused", "stuck", "killed"}[o]
}

// MarshalText implements encoding.TextMarshaler.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// tally gathers a queue's figures.
type tally struct {
	Figures
	queueBooks
	first, gaps histogram
	speeds      jain
}

const rootQueue = "root"

func (r *run) result() *Result {
	r.books.observe(r.now, r.books.status)
	result := &Result{Name: r.options.Name, Notes: r.policy.notes, Seconds: r.now.Since(origin).Seconds(), Queues: []Figures{}, Jobs: []JobResult{}}
	tallies := map[string]*tally{}
	upFrom := func(path string, visit func(*tally)) {
		for ; path != ""; path = path[:max(strings.LastIndexByte(path, '.'), 0)] {
			if tallies[path] == nil {
				tallies[path] = &tally{Figures: Figures{Path: path}}
				tallies[path].held.reach(r.now)
			}
			visit(tallies[path])
		}
	}
	upFrom(rootQueue, func(*tally) {})
	for _, m := range r.masters {
		job, path := r.closeJob(m), rootQueue
		if m.queue != nil {
			path = m.queue.path
		}
		result.Jobs = append(result.Jobs, job)
		alone := m.alone()
		upFrom(path, func(t *tally) { t.addJob(m, alone) })
	}
	var met jain
	for _, path := range slices.Sorted(maps.Keys(r.books.queues)) {
		q := r.books.queues[path]
		q.held.reach(r.now)
		upFrom(path, func(t *tally) { t.addQueue(q) })
		if tallies[path].Leaf = true; q.due > 0 {
			met.add(q.met / q.due)
		}
	}
	result.QueueFairness = met.index()
	result.Step = float64(tallies[rootQueue].held.step()) / 1000
	for _, path := range slices.SortedFunc(maps.Keys(tallies), ComparePaths) {
		if figures := tallies[path].finish(Capacity(r.Nodes), int64(r.now-origin)); path == rootQueue {
			result.Overall = figures
		} else {
			result.Queues = append(result.Queues, figures)
		}
	}
	return result
}

// ComparePaths puts each queue directly before those beneath it.
func ComparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, "."), strings.Split(b, "."))
}

// closeJob enters in the books what a job still holds and waits for.
func (r *run) closeJob(m *master) JobResult {
	if m.outcome == Unfinished && len(m.tasks) == 0 {
		m.why = r.whyWaiting(m)
	}
	r.attemptClosed(m)
	m.ended = cmp.Or(m.ended, r.now)
	queue := m.askedQueue
	if m.queue != nil {
		queue = m.queue.path
	}
	return JobResult{
		Name: m.Name, User: m.User, Queue: queue, Outcome: m.outcome, Why: m.why,
		Submitted: m.submitted.Since(origin).Seconds(), Seconds: m.ended.Since(m.submitted).Seconds(),
		FirstContainer: m.untilFirstWorker().Seconds(), LongestGap: m.longestGap.Seconds(),
		Preempted: m.preempted.Workers + m.preempted.Masters,
	}
}

func (j *record) untilFirstWorker() time.Duration {
	return cmp.Or(j.firstWorker, j.ended).Since(j.submitted)
}

func (t *tally) addJob(m *master, alone time.Duration) {
	t.Jobs++
	switch m.outcome {
	case Finished:
		t.Finished++
		// The heartbeat keeps a job of a few milliseconds from counting as far slower than the rest.
		t.speeds.add(float64(alone+Heartbeat) / float64(m.ended.Since(m.submitted)+Heartbeat))
	case Unfinished:
		t.Unfinished++
	case Killed:
		t.Killed++
	default:
		t.NeverRan++
	}
	if m.outcome != Refused {
		t.first.add(m.untilFirstWorker(), 1)
		t.gaps.add(m.longestGap, 1)
	}
	t.Preempted += m.preempted.Workers + m.preempted.Masters
	t.LostCoreHours += m.preempted.Usage.CPUMillis / res.Core / float64(time.Hour.Milliseconds())
}

func (t *tally) addQueue(q *queueBooks) {
	for i := range q.held.buckets {
		t.held.buckets[i].add(&q.held.buckets[i], 1)
	}
	t.waits.merge(&q.waits)
	t.due, t.met = t.due+q.due, t.met+q.met
}

func (t *tally) finish(cluster Size, millis int64) Figures {
	t.Memory, t.CPU = t.allocation(memory, cluster.MemoryMiB, millis), t.allocation(cpu, cluster.MilliCPU, millis)
	t.GPUs, t.Backlog = t.allocation(gpus, cluster.GPUs, millis), t.allocation(backlog, 1, millis)
	t.ContainerWait, t.FirstContainer, t.LongestGap = t.waits.spread(), t.first.spread(), t.gaps.spread()
	t.JobFairness, t.LostCoreHours = t.speeds.index(), rounded(t.LostCoreHours)
	if t.due > 0 {
		t.GuaranteeMet = new(rounded(t.met / t.due))
	}
	return t.Figures
}

func (t *tally) allocation(measure int, whole, millis int64) Allocation {
	a := Allocation{Series: []float64{}}
	if whole == 0 || millis == 0 {
		return a
	}
	var sum float64
	for i, step := int64(0), t.held.step(); i*step < millis; i++ {
		amount := t.held.buckets[i][measure] / float64(whole)
		sum += amount
		a.Series = append(a.Series, rounded(amount/float64(min(step, millis-i*step))))
	}
	a.Mean = rounded(sum / float64(millis))
	return a
}

func rounded(x float64) float64 { return math.Round(x*1e5) / 1e5 }

// jain computes Jain's fairness index: 1 if all values are alike, 1/n if one has everything.
type jain struct{ n, sum, squares float64 }

func (j *jain) add(x float64) { j.n, j.sum, j.squares = j.n+1, j.sum+x, j.squares+float64(x*x) }

func (j *jain) index() *float64 {
	if j.squares == 0 {
		return nil
	}
	return new(rounded(j.sum * j.sum / (j.n * j.squares)))
}
