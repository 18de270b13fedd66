package queues

import "bobbin/internal/model"

// Setting is something that an operator can change about a queue.
type Setting uint8

// The settings that messages name.
const (
	Share Setting = iota
	Maximum
	UserFactor
	UserLeast
	MaxApps
	MaxAppsPerUser
	MaxRunning
	UserMaxRunning
	State
	Labels
	MaxAllocation
	MaxLifetime
	SubmitACL
	AdministerACL
	PriorityACL
)

const capacityPrefix = "yarn.scheduler.capacity."

// spellings lacks the fair one where that file has no such setting.
var spellings = [...]struct{ capacity, fair string }{
	Share:          {"capacity", "weight"},
	Maximum:        {"maximum-capacity", "maxResources"},
	UserFactor:     {"user-limit-factor", ""},
	UserLeast:      {"minimum-user-limit-percent", ""},
	MaxApps:        {"maximum-applications", ""},
	MaxAppsPerUser: {"user-limit-factor", ""},
	MaxRunning:     {"max-parallel-apps", "maxRunningApps"},
	State:          {"state", ""},
	Labels:         {"accessible-node-labels", ""},
	MaxAllocation:  {"maximum-allocation", "maxContainerAllocation"},
	MaxLifetime:    {"maximum-application-lifetime", ""},
	SubmitACL:      {"acl_submit_applications", "aclSubmitApps"},
	AdministerACL:  {"acl_administer_queue", "aclAdministerApps"},
	PriorityACL:    {"acl_application_max_priority", ""},
}

// Key returns a setting as the operator's file spells it. Only Share and Maximum depend on the
// label, and UserMaxRunning does not depend on the path.
func Key(d model.Dialect, path, label string, s Setting) string {
	fair := d == model.FairFile
	switch spelling := spellings[s]; {
	case s == UserMaxRunning && fair:
		return "userMaxAppsDefault, or the user's own maxRunningApps"
	case s == UserMaxRunning:
		return capacityPrefix + "user.max-parallel-apps, or the user's own user.NAME.max-parallel-apps"
	case fair && spelling.fair == "":
		return "the settings of queue " + path
	case fair:
		return spelling.fair + " of queue " + path
	case label != "" && (s == Share || s == Maximum):
		return capacityPrefix + path + ".accessible-node-labels." + label + "." + spelling.capacity
	default:
		return capacityPrefix + path + "." + spelling.capacity
	}
}
