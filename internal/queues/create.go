package queues

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bobbin/internal/model"
)

// leave is what may be created on the way to a leaf.
type leave struct{ leaf, parents bool }

// miss is why a name does not lead to a leaf.
type miss struct {
	kind missKind
	text string // whole sentences: the cause and the remedy
}

type missKind uint8

const (
	absent      missKind = iota // there is no such queue, and it may not be made
	underLeaf                   // the path runs through a leaf
	unsuitable                  // the name is malformed or ambiguous, or is a parent's
	overcrowded                 // it could be made, but for a limit
)

func missed(kind missKind, format string, args ...any) *miss {
	return &miss{kind, fmt.Sprintf(format, args...)}
}

// Ensure returns the leaf with a path or short name, and creates it if the configuration allows.
func (t *Tree) Ensure(path string) (*Queue, error) {
	q, why := t.reach(path, leave{true, true})
	if why != nil {
		return nil, t.refuse("", why)
	}
	return q, nil
}

// Prune removes q if it was created on demand and has no children, and then its parents likewise.
func (t *Tree) Prune(q *Queue) {
	for ; q != nil && q.Created && len(q.Children) == 0 && t.byPath[q.Path] == q; q = q.Parent {
		name, same := q.Config.Name, func(other *Queue) bool { return other == q }
		q.Parent.Children = slices.DeleteFunc(q.Parent.Children, same)
		if t.byName[name] = slices.DeleteFunc(t.byName[name], same); len(t.byName[name]) == 0 {
			delete(t.byName, name)
		}
		delete(t.byPath, q.Path)
		t.created--
	}
}

// reach finds or makes a leaf. If it misses, the tree is as it was.
func (t *Tree) reach(name string, may leave) (*Queue, *miss) {
	path, why := t.fullPath(name)
	if why != nil {
		return nil, why
	}
	q, missing := t.nearest(path)
	switch {
	case len(missing) == 0 && !q.Leaf():
		return nil, missed(unsuitable, "Queue %s is a parent, so it takes no applications.", path)
	case len(missing) > 0 && q.Leaf():
		return nil, missed(underLeaf, "Unknown queue %q: %s is a leaf, so no queue can be beneath it.", name, q.Path)
	case !t.permits(q, len(missing), may):
		return nil, missed(absent, "Unknown queue %q.", name)
	}
	for i, part := range missing {
		child, why := t.create(q, part, i == len(missing)-1)
		if why != nil {
			if i > 0 {
				t.Prune(q)
			}
			return nil, why
		}
		q = child
	}
	return q, nil
}

// permits reports whether a rule may go to the leaf that is missing levels beneath q. To the
// Fair Scheduler's rules, a queue that was not declared counts as missing even while it exists.
func (t *Tree) permits(q *Queue, missing int, may leave) bool {
	for ; t.fair() && q.Created; q = q.Parent {
		missing++
	}
	return missing == 0 || may.leaf && (missing == 1 || may.parents)
}

// fullPath spells a name from root. In a Capacity Scheduler's, the first part is a short name.
func (t *Tree) fullPath(name string) (string, *miss) {
	parts := strings.SplitN(name, ".", model.MaxQueueDepth+2)
	if slices.ContainsFunc(parts, malformed) {
		return "", missed(unsuitable, "%.100q is not a queue's name: each part between dots needs 1 to %d bytes of visible text.", name, model.MaxQueueName)
	}
	path := name
	switch named := t.named(parts[0]); {
	case rooted(name):
	case t.fair():
		path = rootPath + "." + name
	case len(named) == 0:
		return "", missed(absent, "Unknown queue %q.", name)
	case len(named) > 1:
		return "", missed(unsuitable, "The queue name %q is ambiguous: it could be %s or %s. Give the full path.", parts[0], named[0].Path, named[1].Path)
	default:
		path = named[0].Path + name[len(parts[0]):]
	}
	if strings.Count(path, ".") > model.MaxQueueDepth {
		return "", missed(unsuitable, "Queue %.100q is too deep: queues may be nested %d deep at most.", name, model.MaxQueueDepth)
	}
	return path, nil
}

func malformed(part string) bool {
	return part == "" || len(part) > model.MaxQueueName || part != strings.TrimSpace(part) || !utf8.ValidString(part) ||
		strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsPrint(r) })
}

// nearest returns the deepest queue on a full path, and the parts that follow it.
func (t *Tree) nearest(path string) (q *Queue, missing []string) {
	end := len(path)
	for t.byPath[path[:end]] == nil {
		end = strings.LastIndexByte(path[:end], '.')
	}
	return t.byPath[path[:end]], strings.Split(path[end:], ".")[1:]
}

func (t *Tree) create(parent *Queue, name string, leaf bool) (*Queue, *miss) {
	pattern, beneath := template(parent.creation, name, leaf)
	switch path := parent.Path + "." + name; {
	case pattern == nil:
		return nil, missed(absent, "Unknown queue %q, which may not be created beneath %s.", path, parent.Path)
	case parent.creation.MaxChildren.Reached(len(parent.Children)):
		return nil, missed(overcrowded, "Queue %s cannot be created: %s already has %d queues, which is its limit. Wait for one to empty, or raise %s.",
			path, parent.Path, len(parent.Children), parent.creation.MaxChildrenKey)
	case t.created >= model.MaxCreatedQueues:
		return nil, missed(overcrowded, "Queue %s cannot be created: %d have been made on demand, which is the limit. Wait for one to empty, or use one that exists.",
			path, t.created)
	}
	config := *pattern
	config.Name, config.Parent = name, !leaf
	q := t.add(parent, &config, beneath)
	q.Created = true
	t.created++
	return q, nil
}

// template returns what c would make a queue from, or nil, and the Creation that then serves beneath it.
func template(c *model.Creation, name string, leaf bool) (pattern *model.QueueConfig, beneath *model.Creation) {
	if c != nil && c.Named[name] != nil {
		c = c.Named[name]
	}
	switch {
	case c == nil:
		return nil, nil
	case leaf:
		return &c.Leaf, nil
	case c.Parent != nil && c.Parent.Create != nil:
		return c.Parent, c.Parent.Create
	}
	return c.Parent, c
}

// refuse words a miss for the submitter.
func (t *Tree) refuse(preface string, why *miss) error {
	if why.kind == overcrowded {
		return model.Refuse(model.Rejected, "%s%s", preface, why.text)
	}
	return model.Refuse(model.Rejected, "%s%s %s", preface, why.text, t.choices())
}

// choices names the first few declared leaves.
func (t *Tree) choices() string {
	const shown = 10
	var paths []string
	var gather func(*Queue)
	gather = func(q *Queue) {
		switch {
		case q.Created || q.Config.Stopped || len(paths) > shown:
			return
		case q.Leaf():
			paths = append(paths, q.Path)
		}
		for _, child := range q.Children {
			gather(child)
		}
	}
	switch gather(t.Root); {
	case len(paths) == 0:
		return "Ask an administrator which queue to use."
	case len(paths) > shown:
		paths[shown] = "or another that `yarn queue -list all` shows"
	}
	return "Name one of: " + strings.Join(paths, ", ") + "."
}
