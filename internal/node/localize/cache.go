// Package localize brings containers' files to the node: it fetches and unpacks each once, shares the
// copy, and links it into working folders. A Cache owns the copies and one goroutine for each
// download, and is safe for concurrent use. A Lease belongs to one container's goroutine.
package localize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"bobbin/internal/dfs"
	"bobbin/internal/model"
)

// Config says where copies go and how large they may be.
type Config struct {
	Site dfs.Site
	// Folder returns the cache folder for a new copy. Its parent must exist.
	Folder func(Visibility, Owner) string
	// Discard removes a tree, and must not block.
	Discard func(path string)

	Parallel    int   // downloads at once, for each container
	TargetBytes int64 // above it, public and private copies that no container uses are removed
	Limits      Limits
}

// Limits bound what one resource may become on disk.
type Limits struct {
	Entries int
	Bytes   int64
}

// Cache holds the public, private and application copies.
type Cache struct {
	config    Config
	downloads sync.WaitGroup
	lastName  atomic.Int64

	mu      sync.Mutex
	entries map[key]*entry
	stats   Stats
	clock   uint64 // counts releases
}

// Stats describes the cache.
type Stats struct {
	SharedBytes  int64 // in public and private copies
	Hits, Misses int64
}

// entry is one copy, finished or under way.
type entry struct {
	key    key
	cancel context.CancelFunc
	done   chan struct{} // closed once stored and err are set

	stored stored
	err    error

	// Guarded by Cache.mu.
	ready    bool
	users    int
	lastUsed uint64
}

// New returns an empty cache.
func New(config Config) *Cache { return &Cache{config: config, entries: map[key]*entry{}} }

// Stats returns the present figures.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stats
}

// DropApp forgets the copies of an application that has no containers left. They go with its folders.
func (c *Cache) DropApp(app model.AppID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for k := range c.entries {
		if k.visibility == Application && k.app == app {
			delete(c.entries, k)
		}
	}
}

// Wait returns once every download has ended. Releasing all leases makes them end.
func (c *Cache) Wait() { c.downloads.Wait() }

// takeReady returns a finished copy, or nil.
func (c *Cache) takeReady(k key) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[k]
	if e == nil || !e.ready {
		return nil
	}
	e.users++
	c.stats.Hits++
	return e
}

// take joins a download or starts one. It outlives ctx for as long as another container waits for it.
func (c *Cache) take(ctx context.Context, r *Resource, owner Owner) (e *entry, started bool) {
	k := r.key(owner)
	c.mu.Lock()
	defer c.mu.Unlock()
	if e = c.entries[k]; e != nil {
		e.users++
		c.stats.Hits++
		return e, false
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e = &entry{key: k, cancel: cancel, done: make(chan struct{}), users: 1}
	c.entries[k] = e
	c.stats.Misses++
	c.downloads.Go(func() {
		defer close(e.done)
		defer cancel()
		if e.stored, e.err = c.fetch(ctx, r, owner); e.err != nil {
			e.err = fmt.Errorf("localize %s: %w", r.name(), e.err)
		}
		c.settle(e)
	})
	return e, true
}

// settle books a download that has ended. A failure is not kept, so the next container tries afresh.
func (c *Cache) settle(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted := c.entries[e.key] == e
	if wanted && e.err == nil {
		e.ready = true
		if e.key.visibility != Application {
			c.stats.SharedBytes += e.stored.bytes
			c.trim()
		}
		return
	}
	if wanted {
		delete(c.entries, e.key)
	}
	if e.stored.folder != "" {
		c.config.Discard(e.stored.folder)
	}
}

func (c *Cache) release(entries []*entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock++
	for _, e := range entries {
		if e == nil {
			continue
		}
		e.users--
		e.lastUsed = c.clock
		if e.users == 0 && !e.ready && c.entries[e.key] == e {
			delete(c.entries, e.key)
			e.cancel()
		}
	}
	c.trim()
}

// trim removes unused copies, least recently used first, until the cache is within its target.
func (c *Cache) trim() {
	if c.stats.SharedBytes <= c.config.TargetBytes {
		return
	}
	var unused []*entry
	for _, e := range c.entries {
		if e.users == 0 && e.key.visibility != Application {
			unused = append(unused, e)
		}
	}
	slices.SortFunc(unused, func(a, b *entry) int { return cmp.Compare(a.lastUsed, b.lastUsed) })
	for _, e := range unused {
		if c.stats.SharedBytes <= c.config.TargetBytes {
			return
		}
		delete(c.entries, e.key)
		c.stats.SharedBytes -= e.stored.bytes
		c.config.Discard(e.stored.folder)
	}
}
