package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"bobbin/internal/config"
	"bobbin/internal/daemon"
)

func newResourceManagerCommand() *cobra.Command {
	return daemonCommand(&cobra.Command{
		Use:   "resourcemanager",
		Short: "Run the ResourceManager",
		Long: `Run the ResourceManager, with YARN's keys, ports and defaults.

It reads core-site.xml, yarn-site.xml and the scheduler's file, and logs each setting that
it does not honour. SIGTERM stops it. Its state is in memory: after a restart, nodes register
again and applications must be submitted again.`,
	}, func(ctx context.Context, site *config.Site, log *slog.Logger) error {
		collectSeldom()
		manager, err := daemon.NewResourceManager(site, log)
		if err != nil {
			return err
		}
		return manager.Run(ctx)
	})
}

func newNodeManagerCommand() *cobra.Command {
	return daemonCommand(&cobra.Command{
		Use:   "nodemanager",
		Short: "Run a NodeManager",
		Long: `Run a NodeManager, with YARN's keys, ports and defaults.

It reads core-site.xml, hdfs-site.xml and yarn-site.xml, and logs each setting that it does
not honour. Containers run as the user who runs it. SIGTERM kills them and stops it.`,
	}, func(ctx context.Context, site *config.Site, log *slog.Logger) error {
		c, err := site.NodeManager()
		if err != nil {
			return err
		}
		node, err := daemon.NewNodeManager(c, log)
		if err != nil {
			return err
		}
		return node.Run(ctx)
	})
}

// collectSeldom trades memory for latency, unless the operator has set GOGC. While the collector
// marks, calls take ten times as long; at Go's default it would be marking a tenth of the time under load.
func collectSeldom() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}

func daemonCommand(cmd *cobra.Command, run func(context.Context, *config.Site, *slog.Logger) error) *cobra.Command {
	loadSite, newLog := siteFlag(cmd), logFlag(cmd, "info")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		log, err := newLog()
		if err != nil {
			return err
		}
		slog.SetDefault(log) // for the look-ups of racks and groups
		site, err := loadSite()
		if err != nil {
			return err
		}
		return run(cmd.Context(), site, log)
	}
	return cmd
}

// logFlag adds --log-level to a command, and returns the function that makes its logger.
func logFlag(cmd *cobra.Command, usual string) func() (*slog.Logger, error) {
	name := cmd.Flags().String("log-level", usual, "the least `level` that is logged: debug, info, warn or error")
	return func() (*slog.Logger, error) {
		var level slog.Level
		if err := level.UnmarshalText([]byte(*name)); err != nil {
			return nil, fmt.Errorf("--log-level: %.40q is not a level; write debug, info, warn or error", *name)
		}
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})), nil
	}
}
