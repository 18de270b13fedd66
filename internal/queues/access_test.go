package queues

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bobbin/internal/model"
)

func TestParseACL(t *testing.T) {
	for text, want := range map[string]model.ACL{
		"": {}, " ": {}, "*": {Everyone: true}, " * ": {Everyone: true}, "ann *": {Everyone: true},
		"ann,bob ":     {Users: []string{"ann", "bob"}},
		" ops":         {Groups: []string{"ops"}},
		"ann ops, dev": {Users: []string{"ann"}, Groups: []string{"ops", "dev"}},
		"ann,*":        {Users: []string{"ann", "*"}},
	} {
		if diff := cmp.Diff(want, ParseACL(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func FuzzParseACL(f *testing.F) {
	f.Add("ann,,bob ops,\n dev")
	f.Fuzz(func(t *testing.T, text string) {
		acl := ParseACL(text)
		if acl.Everyone && !strings.Contains(text, "*") || slices.Contains(acl.Users, "") || slices.Contains(acl.Groups, "") {
			t.Errorf("%+v", acl)
		}
	})
}

func guardedSite() *model.Config {
	config := capacitySite()
	config.Access = model.Access{Enforce: true, Admins: ParseACL(" wheel"), Daemon: "yarn"}
	etl, teams := &config.Root.Children[1], &config.Root.Children[4]
	etl.ACLs = model.QueueACLs{Submit: ParseACL(" loaders"), Administer: ParseACL("lead")}
	etl.Children[0].ACLs.Submit = ParseACL("cron")
	teams.Create.Parent.ACLs.Submit, teams.Create.Parent.Create.Leaf.ACLs.Submit = ParseACL("coach"), ParseACL("player")
	return config
}

func TestAuthorize(t *testing.T) {
	const daily = "root.etl.daily"
	app := &model.AppInfo{User: "owner", ACLs: model.AppACLs{View: ParseACL("reader"), Modify: ParseACL(" killers")}}
	for _, c := range []struct {
		who    string // the name, and then groups
		action Action
		queue  string
		denied string
	}{
		{"cron", Submit, daily, ""}, {"ann staff loaders", Submit, daily, ""}, {"lead", Submit, daily, ""},
		{"cron", Submit, "root.etl.adhoc", "yarn.scheduler.capacity.root.etl.adhoc.acl_submit_applications"},
		{"loaders", Submit, daily, "acl_submit"}, {"ann wheel", Submit, daily, "acl_submit"},
		{"coach", Submit, "root.teams.red.x", ""}, {"player", Submit, "root.teams.red.x", ""},
		{"player", Submit, "root.teams.x", "acl_submit"}, {"cron", Submit, "root.no.such", "acl_submit"},
		{"lead", AdministerQueue, daily, ""}, {"cron", AdministerQueue, daily, "acl_administer_queue"},
		{"owner", ViewApp, daily, ""}, {"reader", ViewApp, daily, ""}, {"lead", ViewApp, daily, ""}, {"yarn", ViewApp, daily, ""},
		{"cron", ViewApp, daily, "VIEW_APP"}, {"ann killers", ViewApp, daily, "VIEW_APP"},
		{"owner", ModifyApp, daily, ""}, {"ann killers", ModifyApp, daily, ""}, {"ann wheel", ModifyApp, daily, ""}, {"lead", ModifyApp, daily, ""},
		{"reader", ModifyApp, daily, "MODIFY_APP"}, {"lead", ModifyApp, "root.default", "MODIFY_APP"},
		{"yarn", AdministerCluster, "", ""}, {"ann wheel", AdministerCluster, "", ""}, {"lead", AdministerCluster, "", "yarn.admin.acl"},
	} {
		config, names := guardedSite(), strings.Fields(c.who)
		user := model.User{Name: names[0], Groups: names[1:]}
		err := Authorize(config, user, c.action, c.queue, app)
		refusal, _ := errors.AsType[*model.Refusal](err)
		if (err != nil) != (c.denied != "") || err != nil && (refusal.Problem != model.Denied || !strings.Contains(refusal.Text, c.denied)) {
			t.Errorf("%+v: %v", c, err)
		}
		// Without yarn.acl.enable, only administration and a Fair Scheduler's submissions stay guarded.
		config.Access.Enforce = false
		for dialect, guarded := range []bool{
			model.CapacityFile: c.action == AdministerCluster, model.FairFile: c.action == AdministerCluster || c.action == Submit,
		} {
			config.Dialect = model.Dialect(dialect)
			if lax := Authorize(config, user, c.action, c.queue, app); (lax != nil) != (guarded && err != nil) {
				t.Errorf("%+v, unenforced in dialect %d: %v", c, dialect, lax)
			}
		}
	}
}

func TestNeedsGroups(t *testing.T) {
	fair := fairSite()
	fair.Root.Children[1].ACLs.Submit = ParseACL(" loaders")
	for i, config := range []*model.Config{
		guardedSite(), fair, {Access: model.Access{Admins: ParseACL(" wheel")}},
		capacitySite(model.Rule{Match: model.MatchGroup}), fairSite(creating("root.%primary_group")),
	} {
		if !NeedsGroups(config) {
			t.Errorf("config %d needs them", i)
		}
	}
	if fair.Root.ACLs.Submit.Everyone = true; NeedsGroups(fair) || NeedsGroups(capacitySite(creating("users.%user"))) {
		t.Error("groups are looked up for nothing")
	}
}

func TestPriorityFor(t *testing.T) {
	config := guardedSite()
	config.MaxPriority = 8
	config.Root.Children[0].DefaultPriority = 3
	config.Root.Children[1].Children[0].ACLs.Priorities = []model.PriorityACL{
		{Who: ParseACL("ann,boss"), Max: 2, Default: 1}, {Who: ParseACL("boss"), Max: 8, Default: 5},
	}
	const refused = -100
	for _, c := range []struct {
		queue, user string
		asked       *int32
		want        int32
	}{
		{"default", "bob", nil, 3}, {"default", "bob", new(int32(0)), 0}, {"default", "bob", new(int32(99)), 8},
		{"daily", "ann", nil, 1}, {"daily", "ann", new(int32(3)), refused}, {"daily", "boss", new(int32(99)), 8}, {"daily", "bob", nil, refused},
	} {
		got, err := PriorityFor(config, NewTree(config).Find(c.queue), model.User{Name: c.user}, c.asked)
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}

func TestKey(t *testing.T) {
	for got, want := range map[string]string{
		Key(model.CapacityFile, "root.a", "gpu", Share):      "yarn.scheduler.capacity.root.a.accessible-node-labels.gpu.capacity",
		Key(model.CapacityFile, "root.a", "gpu", UserFactor): "yarn.scheduler.capacity.root.a.user-limit-factor",
		Key(model.FairFile, "root.a", "", Maximum):           "maxResources of queue root.a",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
