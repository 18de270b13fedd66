// Package res is the resource vector: a fixed number of integer slots, so that a fit test
// touches one cache line and allocates nothing. Slots get their names at the edges.
package res

import (
	"fmt"
	"strconv"
)

// The slots that every cluster has. The rest are kept for a site's own resource types.
const (
	Memory = iota // MiB
	CPU           // thousandths of a core
	Slots  = 8
)

// Core is one whole core, or YARN vcore, in the CPU slot.
const Core = 1000

// Vector is an amount of each resource. Slots may be negative: a node can hold more than it has.
type Vector [Slots]int64

// Of returns a vector in YARN's units.
func Of(memoryMiB, vcores int64) Vector { return Vector{Memory: memoryMiB, CPU: vcores * Core} }

// VCores returns the CPU slot in whole cores, rounded up.
func (v Vector) VCores() int64 {
	if v[CPU] <= 0 {
		return v[CPU] / Core
	}
	return (v[CPU] + Core - 1) / Core
}

// Add grows v in place.
func (v *Vector) Add(w *Vector) {
	for i := range v {
		v[i] += w[i]
	}
}

// Sub shrinks v in place.
func (v *Vector) Sub(w *Vector) {
	for i := range v {
		v[i] -= w[i]
	}
}

// Raise lifts each slot of v, in place, to at least that of w.
func (v *Vector) Raise(w *Vector) {
	for i := range v {
		v[i] = max(v[i], w[i])
	}
}

// FitsIn reports whether room has enough of everything that v needs. A slot that v does not
// need is not looked at, so an overdrawn resource stops only those who want some of it.
func (v *Vector) FitsIn(room *Vector) bool {
	for i, need := range v {
		if need > room[i] && need > 0 {
			return false
		}
	}
	return true
}

// Plus returns v + w.
func (v Vector) Plus(w Vector) Vector { v.Add(&w); return v }

// Minus returns v - w.
func (v Vector) Minus(w Vector) Vector { v.Sub(&w); return v }

// Times returns n copies of v.
func (v Vector) Times(n int64) Vector {
	for i := range v {
		v[i] *= n
	}
	return v
}

// Min returns the smaller amount in each slot.
func (v Vector) Min(w Vector) Vector {
	for i := range v {
		v[i] = min(v[i], w[i])
	}
	return v
}

// Max returns the larger amount in each slot.
func (v Vector) Max(w Vector) Vector {
	for i := range v {
		v[i] = max(v[i], w[i])
	}
	return v
}

// RoundUp raises each slot to a multiple of step. Slots without a step stay as they are.
func (v Vector) RoundUp(step Vector) Vector {
	for i, s := range step {
		if s > 0 {
			v[i] = (v[i] + s - 1) / s * s
		}
	}
	return v
}

// String gives memory in MB, as YARN's settings do, so that a figure can be pasted into one.
func (v Vector) String() string {
	return fmt.Sprintf("%d MB, %s", v[Memory], Cores(v[CPU]))
}

// Cores spells an amount of the CPU slot.
func Cores(thousandths int64) string {
	if thousandths == Core {
		return "1 vcore"
	}
	return strconv.FormatFloat(float64(thousandths)/Core, 'f', -1, 64) + " vcores"
}
