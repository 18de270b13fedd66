package config

import (
	"fmt"
	"slices"
	"strings"
)

// queueSettings are those that queueReader honours, in a leaf or a parent.
var queueSettings = []string{
	"queues", "capacity", "maximum-capacity", "state", "ordering-policy",
	"maximum-applications", "maximum-am-resource-percent", "allow-zero-capacity-sum",
}

// harmless holds, for settings that are not honoured, the values that ask for what bobbin does anyway.
var harmless = map[string][]string{
	"accessible-node-labels":        {"*", ""},
	"acl_administer_jobs":           {"*"},
	"acl_administer_queue":          {"*"},
	"acl_application_max_priority":  {"*"},
	"acl_submit_applications":       {"*"},
	"acl_submit_jobs":               {"*"},
	"default-application-lifetime":  {"-1", "0"},
	"default-application-priority":  {"0"},
	"default-node-label-expression": {""},
	"disable_preemption":            {"true"},
	"maximum-application-lifetime":  {"-1", "0"},
	"minimum-user-limit-percent":    {"100"},
	"priority":                      {"0"},
	"user-limit-factor":             {"-1"},

	"intra-queue-preemption.disable_preemption":     {"true"},
	"ordering-policy.fair.enable-size-based-weight": {"false"},

	// These two are unread only in root.
	"capacity":         {"100"},
	"maximum-capacity": {"100", "-1"},
	// This one is unread only in parents.
	"ordering-policy": {"utilization"},

	"application.fail-fast":                           {"false"},
	"node-locality-delay":                             {"-1", "0"},
	"per-node-heartbeat.multiple-assignments-enabled": {"true"},
	"queue-mappings":                                  {""},
	"queue-mappings-override.enable":                  {"false"},
	"rack-locality-additional-delay":                  {"-1"},
	"workflow-priority-mappings":                      {""},
	"workflow-priority-mappings-override.enable":      {"false"},
}

// unhonoured names the scheduler's keys that were not read. A setting that many queues repeat
// gets one line.
func (r *queueReader) unhonoured() []string {
	var warnings []string
	var repeats, strays, globals groups
	honoured := honouredKeys(r.c)
	for _, key := range r.c.Unread(capacityPrefix) {
		path, setting := r.split(strings.TrimPrefix(key, capacityPrefix))
		switch meant := r.meant(path, setting, honoured); {
		case slices.Contains(harmless[setting], strings.TrimSuffix(strings.ToLower(r.c.String(key, "")), ".0")):
		case meant != "":
			warnings = append(warnings, misspelt(r.c, key, meant))
		case path == "":
			globals.add(fileOf(r.c, key), key)
		case namesAnotherQueue(setting):
			name, rest, _ := strings.Cut(setting, ".")
			strays.add(path+"."+name, rest)
		default:
			repeats.add(setting, path)
		}
	}
	for _, path := range strays.names {
		key := queue{path: path}.key(strays.members[path][0])
		warnings = append(warnings, fmt.Sprintf("%s: the settings of %s have no effect, because its parent's queues do not list it: %s",
			r.c.Where(key), path, abridge(strays.members[path])))
	}
	for _, setting := range repeats.names {
		paths := repeats.members[setting]
		warnings = append(warnings, fmt.Sprintf("%s: %s is not honoured, in %s",
			r.c.Where(queue{path: paths[0]}.key(setting)), setting, abridge(paths)))
	}
	return append(warnings, globals.notHonoured()...)
}

// split divides a key, without its prefix, after the longest path that names a queue.
func (r *queueReader) split(key string) (path, setting string) {
	setting = key
	for end := range len(key) {
		if key[end] != '.' {
			continue
		}
		if !r.paths[key[:end]] {
			break
		}
		path, setting = key[:end], key[end+1:]
	}
	return path, setting
}

// meant returns the honoured key that a setting was probably meant to be, or "".
func (r *queueReader) meant(path, setting string, honoured []string) string {
	if path != "" {
		if meant := nearMiss(setting, queueSettings); meant != "" && meant != setting {
			return queue{path: path}.key(meant)
		}
		return ""
	}
	if path, rest := r.split("root." + setting); slices.Contains(queueSettings, rest) {
		return queue{path: path}.key(rest)
	}
	return nearMiss(capacityPrefix+setting, honoured)
}

// namesAnotherQueue tells "typo.capacity" from the settings of a queue that have dots of their own.
func namesAnotherQueue(setting string) bool {
	first, _, dotted := strings.Cut(setting, ".")
	return dotted && !slices.Contains([]string{
		"accessible-node-labels", "auto-create-child-queue", "auto-queue-creation-v2", "intra-queue-preemption",
		"leaf-queue-template", "multi-node-sorting", "ordering-policy", "user-settings", "*",
	}, first)
}
