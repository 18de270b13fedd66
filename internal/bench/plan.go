package bench

import (
	"context"
	"fmt"
	"math"
	"time"
)

const (
	firstRate  = 2000.0
	leastRate  = 10.0
	warmWindow = 7 * time.Second
	// A probe is short, and so a little optimistic; the full window then confirms its verdict.
	probeWindow = 5 * time.Second
	// The search ends when the rate is known within precision, or when its time is spent.
	precision = 1.05
)

// retreats are the fractions of the probed rate that are tried in turn over the full window.
var retreats = []float64{1, 0.92, 0.8, 0.6}

// load is a ResourceManager under a generator.
type load interface {
	step(ctx context.Context, rate float64, window time.Duration) (Sample, error)
	drain(ctx context.Context) (lost int64, err error)
}

// plan chooses the rates to offer: warm up, ramp, bisect, confirm, halve.
type plan struct {
	load    load
	options Options
	say     func(format string, args ...any)
	lost    int64
}

func (p *plan) run(ctx context.Context) (Result, error) {
	rate, err := p.warm(ctx)
	if err != nil {
		return Result{}, err
	}
	var result Result
	if p.options.Rate > 0 {
		result.Full, err = p.try(ctx, "measure", rate, p.options.Window)
	} else {
		result, err = p.find(ctx, rate)
	}
	if p.lost > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%d containers were asked for and never heard to end", p.lost))
	}
	return result, err
}

func (p *plan) find(ctx context.Context, from float64) (result Result, err error) {
	rate, bracketed, err := p.search(ctx, from)
	if err != nil {
		return result, err
	}
	for _, share := range retreats {
		if result.Full, err = p.try(ctx, "confirm", math.Round(rate*share), p.options.Window); err != nil {
			return result, err
		}
		if result.Full.Sustained {
			break
		}
	}
	if !bracketed && result.Full.Offered == rate {
		result.Notes = append(result.Notes, "the search ended before any rate failed, so the highest may be higher")
	}
	half, err := p.try(ctx, "half", math.Round(result.Full.Offered/2), p.options.Window)
	result.Half = &half
	return result, err
}

// warm keeps the server under load, near what it can take unless the rate is fixed, so that a JVM
// compiles the paths that will be measured. It returns the rate to go on with.
func (p *plan) warm(ctx context.Context) (float64, error) {
	rate, fixed := p.options.Rate, p.options.Rate > 0
	if !fixed {
		rate = firstRate
	}
	best := rate
	for left := p.options.Warm; left > 0; {
		began := time.Now()
		s, err := p.step(ctx, "warm up", rate, min(warmWindow, max(left, time.Second)))
		left -= time.Since(began)
		if err == nil && (!s.Sustained || left <= 0) { // otherwise the load goes on without a break
			err = p.drain(ctx)
		}
		switch {
		case err != nil:
			return 0, err
		case fixed:
		case s.Sustained:
			best, rate = rate, min(math.Round(rate*1.25), maxRate)
		default:
			rate = max(math.Round(rate*0.7), leastRate)
		}
	}
	return best, nil
}

// search returns the highest rate that a probe sustained, and whether a higher one failed.
func (p *plan) search(ctx context.Context, rate float64) (good float64, bracketed bool, err error) {
	bad := math.Inf(1)
	for began := time.Now(); ; {
		s, err := p.try(ctx, "search", rate, min(probeWindow, p.options.Window))
		if err != nil {
			return 0, false, err
		}
		if s.Sustained {
			good = rate
		} else {
			bad = rate
		}
		bracketed = !math.IsInf(bad, 1)
		late := time.Since(began) > p.options.Search
		switch {
		case good == 0 && (late || rate <= leastRate):
			return 0, false, fmt.Errorf("no rate was sustained, not even %.0f a second: %s; try fewer --nodes", rate, s.Shortfall)
		case late || bad <= good*precision+1 || good >= maxRate:
			return good, bracketed, nil
		case good == 0:
			rate /= 2
		case bracketed:
			rate = math.Sqrt(good * bad)
		case s.ServerCores < 0.4: // far from its limit
			rate *= 4
		default:
			rate *= 2
		}
		rate = min(math.Round(rate), maxRate)
	}
}

// try is a step that leaves the server empty for the next.
func (p *plan) try(ctx context.Context, phase string, rate float64, window time.Duration) (Sample, error) {
	s, err := p.step(ctx, phase, rate, window)
	if err != nil {
		return s, err
	}
	return s, p.drain(ctx)
}

func (p *plan) step(ctx context.Context, phase string, rate float64, window time.Duration) (Sample, error) {
	s, err := p.load.step(ctx, rate, window)
	if err != nil {
		return s, err
	}
	verdict := "sustained"
	if !s.Sustained {
		verdict = "not sustained: " + s.Shortfall
	}
	p.say("%-7s %9s/s offered, %9s/s completed, p99 wait %.1f ms, server %.2f cores, generator %.2f; %s",
		phase, grouped(s.Offered), grouped(s.Completed), s.WaitP99Ms, s.ServerCores, s.GeneratorCores, verdict)
	return s, nil
}

func (p *plan) drain(ctx context.Context) (err error) {
	p.lost, err = p.load.drain(ctx)
	return err
}
