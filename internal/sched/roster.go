package sched

// seat is a place in a roster.
type seat[T any] struct {
	at    int // one more than its index in the roster; zero while it is out
	owner T
}

// roster is a set with constant-time changes whose order, unlike a map's, is reproducible.
// Taking a member out moves the last one into its place, so walk it backwards to do that safely.
type roster[T any] []*seat[T]

func (r *roster[T]) set(s *seat[T], in bool) {
	switch {
	case in && s.at == 0:
		*r = append(*r, s)
		s.at = len(*r)
	case !in && s.at != 0:
		end := len(*r) - 1
		last := (*r)[end]
		(*r)[s.at-1], last.at = last, s.at
		(*r)[end], s.at = nil, 0
		*r = (*r)[:end]
	}
}
