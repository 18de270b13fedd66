package core

import (
	"cmp"
	"maps"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
)

func (c *Cluster) labelOf(id model.NodeID) string {
	if label, own := c.labelling.Nodes[id]; own {
		return label
	}
	return c.labelling.Nodes[model.NodeID{Host: id.Host}]
}

func (c *Cluster) declared(name string) bool {
	return slices.ContainsFunc(c.labelling.Labels, func(l model.Label) bool { return l.Name == name })
}

func (c *Cluster) addLabels(labels []model.Label) error {
	all := slices.Clone(c.labelling.Labels)
	for _, label := range labels {
		if err := model.CheckLabel(label.Name); err != nil {
			return model.Refuse(model.Rejected, "%v.", err)
		}
		at, found := slices.BinarySearchFunc(all, label, func(a, b model.Label) int { return cmp.Compare(a.Name, b.Name) })
		switch {
		case found && all[at] != label:
			return model.Refuse(model.Rejected, "The label %s exists with exclusive=%t. Remove it first to change that.", label.Name, all[at].Exclusive)
		case found:
		case len(all) == model.MaxLabels:
			return model.Refuse(model.Rejected, "A cluster may have at most %d labels. Remove some first.", model.MaxLabels)
		default:
			all = slices.Insert(all, at, label)
		}
	}
	c.saveLabelling(&model.Labelling{Labels: all, Nodes: c.labelling.Nodes})
	return nil
}

func (c *Cluster) removeLabels(names []string) error {
	for _, name := range names {
		if !c.declared(name) {
			return model.Refuse(model.Rejected, "The cluster has no label %.80q, so none was removed.", name)
		}
		if q := naming(c.tree.Root, name); q != nil {
			return model.Refuse(model.Rejected, "Queue %s names the label %s. Take it out of %s and refresh the queues first.", q.Path, name, c.key(q, queues.Labels))
		}
	}
	next := &model.Labelling{Labels: slices.Clone(c.labelling.Labels), Nodes: maps.Clone(c.labelling.Nodes)}
	next.Labels = slices.DeleteFunc(next.Labels, func(l model.Label) bool { return slices.Contains(names, l.Name) })
	maps.DeleteFunc(next.Nodes, func(_ model.NodeID, label string) bool { return slices.Contains(names, label) })
	c.saveLabelling(next)
	return nil
}

// naming returns a queue, at or beneath q, that lists the label by name.
func naming(q *queues.Queue, label string) *queues.Queue {
	if slices.Contains(q.Config.Labels, label) {
		return q
	}
	for _, child := range q.Children {
		if found := naming(child, label); found != nil {
			return found
		}
	}
	return nil
}

func (c *Cluster) labelNodes(cmd *model.LabelNodes) error {
	nodes, hosts := map[model.NodeID]string{}, c.fleet.hosts()
	for id, label := range c.labelling.Nodes {
		if _, replaced := cmd.Labels[model.NodeID{Host: id.Host}]; !replaced { // a host's new label goes for all its nodes
			nodes[id] = label
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(cmd.Labels), compareNodes) {
		label := cmd.Labels[id]
		switch {
		case label != "" && !c.declared(label):
			return model.Refuse(model.Rejected, "The cluster has no label %.80q, so no node was changed. `yarn rmadmin -addToClusterNodeLabels` adds one.", label)
		case cmd.KnownOnly && c.fleet.byID[id] == nil && (id.Port != 0 || !hosts[id.Host]):
			return model.Refuse(model.Rejected, "%s is an unknown node, so no node was changed.", id)
		case label == "" && (id.Port == 0 || nodes[model.NodeID{Host: id.Host}] == ""):
			delete(nodes, id)
		default:
			nodes[id] = label
		}
	}
	if len(nodes) > maxNodes {
		return model.Refuse(model.Rejected, "At most %d hosts and nodes may have labels. Take some off first.", maxNodes)
	}
	c.saveLabelling(&model.Labelling{Labels: c.labelling.Labels, Nodes: nodes})
	return nil
}

func (c *Cluster) saveLabelling(next *model.Labelling) {
	c.out.save(model.LabelsRecord{Labelling: next})
	c.useLabelling(next)
}

// useLabelling moves nodes before it changes the partitions: a command adds partitions, or moves nodes, or moves them out and removes partitions.
func (c *Cluster) useLabelling(next *model.Labelling) {
	before := c.labelling
	c.labelling = next
	for _, n := range c.fleet.slots {
		if n != nil && n.label != c.labelOf(n.ID) {
			n.label = c.labelOf(n.ID)
			c.refit(n)
			c.publishNode(n)
		}
	}
	if !slices.Equal(before.Labels, next.Labels) {
		c.sched.SetLabels(next.Labels)
	}
	c.out.send(model.AdminOwner, model.LabelsChanged{Labelling: next})
}
