package sched

// rank is a place in a heap. The lowest key comes first, then the lowest tie.
type rank[T any] struct {
	key   float64
	tie   int64
	at    int // one more than its index in the heap; zero while it is out
	owner T
}

func (r *rank[T]) before(other *rank[T]) bool {
	return r.key < other.key || r.key == other.key && r.tie < other.tie
}

// heap is an indexed binary heap. It is not built on container/heap, whose calls through an
// interface would be most of the cost of a grant.
type heap[T any] []*rank[T]

func (h heap[T]) first() T { return h[0].owner }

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
