package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// shape is a size that some ask wants. What is learnt about one ask's fit holds for all of its shape.
type shape struct {
	allotment model.Allotment // shared by all its grants
	need      res.Vector      // the counted part of the charged size
	cell      cell
	asks      int

	blocked bool // it fits on no node
	noRoom  lot
	picky   lot // asks that rule out every node on which it fits

	openSeat, stalledSeat seat[*shape]
}

func (s *Scheduler) wantShape(size res.Vector) *shape {
	sh := s.shapes[size]
	if sh == nil {
		sh = &shape{allotment: model.Allotment{Asked: size, Charged: size}, need: s.counted(size)}
		sh.cell = cellOf(&sh.need)
		sh.noRoom.cause, sh.picky.cause = model.WaitNoRoom, model.WaitPlacement
		sh.openSeat.owner, sh.stalledSeat.owner = sh, sh
		s.shapes[size] = sh
		s.open.set(&sh.openSeat, true)
		s.probed = false
	}
	sh.asks++
	return sh
}

func (s *Scheduler) dropShape(sh *shape) {
	if sh.asks--; sh.asks == 0 {
		delete(s.shapes, sh.allotment.Charged)
		s.open.set(&sh.openSeat, false)
		s.stalled.set(&sh.stalledSeat, false)
	}
}
