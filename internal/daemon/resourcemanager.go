// Package daemon puts the roles together from their parts: it binds their ports, starts what they
// are made of, and stops it all when one part fails or the context ends. It owns no other state.
package daemon

import (
	"context"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/internal/config"
	"bobbin/internal/engine"
	"bobbin/internal/model"
	"bobbin/internal/store/memory"
	"bobbin/internal/view"
	"bobbin/internal/web"
	"bobbin/internal/web/metrics"
	"bobbin/internal/yarn/rm"
)

// ResourceManager is the master of one cluster.
type ResourceManager struct {
	config config.ResourceManager // with the ports that were bound
	dir    string                 // of the configuration
	log    *slog.Logger
	rpc    rm.Listeners
	web    net.Listener
}

// NewResourceManager binds all five ports, or none. The caller must call Run, which gives them up.
func NewResourceManager(site *config.Site, log *slog.Logger) (*ResourceManager, error) {
	c, err := site.ResourceManager()
	if err != nil {
		return nil, err
	}
	m := &ResourceManager{config: c, dir: site.Dir, log: log}
	var bound []net.Listener
	for _, l := range m.listeners() {
		socket, err := l.Listen()
		if err != nil {
			for _, earlier := range bound {
				_ = earlier.Close()
			}
			return nil, err
		}
		l.Advertise.Port, bound = socket.Addr().(*net.TCPAddr).Port, append(bound, socket)
	}
	m.rpc, m.web = rm.Listeners{Client: bound[0], Scheduler: bound[1], Tracker: bound[2], Admin: bound[3]}, bound[4]
	for _, warning := range c.Warnings {
		log.Warn(warning)
	}
	return m, nil
}

func (m *ResourceManager) listeners() []*config.Listener {
	c := &m.config
	return []*config.Listener{&c.Client, &c.Scheduler, &c.Tracker, &c.Admin, &c.Web}
}

// Addresses returns where the ResourceManager can be reached, each with the key that sets it.
func (m *ResourceManager) Addresses() []config.Address {
	var all []config.Address
	for _, l := range m.listeners() {
		all = append(all, l.Advertise)
	}
	return all
}

func (m *ResourceManager) reload() (config.ResourceManager, error) {
	site, err := config.LoadSite(m.dir)
	if err != nil {
		return config.ResourceManager{}, err
	}
	return site.ResourceManager()
}

// Run serves until ctx ends. Its state is in memory, so each run begins with an empty cluster.
func (m *ResourceManager) Run(ctx context.Context) error {
	var e *engine.Engine
	meters := metrics.New(func() *view.View { return e.View() })
	e, err := engine.New(ctx, &m.config.Cluster, new(memory.Store).Lead(), meters.ObserveTurn)
	if err != nil {
		return err
	}
	started, webAddress := model.TimeOf(time.Now()), m.config.Web.Advertise.String()
	server := rm.New(rm.Config{
		ResourceManager: m.config, Engine: e, Started: started, WebAddress: webAddress, Log: m.log,
		Reload: m.reload, ObserveReload: meters.ObserveReload,
		ObserveCall: meters.ObserveCall, RefusedConnection: meters.RefusedConnection, LookupHost: net.DefaultResolver.LookupHost,
	})
	m.log.Info("the ResourceManager is up", "clients", m.config.Client.Advertise, "nodes", m.config.Tracker.Advertise, "web", "http://"+webAddress)

	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return server.Run(ctx, m.rpc) })
	g.Go(func() error {
		return web.Serve(ctx, m.web, web.Config{Cluster: e, Started: started, Address: webAddress, Metrics: meters, Log: m.log})
	})
	return g.Wait()
}
