// Package web is the ResourceManager's HTTP server: the REST API, the pages, the proxy to AMs and
// the metrics, on one port. It owns only its connections. Requests run concurrently, and all but
// "why" are answered from an immutable view without touching the scheduler.
package web

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"bobbin/internal/model"
	"bobbin/internal/view"
	"bobbin/internal/web/api"
	"bobbin/internal/web/metrics"
	"bobbin/internal/web/proxy"
	"bobbin/internal/web/ui"
)

const (
	maxConnections = 1024     // so that browsers cannot take the descriptors that nodes need
	maxHeaderBytes = 64 << 10 // as Hadoop's server allows
	headerTimeout  = 10 * time.Second
	requestTimeout = time.Minute // to read a request, and again to write its answer
	idleTimeout    = 30 * time.Second
	shutdownGrace  = time.Second
)

// Cluster is what the server shows.
type Cluster interface {
	View() *view.View
	// Explain asks the core for an application's status and its waits, each with a census of the nodes.
	// For an unknown application it returns a *model.Refusal whose Problem is UnknownApp.
	Explain(ctx context.Context, id model.AppID) (*model.AppStatus, []model.Explanation, error)
}

// Config is what Serve needs. Every field is required.
type Config struct {
	Cluster Cluster
	Started model.Time // also the cluster's ID
	Address string     // host:port by which others reach this server
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Serve answers requests on l until ctx ends, and then returns nil. It closes l.
func Serve(ctx context.Context, l net.Listener, c Config) error {
	masters := proxy.New(c.Cluster.View, c.Address, c.Log)
	defer masters.Close()
	server := &http.Server{
		Handler:           routes(c, masters),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout,
		IdleTimeout:       idleTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(c.Log.Handler(), slog.LevelWarn),
	}
	defer server.Close()

	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(netutil.LimitListener(l, maxConnections)) }()
	select {
	case err := <-stopped:
		return fmt.Errorf("serve HTTP on %s: %w", l.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Close cuts off whoever is slower
	<-stopped
	return nil
}

func routes(c Config, masters *proxy.Proxy) http.Handler {
	rest := api.New(c.Cluster, c.Started, c.Address)
	mux := http.NewServeMux()
	mux.Handle("/ws/", rest)
	mux.Handle("/api/", rest)
	mux.Handle("/proxy/", masters)
	mux.Handle("GET /metrics", c.Metrics.Handler())
	mux.Handle("/", ui.New(c.Cluster.View))
	return mux
}
