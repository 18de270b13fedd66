package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/res"
)

const nmPrefix = "yarn.nodemanager."

// NodeManager is what a node runs on.
type NodeManager struct {
	Containers, Web Listener
	Manager         Manager
	Size            res.Vector

	LocalDirs, LogDirs Folders
	DeleteDelay        time.Duration // how long finished containers' and applications' folders are kept
	LogRetention       time.Duration // how long a finished application's logs are kept

	CacheBytes        int64
	ParallelDownloads int
	FileSystems       *conf.Config // for package dfs

	Launch Launch
	Memory MemoryChecks

	Warnings []string
}

// Folders is a list of absolute paths, and the setting that names them.
type Folders struct {
	Paths   []string
	Setting string // place and key, to begin a message with
}

// MemoryChecks is how containers are held to their size.
type MemoryChecks struct {
	Interval          time.Duration
	Physical, Virtual bool
	VirtualRatio      float64
}

// NodeManager reads a node's settings.
func (s *Site) NodeManager() (NodeManager, error) {
	manager, managerErr := s.Manager()
	if managerErr == nil {
		managerErr = manager.Tracker.Dialable()
	}
	c := conf.Merge(s.Conf)
	const hostKey, bindKey = nmPrefix + "hostname", nmPrefix + "bind-host"
	nm := NodeManager{
		Containers:        listener(c, nmPrefix+"address", hostKey, bindKey, 0),
		Web:               listener(c, nmPrefix+"webapp.address", hostKey, bindKey, 8042),
		Manager:           nodePatience(c, manager),
		Size:              res.Of(nodeSize(c, "memory-mb", 8192), nodeSize(c, "cpu-vcores", 8)),
		LocalDirs:         folders(c, nmPrefix+"local-dirs", "${hadoop.tmp.dir}/nm-local-dir"),
		LogDirs:           folders(c, nmPrefix+"log-dirs", "${yarn.log.dir}/userlogs"),
		DeleteDelay:       keepFor(c, nmPrefix+"delete.debug-delay-sec", 0),
		LogRetention:      keepFor(c, nmPrefix+"log.retain-seconds", 3*time.Hour),
		CacheBytes:        int64(atLeast(c, nmPrefix+"localizer.cache.target-size-mb", 10240, 0)) << 20,
		ParallelDownloads: atLeast(c, nmPrefix+"localizer.fetch.thread-count", 4, 1),
		FileSystems:       conf.Merge(s.Conf),
		Launch:            s.launch(c),
		Memory:            memoryChecks(c),
	}
	missing := missingServices(c)
	nm.Warnings = slices.Concat(missing, unhonoured(c, c.Unread(nmPrefix)))
	return nm, errors.Join(managerErr, c.Err())
}

// nodePatience applies the keys with which nodes wait for the ResourceManager differently from clients.
func nodePatience(c *conf.Config, m Manager) Manager {
	const prefix = nmPrefix + "resourcemanager.connect."
	if m.ConnectWait = c.Duration(prefix+"max-wait.ms", m.ConnectWait, time.Millisecond); m.ConnectWait < 0 {
		m.ConnectWait = forever
	}
	m.RetryInterval = interval(c, prefix+"retry-interval.ms", m.RetryInterval, time.Millisecond)
	return m
}

// nodeSize takes -1 for the default, as YARN does while it detects no hardware.
func nodeSize(c *conf.Config, name string, def int) int64 {
	key := nmPrefix + "resource." + name
	switch n := c.Int(key, -1); {
	case n > 0:
		return int64(n)
	case n != -1:
		c.Problem(key, "%d leaves no room for a container; write 1 or more, or -1 for %d", n, def)
	}
	return int64(def)
}

// keepFor takes -1 for ever.
func keepFor(c *conf.Config, key string, def time.Duration) time.Duration {
	switch d := c.Duration(key, def, time.Second); {
	case d == -time.Second:
		return forever
	case d < 0:
		c.Problem(key, "%v is negative; write 0 or more seconds, or -1 to keep the files", d)
		return def
	default:
		return min(d, forever)
	}
}

func folders(c *conf.Config, key, def string) Folders {
	f := Folders{Setting: located(key, c.Where(key))}
	for item := range strings.FieldsFuncSeq(c.Resolved(key, def), func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		path, err := localPath(item)
		if err != nil {
			c.Problem(key, "%v", err)
		} else if !slices.Contains(f.Paths, path) {
			f.Paths = append(f.Paths, path)
		}
	}
	if len(f.Paths) == 0 {
		c.Problem(key, "it names no folder; list one for each disk, with commas between")
	}
	return f
}

func localPath(item string) (string, error) {
	if u, err := url.Parse(item); err == nil && u.Scheme != "" {
		if u.Scheme != "file" || u.Host != "" || u.Path == "" {
			return "", fmt.Errorf("%.200q is not on this machine; write a path, or file:///path", item)
		}
		item = u.Path
	}
	return filepath.Abs(item)
}

func memoryChecks(c *conf.Config) MemoryChecks {
	const ratioKey = nmPrefix + "vmem-pmem-ratio"
	every := interval(c, nmPrefix+"resource-monitor.interval-ms", 3*time.Second, time.Millisecond)
	on := c.Bool(nmPrefix+"container-monitor.enabled", true)
	m := MemoryChecks{
		Interval:     interval(c, nmPrefix+"container-monitor.interval-ms", every, time.Millisecond),
		Physical:     c.Bool(nmPrefix+"pmem-check-enabled", true) && on,
		Virtual:      c.Bool(nmPrefix+"vmem-check-enabled", false) && on,
		VirtualRatio: c.Float(ratioKey, 2.1),
	}
	if m.VirtualRatio < 1 {
		c.Problem(ratioKey, "%v would allow less virtual than physical memory; write 1 or more", m.VirtualRatio)
	}
	return m
}

// missingServices says what follows for a site that asks for a part of YARN's node that bobbin lacks.
func missingServices(c *conf.Config) []string {
	var warnings []string
	warn := func(key string, asked bool, effect string) {
		if asked {
			warnings = append(warnings, fmt.Sprintf("%s: %s is not honoured: %s", c.Where(key), key, effect))
		}
	}
	const executor, services, runtimes = nmPrefix + "container-executor.class", nmPrefix + "aux-services", nmPrefix + "runtime.linux.allowed-runtimes"
	const aggregation, recovery, acls = "yarn.log-aggregation-enable", nmPrefix + "recovery.enabled", "yarn.acl.enable"
	class := c.String(executor, "")
	warn(executor, class != "" && !strings.HasSuffix(class, ".DefaultContainerExecutor"), "containers run as the node's own user, without cgroups")
	names := c.Strings(services)
	warn(services, len(names) > 0, "a container that asks for "+strings.Join(names, " or ")+" is refused")
	warn(runtimes, slices.ContainsFunc(c.Strings(runtimes), func(name string) bool { return !strings.EqualFold(name, "default") }),
		"a container that asks for Docker or another runtime is refused")
	warn(aggregation, c.Bool(aggregation, false), "logs stay on the node for "+nmPrefix+"log.retain-seconds")
	warn(recovery, c.Bool(recovery, false), "containers end when the node's daemon stops or starts")
	warn(acls, c.Bool(acls, false), "anyone who can reach the node's web port may read every container's logs")
	return warnings
}
