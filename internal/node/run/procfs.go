package run

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// procfs reads Linux's /proc.
type procfs struct{}

// maxListings bounds a scan on a machine that forks without pause.
const maxListings = 4

// all lists /proc again whenever a listed process had already ended, since it may have left a child
// that the listing missed.
func (f procfs) all() ([]process, error) {
	var processes []process
	tried := map[int]bool{}
	for listing, again := 0, true; again && listing < maxListings; listing++ {
		pids, err := listPIDs()
		if err != nil {
			return nil, err
		}
		again = false
		for _, pid := range pids {
			if tried[pid] {
				continue
			}
			tried[pid] = true
			p, err := f.one(pid)
			switch {
			case err == nil:
				p.mark = markOf(pid)
				processes = append(processes, p)
			case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
				return nil, err // the process is there, and must not be taken for gone
			}
			again = again || err != nil || p.dead
		}
	}
	return processes, nil
}

func listPIDs() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// one uses bare system calls: os.ReadFile would make twice as many, for every process of every scan.
func (procfs) one(pid int) (process, error) {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return process{}, err
	}
	var line [1024]byte
	n, err := syscall.Read(fd, line[:])
	if err := errors.Join(err, syscall.Close(fd)); err != nil {
		return process{}, err
	}
	return parseStat(line[:n])
}

// Places in /proc/PID/stat, counted from the field after the name.
const (
	statState    = 0
	statParent   = 1
	statSession  = 3
	statThreads  = 17
	statStarted  = 19
	statVirtual  = 20
	statResident = 21
)

// parseStat finds the name by the last bracket, because a process may put anything in it.
func parseStat(line []byte) (process, error) {
	open, end := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	fields := strings.Fields(string(line[end+1:]))
	if open < 1 || end < open || len(fields) <= statResident {
		return process{}, fmt.Errorf("%.80q is not a process's status", string(line))
	}
	var n numbers
	p := process{
		identity:      identity{int(n.parse(string(line[:open-1]))), uint64(n.parse(fields[statStarted]))},
		name:          string(line[open+1 : end]),
		parent:        int(n.parse(fields[statParent])),
		session:       int(n.parse(fields[statSession])),
		virtualBytes:  n.parse(fields[statVirtual]),
		residentBytes: n.parse(fields[statResident]) * int64(os.Getpagesize()),
		// A process whose first thread has ended shows as a zombie while its other threads run.
		dead: (fields[statState] == "Z" || fields[statState] == "X") && n.parse(fields[statThreads]) <= 1,
	}
	return p, n.err
}

// numbers parses fields, and keeps the first error.
type numbers struct{ err error }

func (n *numbers) parse(field string) int64 {
	value, err := strconv.ParseInt(field, 10, 64)
	if n.err == nil {
		n.err = err
	}
	return value
}
