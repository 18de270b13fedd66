package ui

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bobbin/internal/model"
	"bobbin/internal/view"
)

const markup = `"><script>x</script>`

func expect(t *testing.T, b *view.Builder, path string, status int, parts ...string) string {
	t.Helper()
	w := httptest.NewRecorder()
	New(b.Publish).ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	page := w.Body.String()
	if w.Code != status || strings.Contains(page, "<script") {
		t.Errorf("%s: status %d, want %d and no script:\n%s", path, w.Code, status, page)
	}
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("%s lacks %q:\n%s", path, part, page)
		}
	}
	return page
}

func TestPagesShowUsersTextAsText(t *testing.T) {
	var b view.Builder
	expect(t, &b, "/cluster", http.StatusOK, "None has registered.")

	id := model.AppID{Cluster: 7, Seq: 1}
	node := &model.Node{ID: model.NodeID{Host: "n1", Port: 8041}, HTTPPort: 8042}
	first := model.AttemptID{App: id, N: 1}
	b.Apply(model.ClusterChanged{Status: &model.ClusterStatus{Nodes: [model.NodeStates]int{3, 0, 1}}})
	b.Apply(model.AppChanged{ID: id, Status: &model.AppStatus{
		AppInfo: model.AppInfo{ID: id, User: markup, Name: markup, Type: markup, Tags: []string{markup}},
		State:   model.AppRunning, Note: markup, Waits: []model.Wait{{Count: 2, Cause: model.WaitNoRoom}},
		Attempts: []model.AttemptStatus{
			{ID: first, State: model.AttemptFailed, Master: model.ContainerID{Attempt: first, Seq: 1}, MasterNode: node, Diagnostics: markup},
			{State: model.AttemptRunning, TrackingURL: markup},
		},
	}})
	expect(t, &b, "/cluster", http.StatusOK, "3 RUNNING", "1 LOST", `href="/cluster/app/application_7_0001"`, "&lt;script&gt;", "RUNNING, waiting")
	expect(t, &b, "/cluster/app/application_7_0001", http.StatusOK, "no responsive node has that much free", "FAILED", `href="/proxy/application_7_0001/"`,
		`href="http://n1:8042/node/containerlogs/container_7_0001_01_000001/`)
	expect(t, &b, "/cluster/app/application_7_0002", http.StatusNotFound, "exist in RM")
	expect(t, &b, "/cluster/app/%3Cscript%3E", http.StatusBadRequest, "is not an application ID")
	expect(t, &b, "/jmx%3Cscript%3E", http.StatusNotFound, "bobbin does not serve /jmx")
}

func TestEndedApplicationsDoNotCrowdOutLiveOnes(t *testing.T) {
	var b view.Builder
	for seq := range int32(maxListed + 2) {
		app := &model.AppStatus{AppInfo: model.AppInfo{ID: model.AppID{Cluster: 7, Seq: seq + 1}}}
		if seq > 0 {
			app.State = model.AppKilled
		}
		b.Apply(model.AppChanged{ID: app.ID, Status: app})
	}
	page := expect(t, &b, "/cluster", http.StatusOK, "application_7_0001", "application_7_0202", "These are the newest 200.")
	if strings.Contains(page, "application_7_0002") {
		t.Error("the oldest ended application is listed")
	}
}
