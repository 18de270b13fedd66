// Package cli is bobbin's commands: their flags, help and terminal output. It owns the process's
// signals and exit status, and no other state.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"bobbin/internal/config"
	"bobbin/internal/version"
)

// exitStatus is an error that has been reported already, and only sets the exit status.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends a stop that hangs

	err := newRootCommand().ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bobbin:", err)
		return 1
	}
	return 0
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bobbin",
		Short: "A ResourceManager and NodeManager for unmodified YARN applications",
		Long: `bobbin runs unmodified YARN applications, such as Spark, from the configuration that you have.

To try it, run "bobbin up" and paste the line that it prints into another terminal.`,
		Version:       version.Bobbin,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	root.AddCommand(newUpCommand(), newResourceManagerCommand(), newNodeManagerCommand(),
		newRunCommand(), newWhyCommand(), newCheckCommand(), newBenchCommand(), newSimCommand(), newVersionCommand())
	return root
}

// siteFlag adds --conf to a command, and returns the function that reads the folder which it names.
func siteFlag(cmd *cobra.Command) func() (*config.Site, error) {
	dir := cmd.Flags().String("conf", "", "the `folder` that holds yarn-site.xml (default: $HADOOP_CONF_DIR)")
	return func() (*config.Site, error) { return config.LoadSite(*dir) }
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print bobbin's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "bobbin %s (%s, %s/%s), speaking the protocols of Hadoop %s\n",
				version.Bobbin, runtime.Version(), runtime.GOOS, runtime.GOARCH, version.Hadoop)
			return err
		},
	}
}
