package run

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// markCommand is the line of the launch script that marks the container. The mark is the soft limit
// on file locks, which Linux has not enforced since 2.4. Every descendant inherits it, and unlike a
// session, a parent or an environment variable, nothing that a daemon does on starting sheds it.
// Where the limit cannot be set, the tree's other rules remain.
func markCommand(mark uint64) string { return fmt.Sprintf("ulimit -S -x %d 2>/dev/null || :\n", mark) }

// markOf returns a process's mark. Another user's process has none, unless the node runs as root.
func markOf(pid int) uint64 {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit); err != nil {
		return 0
	}
	return limit.Cur
}
