// Package config turns a site's Hadoop configuration folder into the plain values that the
// daemons run on, with YARN's keys and defaults. A setting is honoured, refused, or named in a
// warning; each error gives file, line, key and remedy.
//
// A Site holds the files as they were when it was loaded. Its methods may be called concurrently.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/hadoop/sasl"
)

// Site is a configuration folder. One made in memory needs only Conf.
type Site struct {
	Dir      string
	Conf     *conf.Config // core-site.xml, hdfs-site.xml, yarn-site.xml and resource-types.xml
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
	c, err := conf.Load(dir, "core-site.xml", "hdfs-site.xml", "yarn-site.xml", "resource-types.xml")
	if err != nil {
		return nil, err
	}
	site := &Site{Dir: dir, Conf: c}
	site.Capacity, site.capacityErr = conf.Load(dir, "capacity-scheduler.xml")
	return site, nil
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
