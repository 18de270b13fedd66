package localize

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/internal/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

var alice = Owner{App: model.AppID{Cluster: 1, Seq: 1}, User: "alice"}

type fixture struct {
	*Cache
	t            *testing.T
	dir, sources string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), sources: t.TempDir()}
	f.Cache = New(Config{
		Folder:   func(Visibility, Owner) string { return f.dir },
		Discard:  func(path string) { check(os.RemoveAll(path)) },
		Parallel: 4, TargetBytes: 1 << 30, Limits: Limits{Entries: 100, Bytes: 1 << 20},
	})
	t.Cleanup(f.Wait)
	return f
}

func resourceAt(path string, kind Kind) Resource {
	return Resource{Link: "link", Source: url.URL{Scheme: "file", Path: path}, Modified: model.TimeOf(must(os.Stat(path)).ModTime()), Kind: kind}
}

func (f *fixture) source(name, content string, kind Kind) Resource {
	path := filepath.Join(f.sources, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), 0o644))
	return resourceAt(path, kind)
}

// localize returns a working folder with the resources linked into it.
func (f *fixture) localize(resources ...Resource) (string, error) {
	lease, err := f.Acquire(f.t.Context(), alice, resources)
	if err != nil {
		return "", err
	}
	defer lease.Release()
	work := f.t.TempDir()
	return work, lease.Link(work)
}

func (f *fixture) refuses(want string, resources ...Resource) {
	f.t.Helper()
	if _, err := f.localize(resources...); err == nil || !strings.Contains(err.Error(), want) {
		f.t.Errorf("got %v, want %q", err, want)
	}
}

func (f *fixture) copies() int { f.Wait(); return len(must(os.ReadDir(f.dir))) }

func holds(t *testing.T, work string, files map[string]string) {
	t.Helper()
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(work, name)); err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestFilesAndFolders(t *testing.T) {
	f := newFixture(t)
	file, kept := f.source("a b.txt", "plain", Archive), f.source("x.zip", "not unpacked", File)
	file.Link, kept.Link = "sub/name", "one.jar"
	f.source("lib/one.jar", "1", File)
	f.source("lib/deep/two.jar", "2", File)
	tree, each := resourceAt(f.sources+"/lib", File), resourceAt(f.sources+"/lib", File)
	each.Link = "libjars/*"
	work := must(f.localize(each, file, kept, tree))
	holds(t, work, map[string]string{"sub/name": "plain", "link/one.jar": "1", "link/deep/two.jar": "2", "deep/two.jar": "2", "one.jar": "not unpacked"})
	if mode := must(os.Stat(work + "/sub/name")).Mode(); mode != 0o500 {
		t.Errorf("a private file has the mode %v", mode)
	}
}

func TestBadSources(t *testing.T) {
	f := newFixture(t)
	stale, missing, hidden := f.source("stale.txt", "x", File), f.source("missing", "x", File), f.source("closed/file", "x", File)
	stale.Modified--
	f.refuses("stale.txt: it changed on src filesystem", stale)
	check(os.Remove(missing.Source.Path))
	f.refuses("no such file", missing)
	check(os.Chmod(f.sources+"/closed", 0o700))
	hidden.Visibility = Public
	f.refuses("others may not read "+f.sources+"/closed;", hidden)
	if f.copies() != 0 {
		t.Error("a failure left a folder behind")
	}

	again := f.source("missing", "back", File)
	check(os.Chtimes(again.Source.Path, time.UnixMilli(int64(missing.Modified)), time.UnixMilli(int64(missing.Modified))))
	holds(t, must(f.localize(missing)), map[string]string{"link": "back"})
}

func TestLinksStayInsideTheWorkingFolder(t *testing.T) {
	f := newFixture(t)
	r := f.source("lib/file", "x", File)
	for _, r.Link = range []string{"../out", "/abs", "", ".", "a/../../out"} {
		f.refuses("not a path inside", r)
	}
	folder := resourceAt(f.sources+"/lib", File)
	r.Link = "link/planted"
	f.refuses(`"link/planted"`, folder, r)
	if planted := must(filepath.Glob(f.dir + "/*/lib/planted")); planted != nil {
		t.Errorf("a link was written into the cache: %v", planted)
	}
}

func TestWhoSharesACopy(t *testing.T) {
	otherApp, bob := Owner{App: model.AppID{Cluster: 1, Seq: 2}, User: "alice"}, Owner{App: model.AppID{Cluster: 1, Seq: 3}, User: "bob"}
	for visibility, want := range map[Visibility]int{Application: 3, Private: 2, Public: 1} {
		f := newFixture(t)
		r := f.source("file", "x", File)
		if r.Visibility = visibility; visibility == Public {
			r = resourceAt("/etc/passwd", File) // a temporary folder is closed to others
			r.Visibility = Public
		}
		var containers sync.WaitGroup
		for i := range 30 {
			containers.Go(func() { must(f.Acquire(t.Context(), []Owner{alice, otherApp, bob}[i%3], []Resource{r})).Release() })
		}
		containers.Wait()
		if got := f.Stats(); f.copies() != want || got.Misses != int64(want) || got.Hits != int64(30-want) {
			t.Errorf("visibility %d: %d copies and %+v, want %d copies", visibility, f.copies(), got, want)
		}
		f.DropApp(alice.App)
		if visibility == Application && len(f.entries) != 2 {
			t.Errorf("%d copies are known after one application's end", len(f.entries))
		}
	}
}

func TestUnusedCopiesAreEvictedOldestFirst(t *testing.T) {
	f := newFixture(t)
	f.config.TargetBytes = 350_000
	acquire := func(name string) *Lease {
		r := f.source(name, strings.Repeat("x", 100_000), File)
		r.Visibility = Private
		return must(f.Acquire(t.Context(), alice, []Resource{r}))
	}
	defer acquire("held").Release()
	for _, name := range []string{"old", "recent", "new"} {
		acquire(name).Release()
	}
	for name, want := range map[string]int{"held": 1, "old": 0, "recent": 1, "new": 1} {
		if got := len(must(filepath.Glob(f.dir + "/*/" + name))); got != want {
			t.Errorf("%d copies of %s, want %d", got, name, want)
		}
	}
}

func TestADownloadEndsWithItsLastContainer(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	check(silent.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute)))
	f := newFixture(t)
	r := Resource{Link: "link", Source: url.URL{Scheme: "hdfs", Host: silent.Addr().String(), Path: "/file"}}

	first, stopFirst := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() { _, err := f.Acquire(first, alice, []Resource{r}); failed <- err }()
	defer must(silent.Accept()).Close()
	second, _ := f.take(t.Context(), &r, alice)
	stopFirst()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Errorf("the stopped container got %v", err)
	}
	select {
	case <-second.done:
		t.Errorf("the download ended with its first container: %v", second.err)
	default:
	}
	f.release([]*entry{second})
	if f.copies() != 0 || len(f.entries) != 0 {
		t.Error("the cancelled download left something behind")
	}
}
