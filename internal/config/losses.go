package config

import (
	"regexp"
	"slices"
	"strings"
)

// feature is a part of YARN that bobbin lacks.
type feature struct {
	marks  []string // a key belongs to it if it holds one of these
	enable string   // if not "", the site loses nothing unless this key is true
	loss   string
}

const (
	noEffect      = "no effect, and nothing is lost: "
	ownHeartbeats = noEffect + "bobbin places containers as soon as there is room, and not at heartbeats"
)

// features is searched in order.
var features = []feature{
	{[]string{"fair.assignmultiple", "max.assign", "fair.continuous-scheduling", "fair.preemptionInterval", "fair.reservation-threshold", "fair.reservable-nodes", "heartbeat-interval-",
		"per-node-heartbeat.", "schedule-asynchronously.", "multi-node-"}, "", ownHeartbeats},
	{[]string{"liveness-monitor.interval-ms"}, "", noEffect + "bobbin keeps deadlines, and does not poll for them"},
	{[]string{"localizer.address"}, "", noEffect + "a node fetches files itself, and needs no port for it"},
	{[]string{".https.address", ".principal", ".keytab", "delegation-token-auth-filter"}, "", noEffect + "these are for HTTPS and Kerberos, which bobbin refuses where they are switched on"},
	{[]string{"thread-count", "thread-pool", "pool-size", "dispatcher."}, "", noEffect + "these size Java's thread pools"},
	{[]string{"preemption.natural_termination_factor", "preemption.max_ignored_over_capacity"}, "", noEffect + "bobbin preempts only what a waiting ask can use, so needs no damping"},
	{[]string{fairPrefix + "sizebasedweight"}, fairPrefix + "sizebasedweight", "the applications of a queue get equal shares, whatever their size"},
	{[]string{fairPrefix + "allow-undeclared-pools", fairPrefix + "user-as-default-queue"}, "", noEffect + "as in YARN, the Fair Scheduler heeds these only without a <queuePlacementPolicy>"},
	{[]string{"reservation-system"}, rmPrefix + "reservation-system.enable", noReservations},
	{[]string{"yarn.service.", "yarn.webapp.api-service", "hadoop.registry.", "llap"}, "", "YARN Services, and Hive LLAP with them, cannot run"},
	{[]string{"shuffle.push."}, "", "there is no push-based shuffle; set spark.shuffle.push.enabled=false in jobs"},
	{[]string{"spark."}, "", "Spark's external shuffle service is not run; for dynamic allocation set spark.dynamicAllocation.shuffleTracking.enabled=true"},
	{[]string{"aux-services."}, "", "nodes run no auxiliary services"},
	{[]string{"timeline-service.", "system-metrics-publisher", "application-history"}, "yarn.timeline-service.enabled", "nothing is published to the Timeline Service, so it and the Tez UI show no history from the ResourceManager"},
	{[]string{"yarn.log-aggregation", "yarn.log.server", "remote-app-log-dir", ".log-aggregation."}, "yarn.log-aggregation-enable", "logs are not gathered in HDFS, so yarn logs finds none once the node has removed them"},
	{[]string{".ha.", ".cluster-id", ".zk-", "leader-elector"}, rmPrefix + "ha.enabled", "there is no standby ResourceManager"},
	{[]string{rmPrefix + "recovery.", "work-preserving-recovery", rmPrefix + "store.", "state-store"}, rmPrefix + "recovery.enabled", "applications do not survive a restart of the ResourceManager"},
	{[]string{nmPrefix + "recovery."}, nmPrefix + "recovery.enabled", "containers do not survive a restart of the node's daemon"},
	{[]string{"node-labels.fs-store", "node-attribute.fs-store"}, labelsKey, "labels and attributes are kept in memory, so must be set again after a restart"},
	{[]string{"node-labels.provider", "node-attributes.provider"}, "", "nodes do not report labels or attributes of their own; set them with yarn rmadmin and yarn nodeattributes"},
	{[]string{"docker", ".runc."}, "", "containers cannot run in Docker or runC"},
	{[]string{"linux-container-executor", "elastic-memory", "resource.memory.enforced", "percentage-physical-cpu-limit"}, "", "containers run as the node's own user, without cgroups"},
	{[]string{"resource-plugins"}, "", "GPUs and FPGAs are not found or isolated; give their number in yarn.nodemanager.resource-type.NAME"},
	{[]string{"health-checker.script.path", "health-checker.scripts"}, "", "the health script is not run, so a node that it would fail keeps getting work"},
	{[]string{"disk-health-checker"}, "", "a node whose disks fill up or fail keeps getting work"},
	{[]string{"detect-hardware-capabilities"}, nmPrefix + "resource.detect-hardware-capabilities", "a node's size is not detected; set " + nmPrefix + "resource.memory-mb and cpu-vcores"},
	{[]string{"opportunistic", "distributed-scheduling"}, "", "there are no opportunistic containers"},
	{[]string{"placement-constraints"}, "", "asks with placement constraints are refused"},
	{[]string{"yarn.federation.", "amrmproxy"}, "", "the cluster cannot join a federation"},
	{[]string{"yarn.sharedcache."}, "yarn.sharedcache.enabled", "nodes upload nothing to the shared cache"},
	{[]string{"yarn.scheduler.configuration.", "mutation-api"}, "", "queues cannot be changed over REST, and changes that were made so are not read; put them in " + capacityFile},
	{[]string{"yarn.web-proxy."}, "", "the proxy to applications' pages runs inside the ResourceManager, on its web port"},
	{[]string{"graceful-decommission"}, "", "an excluded node is removed at once, without waiting for its containers"},
	{[]string{"cross-origin"}, "", "browsers refuse calls to the REST API from other sites' pages, such as the Tez UI"},
	{[]string{"filter-entity-list-by-user"}, "yarn.webapp.filter-entity-list-by-user", "the web pages list every user's applications"},
	{[]string{"node-labels.am.default-node-label-expression"}, "", "an AM that names no label goes where its queue's workers do, so may be lost with a spot node"},
	{[]string{"underutilized-preemption"}, "", "a queue's priority alone gives it no right to preempt"},
	{[]string{"yarn.webapp.ui2"}, "yarn.webapp.ui2.enable", "there is no /ui2; bobbin has pages of its own"},
	{[]string{"yarn.authorization-provider"}, "", "the policies of Ranger or another authorizer are not enforced, only the ACLs in the queue file"},
	{[]string{"resource-profiles"}, rmPrefix + "resource-profiles.enabled", "there are no resource profiles, so asks must give amounts"},
	{[]string{"mapred.capacity-scheduler.", "mapred.fairscheduler."}, "", noEffect + "these are Hadoop 1's, and YARN does not read them either"},
}

var vendorClass = regexp.MustCompile(`\b(?:com|net|io|org|cn)(?:\.[a-z_]\w*)+\.[A-Z]\w*`)

// lossOf says what follows from a key not being honoured, or "" if nothing is known to.
func lossOf(key string, values map[string]string) string {
	for _, class := range vendorClass.FindAllString(values[key], -1) {
		if !strings.HasPrefix(class, "org.apache.") {
			return "bobbin loads no Java classes, so whatever the plug-in " + class + " does is lost"
		}
	}
	if loss := otherScheduler(key, values[schedulerKey]); loss != "" {
		return loss
	}
	if slices.Contains(splitList(values[rmPrefix+"ha.rm-ids"], ","), key[strings.LastIndexByte(key, '.')+1:]) {
		key = rmPrefix + "ha.rm-ids" // it is an address of one of them
	}
	at := slices.IndexFunc(features, func(f feature) bool {
		return slices.ContainsFunc(f.marks, func(mark string) bool { return strings.Contains(key, mark) })
	})
	switch {
	case at < 0:
		return ""
	case strings.HasPrefix(features[at].loss, noEffect):
	case features[at].enable != "" && !strings.EqualFold(values[features[at].enable], "true"),
		strings.Contains(key, "enable") && strings.EqualFold(values[key], "false"):
		return noEffect + "these are for parts of YARN that the site has not switched on"
	}
	return features[at].loss
}

func otherScheduler(key, class string) string {
	switch fair := strings.HasSuffix(class, ".FairScheduler"); {
	case fair && hasPrefix(key, capacityPrefix, preemptionPrefix, rmPrefix+"scheduler.monitor."):
		return noEffect + "these are the Capacity Scheduler's, and the Fair Scheduler is in use"
	case !fair && (strings.HasPrefix(key, fairPrefix) || strings.Contains(key, "increment-allocation")):
		return noEffect + "these are the Fair Scheduler's, and " + schedulerKey + " does not select it"
	}
	return ""
}

// lostWithServices continues a sentence about a node's auxiliary services.
func lostWithServices(names []string) string {
	var text strings.Builder
	for _, service := range []struct{ mark, loss string }{
		{"mapreduce", "MapReduce and Tez jobs cannot shuffle"},
		{"spark", "Spark has no external shuffle service and no push-based shuffle"},
		{"llap", "Hive LLAP cannot run"},
		{"timeline", "nothing is collected for the Timeline Service"},
	} {
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, service.mark) }) {
			text.WriteString("; " + service.loss)
		}
	}
	return text.String()
}
