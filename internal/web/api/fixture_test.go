package api

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
)

type fakeCluster struct {
	view    *view.View
	explain func(context.Context) ([]model.Explanation, error)
}

func (c *fakeCluster) View() *view.View { return c.view }

func (c *fakeCluster) Explain(ctx context.Context, id model.AppID) (*model.AppStatus, []model.Explanation, error) {
	app := c.view.App(id)
	if app == nil {
		return nil, nil, model.NoSuchApp(id)
	}
	explanations, err := c.explain(ctx)
	return app, explanations, err
}

// busyCluster has a running, an accepted and a finished application, and a running and a lost node.
func busyCluster() *fakeCluster {
	n1 := &model.Node{ID: model.NodeID{Host: "n1", Port: 8041}, HTTPPort: 8042, Rack: "/r1", Capacity: res.Of(8192, 8)}
	n2 := &model.Node{ID: model.NodeID{Host: "n2", Port: 8041}, HTTPPort: 8042, Rack: "/r1", Capacity: res.Of(8192, 8)}
	apps := []*model.AppStatus{{
		AppInfo:   model.AppInfo{User: "al", Name: "a <b>\x01", Type: "SPARK", Tags: []string{"x", "y"}, Labels: "|gpu"},
		Preempted: model.Preempted{Workers: 2, Size: res.Of(3072, 2), Usage: model.Usage{MemoryMillis: 9000}},
		Queue:     "root.prod.etl", State: model.AppRunning, Progress: 0.5, Submitted: 1000, Used: res.Of(2048, 2), Containers: 2,
		Attempts: []model.AttemptStatus{{State: model.AttemptRunning, MasterNode: n1, Host: "n1", Port: 7077}},
	}, {
		AppInfo: model.AppInfo{User: "bo", Name: "b", Type: "FLINK"},
		Queue:   "root.adhoc", Progress: float32(math.NaN()), Submitted: 2000, Attempts: []model.AttemptStatus{{}},
		Waits: []model.Wait{{Count: 1, Master: true, Size: res.Of(8192, 1), Cause: model.WaitNoRoom}},
	}, {
		AppInfo: model.AppInfo{User: "al", Name: "c", Type: "SPARK", Tags: []string{"y"}},
		Queue:   "root.adhoc", State: model.AppFinished, Final: model.FinalSucceeded, Submitted: 3000, Ended: 7500, Deadline: 60_000,
		Usage: model.Usage{MemoryMillis: 4096e3, CPUMillis: 4e6}, Attempts: []model.AttemptStatus{{State: model.AttemptFinished}},
	}}
	var b view.Builder
	for i, app := range apps {
		app.ID = model.AppID{Cluster: 7, Seq: int32(i + 1)}
		app.Attempt().ID = model.AttemptID{App: app.ID, N: 1}
		app.Attempt().Master = model.ContainerID{Attempt: app.Attempt().ID, Seq: 1}
		b.Apply(model.AppChanged{ID: app.ID, Status: app})
	}
	vitals := model.Vitals{ByContainers: model.Utilization{PhysicalMiB: 1024, Cores: 2}, ByMachine: model.Utilization{Cores: float32(math.Inf(1))}}
	b.Apply(model.NodesChanged{Nodes: []model.NodeChange{
		{Slot: 0, Status: &model.NodeStatus{Node: n2, Capacity: n2.Capacity, State: model.NodeLost}},
		{Slot: 1, Status: &model.NodeStatus{Node: n1, Label: "gpu", Capacity: n1.Capacity, Used: res.Of(2048, 2), Containers: 2, Vitals: vitals}},
	}})
	b.Apply(model.LabelsChanged{Labelling: &model.Labelling{Labels: []model.Label{{Name: "gpu", Exclusive: true}}}})
	b.Apply(model.AttributesChanged{Hosts: map[string][]model.Attribute{"n1": {{Prefix: "rm.yarn.io", Name: "os", Value: "linux"}}}})
	b.Apply(model.ClusterChanged{Status: &model.ClusterStatus{
		Root: model.QueueStatus{Name: "root", Path: "root", Maximum: res.Of(8192, 8), Used: res.Of(2048, 2), Containers: 2, Children: []model.QueueStatus{
			{Name: "adhoc", Path: "root.adhoc"},
			{Name: "prod", Path: "root.prod", Children: []model.QueueStatus{{Name: "etl", Path: "root.prod.etl", Guaranteed: res.Of(4096, 1)}}},
		}},
		Nodes: [model.NodeStates]int{1, 0, 1}, Apps: [...]int64{1, 1, 1, 0, 0}, Submitted: 3,
		Config: &model.Config{}, Reservations: 1, Reserved: res.Of(512, 1),
	}})
	return &fakeCluster{view: b.Publish()}
}

func call(h http.Handler, method, path, accept string) *httptest.ResponseRecorder {
	if !strings.HasPrefix(path, "/") {
		path = "/ws/v1/cluster/" + path
	}
	r, w := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	r.Header.Set("Accept", accept)
	h.ServeHTTP(w, r)
	return w
}

// fields maps paths in a JSON document, such as "app/id", to their JSON text; "" means absent.
type fields map[string]string

func expect(t *testing.T, h http.Handler, path string, status int, want fields) {
	t.Helper()
	w := call(h, http.MethodGet, path, "")
	got := fields{}
	for name := range want {
		got[name] = string(lookUp(w.Body.Bytes(), name))
	}
	if diff := cmp.Diff(want, got); diff != "" || w.Code != status {
		t.Errorf("GET %s: status %d, want %d; (-want +got):\n%s\n%s", path, w.Code, status, diff, w.Body)
	}
}

func lookUp(doc json.RawMessage, path string) json.RawMessage {
	for step := range strings.SplitSeq(path, "/") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(doc, &array) == nil && i < len(array) {
			doc = array[i]
		} else if json.Unmarshal(doc, &object) == nil {
			doc = object[step]
		} else {
			return nil
		}
	}
	return doc
}
