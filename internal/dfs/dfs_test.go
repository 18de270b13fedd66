package dfs

import (
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

type settings map[string]string

func (s settings) String(key, fallback string) string {
	if value, ok := s[key]; ok {
		return value
	}
	return fallback
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestQualify(t *testing.T) {
	for _, c := range []struct{ home, in, want string }{
		{"", "/a", "file:///a"},
		{"hdfs://ns", "/a", "hdfs://ns/a"},
		{"hdfs://ns", "hdfs:///a", "hdfs://ns/a"},
		{"hdfs://ns", "hdfs://other:9000/a", "hdfs://other:9000/a"},
		{"hdfs://ns", "file:///a", "file:///a"},
		{"s3a://bucket", "hdfs:///a", "hdfs:///a"},
	} {
		got := must(ReadSite(settings{"fs.defaultFS": c.home}).Qualify(must(url.Parse(c.in))))
		if got.String() != c.want {
			t.Errorf("%s under %q is %s, want %s", c.in, c.home, got, c.want)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	site := ReadSite(settings{"dfs.nameservices": "empty"})
	for in, want := range map[string]string{
		"oss://bucket/a": `"oss:" is not supported`,
		"file://other/a": "cannot name the host",
		"hdfs:///a":      "fs.defaultFS",
		"hdfs://empty/a": "dfs.ha.namenodes.empty",
	} {
		if _, err := site.Open(t.Context(), must(url.Parse(in)), "alice", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("opening %s: %v, want %q", in, err, want)
		}
	}
}

func TestLocalFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	files := must(Site{}.Open(t.Context(), &url.URL{Path: dir}, "alice", nil))
	defer files.Close()
	if err := files.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	out := must(files.Create(dir+"/f", 0o600))
	must(io.WriteString(out, "text"))
	out.Close()
	if _, err := files.Create(dir+"/f", 0o600); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again: %v", err)
	}
	in := must(files.Open(dir + "/f"))
	defer in.Close()
	if text, list := must(io.ReadAll(in)), must(files.ReadDir(dir)); string(text) != "text" || len(list) != 1 || list[0].Size() != 4 {
		t.Errorf("read %q, listed %v", text, list)
	}
	if err := syscall.Mkfifo(dir+"/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := files.Open(dir + "/pipe"); err == nil {
		t.Error("a pipe was opened")
	}
	if err := files.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if _, err := files.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after removal: %v", err)
	}
}
