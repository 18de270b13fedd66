package config

import (
	"slices"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	masterExpiryKey = "yarn.am.liveness-monitor.expiry-interval-ms"
	nodeExpiryKey   = "yarn.nm.liveness-monitor.expiry-interval-ms"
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
	MaxTags, MaxTagLength int      // of an application
	Warnings              []string // settings that are not honoured, or are unlikely to be meant
}

// ResourceManager reads and checks the ResourceManager's settings and its queues.
func (s *Site) ResourceManager() (ResourceManager, error) {
	if s.capacityErr != nil {
		return ResourceManager{}, s.capacityErr
	}
	c := conf.Merge(s.Conf, s.Capacity)
	refuseUnsupported(c)
	refuseOtherSchedulers(c)
	rm := ResourceManager{
		Client:            clientService.listener(c),
		Scheduler:         schedulerService.listener(c),
		Tracker:           trackerService.listener(c),
		Admin:             adminService.listener(c),
		Web:               webService.listener(c),
		RPC:               rpc(c),
		Cluster:           clusterPolicy(c),
		HeartbeatInterval: heartbeatInterval(c),
		MaxTags:           atLeast(c, rmPrefix+"application.max-tags", 10, 0),
		MaxTagLength:      atLeast(c, rmPrefix+"application.max-tag.length", 100, 0),
	}
	rm.Cluster.NodeQuiet = max(missedHeartbeats*rm.HeartbeatInterval, leastNodeQuiet)
	rm.KeyRollEvery = [model.KeyPurposes]time.Duration{
		model.MasterKey:    rollInterval(c, "am-rm-tokens", masterExpiryKey, rm.Cluster.MasterExpiry),
		model.NodeKey:      rollInterval(c, "nm-tokens", nodeExpiryKey, rm.Cluster.NodeExpiry),
		model.ContainerKey: rollInterval(c, "container-tokens", nodeExpiryKey, rm.Cluster.NodeExpiry),
	}
	refuseSharedPorts(c, rm.Client, rm.Scheduler, rm.Tracker, rm.Admin, rm.Web)
	queueWarnings := readCapacity(c, &rm.Cluster)
	unread := slices.DeleteFunc(c.Unread("yarn.", "mapred.capacity-scheduler.", "net.topology."), notForManager)
	rm.Warnings = append(unhonoured(c, unread), queueWarnings...)
	return rm, c.Err()
}

// notForManager reports whether key speaks to clients or other daemons, or is left to readCapacity.
func notForManager(key string) bool {
	return slices.ContainsFunc([]string{
		"yarn.app.mapreduce.", "yarn.application.classpath", "yarn.client.", "yarn.log-aggregation", "yarn.log.",
		"yarn.nodemanager.", "yarn.router.", "yarn.service.", "yarn.sharedcache.", "yarn.timeline-service.",
		rmPrefix + "connect.", capacityPrefix,
	}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func refuseOtherSchedulers(c *conf.Config) {
	const key = rmPrefix + "scheduler.class"
	if class := c.String(key, ""); class != "" && !strings.HasSuffix(class, ".CapacityScheduler") {
		c.Problem(key, "%s is not supported, and its queues would be lost; remove the key, and describe the queues in capacity-scheduler.xml", class)
	}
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

// clusterPolicy reads all but the queues.
func clusterPolicy(c *conf.Config) model.Config {
	minMemory, maxMemory := allocationRange(c, "mb", 1024, 8192)
	minCores, maxCores := allocationRange(c, "vcores", 1, 4)
	attempts := atLeast(c, rmPrefix+"am.max-attempts", 2, 1)
	return model.Config{
		MinAllocation:     res.Of(minMemory, minCores),
		MaxAllocation:     res.Of(maxMemory, maxCores),
		MaxAttempts:       int32(attempts),
		GlobalMaxAttempts: int32(atLeast(c, rmPrefix+"am.global.max-attempts", attempts, 1)),
		MaxPriority:       int32(atLeast(c, "yarn.cluster.max-application-priority", 0, 0)),
		MaxEndedApps:      atLeast(c, rmPrefix+"max-completed-applications", 1000, 0),
		MasterExpiry:      interval(c, masterExpiryKey, 15*time.Minute, time.Millisecond),
		NodeExpiry:        nodeExpiry(c),
		LaunchExpiry:      interval(c, rmPrefix+"rm.container-allocation.expiry-interval-ms", 10*time.Minute, time.Millisecond),
	}
}

func nodeExpiry(c *conf.Config) time.Duration {
	return interval(c, nodeExpiryKey, 10*time.Minute, time.Millisecond)
}

func allocationRange(c *conf.Config, unit string, defMin, defMax int) (least, most int64) {
	minKey, maxKey := "yarn.scheduler.minimum-allocation-"+unit, "yarn.scheduler.maximum-allocation-"+unit
	least, most = int64(atLeast(c, minKey, defMin, 1)), int64(atLeast(c, maxKey, defMax, 1))
	if least > most {
		c.Problem(blame(c, maxKey, minKey), "the minimum allocation, %d, is above the maximum, %d; lower %s or raise %s", least, most, minKey, maxKey)
	}
	return least, most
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
