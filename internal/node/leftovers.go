package node

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/model"
)

const trashPrefix = "trash-"

// clearLeftovers deals with what an earlier run left. It goes by the names that a node gives its
// folders, and follows no link, so that anything else on the same disks is left alone.
func (n *Node) clearLeftovers() {
	var workDirs []string
	stale := map[string][]string{}
	for _, root := range n.disks.roots {
		stale[root] = subfolders(root, is(fileCache), isNumber)
		stale[root] = append(stale[root], subfolders(root, is(userCache), anyName, is(fileCache), isNumber)...)
		for _, app := range subfolders(root, is(userCache), anyName, is(appCache), isApp) {
			stale[root] = append(stale[root], app)
			workDirs = append(workDirs, subfolders(app, isContainer)...)
		}
	}
	if found, err := n.runner.KillLeftovers(workDirs); err != nil {
		n.log.Error("processes of an earlier run may have survived", "error", err)
	} else if found > 0 {
		n.log.Warn("killed the processes that an earlier run left", "count", found)
	}
	for _, root := range n.disks.roots {
		if err := setAside(root, stale[root]); err != nil {
			n.log.Warn("cannot set aside the folders of an earlier run", "error", err)
		}
		isTrash := func(name string) bool { return strings.HasPrefix(name, trashPrefix) }
		n.janitor.remove(0, subfolders(root, is(ownFolder), isTrash)...)
	}
	for _, root := range n.logs {
		for _, app := range subfolders(root, isApp) {
			n.janitor.remove(n.config.LogRetention-time.Since(lastWritten(app)), app)
		}
	}
}

// setAside frees the folders' names at once; removing a large cache may take minutes.
func setAside(root string, folders []string) error {
	if len(folders) == 0 {
		return nil
	}
	trash, err := os.MkdirTemp(filepath.Join(root, ownFolder), trashPrefix)
	if err != nil {
		return err
	}
	for i, folder := range folders {
		if os.Rename(folder, filepath.Join(trash, strconv.Itoa(i))) == nil {
			continue
		}
		if err := removeTree(folder); err != nil {
			return err
		}
	}
	return nil
}

// lastWritten stands in for the time at which an application ended, which nothing recorded.
func lastWritten(appLogs string) time.Time {
	var last time.Time
	note := func(info os.FileInfo, err error) {
		if err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	note(os.Lstat(appLogs))
	for _, container := range subfolders(appLogs, isContainer) {
		files, _ := os.ReadDir(container) // what cannot be read says nothing about the time
		for _, file := range files {
			note(file.Info())
		}
	}
	return last
}

// subfolders returns the folders below dir whose names pass the tests, one test for each level.
func subfolders(dir string, levels ...func(name string) bool) []string {
	if len(levels) == 0 {
		return []string{dir}
	}
	var found []string
	entries, _ := os.ReadDir(dir) // the node can read every folder that it made
	for _, entry := range entries {
		if entry.IsDir() && levels[0](entry.Name()) {
			found = append(found, subfolders(filepath.Join(dir, entry.Name()), levels[1:]...)...)
		}
	}
	return found
}

func is(want string) func(string) bool { return func(name string) bool { return name == want } }

func anyName(string) bool { return true }

func isNumber(name string) bool {
	_, err := strconv.ParseUint(name, 10, 64)
	return err == nil
}

func isApp(name string) bool {
	id, err := model.ParseAppID(name)
	return err == nil && id.String() == name
}

func isContainer(name string) bool {
	_, err := model.ParseContainerID(name)
	return err == nil
}
