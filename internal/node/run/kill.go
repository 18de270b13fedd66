package run

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// The pause between two looks at a dying tree doubles from the first to the longest.
const (
	firstPause   = 5 * time.Millisecond
	longestPause = 200 * time.Millisecond
)

// end sends SIGTERM to a tree, and SIGKILL to what outlives the grace. The first process's exit cuts a pause short.
func (r *Runner) end(t *tree, exited <-chan struct{}) error {
	alive, err := r.alive(t)
	if err != nil || len(alive) == 0 {
		return err
	}
	r.signal(alive, syscall.SIGTERM)
	deadline := time.Now().Add(r.grace)
	for pause := 4 * firstPause; time.Now().Before(deadline); pause = min(2*pause, longestPause) {
		select {
		case <-exited:
			exited = nil
		case <-time.After(min(pause, time.Until(deadline))):
		}
		if alive, err = r.alive(t); err != nil || len(alive) == 0 {
			return err
		}
	}
	return r.kill(t, alive)
}

// kill repeats SIGKILL until a scan finds nothing, because a process may fork between a scan and its signal.
func (r *Runner) kill(t *tree, alive []process) (err error) {
	deadline := time.Now().Add(r.patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		r.signal(alive, syscall.SIGKILL)
		time.Sleep(pause)
		if alive, err = r.alive(t); err != nil || len(alive) == 0 {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%d processes outlived SIGKILL by %v, among them %d (%s)", len(alive), r.patience, alive[0].pid, alive[0].name)
		}
	}
}

func (r *Runner) alive(t *tree) ([]process, error) {
	table, err := r.scanner.scan()
	if err != nil {
		return nil, err
	}
	// Oldest first: a shell whose child died before it would go on to its next command.
	members := t.members(table)
	slices.SortFunc(members, func(a, b process) int { return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.pid, b.pid)) })
	return members, nil
}

// signal spares a process that has taken over the number of one that was listed. Where the kernel
// has process handles, FindProcess takes one, so the process that is checked is the one that is signalled.
func (r *Runner) signal(targets []process, signal syscall.Signal) {
	for _, target := range targets {
		handle, err := os.FindProcess(target.pid)
		if err != nil {
			continue
		}
		if now, err := r.scanner.system.one(target.pid); err == nil && now.identity == target.identity {
			_ = handle.Signal(signal) // the next scan tells whether it worked
		}
		_ = handle.Release()
	}
}

// KillLeftovers kills the processes that an earlier run of the node started in these working folders,
// and returns how many it found.
func (r *Runner) KillLeftovers(workDirs []string) (int, error) {
	if len(workDirs) == 0 {
		return 0, nil
	}
	t := newTree()
	for _, dir := range workDirs {
		t.marks = append(t.marks, markFor(dir))
	}
	alive, err := r.alive(t)
	if err != nil || len(alive) == 0 {
		return 0, err
	}
	return len(alive), r.kill(t, alive)
}
