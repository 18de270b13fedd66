// Package nodeweb is a node's web port: containers' logs, /ws/v1/node/info and Prometheus metrics.
// It only reads, and its handlers are safe for concurrent use.
package nodeweb

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bobbin/internal/config"
	"bobbin/internal/node"
	"bobbin/internal/res"
	"bobbin/internal/version"
)

// maxReaders is how many logs may be open at once.
const maxReaders = 2048

type site struct {
	node    *node.Node
	memory  config.MemoryChecks
	started time.Time
	readers chan struct{} // a place for each open log; when full, requests are refused
}

// Handler serves a node. Registered says whether the ResourceManager knows it.
func Handler(n *node.Node, memory config.MemoryChecks, registered func() bool) http.Handler {
	s := &site{node: n, memory: memory, started: time.Now(), readers: make(chan struct{}, maxReaders)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/containers/{id}/logs/{file}", s.reading(s.stream))
	mux.HandleFunc("GET /node/containerlogs/{id}/{user}", s.reading(s.list))
	mux.HandleFunc("GET /node/containerlogs/{id}/{user}/{$}", s.reading(s.list))
	mux.HandleFunc("GET /node/containerlogs/{id}/{user}/{file}", s.reading(s.page))
	mux.HandleFunc("GET /node/containerlogs/{id}/{user}/{file}/{$}", s.reading(s.page))
	mux.HandleFunc("GET /ws/v1/node", s.info)
	mux.HandleFunc("GET /ws/v1/node/info", s.info)
	mux.Handle("GET /{$}", http.RedirectHandler("/ws/v1/node/info", http.StatusFound))
	mux.Handle("GET /metrics", promhttp.HandlerFor(newRegistry(n, registered), promhttp.HandlerOpts{}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A log holds whatever a container wrote, and a browser must never run it.
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'")
		mux.ServeHTTP(w, r)
	})
}

// info has the fields of Hadoop's NodeInfo.
func (s *site) info(w http.ResponseWriter, _ *http.Request) {
	size, id := s.node.Size(), s.node.Address().ID
	w.Header().Set("Content-Type", "application/json")
	// A failed write means that the client has gone.
	_ = json.NewEncoder(w).Encode(map[string]any{"nodeInfo": map[string]any{
		"id":                             id.String(),
		"nodeHostName":                   id.Host,
		"nodeHealthy":                    true,
		"healthReport":                   "",
		"lastNodeUpdateTime":             time.Now().UnixMilli(),
		"nmStartupTime":                  s.started.UnixMilli(),
		"totalPmemAllocatedContainersMB": size[res.Memory],
		"totalVmemAllocatedContainersMB": int64(float64(size[res.Memory]) * s.memory.VirtualRatio),
		"totalVCoresAllocatedContainers": size.VCores(),
		"pmemCheckEnabled":               s.memory.Physical,
		"vmemCheckEnabled":               s.memory.Virtual,
		"nodeManagerVersion":             version.Hadoop,
		"nodeManagerBuildVersion":        "bobbin " + version.Bobbin,
		"hadoopVersion":                  version.Hadoop,
		"hadoopBuildVersion":             "bobbin " + version.Bobbin,
	}})
}
