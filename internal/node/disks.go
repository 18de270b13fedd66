package node

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"bobbin/internal/config"
	"bobbin/internal/model"
	"bobbin/internal/node/localize"
)

// The layout of a local folder is YARN's, with one folder of bobbin's own.
const (
	userCache = "usercache"
	appCache  = "appcache"
	fileCache = "filecache"
	ownFolder = ".bobbin" // holds the lock, and whatever is waiting to be removed
	lockFile  = "lock"

	privateFolder = 0o710
)

var errTaken = errors.New("another NodeManager is using it")

// disks are the node's local folders, each locked against a second node.
type disks struct {
	roots []string
	locks []*os.File
	turn  atomic.Uint32
}

func claimDisks(folders config.Folders, log *slog.Logger) (*disks, error) {
	d := &disks{}
	var err error
	if d.roots, err = usable(folders, log, d.lock); err != nil {
		d.release()
		return nil, err
	}
	return d, nil
}

// usable returns the folders that can be made and that pass the check. A node goes on without a bad
// disk, but not without any, and not beside another node.
func usable(folders config.Folders, log *slog.Logger, check func(path string) error) ([]string, error) {
	var good []string
	var faults []error
	for _, path := range folders.Paths {
		err := os.MkdirAll(path, 0o755)
		if err == nil {
			err = check(path)
		}
		switch {
		case errors.Is(err, errTaken):
			return nil, fmt.Errorf("%s: %s: %w; give each node folders of its own", folders.Setting, path, err)
		case err != nil:
			faults = append(faults, err)
		default:
			good = append(good, path)
		}
	}
	if len(good) == 0 {
		return nil, fmt.Errorf("%s: %w; name a folder that this user can write to", folders.Setting, errors.Join(faults...))
	}
	for _, err := range faults {
		log.Warn("going on without a folder", "setting", folders.Setting, "error", err)
	}
	return good, nil
}

func writable(dir string) error {
	probe, err := os.CreateTemp(dir, ownFolder)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// lock holds a folder until release, or until the daemon dies: containers do not inherit the lock.
func (d *disks) lock(root string) error {
	if err := os.MkdirAll(filepath.Join(root, ownFolder), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(root, ownFolder, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	d.locks = append(d.locks, file)
	switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return errTaken
	case err != nil:
		return fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	return os.MkdirAll(filepath.Join(root, userCache), 0o755)
}

func (d *disks) release() {
	for _, file := range d.locks {
		// Closing alone would leave the lock to any child that is between fork and exec.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}
}

func userDir(root, user string) string { return filepath.Join(root, userCache, user) }

func appDir(root, user string, app model.AppID) string {
	return filepath.Join(userDir(root, user), appCache, app.String())
}

func (d *disks) onEach(path func(root string) string) []string {
	paths := make([]string, len(d.roots))
	for i, root := range d.roots {
		paths[i] = path(root)
	}
	return paths
}

func (d *disks) userDirs(user string) []string {
	return d.onEach(func(root string) string { return userDir(root, user) })
}

func (d *disks) appDirs(user string, app model.AppID) []string {
	return d.onEach(func(root string) string { return appDir(root, user, app) })
}

func (d *disks) workDir(user string, id model.ContainerID, turn int) string {
	return filepath.Join(appDir(d.roots[turn%len(d.roots)], user, id.Attempt.App), id.String())
}

// makeFolders makes the application's folder on every disk, and a container's working folder.
func (d *disks) makeFolders(user string, app model.AppID, workDir string) error {
	for _, dir := range d.appDirs(user, app) {
		if err := os.MkdirAll(dir, privateFolder); err != nil {
			return err
		}
	}
	return os.Mkdir(workDir, privateFolder)
}

// cacheFolder takes the disks in turn.
func (d *disks) cacheFolder(visibility localize.Visibility, owner localize.Owner) string {
	root := d.roots[int(d.turn.Add(1)%uint32(len(d.roots)))]
	switch visibility {
	case localize.Public:
		return filepath.Join(root, fileCache)
	case localize.Private:
		return filepath.Join(userDir(root, owner.User), fileCache)
	default:
		return filepath.Join(appDir(root, owner.User, owner.App), fileCache)
	}
}
