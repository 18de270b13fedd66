package queues

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"bobbin/internal/model"
)

func parentOf(name string, children ...model.QueueConfig) model.QueueConfig {
	return model.QueueConfig{Name: name, Parent: true, Children: children}
}

// capacitySite has root.default, root.etl.{daily,adhoc}, root.lab.adhoc, root.users.* and root.teams.*.*.
func capacitySite(rules ...model.Rule) *model.Config {
	users, teams := parentOf("users"), parentOf("teams")
	users.Create = &model.Creation{
		Leaf: model.QueueConfig{Priority: 1}, MaxChildren: model.AtMost(2), MaxChildrenKey: "max-queues",
		Named: map[string]*model.Creation{"boss": {Leaf: model.QueueConfig{Priority: 9}}},
	}
	teams.Create = &model.Creation{Parent: &model.QueueConfig{Create: &model.Creation{Leaf: model.QueueConfig{Priority: 2}}}}
	return &model.Config{Placement: model.Placement{Rules: rules}, Root: parentOf("root",
		model.QueueConfig{Name: "default"},
		parentOf("etl", model.QueueConfig{Name: "daily"}, model.QueueConfig{Name: "adhoc"}),
		parentOf("lab", model.QueueConfig{Name: "adhoc"}), users, teams)}
}

// fairSite has root.default and root.etl.daily, and anything may be created.
func fairSite(rules ...model.Rule) *model.Config {
	root := parentOf("root", model.QueueConfig{Name: "default"}, parentOf("etl", model.QueueConfig{Name: "daily"}))
	root.Create = &model.Creation{Parent: &model.QueueConfig{}}
	root.Children[1].Create = root.Create
	return &model.Config{Dialect: model.FairFile, Root: root, Placement: model.Placement{Rules: rules}}
}

// outcome is a path, or the text of a refusal.
func outcome(t *testing.T, q *Queue, err error) string {
	t.Helper()
	if err == nil {
		return q.Path
	}
	if refusal, ok := errors.AsType[*model.Refusal](err); !ok || refusal.Problem != model.Rejected || q != nil {
		t.Errorf("got %v and %#v", q, err)
	}
	return err.Error()
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if strings.HasPrefix(want, "root") && got != want || !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestFind(t *testing.T) {
	capacity, fair := NewTree(capacitySite()), NewTree(fairSite())
	if _, err := capacity.Ensure("users.daily"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		tree       *Tree
		name, want string
	}{
		{capacity, "root", "root"}, {capacity, "root.lab.adhoc", "root.lab.adhoc"}, {capacity, "adhoc", ""}, {capacity, "", ""},
		{capacity, "daily", "root.etl.daily"}, // although root.users.daily has been created
		{capacity, "etl.daily", ""}, {fair, "etl.daily", "root.etl.daily"}, {fair, "daily", "root.etl.daily"},
	} {
		got := ""
		if q := c.tree.Find(c.name); q != nil {
			got = q.Path
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEnsure(t *testing.T) {
	for name, want := range map[string]string{
		"daily": "root.etl.daily", "lab.adhoc": "root.lab.adhoc", "users.ann": "root.users.ann", "root.teams.red.ann": "root.teams.red.ann",
		"nowhere":       `Unknown queue "nowhere". Name one of: root.default, root.etl.daily, root.etl.adhoc, root.lab.adhoc.`,
		"adhoc":         "it could be root.etl.adhoc or root.lab.adhoc",
		"users":         "is a parent",
		"daily.x":       "is a leaf",
		"etl.x":         "may not be created beneath root.etl",
		"users.a.b":     "may not be created beneath root.users",
		"teams.a.b.c":   "may not be created beneath root.teams.a",
		"users..a":      "not a queue's name",
		"users.a\nb":    "not a queue's name",
		"users.\xff":    "not a queue's name",
		"users. padded": "not a queue's name",

		"users." + strings.Repeat("x", model.MaxQueueName+1): "not a queue's name",
	} {
		tree := NewTree(capacitySite())
		declared := len(tree.byPath)
		q, err := tree.Ensure(name)
		expect(t, name, outcome(t, q, err), want)
		if tree.Prune(q); len(tree.byPath) != declared || tree.created != 0 {
			t.Errorf("%q left queues behind", name)
		}
	}
}

func TestCreatedQueuesFollowTheirTemplates(t *testing.T) {
	tree := NewTree(capacitySite())
	for path, want := range map[string]int32{"users.ann": 1, "users.boss": 9, "teams.red.ann": 2} {
		if q, err := tree.Ensure(path); err != nil || q.Config.Priority != want || !q.Created || !q.Leaf() || q.Parent.Leaf() {
			t.Errorf("%s: %+v, %v", path, q, err)
		}
	}
	q, err := tree.Ensure("users.bob")
	expect(t, "a third", outcome(t, q, err), "already has 2 queues, which is its limit. Wait for one to empty, or raise max-queues.")

	stale := tree.Find("root.users.ann")
	tree.Prune(stale)
	fresh, _ := tree.Ensure("users.ann")
	if tree.Prune(stale); fresh == nil || tree.Find("root.users.ann") != fresh {
		t.Error("pruning a queue twice removed its successor")
	}
}

func TestLimitsOnCreation(t *testing.T) {
	tree := NewTree(fairSite())
	deepest := "q" + strings.Repeat(".q", model.MaxQueueDepth-1)
	q, err := tree.Ensure(deepest)
	expect(t, "at the limit", outcome(t, q, err), "root."+deepest)
	tree.Prune(q)
	q, err = tree.Ensure(deepest + ".q")
	expect(t, "past it", outcome(t, q, err), "32 deep at most")

	for i := range model.MaxCreatedQueues - 1 {
		if _, err := tree.Ensure(fmt.Sprint("q", i)); err != nil {
			t.Fatal(err)
		}
	}
	q, err = tree.Ensure("two.more")
	if expect(t, "too many", outcome(t, q, err), "10000 have been made on demand"); tree.Find("two") != nil {
		t.Error("the parent stayed")
	}
}

func TestStoppedAndLabels(t *testing.T) {
	config := capacitySite()
	etl := &config.Root.Children[1]
	etl.Stopped, etl.Labels, etl.Children[0].Labels = true, []string{model.AnyLabel}, []string{"gpu"}
	tree := NewTree(config)
	daily := tree.Find("daily")
	if daily.StoppedAt() != daily.Parent || tree.Find("default").StoppedAt() != nil {
		t.Error("the state is not inherited")
	}
	if !daily.MayUse("") || !daily.MayUse("gpu") || daily.MayUse("ssd") || !daily.Parent.MayUse("ssd") || !tree.Root.MayUse("ssd") {
		t.Error("wrong labels")
	}
}
