package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"bobbin/internal/sim"
	"bobbin/internal/sim/generate"
	"bobbin/internal/sim/report"
)

// simFlags is the command line of `bobbin sim`.
type simFlags struct {
	generate           string
	seed               uint64
	nodes              int
	nodeMemory         string
	nodeCores          int64
	from, duration     longDuration
	speedup            float64
	conf, compare      string
	packing, queues    string
	json, hideProgress bool
	html               string
	given              func(flag string) bool
}

func newSimCommand() *cobra.Command {
	var (
		f     simFlags
		kinds strings.Builder
	)
	for _, kind := range generate.Kinds {
		fmt.Fprintf(&kinds, "\n  %-8s %s", kind.Name, kind.About)
	}
	cmd := &cobra.Command{
		Use:   "sim [TRACE...] [flags]",
		Short: "Run the scheduler on virtual time, with a trace or generated load",
		Long: `Run bobbin's own scheduler on virtual time, and report allocation, waits and fairness by queue.
Nothing is started or dialled.

Each TRACE is a file of SLS jobs or nodes, a Rumen history, a SWIM sample, or the nodes or pods of
Alibaba's GPU trace of 2023. Without one that has jobs, the load is generated:
` + kinds.String(),
		Example: `  bobbin sim --generate packing --packing both --html report.html
  bobbin sim --conf /etc/hadoop/conf --compare ./proposed FB-2009.tsv
  bobbin sim nodes.csv pods.csv --nodes 40 --from 115d --speedup 30 --duration 24h`,
	}
	flags := cmd.Flags()
	f.given = flags.Changed
	flags.StringVar(&f.generate, "generate", generate.Kinds[0].Name, "the `workload` to generate")
	flags.Uint64Var(&f.seed, "seed", 1, "of the generated workload")
	flags.IntVar(&f.nodes, "nodes", 100, "how many nodes there are, or how many of a trace's to keep")
	flags.StringVar(&f.nodeMemory, "node-memory", "128g", "memory of each node, unless a file describes them")
	flags.Int64Var(&f.nodeCores, "node-cpu", 32, "vcores of each node, unless a file describes them")
	flags.Var(&f.duration, "duration", "how long to simulate, such as 90m or 7d (default: 24h of generated load, or all of a trace)")
	flags.Var(&f.from, "from", "leave out the jobs that a trace submits before this time")
	flags.Float64Var(&f.speedup, "speedup", 1, "have a trace's jobs arrive this many times as fast; tasks take as long as before")
	flags.StringVar(&f.conf, "conf", "", "the `folder` that holds the scheduler's configuration (default: one queue, shared by dominant resource)")
	flags.StringVar(&f.compare, "compare", "", "a second `folder`, to run beside the first")
	flags.StringVar(&f.packing, "packing", "", "on, off, or both to run each (default: as configured)")
	flags.StringVar(&f.queues, "queues", "", "deal all jobs over these queues, as in etl=3,adhoc=1 (default: those that they name, else every leaf evenly)")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	flags.StringVar(&f.html, "html", "", "also write the report, with charts, to this `file`")
	flags.BoolVar(&f.hideProgress, "no-progress", false, "do not show progress on standard error")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		err := f.run(cmd, paths)
		if err != nil && cmd.Context().Err() != nil {
			return statusInterrupted
		}
		return err
	}
	return cmd
}

func (f *simFlags) run(cmd *cobra.Command, paths []string) error {
	workload, err := f.workload(paths)
	if err != nil {
		return err
	}
	ways, err := f.ways(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	progress := cmd.ErrOrStderr()
	if f.hideProgress {
		progress = io.Discard
	}
	results, err := simulate(cmd.Context(), workload, ways, progress)
	if err != nil {
		return err
	}
	r := report.New(workload, results)
	write := r.WriteTable
	if f.json {
		write = r.WriteJSON
	}
	if err := write(cmd.OutOrStdout()); err != nil || f.html == "" {
		return err
	}
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(f.html, []byte(page.String()), 0o666); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}

// simulate runs each way on a goroutine of its own.
func simulate(ctx context.Context, w *sim.Workload, ways []sim.Options, progress io.Writer) ([]*sim.Result, error) {
	var writing sync.Mutex
	say := func(format string, args ...any) {
		writing.Lock()
		defer writing.Unlock()
		fmt.Fprintf(progress, format, args...)
	}
	results := make([]*sim.Result, len(ways))
	group, ctx := errgroup.WithContext(ctx)
	for i, way := range ways {
		group.Go(func() (err error) {
			var shown time.Time
			way.Progress = func(p sim.Progress) {
				if time.Since(shown) < 2*time.Second {
					return
				}
				shown = time.Now()
				if way.Duration > 0 {
					say("%s: %.1f of %.1f hours simulated, %d jobs ended\n", way.Name, p.Simulated.Hours(), way.Duration.Hours(), p.Ended)
				} else {
					say("%s: %.1f hours simulated, %d of %d jobs ended\n", way.Name, p.Simulated.Hours(), p.Ended, len(w.Jobs))
				}
			}
			results[i], err = sim.Run(ctx, w, way)
			return err
		})
	}
	return results, group.Wait()
}
