package sched

import "bobbin/internal/res"

// pool is the nodes of one partition.
type pool struct {
	label             string
	suspended         roster[*Node]
	nodes             roster[*Node]
	capacity, used    res.Vector
	healthy, strained index
	own, lent         *lane // lent is nil if the label is exclusive
	filings           uint64
	generation        int64 // raised whenever some node's room for gathering shrinks

	matching bool
	idler    lean                   // the resource that the pool has lately had more of to spare
	suited   [leans][classes]uint64 // for each lean and row of the index, the columns that match it
	cursor   int                    // where the next search for victims starts
}

func (p *pool) changed(note func(*lane)) {
	note(p.own)
	if p.lent != nil {
		note(p.lent)
	}
}

// unreachable is the free room of the nodes that get no grants.
func (p *pool) unreachable() (free res.Vector) {
	for _, seat := range p.suspended {
		free.Add(&seat.owner.free)
	}
	return free
}

// lean is which resource an ask takes more of, in proportion to what the pool has.
type lean uint8

const (
	even lean = iota
	toMemory
	toCPU
	leans
)

// An ask leans once it takes a tenth more of one resource than of the other. A node matches it unless
// its free room leans the other way by more than a class of the index can blur.
const (
	askTolerance  = 1.1
	nodeTolerance = 1.25
)

// Asks come in whole sizes, so whichever kind is served first leaves the other's resource in scraps. Once the
// pool has idleMargin more of one free, that one counts idleWeight times on each node, until the other is as far ahead.
const (
	idleMargin = 0.04
	idleWeight = 2
)

func (p *pool) leanOf(need *res.Vector) lean {
	if !p.matching {
		return even
	}
	switch memory, cpu := p.parts(need[res.Memory], need[res.CPU]); {
	case memory > cpu*askTolerance:
		return toMemory
	case cpu > memory*askTolerance:
		return toCPU
	}
	return even
}

func (p *pool) parts(memory, cpu int64) (float64, float64) {
	return float64(memory) / float64(p.capacity[res.Memory]), float64(cpu) / float64(p.capacity[res.CPU])
}

// balance works out which cells of the index match which lean. Sending each ask to a node that is
// rich in what the ask leans to pushes every node back towards the pool's own proportions, so its
// two resources run out together.
func (p *pool) balance(wanted bool) {
	p.matching = wanted && p.capacity[res.Memory] > 0 && p.capacity[res.CPU] > 0
	for row := range classes {
		p.suited[even][row], p.suited[toMemory][row], p.suited[toCPU][row] = ^uint64(0), 0, 0
		for column := 0; column < classes && p.matching; column++ {
			memory, cpu := p.parts(floorOf(row)*memoryUnit, floorOf(column)*cpuUnit)
			switch p.idler {
			case toMemory:
				memory *= idleWeight
			case toCPU:
				cpu *= idleWeight
			}
			if memory*nodeTolerance >= cpu {
				p.suited[toMemory][row] |= 1 << column
			}
			if cpu*nodeTolerance >= memory {
				p.suited[toCPU][row] |= 1 << column
			}
		}
	}
}

// tilt favours the resource that stands idler.
func (p *pool) tilt() {
	if p.own.settle(); !p.matching {
		return
	}
	idler := p.idler
	switch memory, cpu := p.parts(p.used[res.Memory], p.used[res.CPU]); {
	case cpu > memory+idleMargin:
		idler = toMemory
	case memory > cpu+idleMargin:
		idler = toCPU
	}
	if idler != p.idler {
		p.idler = idler
		p.balance(true)
		p.changed(func(l *lane) { l.widened = true })
	}
}

// leansOf returns a bit for each lean that a cell matches.
func (p *pool) leansOf(c cell) uint64 {
	return p.suited[toMemory][c.row]>>c.column&1 | p.suited[toCPU][c.row]>>c.column&1<<1
}

// suits reports whether the node is one that the choosy pass offers to the shape.
func (n *Node) suits(sh *shape) bool {
	return !n.strained && n.pool.suited[sh.lean][n.cell.row]>>n.cell.column&1 != 0
}

// find returns the first node of a pass that has room for the shape and is allowed; nil allows all.
func (p *pool) find(sh *shape, which pass, pack bool, allowed func(*Node) bool) *Node {
	if which == choosy {
		return p.healthy.find(sh, &p.suited[sh.lean], pack, allowed)
	}
	if n := p.healthy.find(sh, &p.suited[even], pack, allowed); n != nil {
		return n
	}
	return p.strained.find(sh, &p.suited[even], pack, allowed)
}
