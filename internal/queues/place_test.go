package queues

import (
	"testing"

	"bobbin/internal/model"
)

func submission(user, queue string, groups ...string) *model.Submission {
	return &model.Submission{AppInfo: model.AppInfo{User: user, Name: "daily"}, Queue: queue, Groups: groups}
}

func creating(queue string) model.Rule {
	return model.Rule{Queue: queue, Create: true, CreateParent: true, Source: "the rule"}
}

func TestPlace(t *testing.T) {
	keeping := func(c *model.Config) *model.Config { c.Placement.KeepNamed = true; return c }
	ann, lab := submission("ann", "default", "staff", "x", "etl", "daily"), model.Rule{Queue: "lab.adhoc"}
	for name, c := range map[string]struct {
		config *model.Config
		sub    *model.Submission
		want   string
	}{
		"no rules":         {capacitySite(), submission("ann", " daily "), "root.etl.daily"},
		"no queue":         {capacitySite(), submission("ann", ""), "root.default"},
		"no match":         {capacitySite(model.Rule{Match: model.MatchUser, Name: "bob", Queue: "daily"}), ann, "root.default"},
		"user":             {capacitySite(model.Rule{Match: model.MatchUser, Name: "ann", Queue: "daily"}), ann, "root.etl.daily"},
		"any group":        {capacitySite(model.Rule{Match: model.MatchGroup, Name: "x", Queue: "daily"}), ann, "root.etl.daily"},
		"application":      {capacitySite(model.Rule{Match: model.MatchApplication, Name: "daily", Queue: "%application"}), ann, "root.etl.daily"},
		"override":         {capacitySite(lab), submission("ann", "daily"), "root.lab.adhoc"},
		"named is kept":    {keeping(capacitySite(lab)), submission("ann", "root.default"), "root.default"},
		"default is not":   {keeping(capacitySite(lab)), ann, "root.lab.adhoc"},
		"dots":             {capacitySite(creating("users.%user")), submission("j.doe", ""), "root.users.j_dot_doe"},
		"two levels":       {capacitySite(creating("teams.%primary_group.%user")), ann, "root.teams.staff.ann"},
		"no groups":        {capacitySite(creating("teams.%primary_group.%user"), lab), submission("ann", ""), "root.lab.adhoc"},
		"secondary":        {capacitySite(creating("etl.%secondary_group")), ann, "root.etl.daily"},
		"may not create":   {capacitySite(model.Rule{Queue: "users.%user"}, lab), ann, "root.lab.adhoc"},
		"parent skips":     {capacitySite(creating("etl"), lab), ann, "root.lab.adhoc"},
		"or reject":        {capacitySite(model.Rule{Queue: "%user", Otherwise: model.OrReject, Source: "rule 1"}, lab), ann, `placed by rule 1. Unknown queue "ann"`},
		"or default":       {capacitySite(model.Rule{Queue: "%user", Otherwise: model.OrDefault}, lab), ann, "root.default"},
		"another default":  {capacitySite(model.Rule{Do: model.SetDefault, Queue: "daily"}, model.Rule{Queue: "%user", Otherwise: model.OrDefault}), ann, "root.etl.daily"},
		"a bad default":    {capacitySite(model.Rule{Do: model.SetDefault, Queue: "etl"}, model.Rule{Queue: "%user", Otherwise: model.OrDefault}), ann, "Nor will the default"},
		"reject":           {capacitySite(model.Rule{Do: model.Reject, Source: "rule 1"}), ann, "rejected by rule 1"},
		"fair specified":   {fairSite(creating("%specified")), submission("ann", "daily"), "root.daily"},
		"fair in full":     {fairSite(creating("root.%specified")), submission("ann", "root.etl.daily"), "root.etl.daily"},
		"fair unspecified": {fairSite(creating("%specified"), creating("root.%user")), ann, "root.ann"},
		"fair undeclared":  {fairSite(model.Rule{Queue: "%specified"}, creating("root.default")), submission("ann", "x"), "root.default"},
		"fair parent":      {fairSite(creating("%specified"), creating("root.default")), submission("ann", "etl"), "is a parent"},
		"fair under leaf":  {fairSite(creating("%specified"), creating("root.default")), submission("ann", "default.x"), "is a leaf"},
		"fair bad name":    {fairSite(creating("%specified"), creating("root.default")), submission("ann", ".x"), "not a queue's name"},
		"fair nested":      {fairSite(model.Rule{Queue: "root.%secondary_group.%user", Create: true}), ann, "root.etl.ann"},
		"fair no parent":   {fairSite(model.Rule{Queue: "root.%primary_group.%user", Create: true}), ann, "No placement rule has a queue for user ann"},
		"fair nested leaf": {fairSite(creating("root.default.%user"), creating("root.%user")), ann, "root.ann"},
	} {
		q, err := NewTree(c.config).Place(c.sub)
		expect(t, name, outcome(t, q, err), c.want)
	}
}

func TestFairRuleWithoutCreateIgnoresCreatedQueues(t *testing.T) {
	tree := NewTree(fairSite(model.Rule{Queue: "%specified"}, creating("root.%user")))
	for _, sub := range []*model.Submission{submission("ann", ""), submission("bob", "ann")} {
		q, err := tree.Place(sub)
		expect(t, sub.User, outcome(t, q, err), "root."+sub.User)
	}
}

// FuzzPlace checks that no name leads anywhere but to a leaf, or leaves anything behind.
func FuzzPlace(f *testing.F) {
	f.Add("%specified.%user", "j.doe", "teams", "a.b", true)
	f.Add("teams.%secondary_group.%application", "ann", "", "", false)
	f.Fuzz(func(t *testing.T, pattern, user, queue, group string, fair bool) {
		config := capacitySite(creating(pattern))
		if fair {
			config = fairSite(creating(pattern))
		}
		tree := NewTree(config)
		paths, names := len(tree.byPath), len(tree.byName)
		q, err := tree.Place(submission(user, queue, group, group))
		if outcome(t, q, err); err == nil && (!q.Leaf() || tree.Find(q.Path) != q) {
			t.Errorf("placed in %+v", q)
		}
		if tree.Prune(q); len(tree.byPath) != paths || len(tree.byName) != names || tree.created != 0 {
			t.Error("queues were left behind")
		}
	})
}
