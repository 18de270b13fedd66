package bench

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// counts are running totals of containers, but for beats.
type counts struct {
	sent, granted, grantedAtOnce int64
	completed, aborted           int64
	beats                        int64
}

// unfinished is how many containers were asked for and have not been heard to end.
func (c counts) unfinished() int64 { return c.sent - c.completed - c.aborted }

// timing is a duration that was seen some number of times.
type timing struct {
	took  time.Duration
	times int64
}

// poll is what one allocate call brought.
type poll struct {
	counts
	took  time.Duration
	waits []timing
}

func (p *poll) grant(wait time.Duration, atOnce bool) {
	p.granted++
	if atOnce {
		p.grantedAtOnce++
	}
	if last := len(p.waits) - 1; last >= 0 && p.waits[last].took == wait {
		p.waits[last].times++
		return
	}
	p.waits = append(p.waits, timing{wait, 1})
}

// tally is where the plan sets the rate and the peers report. It is safe for concurrent use.
type tally struct {
	rateBits atomic.Uint64
	beats    atomic.Int64
	interval atomic.Int64 // the latest heartbeat interval that the server gave

	mu           sync.Mutex
	counts       counts
	waits, calls []timing // since the last takeTimings
}

func (t *tally) offer(rate float64) { t.rateBits.Store(math.Float64bits(rate)) }

func (t *tally) rate() float64 { return math.Float64frombits(t.rateBits.Load()) }

func (t *tally) beat(interval time.Duration) {
	t.beats.Add(1)
	t.interval.Store(int64(interval))
}

func (t *tally) beatInterval() time.Duration {
	return cmp.Or(time.Duration(t.interval.Load()), time.Second)
}

// ask counts asks before their call returns, so that a drain waits for a call that is stuck.
func (t *tally) ask(count int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.sent += count
}

func (t *tally) add(p *poll) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.granted += p.granted
	t.counts.grantedAtOnce += p.grantedAtOnce
	t.counts.completed += p.completed
	t.counts.aborted += p.aborted
	t.waits = append(t.waits, p.waits...)
	if p.sent > 0 {
		t.calls = append(t.calls, timing{p.took, 1})
	}
}

func (t *tally) read() counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.counts
	c.beats = t.beats.Load()
	return c
}

func (t *tally) takeTimings() (waits, calls []timing) {
	t.mu.Lock()
	defer t.mu.Unlock()
	waits, calls = t.waits, t.calls
	t.waits, t.calls = nil, nil
	return waits, calls
}

// percentileMs returns the least duration that p percent of the timings do not exceed, and 0 for
// none. It sorts them.
func percentileMs(timings []timing, p int64) float64 {
	slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a.took, b.took) })
	var total, seen int64
	for _, t := range timings {
		total += t.times
	}
	for _, t := range timings {
		if seen += t.times; seen*100 >= total*p {
			return float64(t.took) / float64(time.Millisecond)
		}
	}
	return 0
}
