package sim

import (
	"math"
	"math/bits"
	"time"

	"bobbin/internal/model"
)

// What a series follows.
const (
	memory = iota
	cpu
	gpus
	backlog
	measures
)

type reading [measures]float64

const (
	seriesPoints = 360
	finestStep   = 225 // ms; doubled, it comes to an hour
)

// series is readings integrated over time, in buckets that double in width whenever they run out.
// Products are converted before they are added, which forbids fused multiply-add: every processor gives the same sums.
type series struct {
	doublings int
	buckets   [seriesPoints]reading
}

func (s *series) step() int64 { return finestStep << s.doublings }

// reach widens the buckets until they cover a time.
func (s *series) reach(t model.Time) {
	for int64(t-origin) > s.step()*seriesPoints {
		var wider [seriesPoints]reading
		for i := range s.buckets {
			wider[i/2].add(&s.buckets[i], 1)
		}
		s.buckets = wider
		s.doublings++
	}
}

func (s *series) add(from, to model.Time, level reading) {
	s.reach(to)
	step, end := s.step(), int64(to-origin)
	for at := int64(from - origin); at < end; {
		next := min((at/step+1)*step, end)
		s.buckets[at/step].add(&level, float64(next-at))
		at = next
	}
}

func (r *reading) add(other *reading, times float64) {
	for i := range r {
		r[i] += float64(other[i] * times)
	}
}

// histogram counts durations, in buckets less than 1% wide.
type histogram struct {
	counts  []int64
	total   int64
	longest time.Duration
}

const histogramBits = 7

func (h *histogram) add(d time.Duration, count int64) {
	ms := uint64(max(d.Milliseconds(), 0))
	shift := max(bits.Len64(ms)-histogramBits-1, 0)
	h.count(shift<<histogramBits+int(ms>>shift), count)
	h.longest = max(h.longest, d)
}

func (h *histogram) count(bucket int, count int64) {
	if bucket >= len(h.counts) {
		h.counts = append(h.counts, make([]int64, bucket+1-len(h.counts))...)
	}
	h.counts[bucket] += count
	h.total += count
}

func (h *histogram) merge(other *histogram) {
	for bucket, count := range other.counts {
		h.count(bucket, count)
	}
	h.longest = max(h.longest, other.longest)
}

// quantile returns the top of the bucket that holds it.
func (h *histogram) quantile(q float64) time.Duration {
	rank := int64(math.Ceil(q * float64(h.total)))
	for bucket, count := range h.counts {
		if rank -= count; rank <= 0 {
			shift := max(bucket>>histogramBits-1, 0)
			top := (bucket-shift<<histogramBits+1)<<shift - 1
			return min(time.Duration(top)*time.Millisecond, h.longest)
		}
	}
	return 0
}

func (h *histogram) spread() Spread {
	return Spread{P50: h.quantile(0.5).Seconds(), P99: h.quantile(0.99).Seconds(), Longest: h.longest.Seconds()}
}
