package sched

import (
	"math/bits"

	"bobbin/internal/res"
)

// index files nodes in a grid by free memory and free CPU. Bitmaps mark the cells that hold any,
// so a search skips straight to nodes that are likely to fit, however many there are.
type index struct {
	rows    uint64          // memory classes that hold a node
	columns [classes]uint64 // for each of them, CPU classes that do
	cells   [classes]*[classes]bucket
}

// bucket is the nodes of one cell, in the order in which they came to it.
type bucket struct {
	first, last *Node
	most        res.Vector // no node in it has more free, so a search that has failed need not be repeated
}

const (
	classes    = 64
	memoryUnit = 128
	cpuUnit    = res.Core / 4
)

type cell struct{ row, column uint8 }

// precedes reports whether a search comes to c before d.
func (c cell) precedes(d cell, pack bool) bool {
	if c.row != d.row {
		return c.row < d.row == pack
	}
	return c.column != d.column && c.column < d.column == pack
}

func cellOf(v *res.Vector) cell {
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

// floorOf is the least number of units in a class.
func floorOf(class int) int64 {
	if class < 8 {
		return int64(class)
	}
	return int64(4+class%4) << (class/4 - 1)
}

// file puts a node last in the cell for its free room, so that equal nodes take turns.
func (x *index) file(n *Node) {
	n.cell, n.filed = cellOf(&n.free), x
	if x.cells[n.cell.row] == nil {
		x.cells[n.cell.row] = new([classes]bucket)
	}
	b := &x.cells[n.cell.row][n.cell.column]
	if n.prev = b.last; n.prev != nil {
		n.prev.next = n
		b.most.Raise(&n.free)
	} else {
		b.first, b.most = n, n.free
		x.rows |= 1 << n.cell.row
		x.columns[n.cell.row] |= 1 << n.cell.column
	}
	b.last = n
}

func (x *index) remove(n *Node) {
	b := &x.cells[n.cell.row][n.cell.column]
	if n.prev != nil {
		n.prev.next = n.next
	} else {
		b.first = n.next
	}
	if n.next != nil {
		n.next.prev = n.prev
	} else {
		b.last = n.prev
	}
	n.prev, n.next, n.filed = nil, nil, nil
	if b.first == nil {
		if x.columns[n.cell.row] &^= 1 << n.cell.column; x.columns[n.cell.row] == 0 {
			x.rows &^= 1 << n.cell.row
		}
	}
}

// find returns the first node that has room for the shape and is allowed, among the given cells:
// from the emptiest down, or to pack, from the fullest up.
func (x *index) find(sh *shape, cells *[classes]uint64, pack bool, allowed func(*Node) bool) *Node {
	for rows := x.rows >> sh.cell.row << sh.cell.row; rows != 0; {
		row := takeBit(&rows, pack)
		for columns := x.columns[row] & cells[row] >> sh.cell.column << sh.cell.column; columns != 0; {
			if n := x.cells[row][takeBit(&columns, pack)].find(&sh.need, allowed); n != nil {
				return n
			}
		}
	}
	return nil
}

func (b *bucket) find(need *res.Vector, allowed func(*Node) bool) *Node {
	if !need.FitsIn(&b.most) {
		return nil
	}
	var most res.Vector
	for n := b.first; n != nil; n = n.next {
		if need.FitsIn(&n.free) && (allowed == nil || allowed(n)) {
			return n
		}
		most.Raise(&n.free)
	}
	b.most = most
	return nil
}

// takeBit clears and returns a bitmap's lowest or highest bit.
func takeBit(bitmap *uint64, lowest bool) int {
	bit := bits.Len64(*bitmap) - 1
	if lowest {
		bit = bits.TrailingZeros64(*bitmap)
	}
	*bitmap &^= 1 << bit
	return bit
}
