package core

import (
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

const start = model.Time(1_000_000)

func testConfig(queues ...model.QueueConfig) *model.Config {
	if len(queues) == 0 {
		queues = []model.QueueConfig{leaf("default", 1, 1)}
	}
	return &model.Config{
		Root:          model.QueueConfig{Name: "root", Parent: true, Labels: []string{model.AnyLabel}, Shares: shares(1, 1), Children: queues},
		Increment:     res.Of(1024, 1),
		MinAllocation: res.Of(1024, 1), MaxAllocation: res.Of(8192, 4),
		MaxAttempts: 2, GlobalMaxAttempts: 5, MaxPriority: 10, MaxLiveApps: 100, MaxEndedApps: 100,
		MasterExpiry: time.Minute, NodeQuiet: 5 * time.Second, NodeExpiry: 30 * time.Second, LaunchExpiry: 20 * time.Second,
	}
}

func leaf(name string, guarantee, maximum float64) model.QueueConfig {
	return model.QueueConfig{Name: name, Shares: shares(guarantee, maximum), MasterShare: 1, MasterShareKey: "the-am-key"}
}

// shares gives the same part of the default partition and of each label.
func shares(guarantee, maximum float64, labels ...string) map[string]model.Share {
	all := map[string]model.Share{}
	for _, label := range append(labels, "") {
		all[label] = model.Share{Guarantee: model.Each(model.OfParent, guarantee), Maximum: model.Each(model.OfParent, maximum)}
	}
	return all
}

// harness plays the engine, one command to a turn.
type harness struct {
	*Cluster
	clock   model.Time
	nodes   map[string]*model.Node // by host, as last registered
	records []model.Record
	heard   func(model.Output)
}

func newHarness(config *model.Config) *harness {
	return &harness{Cluster: New(config, 0, start), clock: start, nodes: map[string]*model.Node{}, heard: func(model.Output) {}}
}

func (h *harness) do(command model.Command) (value any, err error) {
	h.Apply(h.clock, 1, command)
	for more := true; more; {
		more = h.Schedule(100)
	}
	batch := h.Drain()
	h.records = append(h.records, batch.Records...)
	for _, output := range batch.Outputs {
		switch v := output.Value.(type) {
		case model.Reply:
			value, err = v.Value, v.Err
		case model.OpenNode:
			h.nodes[v.Node.ID.Host] = v.Node
		}
		h.heard(output)
	}
	return value, err
}

// wait lets time pass, with heartbeats from the nodes that beating chooses.
func (h *harness) wait(d time.Duration, beating func(host string) bool) {
	for ; d > 0; d -= time.Second {
		h.clock = h.clock.Add(time.Second)
		var seen model.NodesSeen
		for _, n := range h.fleet.slots {
			if n != nil && beating(n.ID.Host) {
				seen.Beats = append(seen.Beats, model.Beat{Node: n.Node})
			}
		}
		_, _ = h.do(&seen)
		_, _ = h.do(&model.Tick{})
	}
}

// restart replaces the core with one restored from the first n records that it wrote.
func (h *harness) restart(n int) {
	h.records = h.records[:n]
	var kept []model.Record
	later := map[model.RecordName]bool{}
	for i := n - 1; i >= 0; i-- {
		record := h.records[i]
		if _, erased := record.(model.Erase); !erased && !later[record.Name()] {
			kept = append(kept, record)
		}
		later[record.Name()] = true
	}
	h.Cluster = New(h.config, h.epoch+1, h.clock)
	h.Restore(kept)
	_, _ = h.do(&model.Tick{})
}

func appID(n int) model.AppID { return model.AppID{Cluster: 1, Seq: int32(n)} }

func anywhere(count int, size res.Vector) []model.AskRow {
	return []model.AskRow{{Place: model.AnyNode, Count: int32(count), Size: size}}
}
