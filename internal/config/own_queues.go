package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bobbin/internal/model"
)

// ownQueue is what bobbin.yaml says about a queue, and so about those beneath it.
type ownQueue struct {
	name       *yaml.Node
	pack       *bool
	expression *yaml.Node
	labels     []string // that the expression names, without the default partition
}

func (r *ownReader) readQueue(key string, name, value *yaml.Node) {
	own := ownQueue{name: name}
	r.section(map[string]setting{
		"placement": func(key string, value *yaml.Node) {
			own.pack = new(bool)
			r.placement(own.pack)(key, value)
		},
		"labels": func(key string, value *yaml.Node) {
			r.scalar(`an expression in quotes, such as "|spot|od"`, func(text string) bool {
				labels, err := model.ParseLabels(text)
				if err != nil {
					r.problem(value, key, "%v", err)
				}
				own.expression, own.labels = value, slices.DeleteFunc(labels, func(label string) bool { return label == "" })
				return true
			})(key, value)
		},
	})(key, value)
	r.queues[name.Value] = own
}

func (r *ownReader) applyToQueues() {
	if r.cluster.Root.Name == "" {
		return
	}
	var paths []string
	r.apply("root", &r.cluster.Root, ownQueue{pack: &r.pack}, "", &paths)
	for _, path := range slices.Sorted(maps.Keys(r.queues)) {
		if len(r.problems) == maxReported {
			break
		}
		meant := nearMiss(path, paths)
		if at := slices.IndexFunc(paths, func(known string) bool { return strings.HasSuffix(known, "."+path) }); at >= 0 {
			meant = paths[at]
		}
		if meant != "" {
			r.problem(r.queues[path].name, "queues."+path, "there is no such queue; did you mean %s?", meant)
		} else {
			r.problem(r.queues[path].name, "queues."+path, "there is no such queue; write the full path of one that the scheduler's file declares")
		}
	}
}

// apply hands settings down the tree, and crosses off the queues that it finds. It returns the labels that
// q's parent must be given too. An expression stops at a queue for which the scheduler's file has another than above.
func (r *ownReader) apply(path string, q *model.QueueConfig, above ownQueue, replaced string, paths *[]string) (labels []string) {
	own := r.queues[path]
	delete(r.queues, path)
	*paths = append(*paths, path)
	if own.pack == nil {
		own.pack = above.pack
	}
	if own.expression == nil && q.DefaultLabels == replaced {
		own.expression, own.labels = above.expression, above.labels
	}
	q.Pack, replaced = *own.pack, q.DefaultLabels
	if own.expression != nil {
		q.DefaultLabels = strings.TrimSpace(own.expression.Value)
	}
	labels = slices.Clone(own.labels)
	for i := range q.Children {
		labels = append(labels, r.apply(path+"."+q.Children[i].Name, &q.Children[i], own, replaced, paths)...)
	}
	q.Create = r.applyToTemplates(path, q.Create, own, replaced)
	slices.Sort(labels)
	labels = slices.Compact(labels)
	if r.cluster.Dialect == model.FairFile {
		shareLabels(q, labels)
		return labels
	}
	for _, label := range own.labels {
		if q.Name != "" && path != "root" && !slices.Contains(q.Labels, label) && !slices.Contains(q.Labels, model.AnyLabel) {
			r.problem(own.expression, "labels", "%s may not use the label %s; add it to %s%[1]s.accessible-node-labels", path, label, capacityPrefix)
		}
	}
	return nil
}

// applyToTemplates returns a copy, since parents may share a Creation.
func (r *ownReader) applyToTemplates(path string, original *model.Creation, own ownQueue, replaced string) *model.Creation {
	if original == nil {
		return nil
	}
	path += ".\x00" // which no key of the file can name
	create := *original
	r.apply(path, &create.Leaf, own, replaced, new([]string))
	if create.Parent != nil {
		create.Parent = new(*create.Parent)
		r.apply(path, create.Parent, own, replaced, new([]string))
	}
	create.Named = maps.Clone(create.Named)
	for name, named := range create.Named {
		create.Named[name] = r.applyToTemplates(path, named, own, replaced)
	}
	return &create
}

// shareLabels gives a Fair Scheduler's queue the weight and the limits in each partition that it has in the default one.
func shareLabels(q *model.QueueConfig, labels []string) {
	if len(labels) == 0 {
		return
	}
	q.Labels, q.Shares = labels, maps.Clone(q.Shares)
	for _, label := range labels {
		q.Shares[label] = q.Shares[""]
	}
}
