package bench

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// modelServer sustains any rate up to a limit, which is lower over a long window.
type modelServer struct {
	t            *testing.T
	short, long  float64
	loaded       time.Duration // before the first probe
	probed, busy bool
}

func (m *modelServer) step(_ context.Context, rate float64, window time.Duration) (Sample, error) {
	if m.probed = m.probed || window == probeWindow; m.probed && m.busy {
		m.t.Error("a step that counts began on an undrained server")
	}
	m.busy = true
	time.Sleep(3*time.Second + window)
	if !m.probed {
		m.loaded += 3*time.Second + window
	}
	limit := m.short
	if window > warmWindow {
		limit = m.long
	}
	return Sample{Offered: rate, Completed: min(rate, limit), ServerCores: rate / m.short, Sustained: rate <= limit}, nil
}

func (m *modelServer) drain(context.Context) (int64, error) {
	m.busy = false
	time.Sleep(3 * time.Second)
	return 0, nil
}

func (m *modelServer) run(warm time.Duration, rate float64) (Result, error) {
	o := Defaults()
	o.Warm, o.Rate = warm, rate
	return (&plan{load: m, options: o, say: func(string, ...any) {}}).run(m.t.Context())
}

func TestPlanFindsTheLimit(t *testing.T) {
	for _, limit := range []float64{150, 1999, 12_000, 90_000, 400_000} {
		synctest.Test(t, func(t *testing.T) {
			result, err := (&modelServer{t: t, short: limit, long: limit}).run(defaultWarm, 0)
			if got := result.Full.Offered; err != nil || got > limit || got < limit/1.1 || result.Half.Offered > got/2+1 {
				t.Errorf("for a limit of %v found %v, %v", limit, got, err)
			}
		})
	}
}

func TestSideBySideTakesUnderTwelveMinutesEvenWhenProbesFlatter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		for warm, limit := range map[time.Duration]float64{stockWarm: 12_000, defaultWarm: 300_000} {
			server := &modelServer{t: t, short: limit, long: 0.7 * limit}
			if result, err := server.run(warm, 0); err != nil || !result.Full.Sustained || server.loaded < warm {
				t.Errorf("got %+v, %v after %v of warm-up", result.Full, err, server.loaded)
			}
		}
		if took := time.Since(began); took > 11*time.Minute+30*time.Second {
			t.Errorf("took %v, which leaves no time to start the servers", took)
		}
	})
}

func TestPlanStopsOnAServerThatSustainsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := (&modelServer{t: t, short: 1, long: 1}).run(0, 0)
		wantError(t, err, "no rate was sustained")
	})
}

func TestFixedRateIsReportedWhetherSustainedOrNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, err := (&modelServer{t: t, short: 100, long: 100}).run(0, 500)
		if err != nil || result.Full.Offered != 500 || result.Full.Sustained || result.Half != nil {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestWhatSustainedMeans(t *testing.T) {
	for _, c := range []struct {
		behind    lag
		beats     float64
		shortfall string
	}{
		{lag{0.2, -0.1}, 4990, ""},
		{lag{0.9, 0.6}, 4990, "grants fell 0.9 s behind the asks"},
		{lag{0.2, 0.7}, 4990, "completions fell 0.7 s behind"},
		{lag{0.2, -0.1}, 4000, "80% of the heartbeats were made"},
	} {
		s := Sample{Heartbeats: c.beats}
		if s.judge(c.behind, 5000); s.Shortfall != c.shortfall || s.Sustained != (c.shortfall == "") {
			t.Errorf("%+v was judged %v, %q", c, s.Sustained, s.Shortfall)
		}
	}
}

func TestOnePauseDoesNotDecideAStep(t *testing.T) {
	for name, c := range map[string]struct {
		grants      func(seconds float64) float64
		least, took float64
	}{
		"a pause at the very end": {func(s float64) float64 { return max(0.25, s-18) }, 0.25, 20},
		"slowly falling behind":   {func(s float64) float64 { return s / 16 }, 1.125, 20},
		"hopeless":                {func(s float64) float64 { return s }, 3.1, 3.1},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			got, err := leastLag(t.Context(), 20*time.Second, func() lag { return lag{grants: c.grants(time.Since(began).Seconds())} })
			if took := time.Since(began).Seconds(); err != nil || got.grants != c.least || took != c.took {
				t.Errorf("%s: got %v, %v after %v s, want %v after %v s", name, got.grants, err, took, c.least, c.took)
			}
		})
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
