//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
)

// An application is what /ws/v1/cluster/apps says of one.
type application struct {
	ID, Name, State, FinalStatus, Diagnostics, TrackingURL string
}

// browser never goes through a proxy that the environment names.
var browser = &http.Client{Timeout: patience, Transport: &http.Transport{}}

// get fetches a page of the ResourceManager's, following redirects.
func (c *cluster) get(path string) (string, error) {
	response, err := browser.Get("http://" + c.site["yarn.resourcemanager.webapp.address"] + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}

func (c *cluster) getJSON(path string, into any) error {
	body, err := c.get(path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(body), into)
}

// activeNodes returns -1 while the ResourceManager does not answer.
func (c *cluster) activeNodes() int {
	var page struct{ ClusterMetrics struct{ ActiveNodes int } }
	if c.getJSON("/ws/v1/cluster/metrics", &page) != nil {
		return -1
	}
	return page.ClusterMetrics.ActiveNodes
}

func (c *cluster) apps(t *testing.T) []application {
	t.Helper()
	var page struct{ Apps struct{ App []application } }
	must(t, c.getJSON("/ws/v1/cluster/apps", &page))
	return page.Apps.App
}

// onlyApp waits for the one application of a cluster to be submitted, and returns its ID.
func (c *cluster) onlyApp(t *testing.T) string {
	t.Helper()
	eventually(t, "an application", func() bool { return len(c.apps(t)) > 0 })
	apps := c.apps(t)
	if len(apps) != 1 {
		t.Fatalf("the cluster has the applications %v, want one", apps)
	}
	return apps[0].ID
}

func (c *cluster) app(t *testing.T, id string) application {
	t.Helper()
	var page struct{ App application }
	must(t, c.getJSON("/ws/v1/cluster/apps/"+id, &page))
	return page.App
}

// awaitState waits for an application to be in a state, and fails as soon as it ends in another.
func (c *cluster) awaitState(t *testing.T, id, state string) (app application) {
	t.Helper()
	eventually(t, id+" to be "+state, func() bool {
		app = c.app(t, id)
		if app.State != state && (app.State == "FINISHED" || app.State == "FAILED" || app.State == "KILLED") {
			t.Fatalf("%s is %s, want %s: %s", id, app.State, state, app.Diagnostics)
		}
		return app.State == state
	})
	return app
}

// awaitNoProcess waits until nothing of an application or container runs any more.
func (c *cluster) awaitNoProcess(t *testing.T, id string) {
	t.Helper()
	eventually(t, "the processes of "+id+" to be gone", func() bool { return len(c.processes(id)) == 0 })
}
