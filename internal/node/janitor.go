package node

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// lastChores is how long a stopping node goes on removing folders. The next run finds the rest.
const lastChores = 2 * time.Second

// janitor removes folders when their time has come, so that nobody else waits for a disk to do it.
// Its list has an entry for each folder that waits, and so is bounded by the disks.
type janitor struct {
	log  *slog.Logger
	wake chan struct{} // holds one notice that the list has changed

	mu     sync.Mutex
	chores []chore // soonest first
}

type chore struct {
	due  time.Time
	path string
}

func newJanitor(log *slog.Logger) *janitor { return &janitor{log: log, wake: make(chan struct{}, 1)} }

func (j *janitor) remove(after time.Duration, paths ...string) {
	due := time.Now().Add(after)
	j.mu.Lock()
	defer j.mu.Unlock()
	at, _ := slices.BinarySearchFunc(j.chores, due, func(c chore, due time.Time) int { return c.due.Compare(due) })
	for _, path := range paths {
		j.chores = slices.Insert(j.chores, at, chore{due, path})
	}
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// spare takes folders off the list.
func (j *janitor) spare(paths ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.chores = slices.DeleteFunc(j.chores, func(c chore) bool { return slices.Contains(paths, c.path) })
}

func (j *janitor) run(ctx context.Context) {
	for ctx.Err() == nil {
		if idle := j.step(); idle > 0 {
			select {
			case <-ctx.Done():
			case <-j.wake:
			case <-time.After(idle):
			}
		}
	}
}

// finish does the chores that are due, for a short while.
func (j *janitor) finish() {
	for deadline := time.Now().Add(lastChores); time.Now().Before(deadline); {
		if j.step() > 0 {
			return
		}
	}
}

// step does one chore and returns 0, or returns how long there is nothing to do.
func (j *janitor) step() time.Duration {
	path, idle := j.next()
	if idle == 0 {
		if err := removeTree(path); err != nil {
			j.log.Warn("cannot remove a folder", "path", path, "error", err)
		}
	}
	return idle
}

func (j *janitor) next() (path string, idle time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.chores) == 0 {
		return "", time.Hour
	}
	first := j.chores[0]
	if idle := time.Until(first.due); idle > 0 {
		return "", idle
	}
	j.chores = j.chores[1:]
	return first.path, 0
}

// removeTree also removes folders that a container has made read-only. It follows no link.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	// A folder is visited before it is read, so this opens the way as it goes. The second removal reports what failed.
	_ = fs.WalkDir(parent.FS(), filepath.Base(path), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = parent.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
