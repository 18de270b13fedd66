package nodeweb

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"bobbin/internal/node"
	"bobbin/internal/res"
)

// newRegistry returns a registry of the node's own, since one process may hold several nodes.
func newRegistry(n *node.Node, registered func() bool) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{n, registered}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// collector reads the node once for each scrape.
type collector struct {
	node       *node.Node
	registered func() bool
}

func (c collector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

func (c collector) Collect(out chan<- prometheus.Metric) {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	one := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("bobbin_node_"+name, help, nil, nil), kind, value)
	}
	by := func(kind prometheus.ValueType, name, help, label string, values map[string]int64) {
		desc := prometheus.NewDesc("bobbin_node_"+name, help, []string{label}, nil)
		for text, value := range values {
			out <- prometheus.MustNewConstMetric(desc, kind, float64(value), text)
		}
	}
	s := c.node.Stats()
	registered := 0.0
	if c.registered() {
		registered = 1
	}
	one(gauge, "registered", "1 if the ResourceManager knew this node when last heard from.", registered)
	by(gauge, "containers", "Containers that have not ended.", "state",
		map[string]int64{"localizing": int64(s.Localizing), "running": int64(s.Running)})
	one(counter, "containers_started_total", "Containers taken.", float64(s.Started))
	by(counter, "containers_ended_total", "Containers ended; killed ones were ended by the node.", "outcome",
		map[string]int64{"succeeded": s.Succeeded, "failed": s.Failed, "killed": s.Killed})
	one(gauge, "memory_capacity_bytes", "Memory that the node offers.", float64(s.Size[res.Memory]<<20))
	one(gauge, "memory_allocated_bytes", "Memory granted to its containers.", float64(s.Allocated[res.Memory]<<20))
	one(gauge, "memory_resident_bytes", "Memory that its containers held when last measured.", float64(s.ResidentBytes))
	one(gauge, "cpu_capacity_cores", "Vcores that the node offers.", float64(s.Size[res.CPU])/res.Core)
	one(gauge, "cpu_allocated_cores", "Vcores granted to its containers.", float64(s.Allocated[res.CPU])/res.Core)
	one(gauge, "cache_bytes", "Size of the public and private resource caches.", float64(s.Cache.SharedBytes))
	by(counter, "cache_requests_total", "Resources that containers asked for; a miss starts a download.", "result",
		map[string]int64{"hit": s.Cache.Hits, "miss": s.Cache.Misses})
}
