// Package queues interprets the queues of a model.Config: which ones exist, where an application
// goes, how large each share is, and who may do what. It knows nothing of what is running.
//
// A Tree belongs to one goroutine. The functions that take only a Config may be called from any.
package queues

import (
	"slices"
	"strings"

	"bobbin/internal/model"
)

const rootPath = "root"

// Queue is a place in the tree.
type Queue struct {
	Path     string
	Config   *model.QueueConfig
	Parent   *Queue
	Children []*Queue // the declared ones, then the others in order of creation
	Created  bool     // on demand

	creation *model.Creation // of the queues beneath it
	part     part            // Resolve's working space
}

// Leaf reports whether q is of the kind that takes applications.
func (q *Queue) Leaf() bool {
	return q.Parent != nil && !q.Config.Parent && len(q.Config.Children) == 0 && q.creation == nil
}

// MayUse reports whether q may run containers in a partition.
func (q *Queue) MayUse(label string) bool {
	return label == "" || q.Parent == nil || slices.Contains(q.Config.Labels, model.AnyLabel) || slices.Contains(q.Config.Labels, label)
}

// StoppedAt returns the highest stopped queue at or above q, or nil.
func (q *Queue) StoppedAt() *Queue {
	var stopped *Queue
	for ; q != nil; q = q.Parent {
		if q.Config.Stopped {
			stopped = q
		}
	}
	return stopped
}

// Tree is the declared queues, and those that have been created on demand.
type Tree struct {
	Root *Queue

	config  *model.Config
	byPath  map[string]*Queue
	byName  map[string][]*Queue // the declared ones first
	created int
}

// NewTree returns the queues that config declares. The config must not change afterwards.
func NewTree(config *model.Config) *Tree {
	t := &Tree{config: config, byPath: map[string]*Queue{}, byName: map[string][]*Queue{}}
	t.Root = t.declare(nil, &config.Root)
	return t
}

func (t *Tree) declare(parent *Queue, config *model.QueueConfig) *Queue {
	q := t.add(parent, config, config.Create)
	for i := range config.Children {
		t.declare(q, &config.Children[i])
	}
	return q
}

func (t *Tree) add(parent *Queue, config *model.QueueConfig, creation *model.Creation) *Queue {
	q := &Queue{Path: rootPath, Config: config, Parent: parent, creation: creation}
	if parent != nil {
		q.Path = parent.Path + "." + config.Name
		parent.Children = append(parent.Children, q)
	}
	t.byPath[q.Path] = q
	t.byName[config.Name] = append(t.byName[config.Name], q)
	return q
}

// Find returns the queue with a full path or an unambiguous last part, or nil. A Fair
// Scheduler's path may lack its "root.".
func (t *Tree) Find(name string) *Queue {
	if q := t.byPath[name]; q != nil {
		return q
	}
	if t.fair() {
		if q := t.byPath[rootPath+"."+name]; q != nil {
			return q
		}
	}
	if named := t.named(name); len(named) == 1 {
		return named[0]
	}
	return nil
}

// named prefers declared queues, so that nobody can spoil a short name by having a queue created.
func (t *Tree) named(name string) []*Queue {
	all := t.byName[name]
	if declared := slices.IndexFunc(all, func(q *Queue) bool { return q.Created }); declared > 0 {
		return all[:declared]
	}
	return all
}

// Len is how many queues there are.
func (t *Tree) Len() int { return len(t.byPath) }

func (t *Tree) fair() bool { return t.config.Dialect == model.FairFile }

func rooted(name string) bool { return name == rootPath || strings.HasPrefix(name, rootPath+".") }
