package generate

import (
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/internal/sim"
)

func generated(t testing.TB, name string, seed uint64, nodes int, duration time.Duration) *sim.Workload {
	t.Helper()
	w, err := New(name, seed, sim.Uniform(nodes, size(32, 128)), duration)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func simulate(t testing.TB, w *sim.Workload, duration time.Duration, packing bool) *sim.Result {
	t.Helper()
	policy, err := sim.DefaultPolicy()
	if err != nil {
		t.Fatal(err)
	}
	policy.Packing.Match = packing
	result, err := sim.Run(t.Context(), w, sim.Options{Policy: policy, Duration: duration})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// demand is how many seconds of the whole cluster the tasks need.
func demand(w *sim.Workload, jobs []sim.Job) (total work) {
	cluster := sim.Capacity(w.Nodes)
	for _, job := range jobs {
		tasks := job.Stages[0][0]
		for _, d := range tasks.Durations {
			total.memory += d.Seconds() * float64(tasks.Size.MemoryMiB) / float64(cluster.MemoryMiB)
			total.cpu += d.Seconds() * float64(tasks.Size.MilliCPU) / float64(cluster.MilliCPU)
		}
	}
	return total
}

func TestASeedDecidesEverything(t *testing.T) {
	const duration = 2 * time.Hour
	for _, kind := range Kinds {
		run := func(seed uint64) *sim.Result {
			return simulate(t, generated(t, kind.Name, seed, 10, duration), duration, true)
		}
		if first := run(1); !reflect.DeepEqual(first, run(1)) || reflect.DeepEqual(first, run(2)) || first.Overall.Finished == 0 {
			t.Errorf("%s: runs must be alike for one seed, differ for two, and finish jobs", kind.Name)
		}
	}
}

func TestLoadsAreAsDescribed(t *testing.T) {
	const day = 24 * time.Hour
	for name, want := range map[string]float64{"daily": 0.75, "bursts": 0.7 + 0.125} {
		w := generated(t, name, 1, 100, day)
		if got := demand(w, w.Jobs).most() / day.Seconds(); math.Abs(got-want) > 0.03 {
			t.Errorf("%s: the load is %.3f, want %.3f", name, got, want)
		}
	}
}

func TestLiveJobsNeedMemoryAndCPUAlike(t *testing.T) {
	for _, name := range []string{"packing", "even"} {
		w := generated(t, name, 1, 100, 10*24*time.Hour)
		var live work
		for _, loop := range w.Loops {
			all, part := demand(w, loop.Jobs), float64(loop.Live)/float64(len(loop.Jobs))
			live.memory, live.cpu = live.memory+part*all.memory, live.cpu+part*all.cpu
		}
		if math.Abs(live.memory/live.cpu-1) > 0.05 {
			t.Errorf("%s: they need %+v", name, live)
		}
	}
}

func TestUnknownWorkload(t *testing.T) {
	if _, err := New("pakcing", 1, nil, time.Hour); err == nil || !strings.Contains(err.Error(), "daily, bursts, packing") {
		t.Errorf("got %v", err)
	}
}

func TestPackingFillsTheCluster(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("SKIPPED: it takes minutes under the race detector, so scripts/test.sh runs it without")
	}
	const day, starved = 24 * time.Hour, time.Hour
	t.Run("off", func(t *testing.T) {
		t.Parallel()
		if off := simulate(t, generated(t, "packing", 1, 100, day), day, false).Overall; min(off.Memory.Mean, off.CPU.Mean) >= 0.85 {
			t.Errorf("the workload is too easy: memory is at %v and CPU at %v", off.Memory.Mean, off.CPU.Mean)
		}
	})
	for _, seed := range []uint64{1, 2, 3} {
		t.Run(fmt.Sprint("on, seed ", seed), func(t *testing.T) {
			t.Parallel()
			on := simulate(t, generated(t, "packing", seed, 100, day), day, true).Overall
			if min(on.Memory.Mean, on.CPU.Mean) < 0.95 {
				t.Errorf("memory is at %v and CPU at %v", on.Memory.Mean, on.CPU.Mean)
			}
			if on.NeverRan > 0 || max(on.FirstContainer.Longest, on.LongestGap.Longest) > starved.Seconds() {
				t.Errorf("%d jobs never ran; first containers %+v; gaps %+v", on.NeverRan, on.FirstContainer, on.LongestGap)
			}
		})
	}
}

func BenchmarkDay(b *testing.B) {
	w := generated(b, "packing", 1, 100, 24*time.Hour)
	for b.Loop() {
		simulate(b, w, 24*time.Hour, true)
	}
}
