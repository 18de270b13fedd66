// Package local is this machine's file system, behind the interface of package dfs. It has no state.
package local

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// FS follows symbolic links, as Hadoop's local file system does.
type FS struct{}

// Stat describes a file or folder.
func (FS) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Open reads a regular file. A pipe or a device is refused, because reading one may never end.
func (FS) Open(path string) (io.ReadCloser, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// ReadDir describes what a folder holds.
func (FS) ReadDir(path string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	infos := make([]fs.FileInfo, len(entries))
	for i, entry := range entries {
		if infos[i], err = os.Stat(filepath.Join(path, entry.Name())); err != nil {
			return nil, err
		}
	}
	return infos, nil
}

// Create makes a new file.
func (FS) Create(path string, perm fs.FileMode) (io.WriteCloser, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// MkdirAll makes a folder and its parents.
func (FS) MkdirAll(path string, perm fs.FileMode) error { return os.MkdirAll(path, perm) }

// RemoveAll removes a file or a tree, if it exists.
func (FS) RemoveAll(path string) error { return os.RemoveAll(path) }

// Close has nothing to release.
func (FS) Close() error { return nil }
