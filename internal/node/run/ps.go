package run

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ps reads the process table through the ps command, on systems without Linux's /proc.
type ps struct{}

const psTimeout = 30 * time.Second

func (ps) all() ([]process, error) { return runPS("-A") }

func (ps) one(pid int) (process, error) {
	found, err := runPS("-p", strconv.Itoa(pid))
	if err != nil {
		return process{}, err
	}
	if len(found) != 1 {
		return process{}, fmt.Errorf("ps does not list process %d", pid)
	}
	return found[0], nil
}

func runPS(which ...string) ([]process, error) {
	ctx, cancel := context.WithTimeout(context.Background(), psTimeout)
	defer cancel()
	for _, column := range []string{"pid", "ppid", "rss", "vsz", "state", "lstart", "comm"} {
		which = append(which, "-o", column+"=")
	}
	command := exec.CommandContext(ctx, "/bin/ps", which...)
	command.Env = []string{"LC_ALL=C", "TZ=UTC"}
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("run ps: %w", err)
	}
	var processes []process
	for line := range strings.Lines(string(out)) {
		if p, err := parsePS(line); err == nil {
			p.session, _ = unix.Getsid(p.pid) // -1, for one that has just ended, is nobody's session
			processes = append(processes, p)
		}
	}
	return processes, nil
}

func parsePS(line string) (process, error) {
	const startedAt, nameAt = 5, 10
	fields := strings.Fields(line)
	if len(fields) < nameAt {
		return process{}, fmt.Errorf("%.80q is not a line from ps", line)
	}
	started, err := time.Parse(time.ANSIC, strings.Join(fields[startedAt:nameAt], " "))
	n := numbers{err}
	p := process{
		identity:      identity{int(n.parse(fields[0])), uint64(started.Unix())},
		parent:        int(n.parse(fields[1])),
		residentBytes: n.parse(fields[2]) << 10,
		virtualBytes:  n.parse(fields[3]) << 10,
		dead:          fields[4][0] == 'Z',
		name:          path.Base(strings.Join(fields[nameAt:], " ")),
	}
	return p, n.err
}
