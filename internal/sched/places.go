package sched

import (
	"math"
	"strings"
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
	racks  roster[*place] // those that may be fallen back to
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
	list := &p.hosts
	if strings.HasPrefix(name, "/") {
		list = &p.racks
	} else {
		strict = false
	}
	if old := p.byName[name]; old != nil {
		delete(p.byName, name)
		list.set(&old.seat, false)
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
	list.set(&row.seat, !strict)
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
		row.count = min(row.count, math.MaxInt32-1) + 1
		return 0
	}
	return p.set(name, 1, false)
}
