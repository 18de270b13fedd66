package config

import (
	"math"
	"time"

	"bobbin/internal/hadoop/conf"
)

const (
	rmPrefix  = "yarn.resourcemanager."
	rmHostKey = rmPrefix + "hostname"
)

// service is one of the ResourceManager's ports.
type service struct {
	key  string
	port int
}

var (
	clientService    = service{rmPrefix + "address", 8032}
	schedulerService = service{rmPrefix + "scheduler.address", 8030}
	trackerService   = service{rmPrefix + "resource-tracker.address", 8031}
	adminService     = service{rmPrefix + "admin.address", 8033}
	webService       = service{rmPrefix + "webapp.address", 8088}
)

func (s service) address(c *conf.Config) Address { return address(c, s.key, rmHostKey, s.port) }

func (s service) listener(c *conf.Config) Listener {
	return listener(c, s.key, rmHostKey, rmPrefix+"bind-host", s.port)
}

// Manager is how nodes and clients reach the ResourceManager.
type Manager struct {
	Client, Scheduler, Tracker, Web Address

	RPC           RPC
	ConnectWait   time.Duration // how long to go on trying
	RetryInterval time.Duration
}

// forever is longer than any process lives, and can still be added to a time.
const forever = time.Duration(math.MaxInt64 / 4)

// Manager reads the ResourceManager's addresses. A site need set only those that it uses, so
// the caller asks Dialable of the ones that it will connect to.
func (s *Site) Manager() (Manager, error) {
	c := conf.Merge(s.Conf)
	m := readManager(c)
	return m, c.Err()
}

func readManager(c *conf.Config) Manager {
	refuseUnsupported(c)
	const waitKey = rmPrefix + "connect.max-wait.ms"
	m := Manager{
		Client:        clientService.address(c),
		Scheduler:     schedulerService.address(c),
		Tracker:       trackerService.address(c),
		Web:           webService.address(c),
		RPC:           rpc(c),
		ConnectWait:   c.Duration(waitKey, 15*time.Minute, time.Millisecond),
		RetryInterval: interval(c, rmPrefix+"connect.retry-interval.ms", 30*time.Second, time.Millisecond),
	}
	switch {
	case m.ConnectWait == -time.Millisecond:
		m.ConnectWait = forever
	case m.ConnectWait < 0:
		c.Problem(waitKey, "%v is negative; write 0 or more, or -1 to wait for ever", m.ConnectWait)
	}
	return m
}
