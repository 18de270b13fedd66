package localize

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// wildcard, as the last part of a link's name, links each file of a folder. MapReduce's -libjars uses it.
const wildcard = "*"

// Lease keeps one container's copies in the cache until it is released.
type Lease struct {
	cache     *Cache
	resources []Resource
	entries   []*entry
	fetched   []bool // the cache did not have it
	took      time.Duration
}

// Acquire returns once every resource is on the node, one has failed, or ctx has ended.
func (c *Cache) Acquire(ctx context.Context, owner Owner, resources []Resource) (*Lease, error) {
	for _, r := range resources {
		if !filepath.IsLocal(r.Link) || path.Clean(r.Link) == "." {
			return nil, fmt.Errorf("localize %s: the link name %.200q is not a path inside the container's folder", r.name(), r.Link)
		}
	}
	began := time.Now()
	l := &Lease{cache: c, resources: resources, entries: make([]*entry, len(resources)), fetched: make([]bool, len(resources))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.config.Parallel)
	for i := range resources {
		if l.entries[i] = c.takeReady(resources[i].key(owner)); l.entries[i] == nil {
			group.Go(func() error { return l.await(ctx, i, owner) })
		}
	}
	if err := group.Wait(); err != nil {
		l.Release()
		return nil, err
	}
	l.took = time.Since(began)
	return l, nil
}

func (l *Lease) await(ctx context.Context, i int, owner Owner) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.entries[i], l.fetched[i] = l.cache.take(ctx, &l.resources[i], owner)
	select {
	case <-l.entries[i].done:
		return l.entries[i].err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release gives the copies back, and cancels the downloads that nobody else waits for.
func (l *Lease) Release() { l.cache.release(l.entries) }

// Counters returns the value of LOCALIZATION_COUNTERS: bytes fetched and cached, files fetched and cached, and ms.
func (l *Lease) Counters() string {
	var fetchedBytes, cachedBytes, fetched, cached int64
	for i, e := range l.entries {
		if l.fetched[i] {
			fetchedBytes, fetched = fetchedBytes+e.stored.bytes, fetched+1
		} else {
			cachedBytes, cached = cachedBytes+e.stored.bytes, cached+1
		}
	}
	return fmt.Sprintf("%d,%d,%d,%d,%d", fetchedBytes, cachedBytes, fetched, cached, l.took.Milliseconds())
}

// Link gives each resource its name in a working folder. A name cannot lead through another
// resource's link into the cache, because os.Root follows no link that leaves the folder.
func (l *Lease) Link(workDir string) error {
	if len(l.resources) == 0 {
		return nil
	}
	root, err := os.OpenRoot(workDir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, wildcards := range []bool{false, true} { // names that are given outright come first
		for i, r := range l.resources {
			if (path.Base(r.Link) == wildcard) != wildcards {
				continue
			}
			if err := link(root, path.Clean(r.Link), l.entries[i].stored.path); err != nil {
				return fmt.Errorf("link %s as %.200q: %w", r.name(), r.Link, err)
			}
		}
	}
	return nil
}

func link(root *os.Root, name, target string) error {
	if path.Base(name) == wildcard {
		return linkEach(root, target)
	}
	if parent := path.Dir(name); parent != "." {
		if err := root.MkdirAll(parent, 0o750); err != nil {
			return err
		}
	}
	return root.Symlink(target, name)
}

func linkEach(root *os.Root, folder string) error {
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := root.Symlink(filepath.Join(folder, file.Name()), file.Name()); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}
