//go:build linux

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// These are the troubles that people report from their first hour with YARN, each with the outcome
// that would have helped them.

// awaitReason waits until a waiting application's diagnostics hold the first part. Then they must
// hold all parts, and so must the answer of `bobbin why`.
func (c *cluster) awaitReason(t *testing.T, id string, parts ...string) {
	t.Helper()
	var app application
	defer func() {
		if t.Failed() {
			t.Logf("last seen: %+v", app)
		}
	}()
	eventually(t, "diagnostics with "+parts[0], func() bool {
		app = c.awaitState(t, id, "ACCEPTED")
		return strings.Contains(app.Diagnostics, parts[0])
	})
	mentions(t, "the diagnostics", app.Diagnostics, parts...)
	mentions(t, "bobbin why", c.bobbin(t, "why", id).succeed(t), parts...)
}

func (c *cluster) awaitProcess(t *testing.T, id string) {
	t.Helper()
	eventually(t, "a process of "+id, func() bool { return len(c.processes(id)) > 0 })
}

func TestFirstStepsNoNodeYet(t *testing.T) {
	t.Parallel()
	client, c := hadoop(t), startCluster(t, clusterSpec{})
	id := client.do(t, c, "submit", "1408")
	c.awaitReason(t, id, "no node is registered")

	c.addNode(t, nodeOf(4096))
	c.awaitProcess(t, id)
}

func TestFirstStepsMasterLimit(t *testing.T) {
	t.Parallel()
	client := hadoop(t)
	c := startCluster(t, clusterSpec{
		site:   settings{"yarn.scheduler.minimum-allocation-mb": "512"},
		queues: settings{"maximum-am-resource-percent": "0.25"},
		nodes:  []settings{nodeOf(12288)},
	})
	first := client.do(t, c, "submit", "1536")
	c.awaitProcess(t, first)

	second := client.do(t, c, "submit", "2048")
	c.awaitReason(t, second, "yarn.scheduler.capacity.maximum-am-resource-percent", "3072 MB", "1536 MB", "2048 MB")
	if pids := c.processes(second); len(pids) > 0 {
		t.Fatalf("the second AM runs, as %v", pids)
	}

	client.do(t, c, "yarn", "application", "-kill", first)
	c.awaitProcess(t, second)
}

func TestFirstStepsAskTooLarge(t *testing.T) {
	t.Parallel()
	const key = "yarn.scheduler.maximum-allocation-mb"
	for _, test := range []struct {
		name, maximum string
		nodeMiB       int
		want, wrong   string
	}{
		{name: "setting", maximum: "1024", nodeMiB: 8192, want: key, wrong: "largest node"},
		{name: "node", maximum: "8192", nodeMiB: 1024, want: "largest node", wrong: "raise " + key},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			client := hadoop(t)
			c := startCluster(t, clusterSpec{site: settings{key: test.maximum}, nodes: []settings{nodeOf(test.nodeMiB)}})
			for _, verb := range []string{"submit", "ask"} {
				_, err := client.try(c, verb, "1408")
				if err == nil {
					t.Fatalf("%s: 1408 MB were accepted", verb)
				}
				mentions(t, verb+"'s refusal", err.Error(), "InvalidResourceRequestException", test.want)
				if strings.Contains(err.Error(), test.wrong) {
					t.Errorf("%s's refusal blames the wrong limit: %v", verb, err)
				}
			}
		})
	}
}

func TestFirstStepsOverMemory(t *testing.T) {
	t.Parallel()
	runCases(t, "MemoryCases", clusterSpec{
		site:  settings{"yarn.scheduler.minimum-allocation-mb": "512"},
		nodes: []settings{nodeOf(4096)},
	})
}

// testdata/script/address.txtar has the other half: a worker that lacks the ResourceManager's address.
func TestFirstStepsBindHostIsNotAdvertised(t *testing.T) {
	t.Parallel()
	if !isolated {
		t.Skip("SKIPPED: it listens on every interface, so it needs the private network that only root gets")
	}
	c := startCluster(t, clusterSpec{
		site:  settings{"yarn.resourcemanager.bind-host": "0.0.0.0", "yarn.nodemanager.bind-host": "0.0.0.0"},
		nodes: []settings{nodeOf(4096), nodeOf(4096)},
	})
	c.bobbin(t, "run", "--", "true").succeed(t)
	for page, want := range map[string]string{"nodes": "127.0.0.2:", "apps": "127.0.0.1:"} {
		text, err := c.get("/ws/v1/cluster/" + page)
		must(t, err)
		if strings.Contains(text, "0.0.0.0") || !strings.Contains(text, want) {
			t.Errorf("%s should name %s, and never 0.0.0.0:\n%s", page, want, text)
		}
	}
}

func TestFirstStepsUnresolvableNode(t *testing.T) {
	t.Parallel()
	if !isolated {
		t.Skip("SKIPPED: it looks up a name, so it needs the private network that only root gets")
	}
	const name, key = "worker7.invalid", "yarn.nodemanager.hostname"
	port, err := freePort("127.0.0.1")
	must(t, err)
	client := hadoop(t)
	c := startCluster(t, clusterSpec{nodes: []settings{nodeOf(4096).with(settings{
		key:                               name,
		"yarn.nodemanager.address":        name + ":" + port,
		"yarn.nodemanager.webapp.address": name + ":0",
		"yarn.nodemanager.bind-host":      "127.0.0.1",
	})}})

	id := client.do(t, c, "submit", "1024")
	mentions(t, "the diagnostics", c.awaitState(t, id, "FAILED").Diagnostics, name, key)
	mentions(t, "the ResourceManager's log", c.manager.stderr(), name, key)
}

func TestFirstStepsUnresolvableManager(t *testing.T) {
	t.Parallel()
	if !isolated {
		t.Skip("SKIPPED: it looks up a name, so it needs the private network that only root gets")
	}
	const name, key = "master.invalid", "yarn.resourcemanager.hostname"
	dir := scratch(t, "worker")
	writeSite(t, dir, settings{
		key:                               name,
		"hadoop.tmp.dir":                  dir,
		"yarn.nodemanager.hostname":       "127.0.0.1",
		"yarn.nodemanager.webapp.address": "127.0.0.1:0",
		"yarn.nodemanager.log-dirs":       filepath.Join(dir, "logs"),
	})
	for _, args := range [][]string{{"resourcemanager"}, {"nodemanager"}, {"run", "true"}} {
		cmd := command(binary(), args...)
		cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+dir)
		p := start(t, "bobbin "+args[0], cmd)
		p.await(t, args[0]+" to name the key", func() bool { return strings.Contains(p.stderr(), key) })
		mentions(t, args[0]+"'s complaint", p.stderr(), name, "yarn-site.xml:")
	}
}
