// Package bench is the load generator behind `bobbin bench`. It plays nodes and AMs over stock
// YARN's protocols only, so the same run drives bobbin or stock, and it finds the highest rate of
// containers that a ResourceManager sustains.
//
// A run owns one goroutine for each AM and each tracker connection. They share only a tally and
// the nodes' inboxes, both under locks. Heartbeats and allocate calls are coded by hand into reused
// buffers, because the generator shares a machine with what it measures.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"runtime"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/yarn/client"
)

// Workload is what the ResourceManager is shown. It is the same for every server in a run.
type Workload struct {
	Nodes         int   `json:"nodes"`
	NodeMemoryMiB int64 `json:"node_memory_mib"`
	NodeCores     int   `json:"node_cores"`
	Apps          int   `json:"apps"`
	Queues        int   `json:"queues"`
}

// Options says what to offer and for how long.
type Options struct {
	Workload
	// Rate is containers per second. Zero means to search for the highest that is sustained.
	Rate float64
	// Warm is the time under load before anything counts. Negative means the server's default.
	Warm time.Duration
	// Search is the time after which the search starts no further probe.
	Search time.Duration
	// Window is the length of each measurement that is reported.
	Window time.Duration
	// Progress gets one line for each step.
	Progress func(line string)
}

// Defaults returns the options of a standard run. Its nodes hold five million containers between
// them, so that room is never what caps the rate.
func Defaults() Options {
	return Options{
		Workload: Workload{Nodes: 5000, NodeMemoryMiB: 4 << 20, NodeCores: 1024, Apps: 100, Queues: 10},
		Warm:     -1,
		Search:   100 * time.Second,
		Window:   20 * time.Second,
	}
}

const (
	maxRate     = 10_000_000
	defaultWarm = 10 * time.Second
	userName    = "bench"
)

// Check names the first option that is out of range, by its flag.
func (o Options) Check() error {
	if runtime.GOOS != "linux" {
		return errors.New("bobbin bench reads the ResourceManager's CPU time from /proc, so it runs only on Linux")
	}
	return cmp.Or(
		within("--nodes", o.Nodes, 1, 1_000_000),
		within("--node-memory (in MiB)", o.NodeMemoryMiB, largestAskMiB, math.MaxInt32),
		within("--node-cpu", o.NodeCores, 1, math.MaxInt32/max(o.Nodes, 1)), // stock adds vcores up in 32 bits
		within("--apps", o.Apps, 1, 5000),
		within("--queues", o.Queues, 1, 5000),
		within("--rate", o.Rate, 0, maxRate),
		within("--search", o.Search, time.Second, time.Hour),
		within("--window", o.Window, time.Second, time.Hour),
	)
}

func within[T cmp.Ordered](flag string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("%s is %v; give a value from %v to %v", flag, value, least, most)
}

// Attach measures a ResourceManager that is already running as process pid, spreading the
// applications over its leaf queues. Afterwards it kills them and unregisters the nodes.
func Attach(ctx context.Context, where config.Manager, pid int, o Options) (Report, error) {
	if err := cmp.Or(o.Check(), onLoopback(where.Client), onLoopback(where.Scheduler), onLoopback(where.Tracker)); err != nil {
		return Report{}, err
	}
	if _, err := readUsage(pid); err != nil {
		return Report{}, fmt.Errorf("--pid %d: %w", pid, err)
	}
	where.ConnectWait = 0
	manager, err := client.Connect(ctx, where, userName)
	if err != nil {
		return Report{}, err
	}
	defer manager.Close()
	if nodes, err := manager.ActiveNodes(ctx); err != nil {
		return Report{}, err
	} else if nodes > 0 {
		return Report{}, fmt.Errorf("the ResourceManager at %v already has nodes (%d), and fake ones would swallow its applications' containers; "+
			"start an empty one, or let --server do so", where.Client, nodes)
	}
	queues, err := manager.LeafQueues(ctx)
	if err != nil {
		return Report{}, err
	}
	if len(queues) == 0 {
		queues = []string{"default"} // the Fair Scheduler makes its queues on demand
	}
	o.Queues = len(queues)
	if o.Warm < 0 {
		o.Warm = defaultWarm
	}
	g := newGenerator(manager, where, pid, queues, o.Workload)
	result, err := g.measure(ctx, "server", o)
	return newReport(o, result), errors.Join(err, g.withdraw(ctx))
}

// onLoopback looks up no names: what a name means is not ours to rely on.
func onLoopback(a config.Address) error {
	if ip, err := netip.ParseAddr(a.Host); a.Host == "localhost" || err == nil && ip.IsLoopback() {
		return nil
	}
	return fmt.Errorf("%s is %v (%s), but bench registers fake nodes, so it drives only a ResourceManager on loopback; use 127.0.0.1", a.Key, a, a.Where)
}

// Compare starts, measures and stops each server in turn. After an error the report holds the
// servers that were finished.
func Compare(ctx context.Context, servers []Server, o Options) (Report, error) {
	if err := o.Check(); err != nil {
		return Report{}, err
	}
	var results []Result
	for _, server := range servers {
		result, err := server.measure(ctx, o)
		if err != nil {
			return newReport(o, results...), fmt.Errorf("%s: %w", server.Kind, err)
		}
		results = append(results, result)
	}
	return newReport(o, results...), nil
}
