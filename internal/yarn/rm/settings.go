package rm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/model"
)

// queueFilePoll is how often the Fair Scheduler's file is read.
const queueFilePoll = time.Second

// settings is what can change without a restart.
type settings struct {
	inForce atomic.Pointer[config.ResourceManager]
	// changing is held for the whole of a change. A node's registration holds it for reading, so that
	// no node slips in between a new list of hosts and the sweep that follows.
	changing sync.RWMutex
}

// A change copies one part of what the files now say to what will be in force.
type change func(next, read *config.ResourceManager)

// takeQueues leaves alone what has a refresh of its own, and the times that others were worked out from.
func takeQueues(next, read *config.ResourceManager) {
	old, c := next.Cluster, &next.Cluster
	*c, next.QueueFile = read.Cluster, read.QueueFile
	c.Access, c.MaxPriority = old.Access, old.MaxPriority
	c.MasterExpiry, c.NodeQuiet, c.NodeExpiry, c.LaunchExpiry = old.MasterExpiry, old.NodeQuiet, old.NodeExpiry, old.LaunchExpiry
}

func takeAdmins(next, read *config.ResourceManager) {
	next.Cluster.Access.Admins = read.Cluster.Access.Admins
}

func takeMaxPriority(next, read *config.ResourceManager) {
	next.Cluster.MaxPriority = read.Cluster.MaxPriority
}

func takeGroups(next, read *config.ResourceManager) { next.Groups = read.Groups }

func takeHosts(next, read *config.ResourceManager) {
	next.Hosts, next.Topology = read.Hosts, read.Topology
}

// A sequel is what the core must do for new settings. If it fails, the old ones stay.
type sequel func(ctx context.Context, next *config.ResourceManager) error

func (s *Server) reconfigure(ctx context.Context, next *config.ResourceManager) error {
	return s.direct(ctx, &model.Reconfigure{Config: &next.Cluster})
}

// reload reads the configuration again, and puts a part of it in force.
func (s *Server) reload(ctx context.Context, take change, then sequel) error {
	s.settings.changing.Lock()
	defer s.settings.changing.Unlock()
	read, err := s.config.Reload()
	next := *s.settings.inForce.Load()
	if err == nil {
		take(&next, &read)
		if then != nil {
			err = then(context.WithoutCancel(ctx), &next) // the core and the edge must agree, even if the caller has left
		}
	}
	s.config.ObserveReload(err)
	if err != nil {
		return fmt.Errorf("nothing has changed, because the configuration is refused: %w", err)
	}
	s.logNewWarnings(next.Warnings, read.Warnings)
	next.Warnings = read.Warnings
	s.settings.inForce.Store(&next)
	return nil
}

func (s *Server) logNewWarnings(before, after []string) {
	logged := make(map[string]bool, len(before))
	for _, warning := range before {
		logged[warning] = true
	}
	for _, warning := range after {
		if !logged[warning] {
			s.log.Warn(warning)
		}
	}
}

// followQueueFile reloads the Fair Scheduler's file when its content has changed and then stayed
// the same for one poll, which spares a file that is still being written.
func (s *Server) followQueueFile(ctx context.Context) {
	read := func() []byte {
		content, _ := os.ReadFile(s.settings.inForce.Load().QueueFile) // the reload says what is wrong with it
		return content
	}
	tried := read()
	last := tried
	every(ctx, queueFilePoll, func() {
		content := read()
		settled := bytes.Equal(content, last)
		if last = content; !settled || bytes.Equal(content, tried) {
			return
		}
		tried = content
		file := s.settings.inForce.Load().QueueFile
		if len(content) == 0 {
			s.config.ObserveReload(os.ErrNotExist)
			s.log.Error("the queues stay as they were, because their file is empty or cannot be read", "file", file)
		} else if err := s.reload(ctx, takeQueues, s.reconfigure); err != nil {
			s.log.Error("cannot reload the queues", "file", file, "error", err)
		} else {
			s.log.Info("reloaded the queues", "file", file)
		}
	})
}
