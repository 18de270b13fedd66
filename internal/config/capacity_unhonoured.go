package config

import (
	"fmt"
	"slices"
	"strings"
)

// queueSettings are those that queueReader honours, in a leaf or a parent.
var queueSettings = []string{
	"queues", "capacity", "maximum-capacity", "state", "ordering-policy", "priority", "allow-zero-capacity-sum",
	"maximum-applications", "max-parallel-apps", "maximum-am-resource-percent", "minimum-user-limit-percent", "user-limit-factor",
	"maximum-allocation", "maximum-allocation-mb", "maximum-allocation-vcores", labelsSetting, "default-node-label-expression",
	"default-application-priority", "default-application-lifetime", "maximum-application-lifetime",
	"acl_submit_applications", "acl_administer_queue", "acl_application_max_priority",
	"disable_preemption", "intra-queue-preemption.disable_preemption",
	legacyCreation + "enabled", legacyCreation + "max-queues", legacyCreation + "fail-on-exceeding-parent-capacity",
	flexibleCreation + "enabled", flexibleCreation + "max-queues", flexibleCreation + "maximum-queue-depth",
}

// leafSettings are those of them that no queue inherits.
var leafSettings = []string{
	"maximum-applications", "maximum-am-resource-percent", "minimum-user-limit-percent", "user-limit-factor",
	"default-application-priority", "acl_application_max_priority",
}

// harmless holds, for settings that are not honoured, the values that ask for what bobbin does anyway.
var harmless = map[string][]string{
	"acl_administer_jobs": {"*"},
	"acl_submit_jobs":     {"*"},
	"reservable":          {"false"},

	"ordering-policy.fair.enable-size-based-weight": {"false"},
	flexibleCreation + "queue-auto-removal.enable":  {"true"},

	// These are unread only in parents, where they have no effect in YARN either.
	"acl_application_max_priority": {"*"},
	"default-application-priority": {"0"},
	"minimum-user-limit-percent":   {"100"},
	"user-limit-factor":            {"1"},

	"application.fail-fast":                           {"false"},
	"per-node-heartbeat.multiple-assignments-enabled": {"true"},
	"queue-mappings":                                  {""},
	"workflow-priority-mappings":                      {""},
	"workflow-priority-mappings-override.enable":      {"false"},
}

// unhonoured names the scheduler's keys that were not read. A setting that many queues repeat
// gets one line.
func (r *queueReader) unhonoured() []string {
	var warnings, globals []string
	var repeats, strays groups
	honoured := honouredKeys(r.c)
	for _, key := range r.c.Unread(capacityPrefix) {
		path, setting := r.split(strings.TrimPrefix(key, capacityPrefix))
		switch meant := r.meant(path, setting, honoured); {
		case meant == "" && slices.Contains(harmless[setting], strings.TrimSuffix(strings.ToLower(r.c.String(key, "")), ".0")):
		case meant != "":
			warnings = append(warnings, misspelt(r.c, key, meant))
		case path == "":
			globals = append(globals, key)
		case namesAnotherQueue(setting):
			name, rest, _ := strings.Cut(setting, ".")
			strays.add(path+"."+name, rest)
		default:
			repeats.add(setting, path)
		}
	}
	for _, path := range strays.names {
		key := queueKey(path, strays.members[path][0])
		warnings = append(warnings, fmt.Sprintf("%s: the settings of %s have no effect, because its parent's queues do not list it: %s",
			r.c.Where(key), path, abridge(strays.members[path])))
	}
	for _, setting := range repeats.names {
		paths := repeats.members[setting]
		line := fmt.Sprintf("%s: %s is not honoured, in %s", r.c.Where(queueKey(paths[0], setting)), setting, abridge(paths))
		if slices.Contains(leafSettings, setting) {
			line += "; as in YARN, it has an effect only on a leaf"
		} else if strings.Contains(setting, "reserv") {
			line += "; " + noReservations
		}
		warnings = append(warnings, line)
	}
	return append(warnings, describeLosses(r.c, globals)...)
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
		// The setting of a label or of a template is misspelt in its last part.
		last := strings.LastIndexByte(setting, '.') + 1
		for _, start := range []int{0, last} {
			if meant := nearMiss(setting[start:], queueSettings); meant != "" && meant != setting[start:] && !namesAnotherQueue(setting) {
				return queueKey(path, setting[:start]+meant)
			}
		}
		return ""
	}
	if path, rest := r.split("root." + setting); slices.Contains(queueSettings, rest) {
		return queueKey(path, rest)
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
