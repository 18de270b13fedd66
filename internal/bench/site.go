package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/conf"
)

const (
	logFile      = "resourcemanager.log"
	hostsFile    = "hosts"
	capacityFile = "capacity-scheduler.xml"

	capacityPrefix = "yarn.scheduler.capacity."
)

func queueNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("q", i)
	}
	return names
}

// writeSite fills a configuration folder: free ports on loopback, one-second heartbeats, and
// queues of equal weight that are shared, between and within them, by dominant resource.
func writeSite(dir, kind string, queues []string) (config.Manager, error) {
	site := conf.New()
	for _, service := range []string{"", "scheduler.", "resource-tracker.", "admin.", "webapp."} {
		probe, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return config.Manager{}, fmt.Errorf("find a free port: %w", err)
		}
		defer probe.Close() // held to the end, so that the five differ
		site.Set("yarn.resourcemanager."+service+"address", probe.Addr().String())
	}
	site.Set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "1000")
	var err error
	switch kind {
	case Bobbin:
		err = writeXML(dir, capacityFile, capacityQueues(queues))
	case Stock:
		err = cmp.Or(writeFair(dir, site, queues), writeStock(dir, site))
	case StockCapacity:
		err = cmp.Or(writeXML(dir, capacityFile, tuned(capacityQueues(queues))), writeStock(dir, site))
	}
	if err = cmp.Or(err, writeXML(dir, "yarn-site.xml", site)); err != nil {
		return config.Manager{}, err
	}
	loaded, err := config.LoadSite(dir)
	if err != nil {
		return config.Manager{}, err
	}
	return loaded.Manager()
}

func capacityQueues(queues []string) *conf.Config {
	c := conf.New()
	c.Set(capacityPrefix+"resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator")
	c.Set(capacityPrefix+"root.queues", strings.Join(queues, ","))
	for _, queue := range queues {
		c.Set(capacityPrefix+"root."+queue+".capacity", "1w")
		c.Set(capacityPrefix+"root."+queue+".user-limit-factor", "-1")
		c.Set(capacityPrefix+"root."+queue+".ordering-policy", "fair")
	}
	return c
}

// tuned adds the settings under which stock's Capacity Scheduler does best: many grants for each
// heartbeat, and no scheduling threads, which spend more CPU on the same grants.
func tuned(c *conf.Config) *conf.Config {
	c.Set(capacityPrefix+"per-node-heartbeat.maximum-offswitch-assignments", "100")
	c.Set(capacityPrefix+"schedule-asynchronously.enable", "false")
	return c
}

func writeFair(dir string, site *conf.Config, queues []string) error {
	allocations := "<allocations>\n  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>\n"
	for _, queue := range queues {
		allocations += fmt.Sprintf("  <queue name=%q/>\n", queue)
	}
	allocations += "</allocations>\n"
	path := filepath.Join(dir, "fair-scheduler.xml")
	site.Set("yarn.resourcemanager.scheduler.class", "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler")
	site.Set("yarn.scheduler.fair.allocation.file", path)
	site.Set("yarn.scheduler.fair.assignmultiple", "true")
	return os.WriteFile(path, []byte(allocations), 0o600)
}

// writeStock adds what stock needs with either scheduler.
func writeStock(dir string, site *conf.Config) error {
	site.Set("hadoop.tmp.dir", filepath.Join(dir, "tmp"))
	self, err := os.Hostname()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, hostsFile), []byte("127.0.0.1 localhost "+self+"\n"), 0o600)
}

// stockEnvironment gives the JVM the collector with the best throughput, unless the caller has
// chosen otherwise. Java looks up a name for each node: the hosts file answers at once, without DNS.
func stockEnvironment(dir string) []string {
	options := cmp.Or(os.Getenv("STOCK_OPTS"), "-XX:+UseParallelGC -Xmx4g")
	return []string{
		"STOCK_OPTS=" + options + " -Djdk.net.hosts.file=" + filepath.Join(dir, hostsFile),
		"STOCK_LOG=" + cmp.Or(os.Getenv("STOCK_LOG"), "WARN"),
	}
}

func writeXML(dir, name string, c *conf.Config) error {
	var text bytes.Buffer
	if err := c.WriteXML(&text); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o600)
}
