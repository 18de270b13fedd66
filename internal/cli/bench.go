package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"bobbin/internal/bench"
	"bobbin/internal/config"
)

// benchFlags is the command line of `bobbin bench`.
type benchFlags struct {
	bench.Options
	servers    []string
	pid        int
	nodeMemory string
	json       bool
}

func newBenchCommand() *cobra.Command {
	f := benchFlags{Options: bench.Defaults()}
	cmd := &cobra.Command{
		Use:   "bench (--server KIND=PROGRAM... | --pid PID) [flags]",
		Short: "Find the highest rate of containers that a ResourceManager sustains",
		Long: `Drive a ResourceManager, bobbin's or stock YARN's, with simulated nodes and AMs. Find the
highest rate of containers that it sustains, and measure it at that rate and at half of it.

With --server, bench configures, starts and stops each server itself, as
"PROGRAM resourcemanager --conf DIR". KIND is bobbin, stock (with the Fair Scheduler) or
stock-capacity (with the Capacity Scheduler).

With --pid, it drives the ResourceManager that --conf names, which runs as that process.
It registers fake nodes and overloads the server, so NEVER point it at one in production.
It refuses one that has nodes or is not on loopback.`,
		Example: `  bobbin bench --server bobbin=bin/bobbin --server stock=scripts/stock.sh
  bobbin bench --conf /tmp/empty-cluster --pid 4242 --rate 5000`,
		Args: cobra.NoArgs,
	}
	loadSite := siteFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.servers, "server", nil, "a server to start, as KIND=PROGRAM; give several kinds to compare them")
	flags.IntVar(&f.pid, "pid", 0, "the process of a running ResourceManager, for its CPU time and memory")
	flags.IntVar(&f.Nodes, "nodes", f.Nodes, "simulated nodes")
	flags.StringVar(&f.nodeMemory, "node-memory", fmt.Sprint(f.NodeMemoryMiB>>10, "g"), "memory of each node")
	flags.IntVar(&f.NodeCores, "node-cpu", f.NodeCores, "vcores of each node")
	flags.IntVar(&f.Apps, "apps", f.Apps, "simulated AMs")
	flags.IntVar(&f.Queues, "queues", f.Queues, "queues to configure, with --server")
	flags.Float64Var(&f.Rate, "rate", 0, "measure at this many containers per second instead of searching")
	warm := flags.Duration("warm", 0, "time under load before measuring (default 3m for a stock --server, otherwise 10s)")
	flags.DurationVar(&f.Search, "search", f.Search, "time after which the search for the highest rate settles for what it has")
	flags.DurationVar(&f.Window, "window", f.Window, "length of each reported measurement")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	for _, other := range []string{"server", "queues"} {
		cmd.MarkFlagsMutuallyExclusive("pid", other)
	}
	cmd.MarkFlagsMutuallyExclusive("server", "conf")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		collectSeldom() // the generator's own pauses would count against the server
		if f.NodeMemoryMiB, err = parseMemory(f.nodeMemory); err != nil {
			return fmt.Errorf("--node-memory: %w", err)
		}
		if *warm < 0 {
			return fmt.Errorf("--warm is %v; give 0 or more", *warm)
		} else if flags.Changed("warm") {
			f.Warm = *warm
		}
		began := time.Now()
		f.Progress = func(line string) {
			seconds := int(time.Since(began).Seconds())
			fmt.Fprintf(cmd.ErrOrStderr(), "%2d:%02d %s\n", seconds/60, seconds%60, line)
		}
		ctx, stop := outliveTerminal(cmd.Context())
		defer stop()
		report, err := f.run(ctx, loadSite)
		if len(report.Results) > 0 {
			err = cmp.Or(err, f.print(cmd.OutOrStdout(), report))
		}
		if err != nil && ctx.Err() != nil {
			return statusInterrupted
		}
		return err
	}
	return cmd
}

func (f *benchFlags) run(ctx context.Context, loadSite func() (*config.Site, error)) (bench.Report, error) {
	if f.pid != 0 {
		site, err := loadSite()
		if err != nil {
			return bench.Report{}, err
		}
		where, err := site.Manager()
		if err != nil {
			return bench.Report{}, err
		}
		return bench.Attach(ctx, where, f.pid, f.Options)
	}
	if len(f.servers) == 0 {
		return bench.Report{}, errors.New("say what to measure: --server bobbin=PROGRAM, --server stock=PROGRAM, or --pid for one that is running")
	}
	var servers []bench.Server
	for _, text := range f.servers {
		server, err := bench.ParseServer(text)
		if err != nil {
			return bench.Report{}, err
		}
		if slices.ContainsFunc(servers, func(s bench.Server) bool { return s.Kind == server.Kind }) {
			return bench.Report{}, fmt.Errorf("--server names %s twice; give each kind once", server.Kind)
		}
		servers = append(servers, server)
	}
	return bench.Compare(ctx, servers, f.Options)
}

func (f *benchFlags) print(w io.Writer, report bench.Report) error {
	if !f.json {
		return report.WriteTable(w)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
