package sched

import "testing"

func TestSlabReusesValuesButLetsABurstGo(t *testing.T) {
	var s Slab[int]
	first := s.New()
	*first = 7
	if s.Free(first); s.New() != first || *first != 0 {
		t.Fatal("a freed value should come back, cleared")
	}
	burst := make([]*int, 10*sparesKept)
	for i := range burst {
		burst[i] = s.New()
	}
	for _, v := range burst {
		s.Free(v)
	}
	if len(s.spare) > sparesKept {
		t.Errorf("%d values are still kept after the burst", len(s.spare))
	}
}
