package config

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

const (
	twoQueues  = "root.queues=a,b "
	twoHalves  = twoQueues + "root.a.capacity=50 root.b.capacity=50 "
	mixedModes = "legacy-queue-mode.enabled=false "
)

// queueSettingsOf spells out settings that are written with spaces between them, ~ for a space
// within one, and no prefix unless it is another than the scheduler's.
func queueSettingsOf(text string) []string {
	settings := strings.Fields(text)
	for i, setting := range settings {
		if settings[i] = strings.ReplaceAll(setting, "~", " "); !strings.HasPrefix(setting, "yarn.") {
			settings[i] = capacityPrefix + settings[i]
		}
	}
	return settings
}

// treeWith requires that the settings load without a warning.
func treeWith(t *testing.T, text string) (*model.Config, *queues.Tree) {
	t.Helper()
	rm := rmWith(t, queueSettingsOf(text)...)
	if len(rm.Warnings) > 0 {
		t.Errorf("%s: %q", text, rm.Warnings)
	}
	return &rm.Cluster, queues.NewTree(&rm.Cluster)
}

func TestLeafInheritsAndOverrides(t *testing.T) {
	cluster, tree := treeWith(t, twoHalves+`
		resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator yarn.acl.enable=true
		maximum-applications=1000 maximum-am-resource-percent=0.2 max-parallel-apps=30 user.max-parallel-apps=2 user.j.doe.max-parallel-apps=4
		root.acl_submit_applications=~ root.acl_administer_queue=~ops root.ordering-policy=priority-utilization
		root.a.accessible-node-labels=~ root.a.state=stopped
		root.b.queues=x,y root.b.accessible-node-labels=gpu root.b.accessible-node-labels.gpu.capacity=100 root.b.default-node-label-expression=|gpu
		root.b.maximum-allocation-mb=4096 root.b.maximum-application-lifetime=100 root.b.default-application-lifetime=60
		root.b.disable_preemption=true root.b.user-settings.ann.weight=2
		root.b.x.capacity=1w root.b.x.accessible-node-labels.gpu.capacity=75 root.b.x.disable_preemption=false root.b.x.maximum-application-lifetime=0
		root.b.y.capacity=3W root.b.y.accessible-node-labels.gpu.capacity=25 root.b.y.maximum-capacity=90
		root.b.y.accessible-node-labels.gpu.maximum-am-resource-percent=0.7 root.b.y.maximum-am-resource-percent=0.5
		root.b.y.ordering-policy=fair root.b.y.priority=3 root.b.y.default-application-priority=4 root.b.y.max-parallel-apps=5
		root.b.y.minimum-user-limit-percent=20 root.b.y.user-limit-factor=2 root.b.y.user-settings.bob.weight=0.5
		root.b.y.maximum-allocation=vcores=2 root.b.y.maximum-application-lifetime=50 root.b.y.acl_submit_applications=ann~dev
		root.b.y.acl_application_max_priority=[user=ann~max_priority=5~default_priority=2][group=dev~max_priority=1]`)
	want := model.QueueConfig{
		Name: "y", Labels: []string{"gpu"}, DefaultLabels: "|gpu", Order: model.Fair, Priority: 3, DefaultPriority: 4,
		Shares: map[string]model.Share{
			"":    {Guarantee: model.Each(model.Weight, 3), Maximum: model.Each(model.OfParent, 0.9)},
			"gpu": {Guarantee: model.Each(model.OfParent, 0.25), MasterShare: 0.7},
		},
		MasterShare: 0.5, MasterShareKey: capacityPrefix + "root.b.y.maximum-am-resource-percent",
		Users:   model.UserLimits{Least: 0.2, Factor: 2, Weights: map[string]float64{"ann": 2, "bob": 0.5}},
		MaxApps: model.AtMost(375), MaxAppsPerUser: model.AtMost(150), MaxRunning: model.AtMost(5),
		MaxAllocation: res.Of(4096, 2), DefaultLifetime: 50 * time.Second, MaxLifetime: 50 * time.Second,
		ACLs: model.QueueACLs{Submit: queues.ParseACL("ann dev"), Priorities: []model.PriorityACL{
			{Who: queues.ParseACL(" dev"), Max: 1}, {Who: queues.ParseACL("ann"), Max: 5, Default: 2},
		}},
		Preemption: model.QueuePreemption{Exempt: true, ExemptWithin: true, MinimumWait: -1},
	}
	if diff := cmp.Diff(want, *tree.Find("y").Config); diff != "" {
		t.Error(diff)
	}
	a, b, x := tree.Find("a").Config, tree.Find("b").Config, tree.Find("x").Config
	for what, holds := range map[string]bool{
		"the cluster's settings":   cluster.CountCPU && cluster.MaxLiveApps == 1000,
		"users' running limits":    cluster.UserMaxRunning.Of("ann") == model.AtMost(2) && cluster.UserMaxRunning.Of("j.doe") == model.AtMost(4),
		"root's ACLs":              cmp.Equal(cluster.Root.ACLs, model.QueueACLs{Administer: model.ACL{Groups: []string{"ops"}}}),
		"a":                        a.Stopped && len(a.Labels) == 0 && a.MasterShare == 0.2 && a.MasterShareKey == masterShareKey && a.Users.Factor == 1,
		"b":                        b.ByPriority && b.MaxRunning == model.AtMost(30),
		"x's preemption":           !x.Preemption.Exempt && !x.Preemption.ExemptWithin,
		"x's lifetimes":            x.MaxLifetime == 0 && x.DefaultLifetime == time.Minute,
		"x's applications, by gpu": x.MaxApps == model.AtMost(750),
	} {
		if !holds {
			t.Errorf("wrong: %s", what)
		}
	}
}

func TestGlobalQueueLimit(t *testing.T) {
	if got := rmWith(t, "CS.global-queue-max-application=30").Cluster.Root.Children[0].MaxApps; got != model.AtMost(30) {
		t.Errorf("got %v", got)
	}
}

func TestKindsOfCapacity(t *testing.T) {
	for text, want := range map[string][2]res.Vector{ // the guarantee and maximum of a
		"root.a.capacity=25% root.b.capacity=75 root.a.maximum-capacity=-1": {res.Of(2560, 25), res.Of(10240, 100)},
		"root.a.capacity=1w root.b.capacity=4w root.a.maximum-capacity=50":  {res.Of(2048, 20), res.Of(5120, 50)},

		"root.a.capacity=[memory=2Gi,~vcores=3] root.b.capacity=[memory=1] root.a.maximum-capacity=[memory=4096,vcores=0]": {res.Of(2048, 3), res.Of(4096, 100)},
		"root.a.capacity=[memory=20Gi,vcores=1] root.b.capacity=[memory=60Gi,vcores=1]":                                    {res.Of(2560, 1), res.Of(10240, 100)},

		mixedModes + "root.a.capacity=[memory=50%,vcores=1w] root.b.capacity=[memory=2048,vcores=20%] root.a.maximum-capacity=[memory=8Gi,vcores=90%]": {
			res.Of(4096, 80), res.Of(8192, 90),
		},
	} {
		_, tree := treeWith(t, twoQueues+text)
		tree.Resolve("", res.Of(10240, 100), func(q *queues.Queue, a queues.Allowance) {
			if got := [2]res.Vector{a.Guaranteed, a.Maximum}; q.Path == "root.a" && got != want {
				t.Errorf("%s: got %v, want %v", text, got, want)
			}
		})
	}
}

func TestTemplates(t *testing.T) {
	_, tree := treeWith(t, twoHalves+strings.NewReplacer("V2.", flexibleCreation, "V1.", legacyCreation).Replace(`
		root.a.V1.enabled=true root.a.V1.fail-on-exceeding-parent-capacity=true root.a.leaf-queue-template.capacity=40 root.a.leaf-queue-template.priority=1
		root.b.V2.enabled=true root.b.V2.max-queues=4 root.b.V2.template.priority=2 root.b.V2.parent-template.priority=3
		root.b.*.V2.leaf-template.priority=4 root.*.*.V2.leaf-template.priority=5 root.*.*.V2.template.ordering-policy=fair
		root.b.boss.priority=6 root.b.red.V2.leaf-template.priority=7`))
	for path, want := range map[string]int32{"a.ann": 1, "a.bob": 1, "b.ann": 2, "b.blue.ann": 4, "b.boss": 6, "b.red.ann": 7} {
		if q, err := tree.Ensure(path); err != nil || q.Config.Priority != want {
			t.Fatalf("%s: %+v, %v", path, q, err)
		}
	}
	legacy, flexible := tree.Find("root.a.ann").Config, tree.Find("root.b.blue.ann").Config
	if legacy.Users.Factor != 1 || legacy.MasterShare != 0.1 || legacy.MaxApps != model.AtMost(2000) {
		t.Errorf("%+v", legacy)
	}
	if flexible.Users.Factor != 0 || flexible.MasterShare != 1 || flexible.Order != model.Fair || tree.Find("blue").Config.Priority != 3 {
		t.Errorf("%+v", flexible)
	}
	tree.Resolve("", res.Of(8000, 8), func(q *queues.Queue, a queues.Allowance) {
		if want := map[string]int64{"root.a.ann": 1600, "root.b.ann": 1000, "root.b.red.ann": 1000}[q.Path]; want != 0 && a.Guaranteed[res.Memory] != want {
			t.Errorf("%s: %+v", q.Path, a)
		}
	})
	for path, want := range map[string]string{"a.third": "fail-on-exceeding", "b.fifth": "max-queues", "b.red.too.deep": "may not be created"} {
		_, err := tree.Ensure(path)
		says(t, err, want)
	}
}

func TestMappings(t *testing.T) {
	const tree = twoHalves + "root.b.auto-queue-creation-v2.enabled=true "
	const rules = `{"rules":[
		{"type":"user","matches":"eve","policy":"reject"},
		{"type":"user","matches":"*","policy":"setDefaultQueue","value":"root.a"},
		{"type":"application","matches":"etl","policy":"custom","customPlacement":"b.%application.%user"},
		{"type":"group","matches":"dev","policy":"primaryGroupUser","parentQueue":"root.b"},
		{"type":"user","matches":"*","policy":"user","parentQueue":"b","create":false,"fallbackResult":"placeDefault"}]}`
	file := filepath.Join(folderWith(t, "rules.json", "\ufeff"+rules), "rules.json")
	byJSON := map[string]string{"eve,x,": "rejected by rule 1 of CS.mapping-rule-json", "bob,etl,": "root.b.etl.bob", "dan,x,": "root.b.dev.dan", "bob,x,": "root.a"}
	for text, cases := range map[string]map[string]string{ // user,application,queue
		"queue-mappings=u:ann:a,~g:dev:b.%user yarn.scheduler.queue-placement-rules.app-name=etl:b.%application": {
			"ann,x,": "root.a", "dan,x,": "root.b.dan", "dan,x,a": "root.a", "bob,etl,": "root.b.etl", "bob,x,": `Unknown queue "default"`,
		},
		"queue-mappings=u:%user:b.%user queue-mappings-override.enable=true":                    {"ann,x,a": "root.b.ann"},
		"mapping-rule-format=json mapping-rule-json=" + strings.Join(strings.Fields(rules), ""): byJSON,
		"mapping-rule-format=json mapping-rule-json-file=" + file:                               byJSON,
	} {
		_, tree := treeWith(t, tree+text)
		for given, want := range cases {
			parts := strings.Split(given, ",")
			sub := &model.Submission{AppInfo: model.AppInfo{User: parts[0], Name: parts[1]}, Queue: parts[2]}
			if sub.User == "dan" {
				sub.Groups = []string{"dev"}
			}
			if q, err := tree.Place(sub); err != nil && !strings.HasPrefix(want, "root") {
				says(t, err, want)
			} else if err != nil || q.Path != want {
				t.Errorf("%s with %s: got %+v, %v", given, text, q, err)
			}
		}
	}
}

func TestQueueRefusals(t *testing.T) {
	const json = "mapping-rule-format=json mapping-rule-json="
	deep, path := "", "root"
	for range maxQueueDepth + 1 {
		deep += fmt.Sprintf("%s.queues=q %[1]s.q.capacity=100 ", path)
		path += ".q"
	}
	var many strings.Builder
	for i := range maxQueues {
		fmt.Fprint(&many, ",", i)
	}
	for _, c := range [][2]string{
		{twoQueues + "root.a.capacity=50 root.b.capacity=40", ":2: CS.root.queues: the capacities of the children of root total 90% (a 50, b 40)"},
		{twoQueues, "total 0% (a 0, b 0)"},
		{"root.default.capacity=50", ":2: CS.root.default.capacity: the capacities"},
		{"root.default.accessible-node-labels.gpu.capacity=50", "gpu.capacity: the capacities of the children of root total 50%"},
		{twoQueues + "root.a.capacity=100 root.b.capacity=1w", "mix percentages and weights (a 100, b 1w)"},
		{twoQueues + "root.a.capacity=100 root.b.capacity=[memory=1]", "mix amounts with"},
		{twoQueues + mixedModes + "root.a.capacity=100 root.b.capacity=10", "total 110%"},
		{twoQueues + "root.a.capacity=half", `:3: CS.root.a.capacity: "half" is not`},
		{twoQueues + "root.a.capacity=-1w", `"-1w" is not a capacity`},
		{"root.default.capacity=[memory=50%]", "need CS.legacy-queue-mode.enabled"},
		{"root.default.capacity=[gpu=1]", `"gpu" is not a resource`},
		{"root.default.capacity=[memory=1GB]", `for memory, "1GB" is not an amount`},
		{"root.default.capacity=[memory=2] root.default.maximum-capacity=[memory=1]", "below the queue's capacity"},
		{"root.queues=a root.a.capacity=[memory=1] root.a.queues=b root.a.b.capacity=[memory=2]", "hold more memory-mb than it has"},
		{"root.default.maximum-capacity=120", `"120" is not a maximum`},
		{"root.default.state=DRAINING", "write RUNNING or STOPPED"},
		{"root.default.ordering-policy=lifo", "write fifo or fair"},
		{"root.ordering-policy=lifo", "write utilization"},
		{"maximum-am-resource-percent=-0.1", "-0.1 is negative"},
		{"root.default.user-limit-factor=-2", "or -1 for no limit"},
		{"minimum-user-limit-percent=101", "not a percentage"},
		{"root.user-settings.ann.weight=-1", "not a user's weight"},
		{"root.default.maximum-allocation-mb=9999", "above the cluster's maximum allocation of 8192"},
		{"root.default.maximum-allocation=memory=512", "could never start an AM"},
		{"root.maximum-application-lifetime=5 root.default.default-application-lifetime=6", "6s is above"},
		{"root.default.accessible-node-labels=a+b", "not a label"},
		{"root.default.accessible-node-labels=ssd root.default.default-node-label-expression=gpu", "may not use gpu"},
		{"root.queues=a root.a.capacity=100 root.a.accessible-node-labels=x root.a.queues=b root.a.b.capacity=100 root.a.b.accessible-node-labels=y", "parent queue may not use y"},
		{"root.default.acl_application_max_priority=[user=ann]", "needs whole numbers"},
		{"root.auto-create-child-queue.enabled=true root.auto-queue-creation-v2.enabled=true", "keep one of the two"},
		{"queue-mappings=ann:default", `"ann:default" is not a mapping`},
		{"queue-mappings=u:ann:gone", "mapping 1 leads to gone"},
		{"queue-mappings=u:%user:default.%user", "default is not the path or unique name of a parent"},
		{"queue-mappings=u:%user:%usr", "%usr is not one of"},
		{json + `{"rules":[}`, "the JSON cannot be read: line 1"},
		{json + `{"rules":[{"parent":"a"}]}`, `unknown field "parent"`},
		{json + `{"rules":[{"type":"user","matches":"*","policy":"mine"}]}`, `in rule 1, policy is "mine"`},
		{json + `{"rules":[{"type":"user","matches":"*","policy":"custom"}]}`, "give customPlacement"},
		{"resource-calculator=Dominant", `resource-calculator: "Dominant" is not known;`},
		{"root.queues=a,a", "a is listed twice"},
		{"root.queues=a.b", `"a.b" cannot name a queue`},
		{"root.queues=a，b", `"a，b" cannot name a queue`},
		{deep, "32 deep at most"},
		{"root.queues=q" + many.String(), "20000 queues at most"},
	} {
		_, err := siteWith(t, queueSettingsOf(c[0])...).ResourceManager()
		if says(t, err, c[1]); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("one mistake gave several errors: %v", err)
		}
	}
}

func TestQueueWarnings(t *testing.T) {
	const gpuInA = "root.a.accessible-node-labels=gpu root.b.accessible-node-labels=~ "
	for _, c := range [][2]string{
		{"root.acl_submit_applications=* root.a.user-limit-factor=-1.0 root.capacity=100 root.a.acl_administer_jobs=*", ""},
		{gpuInA + "root.a.accessible-node-labels.gpu.maximum-capacity=50 root.a.user-limit-factor=-1", ""},
		{gpuInA, "CS.root.a.accessible-node-labels.gpu.capacity (not set): the share of the label gpu is 0 in root.a,"},
		{gpuInA + "root.a.accessible-node-labels.gpu.capacity=50 root.b.accessible-node-labels.gpu.capacity=50", "a label that it may not use"},
		{gpuInA + "root.a.default-node-label-expression=gpu", "can never start an AM that names no label\nthe share of the label gpu"},
		{"root.a.maximum-capacity=0", "can never start an AM, because its maximum"},
		{"root.a.max-parallel-apps=0", "can never start an AM"},
		{"root.a.user-limit-factor=0", "each user may have 0% of its 5000"},
		{"root.a.capacity=0 root.b.capacity=100", "CS.root.a.maximum-applications (not set): the queue takes no applications"},
		{"root.a.capacity=0 root.b.capacity=100 root.a.maximum-applications=5", "a multiple of a capacity of 0"},
		{"root.a.acl_submit_applications=ann", "set yarn.acl.enable to true"},
		{"root.a.acl_submit_applications=ann yarn.acl.enable=true", "everyone may submit all the same"},
		{"root.a.acl_administer_queue=&#10;~~ann&#10;", "write it on one line"},
		{"root.a.maximum-capacity=[memory=1]", "[memory=1] has no effect"},
		{"root.capacity=33", "the value 33 has no effect"},
		{"root.user-limit-factor=2", "only on a leaf"},
		{"root.a.reservable=true root.b.reservable=true", ":5: reservable is not honoured, in root.a, root.b"},
		{"root.ordering-policy=fair", "move it to the leaves"},
		{"workflow-priority-mappings=w:a:1", "not honoured: CS.workflow-priority-mappings"},
		{"root.a.maximum-capactiy=60", "did you mean CS.root.a.maximum-capacity?"},
		{"root.a.accessible-node-labels.gpu.capactiy=60", "did you mean CS.root.a.accessible-node-labels.gpu.capacity?"},
		{"a.maximum-am-resource-percent=1", "did you mean CS.root.a.maximum-am-resource-percent?"},
		{"maximum-aplications=60", "did you mean CS.maximum-applications?"},
		{"root.default.capacity=100 root.default.state=RUNNING", "the settings of root.default have no effect"},
		{"root.a.maximum-capacity=30", "below its guarantee of 50%"},
		{"maximum-am-resource-percent=10", "10% is 0.1"},
		{"root.state=STOPPED root.a.state=RUNNING", "one above it is STOPPED"},
		{"root.a.ordering-policy=fifo-for-pending-apps", "the queue uses fifo"},
		{"root.queues=a root.a.capacity=100 root.b.capacity=0 root.auto-queue-creation-v2.enabled=true global-queue-max-application=9", "queues that are created here are guaranteed nothing"},
	} {
		warnings, want := rmWith(t, queueSettingsOf(twoHalves+c[0])...).Warnings, strings.FieldsFunc(c[1], func(r rune) bool { return r == '\n' })
		if says(t, warnings, want...); len(warnings) != len(want) {
			t.Errorf("%s: %q", c[0], warnings)
		}
	}
}

// FuzzQueues checks that whatever is accepted is a tree that the scheduler can rely on.
func FuzzQueues(f *testing.F) {
	f.Add("root.queues=a,b root.a.capacity=1w root.b.queues=c root.b.c.capacity=100 root.b.maximum-capacity=5 queue-mappings=u:%user:b.%user")
	f.Add("root.queues=a,b root.a.capacity=33.37 root.b.capacity=66.67 maximum-am-resource-percent=2 root.x.y=1")
	f.Add(twoHalves + "root.a.auto-queue-creation-v2.enabled=true root.a.x.capacity=2w root.b.auto-create-child-queue.enabled=true")
	f.Add(twoQueues + mixedModes + "root.a.capacity=[memory=1Gi,vcores=2w] root.a.accessible-node-labels.gpu.capacity=5 root.user-settings.u.weight=2")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "json-file") {
			t.Skip("it would read a file")
		}
		site := Site{Conf: conf.New(), Capacity: conf.New()}
		for _, setting := range strings.Fields(text) {
			key, value, _ := strings.Cut(setting, "=")
			site.Capacity.Set(capacityPrefix+key, value)
		}
		if rm, err := site.ResourceManager(); err == nil {
			checkQueue(t, rm.Cluster.Root)
		}
	})
}

// checkQueue requires that no queue beneath root is promised more than its parent has.
func checkQueue(t *testing.T, root model.QueueConfig) {
	t.Helper()
	total, left := res.Of(1<<30, 1<<20), map[*queues.Queue]res.Vector{}
	queues.NewTree(&model.Config{Root: root}).Resolve("", total, func(q *queues.Queue, a queues.Allowance) {
		left[q] = a.Guaranteed.Plus(res.Vector{1, 1}) // for rounding
		room := left[q.Parent]
		if q.Parent != nil && !q.Parent.Config.ByWeight && !a.Guaranteed.FitsIn(&room) {
			t.Errorf("%s has %v of %v", q.Path, a.Guaranteed, room)
		}
		left[q.Parent] = room.Minus(a.Guaranteed)
		if math.IsNaN(a.Fraction) || a.Fraction < 0 || q.Config.MasterShare > 1 || q.Config.MaxApps.Most < 0 || q.Config.Name == "" {
			t.Errorf("%+v, %+v", q.Config, a)
		}
	})
}

func FuzzCapacity(f *testing.F) {
	f.Add("[memory=1.5Gi, vcores=20%, gpu=3w]")
	f.Add("12.5")
	f.Fuzz(func(t *testing.T, text string) {
		amounts, err := parseCapacity(text, res.Types{{Name: "gpu"}})
		for _, a := range amounts {
			if err == nil && (!(a.Value >= 0 && a.Value <= maxAmount) || a.Unit == model.OfParent && a.Value > 1) {
				t.Errorf("%+v", a)
			}
		}
	})
}

func FuzzJSONMappings(f *testing.F) {
	f.Add(`{"rules":[{"type":"group","matches":"dev","policy":"user","parentQueue":"a","create":false,"fallbackResult":"reject"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		rules, _ := parseJSONMappings(text)
		for _, rule := range rules {
			if (rule.Queue == "") != (rule.Do == model.Reject) || (rule.Name == "") != (rule.Match == model.MatchAll) {
				t.Errorf("%+v", rule)
			}
		}
	})
}

func FuzzPriorityACLs(f *testing.F) {
	f.Add("[user=ann,bob group=dev max_priority=5 default_priority=2] [user=* max_priority=1]")
	f.Fuzz(func(t *testing.T, text string) {
		acls, _ := parsePriorityACLs(text)
		for i, acl := range acls {
			if acl.Default > acl.Max || i > 0 && acls[i-1].Max > acl.Max {
				t.Errorf("%+v", acls)
			}
		}
	})
}
