package sched

import (
	"slices"
	"strings"

	"bobbin/internal/model"
)

// level is how closely a grant matched the places that its ask named.
type level uint8

const (
	anywhere level = iota
	onRack
	onHost
)

// places is the host and rack rows of an ask. Its methods return by how many rows it grew.
type places struct {
	strict bool // no node but those named will do
	byName map[string]*place
	hosts  roster[*place]
	racks  int // rack rows that may be fallen back to
}

type place struct {
	name   string
	count  int32
	strict bool
	seat   seat[*place]
}

func (p *places) empty() bool { return len(p.byName) == 0 }

func (p *places) has(name string) bool { return p.byName[name] != nil }

func (p *places) set(name string, count int32, strict bool) (grown int) {
	isRack := strings.HasPrefix(name, "/")
	if old := p.byName[name]; old != nil {
		delete(p.byName, name)
		p.hosts.set(&old.seat, false)
		if isRack && !old.strict {
			p.racks--
		}
		grown--
	}
	if count == 0 {
		return grown
	}
	if p.byName == nil {
		p.byName = map[string]*place{}
	}
	row := &place{name: name, count: count, strict: strict}
	row.seat.owner, p.byName[name] = row, row
	p.hosts.set(&row.seat, !isRack)
	if isRack && !strict {
		p.racks++
	}
	return grown + 1
}

func (p *places) consume(n *Node, l level) (grown int) {
	if l == onHost {
		grown += p.decrement(n.ID.Host)
	}
	if l != anywhere {
		grown += p.decrement(n.Rack)
	}
	return grown
}

func (p *places) decrement(name string) (grown int) {
	row := p.byName[name]
	if row == nil {
		return 0
	}
	if row.count--; row.count > 0 {
		return 0
	}
	return p.set(name, 0, false)
}

// restore undoes consume. A rack row that a host grant used up is not brought back, as
// whether it was strict is no longer known.
func (p *places) restore(n *Node, l level) (grown int) {
	if l == onHost {
		grown += p.increment(n.ID.Host)
	}
	if l == onRack || l == onHost && p.has(n.Rack) {
		grown += p.increment(n.Rack)
	}
	return grown
}

func (p *places) increment(name string) (grown int) {
	if row := p.byName[name]; row != nil {
		row.count = min(row.count, maxCount-1) + 1
		return 0
	}
	return p.set(name, 1, false)
}

// levelOf returns the best level at which the rows admit the node.
func (p *places) levelOf(n *Node) (l level, admitted bool) {
	if p.has(n.ID.Host) {
		return onHost, true
	}
	if rack := p.byName[n.Rack]; rack != nil {
		return onRack, !rack.strict
	}
	return anywhere, !p.strict
}

func (c *Consumer) blacklisted(n *Node) bool {
	_, host := c.blacklist[n.ID.Host]
	_, rack := c.blacklist[n.Rack]
	return host || rack
}

// place finds a node with room for the ask: on a named host, else on a named rack, else anywhere.
func (s *Scheduler) place(a *ask) (*Node, level) {
	switch {
	case a.shape.blocked:
		return nil, anywhere
	case a.places.empty() && !a.places.strict && len(a.consumer.blacklist)+len(a.avoid) == 0:
		return s.index.find(a.shape, nil), anywhere
	case len(a.avoid) > 0:
		if n, l := s.placeAvoiding(a, a.avoid); n != nil {
			return n, l
		}
	}
	return s.placeAvoiding(a, nil)
}

func (s *Scheduler) placeAvoiding(a *ask, avoid []model.NodeID) (*Node, level) {
	usable := func(n *Node) bool { return !a.consumer.blacklisted(n) && !slices.Contains(avoid, n.ID) }
	for _, host := range a.places.hosts {
		for _, n := range s.byHost[host.owner.name] {
			if n.filed && a.shape.need.FitsIn(&n.free) && usable(n) {
				return n, onHost
			}
		}
	}
	at := func(wanted level) *Node {
		return s.index.find(a.shape, func(n *Node) bool {
			l, admitted := a.places.levelOf(n)
			return admitted && l == wanted && usable(n)
		})
	}
	if a.places.racks > 0 {
		if n := at(onRack); n != nil {
			return n, onRack
		}
	}
	if a.places.strict {
		return nil, anywhere
	}
	return at(anywhere), anywhere
}
