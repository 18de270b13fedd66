package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os/user"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/web/nodeweb"
	"bobbin/internal/yarn/nm"
)

const (
	// lastLogsWait is how long a stopping node lets those who follow logs read to the end.
	lastLogsWait = 500 * time.Millisecond
	// maxNodeWebConnections keeps web clients from taking the descriptors that containers need.
	maxNodeWebConnections = 4096
)

// NodeManager is one worker. Several may live in one process.
type NodeManager struct {
	node    *node.Node
	tracker *nm.Tracker

	rpc              *ipc.Server
	web              *http.Server
	rpcPort, webPort net.Listener
}

// NewNodeManager binds the node's ports and takes over its folders. The caller must call Run, which gives them up.
func NewNodeManager(c config.NodeManager, log *slog.Logger) (*NodeManager, error) {
	rpcPort, err := c.Containers.Listen()
	if err != nil {
		return nil, err
	}
	webPort, err := c.Web.Listen()
	if err != nil {
		return nil, errors.Join(err, rpcPort.Close())
	}
	port := func(l net.Listener) int32 { return int32(l.Addr().(*net.TCPAddr).Port) }
	id := model.NodeID{Host: c.Containers.Advertise.Host, Port: port(rpcPort)}
	n, err := node.New(c, node.Address{ID: id, HTTPPort: port(webPort)}, log)
	if err != nil {
		return nil, errors.Join(err, rpcPort.Close(), webPort.Close())
	}
	for _, warning := range c.Warnings {
		log.Warn(warning)
	}

	guard := nm.NewGuard(id)
	tracker := nm.NewTracker(c.Manager, nodeUser(), n, guard, log)
	return &NodeManager{
		node: n, tracker: tracker, rpcPort: rpcPort, webPort: webPort,
		rpc: ipc.NewServer(ipc.ServerConfig{
			Protocols:    []ipc.Protocol{nm.Protocol(n, guard)},
			Authenticate: guard.Authenticate,
			Protection:   c.Manager.RPC.Protection,
			MaxFrame:     c.Manager.RPC.MaxFrame,
			Log:          log,
		}),
		web: &http.Server{
			Handler:           nodeweb.Handler(n, c.Memory, tracker.Registered),
			ReadHeaderTimeout: 30 * time.Second,
			IdleTimeout:       2 * time.Minute,
			MaxHeaderBytes:    64 << 10,
			ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		},
	}, nil
}

// nodeUser is the name under which the node calls the ResourceManager. A static binary cannot look up every user.
func nodeUser() string {
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	}
	return "yarn"
}

// Address returns how others reach the node, with the ports that it got.
func (m *NodeManager) Address() node.Address { return m.node.Address() }

// Run serves until ctx ends or the ResourceManager is done with the node. Then it kills the containers and unregisters.
func (m *NodeManager) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.rpc.Serve(ctx, m.rpcPort) })
	group.Go(func() error { return m.tracker.Run(ctx) })
	group.Go(func() error {
		if err := m.web.Serve(netutil.LimitListener(m.webPort, maxNodeWebConnections)); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		defer m.stopWeb(context.WithoutCancel(ctx))
		return m.node.Run(ctx)
	})
	err := group.Wait()
	m.tracker.Leave(context.WithoutCancel(ctx))
	return err
}

func (m *NodeManager) stopWeb(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastLogsWait)
	defer cancel()
	if m.web.Shutdown(ctx) != nil {
		_ = m.web.Close()
	}
}
