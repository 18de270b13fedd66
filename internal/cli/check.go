package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"bobbin/internal/check"
	"bobbin/internal/res"
)

func newCheckCommand() *cobra.Command {
	var asJSON bool
	var size string
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Say what a site's configuration would do",
		Long: `Print the queues of a configuration folder with their shares, each setting that bobbin
does not honour with what the site would lose, likely misspellings, and traps.

DIR defaults to $HADOOP_CONF_DIR. A folder with only capacity-scheduler.xml or
fair-scheduler.xml is enough. Nothing is started, dialled, resolved or run.

The exit status is 0 if the daemons would start, and 1 if not.`,
		Example: `  bobbin check /etc/hadoop/conf
  bobbin check conf --cluster memory=10000g,vcores=3200 --json`,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with shares as fractions of the default partition's memory")
	cmd.Flags().StringVar(&size, "cluster", "", "the cluster's `size`, such as memory=10000g,vcores=3200, for absolute figures")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cluster, err := parseClusterSize(size)
		if err != nil {
			return fmt.Errorf("--cluster: %w", err)
		}
		dir, err := folderToCheck(args)
		report := check.Report{}
		if err != nil {
			report.Errors = []string{err.Error()}
		} else {
			report = check.Run(dir, cluster)
		}
		switch {
		case asJSON:
			_, err = cmd.OutOrStdout().Write(report.JSON())
		case err == nil:
			_, err = io.WriteString(cmd.OutOrStdout(), report.Text())
		}
		if err == nil && len(report.Errors) > 0 {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

func folderToCheck(args []string) (string, error) {
	dir := cmp.Or(strings.Join(args, ""), os.Getenv("HADOOP_CONF_DIR"), os.Getenv("YARN_CONF_DIR"))
	if len(args) > 1 || dir == "" {
		return "", errors.New("give one folder, as in: bobbin check /etc/hadoop/conf")
	}
	const remedy = "give the folder that holds yarn-site.xml, capacity-scheduler.xml or fair-scheduler.xml"
	switch info, err := os.Stat(dir); {
	case err != nil:
		return "", fmt.Errorf("%w; %s", err, remedy)
	case !info.IsDir():
		return "", fmt.Errorf("%s is not a folder; %s", dir, remedy)
	}
	return dir, nil
}

// parseClusterSize reads memory=10000g,vcores=3200. The vcores may be left out.
func parseClusterSize(text string) (size res.Vector, err error) {
	const example, most = "write a size such as memory=10000g,vcores=3200", 1 << 40
	if text == "" {
		return size, nil
	}
	for item := range strings.SplitSeq(strings.ToLower(text), ",") {
		name, value, _ := strings.Cut(item, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		slot, scale := res.CPU, float64(res.Core)
		switch parts := sizeSyntax.FindStringSubmatch(value); {
		case (name == "memory" || name == "memory-mb") && parts != nil:
			slot, scale, value = res.Memory, mibPerUnit[parts[2]], parts[1]
		case name != "vcores" && name != "cpu":
			return size, fmt.Errorf("%.40q is not an amount of memory or vcores; %s", item, example)
		}
		number, err := strconv.ParseFloat(value, 64)
		amount := math.Ceil(number * scale)
		if inRange := amount >= 1 && amount <= most; err != nil || !inRange || size[slot] != 0 {
			return size, fmt.Errorf("%.40q is out of range, repeated or not a number; %s", item, example)
		}
		size[slot] = int64(amount)
	}
	if size[res.Memory] == 0 {
		return size, errors.New("the memory is missing; " + example)
	}
	return size, nil
}
