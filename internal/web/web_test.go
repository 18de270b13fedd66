package web

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bobbin/internal/model"
	"bobbin/internal/view"
	"bobbin/internal/web/metrics"
)

type stillCluster struct{ view *view.View }

func (c stillCluster) View() *view.View { return c.view }

func (c stillCluster) Explain(_ context.Context, id model.AppID) (*model.AppStatus, []model.Explanation, error) {
	return c.view.App(id), nil, nil
}

// listen prepares a server whose cluster runs an application for each tracking URL.
func listen(t *testing.T, trackingURLs ...string) (net.Listener, Config) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var b view.Builder
	for i, url := range trackingURLs {
		id := model.AppID{Cluster: 7, Seq: int32(i + 1)}
		b.Apply(model.AppChanged{ID: id, Status: &model.AppStatus{
			AppInfo: model.AppInfo{ID: id}, State: model.AppRunning, Attempts: []model.AttemptStatus{{TrackingURL: url}}}})
	}
	cluster := stillCluster{b.Publish()}
	return l, Config{Cluster: cluster, Started: 7, Address: l.Addr().String(), Metrics: metrics.New(cluster.View), Log: slog.New(slog.DiscardHandler)}
}

func TestServe(t *testing.T) {
	am := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "AM saw ", r.RequestURI) }))
	defer am.Close()
	l, config := listen(t, am.URL, "")
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- Serve(ctx, l, config) }()

	for path, want := range map[string]string{
		"/":                                    "Live applications",
		"/metrics":                             "go_goroutines",
		"/ws/v1/cluster":                       `"haState":"ACTIVE"`,
		"/ws/v1/node/info":                     "bobbin does not serve GET /ws/v1/node/info",
		"/api/v1/apps/application_7_0001/why":  `"waits":[]`,
		"/proxy/application_7_0001/jobs/?id=3": "AM saw /jobs/?id=3",
		"/proxy/application_7_0002":            "<h1>application_7_0002</h1>",
	} {
		response, err := am.Client().Get("http://" + config.Address + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s: %v, want %q in:\n%s", path, err, want, body)
		}
	}
	stop()
	if err := <-served; err != nil {
		t.Errorf("a clean stop gave %v", err)
	}
}

func TestServeReportsALostListener(t *testing.T) {
	l, config := listen(t)
	l.Close()
	if err := Serve(t.Context(), l, config); err == nil {
		t.Error("Serve returned nil")
	}
}
