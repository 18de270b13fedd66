// Package logs places containers' logs on the node's disks and reads them back. A container controls
// its own log folder, so reading follows no link at any level. The package keeps no state but the files.
package logs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"bobbin/internal/model"
)

// maxListed is how many entries of a log folder are looked at.
const maxListed = 10_000

// ErrNotALog refuses a name that leads to anything but a plain file of the container's own.
var ErrNotALog = errors.New("not a plain file in the container's log folder")

// Dirs are the node's log folders. Each container has all of its logs under one of them.
type Dirs []string

// File describes one log.
type File struct {
	Name string
	Size int64
}

// Make creates a container's log folder on the disk whose turn it is.
func (d Dirs) Make(id model.ContainerID, turn int) (string, error) {
	dir := filepath.Join(d[turn%len(d)], id.Attempt.App.String(), id.String())
	return dir, os.MkdirAll(dir, 0o710)
}

// OfApp returns the folders in which an application's logs may lie.
func (d Dirs) OfApp(app model.AppID) []string {
	dirs := make([]string, len(d))
	for i, root := range d {
		dirs[i] = filepath.Join(root, app.String())
	}
	return dirs
}

// Has reports whether a container has a log folder here.
func (d Dirs) Has(id model.ContainerID) bool {
	folder, err := d.folder(id)
	return err == nil && folder.Close() == nil
}

// List returns a container's logs by name. Without a log folder the error is fs.ErrNotExist.
func (d Dirs) List(id model.ContainerID) ([]File, error) {
	folder, err := d.folder(id)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(maxListed)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.Sort(names)
	var files []File
	for _, name := range names {
		var stat unix.Stat_t
		if unix.Fstatat(int(folder.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && isLog(&stat) {
			files = append(files, File{name, stat.Size})
		}
	}
	return files, nil
}

// Open opens one log. The error is fs.ErrNotExist if it is not there, or not yet.
func (d Dirs) Open(id model.ContainerID, name string) (*os.File, error) {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
		return nil, fmt.Errorf("%.80q is %w", name, ErrNotALog)
	}
	folder, err := d.folder(id)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	file, err := openIn(folder, name, unix.O_NONBLOCK) // opening a pipe would wait for a writer
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil || !isLog(&stat) {
		return nil, errors.Join(fmt.Errorf("%.80q is %w", name, ErrNotALog), err, file.Close())
	}
	return file, nil
}

// Tail returns the end of a log, at most limit bytes of it.
func (d Dirs) Tail(id model.ContainerID, name string, limit int64) ([]byte, error) {
	file, err := d.Open(id, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(0, size-limit), limit))
}

// isLog is false for a file with a second name, which may be a hard link to something outside.
func isLog(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Nlink <= 1 }

func (d Dirs) folder(id model.ContainerID) (*os.File, error) {
	for _, app := range d.OfApp(id.Attempt.App) {
		parent, err := os.OpenFile(app, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		folder, err := openIn(parent, id.String(), unix.O_DIRECTORY)
		_ = parent.Close()
		if err == nil {
			return folder, nil
		}
	}
	return nil, fmt.Errorf("the logs of %v: %w", id, fs.ErrNotExist)
}

func openIn(folder *os.File, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(folder.Fd()), name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	switch {
	case errors.Is(err, unix.ELOOP):
		return nil, fmt.Errorf("%.80q is %w", name, ErrNotALog)
	case err != nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}
