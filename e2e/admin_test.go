//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// labelledQueues gives the queue "default" all of three labels.
func labelledQueues() settings {
	queues := settings{"root.default.accessible-node-labels": "gpu,spot,od"}
	for _, label := range []string{"gpu", "spot", "od"} {
		queues["root.accessible-node-labels."+label+".capacity"] = "100"
		queues["root.default.accessible-node-labels."+label+".capacity"] = "100"
	}
	return queues
}

func TestAdministration(t *testing.T) {
	t.Parallel()
	runCases(t, "AdminCases", twoNodes(nil))
}

func TestLabels(t *testing.T) {
	t.Parallel()
	runCases(t, "LabelCases", clusterSpec{
		site:   settings{"yarn.node-labels.enabled": "true"},
		queues: labelledQueues(),
		nodes:  []settings{nodeOf(2048), nodeOf(2048), nodeOf(2048)},
	})
}

func TestRacks(t *testing.T) {
	t.Parallel()
	script := filepath.Join(t.TempDir(), "rack.sh")
	must(t, os.WriteFile(script, []byte("#!/bin/sh\necho /rack${1##*.}\n"), 0o755))
	c := startCluster(t, twoNodes(settings{"net.topology.script.file.name": script}))
	nodes, err := c.get("/ws/v1/cluster/nodes")
	must(t, err)
	mentions(t, "the list of nodes", nodes, `"rack":"/rack1"`, `"rack":"/rack2"`)
}

func TestACLs(t *testing.T) {
	t.Parallel()
	spec := twoNodes(settings{
		"yarn.acl.enable": "true", "yarn.admin.acl": "nobody ops",
		"hadoop.user.group.static.mapping.overrides": "ann=staff;bob=;cy=;olga=ops",
	})
	spec.queues = spec.queues.with(settings{
		"root.acl_submit_applications": " ", "root.acl_administer_queue": " ", "root.default.acl_submit_applications": " staff",
	})
	runCases(t, "AccessCases", spec)
}

func TestSizes(t *testing.T) {
	t.Parallel()
	runCases(t, "SizeCases", clusterSpec{
		site:   settings{"yarn.scheduler.minimum-allocation-mb": "64"},
		queues: settings{"resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"},
		nodes:  []settings{nodeOf(4096).with(settings{"yarn.nodemanager.resource.cpu-vcores": "2"})},
	})
}

func TestPreemption(t *testing.T) {
	t.Parallel()
	timing := settings{"monitoring_interval": "200", "max_wait_before_kill": "2000", "total_preemption_per_round": "1", "natural_termination_factor": "1"}
	runCases(t, "PreemptionCases", clusterSpec{
		site: timing.under("yarn.resourcemanager.monitor.capacity.preemption.").with(settings{"yarn.resourcemanager.scheduler.monitor.enable": "true"}),
		queues: settings{
			"root.queues": "default,adhoc", "root.default.capacity": "50", "root.adhoc.capacity": "50", "root.default.user-limit-factor": "2",
		},
		nodes: []settings{nodeOf(8192)},
	})
}

func TestFairFile(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "allocations.xml")
	must(t, os.WriteFile(file, []byte(`<allocations><queue name="etl"><maxResources>2048 mb, 8 vcores</maxResources></queue></allocations>`), 0o644))
	runCases(t, "FairCases", clusterSpec{
		site: settings{
			"yarn.resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
			"yarn.scheduler.fair.allocation.file":  file,
		},
		nodes: []settings{nodeOf(8192)},
	})
}

func TestOwnResourceTypesAndAttributes(t *testing.T) {
	t.Parallel()
	c := startCluster(t, clusterSpec{
		site:   settings{"yarn.resource-types": "scratch", "yarn.resource-types.scratch.units": "Mi"},
		queues: settings{"resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"},
		nodes:  []settings{nodeOf(4096), nodeOf(4096).with(settings{"yarn.nodemanager.resource-type.scratch": "5Gi"})},
	})
	cmd := stock(t, "java", "--conf", c.conf, "Alone")
	cmd.Env = append(cmd.Env, "CLASSPATH="+hadoop(t).classes)
	start(t, "Hadoop's client", cmd).succeed(t)
}

func TestRunTakesLabelsAndPartsOfCores(t *testing.T) {
	t.Parallel()
	queues := labelledQueues().with(settings{"resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"})
	c := startCluster(t, clusterSpec{
		site: settings{"yarn.node-labels.enabled": "true"}, queues: queues,
		nodes: []settings{nodeOf(8192), nodeOf(8192).with(settings{"yarn.nodemanager.resource.cpu-vcores": "1"})},
	})
	hadoop(t).do(t, c, "yarn", "rmadmin", "-addToClusterNodeLabels", "gpu")
	hadoop(t).do(t, c, "yarn", "rmadmin", "-replaceLabelsOnNode", "127.0.0.2=gpu")

	// Each rank waits for the others, so all four share the one core.
	const meet = `mkdir -p "$0"; touch "$0/$BOBBIN_RANK"; until [ "$(ls "$0" | wc -l)" = 4 ]; do sleep 0.05; done; echo on $NM_HOST`
	output := c.bobbin(t, "run", "-n", "4", "--cpu", "0.25", "--labels", "gpu", "--", "sh", "-c", meet, filepath.Join(c.dir, "meeting")).succeed(t)
	mentions(t, "the output", output, "[0] on 127.0.0.2", "[3] on 127.0.0.2")
}
