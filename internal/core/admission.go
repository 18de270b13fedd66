package core

import (
	"fmt"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

func (c *Cluster) submit(given *model.Submission) error {
	if c.apps[given.ID] != nil {
		return nil
	}
	if len(c.live) >= c.config.MaxLiveApps {
		return model.Refuse(model.Rejected, "The cluster already has %d live applications, which is its limit. "+
			"Wait for some to end, or raise yarn.scheduler.capacity.maximum-applications.", len(c.live))
	}
	leaf, err := c.openLeaf(given.Queue)
	if err != nil {
		return err
	}
	sub := *given
	if !sub.Unmanaged {
		if sub.MasterAsk, err = c.round(nil, sub.MasterAsk); err != nil {
			return err
		}
	}
	if sub.MaxAttempts <= 0 {
		sub.MaxAttempts = c.config.MaxAttempts
	}
	sub.MaxAttempts = min(sub.MaxAttempts, c.config.GlobalMaxAttempts)

	a := &app{AppStatus: model.AppStatus{AppInfo: sub.AppInfo, Priority: min(sub.Priority, c.config.MaxPriority), Submitted: c.now}}
	if sub.Lifetime > 0 {
		a.Deadline = c.now.Add(sub.Lifetime)
	}
	c.out.save(model.SubmissionRecord{Submission: &sub})
	c.totals.Submitted++
	c.enqueue(a, &sub, leaf)
	c.newAttempt(a)
	return nil
}

// openLeaf finds a queue that can take one more application.
func (c *Cluster) openLeaf(name string) (*sched.Queue, error) {
	q := c.sched.Queue(name)
	switch {
	case q == nil:
		return nil, model.Refuse(model.Rejected, "Unknown queue %q. Name one of: %s.", name, c.leafNames())
	case !q.Leaf():
		return nil, model.Refuse(model.Rejected, "Queue %s has queues beneath it, so it takes no applications. Name one of: %s.", q.Path, c.leafNames())
	case q.StoppedAt() != nil:
		return nil, model.Refuse(model.Rejected, "Queue %s is STOPPED, so it takes no applications. Use another, or set %s to RUNNING.",
			q.Path, model.CapacityKey(q.StoppedAt().Path, "state"))
	case q.Consumers() >= q.MaxApps():
		return nil, model.Refuse(model.Rejected, "Queue %s already has %d applications, which is its limit. Wait for one to end, or raise %s.",
			q.Path, q.Consumers(), model.CapacityKey(q.Path, "maximum-applications"))
	}
	return q, nil
}

func (c *Cluster) leafNames() string {
	const most = 10
	var names []string
	for _, q := range c.sched.Queues() {
		if q.Leaf() {
			names = append(names, q.Path)
		}
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}

// maxAllocation is the largest container that may be asked for. With no node to go by, it is the setting alone.
func (c *Cluster) maxAllocation() res.Vector {
	if len(c.fleet.bySerial) == 0 {
		return c.config.MaxAllocation
	}
	return c.config.MaxAllocation.Min(c.fleet.largest())
}

// round appends the rows to dst with their sizes rounded up, or refuses them all.
func (c *Cluster) round(dst, rows []model.AskRow) ([]model.AskRow, error) {
	if len(rows) == 0 {
		return dst, nil
	}
	most, step := c.maxAllocation(), c.config.MinAllocation
	if !c.config.CountCPU {
		step[res.CPU] = 0 // the grant echoes the vcores, since some AMs discard one with fewer
	}
	for _, row := range rows {
		if row.Count < 0 || row.Size[res.Memory] < 0 || row.Size[res.CPU] < 0 {
			return nil, model.Refuse(model.BadAsk, "Invalid resource request: %d containers of %s. Counts and sizes cannot be negative.", row.Count, row.Size)
		}
		if row.Place == model.AnyNode && row.Count > 0 {
			if !row.Size.FitsIn(&most) {
				return nil, c.tooLarge(row.Size, most)
			}
			row.Size = row.Size.Max(c.config.MinAllocation).RoundUp(step).Min(most)
		}
		dst = append(dst, row)
	}
	return dst, nil
}

func (c *Cluster) tooLarge(size, most res.Vector) error {
	slot, setting, nodeSetting := res.Memory, "yarn.scheduler.maximum-allocation-mb", "yarn.nodemanager.resource.memory-mb"
	spell := func(v res.Vector) string { return fmt.Sprintf("%d MB", v[res.Memory]) }
	if size[res.Memory] <= most[res.Memory] {
		slot, setting, nodeSetting = res.CPU, "yarn.scheduler.maximum-allocation-vcores", "yarn.nodemanager.resource.cpu-vcores"
		spell = func(v res.Vector) string { return res.Cores(v[res.CPU]) }
	}
	if most[slot] == c.config.MaxAllocation[slot] {
		return model.Refuse(model.BadAsk, "Invalid resource request: %s is more than the configured maximum allocation of %s. Ask for less, or raise %s.",
			spell(size), spell(most), setting)
	}
	return model.Refuse(model.BadAsk, "Invalid resource request: %s is more than the largest node has, which is %s. Ask for less, or raise %s on a node.",
		spell(size), spell(most), nodeSetting)
}
