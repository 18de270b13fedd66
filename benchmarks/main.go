// Command benchmarks measures the scheduling core in one process, with no RPC: on a full cluster with
// every policy on, and beside YuniKorn's. docs/benchmarks.md gives the method. It is a module of its
// own so that bobbin does not depend on YuniKorn.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"
)

// Spans of virtual time.
const warm, timed = 4 * time.Second, 3 * time.Second

var large = site{nodes: 20_000, apps: 10_000, fanOut: []int{10, 10, 10}}

// sites are the large one, and then those that it is compared with.
var sites = []struct {
	name string
	site
}{
	{"large", large},
	{"fewer-nodes", site{nodes: large.nodes / 10, apps: large.apps, fanOut: large.fanOut}},
	{"fewer-queues", site{nodes: large.nodes, apps: large.apps, fanOut: []int{4, 5, 5}}},
}

var fills = []fill{
	{name: "peer/large", site: large, each: 3, shapes: shapes},
	// The counts of YuniKorn's own BenchmarkScheduling.
	{name: "peer/two-apps", site: site{nodes: 5000, apps: 2, fanOut: []int{2}}, each: 5000, shapes: 1},
}

func main() {
	only := regexp.MustCompile("")
	flag.Func("run", "measure only the rows whose names match this `regexp`", func(text string) (err error) {
		only, err = regexp.Compile(text)
		return err
	})
	profile := flag.String("cpuprofile", "", "write a profile of the last steady or backlog row's timed part to this `file`")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // as in the ResourceManager; YuniKorn gets the same
	}
	fmt.Printf("%s on %s/%s, %d processors\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	err := reportChurn(only, *profile)
	if err == nil {
		err = reportFills(only)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmarks:", err)
		os.Exit(1)
	}
}

func reportChurn(only *regexp.Regexp, profile string) error {
	fmt.Printf("\n%-21s %6s %6s %7s %5s %8s %13s | %s\n", "", "nodes", "queues", "memory", "CPU", "waiting", "placements/s",
		"µs each: apply schedule drain driver | large costs")
	for _, regime := range []string{"steady", "backlog"} {
		var largeRate float64
		for i, s := range sites {
			name := regime + "/" + s.name
			if !only.MatchString(name) {
				continue
			}
			o, err := measureChurn(s.site, regime == "backlog", profile)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			ticks := float64(o.ticks)
			each := func(d time.Duration) float64 { return d.Seconds() * 1e6 / float64(o.placements) }
			fmt.Printf("%-21s %6d %6d %6.1f%% %4.1f%% %8.0f %13.0f | %7.2f %6.2f %8.2f %5.2f %6.2f |", name, s.nodes, len(s.leaves()),
				100*o.memory/ticks, 100*o.cpu/ticks, o.waiting/ticks, o.rate(),
				each(o.took), each(o.apply), each(o.schedule), each(o.drain), each(o.took-o.apply-o.schedule-o.drain))
			if i == 0 {
				largeRate = o.rate()
			} else if largeRate > 0 {
				fmt.Printf(" %10.2fx", o.rate()/largeRate)
			}
			fmt.Println()
		}
	}
	return nil
}

func measureChurn(s site, saturated bool, profile string) (outcome, error) {
	c, err := newChurn(s, saturated)
	if err != nil {
		return outcome{}, err
	}
	c.run(warm)
	settle()
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return outcome{}, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return outcome{}, err
		}
		defer pprof.StopCPUProfile()
	}
	return c.measure(timed)
}

func reportFills(only *regexp.Regexp) error {
	fmt.Printf("\n%-21s %6s %6s %6s %6s %10s %11s %7s\n", "", "nodes", "queues", "apps", "asks", "bobbin/s", "YuniKorn/s", "ratio")
	for _, f := range fills {
		if !only.MatchString(f.name) {
			continue
		}
		ours, err := medianFill(f)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		theirs, err := fillYuniKorn(f)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		asks := float64(f.asks())
		fmt.Printf("%-21s %6d %6d %6d %6d %10.0f %11.0f %6.0fx\n", f.name, f.nodes, len(f.leaves()), f.apps, f.asks(),
			asks/ours.Seconds(), asks/theirs.Seconds(), theirs.Seconds()/ours.Seconds())
	}
	return nil
}

// medianFill repeats bobbin's run, which is too short for one timing to be trusted.
func medianFill(f fill) (median time.Duration, err error) {
	var times [9]time.Duration
	for i := range times {
		if times[i], err = fillCore(f); err != nil {
			return 0, err
		}
	}
	slices.Sort(times[:])
	return times[len(times)/2], nil
}

// settle collects the garbage of setting up, and of earlier runs, before a timing begins.
func settle() { runtime.GC() }
