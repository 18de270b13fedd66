package localize

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxNameBytes = 4096
	chunkBytes   = 4 << 20 // copied between two looks at the limit and at cancellation
	blockBytes   = 4096    // what an entry is taken to cost on disk beside its content
)

// target is the folder that a copy is written into. Everything goes through os.Root, so that no name
// and no link, symbolic or hard, reaches outside it.
type target struct {
	cancelled func() error
	limits    Limits
	public    bool

	root    *os.Root
	folders map[string]bool // made so far
	entries int
	bytes   int64
}

func folderMode(public bool) fs.FileMode {
	if public {
		return 0o755
	}
	return 0o700
}

// within runs fill with the target set to dir.
func (t *target) within(dir string, fill func() error) error {
	err := os.Mkdir(dir, folderMode(t.public))
	if err != nil && !os.IsExist(err) {
		return err
	}
	if t.root, err = os.OpenRoot(dir); err != nil {
		return err
	}
	t.folders = map[string]bool{".": true}
	return errors.Join(fill(), t.root.Close())
}

func (t *target) onDisk() int64 { return t.bytes + int64(t.entries+1)*blockBytes }

// local cleans an entry's name. Like tar, it takes an absolute name to start at the folder.
func local(name string) (string, error) {
	clean := path.Clean(strings.TrimLeft(name, "/"))
	switch {
	case !filepath.IsLocal(clean):
		return "", fmt.Errorf("the entry %.200q would lie outside the archive's folder", name)
	case len(clean) > maxNameBytes:
		return "", fmt.Errorf("the name of the entry %.200q is longer than %d bytes", name, maxNameBytes)
	}
	return clean, nil
}

// admit counts an entry, and makes the folders above it.
func (t *target) admit(name string) error {
	if t.entries++; t.entries > t.limits.Entries {
		return fmt.Errorf("it holds more than %d entries, which is the limit for one resource", t.limits.Entries)
	}
	if err := t.cancelled(); err != nil {
		return err
	}
	return t.folder(path.Dir(name))
}

func (t *target) folder(name string) error {
	name, err := local(name)
	if err != nil || t.folders[name] {
		return err
	}
	if err := t.admit(name); err != nil {
		return err
	}
	t.folders[name] = true
	if err := t.root.Mkdir(name, folderMode(t.public)); !os.IsExist(err) {
		return err
	}
	return nil
}

// create makes an entry. A later entry replaces an earlier one of its name, and is never written through it.
func (t *target) create(name string, makeEntry func(name string) error) error {
	name, err := local(name)
	if err != nil {
		return err
	}
	if err := t.admit(name); err != nil {
		return err
	}
	if err := makeEntry(name); !os.IsExist(err) {
		return err
	}
	if err := t.root.Remove(name); err != nil {
		return err
	}
	return makeEntry(name)
}

func (t *target) file(name string, content io.Reader) error {
	return t.fileAsOf(name, content, time.Time{})
}

// fileAsOf writes a file with a modification time, on which Python's compiled files depend.
// As in YARN, every file is executable and none is writable.
func (t *target) fileAsOf(name string, content io.Reader, modified time.Time) error {
	return t.create(name, func(name string) error {
		file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, folderMode(t.public)&^0o200)
		if err != nil {
			return err
		}
		if err := errors.Join(t.copy(file, content), file.Close()); err != nil || modified.IsZero() {
			return err
		}
		return t.root.Chtimes(name, modified, modified)
	})
}

// symlink allows any destination: a packed Python environment points at the machine's interpreter.
func (t *target) symlink(name, destination string) error {
	return t.create(name, func(name string) error { return t.root.Symlink(destination, name) })
}

func (t *target) hardLink(name, original string) error {
	original, err := local(original)
	if err != nil {
		return err
	}
	return t.create(name, func(name string) error { return t.root.Link(original, name) })
}

// copy goes by the bytes that arrive, never by a size that the source declares.
func (t *target) copy(to io.Writer, from io.Reader) error {
	for {
		want := min(chunkBytes, t.limits.Bytes-t.bytes+1)
		n, err := io.Copy(to, io.LimitReader(from, want))
		if t.bytes += n; t.bytes > t.limits.Bytes {
			return fmt.Errorf("it takes more than %d MB, which is the limit for one resource", t.limits.Bytes>>20)
		}
		if err != nil || n < want {
			return err
		}
		if err := t.cancelled(); err != nil {
			return err
		}
	}
}
