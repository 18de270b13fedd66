// Package config turns a site's Hadoop configuration folder into the plain values that the
// daemons run on, with YARN's keys and defaults. A setting is honoured, refused, or named in a
// warning; each error gives file, line, key and remedy.
//
// A Site holds the files of properties as they were when it was loaded; those that the properties
// name, and bobbin.yaml, are read when the ResourceManager's settings are asked for. Its methods may
// be called concurrently, as may those of Topology and Groups, which each keep a cache.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/hadoop/sasl"
)

const (
	capacityFile = "capacity-scheduler.xml"
	// maxReported keeps a generated file with one mistake on every line from filling the terminal.
	maxReported = 50
)

var siteFiles = []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml", "resource-types.xml", "node-resources.xml"}

// Site is a configuration folder. One made in memory needs only Conf.
type Site struct {
	Dir      string
	Conf     *conf.Config // core-site.xml, hdfs-site.xml, yarn-site.xml, resource-types.xml and node-resources.xml
	Capacity *conf.Config // capacity-scheduler.xml, or nil

	// capacityErr is kept for the ResourceManager: a broken queue file must not stop nodes and clients.
	capacityErr error
}

// LoadSite reads dir, or if that is empty the folder that HADOOP_CONF_DIR or else YARN_CONF_DIR names.
func LoadSite(dir string) (*Site, error) {
	dir = cmp.Or(dir, os.Getenv("HADOOP_CONF_DIR"), os.Getenv("YARN_CONF_DIR"))
	const remedy = "give --conf DIR, or set HADOOP_CONF_DIR, to the folder that holds yarn-site.xml"
	if dir == "" {
		return nil, errors.New("no configuration folder; " + remedy)
	}
	switch info, err := os.Stat(dir); {
	case err != nil:
		return nil, fmt.Errorf("configuration folder: %w; %s", err, remedy)
	case !info.IsDir():
		return nil, fmt.Errorf("%s is not a folder; %s", dir, remedy)
	}
	c, err := conf.Load(dir, siteFiles...)
	if err != nil {
		return nil, err
	}
	site := &Site{Dir: dir, Conf: c}
	site.Capacity, site.capacityErr = conf.Load(dir, capacityFile)
	return site, nil
}

// file returns the local file that key names. A relative name is in the folder. So is a file that is not where
// the key says, if the folder has one of that name: a copy of a site's folder is then read as the original is.
func (s *Site) file(c *conf.Config, key, def string) (path string, found bool) {
	path = cmp.Or(c.Resolved(key, def), def)
	if u, err := url.Parse(path); err == nil && u.Scheme != "" {
		if u.Scheme != "file" || u.Host != "" {
			c.Problem(key, "%.200q is not on this machine; copy the file into the configuration folder, and write its name", path)
			return path, false
		}
		path = u.Path + u.Opaque
	}
	if path == "" {
		return "", false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	if copied := filepath.Join(s.Dir, filepath.Base(path)); !exists(path) && s.Dir != "" && exists(copied) {
		c.Warn(key, "%s does not exist, so %s is used", path, copied)
		path = copied
	}
	return path, exists(path)
}

// exists is true of a dangling link too, and of a file that may not be looked at, so that those are
// reported rather than taken for no file.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}

// RPC is what both ends of a Hadoop RPC connection must agree on.
type RPC struct {
	Protection []sasl.QOP
	MaxFrame   int // bytes
}

func rpc(c *conf.Config) RPC {
	const key = "hadoop.rpc.protection"
	r := RPC{MaxFrame: atLeast(c, "ipc.maximum.data.length", 128<<20, 1024)}
	for _, name := range c.Strings(key, "authentication") {
		qop, err := sasl.ParseQOP(name)
		if err != nil {
			c.Problem(key, "%v", err)
		}
		r.Protection = append(r.Protection, qop)
	}
	return r
}

// refuseUnsupported stops a site that would otherwise believe in a safeguard that is not there.
func refuseUnsupported(c *conf.Config) {
	const authentication, policy, ha = "hadoop.security.authentication", "yarn.http.policy", rmPrefix + "ha.enabled"
	if how := c.String(authentication, ""); how != "" && !strings.EqualFold(how, "simple") {
		c.Problem(authentication, "%q is not supported, and bobbin would take every caller at its word; set it to simple if that is acceptable", how)
	}
	if how := c.String(policy, ""); how != "" && !strings.EqualFold(how, "HTTP_ONLY") {
		c.Problem(policy, "%q is not supported, and bobbin would serve plain HTTP; set it to HTTP_ONLY if that is acceptable", how)
	}
	if c.Bool(ha, false) {
		c.Problem(ha, "high availability is not supported, and two ResourceManagers would both be active; set it to false, and %s to the one to use", rmHostKey)
	}
}

func atLeast(c *conf.Config, key string, def, least int) int {
	n := c.Int(key, def)
	if n < least {
		c.Problem(key, "%d is too small; write %d or more", n, least)
		return def
	}
	return n
}

// interval reads a time that a timer can be set to.
func interval(c *conf.Config, key string, def, unit time.Duration) time.Duration {
	d := c.Duration(key, def, unit)
	if d < time.Millisecond {
		c.Problem(key, "%v is too short; write 1ms or more (the default is %d)", d, def/unit)
		return def
	}
	return d
}

// blame returns the first of the keys that has a value, so that a conflict between settings is
// reported at a line that the operator wrote.
func blame(c *conf.Config, keys ...string) string {
	for _, key := range keys {
		if c.Has(key) {
			return key
		}
	}
	return keys[0]
}
