package config

import (
	"errors"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/queues"
)

const (
	schedulerKey = rmPrefix + "scheduler.class"
	fairClass    = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
)

// policy is a model.Config, and what came up while it was read.
type policy struct {
	model.Config
	c        *conf.Config // holds the problems and warnings about its own keys
	fairFile string
	warnings []string
	problems []error
}

func (p *policy) err() error { return errors.Join(p.c.Err(), errors.Join(p.problems...)) }

// unread returns the keys meant for YARN's daemons that nothing has read or reported.
func (p *policy) unread() []string {
	keys := p.c.Unread("yarn.", "mapred.capacity-scheduler.", "mapred.fairscheduler.", "net.topology.", "hadoop.registry.", "spark.")
	return slices.DeleteFunc(keys, func(key string) bool {
		return hasPrefix(key, othersKeys...) || (p.Dialect == model.CapacityFile && strings.HasPrefix(key, capacityPrefix))
	})
}

// Policy reads the queues and the rest of what the core follows, and nothing about addresses or security.
// A folder with only a scheduler's file is enough: that file then says which scheduler is meant.
func (s *Site) Policy() (cluster model.Config, warnings []string, err error) {
	p, err := s.readPolicy(true)
	if err != nil {
		return model.Config{}, nil, err
	}
	unread := slices.DeleteFunc(p.unread(), func(key string) bool { return !hasPrefix(key, "yarn.scheduler.", preemptionPrefix, typesKey) })
	return p.Config, append(unhonoured(p.c, unread), p.warnings...), p.err()
}

// readPolicy returns an error only if nothing could be read; other problems are in the result.
func (s *Site) readPolicy(guessScheduler bool) (*policy, error) {
	p := &policy{c: conf.Merge(s.Conf, s.Capacity)}
	if s.wantsFair(p.c, guessScheduler) {
		p.c, p.Dialect = conf.Merge(s.Conf), model.FairFile
		p.c.String(schedulerKey, "") // so that it counts as read
	} else if s.capacityErr != nil {
		return nil, s.capacityErr
	}
	c := p.c
	s.warnOfUnselectedFile(c)
	p.readCommon()
	if p.Dialect == model.FairFile {
		p.Preemption, p.Locality = fairPreemption(c), fairLocality(c)
		s.readFair(p)
	} else {
		p.Preemption, p.Locality = capacityPreemption(c), capacityLocality(c)
		p.warnings = readCapacity(c, &p.Config)
	}
	if p.err() != nil {
		p.Root.Name = "" // queues may be missing, which bobbin.yaml must not be blamed for
	}
	p.problems = append(p.problems, s.readOwn(&p.Config))
	return p, nil
}

func (s *Site) wantsFair(c *conf.Config, guess bool) bool {
	switch class := c.String(schedulerKey, ""); {
	case strings.HasSuffix(class, ".FairScheduler"):
		return true
	case class == "":
		return guess && s.hasOnlyFairFile()
	case !strings.HasSuffix(class, ".CapacityScheduler"):
		c.Problem(schedulerKey, "%s is not supported, and its queues would be lost; remove the key for the Capacity Scheduler, or write %s", class, fairClass)
	}
	return false
}

func (s *Site) hasOnlyFairFile() bool {
	return s.Dir != "" && exists(filepath.Join(s.Dir, defaultFairFile)) && !exists(filepath.Join(s.Dir, capacityFile)) &&
		len(s.Conf.Keys(capacityPrefix+"root.")) == 0
}

// warnOfUnselectedFile says nothing about a folder without a yarn-site.xml, which is plainly not a whole site's.
func (s *Site) warnOfUnselectedFile(c *conf.Config) {
	if !c.Has(schedulerKey) && s.hasOnlyFairFile() && exists(filepath.Join(s.Dir, "yarn-site.xml")) {
		c.Warn(schedulerKey, "the ResourceManager does not read %s unless this is %s; set it in yarn-site.xml", defaultFairFile, fairClass)
	}
}

// readCommon reads what is the same under both schedulers.
func (p *policy) readCommon() {
	c := p.c
	attempts := atLeast(c, rmPrefix+"am.max-attempts", 2, 1)
	p.Config = model.Config{
		Dialect:           p.Dialect,
		Resources:         resourceTypes(c),
		Access:            access(c),
		MaxAttempts:       int32(attempts),
		GlobalMaxAttempts: int32(atLeast(c, rmPrefix+"am.global.max-attempts", attempts, 1)),
		MaxPriority:       int32(atLeast(c, "yarn.cluster.max-application-priority", 0, 0)),
		MaxEndedApps:      atLeast(c, rmPrefix+"max-completed-applications", 1000, 0),
		MasterExpiry:      interval(c, masterExpiryKey, 15*time.Minute, time.Millisecond),
		NodeQuiet:         max(missedHeartbeats*heartbeatInterval(c), leastNodeQuiet),
		NodeExpiry:        nodeExpiry(c),
		LaunchExpiry:      interval(c, rmPrefix+"rm.container-allocation.expiry-interval-ms", 10*time.Minute, time.Millisecond),
	}
	readAllocations(c, &p.Config)
}

func access(c *conf.Config) model.Access {
	a := model.Access{Enforce: c.Bool("yarn.acl.enable", false), Admins: queues.ParseACL(c.Untrimmed("yarn.admin.acl", "*"))}
	if self, err := user.Current(); err == nil {
		a.Daemon = self.Username
	}
	return a
}
