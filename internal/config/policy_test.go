package config

import (
	"testing"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

func TestResourceTypes(t *testing.T) {
	const node = `<configuration><property name="yarn.nodemanager.resource-type.disk" value="2T"/>
		<property name="yarn.nodemanager.resource-type.yarn.io/gpu" value="4"/>
		<property name="yarn.nodemanager.resource-type.memory-mb" value="3Ti"/></configuration>`
	site := siteAmong(t, map[string]string{"node-resources.xml": node}, "RM.hostname=m", typesKey+"=yarn.io/gpu, vcores, disk", typesKey+".disk.units=G",
		typesKey+".disk.minimum-allocation=10", typesKey+".yarn.io/gpu.maximum-allocation=2", typesKey+".memory-mb.maximum-allocation=3000000000")
	rm, err := site.ResourceManager()
	if err != nil || len(rm.Warnings) > 0 {
		t.Fatal(err, rm.Warnings)
	}
	c := rm.Cluster
	same(t, "types", c.Resources, res.Types{{Name: "yarn.io/gpu"}, {Name: "disk", Unit: "G"}})
	same(t, "sizes", []res.Vector{c.MinAllocation, c.MaxAllocation}, []res.Vector{{1024, 1000, 0, 10}, {3e9, 4000, 2, maxAmount}})
	nm, err := site.NodeManager()
	if err != nil || len(nm.Warnings) > 0 {
		t.Fatal(err, nm.Warnings)
	}
	same(t, "the node", []any{nm.Resources, nm.Size}, []any{c.Resources, res.Vector{3 << 20, 8000, 4, 2000}})

	_, err = nodeWith("resource-type.fpga", "1")
	says(t, err, "fpga is not a resource type", "resource-types.xml")
	_, err = siteWith(t, typesKey+"=disk", typesKey+".disk.units=GB").ResourceManager()
	says(t, err, "yarn-site.xml:3", "not a unit")
}

func TestCapacityPreemption(t *testing.T) {
	const on = monitorKey + "=true"
	same(t, "on", rmWith(t, on, preemptionPrefix+"monitoring_interval=300", preemptionPrefix+"max_wait_before_kill=0",
		preemptionPrefix+"total_preemption_per_round=1", preemptionPrefix+"intra-queue-preemption.enabled=true").Cluster.Preemption,
		model.Preemption{Between: true, Within: true, Every: 300 * time.Millisecond, PerRound: 1})
	for _, off := range []string{preemptionPrefix + "observe_only=true", "RM.scheduler.monitor.policies=org.apache.QueueManagementDynamicEditPolicy"} {
		if rmWith(t, on, off).Cluster.Preemption.Between {
			t.Errorf("it preempts despite %s", off)
		}
	}
}

func TestAdministratorsKeepTheirLeadingSpace(t *testing.T) {
	a := rmWith(t, "yarn.acl.enable=true", "yarn.admin.acl= wheel").Cluster.Access
	same(t, "access", a, model.Access{Enforce: true, Admins: model.ACL{Groups: []string{"wheel"}}, Daemon: a.Daemon})
}

func TestPolicyIgnoresWhatOnlyADaemonNeeds(t *testing.T) {
	_, warnings, err := siteWith(t, "RM.ha.enabled=true", "RM.hostname=${unset}", "yarn.scheduler.minimum-alocation-mb=1").Policy()
	if err != nil || len(warnings) != 1 {
		t.Errorf("%v, %q", err, warnings)
	}
}
