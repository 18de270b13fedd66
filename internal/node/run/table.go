package run

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// identity names a process for good, which its number alone does not.
type identity struct {
	pid     int
	started uint64 // in the system's own unit
}

type process struct {
	identity
	parent, session int
	name            string
	dead            bool // it has ended, and only waits for its parent
	mark            uint64

	residentBytes, virtualBytes int64
}

// system is a way to read the process table.
type system interface {
	all() ([]process, error)
	one(pid int) (process, error)
}

func thisSystem() system {
	if runtime.GOOS == "linux" {
		return procfs{}
	}
	return ps{}
}

// table is one reading of the process table. It is not changed once built.
type table struct {
	byPID    map[int]process
	children map[int][]int
}

func newTable(processes []process) *table {
	t := &table{byPID: make(map[int]process, len(processes)), children: map[int][]int{}}
	for _, p := range processes {
		t.byPID[p.pid] = p
		t.children[p.parent] = append(t.children[p.parent], p.pid)
	}
	return t
}

// scanner lets callers who arrive together share a scan, so that a hundred containers can end at once cheaply.
type scanner struct {
	system system
	begun  atomic.Uint64

	mu         sync.Mutex // held for the whole of a scan
	last       *table
	lastNumber uint64
}

// scan returns a reading that began after the call did.
func (s *scanner) scan() (*table, error) {
	before := s.begun.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastNumber > before {
		return s.last, nil
	}
	number := s.begun.Add(1)
	processes, err := s.system.all()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	s.last, s.lastNumber = newTable(processes), number
	return s.last, nil
}
