package bench

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
)

// tick is the unit of CPU time in /proc, whatever the kernel's own clock rate.
const tick = 10 * time.Millisecond

// usage is what a process has cost so far, over all its threads.
type usage struct {
	cpu           time.Duration // user and system
	residentBytes int64
}

func readUsage(pid int) (usage, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return usage{}, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
	}
	return parseUsage(stat)
}

// parseUsage counts fields from the end of the program's name, which may hold spaces and brackets.
func parseUsage(stat []byte) (usage, error) {
	const first, user, system, resident = 3, 14, 15, 24 // as proc(5) numbers them
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= resident-first {
		return usage{}, errors.New("a process's stat file has too few fields")
	}
	var err error
	number := func(field int) int64 {
		n, bad := strconv.ParseUint(string(fields[field-first]), 10, 38)
		err = cmp.Or(err, bad)
		return int64(n)
	}
	u := usage{
		cpu:           time.Duration(number(user)+number(system)) * tick,
		residentBytes: number(resident) * int64(os.Getpagesize()),
	}
	return u, err
}
