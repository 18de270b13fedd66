package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
)

func expect(t *testing.T, m *Metrics, lines ...string) {
	t.Helper()
	w := httptest.NewRecorder()
	m.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if w.Code != http.StatusOK {
		t.Fatalf("%d %s", w.Code, w.Body)
	}
	for _, line := range lines {
		if !strings.Contains(w.Body.String(), "\nbobbin_"+line+"\n") {
			t.Errorf("the scrape lacks bobbin_%s", line)
		}
	}
}

func TestEachScrapeReadsTheView(t *testing.T) {
	var b view.Builder
	v := b.Publish()
	m := New(func() *view.View { return v })
	expect(t, m, `nodes{state="running"} 0`, `applications_waiting{cause="no_room"} 0`)

	waits := []model.Wait{{Cause: model.WaitNoRoom}, {Cause: model.WaitQueueLimit}, {Cause: model.WaitNoRoom}}
	b.Apply(model.AppChanged{ID: model.AppID{Cluster: 7, Seq: 1}, Status: &model.AppStatus{Waits: waits}})
	b.Apply(model.ClusterChanged{Status: &model.ClusterStatus{
		Root: model.QueueStatus{Path: "root", Maximum: res.Of(1, 8), Children: []model.QueueStatus{
			{Path: "root.a", MasterLimit: res.Of(0, 2), PendingContainers: 5, Partitions: []model.QueuePartition{{Label: "gpu", Used: res.Of(0, 3)}}}}},
		Nodes: [model.NodeStates]int{3, 0, 1}, Apps: [...]int64{1, 0, 0, 0, 4}, Granted: 9, Preempted: 2, Reservations: 1,
		Config: &model.Config{Resources: res.Types{{Name: "licence"}}},
	}})
	b.Apply(model.LabelsChanged{Labelling: &model.Labelling{Labels: []model.Label{{Name: "gpu"}}}})
	b.Apply(model.NodesChanged{Nodes: []model.NodeChange{{Status: &model.NodeStatus{Node: &model.Node{}, Label: "gpu", Strained: true}}}})
	v = b.Publish()
	expect(t, m, `containers_preempted_total 2`, `reservations 1`, `nodes_strained 1`, `partition_nodes{label="gpu"} 1`,
		`queue_partition_vcores{kind="used",label="gpu",queue="root.a"} 3`, `cluster_resource{kind="total",resource="licence"} 0`)
	expect(t, m, `nodes{state="running"} 3`, `cluster_memory_bytes{kind="total"} 1.048576e+06`,
		`applications{state="accepted"} 1`, `applications_ended_total{state="killed"} 4`, `containers_granted_total 9`,
		`applications_waiting{cause="no_room"} 1`, `applications_waiting{cause="queue_limit"} 1`,
		`queue_vcores{kind="am_limit",queue="root.a"} 2`, `queue_containers{kind="pending",queue="root.a"} 5`)
}

func TestObservations(t *testing.T) {
	m := New(new(view.Builder).Publish)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { m.ObserveCall("allocate", time.Millisecond, nil) })
	}
	callers.Wait()
	m.ObserveCall("allocate", time.Second, errors.New("refused"))
	m.ObserveReload(errors.New("refused"))
	m.ObserveReload(nil)
	expect(t, m, `config_reloads_failed_total 1`, `config_last_reload_failed 0`)
	m.RefusedConnection("http")
	m.ObserveTurn(time.Millisecond, 7)
	expect(t, m, `rpc_duration_seconds_count{method="allocate"} 9`, `rpc_errors_total{method="allocate"} 1`,
		`rpc_refused_connections_total{reason="http"} 1`, `scheduler_turn_duration_seconds_count 1`, `scheduler_commands_total 7`)

	if n := testing.AllocsPerRun(100, func() { m.ObserveCall("allocate", time.Millisecond, nil); m.ObserveTurn(0, 1) }); n != 0 {
		t.Errorf("the hot path allocates %v times", n)
	}
}

func TestMethodsAreBounded(t *testing.T) {
	m := New(new(view.Builder).Publish)
	m.ObserveCall("\xff", 0, nil)
	for i := range maxMethods + 5 {
		m.ObserveCall(strconv.Itoa(i), 0, nil)
	}
	expect(t, m, `rpc_duration_seconds_count{method="other"} 6`)
}
