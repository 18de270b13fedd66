package node

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/model"
	"bobbin/internal/node/run"
	"bobbin/internal/res"
)

// listedProcesses is how many of its largest processes a container's diagnostics name.
const listedProcesses = 10

// monitor measures every running container, round after round, until ctx ends. It does so even
// with the checks off, because a scan is also how a tree learns of processes that may later leave it.
func (n *Node) monitor(ctx context.Context) {
	var meter machineMeter
	for {
		machine := meter.read()
		n.mu.Lock()
		n.machine = machine
		n.mu.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-time.After(n.config.Memory.Interval): // no ticker: two rounds in quick succession would age a fork
		}
		if err := n.measure(); err != nil {
			n.log.Error("cannot measure the containers' memory", "error", err)
		}
	}
}

func (n *Node) measure() error {
	var running []*container
	var processes []*run.Process
	n.mu.Lock()
	for _, c := range n.containers {
		if c.state == Running {
			running, processes = append(running, c), append(processes, c.process)
		}
	}
	n.mu.Unlock()
	if len(running) == 0 {
		return nil
	}
	usages, err := n.runner.Measure(processes)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for i, c := range running {
		c.residentBytes, c.virtualBytes = usages[i].Resident.All, usages[i].Virtual.All
		if status, why := judge(n.config.Memory, &c.Grant, processes[i].PID(), usages[i]); status != 0 {
			c.stop(status, why)
		}
	}
	return nil
}

// judge returns a status and a reason if a container is over a limit. The wording is that of Hadoop's
// ContainersMonitorImpl, from which Spark quotes the figures.
func judge(checks config.MemoryChecks, g *Grant, pid int, usage run.Usage) (status int32, why string) {
	physical := g.Asked[res.Memory] << 20
	virtual := int64(min(float64(physical)*checks.VirtualRatio, math.MaxInt64/2))
	var kind string
	var excess int64
	switch {
	case checks.Physical && usage.Resident.Exceeds(physical):
		status, kind, excess = model.ExitOverPhysical, "PHYSICAL", usage.Resident.All-physical
	case checks.Virtual && usage.Virtual.Exceeds(virtual):
		status, kind, excess = model.ExitOverVirtual, "VIRTUAL", usage.Virtual.All-virtual
	default:
		return 0, ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Container [pid=%d,containerID=%v] is running %dB beyond the '%s' memory limit. ", pid, g.ID, excess, kind)
	fmt.Fprintf(&text, "Current usage: %s of %s physical memory used; %s of %s virtual memory used. Killing container.\n",
		spellBytes(usage.Resident.All), spellBytes(physical), spellBytes(usage.Virtual.All), spellBytes(virtual))
	text.WriteString("Its largest processes, by resident memory:")
	for _, member := range usage.Members[:min(len(usage.Members), listedProcesses)] {
		fmt.Fprintf(&text, "\n  %s in %d %q", spellBytes(member.ResidentBytes), member.PID, member.Name)
	}
	return status, text.String()
}

// spellBytes matches Hadoop's TraditionalBinaryPrefix: one decimal, unless the amount is a whole number of its unit.
func spellBytes(n int64) string {
	units := []string{"B", "KB", "MB", "GB", "TB", "PB", "EB"}
	shift := 0
	for n>>shift >= 1024 {
		shift += 10
	}
	if n&(1<<shift-1) == 0 {
		return fmt.Sprintf("%d %s", n>>shift, units[shift/10])
	}
	amount := float64(n) / float64(int64(1)<<shift)
	if amount >= 1023.95 {
		amount, shift = amount/1024, shift+10
	}
	return fmt.Sprintf("%.1f %s", amount, units[shift/10])
}
