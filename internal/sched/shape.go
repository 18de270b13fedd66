package sched

import (
	"slices"

	"bobbin/internal/res"
)

// shape is a size that some bid of a lane wants. What is learnt about one bid's fit holds for all of its shape.
type shape struct {
	need res.Vector // the counted part of the charged size
	cell cell
	lean lean
	bit  uint8
	bids int

	blocked     [passes]bool // it fits on no node of that pass
	blockedSeat seat[*shape]
	openSeats   [passes]seat[*shape]
}

func (l *lane) wantShape(need res.Vector) *shape {
	sh := l.shapes[need]
	if sh == nil {
		sh = &shape{need: need, cell: cellOf(&need), lean: l.pool.leanOf(&need), blocked: [passes]bool{true, true}}
		if last := len(l.freeBits) - 1; last >= 0 {
			sh.bit, l.freeBits = l.freeBits[last], l.freeBits[:last]
		} else {
			sh.bit = l.nextBit
			l.nextBit++
		}
		sh.blockedSeat.owner, sh.openSeats[choosy].owner, sh.openSeats[anyNode].owner, l.shapes[need] = sh, sh, sh, sh
		l.setBlocked(sh, false)
	}
	sh.bids++
	return sh
}

func (l *lane) dropShape(sh *shape) {
	if sh.bids--; sh.bids == 0 {
		l.setBlocked(sh, true)
		l.blocked.set(&sh.blockedSeat, false)
		l.freeBits = append(l.freeBits, sh.bit)
		delete(l.shapes, sh.need)
	}
}

func (l *lane) setBlocked(sh *shape, blocked bool) {
	l.setBlockedIn(choosy, sh, blocked)
	l.setBlockedIn(anyNode, sh, blocked)
}

func (l *lane) setBlockedIn(p pass, sh *shape, blocked bool) {
	if sh.blocked[p] == blocked {
		return
	}
	open := &l.openOn[p][sh.bit]
	if sh.blocked[p] = blocked; blocked {
		*open--
	} else {
		*open++
	}
	l.open[p].set(sh.bit, *open > 0)
	l.openShapes[p].set(&sh.openSeats[p], !blocked)
	l.blocked.set(&sh.blockedSeat, sh.blocked[choosy] || sh.blocked[anyNode])
}

// probe blocks the shape if it fits on no node of the pass.
func (l *lane) probe(sh *shape, p pass) {
	if !sh.blocked[p] && l.pool.find(sh, p, false, nil) == nil {
		l.block(sh, p)
	}
}

// block follows a search in which the shape fitted on no node of a pass. Nor then does a larger one that is
// offered no other nodes, and to say so now saves a search of the queues for each.
func (l *lane) block(sh *shape, p pass) {
	for _, seat := range slices.Backward(l.openShapes[p]) {
		other := seat.owner
		if (p == anyNode || sh.lean == even || sh.lean == other.lean) && sh.need.FitsIn(&other.need) {
			l.setBlockedIn(p, other, true)
		}
	}
}
