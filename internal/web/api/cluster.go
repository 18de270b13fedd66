package api

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/version"
)

// ClusterInfo answers /ws/v1/cluster/info. The versions are those of the YARN that bobbin speaks;
// the build versions name bobbin.
type ClusterInfo struct {
	ID                 model.Time `json:"id" xml:"id"`
	StartedOn          model.Time `json:"startedOn" xml:"startedOn"`
	State              string     `json:"state" xml:"state"`
	HAState            string     `json:"haState" xml:"haState"`
	Store              string     `json:"rmStateStoreName" xml:"rmStateStoreName"`
	Version            string     `json:"resourceManagerVersion" xml:"resourceManagerVersion"`
	BuildVersion       string     `json:"resourceManagerBuildVersion" xml:"resourceManagerBuildVersion"`
	BuiltOn            string     `json:"resourceManagerVersionBuiltOn" xml:"resourceManagerVersionBuiltOn"`
	HadoopVersion      string     `json:"hadoopVersion" xml:"hadoopVersion"`
	HadoopBuildVersion string     `json:"hadoopBuildVersion" xml:"hadoopBuildVersion"`
	HadoopBuiltOn      string     `json:"hadoopVersionBuiltOn" xml:"hadoopVersionBuiltOn"`
	ZooKeeper          string     `json:"haZooKeeperConnectionState" xml:"haZooKeeperConnectionState"`
}

func (s *server) info(*request) (document, error) {
	build := version.Hadoop + " from bobbin " + version.Bobbin
	return named("clusterInfo", ClusterInfo{
		ID: s.started, StartedOn: s.started, State: "STARTED", HAState: "ACTIVE", Store: "memory",
		Version: version.Hadoop, BuildVersion: build, HadoopVersion: version.Hadoop, HadoopBuildVersion: build,
		ZooKeeper: "ResourceManager HA is not enabled.",
	}), nil
}

// clusterMetrics has fields that stay zero because bobbin decommissions nodes at once, and never calls one rebooted.
type clusterMetrics struct {
	AppsSubmitted int64 `json:"appsSubmitted" xml:"appsSubmitted"`
	AppsCompleted int64 `json:"appsCompleted" xml:"appsCompleted"`
	AppsPending   int64 `json:"appsPending" xml:"appsPending"`
	AppsRunning   int64 `json:"appsRunning" xml:"appsRunning"`
	AppsFailed    int64 `json:"appsFailed" xml:"appsFailed"`
	AppsKilled    int64 `json:"appsKilled" xml:"appsKilled"`

	ReservedMB     int64 `json:"reservedMB" xml:"reservedMB"`
	AvailableMB    int64 `json:"availableMB" xml:"availableMB"`
	AllocatedMB    int64 `json:"allocatedMB" xml:"allocatedMB"`
	PendingMB      int64 `json:"pendingMB" xml:"pendingMB"`
	ReservedCores  int64 `json:"reservedVirtualCores" xml:"reservedVirtualCores"`
	AvailableCores int64 `json:"availableVirtualCores" xml:"availableVirtualCores"`
	AllocatedCores int64 `json:"allocatedVirtualCores" xml:"allocatedVirtualCores"`
	PendingCores   int64 `json:"pendingVirtualCores" xml:"pendingVirtualCores"`

	ContainersAllocated int `json:"containersAllocated" xml:"containersAllocated"`
	ContainersReserved  int `json:"containersReserved" xml:"containersReserved"`
	ContainersPending   int `json:"containersPending" xml:"containersPending"`

	TotalMB              int64 `json:"totalMB" xml:"totalMB"`
	UtilizedMB           int64 `json:"utilizedMB" xml:"utilizedMB"`
	TotalCores           int64 `json:"totalVirtualCores" xml:"totalVirtualCores"`
	UtilizedCores        int64 `json:"utilizedVirtualCores" xml:"utilizedVirtualCores"`
	UtilizedMBPercent    int64 `json:"utilizedMBPercent" xml:"utilizedMBPercent"`
	UtilizedCoresPercent int64 `json:"utilizedVirtualCoresPercent" xml:"utilizedVirtualCoresPercent"`

	TotalNodes           int `json:"totalNodes" xml:"totalNodes"`
	LostNodes            int `json:"lostNodes" xml:"lostNodes"`
	UnhealthyNodes       int `json:"unhealthyNodes" xml:"unhealthyNodes"`
	DecommissioningNodes int `json:"decommissioningNodes" xml:"decommissioningNodes"`
	DecommissionedNodes  int `json:"decommissionedNodes" xml:"decommissionedNodes"`
	RebootedNodes        int `json:"rebootedNodes" xml:"rebootedNodes"`
	ActiveNodes          int `json:"activeNodes" xml:"activeNodes"`
	ShutdownNodes        int `json:"shutdownNodes" xml:"shutdownNodes"`

	AllUsed       *resourceInfo `json:"totalUsedResourcesAcrossPartition" xml:"totalUsedResourcesAcrossPartition"`
	AllTotal      *resourceInfo `json:"totalClusterResourcesAcrossPartition" xml:"totalClusterResourcesAcrossPartition"`
	AllReserved   *resourceInfo `json:"totalReservedResourcesAcrossPartition" xml:"totalReservedResourcesAcrossPartition"`
	AllContainers int           `json:"totalAllocatedContainersAcrossPartition" xml:"totalAllocatedContainersAcrossPartition"`
	HasAll        bool          `json:"crossPartitionMetricsAvailable" xml:"crossPartitionMetricsAvailable"`
}

func metrics(r *request) (document, error) {
	c, types := r.view.Cluster, r.types()
	total, used, pending := c.Root.Maximum, c.Root.Used, c.Root.Pending
	free := total.Minus(used)
	m := clusterMetrics{
		AppsSubmitted: c.Submitted, AppsPending: c.Apps[model.AppAccepted], AppsRunning: c.Apps[model.AppRunning],
		AppsCompleted: c.Apps[model.AppFinished], AppsFailed: c.Apps[model.AppFailed], AppsKilled: c.Apps[model.AppKilled],

		TotalMB: total[res.Memory], AvailableMB: free[res.Memory], AllocatedMB: used[res.Memory], PendingMB: pending[res.Memory],
		TotalCores: total.VCores(), AvailableCores: free.VCores(), AllocatedCores: used.VCores(), PendingCores: pending.VCores(),
		ReservedMB: c.Reserved[res.Memory], ReservedCores: c.Reserved.VCores(), ContainersReserved: c.Reservations,
		ContainersAllocated: c.Root.Containers, ContainersPending: c.Root.PendingContainers,

		ActiveNodes: c.Nodes[model.NodeRunning], UnhealthyNodes: c.Nodes[model.NodeUnhealthy],
		LostNodes: c.Nodes[model.NodeLost], ShutdownNodes: c.Nodes[model.NodeShutdown], DecommissionedNodes: c.Nodes[model.NodeDecommissioned],

		AllUsed: resourceOf(used, types), AllTotal: resourceOf(total, types), AllReserved: resourceOf(c.Reserved, types),
		AllContainers: c.Root.Containers, HasAll: true,
	}
	for _, count := range c.Nodes {
		m.TotalNodes += count
	}
	var cores float64
	for _, node := range r.view.Nodes(model.NodeState.Present) {
		m.UtilizedMB += int64(node.ByContainers.PhysicalMiB)
		cores += max(0, finite(float64(node.ByContainers.Cores)))
	}
	m.UtilizedCores = int64(cores)
	m.UtilizedMBPercent = int64(percent(float64(m.UtilizedMB), float64(m.TotalMB)))
	m.UtilizedCoresPercent = int64(percent(cores, float64(m.TotalCores)))
	return named("clusterMetrics", m), nil
}
