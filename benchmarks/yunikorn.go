package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/apache/yunikorn-core/pkg/common/configs"
	"github.com/apache/yunikorn-core/pkg/entrypoint"
	"github.com/apache/yunikorn-core/pkg/log"
	"github.com/apache/yunikorn-core/pkg/mock"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"bobbin/internal/res"
)

const (
	shimID = "benchmark"
	// patience bounds each wait for YuniKorn.
	patience = 2 * time.Minute
)

// fillYuniKorn drives YuniKorn as its own BenchmarkScheduling does: through its RM proxy, with its scheduling loop
// running. The time is from its first allocation to its last, which leaves out what it spends taking in asks before then.
func fillYuniKorn(f fill) (time.Duration, error) {
	log.InitializeLogger(zap.NewNop(), new(zap.NewProductionConfig()))
	const manual, web = false, false
	services := entrypoint.StartAllServicesWithParams(manual, web)
	defer services.StopAll()

	queues, err := json.Marshal(configs.SchedulerConfig{Partitions: []configs.PartitionConfig{{
		Name:   "default",
		Queues: []configs.QueueConfig{{Name: "root", SubmitACL: "*", Queues: peerQueues(f.fanOut, nodeSize.Times(int64(f.nodes)))}},
	}}})
	if err != nil {
		return 0, err
	}
	proxy, heard := services.RMProxy, &shim{}
	registration := &si.RegisterResourceManagerRequest{
		RmID: shimID, PolicyGroup: shimID, Config: strings.ToLower(string(queues)), // JSON is YAML, whose keys it wants in lower case
		ExtraConfig: map[string]string{"log.level": "FATAL"},
	}
	if _, err := proxy.RegisterResourceManager(registration, heard); err != nil {
		return 0, fmt.Errorf("registering with YuniKorn: %w", err)
	}
	nodes, apps, asks := peerRequests(f)
	if err := errors.Join(proxy.UpdateNode(nodes), proxy.UpdateApplication(apps)); err != nil {
		return 0, err
	}
	if err := heard.await("nodes and applications", &heard.accepted, f.nodes+f.apps); err != nil {
		return 0, err
	}
	settle()
	if err := proxy.UpdateAllocation(asks); err != nil {
		return 0, err
	}
	if err := heard.await("asks", &heard.allocated, f.asks()); err != nil {
		return 0, err
	}
	return heard.last.Sub(heard.first), nil
}

// peerQueues divides a parent's guarantee evenly among its children.
func peerQueues(fanOut []int, whole res.Vector) (queues []configs.QueueConfig) {
	for i := 0; len(fanOut) > 0 && i < fanOut[0]; i++ {
		part := res.Vector{res.Memory: whole[res.Memory] / int64(fanOut[0]), res.CPU: whole[res.CPU] / int64(fanOut[0])}
		guaranteed := map[string]string{"memory": fmt.Sprint(part[res.Memory]), "vcore": fmt.Sprint(part[res.CPU], "m")}
		queues = append(queues, configs.QueueConfig{
			Name: queueName(i), Parent: len(fanOut) > 1, Resources: configs.Resources{Guaranteed: guaranteed}, Queues: peerQueues(fanOut[1:], part),
		})
	}
	return queues
}

func peerRequests(f fill) (*si.NodeRequest, *si.ApplicationRequest, *si.AllocationRequest) {
	nodes, apps, asks := &si.NodeRequest{RmID: shimID}, &si.ApplicationRequest{RmID: shimID}, &si.AllocationRequest{RmID: shimID}
	for i := range f.nodes {
		nodes.Nodes = append(nodes.Nodes, &si.NodeInfo{
			NodeID: hostName(i), Action: si.NodeInfo_CREATE, Attributes: map[string]string{}, SchedulableResource: peerResource(nodeSize),
		})
	}
	leaves := f.leaves()
	for i := range f.apps {
		id := attemptOf(i).App.String()
		apps.New = append(apps.New, &si.AddApplicationRequest{
			ApplicationID: id, QueueName: leaves[i%len(leaves)], Ugi: &si.UserGroupInformation{User: fillUser, Groups: []string{fillUser}},
		})
		for n := range f.each {
			asks.Allocations = append(asks.Allocations, &si.Allocation{
				AllocationKey: fmt.Sprint(id, "-", n), ApplicationID: id, ResourcePerAlloc: peerResource(f.size(i)),
			})
		}
	}
	return nodes, apps, asks
}

func peerResource(v res.Vector) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{"memory": {Value: v[res.Memory]}, "vcore": {Value: v[res.CPU]}}}
}

// shim counts what YuniKorn reports, from YuniKorn's goroutines.
type shim struct {
	mock.ResourceManagerCallback

	mu                  sync.Mutex
	accepted, allocated int
	first, last         time.Time // of allocations
}

func (s *shim) UpdateNode(r *si.NodeResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accepted += len(r.Accepted)
	return nil
}

func (s *shim) UpdateApplication(r *si.ApplicationResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accepted += len(r.Accepted)
	return nil
}

func (s *shim) UpdateAllocation(r *si.AllocationResponse) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(r.New) > 0 {
		if s.last = time.Now(); s.allocated == 0 {
			s.first = s.last
		}
		s.allocated += len(r.New)
	}
	return nil
}

// await waits for one of the shim's counts to reach a number.
func (s *shim) await(what string, count *int, want int) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		s.mu.Lock()
		have := *count
		s.mu.Unlock()
		if have >= want {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("YuniKorn took only %d of %d %s in %s", have, want, what, patience)
		}
	}
}
