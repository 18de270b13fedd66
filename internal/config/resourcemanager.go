package config

import (
	"slices"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

const (
	masterExpiryKey = "yarn.am.liveness-monitor.expiry-interval-ms"
	nodeExpiryKey   = "yarn.nm.liveness-monitor.expiry-interval-ms"
	labelsKey       = "yarn.node-labels.enabled"
)

// A node gets no new work once it has missed this many heartbeats, and been silent at least this long.
const (
	missedHeartbeats = 5
	leastNodeQuiet   = 5 * time.Second
)

// ResourceManager is all that the ResourceManager needs to run.
type ResourceManager struct {
	Client, Scheduler, Tracker, Admin, Web Listener

	RPC                   RPC
	Cluster               model.Config
	HeartbeatInterval     time.Duration // of nodes
	KeyRollEvery          [model.KeyPurposes]time.Duration
	MaxTags, MaxTagLength int // of an application

	QueueFile     string // the Fair Scheduler's allocation file, to watch for changes; otherwise ""
	LabelsEnabled bool
	Topology      *Topology
	Hosts         Hosts
	Groups        *Groups

	Warnings []string // settings that are not honoured, or are unlikely to be meant
}

// ResourceManager reads and checks the ResourceManager's settings and its queues. It runs and resolves nothing.
func (s *Site) ResourceManager() (ResourceManager, error) {
	p, err := s.readPolicy(false)
	if err != nil {
		return ResourceManager{}, err
	}
	rm := s.resourceManager(p)
	unread := slices.DeleteFunc(p.unread(), func(key string) bool { return hasPrefix(key, nodeKeys...) })
	rm.Warnings = append(unhonoured(p.c, unread), rm.Warnings...)
	return rm, p.err()
}

// resourceManager leaves its problems with p, and does not report the keys that were not read.
func (s *Site) resourceManager(p *policy) ResourceManager {
	c := p.c
	refuseUnsupported(c)
	rm := ResourceManager{
		Client:            clientService.listener(c),
		Scheduler:         schedulerService.listener(c),
		Tracker:           trackerService.listener(c),
		Admin:             adminService.listener(c),
		Web:               webService.listener(c),
		RPC:               rpc(c),
		Cluster:           p.Config,
		HeartbeatInterval: heartbeatInterval(c),
		MaxTags:           atLeast(c, rmPrefix+"application.max-tags", 10, 0),
		MaxTagLength:      atLeast(c, rmPrefix+"application.max-tag.length", 100, 0),
		QueueFile:         p.fairFile,
		LabelsEnabled:     c.Bool(labelsKey, false),
		Groups:            userGroups(c),
	}
	rm.KeyRollEvery = [model.KeyPurposes]time.Duration{
		model.MasterKey:    rollInterval(c, "am-rm-tokens", masterExpiryKey, p.MasterExpiry),
		model.NodeKey:      rollInterval(c, "nm-tokens", nodeExpiryKey, p.NodeExpiry),
		model.ContainerKey: rollInterval(c, "container-tokens", nodeExpiryKey, p.NodeExpiry),
	}
	refuseSharedPorts(c, rm.Client, rm.Scheduler, rm.Tracker, rm.Admin, rm.Web)
	var ofRacks, ofHosts []string
	rm.Topology, ofRacks = s.topology(c)
	rm.Hosts, ofHosts = s.hosts(c)
	rm.Warnings = slices.Concat(p.warnings, ofRacks, ofHosts)
	return rm
}

func refuseSharedPorts(c *conf.Config, listeners ...Listener) {
	for i, later := range listeners {
		for _, earlier := range listeners[:i] {
			if a, b := earlier.Bind, later.Bind; a.Port != 0 && a.String() == b.String() {
				c.Problem(blame(c, b.Key, a.Key), "%s and %s are both %s; give each a port of its own", a.Key, b.Key, a)
			}
		}
	}
}

func nodeExpiry(c *conf.Config) time.Duration {
	return interval(c, nodeExpiryKey, 10*time.Minute, time.Millisecond)
}

func heartbeatInterval(c *conf.Config) time.Duration {
	const key = rmPrefix + "nodemanagers.heartbeat-interval-ms"
	every := interval(c, key, time.Second, time.Millisecond)
	if expiry := nodeExpiry(c); every > expiry {
		c.Problem(blame(c, key, nodeExpiryKey), "nodes would report every %v but be lost after %v; lower %s or raise %s", every, expiry, key, nodeExpiryKey)
	}
	return every
}

// rollInterval applies stock's rule. A new key comes into force after 1.5 expiry intervals, by
// when every live peer has it, and must then serve for at least as long.
func rollInterval(c *conf.Config, tokens, expiryKey string, expiry time.Duration) time.Duration {
	key := rmPrefix + tokens + ".master-key-rolling-interval-secs"
	every := interval(c, key, 24*time.Hour, time.Second)
	if (every-1)/3 < expiry {
		c.Problem(blame(c, key, expiryKey), "keys roll over every %v, which must be more than 3 times the expiry of %v; raise %s or lower %s", every, expiry, key, expiryKey)
	}
	return every
}
