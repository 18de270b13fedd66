package core

import (
	"maps"
	"slices"
)

// Each entry of a roll's map is a page of consecutive container numbers.
const (
	pageBits = 5
	pageSize = 1 << pageBits
)

// roll finds an application's live containers by number, which is unique among them. Numbers are
// handed out in sequence, so pages keep the map small enough to stay in the processor's cache;
// with an entry for each container, look-ups were a fifth of the ResourceManager's work.
type roll struct {
	pages map[int64]*page
	count int
	spare *page
}

type page struct {
	count      int
	containers [pageSize]*container
}

func (r *roll) get(number int64) *container {
	if p := r.pages[number>>pageBits]; p != nil {
		return p.containers[number&(pageSize-1)]
	}
	return nil
}

func (r *roll) add(number int64, k *container) {
	p := r.pages[number>>pageBits]
	if p == nil {
		if p, r.spare = r.spare, nil; p == nil {
			p = new(page)
		}
		if r.pages == nil {
			r.pages = map[int64]*page{}
		}
		r.pages[number>>pageBits] = p
	}
	p.containers[number&(pageSize-1)] = k
	p.count++
	r.count++
}

func (r *roll) remove(number int64) {
	p := r.pages[number>>pageBits]
	p.containers[number&(pageSize-1)] = nil
	r.count--
	if p.count--; p.count == 0 {
		delete(r.pages, number>>pageBits)
		r.spare = p
	}
}

// all returns the containers by number, which is by age.
func (r *roll) all() []*container {
	all := make([]*container, 0, r.count)
	for _, key := range slices.Sorted(maps.Keys(r.pages)) {
		for _, k := range &r.pages[key].containers {
			if k != nil {
				all = append(all, k)
			}
		}
	}
	return all
}
