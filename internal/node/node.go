// Package node runs containers on one machine: it fetches their files, starts and watches their
// processes, holds them to their size, and clears up after them and their applications.
//
// A Node owns the node's folders and its table of containers and applications, which one mutex
// guards. Each container has a goroutine that takes it through its life. All methods are safe for
// concurrent use, and none waits for a download or a process.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/dfs"
	"bobbin/internal/model"
	"bobbin/internal/node/localize"
	"bobbin/internal/node/logs"
	"bobbin/internal/node/run"
	"bobbin/internal/res"
)

const (
	// maxContainers counts those that have ended and are still being reported.
	maxContainers = 10_000
	// memoryOfEnded is how long a container or an application is recognized after it has left the table.
	memoryOfEnded = 10 * time.Minute
)

// resourceLimits stop an archive that was built to fill a disk.
var resourceLimits = localize.Limits{Entries: 1_000_000, Bytes: 100 << 30}

// ErrUnknown is the answer for a container that is not on this node, and has not been lately.
var ErrUnknown = errors.New("is not handled by this NodeManager") // a stock ResourceManager matches on this text

// Address is how others reach the node.
type Address struct {
	ID       model.NodeID
	HTTPPort int32
}

// Node is the containers of one machine.
type Node struct {
	config  config.NodeManager
	address Address
	log     *slog.Logger

	disks   *disks
	logs    logs.Dirs
	cache   *localize.Cache
	runner  *run.Runner
	janitor *janitor
	lives   sync.WaitGroup // the containers' goroutines
	ended   chan struct{}  // holds one notice, which stands for any number of endings

	mu         sync.Mutex
	containers map[model.ContainerID]*container
	apps       map[model.AppID]*app
	forgotten  recent[model.ContainerID]
	endedApps  recent[model.AppID]
	totals     Totals
	size       res.Vector // as configured, or as the ResourceManager has set it
	machine    Machine
	stopping   bool
}

// app is an application that has had a container here. Its folders last until it ends.
type app struct {
	user  string
	live  int // containers that have not ended
	ended bool
}

// New takes over the node's folders, and kills and sets aside what an earlier run left in them.
// The caller must call Run, which gives them up again.
func New(c config.NodeManager, address Address, log *slog.Logger) (*Node, error) {
	logDirs, err := usable(c.LogDirs, log, writable)
	if err != nil {
		return nil, err
	}
	disks, err := claimDisks(c.LocalDirs, log)
	if err != nil {
		return nil, err
	}
	n := &Node{
		config: c, address: address, log: log, size: c.Size,
		disks: disks, logs: logDirs,
		runner:     run.NewRunner(c.Launch.KillGrace, c.Launch.KillWait),
		janitor:    newJanitor(log),
		ended:      make(chan struct{}, 1),
		containers: map[model.ContainerID]*container{},
		apps:       map[model.AppID]*app{},
	}
	n.cache = localize.New(localize.Config{
		Site:        dfs.ReadSite(c.FileSystems),
		Folder:      disks.cacheFolder,
		Discard:     func(path string) { n.janitor.remove(0, path) },
		Parallel:    c.ParallelDownloads,
		TargetBytes: c.CacheBytes,
		Limits:      resourceLimits,
	})
	n.clearLeftovers()
	return n, nil
}

// Run watches memory and removes old files until ctx ends. Then it kills every container, and
// returns once they have ended; their statuses can still be read.
func (n *Node) Run(ctx context.Context) error {
	defer n.disks.release()
	var helpers sync.WaitGroup
	helpers.Go(func() { n.janitor.run(ctx) })
	n.monitor(ctx)

	n.mu.Lock()
	n.stopping = true
	for _, c := range n.containers {
		c.stop(model.ExitAborted, "Container killed because its NodeManager is shutting down.")
	}
	n.mu.Unlock()
	n.lives.Wait()
	n.cache.Wait()
	helpers.Wait()
	n.janitor.finish()
	return nil
}

// Address returns how others reach the node.
func (n *Node) Address() Address { return n.address }

// Logs returns the containers' logs.
func (n *Node) Logs() logs.Dirs { return n.logs }

// Start takes a container. What goes wrong from here on shows in its status.
func (n *Node) Start(spec Spec) error {
	if err := spec.check(); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	a, err := n.admit(&spec)
	if err != nil {
		return err
	}
	a.live++
	ctx, cancel := context.WithCancelCause(context.Background())
	c := &container{Grant: spec.Grant, cancel: cancel, turn: int(n.totals.Started)}
	n.containers[spec.ID] = c
	n.totals.Started++
	n.lives.Go(func() { n.live(ctx, c, &spec) })
	return nil
}

func (n *Node) admit(spec *Spec) (*app, error) {
	id := spec.ID.Attempt.App
	a := n.apps[id]
	switch {
	case n.stopping:
		return nil, fmt.Errorf("the node %v is shutting down", n.address.ID)
	case n.containers[spec.ID] != nil || n.forgotten.has(spec.ID):
		return nil, fmt.Errorf("%v has already been started on this node", spec.ID)
	case a != nil && a.ended || n.endedApps.has(id):
		return nil, fmt.Errorf("%v has ended", id)
	case len(n.containers) >= maxContainers:
		return nil, fmt.Errorf("the node %v has %d containers, which is its limit", n.address.ID, maxContainers)
	case a == nil:
		a = &app{user: spec.User}
		n.apps[id] = a
		n.janitor.spare(n.logs.OfApp(id)...) // an earlier run may have left logs of it
	case a.user != spec.User:
		return nil, fmt.Errorf("%v belongs to %q, not to %q", id, a.user, spec.User)
	}
	return a, nil
}

// Stop ends a container with the given status. One that has already ended keeps its own.
func (n *Node) Stop(id model.ContainerID, status int32, reason string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if c := n.containers[id]; c != nil {
		c.stop(status, reason)
	} else if !n.forgotten.has(id) {
		return fmt.Errorf("Container %v %w", id, ErrUnknown)
	}
	return nil
}

// Update gives a container the size of a later version of its grant, and holds its memory to that from
// the next check on. Both its AM and the ResourceManager may bring the same version.
func (n *Node) Update(id model.ContainerID, version int32, allotment model.Allotment) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch c := n.containers[id]; {
	case c == nil && !n.forgotten.has(id):
		return fmt.Errorf("Container %v %w", id, ErrUnknown)
	case c == nil || c.state == Ended:
		return fmt.Errorf("%v has ended", id)
	case version < c.Version:
		return fmt.Errorf("the update of %v is to version %d, and the container is at version %d already", id, version, c.Version)
	case version > c.Version:
		c.Version, c.Allotment = version, allotment
		n.log.Info("container resized", "container", id, "size", c.Asked)
	}
	return nil
}

// Signal sends a signal to a running container.
func (n *Node) Signal(id model.ContainerID, signal model.Signal) error {
	number, ok := signals[signal]
	if !ok {
		return fmt.Errorf("%d is not one of YARN's signal commands", signal)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch c := n.containers[id]; {
	case c == nil && !n.forgotten.has(id):
		return fmt.Errorf("Container %v %w", id, ErrUnknown)
	case c == nil || c.state != Running:
		return fmt.Errorf("%v has no running process to signal", id)
	default:
		return c.process.Signal(number)
	}
}

// EndApp kills whatever of an application still runs, and then removes its folders.
func (n *Node) EndApp(id model.AppID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.endedApps.add(id)
	a := n.apps[id]
	if a == nil || a.ended {
		return
	}
	a.ended = true
	for _, c := range n.containers {
		if c.ID.Attempt.App == id {
			c.stop(model.ExitKilledAfterApp, "Container killed on application-finish event from the ResourceManager.")
			c.dismissed = true
			n.forgetIfDone(c)
		}
	}
	n.clearIfDone(id, a)
}

func (n *Node) clearIfDone(id model.AppID, a *app) {
	if !a.ended || a.live > 0 {
		return
	}
	delete(n.apps, id)
	n.cache.DropApp(id)
	n.janitor.remove(n.config.DeleteDelay, n.disks.appDirs(a.user, id)...)
	n.janitor.remove(max(n.config.LogRetention, n.config.DeleteDelay), n.logs.OfApp(id)...)
}

// Apps returns the applications that have folders here and have not ended, oldest first.
func (n *Node) Apps() []model.AppID {
	n.mu.Lock()
	defer n.mu.Unlock()
	ids := slices.SortedFunc(maps.Keys(n.apps), model.AppID.Compare)
	return slices.DeleteFunc(ids, func(id model.AppID) bool { return n.apps[id].ended })
}
