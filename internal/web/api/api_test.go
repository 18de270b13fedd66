package api

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
)

func TestDocuments(t *testing.T) {
	h := New(busyCluster(), 7, "rm:8088")
	const logs = `"http://n1:8042/node/containerlogs/container_7_0001_01_000001/al"`
	for path, want := range map[string]fields{
		"/ws/v1/cluster": {"clusterInfo/id": "7"},
		"info/":          {"clusterInfo/haState": `"ACTIVE"`, "clusterInfo/hadoopVersion": `"3.5.0"`},
		"metrics": {"clusterMetrics/totalMB": "8192", "clusterMetrics/availableVirtualCores": "6", "clusterMetrics/appsPending": "1",
			"clusterMetrics/totalNodes": "2", "clusterMetrics/activeNodes": "1", "clusterMetrics/utilizedMBPercent": "12",
			"clusterMetrics/utilizedVirtualCores": "2", "clusterMetrics/totalUsedResourcesAcrossPartition/memory": "2048"},
		"apps/application_7_0001": {"app/progress": "50.0", "app/finalStatus": `"UNDEFINED"`, "app/applicationTags": `"x,y"`,
			"app/trackingUI": `"ApplicationMaster"`, "app/trackingUrl": `"http://rm:8088/proxy/application_7_0001/"`,
			"app/amContainerLogs": logs, "app/amHostHttpAddress": `"n1:8042"`, "app/amRPCAddress": `"n1:7077"`,
			"app/allocatedMB": "2048", "app/queueUsagePercentage": "50.0", "app/clusterUsagePercentage": "25.0",
			"app/timeouts/timeout/0/expiryTime": `"UNLIMITED"`},
		"apps/application_7_0002": {"app/progress": "0.0", "app/trackingUI": `"UNASSIGNED"`, "app/trackingUrl": "", "app/amContainerLogs": "",
			"app/queueUsagePercentage": "0.0",
			"app/diagnostics":          `"Waiting for the AM's container of 8192 MB, 1 vcore: no responsive node has that much free."`},
		"apps/application_7_0003": {"app/progress": "100.0", "app/elapsedTime": "4500", "app/allocatedMB": "-1", "app/memorySeconds": "4096",
			"app/resourceSecondsMap/entry/1": `{"key":"vcores","value":4}`,
			"app/timeouts/timeout/0":         `{"type":"LIFETIME","expiryTime":"1970-01-01T00:01:00.000+0000","remainingTimeInSeconds":0}`},
		"apps/application_7_0003?deSelects=TIMEOUTS,amNodeLabelExpression": {
			"app/timeouts": "", "app/amNodeLabelExpression": "", "app/appNodeLabelExpression": `""`},
		"apps/application_7_0001/state": {"state": `"RUNNING"`},
		"apps/application_7_0001/appattempts": {"appAttempts/appAttempt/0/id": "1", "appAttempts/appAttempt/0/logsLink": logs,
			"appAttempts/appAttempt/0/containerId": `"container_7_0001_01_000001"`, "appAttempts/appAttempt/0/nodeId": `"n1:8041"`},
		"apps/application_7_0002/appattempts": {"appAttempts/appAttempt/0/containerId": `""`},
		"nodes":                               {"nodes/node/0/id": `"n1:8041"`, "nodes/node/1/state": `"LOST"`},
		"nodes?states=lost,REBOOTED":          {"nodes/node/0/id": `"n2:8041"`, "nodes/node/1": ""},
		"nodes/n1:8041":                       {"node/nodeHTTPAddress": `"n1:8042"`, "node/availMemoryMB": "6144", "node/cpuUtilization": "0.0"},
		"nodes/n2%3A8041":                     {"node/nodeHTTPAddress": `""`, "node/availMemoryMB": "0", "node/usedResource": ""},
	} {
		expect(t, h, path, http.StatusOK, want)
	}
}

func TestEmptyCluster(t *testing.T) {
	h := New(&fakeCluster{view: new(view.Builder).Publish()}, 7, "rm:8088")
	expect(t, h, "apps", http.StatusOK, fields{"apps": "{}"})
	expect(t, h, "nodes", http.StatusOK, fields{"nodes": "{}"})
	expect(t, h, "metrics", http.StatusOK, fields{"clusterMetrics/utilizedMBPercent": "0"})
}

func TestAppFilters(t *testing.T) {
	h := New(busyCluster(), 7, "rm:8088")
	for query, want := range map[string]string{
		"user=&finalStatus=&states=&limit=&startedTimeBegin=&queue=": "123",
		"user.name=bo&doAs=cy&_=1":                                   "123",
		"states=running,ACCEPTED":                                    "12",
		"states=running&states=new&state=finished":                   "13",
		"finalStatus=succeeded":                                      "3",
		"user=al":                                                    "13",
		"name=b":                                                     "2",
		"queue=adhoc":                                                "23",
		"queue=root.prod":                                            "1",
		"applicationTypes=flink,mapreduce":                           "2",
		"applicationTags=X,z":                                        "1",
		"startedTimeBegin=2000&startedTimeEnd=2999":                  "2",
		"startedTimeEnd=0":                                           "",
		"finishedTimeBegin=1":                                        "3",
		"limit=2":                                                    "23",
		"user=al&limit=1&states=RUNNING":                             "1",
	} {
		var answer struct {
			Apps struct{ App []struct{ ID string } }
		}
		w := call(h, http.MethodGet, "apps?"+query, "")
		err := json.Unmarshal(w.Body.Bytes(), &answer)
		got := ""
		for _, app := range answer.Apps.App {
			got += app.ID[len(app.ID)-1:]
		}
		if w.Code != http.StatusOK || err != nil || got != want {
			t.Errorf("%s: status %d, applications %q, %v; want %q", query, w.Code, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	h := New(busyCluster(), 7, "rm:8088")
	for _, c := range []struct {
		method, path    string
		status          int
		exception, text string
	}{
		{"GET", "apps/nope", 400, "BadRequest", `"nope" is not an application ID`},
		{"GET", "apps/application_1_0001/state", 404, "NotFound", "app with id: application_1_0001 not found"},
		{"GET", "apps?states=foo", 400, "BadRequest", "Invalid application-state foo"},
		{"GET", "apps?finalStatus=foo", 400, "BadRequest", "Invalid finalStatus foo"},
		{"GET", "apps?deSelects=foo", 400, "BadRequest", "Invalid deSelects foo"},
		{"GET", "apps?limit=0", 400, "BadRequest", "limit"},
		{"GET", "apps?finishedTimeBegin=-1", 400, "BadRequest", "finishedTimeBegin"},
		{"GET", "apps?startedTimeBegin=5&startedTimeEnd=2", 400, "BadRequest", "startedTimeEnd"},
		{"GET", "apps?queue=zz", 400, "BadRequest", "Unknown queue: zz"},
		{"GET", "apps?tags=x", 400, "BadRequest", `parameter "tags"`},
		{"GET", "apps?user=%zz", 400, "BadRequest", "malformed"},
		{"GET", "nodes?states=foo", 400, "IllegalArgument", "foo"},
		{"GET", "nodes/x", 400, "IllegalArgument", "is not a node ID"},
		{"GET", "nodes/x:1", 404, "NotFound", "nodeId, x:1, is not found"},
		{"GET", "scheduler", 404, "NotFound", "bobbin does not serve GET /ws/v1/cluster/scheduler"},
		{"PUT", "apps/application_7_0001/state", 405, "UnsupportedOperation", "bobbin does not serve PUT /ws/v1/cluster/apps/application_7_0001/state"},
		{"GET", "/api/v1/apps/x/why", 400, "BadRequest", "is not an application ID"},
		{"GET", "/api/v1/apps/application_1_0001/why", 404, "NotFound", "doesn't exist in RM"},
	} {
		var answer struct{ RemoteException Error }
		w := call(h, c.method, c.path, "")
		err := json.Unmarshal(w.Body.Bytes(), &answer)
		got := answer.RemoteException
		if err != nil || w.Code != c.status || got.Exception != c.exception+"Exception" ||
			!strings.HasSuffix(got.Class, "."+got.Exception) || !strings.Contains(got.Message, c.text) {
			t.Errorf("%+v: got %d %s", c, w.Code, w.Body)
		}
	}
	if w := call(h, http.MethodOptions, "apps", ""); w.Code != http.StatusOK {
		t.Errorf("the probe for authentication got %d", w.Code)
	}
}

func TestXML(t *testing.T) {
	h := New(busyCluster(), 7, "rm:8088")
	for path, want := range map[string]string{
		"info":                                "<clusterInfo><id>7</id>",
		"metrics":                             "<totalMB>8192</totalMB>",
		"apps":                                "<apps><app><id>application_7_0001</id><user>al</user><name>a &lt;b&gt;",
		"apps?user=nobody":                    "<apps></apps>",
		"apps/application_7_0001":             "<progress>50.0</progress>",
		"apps/application_7_0001/state":       "<appstate><state>RUNNING</state></appstate>",
		"apps/application_7_0001/appattempts": "<appAttempts><appAttempt><id>1</id>",
		"nodes":                               "<nodes><node><rack>/r1</rack>",
		"apps/nope":                           "<RemoteException><exception>BadRequestException</exception>",
	} {
		body := call(h, http.MethodGet, path, "application/xml").Body
		if err := xml.Unmarshal(body.Bytes(), new(struct{})); err != nil || !strings.Contains(body.String(), want) {
			t.Errorf("%s: %v, want %s in %s", path, err, want, body)
		}
	}
	for accept, want := range map[string]string{
		"":                                      "application/json",
		"text/html,application/xml;q=0.9,*/*":   "application/json",
		"application/xml, application/json":     "application/json",
		"text/xml":                              "application/xml",
		"application/xml, application/json;q=0": "application/xml",
	} {
		if got := call(h, http.MethodGet, "info", accept).Header().Get("Content-Type"); !strings.HasPrefix(got, want) {
			t.Errorf("Accept %q gave %s", accept, got)
		}
	}
}

const whyPath = "/api/v1/apps/application_7_0002/why"

func TestWhy(t *testing.T) {
	cluster := busyCluster()
	cluster.explain = func(context.Context) ([]model.Explanation, error) {
		return []model.Explanation{{
			Wait: model.Wait{Count: 3, Size: res.Of(2048, 1), Since: 2500, Cause: model.WaitQueueLimit,
				Queue: "root.adhoc", Limit: res.Of(4096, 4), Used: res.Of(3072, 3), Key: "the.key"},
			Nodes:     []model.NodeCount{{Obstacle: model.NodeHasRoom, Count: 4}},
			StartsNow: res.Of(1024, 1),
		}, {}}, nil
	}
	expect(t, New(cluster, 7, "rm:8088"), whyPath, http.StatusOK, fields{
		"state": `"ACCEPTED"`, "waits/0/cause": `"queue_limit"`, "waits/0/since": "2500", "waits/0/limit/setting": `"the.key"`,
		"waits/0/nodes/0":   `{"obstacle":"has_room","count":4,"detail":"enough room"}`,
		"waits/0/startsNow": `{"memoryMB":1024,"vcores":1}`, "waits/1/startsNow": "", "waits/1/limit": "", "waits/1/nodes": "[]",
	})
}

func TestWhyIsRefusedWhileTheCoreIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := busyCluster()
		cluster.explain = func(ctx context.Context) ([]model.Explanation, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		h := New(cluster, 7, "rm:8088")
		answers := make(chan *httptest.ResponseRecorder)
		for range maxExplaining + 1 {
			go func() { answers <- call(h, http.MethodGet, whyPath, "") }()
		}
		for i := range maxExplaining + 1 {
			if w := <-answers; w.Code != http.StatusServiceUnavailable || strings.Contains(w.Body.String(), "too many") != (i == 0) {
				t.Errorf("answer %d: %d %s", i, w.Code, w.Body)
			}
		}
	})
}

func FuzzQuery(f *testing.F) {
	f.Add("states=running,new&limit=1&queue=prod&startedTimeEnd=9&deSelects=timeouts", "application/xml;q=0.5")
	f.Add("limit=%00&x", "")
	h := New(busyCluster(), 7, "rm:8088")
	f.Fuzz(func(t *testing.T, query, accept string) {
		r, w := httptest.NewRequest(http.MethodGet, "/ws/v1/cluster/apps", nil), httptest.NewRecorder()
		r.URL.RawQuery = query
		r.Header.Set("Accept", accept)
		h.ServeHTTP(w, r)
		wellFormed := json.Valid(w.Body.Bytes()) || xml.Unmarshal(w.Body.Bytes(), new(struct{})) == nil
		if !wellFormed || w.Code != http.StatusOK && w.Code != http.StatusBadRequest {
			t.Errorf("%d %s", w.Code, w.Body)
		}
	})
}

func TestLabelsReservationsAndPreemption(t *testing.T) {
	cluster := busyCluster()
	cluster.view.Cluster.Config.Resources = res.Types{{Name: "yarn.io/gpu"}}
	cluster.explain = func(context.Context) ([]model.Explanation, error) {
		return []model.Explanation{
			{Wait: model.Wait{Cause: model.WaitPreemption, Size: res.Vector{1024, 250, 2}, Label: "gpu", Node: model.NodeID{Host: "n1", Port: 8041}, Until: 99}},
			{Wait: model.Wait{Cause: model.WaitRunningLimit, User: "al", Key: "maxRunningApps"}},
		}, nil
	}
	h := New(cluster, 7, "rm:8088")
	expect(t, h, "nodes/n1:8041", http.StatusOK, fields{
		"node/nodeLabels": `["gpu"]`, "node/nodeAttributesInfo/nodeAttributeInfo/0/value": `"linux"`,
		"node/totalResource/resourceInformations/resourceInformation/2/name": `"yarn.io/gpu"`,
	})
	expect(t, h, "get-node-labels", http.StatusOK, fields{
		"nodeLabelInfo/0/name": `"gpu"`, "nodeLabelInfo/0/activeNMs": "1", "nodeLabelInfo/0/partitionInfo/resourceAvailable/memory": "8192",
	})
	expect(t, h, "metrics", http.StatusOK, fields{"clusterMetrics/reservedMB": "512", "clusterMetrics/containersReserved": "1"})
	expect(t, h, "apps/application_7_0001", http.StatusOK, fields{
		"app/appNodeLabelExpression": `"|gpu"`, "app/preemptedResourceMB": "3072", "app/numNonAMContainerPreempted": "2", "app/preemptedMemorySeconds": "9",
	})
	expect(t, h, "/api/v1/apps/application_7_0001/why", http.StatusOK, fields{
		"preempted": "2", "waits/0/cause": `"preemption"`, "waits/0/label": `"gpu"`, "waits/0/node": `"n1:8041"`, "waits/0/until": "99",
		"waits/0/size":       `{"memoryMB":1024,"vcores":0.25,"others":{"yarn.io/gpu":2}}`,
		"waits/1/limit/user": `"al"`, "waits/1/limit/applications": "0", "waits/1/node": "",
	})
}
