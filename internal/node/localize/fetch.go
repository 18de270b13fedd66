package localize

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"bobbin/internal/dfs"
	"bobbin/internal/model"
)

// stored is a copy on disk.
type stored struct {
	folder string // holds this copy and nothing else
	path   string // what containers link to
	bytes  int64
}

// fetch makes a copy. After a failure, the result still names the folder if one was made.
func (c *Cache) fetch(ctx context.Context, r *Resource, owner Owner) (stored, error) {
	source := path.Clean(r.Source.Path)
	if !path.IsAbs(source) || source == "/" {
		return stored{}, errors.New("the source must be the absolute path of a file or folder")
	}
	from, err := c.config.Site.Open(ctx, &r.Source, owner.User, owner.Credentials)
	if err != nil {
		return stored{}, err
	}
	defer from.Close()
	info, err := verify(from, source, r)
	if err != nil {
		return stored{}, err
	}

	folder, err := c.newFolder(r.Visibility, owner)
	if err != nil {
		return stored{}, err
	}
	result := stored{folder: folder, path: filepath.Join(folder, path.Base(source))}
	to := &target{cancelled: ctx.Err, limits: c.config.Limits, public: r.Visibility == Public}
	switch format := formatOf(source); {
	case info.IsDir():
		err = to.within(result.path, func() error { return copyTree(from, source, to, ".") })
	case r.Kind == File || format == plain:
		err = to.within(folder, func() error { return copyFile(from, source, to, path.Base(source)) })
	default:
		err = to.within(result.path, func() error { return unpack(from, source, r, to) })
	}
	result.bytes = to.onDisk()
	return result, err
}

// verify makes the checks of Hadoop's FSDownload.
func verify(from dfs.FS, source string, r *Resource) (fs.FileInfo, error) {
	info, err := from.Stat(source)
	if err != nil {
		return nil, err
	}
	if modified := model.TimeOf(info.ModTime()); modified != r.Modified {
		return nil, fmt.Errorf("it changed on src filesystem (expected %d, was %d); submit again, and leave it alone while the application runs", r.Modified, modified)
	}
	if r.Visibility != Public {
		return info, nil
	}
	const others, search = 0o004, 0o001
	notPublic := func(at string) error {
		return fmt.Errorf("it is not publicly accessible, because others may not read %s; open that to them, or make the resource PRIVATE", at)
	}
	if info.Mode()&others == 0 || info.IsDir() && info.Mode()&search == 0 {
		return nil, notPublic(source)
	}
	for parent := source; parent != "/"; {
		parent = path.Dir(parent)
		above, err := from.Stat(parent)
		if err != nil {
			return nil, err
		}
		if above.Mode()&search == 0 {
			return nil, notPublic(parent)
		}
	}
	return info, nil
}

// newFolder never makes the cache's parents, so a late download cannot revive an application's folder.
func (c *Cache) newFolder(visibility Visibility, owner Owner) (string, error) {
	cache, mode := c.config.Folder(visibility, owner), folderMode(visibility == Public)
	if err := os.Mkdir(cache, mode); err != nil && !os.IsExist(err) {
		return "", err
	}
	for {
		folder := filepath.Join(cache, strconv.FormatInt(c.lastName.Add(1), 10))
		if err := os.Mkdir(folder, mode); !os.IsExist(err) {
			return folder, err
		}
	}
}

func copyFile(from dfs.FS, source string, to *target, name string) error {
	file, err := from.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return to.file(name, file)
}

func copyTree(from dfs.FS, source string, to *target, name string) error {
	if err := to.folder(name); err != nil {
		return err
	}
	children, err := from.ReadDir(source)
	if err != nil {
		return err
	}
	for _, child := range children {
		copyChild := copyFile
		if child.IsDir() {
			copyChild = copyTree
		}
		if err := copyChild(from, path.Join(source, child.Name()), to, path.Join(name, child.Name())); err != nil {
			return err
		}
	}
	return nil
}
