package view

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"bobbin/internal/model"
)

func TestPublishedViewsNeverChange(t *testing.T) {
	type snapshot struct {
		view  *View
		apps  map[model.AppID]*model.AppStatus
		nodes int
	}
	random := rand.New(rand.NewPCG(1, 2))
	apps, nodes := map[model.AppID]*model.AppStatus{}, map[int]bool{}
	var b Builder
	var history []snapshot
	for range 200 {
		for range random.IntN(20) {
			id, slot := model.AppID{Cluster: random.Int64N(2), Seq: random.Int32N(300)}, random.IntN(200)
			apps[id], nodes[slot] = &model.AppStatus{AppInfo: model.AppInfo{ID: id}}, true
			node := &model.NodeStatus{Node: &model.Node{}}
			if random.IntN(2) == 0 {
				delete(apps, id)
				delete(nodes, slot)
				node = nil
			}
			b.Apply(model.AppChanged{ID: id, Status: apps[id]})
			b.Apply(model.NodesChanged{Nodes: []model.NodeChange{{Slot: slot, Status: node}}})
		}
		history = append(history, snapshot{b.Publish(), maps.Clone(apps), len(nodes)})
	}
	for i, s := range history {
		want := slices.SortedFunc(maps.Values(s.apps), func(a, b *model.AppStatus) int { return a.ID.Compare(b.ID) })
		if !slices.Equal(s.view.Apps(AppFilter{}), want) || len(s.view.Nodes(func(model.NodeState) bool { return true })) != s.nodes {
			t.Fatalf("view %d no longer holds what it was published with", i)
		}
		for id := range apps {
			if s.view.App(id) != s.apps[id] {
				t.Fatalf("view %d has the wrong %s", i, id)
			}
		}
	}
}

func TestFilter(t *testing.T) {
	var b Builder
	for _, app := range []*model.AppStatus{
		{AppInfo: model.AppInfo{ID: model.AppID{Seq: 1}, User: "ann", Type: "SPARK", Tags: []string{"a", "b"}}, Queue: "root.etl", Submitted: 10},
		{AppInfo: model.AppInfo{ID: model.AppID{Seq: 2}, User: "bob", Type: "YARN"}, Queue: "root.adhoc", Submitted: 20, Ended: 30, State: model.AppKilled},
	} {
		b.Apply(model.AppChanged{ID: app.ID, Status: app})
	}
	for want, filters := range map[int32][]AppFilter{
		1: {{Types: []string{"spark"}}, {Tags: []string{"B", "c"}}, {Queues: []string{"etl"}}, {Owner: "ann"}, {Submitted: Span{To: 10}}},
		2: {{States: []string{"killed", "NEW"}}, {Users: []string{"bob"}}, {Ended: Span{From: 1}}, {Limit: 1}},
	} {
		for _, filter := range filters {
			if got := b.Publish().Apps(filter); len(got) != 1 || got[0].ID.Seq != want {
				t.Errorf("%+v chose %d applications, want only number %d", filter, len(got), want)
			}
		}
	}
}
