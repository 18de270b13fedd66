package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

// maxAllocation is the largest container that may be asked for. With no node to go by, it is the setting alone.
func (c *Cluster) maxAllocation() res.Vector { return c.withinNodes(c.config.MaxAllocation) }

func (c *Cluster) maxAllocationIn(leaf *queues.Queue) res.Vector {
	return c.withinNodes(c.configuredMax(leaf))
}

func (c *Cluster) configuredMax(leaf *queues.Queue) res.Vector {
	most := c.config.MaxAllocation
	for i, own := range leaf.Config.MaxAllocation {
		if own > 0 {
			most[i] = min(most[i], own)
		}
	}
	return most
}

func (c *Cluster) withinNodes(most res.Vector) res.Vector {
	// Nodes that an administrator has shrunk to nothing, to drain them, are as good as none.
	if largest := c.fleet.largest(); c.config.MinAllocation[res.Memory] <= largest[res.Memory] {
		return most.Min(largest)
	}
	return most
}

// round appends the rows to dst with their sizes rounded up and their labels resolved, or refuses them all.
func (c *Cluster) round(dst []sched.Row, rows []model.AskRow, leaf *queues.Queue, labels string, workerCPU int64) ([]sched.Row, error) {
	for _, given := range rows {
		row := sched.Row{AskRow: given}
		if row.Count < 0 || slices.Min(row.Size[:]) < 0 {
			return nil, model.Refuse(model.BadAsk, "Invalid resource request: %d containers of %s. Counts and sizes cannot be negative.", row.Count, row.Size)
		}
		if row.Place == model.AnyNode && row.Count > 0 {
			var err error
			if row.Size, err = c.roundSize(row.Size, leaf); err != nil {
				return nil, err
			}
			if row.Partitions, err = c.partitions(cmp.Or(row.Labels, labels), leaf); err != nil {
				return nil, err
			}
			row.Charged = charged(row.Size, workerCPU)
		}
		dst = append(dst, row)
	}
	return dst, nil
}

// charged is what a container of a size counts as. The vcores on the wire stay as asked, since Spark and Flink reject fewer.
func charged(size res.Vector, workerCPU int64) res.Vector {
	if workerCPU > 0 {
		size[res.CPU] = min(size[res.CPU], workerCPU)
	}
	return size
}

func (c *Cluster) roundSize(size res.Vector, leaf *queues.Queue) (res.Vector, error) {
	most, step := c.maxAllocationIn(leaf), c.config.Increment
	if !size.FitsIn(&most) {
		return size, c.tooLarge(size, most, leaf)
	}
	if !c.config.CountCPU {
		step[res.CPU] = 0 // the grant echoes the vcores, since some AMs discard one with fewer
	}
	return size.Max(c.config.MinAllocation).RoundUp(step).Min(most), nil
}

func (c *Cluster) tooLarge(size, most res.Vector, leaf *queues.Queue) error {
	slot := 0
	for size[slot] <= max(most[slot], 0) {
		slot++
	}
	setting, nodeSetting := "yarn.scheduler.maximum-allocation-mb", "yarn.nodemanager.resource.memory-mb"
	spell := func(v res.Vector) string { return fmt.Sprintf("%d MB", v[slot]) }
	if slot == res.CPU {
		setting, nodeSetting = "yarn.scheduler.maximum-allocation-vcores", "yarn.nodemanager.resource.cpu-vcores"
		spell = func(v res.Vector) string { return res.Cores(v[slot]) }
	} else if slot != res.Memory {
		kind := c.config.Resources[slot-res.FirstCustom]
		setting, nodeSetting = "yarn.resource-types."+kind.Name+".maximum-allocation", "yarn.nodemanager.resource-type."+kind.Name
		spell = func(v res.Vector) string { return fmt.Sprintf("%d%s of %s", v[slot], kind.Unit, kind.Name) }
	}
	switch most[slot] {
	case c.config.MaxAllocation[slot]:
	case c.configuredMax(leaf)[slot]:
		setting = c.key(leaf, queues.MaxAllocation)
	default:
		return model.Refuse(model.BadAsk, "Invalid resource request: %s is more than the largest node has, which is %s. Ask for less, or raise %s on a node.",
			spell(size), spell(most), nodeSetting)
	}
	return model.Refuse(model.BadAsk, "Invalid resource request: %s is more than the configured maximum allocation of %s. Ask for less, or raise %s.",
		spell(size), spell(most), setting)
}

// partitions resolves a label expression, or the queue's if it is empty. What an application names
// must exist and be open to its queue. The queue's own may name a label that is yet to be declared.
func (c *Cluster) partitions(expression string, leaf *queues.Queue) ([]string, error) {
	if expression == "" && leaf.Config.DefaultLabels == "" {
		return nil, nil
	}
	names, err := model.ParseLabels(cmp.Or(expression, leaf.Config.DefaultLabels))
	if err != nil {
		return nil, model.Refuse(model.BadLabel, "Invalid resource request: %v.", err)
	}
	var labels []string
	for _, name := range names {
		label, declared := c.findLabel(name)
		switch {
		case expression == "":
		case !declared:
			return nil, model.Refuse(model.BadLabel, "Invalid resource request: the cluster has no label %q. "+
				"`yarn cluster -lnl` lists the labels, and `yarn rmadmin -addToClusterNodeLabels` adds one.", name)
		case !leaf.MayUse(label):
			return nil, model.Refuse(model.BadLabel, "Invalid resource request: queue %s may not use the label %s. Add it to %s.", leaf.Path, label, c.key(leaf, queues.Labels))
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels, nil
}

// findLabel falls back on ignoring case, because clients lower-case the tag that may carry a label.
func (c *Cluster) findLabel(name string) (label string, declared bool) {
	label = name
	for _, l := range c.labelling.Labels {
		if l.Name == name {
			return name, true
		}
		if !declared && strings.EqualFold(l.Name, name) {
			label, declared = l.Name, true
		}
	}
	return label, declared || name == ""
}

// masterRows is the ask for an attempt's AM. It was checked at submission; if a label has gone since, it waits and says so.
func (c *Cluster) masterRows(a *app) (rows []sched.Row) {
	names, _ := model.ParseLabels(a.MasterLabels)
	for i, name := range names {
		names[i], _ = c.findLabel(name)
	}
	for _, row := range a.submission.MasterAsk {
		rows = append(rows, sched.Row{AskRow: row, Charged: row.Size, Partitions: names})
	}
	return rows
}
