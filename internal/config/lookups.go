package config

import (
	"context"
	"sync"
	"time"
)

const (
	maxRemembered     = 100_000
	maxRememberedKey  = 1024
	concurrentLookups = 8
)

// lookups remembers answers that take a program to find, and bounds how many programs run at once.
type lookups[T any] struct {
	timeout time.Duration
	slots   chan struct{} // a caller waits for one until its context ends

	mu      sync.Mutex
	answers map[string]*answer[T]
}

type answer[T any] struct {
	found   chan struct{} // closed once the rest is set
	value   T
	expires time.Time
}

func newLookups[T any](timeout time.Duration) *lookups[T] {
	return &lookups[T]{timeout: timeout, slots: make(chan struct{}, concurrentLookups), answers: map[string]*answer[T]{}}
}

// get returns what find gives for key, which also says how long that holds. Callers with the same key share one
// search. It returns the zero value if ctx ends first.
func (l *lookups[T]) get(ctx context.Context, key string, find func(context.Context) (T, time.Duration)) (none T) {
	for len(key) <= maxRememberedKey && ctx.Err() == nil {
		a, mine := l.claim(key)
		if mine {
			l.search(ctx, a, find)
			return a.value
		}
		select {
		case <-a.found:
			if !a.expires.IsZero() { // otherwise its caller gave up, and this one takes over
				return a.value
			}
		case <-ctx.Done():
		}
	}
	return none
}

func (l *lookups[T]) claim(key string) (a *answer[T], mine bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a = l.answers[key]; a != nil {
		select {
		case <-a.found:
			if time.Now().Before(a.expires) {
				return a, false
			}
		default:
			return a, false
		}
	}
	if len(l.answers) >= maxRemembered {
		clear(l.answers)
	}
	a = &answer[T]{found: make(chan struct{})}
	l.answers[key] = a
	return a, true
}

func (l *lookups[T]) search(ctx context.Context, a *answer[T], find func(context.Context) (T, time.Duration)) {
	defer close(a.found)
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return
	}
	limited, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	if value, holds := find(limited); ctx.Err() == nil {
		a.value, a.expires = value, time.Now().Add(holds)
	}
}
