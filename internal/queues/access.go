package queues

import (
	"iter"
	"slices"
	"strings"

	"bobbin/internal/model"
)

// Action is something that an ACL guards.
type Action uint8

// The actions.
const (
	Submit Action = iota
	AdministerQueue
	ViewApp
	ModifyApp
	AdministerCluster
)

const adminKey = "yarn.admin.acl"

// ParseACL reads Hadoop's form: users with commas between them, one space, and groups likewise.
// So the text must not be trimmed. A * in place of either list is everyone.
func ParseACL(text string) model.ACL {
	users, groups, _ := strings.Cut(text, " ")
	if strings.TrimSpace(users) == "*" || strings.TrimSpace(groups) == "*" {
		return model.ACL{Everyone: true}
	}
	return model.ACL{Users: splitNames(users), Groups: splitNames(groups)}
}

func splitNames(list string) (names []string) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func admits(acl *model.ACL, user model.User) bool {
	return acl.Everyone || slices.Contains(acl.Users, user.Name) ||
		slices.ContainsFunc(user.Groups, func(group string) bool { return slices.Contains(acl.Groups, group) })
}

// Authorize returns nil, or a refusal that names the setting to change. Only ViewApp and ModifyApp
// need app, and AdministerCluster needs no queue. A queue that is created on demand has the ACLs
// of its template and ancestors, whether or not it exists.
func Authorize(config *model.Config, user model.User, action Action, queuePath string, app *model.AppInfo) error {
	access := &config.Access
	admin := admits(&access.Admins, user) || user.Name != "" && user.Name == access.Daemon
	switch {
	case action == AdministerCluster && admin:
		return nil
	case action == AdministerCluster:
		return model.Refuse(model.Denied, "User %s is not an administrator of the cluster. Add the user, or one of its groups, to %s.", user.Name, adminKey)
	case !access.Enforce && (action != Submit || config.Dialect != model.FairFile):
		return nil
	case action == ViewApp && (admin || user.Name == app.User || admits(&app.ACLs.View, user)):
		return nil
	case action == ModifyApp && (admin || user.Name == app.User || admits(&app.ACLs.Modify, user)):
		return nil
	}
	for q := range lineage(config, queuePath) {
		if admits(&q.ACLs.Administer, user) || action == Submit && admits(&q.ACLs.Submit, user) {
			return nil
		}
	}
	return denial(config.Dialect, user.Name, action, queuePath, app)
}

func denial(d model.Dialect, user string, action Action, path string, app *model.AppInfo) error {
	const remedy = " Add the user, or one of its groups, to %s."
	administer := Key(d, path, "", AdministerACL)
	switch action {
	case Submit:
		return model.Refuse(model.Denied, "User %s does not have permission to submit applications to queue %s."+remedy, user, path, Key(d, path, "", SubmitACL))
	case AdministerQueue:
		return model.Refuse(model.Denied, "User %s does not have permission to administer queue %s."+remedy, user, path, administer)
	}
	operation := "VIEW_APP"
	if action == ModifyApp {
		operation = "MODIFY_APP"
	}
	return model.Refuse(model.Denied, "User %s cannot perform operation %s on %s, which belongs to %s."+remedy,
		user, operation, app.ID, app.User, "the application's own ACL, "+administer+" or "+adminKey)
}

// lineage yields the settings of each queue on a full path, from root, as far as they can exist.
func lineage(config *model.Config, path string) iter.Seq[*model.QueueConfig] {
	return func(yield func(*model.QueueConfig) bool) {
		q, creation := &config.Root, config.Root.Create
		rest, more := strings.CutPrefix(path, rootPath+".")
		for q != nil && yield(q) && more {
			var name string
			name, rest, more = strings.Cut(rest, ".")
			if child := declared(q, name); child != nil {
				q, creation = child, child.Create
			} else {
				q, creation = template(creation, name, !more)
			}
		}
	}
}

func declared(parent *model.QueueConfig, name string) *model.QueueConfig {
	for i := range parent.Children {
		if parent.Children[i].Name == name {
			return &parent.Children[i]
		}
	}
	return nil
}

// NeedsGroups reports whether a user's groups can change any answer, so that they are worth looking up.
func NeedsGroups(config *model.Config) bool {
	// Where ACLs are enforced, any application may bring one that names a group.
	return config.Access.Enforce || len(config.Access.Admins.Groups) > 0 || config.Dialect == model.FairFile && admitsByGroup(&config.Root) ||
		slices.ContainsFunc(config.Placement.Rules, func(rule model.Rule) bool {
			return rule.Match == model.MatchGroup ||
				strings.Contains(rule.Queue, model.VarPrimaryGroup) || strings.Contains(rule.Queue, model.VarSecondaryGroup)
		})
}

// admitsByGroup reports whether a group can be what lets a user submit at or beneath q.
func admitsByGroup(q *model.QueueConfig) bool {
	if q.ACLs.Submit.Everyone || q.ACLs.Administer.Everyone {
		return false
	}
	for i := range q.Children {
		if admitsByGroup(&q.Children[i]) {
			return true
		}
	}
	return len(q.ACLs.Submit.Groups)+len(q.ACLs.Administer.Groups) > 0
}

// PriorityFor returns the priority that an application gets in a leaf: the one asked for, or else
// the user's or the queue's default, held to the cluster's highest. The leaf's ACLs may refuse it.
func PriorityFor(config *model.Config, q *Queue, user model.User, asked *int32) (int32, error) {
	var grants []model.PriorityACL
	guarded := config.Access.Enforce && len(q.Config.ACLs.Priorities) > 0
	for _, acl := range q.Config.ACLs.Priorities {
		if guarded && admits(&acl.Who, user) {
			grants = append(grants, acl)
		}
	}
	priority := q.Config.DefaultPriority
	switch {
	case asked != nil:
		priority = *asked
	case len(grants) > 0:
		priority = grants[0].Default
	}
	priority = min(priority, config.MaxPriority)
	if guarded && (len(grants) == 0 || priority > grants[len(grants)-1].Max) {
		return 0, model.Refuse(model.Denied, "User %s does not have permission to use priority %d in queue %s. Ask for a lower one, or add the user to %s.",
			user.Name, priority, q.Path, Key(config.Dialect, q.Path, "", PriorityACL))
	}
	return priority, nil
}
