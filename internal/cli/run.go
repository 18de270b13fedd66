package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"bobbin/internal/config"
	"bobbin/internal/dfs"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/client"
)

// The statuses with which a shell reports these two signals.
const (
	statusInterrupted exitStatus = 130
	statusBrokenPipe  exitStatus = 141
)

func newRunCommand() *cobra.Command {
	var job client.Job
	var memory, cpu string
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command in containers on the cluster",
		Long: `Run a command in one or more containers, and stream their output.

The arguments reach the process exactly as given; no shell reads them. Each container
has BOBBIN_RANK (from 0) and BOBBIN_SIZE in its environment. With more than one, each
line of output begins with its rank.

The exit status is 0 if every container's is, and otherwise that of the lowest rank that
failed: 125 if YARN ended it or could not start it. Ctrl-C kills the application.`,
		Example: `  bobbin run -- hostname
  bobbin run -n 4 --memory 2g --file train.py -- python3 train.py
  bobbin run -n 40 --cpu 0.25 --labels '|spot' -- ./poll.sh
  bobbin run -n 3 -- sh -c 'echo rank $BOBBIN_RANK of $BOBBIN_SIZE'`,
	}
	loadSite := siteFlag(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is the command's
	flags.IntVarP(&job.Ranks, "containers", "n", 1, "how many containers")
	flags.StringVar(&memory, "memory", "1g", "memory for each container")
	flags.StringVar(&cpu, "cpu", "1", "vcores for each container, in steps of 0.001")
	flags.StringVar(&job.Labels, "labels", "", "the node labels to run on, in order of preference, such as gpu or '|spot|od'")
	flags.StringVar(&job.Queue, "queue", "", "the queue (default: the cluster's choice)")
	flags.StringArrayVar(&job.Files, "file", nil, "a file to put in each container's working folder; may be repeated")
	flags.StringVar(&job.Name, "name", "", "the application's name (default: the command's)")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		job.Command, job.Stdout, job.Stderr = args, cmd.OutOrStdout(), cmd.ErrOrStderr()
		if job.Size, err = containerSize(memory, cpu); err != nil {
			return err
		}
		if err := job.Check(); err != nil {
			return err
		}
		job.Name = cmp.Or(job.Name, filepath.Base(args[0]))
		site, err := loadSite()
		if err != nil {
			return err
		}
		ctx, stop := outliveTerminal(cmd.Context())
		defer stop()
		switch status, err := runJob(ctx, site, job); {
		case err != nil && ctx.Err() != nil:
			return statusInterrupted
		case errors.Is(err, syscall.EPIPE):
			return statusBrokenPipe
		case err != nil || status == 0:
			return err
		default:
			return exitStatus(status)
		}
	}
	return cmd
}

func containerSize(memory, cpu string) (res.Vector, error) {
	mib, err := parseMemory(memory)
	if err != nil {
		return res.Vector{}, fmt.Errorf("--memory: %w", err)
	}
	thousandths, err := model.ParseCores(cpu)
	if err != nil {
		return res.Vector{}, fmt.Errorf("--cpu: %w", err)
	}
	return res.Vector{res.Memory: mib, res.CPU: thousandths}, nil
}

// outliveTerminal keeps a closed pipe or terminal from ending this process before it has cleaned
// up: the first becomes an error from a write, and the second ends the context.
func outliveTerminal(ctx context.Context) (context.Context, func()) {
	pipe := make(chan os.Signal, 1)
	signal.Notify(pipe, syscall.SIGPIPE)
	stop := func() {}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx, func() { stop(); signal.Stop(pipe) }
}

func runJob(ctx context.Context, site *config.Site, job client.Job) (int, error) {
	where, err := site.Manager()
	if err != nil {
		return 0, err
	}
	job.FileSystems = dfs.ReadSite(site.Conf)
	if err := site.Conf.Err(); err != nil {
		return 0, err
	}
	user, err := client.CurrentUser()
	if err != nil {
		return 0, err
	}
	manager, err := client.Connect(ctx, where, user)
	if err != nil {
		return 0, err
	}
	defer manager.Close()
	return manager.Run(ctx, job)
}
