package sched

// mask has a bit for each shape of a lane. Past 256 shapes some share one, which costs only time.
type mask [4]uint64

func (m *mask) has(bit uint8) bool { return m[bit/64]&(1<<(bit%64)) != 0 }

func (m *mask) set(bit uint8, on bool) {
	if m[bit/64] &^= 1 << (bit % 64); on {
		m[bit/64] |= 1 << (bit % 64)
	}
}

func (m *mask) meets(other *mask) bool {
	return m[0]&other[0]|m[1]&other[1]|m[2]&other[2]|m[3]&other[3] != 0
}

func (m *mask) add(other *mask) {
	m[0], m[1], m[2], m[3] = m[0]|other[0], m[1]|other[1], m[2]|other[2], m[3]|other[3]
}

// rank is a place in a heap. The lowest tier comes first, then the lowest key, then the lowest tie.
type rank[T any] struct {
	tier  int64
	key   float64
	tie   int64
	at    int // one more than its index in the heap; zero while it is out
	owner T
	// wants has at least the shapes that are wanted at or beneath the owner, for each pass. Bits are
	// set at once, and cleared only when a search has followed one in vain.
	wants [passes]mask
}

func (r *rank[T]) before(other *rank[T]) bool {
	if r.tier != other.tier {
		return r.tier < other.tier
	}
	return r.key < other.key || r.key == other.key && r.tie < other.tie
}

func (r *rank[T]) want(shapes *[passes]mask) {
	r.wants[choosy].add(&shapes[choosy])
	r.wants[anyNode].add(&shapes[anyNode])
}

// heap is an indexed binary heap. It is not built on container/heap, whose calls through an
// interface would be most of the cost of a grant.
type heap[T any] []*rank[T]

// firstOf returns the first member that wants one of the shapes, or nil.
func (h heap[T]) firstOf(p pass, shapes *mask) *rank[T] { return h.search(0, p, shapes, nil) }

func (h heap[T]) search(i int, p pass, shapes *mask, best *rank[T]) *rank[T] {
	if i >= len(h) || best != nil && best.before(h[i]) {
		return best
	}
	if h[i].wants[p].meets(shapes) {
		return h[i]
	}
	return h.search(2*i+2, p, shapes, h.search(2*i+1, p, shapes, best))
}

// wanted is exactly what the members say that they want.
func (h heap[T]) wanted(p pass) (all mask) {
	for _, r := range h {
		all.add(&r.wants[p])
	}
	return all
}

// set puts r in or takes it out. It must also be called whenever the key of a member changes.
func (h *heap[T]) set(r *rank[T], in bool) {
	switch {
	case in && r.at == 0:
		*h = append(*h, r)
		h.settle(r, len(*h)-1)
	case in:
		h.settle(r, r.at-1)
	case r.at != 0:
		end := len(*h) - 1
		last, hole := (*h)[end], r.at-1
		(*h)[end] = nil
		*h, r.at = (*h)[:end], 0
		if last != r {
			h.settle(last, hole)
		}
	}
}

// settle moves the hole at i up or down to where r belongs, and puts r in it.
func (h heap[T]) settle(r *rank[T], i int) {
	fill := func(from int) {
		h[i] = h[from]
		h[i].at, i = i+1, from
	}
	for i > 0 && r.before(h[(i-1)/2]) {
		fill((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(r) {
			break
		}
		fill(child)
	}
	h[i], r.at = r, i+1
}
