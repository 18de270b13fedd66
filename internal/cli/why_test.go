package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
	"bobbin/internal/web/api"
)

const whyID = "application_1767225600000_0042"

func TestWhyText(t *testing.T) {
	size := api.Size{MemoryMB: 16384, VCores: 4}
	for name, c := range map[string]struct {
		why  api.Why
		want string
	}{
		"waiting": {api.Why{State: "RUNNING", Waits: []api.Wait{{
			What: "12 containers of 16384 MB, 4 vcores", Size: size, Since: 50_000, Reason: "no node has that much free.",
			Nodes:     []api.NodeCount{{Count: 1, Detail: "unhealthy (n3:1: disk\nfull)"}, {Count: 310, Detail: "too little free memory"}},
			StartsNow: &api.Size{MemoryMB: 11264, VCores: 4},
		}, {
			What: "1 container of 16384 MB, 4 vcores", Size: size, Since: 300_000, Reason: "the scheduler is serving earlier asks.", StartsNow: &size,
		}}}, `Waiting 4m10s for 12 containers of 16384 MB, 4 vcores in root.etl
Reason: no node has that much free.
    1 node   unhealthy (n3:1: disk full)
  310 nodes  too little free memory
Ask for 11264 MB, 4 vcores or less to start now.

Waiting 0s for 1 container of 16384 MB, 4 vcores in root.etl
Reason: the scheduler is serving earlier asks.
`},
		"content": {api.Why{State: "RUNNING", Containers: 2, Used: size},
			"Nothing is waiting. " + whyID + " is RUNNING in root.etl and holds 2 containers (16384 MB, 4 vcores in all).\n"},
		"starting again": {api.Why{State: "ACCEPTED", Stage: "Waiting for the AM to register.", Note: "exit 1\nno main class"},
			"Accepted 4m50s ago in root.etl.\nWaiting for the AM to register.\n\nIts previous attempt ended with:\n  exit 1\n  no main class\n"},
		"finished badly": {api.Why{State: "FINISHED", FinalStatus: "FAILED", Ended: 240_000},
			"Nothing is waiting. " + whyID + " ended 1m0s ago, after 3m50s: FINISHED, with final status FAILED.\n"},
		"killed": {api.Why{State: "KILLED", FinalStatus: "KILLED", Ended: 300_000, Note: "by \x1b[2Jal\r\u009b\u202e"},
			"Nothing is waiting. " + whyID + " ended 0s ago, after 4m50s: KILLED.\n\nDiagnostics:\n  by \\u001b[2Jal\\u000d\\u009b\\u202e\n"},
	} {
		c.why.ID, c.why.Queue, c.why.Submitted, c.why.Now = whyID, "root.etl", 10_000, 300_000
		if diff := cmp.Diff(c.want, whyText(&c.why)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// waitingCluster has one application, whose AM does not fit.
type waitingCluster struct{}

func (waitingCluster) View() *view.View { return new(view.Builder).Publish() }

func (waitingCluster) Explain(_ context.Context, id model.AppID) (*model.AppStatus, []model.Explanation, error) {
	if id.String() != whyID {
		return nil, nil, model.NoSuchApp(id)
	}
	app := &model.AppStatus{AppInfo: model.AppInfo{ID: id, Name: "etl\u009b2J"}, Queue: "root.etl", Attempts: []model.AttemptStatus{{}}}
	wait := model.Wait{Count: 1, Master: true, Size: res.Of(4096, 1), Cause: model.WaitNoRoom}
	return app, []model.Explanation{{Wait: wait, StartsNow: res.Of(1024, 1)}}, nil
}

func runWhy(t *testing.T, manager http.Handler, args ...string) (string, error) {
	t.Helper()
	server := httptest.NewServer(manager)
	defer server.Close()
	dir := t.TempDir()
	site := fmt.Sprintf("<configuration><property><name>yarn.resourcemanager.webapp.address</name><value>%s</value></property></configuration>",
		server.Listener.Addr())
	if err := os.WriteFile(filepath.Join(dir, "yarn-site.xml"), []byte(site), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	cmd := newWhyCommand()
	cmd.SetArgs(append(args, "--conf", dir))
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestWhyTakesAnyIDOfTheApplication(t *testing.T) {
	for _, id := range []string{whyID, "appattempt_1767225600000_0042_000002", "container_e03_1767225600000_0042_01_000007"} {
		out, err := runWhy(t, api.New(waitingCluster{}, 1, ""), id)
		if err != nil || !strings.Contains(out, "the AM's container of 4096 MB, 1 vcore in root.etl") ||
			!strings.HasSuffix(out, "Ask for 1024 MB, 1 vcore or less to start now.\n") {
			t.Errorf("why %s: %q, %v", id, out, err)
		}
	}
}

func TestWhyJSONKeepsTextButNotRawControls(t *testing.T) {
	out, err := runWhy(t, api.New(waitingCluster{}, 1, ""), whyID, "--json")
	var why api.Why
	if err != nil || json.Unmarshal([]byte(out), &why) != nil {
		t.Fatalf("%q, %v", out, err)
	}
	if why.Name != "etl\u009b2J" || why.Waits[0].Cause != "no_room" || strings.ContainsRune(out, '\u009b') {
		t.Errorf("got %q", out)
	}
}

func TestWhyErrors(t *testing.T) {
	ours := api.New(waitingCluster{}, 1, "")
	stock := http.NewServeMux()
	stock.HandleFunc("/ws/v1/cluster/info", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"clusterInfo":{"resourceManagerVersion":"3.5.0"}}`)
	})
	hangsUp := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for _, c := range []struct {
		manager    http.Handler
		args, want string
	}{
		{ours, "", "give one application ID"},
		{ours, "job_1_2", "is not an application ID"},
		{ours, "appattempt_1_2", "is not an attempt ID"},
		{ours, "container_1_2", "is not a container ID"},
		{ours, "application_1_0001", "'application_1_0001' doesn't exist in RM"},
		{hangsUp, whyID, "yarn-site.xml:1: yarn.resourcemanager.webapp.address: cannot reach 127.0.0.1:"},
		{stock, whyID, "a stock YARN ResourceManager answers there"},
		{http.NotFoundHandler(), whyID, "is not a ResourceManager's web server"},
	} {
		if _, err := runWhy(t, c.manager, strings.Fields(c.args)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("why %s: %v, want %q", c.args, err, c.want)
		}
	}
}

func FuzzApplicationOf(f *testing.F) {
	for _, seed := range []string{whyID, "appattempt_1_2_3", "appattempt_", "container_e1_1_2_3_4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := applicationOf(text); err == nil {
			if again, err := applicationOf(id.String()); err != nil || again != id {
				t.Errorf("%q gave %v, which reads as %v, %v", text, id, again, err)
			}
		}
	})
}
