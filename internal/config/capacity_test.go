package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

// queueSettingsOf spells out settings that are written with spaces between them and no prefix.
func queueSettingsOf(text string) []string {
	settings := strings.Fields(text)
	for i := range settings {
		settings[i] = capacityPrefix + settings[i]
	}
	return settings
}

func TestQueueTree(t *testing.T) {
	rm := rmWith(t, queueSettingsOf(`
		resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
		maximum-applications=1000 maximum-am-resource-percent=0.2
		root.queues=a,b root.a.capacity=40 root.b.capacity=60
		root.a.maximum-capacity=50 root.a.state=stopped root.a.maximum-applications=7
		root.b.queues=x,y root.b.maximum-capacity=-1 root.b.x.capacity=1w root.b.y.capacity=3w
		root.b.y.ordering-policy=fair root.b.y.maximum-am-resource-percent=0.5`)...)
	want := []model.QueueConfig{
		{Name: "a", Guarantee: 0.4, Maximum: 0.5, Stopped: true, MasterShare: 0.2, MasterShareKey: masterShareKey, MaxApps: 7},
		{Name: "b", Guarantee: 0.6, Maximum: 1, Children: []model.QueueConfig{
			{Name: "x", Guarantee: 0.25, Maximum: 1, MasterShare: 0.2, MasterShareKey: masterShareKey, MaxApps: 150},
			{
				Name: "y", Guarantee: 0.75, Maximum: 1, MaxApps: 450, Order: model.Fair,
				MasterShare: 0.5, MasterShareKey: capacityPrefix + "root.b.y.maximum-am-resource-percent",
			},
		}},
	}
	if diff := cmp.Diff(want, rm.Cluster.Root.Children); diff != "" || !rm.Cluster.CountCPU || rm.Cluster.MaxLiveApps != 1000 || len(rm.Warnings) > 0 {
		t.Errorf("%s\n%+v", diff, rm)
	}
}

func TestGlobalQueueLimit(t *testing.T) {
	if got := rmWith(t, "CS.global-queue-max-application=30").Cluster.Root.Children[0].MaxApps; got != 30 {
		t.Errorf("got %d", got)
	}
}

func TestQueueRefusals(t *testing.T) {
	const two = "root.queues=a,b "
	deep, path := "", "root"
	for range maxQueueDepth + 1 {
		deep += fmt.Sprintf("%s.queues=q %[1]s.q.capacity=100 ", path)
		path += ".q"
	}
	many := "root.queues=q"
	for i := range maxQueues {
		many += fmt.Sprint(",", i)
	}
	for want, text := range map[string]string{
		":2: CS.root.queues: the capacities of the children of root total 90% (a 50, b 40)": two + "root.a.capacity=50 root.b.capacity=40",
		"total 0% (a 0, b 0)":                           two,
		":2: CS.root.default.capacity: the capacities":  "root.default.capacity=50",
		"mix percentages and weights (a 100, b 1w)":     two + "root.a.capacity=100 root.b.capacity=1w",
		":3: CS.root.a.capacity: [memory=1024] gives":   two + "root.a.capacity=[memory=1024]",
		`:3: CS.root.a.capacity: "50%" is not`:          two + "root.a.capacity=50%",
		`"-1w" is not a capacity`:                       two + "root.a.capacity=-1w",
		"maximum-capacity: [memory=1] gives":            "root.default.maximum-capacity=[memory=1]",
		"120 is not a percentage":                       "root.default.maximum-capacity=120",
		"write RUNNING or STOPPED":                      "root.default.state=DRAINING",
		"write fifo or fair":                            "root.default.ordering-policy=lifo",
		"-0.1 is negative":                              "maximum-am-resource-percent=-0.1",
		`resource-calculator: "Dominant" is not known;`: "resource-calculator=Dominant",
		"a is listed twice":                             "root.queues=a,a",
		`"a.b" cannot name a queue`:                     "root.queues=a.b",
		`"a，b" cannot name a queue`:                     "root.queues=a，b",
		"32 deep at most":                               deep,
		"20000 queues at most":                          many,
	} {
		_, err := siteWith(t, queueSettingsOf(text)...).ResourceManager()
		if says(t, err, want); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("one mistake gave several errors: %v", err)
		}
	}
}

func TestQueueWarnings(t *testing.T) {
	const two = "root.queues=a,b root.a.capacity=50 root.b.capacity=50 "
	for text, want := range map[string]string{
		"root.acl_submit_applications=* root.a.user-limit-factor=-1.0 root.capacity=100": "",

		"root.a.user-limit-factor=1 root.b.user-limit-factor=2": ":5: user-limit-factor is not honoured, in root.a, root.b",
		"root.a.acl_submit_applications=&#32;":                  "acl_submit_applications is not honoured, in root.a",
		"root.accessible-node-labels.gpu.capacity=100":          "accessible-node-labels.gpu.capacity is not honoured, in root",
		"root.ordering-policy=fair":                             "ordering-policy is not honoured, in root",
		"queue-mappings=u:x:a":                                  "not honoured: CS.queue-mappings",
		"root.a.maximum-capactiy=60":                            "did you mean CS.root.a.maximum-capacity?",
		"a.maximum-am-resource-percent=1":                       "did you mean CS.root.a.maximum-am-resource-percent?",
		"maximum-aplications=60":                                "did you mean CS.maximum-applications?",
		"root.default.capacity=100 root.default.state=RUNNING":  "the settings of root.default have no effect",
		"root.a.maximum-capacity=30":                            "below its guarantee of 50%",
		"maximum-am-resource-percent=10":                        "10% is 0.1",
		"root.a.capacity=0 root.b.capacity=100":                 "CS.root.a.maximum-applications (not set): the queue takes no applications",
		"root.state=STOPPED root.a.state=RUNNING":               "one above it is STOPPED",
		"root.a.ordering-policy=fifo-for-pending-apps":          "the queue uses fifo",
	} {
		warnings := rmWith(t, queueSettingsOf(two+text)...).Warnings
		if says(t, warnings, want); len(warnings) != min(1, len(want)) {
			t.Errorf("%s: %q", text, warnings)
		}
	}
}

// FuzzQueues checks that whatever is accepted is a tree that the scheduler can rely on.
func FuzzQueues(f *testing.F) {
	f.Add("root.queues=a,b root.a.capacity=1w root.b.queues=c root.b.c.capacity=100 root.b.maximum-capacity=5")
	f.Add("root.queues=a,b root.a.capacity=33.37 root.b.capacity=66.67 maximum-am-resource-percent=2 root.x.y=1")
	f.Fuzz(func(t *testing.T, text string) {
		site := Site{Conf: conf.New(), Capacity: conf.New()}
		for _, setting := range queueSettingsOf(text) {
			key, value, _ := strings.Cut(setting, "=")
			site.Capacity.Set(key, value)
		}
		if rm, err := site.ResourceManager(); err == nil {
			checkQueue(t, rm.Cluster.Root)
		}
	})
}

func checkQueue(t *testing.T, q model.QueueConfig) {
	t.Helper()
	total := 0.0
	for _, child := range q.Children {
		total += child.Guarantee
		checkQueue(t, child)
	}
	for _, fraction := range []float64{q.Guarantee, q.Maximum, q.MasterShare, total * (1 - 1e-9)} {
		if !(fraction >= 0 && fraction <= 1) || q.MaxApps < 0 || q.Name == "" {
			t.Errorf("%+v", q)
		}
	}
}
