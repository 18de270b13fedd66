// Package dfs is one small interface over the file systems that hold an application's files:
// file: and hdfs:. It owns no state. A Site may be shared; an FS belongs to one goroutine.
package dfs

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"bobbin/internal/dfs/hdfs"
	"bobbin/internal/dfs/local"
)

// FS is a file system. Paths are absolute and use slashes. A missing file is fs.ErrNotExist.
type FS interface {
	Stat(path string) (fs.FileInfo, error)
	Open(path string) (io.ReadCloser, error)
	ReadDir(path string) ([]fs.FileInfo, error)
	// Create makes a file that does not exist yet. It is complete only if Close succeeds.
	Create(path string, perm fs.FileMode) (io.WriteCloser, error)
	MkdirAll(path string, perm fs.FileMode) error
	RemoveAll(path string) error
	Close() error
}

// Settings is the site's Hadoop configuration.
type Settings interface {
	String(key, fallback string) string
}

// Site is what a site's configuration says about its file systems. The zero value reaches file:,
// and HDFS by host and port.
type Site struct {
	defaultFS string
	hdfs      hdfs.Site
}

// ReadSite copies what it needs from the settings.
func ReadSite(settings Settings) Site {
	return Site{
		defaultFS: strings.TrimSpace(settings.String("fs.defaultFS", "")),
		hdfs:      hdfs.ReadSite(settings.String),
	}
}

// Qualify gives a URL the scheme and authority of fs.defaultFS where it lacks its own, as Hadoop's
// Path.makeQualified does.
func (s Site) Qualify(u *url.URL) (*url.URL, error) {
	full := *u
	if u.Scheme != "" && (u.Host != "" || u.Scheme == "file") {
		return &full, nil
	}
	home := &url.URL{Scheme: "file"}
	if s.defaultFS != "" {
		var err error
		if home, err = url.Parse(s.defaultFS); err != nil || home.Scheme == "" {
			return nil, fmt.Errorf("fs.defaultFS is %q; set it to a URL such as hdfs://namenode:8020 or file:///", s.defaultFS)
		}
	}
	if u.Scheme == "" || u.Scheme == home.Scheme {
		full.Scheme, full.Host = home.Scheme, home.Host
	}
	return &full, nil
}

// Open connects, as user, to the file system that holds u. Credentials are in the format of Hadoop's
// token file, and may be empty. Calls that wait on the network fail once ctx ends.
func (s Site) Open(ctx context.Context, u *url.URL, user string, credentials []byte) (FS, error) {
	u, err := s.Qualify(u)
	if err != nil {
		return nil, err
	}
	switch strings.ToLower(u.Scheme) {
	case "file":
		if u.Host != "" && u.Host != "localhost" {
			return nil, fmt.Errorf("a file: URL cannot name the host %q; write file:///path", u.Host)
		}
		return local.FS{}, nil
	case "hdfs":
		remote, err := s.hdfs.Dial(ctx, u.Host, user, credentials)
		if err != nil {
			return nil, err
		}
		return remote, nil
	}
	return nil, fmt.Errorf("the file system %q is not supported; put the file on hdfs: or file: instead", u.Scheme+":")
}
