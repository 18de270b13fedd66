package run

import (
	"crypto/sha256"
	"encoding/binary"
	"os"
	"slices"
	"sync"
)

// tree tells a container's processes from all others. A process belongs if it carries the
// container's mark, is in its session, belonged at an earlier scan, or descends from one that belongs.
type tree struct {
	leader process // the zero value for what an earlier run left
	marks  []uint64

	mu       sync.Mutex
	known    map[identity]bool // members at the last scan
	measured map[identity]bool // members at the last measurement
}

func newTree(marks ...uint64) *tree { return &tree{marks: marks} }

// markFor returns a number that only the container with this working folder carries. It is too
// large to be anybody's real limit, and small enough for every shell's arithmetic.
func markFor(workDir string) uint64 {
	sum := sha256.Sum256([]byte(workDir))
	return binary.BigEndian.Uint64(sum[:])>>3 | 1<<61
}

// members returns the tree's living processes.
func (t *tree) members(all *table) []process {
	t.mu.Lock()
	defer t.mu.Unlock()

	// A number is not handed out again while a session bears it. If a stranger has it, our session is over.
	holder, held := all.byPID[t.leader.pid]
	inSession := t.leader.pid != 0 && (!held || holder.identity == t.leader.identity)

	var found []process
	seen := map[identity]bool{}
	add := func(p process) {
		if !seen[p.identity] && p.pid != ownPID {
			seen[p.identity] = true
			found = append(found, p)
		}
	}
	for _, p := range all.byPID {
		if p.identity == t.leader.identity || inSession && p.session == t.leader.pid || t.known[p.identity] || slices.Contains(t.marks, p.mark) {
			add(p)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, pid := range all.children[found[i].pid] {
			// A scan takes time: an older "child" had an earlier bearer of this number for its parent.
			if child := all.byPID[pid]; child.started >= found[i].started {
				add(child)
			}
		}
	}
	t.known = seen
	return slices.DeleteFunc(found, func(p process) bool { return p.dead })
}

var ownPID = os.Getpid()
