//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bobbin/internal/testenv"
)

var stockDaemons = flag.Bool("stock", false, "start stock YARN's daemons in place of bobbin's, to check the tests themselves")

// A clusterSpec says how a cluster differs from the defaults.
type clusterSpec struct {
	site   settings   // for every daemon and client
	queues settings   // capacity-scheduler.xml, without the "yarn.scheduler.capacity." of each key
	nodes  []settings // what each node has beside site
}

// A cluster is a ResourceManager and its nodes. It stops when its test ends.
type cluster struct {
	dir     string   // holds every file of the cluster, and so every container's working folder
	conf    string   // HADOOP_CONF_DIR for clients
	site    settings // what conf holds
	manager *process // with `bobbin up`, the only process
	nodes   []*process
}

// nodeOf returns the settings of a node with this much memory and 8 vcores.
func nodeOf(memoryMiB int) settings {
	return settings{
		"yarn.nodemanager.resource.memory-mb":  strconv.Itoa(memoryMiB),
		"yarn.nodemanager.resource.cpu-vcores": "8",
	}
}

// up starts `bobbin up` with these flags, and returns once it is ready.
func up(t *testing.T, flags ...string) *cluster {
	t.Helper()
	c := newCluster(t)
	c.manager = start(t, "bobbin up", command(binary(), append([]string{"up", "--dir", c.dir}, flags...)...))
	line := c.manager.firstLine(t)
	var ok bool
	if c.conf, ok = strings.CutPrefix(line, "export HADOOP_CONF_DIR="); !ok {
		t.Fatalf("bobbin up printed %q, want its export line", line)
	}
	c.site = readSettings(t, filepath.Join(c.conf, "yarn-site.xml"))
	return c
}

// startCluster starts each daemon as a process of its own, and returns once all nodes have registered.
func startCluster(t *testing.T, spec clusterSpec) *cluster {
	t.Helper()
	c := newCluster(t)
	c.conf = filepath.Join(c.dir, "conf")
	c.site = settings{
		"hadoop.tmp.dir":                                          filepath.Join(c.dir, "tmp"),
		"yarn.resourcemanager.address":                            freeAddress(t, "127.0.0.1"),
		"yarn.resourcemanager.admin.address":                      freeAddress(t, "127.0.0.1"),
		"yarn.resourcemanager.resource-tracker.address":           freeAddress(t, "127.0.0.1"),
		"yarn.resourcemanager.scheduler.address":                  freeAddress(t, "127.0.0.1"),
		"yarn.resourcemanager.webapp.address":                     freeAddress(t, "127.0.0.1"),
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
		"yarn.resourcemanager.connect.max-wait.ms":                "20000",
		"yarn.resourcemanager.connect.retry-interval.ms":          "200",
		"yarn.nodemanager.container-monitor.interval-ms":          "250",
		"yarn.nodemanager.vmem-check-enabled":                     "false",
	}.with(spec.site)
	writeSite(t, c.conf, c.site)
	queues := settings{"root.queues": "default", "root.default.capacity": "100", "maximum-am-resource-percent": "1"}
	writeSettings(t, filepath.Join(c.conf, "capacity-scheduler.xml"), queues.with(spec.queues).under("yarn.scheduler.capacity."))

	c.manager = start(t, "resourcemanager", daemon(t, "resourcemanager", c.conf))
	c.manager.await(t, "the ResourceManager to answer", func() bool { return c.activeNodes() == 0 })
	for _, own := range spec.nodes {
		c.addNode(t, own)
	}
	return c
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{dir: scratch(t, "cluster")}
	t.Cleanup(func() {
		// Only the containers of a node that the test crashed can be left by now.
		for _, pid := range c.processes("") {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		if t.Failed() {
			c.logContainers(t)
		}
		os.RemoveAll(c.dir)
	})
	return c
}

// addNode starts the next node, at 127.0.0.1, 127.0.0.2 and so on, and waits for it to register.
func (c *cluster) addNode(t *testing.T, own settings) *process {
	t.Helper()
	number := len(c.nodes) + 1
	name, host := fmt.Sprint("node", number), fmt.Sprint("127.0.0.", number)
	conf := filepath.Join(c.dir, name, "conf")
	writeSite(t, conf, c.site.with(settings{
		"hostname":          host,
		"address":           freeAddress(t, host),
		"webapp.address":    freeAddress(t, host),
		"localizer.address": freeAddress(t, host),
		"local-dirs":        filepath.Join(c.dir, name, "local"),
		"log-dirs":          filepath.Join(c.dir, name, "logs"),
	}.under("yarn.nodemanager.")).with(own))

	before := c.activeNodes()
	node := start(t, name, daemon(t, "nodemanager", conf))
	c.nodes = append(c.nodes, node)
	node.await(t, name+" to register", func() bool { return c.activeNodes() > before })
	return node
}

func daemon(t *testing.T, role, conf string) *exec.Cmd {
	t.Helper()
	if *stockDaemons {
		return stock(t, role, "--conf", conf)
	}
	return command(binary(), role, "--conf", conf)
}

// cheapJVM suits a JVM that lives for seconds.
const cheapJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

// stock prepares scripts/stock.sh.
func stock(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	testenv.HadoopLib(t)
	cmd := command(testenv.Script(t, "stock.sh"), args...)
	cmd.Env = append(cmd.Env, "JAVA_HOME="+testenv.JavaHome(t), "STOCK_OPTS="+cheapJVM)
	return cmd
}

// bobbin starts one of bobbin's client commands against the cluster.
func (c *cluster) bobbin(t *testing.T, args ...string) *process {
	t.Helper()
	cmd := command(binary(), args...)
	cmd.Env = append(cmd.Env, "HADOOP_CONF_DIR="+c.conf)
	return start(t, "bobbin "+args[0], cmd)
}

// processes returns the pids of what runs in the cluster's containers, going by working folder.
// id narrows them to one application or container.
func (c *cluster) processes(id string) []int {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd") // it fails only on a bad pattern
	var pids []int
	for _, link := range links {
		cwd, err := os.Readlink(link)
		if err == nil && strings.HasPrefix(cwd, c.dir+"/") && strings.Contains(cwd, id) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (c *cluster) logContainers(t *testing.T) {
	_ = filepath.WalkDir(c.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "stderr" {
			logText(t, strings.TrimPrefix(path, c.dir), contents(path))
		}
		return nil
	})
}
