// Package memory is a store that lasts as long as the process. It is safe for concurrent use.
package memory

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"bobbin/internal/model"
	"bobbin/internal/store"
)

// Store holds records. Its zero value is empty.
type Store struct {
	terms   atomic.Int64 // begun so far
	mu      sync.Mutex
	records map[model.RecordName]model.Record
}

// Lead begins a term, which ends any earlier one.
func (s *Store) Lead() store.Term {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.records == nil {
		s.records = map[model.RecordName]model.Record{}
	}
	return &term{s, s.terms.Add(1) - 1}
}

type term struct {
	store *Store
	epoch int64
}

func (t *term) Epoch() int64 { return t.epoch }

func (t *term) Held() bool { return t.store.terms.Load() == t.epoch+1 }

func (t *term) Load(context.Context) ([]model.Record, error) {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	return slices.Collect(maps.Values(t.store.records)), nil
}

func (t *term) Write(_ context.Context, records []model.Record) error {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if !t.Held() {
		return store.ErrDeposed
	}
	for _, record := range records {
		if _, erase := record.(model.Erase); erase {
			delete(t.store.records, record.Name())
		} else {
			t.store.records[record.Name()] = record
		}
	}
	return nil
}
