package conf

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// The limits hold for one file together with all that it includes.
const (
	maxFileBytes    = 32 << 20
	maxIncludes     = 1000
	maxIncludeDepth = 16
)

// Load reads the named files of dir in turn; later values win. Absent files are skipped.
func Load(dir string, files ...string) (*Config, error) {
	c := New()
	for _, name := range files {
		l := loader{config: c, rootName: "configuration", dir: dir, bytesLeft: maxFileBytes}
		path := filepath.Join(dir, name)
		if !exists(path) {
			continue
		}
		if err := l.load(path); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// exists is true of a dangling link too, so that one is reported rather than taken for no file.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// loader reads one file and those that it includes.
type loader struct {
	config    *Config  // takes the properties, unless
	within    *Element // the document is read as a tree: this takes the next element
	elements  int
	rootName  string
	dir       string
	open      []string // the chain of files being read
	includes  int
	bytesLeft int64
}

func (l *loader) load(path string) error {
	data, err := l.read(path)
	if err != nil {
		return err
	}
	l.open = append(l.open, path)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	return l.parse(path, data)
}

// readFile stops one byte past the limit.
func readFile(path string, limit int64) ([]byte, error) {
	// Opening a pipe would block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; put one there", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; the user %s must be able to read it", err, account().Username)
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit+1))
}

func (l *loader) read(path string) ([]byte, error) {
	data, err := readFile(path, l.bytesLeft)
	if err != nil {
		return nil, err
	}
	if l.bytesLeft -= int64(len(data)); l.bytesLeft < 0 {
		return nil, fmt.Errorf("%s: a file and its includes may hold %d MiB at most; remove what is not needed", path, maxFileBytes>>20)
	}
	return data, nil
}

// include reads the file that href names, and reports whether there is one.
func (l *loader) include(at place, href string) (found bool, err error) {
	path, err := l.locate(at, href)
	if err != nil || path == "" {
		return false, err
	}
	switch l.includes++; {
	case slices.Contains(l.open, path):
		return false, fmt.Errorf("%s: %s includes itself; remove this include", at, path)
	case len(l.open) > maxIncludeDepth:
		return false, fmt.Errorf("%s: includes are nested more than %d deep; include %s from higher up", at, maxIncludeDepth, href)
	case l.includes > maxIncludes:
		return false, fmt.Errorf("%s: more than %d includes; join some of the files", at, maxIncludes)
	}
	if err := l.load(path); err != nil {
		return false, fmt.Errorf("%w (included from %s)", err, at)
	}
	return true, nil
}

// locate returns "" for a file that is not there. Hadoop looks on the class path, which holds
// the configuration folder, before it looks beside the including file.
func (l *loader) locate(at place, href string) (string, error) {
	if u, err := url.Parse(href); err == nil && u.Scheme != "" {
		if u.Scheme != "file" || (u.Host != "" && u.Host != "localhost") {
			return "", fmt.Errorf("%s: %s is not a local file; copy it into %s and include it by name", at, href, l.dir)
		}
		href = u.Path + u.Opaque
	}
	if href == "" {
		return "", fmt.Errorf(`%s: the include names no file; add href="FILE"`, at)
	}
	candidates := []string{filepath.Join(l.dir, href), filepath.Join(filepath.Dir(at.file), href)}
	if filepath.IsAbs(href) {
		candidates = []string{filepath.Clean(href)}
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	return "", nil
}
