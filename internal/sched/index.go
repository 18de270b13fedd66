package sched

import (
	"iter"
	"math/bits"

	"bobbin/internal/res"
)

// index files nodes in a grid by free memory and free CPU. Bitmaps mark the cells that hold any,
// so a search skips straight to nodes that are likely to fit, however many there are.
type index struct {
	rows    uint64          // memory classes that hold a node
	columns [classes]uint64 // for each of them, CPU classes that do
	cells   [classes][classes]struct{ first, last *Node }
}

const classes = 64

type cell struct{ row, column uint8 }

func cellOf(v *res.Vector) cell {
	const memoryUnit, cpuUnit = 128, res.Core / 4
	return cell{classOf(v[res.Memory] / memoryUnit), classOf(v[res.CPU] / cpuUnit)}
}

// classOf is exact up to 8 units, and has four classes for each doubling after that.
func classOf(units int64) uint8 {
	if units < 8 {
		return uint8(max(units, 0))
	}
	shift := bits.Len64(uint64(units)) - 3
	return uint8(min(shift*4+int(units>>shift), classes-1))
}

// file puts a node last in the cell for its free room, so that equal nodes take turns.
func (x *index) file(n *Node) {
	n.cell, n.filed = cellOf(&n.free), true
	list := &x.cells[n.cell.row][n.cell.column]
	if n.prev = list.last; n.prev != nil {
		n.prev.next = n
	} else {
		list.first = n
		x.rows |= 1 << n.cell.row
		x.columns[n.cell.row] |= 1 << n.cell.column
	}
	list.last = n
}

func (x *index) remove(n *Node) {
	list := &x.cells[n.cell.row][n.cell.column]
	if n.prev != nil {
		n.prev.next = n.next
	} else {
		list.first = n.next
	}
	if n.next != nil {
		n.next.prev = n.prev
	} else {
		list.last = n.prev
	}
	n.prev, n.next, n.filed = nil, nil, false
	if list.first == nil {
		if x.columns[n.cell.row] &^= 1 << n.cell.column; x.columns[n.cell.row] == 0 {
			x.rows &^= 1 << n.cell.row
		}
	}
}

// find returns one of the emptiest nodes that has room for the shape and is allowed; nil allows all.
func (x *index) find(sh *shape, allowed func(*Node) bool) *Node {
	for row := range downTo(x.rows, sh.cell.row) {
		for column := range downTo(x.columns[row], sh.cell.column) {
			for n := x.cells[row][column].first; n != nil; n = n.next {
				if sh.need.FitsIn(&n.free) && (allowed == nil || allowed(n)) {
					return n
				}
			}
		}
	}
	return nil
}

// downTo yields the set bits of a bitmap, from the highest to the given lowest.
func downTo(bitmap uint64, lowest uint8) iter.Seq[int] {
	return func(yield func(int) bool) {
		for bitmap >>= lowest; bitmap != 0; {
			top := bits.Len64(bitmap) - 1
			if !yield(top + int(lowest)) {
				return
			}
			bitmap &^= 1 << top
		}
	}
}
