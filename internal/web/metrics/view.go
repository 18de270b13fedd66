package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/version"
	"bobbin/internal/view"
)

var (
	buildInfo = gauge("build_info", "Always 1; the label is bobbin's version.", "version")

	clusterMemory = gauge("cluster_memory_bytes", "Memory of the cluster.", "kind")
	clusterCores  = gauge("cluster_vcores", "Vcores of the cluster.", "kind")
	nodes         = gauge("nodes", "Nodes known to the ResourceManager.", "state")
	strainedNodes = gauge("nodes_strained", "Nodes whose load or pressure makes them the last choice.")
	clusterOthers = gauge("cluster_resource", "A resource of the site's own, in its type's unit.", "resource", "kind")
	reservations  = gauge("reservations", "Nodes on which room is being gathered for an ask.")

	partitionNodes  = gauge("partition_nodes", "Running nodes with a label; the default partition's is empty.", "label")
	partitionMemory = gauge("queue_partition_memory_bytes", "Memory of a queue in one partition, on a cluster that has labels.", "queue", "label", "kind")
	partitionCores  = gauge("queue_partition_vcores", "Vcores of a queue in one partition, on a cluster that has labels.", "queue", "label", "kind")

	liveApps      = gauge("applications", "Applications that have not ended.", "state")
	waitingApps   = gauge("applications_waiting", "Applications with an ask that is not granted, once for each cause.", "cause")
	submittedApps = counter("applications_submitted_total", "Applications accepted.")
	endedApps     = counter("applications_ended_total", "Applications that have ended.", "state")
	failedMasters = counter("attempts_failed_total", "Attempts whose AM failed.")
	granted       = counter("containers_granted_total", "Containers granted.")
	completed     = counter("containers_completed_total", "Containers that have ended.")
	preempted     = counter("containers_preempted_total", "Containers killed to make room for others.")

	queueMemory     = gauge("queue_memory_bytes", "Memory of a queue and those beneath it.", "queue", "kind")
	queueCores      = gauge("queue_vcores", "Vcores of a queue and those beneath it.", "queue", "kind")
	queueContainers = gauge("queue_containers", "Containers of a queue and those beneath it.", "queue", "kind")
	queueApps       = gauge("queue_applications", "Live applications in a queue and those beneath it.", "queue")
)

// A family is a metric whose values are read at each scrape.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("bobbin_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("bobbin_"+name, help, labels, nil), prometheus.CounterValue}
}

// viewCollector reads one view for each scrape, so that the scrape's figures agree with each other.
type viewCollector func() *view.View

// Describe declares nothing, so that registering does not need a view yet.
func (viewCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c viewCollector) Collect(out chan<- prometheus.Metric) {
	v, s := c(), scrape(out)
	s.put(buildInfo, 1, version.Bobbin)
	s.cluster(v.Cluster)
	s.waits(v)
	s.nodes(v)
	v.Cluster.Root.Walk(s.queue)
	if len(v.Labelling.Labels) > 0 {
		v.Cluster.Root.Walk(s.partitions)
	}
}

type scrape chan<- prometheus.Metric

func (s scrape) put(f family, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(f.desc, err)
	}
	s <- metric
}

func (s scrape) amount(memory, cores family, amount res.Vector, labels ...string) {
	s.put(memory, float64(amount[res.Memory])*(1<<20), labels...)
	s.put(cores, float64(amount[res.CPU])/res.Core, labels...)
}

func (s scrape) cluster(c *model.ClusterStatus) {
	s.amount(clusterMemory, clusterCores, c.Root.Maximum, "total")
	s.amount(clusterMemory, clusterCores, c.Root.Used, "used")
	s.amount(clusterMemory, clusterCores, c.Root.Pending, "pending")
	s.amount(clusterMemory, clusterCores, c.Reserved, "reserved")
	for i, t := range c.Config.Resources {
		s.put(clusterOthers, float64(c.Root.Maximum[res.FirstCustom+i]), t.Name, "total")
		s.put(clusterOthers, float64(c.Root.Used[res.FirstCustom+i]), t.Name, "used")
		s.put(clusterOthers, float64(c.Root.Pending[res.FirstCustom+i]), t.Name, "pending")
	}
	for state := range model.NodeStates {
		s.put(nodes, float64(c.Nodes[state]), strings.ToLower(state.String()))
	}
	for state := range model.AppStates {
		apps := liveApps
		if state.Ended() {
			apps = endedApps
		}
		s.put(apps, float64(c.Apps[state]), strings.ToLower(state.String()))
	}
	s.put(submittedApps, float64(c.Submitted))
	s.put(failedMasters, float64(c.FailedMasters))
	s.put(granted, float64(c.Granted))
	s.put(completed, float64(c.Completed))
	s.put(preempted, float64(c.Preempted))
	s.put(reservations, float64(c.Reservations))
}

func (s scrape) nodes(v *view.View) {
	strained, byLabel := 0, map[string]int{}
	for _, n := range v.Nodes(func(state model.NodeState) bool { return state == model.NodeRunning }) {
		byLabel[n.Label]++
		if n.Strained {
			strained++
		}
	}
	s.put(strainedNodes, float64(strained))
	s.put(partitionNodes, float64(byLabel[""]), "")
	for _, label := range v.Labelling.Labels {
		s.put(partitionNodes, float64(byLabel[label.Name]), label.Name)
	}
}

func (s scrape) waits(v *view.View) {
	var waiting [model.Causes]int
	for _, app := range v.Apps(view.AppFilter{}) {
		var counted [model.Causes]bool
		for _, wait := range app.Waits {
			if !counted[wait.Cause] {
				counted[wait.Cause] = true
				waiting[wait.Cause]++
			}
		}
	}
	for cause := range model.Causes {
		s.put(waitingApps, float64(waiting[cause]), cause.String())
	}
}

func (s scrape) queue(q *model.QueueStatus) {
	s.amount(queueMemory, queueCores, q.Guaranteed, q.Path, "guaranteed")
	s.amount(queueMemory, queueCores, q.Maximum, q.Path, "maximum")
	s.amount(queueMemory, queueCores, q.Used, q.Path, "used")
	s.amount(queueMemory, queueCores, q.Pending, q.Path, "pending")
	if len(q.Children) == 0 {
		s.amount(queueMemory, queueCores, q.MasterUsed, q.Path, "am_used")
		s.amount(queueMemory, queueCores, q.MasterLimit, q.Path, "am_limit")
	}
	s.put(queueContainers, float64(q.Containers), q.Path, "used")
	s.put(queueContainers, float64(q.PendingContainers), q.Path, "pending")
	s.put(queueApps, float64(q.Apps), q.Path)
}

func (s scrape) partitions(q *model.QueueStatus) {
	for _, p := range q.Partitions {
		s.amount(partitionMemory, partitionCores, p.Guaranteed, q.Path, p.Label, "guaranteed")
		s.amount(partitionMemory, partitionCores, p.Maximum, q.Path, p.Label, "maximum")
		s.amount(partitionMemory, partitionCores, p.Used, q.Path, p.Label, "used")
	}
}
