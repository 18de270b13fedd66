package nodeweb

import (
	"bufio"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/res"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

const name = "container_1767225600000_0001_01_000001"

var id = must(model.ParseContainerID(name))

type fixture struct {
	t      *testing.T
	node   *node.Node
	server *httptest.Server
}

func serve(t *testing.T) *fixture {
	c := conf.New()
	c.Set("yarn.resourcemanager.hostname", "127.0.0.1")
	c.Set("yarn.nodemanager.local-dirs", t.TempDir())
	c.Set("yarn.nodemanager.log-dirs", t.TempDir())
	site := must((&config.Site{Conf: c}).NodeManager())
	n := must(node.New(site, node.Address{ID: model.NodeID{Host: "worker", Port: 8041}}, slog.New(slog.DiscardHandler)))
	server := httptest.NewServer(Handler(n, site.Memory, func() bool { return true }))
	server.Client().Timeout = time.Minute
	var running sync.WaitGroup
	running.Go(func() { check(n.Run(t.Context())) })
	t.Cleanup(func() { running.Wait(); server.Close() })
	return &fixture{t, n, server}
}

func (f *fixture) start(command string) {
	check(f.node.Start(node.Spec{Grant: node.Grant{ID: id, User: "alice", Allotment: model.Allotment{Asked: res.Of(512, 1)}}, Command: []string{command}}))
}

// get returns the body, which must have come with the given status and must mention the parts.
func (f *fixture) get(path string, status int, parts ...string) string {
	f.t.Helper()
	resp, err := f.server.Client().Get(f.server.URL + path)
	check(err)
	defer resp.Body.Close()
	body := string(must(io.ReadAll(resp.Body)))
	if resp.StatusCode != status {
		f.t.Errorf("%s: %s, want %d: %s", path, resp.Status, status, body)
	}
	for _, part := range parts {
		if !strings.Contains(body, part) {
			f.t.Errorf("%s lacks %q:\n%s", path, part, body)
		}
	}
	return body
}

const stream, page = "/api/v1/containers/" + name + "/logs/", "/node/containerlogs/" + name + "/alice"

func TestFollow(t *testing.T) {
	f := serve(t)
	gate := filepath.Join(t.TempDir(), "gate")
	starter := time.AfterFunc(20*time.Millisecond, func() { // the reader may come before the container
		f.start("(echo first; until [ -e " + gate + " ]; do sleep 0.01; done; echo last) ><LOG_DIR>/stdout")
	})
	defer starter.Stop()
	resp, err := f.server.Client().Get(f.server.URL + stream + "stdout?offset=2&follow=true")
	check(err)
	defer resp.Body.Close()
	body := bufio.NewReader(resp.Body)
	if got := must(body.ReadString('\n')); got != "rst\n" {
		t.Errorf("while it runs: %q", got)
	}
	check(os.WriteFile(gate, nil, 0o600))
	if got := must(io.ReadAll(body)); string(got) != "last\n" {
		t.Errorf("then: %q", got)
	}
	for path, want := range map[string]string{
		stream + "stderr?follow=true": "", stream + "stdout?offset=99": "", page + "/stdout?start=-5": "last\n", page + "/stdout/?start=-4096": "first\nlast\n",
	} {
		if got := f.get(path, http.StatusOK); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	f.get(stream+"stderr", http.StatusNotFound)
	f.get(stream+"stdout?offset=x", http.StatusBadRequest, "offset")
	f.get(stream+"stdout?follow=1", http.StatusBadRequest, "follow")
	f.get("/node/containerlogs/nonsense/alice", http.StatusBadRequest, "not a container ID")
	f.get("/metrics", http.StatusOK, `bobbin_node_containers_ended_total{outcome="succeeded"} 1`, "bobbin_node_registered 1")
	f.get("/ws/v1/node/info", http.StatusOK, `"id":"worker:8041"`, `"nodeHealthy":true`, `"totalPmemAllocatedContainersMB":8192`)
}

func TestNothingOutsideTheLogFolderIsServed(t *testing.T) {
	f := serve(t)
	outside := t.TempDir()
	dir := must(f.node.Logs().Make(id, 0))
	for _, path := range []string{outside + "/secret", dir + "/../secret", dir + "/<b>a?b"} {
		check(os.WriteFile(path, []byte("content"), 0o600))
	}
	check(os.Symlink(outside+"/secret", dir+"/soft"))
	check(os.Symlink("../secret", dir+"/near"))
	check(os.Symlink(outside, dir+"/door"))
	check(os.Link(outside+"/secret", dir+"/hard"))
	check(syscall.Mkfifo(dir+"/pipe", 0o600))
	for _, file := range []string{"soft", "near", "door", "hard", "pipe", "door%2Fsecret", "..%2Fsecret", "%2E%2E"} {
		f.get(page+"/"+file, http.StatusForbidden)
		f.get(stream+file+"?follow=true", http.StatusForbidden)
	}
	if list := f.get(page, http.StatusOK, "&lt;b&gt;a?b", "/%3Cb%3Ea%3Fb?start=0"); strings.Contains(list, "soft") || strings.Contains(list, "hard") {
		t.Errorf("links are listed:\n%s", list)
	}
	f.get(page+"/%3Cb%3Ea%3Fb?start=0", http.StatusOK, "content")

	check(os.RemoveAll(dir))
	check(os.Symlink(outside, dir))
	check(os.WriteFile(outside+"/other", nil, 0o600))
	f.get(page+"/other", http.StatusNotFound)
	f.get(page, http.StatusNotFound)
}
