package sched

const (
	// slabSize is how many values a Slab allocates at a time. One long-lived value keeps its whole block.
	slabSize = 128
	// sparesKept is how many freed values are kept for reuse however few are in use.
	sparesKept = 1 << 14
)

// Slab hands out values of which there is one for each container. The collector reads a few large
// blocks many times faster than it chases a million small objects, and calls are slow while it works.
// The zero value is ready to use.
type Slab[T any] struct {
	unused []T
	spare  []*T
	inUse  int
}

// New returns a zero value.
func (s *Slab[T]) New() (v *T) {
	s.inUse++
	if last := len(s.spare) - 1; last >= 0 {
		v, s.spare = s.spare[last], s.spare[:last]
		return v
	}
	if len(s.unused) == 0 {
		s.unused = make([]T, slabSize)
	}
	v, s.unused = &s.unused[0], s.unused[1:]
	return v
}

// Free takes back a value, which must not be used afterwards.
func (s *Slab[T]) Free(v *T) {
	var zero T
	*v, s.spare = zero, append(s.spare, v)
	// After a burst the blocks are let go, or the collector would read them all for ever after.
	if s.inUse--; len(s.spare) > max(sparesKept, s.inUse) {
		s.spare = nil
	}
}
