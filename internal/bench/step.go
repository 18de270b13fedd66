package bench

import (
	"context"
	"fmt"
	"math"
	"os"
	"time"
)

// What "sustained" means. Lags start from nothing at each step, so a bound on one is a bound on its growth.
const (
	leastBeats  = 0.95 // of the heartbeats that were due
	mostLag     = 0.5
	hopelessLag = 3.0 // a step that gets this far behind is cut short
	// lagTail is the end of the window over which the least lag is taken, so that one pause for
	// garbage collection does not decide a step.
	lagTail   = 2 * time.Second
	lookEvery = 100 * time.Millisecond
)

// lag is how far a server is behind the asks that are due, in seconds of the offer. The lag of
// completions leaves out the two heartbeats that a container may rightly take.
type lag struct{ grants, completions float64 }

const (
	drainStall   = 5 * time.Second
	drainTimeout = time.Minute
)

// Sample is what one rate cost, over one window.
type Sample struct {
	Offered        float64 `json:"offered_per_s"`
	Completed      float64 `json:"containers_per_s"`
	PerCPUSecond   float64 `json:"containers_per_cpu_s"`
	WaitP50Ms      float64 `json:"ask_to_grant_p50_ms"`
	WaitP99Ms      float64 `json:"ask_to_grant_p99_ms"`
	AllocateP99Ms  float64 `json:"allocate_p99_ms"`
	GrantedAtOnce  float64 `json:"granted_in_call"` // a share, from 0 to 1
	Heartbeats     float64 `json:"heartbeats_per_s"`
	ResidentMiB    int64   `json:"resident_mib"`
	ServerCores    float64 `json:"server_cores"`
	GeneratorCores float64 `json:"generator_cores"`
	Seconds        float64 `json:"seconds"`
	Sustained      bool    `json:"sustained"`
	Shortfall      string  `json:"shortfall,omitempty"` // why not
}

// reading is every total at one moment.
type reading struct {
	counts
	at           time.Time
	server, self usage
}

func (g *generator) read() (r reading, err error) {
	r.at, r.counts = time.Now(), g.tally.read()
	if r.server, err = readUsage(g.pid); err != nil {
		return r, err
	}
	r.self, err = readUsage(os.Getpid())
	return r, err
}

// step offers a rate, waits for the first containers to come round, and measures for a window.
// The offer stands afterwards.
func (g *generator) step(ctx context.Context, rate float64, window time.Duration) (Sample, error) {
	began, before := time.Now(), g.tally.read()
	g.tally.offer(rate)
	// A container takes up to two heartbeats to end, and a poll on either side.
	if err := sleep(ctx, 2*g.tally.beatInterval()+time.Second); err != nil {
		return Sample{}, err
	}
	g.tally.takeTimings()
	first, err := g.read()
	if err != nil {
		return Sample{}, err
	}
	least, err := leastLag(ctx, window, func() lag {
		// What is due follows from the clock, not from the AMs, which may be stuck in a call.
		due, now := time.Since(began), g.tally.read()
		return lag{
			grants:      due.Seconds() - float64(now.granted-before.granted)/rate,
			completions: (due - 2*g.tally.beatInterval()).Seconds() - float64(now.completed-before.completed)/rate,
		}
	})
	if err != nil {
		return Sample{}, err
	}
	last, err := g.read()
	if err != nil {
		return Sample{}, err
	}
	waits, calls := g.tally.takeTimings()
	s := newSample(rate, first, last, waits, calls)
	s.judge(least, float64(len(g.nodes))/g.tally.beatInterval().Seconds())
	return s, nil
}

// leastLag watches for a window, or until the case is hopeless.
func leastLag(ctx context.Context, window time.Duration, look func() lag) (lag, error) {
	end, least := time.Now().Add(window), lag{math.Inf(1), math.Inf(1)}
	for left := window; left > 0; {
		if err := sleep(ctx, min(left, lookEvery)); err != nil {
			return lag{}, err
		}
		now := look()
		if max(now.grants, now.completions) > hopelessLag {
			return now, nil
		}
		if left = time.Until(end); left <= lagTail {
			least = lag{min(least.grants, now.grants), min(least.completions, now.completions)}
		}
	}
	return least, nil
}

func newSample(rate float64, first, last reading, waits, calls []timing) Sample {
	seconds := last.at.Sub(first.at).Seconds()
	completed := float64(last.completed - first.completed)
	cpu := (last.server.cpu - first.server.cpu).Seconds()
	return Sample{
		Offered:        rate,
		Completed:      completed / seconds,
		PerCPUSecond:   ratio(completed, cpu),
		WaitP50Ms:      percentileMs(waits, 50),
		WaitP99Ms:      percentileMs(waits, 99),
		AllocateP99Ms:  percentileMs(calls, 99),
		GrantedAtOnce:  ratio(float64(last.grantedAtOnce-first.grantedAtOnce), float64(last.granted-first.granted)),
		Heartbeats:     float64(last.beats-first.beats) / seconds,
		ResidentMiB:    last.server.residentBytes >> 20,
		ServerCores:    cpu / seconds,
		GeneratorCores: (last.self.cpu - first.self.cpu).Seconds() / seconds,
		Seconds:        seconds,
	}
}

// ratio is 0 where there is nothing to divide by: JSON has no infinity.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func (s *Sample) judge(behind lag, beatsDue float64) {
	switch {
	case behind.grants > mostLag:
		s.Shortfall = fmt.Sprintf("grants fell %.1f s behind the asks", behind.grants)
	case behind.completions > mostLag:
		s.Shortfall = fmt.Sprintf("completions fell %.1f s behind", behind.completions)
	case s.Heartbeats < leastBeats*beatsDue:
		s.Shortfall = fmt.Sprintf("%.0f%% of the heartbeats were made", math.Floor(100*s.Heartbeats/beatsDue))
	default:
		s.Sustained = true
	}
}

// drain withdraws the offer and waits for what was asked for to end. It gives up on containers
// that the server has lost track of, and returns how many those are.
func (g *generator) drain(ctx context.Context) (lost int64, err error) {
	g.tally.offer(0)
	began := time.Now()
	moved, last := began, g.tally.read()
	for {
		if err := sleep(ctx, pollInterval); err != nil {
			return 0, err
		}
		now := g.tally.read()
		if now.granted != last.granted || now.unfinished() != last.unfinished() {
			moved = time.Now()
		}
		switch last = now; {
		case now.unfinished() <= 0:
			return 0, nil
		case time.Since(moved) > drainStall+2*g.tally.beatInterval():
			return now.unfinished(), nil
		case time.Since(began) > drainTimeout:
			return 0, fmt.Errorf("%d containers are unfinished %v after the load stopped", now.unfinished(), drainTimeout)
		}
	}
}
