package config

import (
	"slices"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	legacyCreation     = "auto-create-child-queue."
	flexibleCreation   = "auto-queue-creation-v2."
	defaultMaxChildren = 1000
)

// creationKind is which of stock's two ways of making queues on demand a parent has.
type creationKind uint8

const (
	createsNone creationKind = iota
	createsLegacy
	createsFlexible
)

func (r *queueReader) creationKind(q *queue) creationKind {
	flexibleKey := queueKey(q.path, flexibleCreation+"enabled")
	switch legacy, flexible := r.c.Bool(queueKey(q.path, legacyCreation+"enabled"), false), r.c.Bool(flexibleKey, false); {
	case legacy && flexible:
		r.c.Problem(flexibleKey, "%senabled is true as well; keep one of the two", legacyCreation)
	case legacy:
		return createsLegacy
	case flexible:
		return createsFlexible
	}
	return createsNone
}

func (r *queueReader) readCreation(parent *queue, kind creationKind, claims siblingClaims) *model.Creation {
	switch kind {
	case createsLegacy:
		return r.readLegacyCreation(parent, claims)
	case createsFlexible:
		const setting = flexibleCreation + "maximum-queue-depth"
		levels := atLeast(r.c, queueKey(parent.path, setting), atLeast(r.c, capacityPrefix+setting, 2, 1), 1)
		if total := claims[""]; total != nil && total[res.Memory][model.OfParent] >= 1-totalTolerance {
			r.warn(queueKey(parent.path, flexibleCreation+"enabled"),
				"queues that are created here are guaranteed nothing, because the declared ones hold 100%%; give those weights, such as 1w")
		}
		return r.readFlexibleCreation(parent, min(levels, maxQueueDepth-parent.depth), claims)
	}
	return nil
}

// readTemplate reads q like a declared queue that has no children.
func (r *queueReader) readTemplate(q *queue, claims siblingClaims) {
	r.templates++
	r.readShares(q)
	q.fractions = claims.fractions(q, true)
	r.readSettings(q)
}

func (r *queueReader) readLegacyCreation(parent *queue, claims siblingClaims) *model.Creation {
	c := &model.Creation{MaxChildrenKey: queueKey(parent.path, legacyCreation+"max-queues")}
	c.MaxChildren = model.AtMost(atLeast(r.c, c.MaxChildrenKey, defaultMaxChildren, 0))
	leaf := parent.child("*", &c.Leaf)
	leaf.sources = []string{queueKey(parent.path, "leaf-queue-template.")}
	r.readTemplate(leaf, claims)

	strictKey := queueKey(parent.path, legacyCreation+"fail-on-exceeding-parent-capacity")
	if !r.c.Bool(strictKey, false) {
		return c
	}
	each, room := c.Leaf.Shares[""].Guarantee[res.Memory], model.Amount{Unit: model.OfParent, Value: 1}
	if each.Unit == model.Absolute {
		room = parent.Shares[""].Guarantee[res.Memory]
	}
	if each.Unit != room.Unit {
		r.warn(strictKey, "it has no effect unless the template's capacity is a percentage, or both it and the parent's are amounts")
	} else if fit := room.Value / each.Value; fit < float64(c.MaxChildren.Most) {
		c.MaxChildren.Most, c.MaxChildrenKey = wholePart(fit), "its capacity, or turn off "+strictKey
	}
	return c
}

// readFlexibleCreation reads the templates for so many levels beneath a parent, which may be a template itself.
func (r *queueReader) readFlexibleCreation(parent *queue, levels int, claims siblingClaims) *model.Creation {
	if r.tooManyTemplates(parent) {
		return nil
	}
	c := r.readFlexibleTemplates(parent, "*", levels, claims)
	c.MaxChildrenKey = r.key(parent, flexibleCreation+"max-queues")
	c.MaxChildren = model.AtMost(atLeast(r.c, c.MaxChildrenKey, defaultMaxChildren, 0))
	for _, name := range r.undeclaredNames(parent) {
		if r.tooManyTemplates(parent) {
			break
		}
		if c.Named == nil {
			c.Named = map[string]*model.Creation{}
		}
		c.Named[name] = r.readFlexibleTemplates(parent, name, levels, claims)
	}
	return c
}

func (r *queueReader) tooManyTemplates(parent *queue) bool {
	for parent.flexible {
		parent = parent.parent
	}
	if r.templates >= maxQueues {
		r.c.Problem(queueKey(parent.path, flexibleCreation+"enabled"),
			"there may be %d templates at most, counting each level and each undeclared queue that has settings; remove some", maxQueues)
	}
	return r.templates >= maxQueues
}

func (r *queueReader) readFlexibleTemplates(parent *queue, name string, levels int, claims siblingClaims) *model.Creation {
	read := func(config *model.QueueConfig, kind string) *queue {
		q := parent.child(name, config)
		if q.flexible = true; name == "*" {
			q.sources = nil
		}
		// Each source outranks the next. The last is the one that messages suggest.
		for _, template := range []string{kind, "template."} {
			for _, path := range wildcards(parent.path) {
				q.sources = append(q.sources, queueKey(path, flexibleCreation+template))
			}
		}
		q.sources = append(q.sources, queueKey(parent.path, flexibleCreation+"template."))
		r.readTemplate(q, claims)
		return q
	}
	c := &model.Creation{}
	read(&c.Leaf, "leaf-template.")
	if levels > 1 {
		c.Parent = &model.QueueConfig{Parent: true}
		c.Parent.Create = r.readFlexibleCreation(read(c.Parent, "parent-template."), levels-1, nil)
	}
	return c
}

// wildcards returns root.a.b, root.a.* and root.*.* for the first.
func wildcards(path string) []string {
	paths, parts := []string{path}, strings.Split(path, ".")
	for i := len(parts) - 1; i > 0; i-- {
		parts[i] = "*"
		paths = append(paths, strings.Join(parts, "."))
	}
	return slices.Compact(paths)
}

// undeclaredNames returns the children that have keys of their own, though parent does not list them.
func (r *queueReader) undeclaredNames(parent *queue) (names []string) {
	if strings.Contains(parent.path, "*") {
		return nil
	}
	for _, setting := range r.under(queueKey(parent.path, "")) {
		if name, _, _ := strings.Cut(setting, "."); namesAnotherQueue(setting) && !r.paths[parent.path+"."+name] {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}
