package api

import (
	"slices"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// nodeStates are YARN's, some of which no node here ever has.
var nodeStates = []string{"NEW", "RUNNING", "UNHEALTHY", "DECOMMISSIONED", "LOST", "REBOOTED", "DECOMMISSIONING", "SHUTDOWN"}

type nodeInfo struct {
	Rack          string     `json:"rack" xml:"rack"`
	State         string     `json:"state" xml:"state"`
	ID            string     `json:"id" xml:"id"`
	Host          string     `json:"nodeHostName" xml:"nodeHostName"`
	HTTPAddress   string     `json:"nodeHTTPAddress" xml:"nodeHTTPAddress"`
	HealthChecked model.Time `json:"lastHealthUpdate" xml:"lastHealthUpdate"`
	Version       string     `json:"version" xml:"version"`
	HealthReport  string     `json:"healthReport" xml:"healthReport"`

	Containers     int     `json:"numContainers" xml:"numContainers"`
	UsedMB         int64   `json:"usedMemoryMB" xml:"usedMemoryMB"`
	AvailableMB    int64   `json:"availMemoryMB" xml:"availMemoryMB"`
	UsedCores      int64   `json:"usedVirtualCores" xml:"usedVirtualCores"`
	AvailableCores int64   `json:"availableVirtualCores" xml:"availableVirtualCores"`
	MemoryPercent  decimal `json:"memUtilization" xml:"memUtilization"`
	CPUPercent     decimal `json:"cpuUtilization" xml:"cpuUtilization"`

	OpportunisticContainers int `json:"numRunningOpportContainers" xml:"numRunningOpportContainers"`
	OpportunisticGB         int `json:"usedMemoryOpportGB" xml:"usedMemoryOpportGB"`
	OpportunisticCores      int `json:"usedVirtualCoresOpport" xml:"usedVirtualCoresOpport"`
	QueuedContainers        int `json:"numQueuedContainers" xml:"numQueuedContainers"`

	Tags        struct{}        `json:"allocationTags" xml:"allocationTags"`
	Utilization utilizationInfo `json:"resourceUtilization" xml:"resourceUtilization"`
	Used        *resourceInfo   `json:"usedResource,omitempty" xml:"usedResource,omitempty"`
	Available   *resourceInfo   `json:"availableResource,omitempty" xml:"availableResource,omitempty"`
	Attributes  struct{}        `json:"nodeAttributesInfo" xml:"nodeAttributesInfo"`
	Total       *resourceInfo   `json:"totalResource" xml:"totalResource"`
}

type utilizationInfo struct {
	NodePhysicalMB       int32   `json:"nodePhysicalMemoryMB" xml:"nodePhysicalMemoryMB"`
	NodeVirtualMB        int32   `json:"nodeVirtualMemoryMB" xml:"nodeVirtualMemoryMB"`
	NodeCores            decimal `json:"nodeCPUUsage" xml:"nodeCPUUsage"`
	ContainersPhysicalMB int32   `json:"aggregatedContainersPhysicalMemoryMB" xml:"aggregatedContainersPhysicalMemoryMB"`
	ContainersVirtualMB  int32   `json:"aggregatedContainersVirtualMemoryMB" xml:"aggregatedContainersVirtualMemoryMB"`
	ContainersCores      decimal `json:"containersCPUUsage" xml:"containersCPUUsage"`
}

func nodes(r *request) (document, error) {
	states, unknown := choices(list(r.query, "states"), nodeStates)
	if unknown != "" {
		return document{}, illegalArgument("Invalid node state %.80s in states. It should be one of [%s]", unknown, strings.Join(nodeStates, ", "))
	}
	var body struct {
		Nodes []nodeInfo `json:"node,omitempty" xml:"node,omitempty"`
	}
	for _, n := range r.view.Nodes(func(s model.NodeState) bool { return len(states) == 0 || slices.Contains(states, s.String()) }) {
		body.Nodes = append(body.Nodes, nodeOf(n))
	}
	return named("nodes", body), nil
}

func node(r *request) (document, error) {
	id, err := model.ParseNodeID(r.PathValue("id"))
	if err != nil {
		return document{}, illegalArgument("%v", err)
	}
	n := r.view.Node(id)
	if n == nil {
		return document{}, notFound("nodeId, %.300s, is not found", id)
	}
	return named("node", nodeOf(n)), nil
}

func nodeOf(n *model.NodeStatus) nodeInfo {
	info := nodeInfo{
		Rack: n.Rack, State: n.State.String(), ID: n.ID.String(), Host: n.ID.Host,
		HealthChecked: n.HealthChecked, Version: n.Version, HealthReport: n.HealthReport,
		Total: resourceOf(n.Capacity),
		Utilization: utilizationInfo{
			n.ByMachine.PhysicalMiB, n.ByMachine.VirtualMiB, decimal(n.ByMachine.Cores),
			n.ByContainers.PhysicalMiB, n.ByContainers.VirtualMiB, decimal(n.ByContainers.Cores),
		},
	}
	if n.State.Present() {
		info.HTTPAddress = n.HTTPAddress()
	}
	if n.State == model.NodeRunning { // the others offer no room
		info.Containers, info.Used, info.Available = n.Containers, resourceOf(n.Used), resourceOf(n.Capacity.Minus(n.Used))
		info.UsedMB, info.UsedCores = info.Used.Memory, info.Used.VCores
		info.AvailableMB, info.AvailableCores = info.Available.Memory, info.Available.VCores
		info.MemoryPercent = percent(float64(n.ByMachine.PhysicalMiB), float64(n.Capacity[res.Memory]))
		info.CPUPercent = percent(float64(n.ByMachine.Cores)*res.Core, float64(n.Capacity[res.CPU]))
	}
	return info
}
