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

	Labels      []string        `json:"nodeLabels,omitempty" xml:"nodeLabels,omitempty"`
	Tags        struct{}        `json:"allocationTags" xml:"allocationTags"`
	Utilization utilizationInfo `json:"resourceUtilization" xml:"resourceUtilization"`
	Used        *resourceInfo   `json:"usedResource,omitempty" xml:"usedResource,omitempty"`
	Available   *resourceInfo   `json:"availableResource,omitempty" xml:"availableResource,omitempty"`
	Attributes  attributesInfo  `json:"nodeAttributesInfo" xml:"nodeAttributesInfo"`
	Total       *resourceInfo   `json:"totalResource" xml:"totalResource"`
}

type attributesInfo struct {
	List []attributeInfo `json:"nodeAttributeInfo,omitempty" xml:"nodeAttributeInfo,omitempty"`
}

type attributeInfo struct {
	Prefix string `json:"prefix" xml:"prefix"`
	Name   string `json:"name" xml:"name"`
	Type   string `json:"type" xml:"type"`
	Value  string `json:"value" xml:"value"`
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
		body.Nodes = append(body.Nodes, r.nodeOf(n))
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
	return named("node", r.nodeOf(n)), nil
}

func (r *request) nodeOf(n *model.NodeStatus) nodeInfo {
	info := nodeInfo{
		Rack: n.Rack, State: n.State.String(), ID: n.ID.String(), Host: n.ID.Host,
		HealthChecked: n.HealthChecked, Version: n.Version, HealthReport: n.HealthReport,
		Total: resourceOf(n.Capacity, r.types()),
		Utilization: utilizationInfo{
			n.ByMachine.PhysicalMiB, n.ByMachine.VirtualMiB, decimal(n.ByMachine.Cores),
			n.ByContainers.PhysicalMiB, n.ByContainers.VirtualMiB, decimal(n.ByContainers.Cores),
		},
	}
	if n.Label != "" {
		info.Labels = []string{n.Label}
	}
	for _, a := range r.view.Attributes[n.ID.Host] {
		info.Attributes.List = append(info.Attributes.List, attributeInfo{a.Prefix, a.Name, "STRING", a.Value})
	}
	if n.State.Present() {
		info.HTTPAddress = n.HTTPAddress()
	}
	if n.State == model.NodeRunning { // the others offer no room
		info.Containers, info.Used, info.Available = n.Containers, resourceOf(n.Used, r.types()), resourceOf(n.Capacity.Minus(n.Used), r.types())
		info.UsedMB, info.UsedCores = info.Used.Memory, info.Used.VCores
		info.AvailableMB, info.AvailableCores = info.Available.Memory, info.Available.VCores
		info.MemoryPercent = percent(float64(n.ByMachine.PhysicalMiB), float64(n.Capacity[res.Memory]))
		info.CPUPercent = percent(float64(n.ByMachine.Cores)*res.Core, float64(n.Capacity[res.CPU]))
	}
	return info
}

type labelInfo struct {
	Name        string `json:"name" xml:"name"`
	Exclusive   bool   `json:"exclusivity" xml:"exclusivity"`
	ActiveNodes int    `json:"activeNMs" xml:"activeNMs"`
	Partition   struct {
		Size *resourceInfo `json:"resourceAvailable" xml:"resourceAvailable"`
	} `json:"partitionInfo" xml:"partitionInfo"`
}

func labels(r *request) (document, error) {
	counts, sizes := map[string]int{}, map[string]res.Vector{}
	for _, n := range r.view.Nodes(func(s model.NodeState) bool { return s == model.NodeRunning }) {
		counts[n.Label]++
		sizes[n.Label] = sizes[n.Label].Plus(n.Capacity)
	}
	var body struct {
		Labels []labelInfo `json:"nodeLabelInfo,omitempty" xml:"nodeLabelInfo,omitempty"`
	}
	for _, label := range r.view.Labelling.Labels {
		info := labelInfo{Name: label.Name, Exclusive: label.Exclusive, ActiveNodes: counts[label.Name]}
		info.Partition.Size = resourceOf(sizes[label.Name], r.types())
		body.Labels = append(body.Labels, info)
	}
	return document{name: "nodeLabelsInfo", body: body, bare: true}, nil
}
