package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"bobbin/internal/daemon"
)

// maxLocalNodes keeps a local cluster within the 1024 open files that a shell usually allows.
const maxLocalNodes = 100

func newUpCommand() *cobra.Command {
	var cluster daemon.Local
	var dir, memory, cpu string
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run a whole cluster in one process, on this machine only",
		Long: `Run a ResourceManager and its nodes in one process, on loopback and on free ports.
It needs no configuration and no root.

Once the nodes have registered it prints the one line that clients need. Ctrl-C kills the
containers and stops it. Anyone with an account on this machine can run commands on it as you.`,
		Example: `  bobbin up --nodes 2
  # in another terminal, paste the export line, and then:
  spark-submit --master yarn job.py`,
		Args: cobra.NoArgs,
	}
	newLog := logFlag(cmd, "info")
	flags := cmd.Flags()
	flags.IntVar(&cluster.Nodes, "nodes", 1, "how many nodes")
	flags.StringVar(&memory, "memory", "8g", "memory that each node offers")
	flags.StringVar(&cpu, "cpu", "4", "vcores that each node offers")
	flags.StringVar(&dir, "dir", "", "the `folder` for configuration, files and logs (default: a temporary one, removed at the end)")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cluster.Nodes < 1 || cluster.Nodes > maxLocalNodes {
			return fmt.Errorf("--nodes: %d is out of range; write 1 to %d", cluster.Nodes, maxLocalNodes)
		}
		if cluster.NodeSize, err = containerSize(memory, cpu); err != nil {
			return err
		}
		if cluster.Log, err = newLog(); err != nil {
			return err
		}
		if dir == "" {
			if dir, err = os.MkdirTemp("", "bobbin-"); err != nil {
				return fmt.Errorf("%w; give --dir", err)
			}
			defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		}
		if cluster.Dir, err = filepath.Abs(dir); err != nil {
			return err
		}
		if strings.ContainsAny(cluster.Dir, ",$\n") {
			return fmt.Errorf("%q holds a comma, dollar sign or line break, which Hadoop's settings read as syntax; give another --dir", cluster.Dir)
		}
		cluster.Ready = func(confDir, webAddress string) {
			_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "The cluster is up; see http://%s. Clients need this line. Ctrl-C stops it.\n", webAddress)
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "export HADOOP_CONF_DIR=%s\n", shellWord(confDir))
		}
		ctx, restore := outliveTerminal(cmd.Context())
		defer restore()
		return cluster.Run(ctx)
	}
	return cmd
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
