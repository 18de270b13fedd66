package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

const useFair = schedulerKey + "=" + fairClass

// fairSite holds the elements on line 2 of its allocation file.
func fairSite(t *testing.T, elements string, settings ...string) *Site {
	t.Helper()
	return siteAmong(t, map[string]string{defaultFairFile: "<allocations>\n" + elements + "\n</allocations>"}, append(settings, useFair)...)
}

func fairWith(t *testing.T, elements string, settings ...string) (*queues.Tree, ResourceManager) {
	t.Helper()
	rm, err := fairSite(t, elements, settings...).ResourceManager()
	if err != nil {
		t.Fatal(err)
	}
	return queues.NewTree(&rm.Cluster), rm
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: %s", what, diff)
	}
}

func TestFairQueuesInherit(t *testing.T) {
	tree, rm := fairWith(t, `
		<queue name="team">
			<maxChildResources>2048 mb, 2 vcores</maxChildResources> <maxContainerAllocation>4096 mb, 99 vcores</maxContainerAllocation>
			<allowPreemptionFrom>false</allowPreemptionFrom> <fairSharePreemptionTimeout>7</fairSharePreemptionTimeout>
			<pool name=" etl "> <weight>2.5</weight> <schedulingPolicy>FIFO</schedulingPolicy> <maxAMShare>-1f</maxAMShare>
				<aclSubmitApps> ops</aclSubmitApps> <maxRunningApps>3</maxRunningApps> </pool>
		</queue>
		<queue name="other"><fairSharePreemptionThreshold>0</fairSharePreemptionThreshold></queue>
		<user name="ann"><maxRunningApps>9</maxRunningApps></user> <userMaxAppsDefault>4</userMaxAppsDefault>
		<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
		<defaultMinSharePreemptionTimeout>5</defaultMinSharePreemptionTimeout> <fairSharePreemptionTimeout>60</fairSharePreemptionTimeout>`,
		fairPrefix+"preemption=true")
	same(t, "etl", *tree.Find("team.etl").Config, model.QueueConfig{
		Name: "etl", Shares: map[string]model.Share{"": {Guarantee: model.Each(model.Weight, 2.5)}},
		Order: model.FIFO, ByWeight: true, ByMemory: true, MasterShare: -1, MasterShareKey: "maxAMShare of queue root.team.etl",
		MaxRunning: model.AtMost(3), MaxAllocation: res.Of(4096, 4), ACLs: model.QueueACLs{Submit: model.ACL{Groups: []string{"ops"}}},
		Preemption: model.QueuePreemption{Exempt: true, ExemptWithin: true, MinimumWait: 5 * time.Second, FairWait: 7 * time.Second, Threshold: 0.5},
	})
	made, err := tree.Ensure("team.deep.down")
	if err != nil {
		t.Fatal(err)
	}
	if c := made.Config; c.ByMemory || c.Order != model.Fair || !c.Preemption.Exempt || c.MasterShare != 0.5 || c.Shares[""].Maximum[res.Memory].Value != 2048 {
		t.Errorf("a created queue: %+v", c)
	}
	same(t, "waits", []time.Duration{tree.Root.Config.Preemption.FairWait, tree.Find("other").Config.Preemption.FairWait}, []time.Duration{time.Minute, never})
	same(t, "users", rm.Cluster.UserMaxRunning, model.PerUser{Default: model.AtMost(4), ByUser: map[string]model.Limit{"ann": model.AtMost(9)}})
	if !rm.Cluster.CountCPU || filepath.Base(rm.QueueFile) != defaultFairFile || len(rm.Warnings) > 0 {
		t.Errorf("%+v", rm)
	}
}

func TestFairSiteKeys(t *testing.T) {
	_, rm := fairWith(t, "", fairPrefix+"preemption=true", fairPrefix+"waitTimeBeforeKill=2000", fairPrefix+"preemption.cluster-utilization-threshold=0.5",
		"yarn.scheduler.increment-allocation-mb=128", "yarn.scheduler.minimum-allocation-mb=0", "yarn.scheduler.minimum-allocation-vcores=0",
		fairPrefix+"locality.threshold.node=0.5", fairPrefix+"locality-delay-rack-ms=4000", fairPrefix+"assignmultiple=true", "CS.root.queues=a")
	c := rm.Cluster
	same(t, "preemption", c.Preemption, model.Preemption{Between: true, Within: true, Every: time.Second / 2, Notice: 2 * time.Second, PerRound: 1, AboveUse: 0.5})
	same(t, "sizes", []res.Vector{c.MinAllocation, c.Increment}, []res.Vector{res.Of(1, 0), res.Of(128, 1)})
	same(t, "locality", c.Locality, model.Locality{HostWait: time.Second / 2, RackWait: 4 * time.Second})
	says(t, rm.Warnings, "not at heartbeats. Not honoured: yarn.scheduler.fair.assignmultiple", "the Fair Scheduler is in use. Not honoured: CS.root.queues",
		"nothing is preempted without a timeout")
}

func TestFairAmounts(t *testing.T) {
	fixed := func(n float64) model.Amount { return model.Amount{Unit: model.Absolute, Value: n} }
	part := func(f float64) model.Amount { return model.Amount{Unit: model.OfCluster, Value: f} }
	for text, want := range map[string]model.Amounts{
		"4096 mb, 2 vcores":              {fixed(4096), fixed(2000)},
		"\n 2VCores,4096.7MB ":           {fixed(4096), fixed(2000)},
		"4096 mb 2 vcores":               {fixed(4096), fixed(2000)},
		"vcores=2, memory-mb = 4Gi":      {fixed(4096), fixed(2000)},
		"gpu=3":                          {2: fixed(3)},
		"50.0%":                          {part(0.5), part(0.5), part(0.5)},
		"25% cpu, 50 % Memory":           {part(0.5), part(0.25)},
		"memory-mb=50%, vcores=25.0%":    {part(0.5), part(0.25)},
		"gpu=100%, memory-mb=5000000000": {0: fixed(5e9), 2: part(1)},
	} {
		got, err := parseFairAmounts(text, res.Types{{Name: "gpu"}})
		if err != nil || got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "987", "4096 mb", "4 gb, 2 vcores", "1 mb, 2 mb", "-1 mb, 2 vcores", "1,024 mb, 2 vcores", "101%", "5%, 6%", "fpga=1", "vcores=1,vcores=2", "vcores=1, 2"} {
		if got, err := parseFairAmounts(text, nil); err == nil {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func TestFairPlacement(t *testing.T) {
	const declared = `<queue name="etl"/><queue name="users" type="parent"/><queue name="ops" type="parent"/><queue name="dba"/>`
	for _, c := range []struct{ rules, setting, asks, want string }{
		{"", "", "default", "root.j_dot_doe"},
		{"", "", "new.one", "root.new.one"},
		{"", "user-as-default-queue=false", "default", "root.default"},
		{"", "allow-undeclared-pools=false", "new", "root.default"},
		{"", "allow-undeclared-pools=false", "etl", "root.etl"},
		{`<rule name="specified" create="false"/><rule name="reject"/>`, "", "new", "rejected by rule 2 (reject)"},
		{`<rule name="primaryGroup"/>`, "", "etl", "root.staff"},
		{`<rule name="primaryGroup" create="False"/><rule name="secondaryGroupExistingQueue"/><rule name="default"/>`, "", "", "root.dba"},
		{`<rule name="nestedUserQueue"><rule name="default" queue="users"/></rule>`, "", "", "root.users.j_dot_doe"},
		{`<rule name="nestedUserQueue"><rule name="primaryGroup"/></rule>`, "", "", "root.staff.j_dot_doe"},
		{`<rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule><rule name="default" queue="etl"/>`, "", "", "root.etl"},
		{`<rule name="user"><rule name="specified" create="false"/></rule><rule name="reject"/>`, "", "ops", "root.ops.j_dot_doe"},
	} {
		elements, settings := declared, []string{}
		if c.rules != "" {
			elements += "<queuePlacementPolicy>" + c.rules + "</queuePlacementPolicy>"
		}
		if c.setting != "" {
			settings = append(settings, fairPrefix+c.setting)
		}
		tree, rm := fairWith(t, elements, settings...)
		q, err := tree.Place(&model.Submission{AppInfo: model.AppInfo{User: "j.doe"}, Groups: []string{"staff", "none", "dba"}, Queue: c.asks})
		if (err == nil && q.Path != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) || len(rm.Warnings) > 0 {
			t.Errorf("%+v: %+v, %v, %q", c, q, err, rm.Warnings)
		}
	}
}

func TestFairRefusals(t *testing.T) {
	in := func(element string) string { return `<queue name="a">` + element + `</queue>` }
	rules := func(rules string) string { return "<queuePlacementPolicy>" + rules + "</queuePlacementPolicy>" }
	var crowd strings.Builder
	for i := range model.MaxQueues {
		fmt.Fprintf(&crowd, `<queue name="q%d"/>`, i)
	}
	for elements, want := range map[string]string{
		`<queue/>`:                              "no name",
		`<queue name="a.b"/>`:                   "without dots",
		`<queue name="root"/><queue name="a"/>`: "beside it",
		`<user/>`:                               "names no user",
		`<queue name="a">`:                      "",
		in("<weight>heavy</weight>"):            "not a number",
		in("<weight>-1</weight>"):               "out of range",
		in("<weight>0,5</weight>"):              "a point for decimals",
		in("<maxRunningApps/>"):                 "not a whole number",
		in("<maxAMShare>-0.5</maxAMShare>"):     "-1 for no limit",
		in("<maxResources>4g</maxResources>"):   "4096 mb, 2 vcores",
		in("<schedulingPolicy>com.example.Mine</schedulingPolicy>"):                "fair, drf or fifo",
		in("<allowPreemptionFrom>no</allowPreemptionFrom>"):                        "true or false",
		in("<maxContainerAllocation>5%</maxContainerAllocation>"):                  "cannot be a percentage",
		rules(`<rule name="primaryGrup"/>`):                                        "did you mean primaryGroup?",
		rules(`<rule name="nestedUserQueue"/>`):                                    "needs a rule",
		rules(`<rule name="default"><rule name="user"/></rule>`):                   "no rule can be nested",
		rules(`<rule name="user"><rule name="reject"/></rule>`):                    "cannot give the parent",
		rules(`<rule name="default" queue="a..b"/>`):                               "not a queue's path",
		`<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="gone.xml"/>`: "does not exist",
		strings.Repeat(`<queue name="a">`, 33) + strings.Repeat(`</queue>`, 33):    "32 deep",
		crowd.String(): "20000 queues",
	} {
		_, err := fairSite(t, elements).ResourceManager()
		if err == nil {
			t.Fatalf("%.100s was accepted", elements)
		}
		says(t, err, defaultFairFile+":", want)
		allLocated(t, err)
	}
}

func TestFairWarnings(t *testing.T) {
	for elements, want := range map[string]string{
		`<queue name="a"><wieght>2</wieght></queue>`:                 "did you mean <weight>?",
		`<queue name="a"><MaxRunningApps>2</MaxRunningApps></queue>`: "did you mean <maxRunningApps>?",
		`<weight>2</weight>`:                                           "move it inside a <queue>",
		`<queue name="a"><queuePlacementPolicy/></queue>`:              "directly inside <allocations>",
		`<pool name="a"><minMaps>2</minMaps></pool>`:                   "write <minResources>",
		`<queue name="a"><reservation/></queue>`:                       "no reservation system",
		`<queue name="a" weight="2"/>`:                                 "attribute weight",
		`<queue name="a"/><queue name="a"/>`:                           "declared twice",
		`<queue name="a"><weight>1</weight><weight>2</weight></queue>`: "replaces the one",
		`<queue name="a"><maxAMShare>40</maxAMShare></queue>`:          "10% is 0.1",
		`<queue name="a"><minResources>9 mb,1 vcores</minResources><maxResources>1 mb,1 vcores</maxResources></queue>`: "raised to match",
		`<queuePlacementPolicy/>`:                                                "the default rules hold",
		`<queueMaxResourcesDefault>5%</queueMaxResourcesDefault>`:                "the whole cluster is held",
		`<queueMaxAppsDefault>5</queueMaxAppsDefault>`:                           "the whole cluster runs 5",
		`<defaultMinSharePreemptionTimeout>5</defaultMinSharePreemptionTimeout>`: "unless yarn.scheduler.fair.preemption is true",
		`<queuePlacementPolicy><rule name="specified"/></queuePlacementPolicy>`:  "no rule places",
	} {
		_, rm := fairWith(t, elements)
		if says(t, rm.Warnings, defaultFairFile+":", want); len(rm.Warnings) != 1 {
			t.Errorf("%s: %q", elements, rm.Warnings)
		}
	}
}

func TestFairFileReadsAlikeHoweverItIsSaved(t *testing.T) {
	const queue = "<queue name=\"é\">\n<weight> 3 </weight>\n</queue>"
	const plain = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<allocations>" + queue + "</allocations>"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	const including = `<allocations xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="part.xml"/><xi:include href="gone.xml"><xi:fallback/></xi:include></allocations>`
	for _, text := range []string{plain, "\uFEFF" + plain, "\n " + strings.ReplaceAll(plain, "\n", "\r\n"), wide, including} {
		rm, err := siteAmong(t, map[string]string{defaultFairFile: text, "part.xml": queue}, useFair).ResourceManager()
		if err != nil || len(rm.Warnings) > 0 {
			t.Fatalf("%q: %v, %q", text, err, rm.Warnings)
		}
		if q := rm.Cluster.Root.Children[0]; q.Name != "é" || q.Shares[""].Guarantee[0].Value != 3 {
			t.Errorf("%q: %+v", text, q)
		}
	}
}

func TestWhichFileHoldsTheQueues(t *testing.T) {
	files := map[string]string{defaultFairFile: `<allocations><queue name="a"/></allocations>`}
	alone := siteAmong(t, files)
	if cluster, _, err := alone.Policy(); err != nil || cluster.Dialect != model.FairFile {
		t.Errorf("the only scheduler file was not read: %v", err)
	}
	rm, _ := alone.ResourceManager()
	same(t, "the daemon's scheduler", rm.Cluster.Dialect, model.CapacityFile)
	says(t, rm.Warnings, "does not read fair-scheduler.xml unless")

	files[capacityFile] = "<broken"
	rm, err := siteAmong(t, files, useFair, fairPrefix+"allocation.file=/elsewhere/fair-scheduler.xml").ResourceManager()
	if err != nil || len(rm.Cluster.Root.Children) != 1 {
		t.Errorf("a copied folder: %v", err)
	}
	says(t, rm.Warnings, "/elsewhere/fair-scheduler.xml does not exist, so")

	_, err = siteWith(t, fairPrefix+"allocation.file=pools.xml", useFair).ResourceManager()
	says(t, err, "yarn-site.xml:2", "pools.xml does not exist")
	says(t, rmWith(t, useFair).Warnings, "no queue is declared")
	_, err = siteAmong(t, map[string]string{defaultFairFile: "<configuration/>"}, useFair).ResourceManager()
	says(t, err, "must hold one <allocations>")
}

func FuzzFairFile(f *testing.F) {
	f.Add(`<allocations><queue name="root"><queue name="a" type="parent"><minResources>9 mb,1 vcores</minResources><weight>0</weight></queue></queue></allocations>`)
	f.Add(`<allocations><queueMaxResourcesDefault>5%</queueMaxResourcesDefault><pool name="a"><minResources>6%</minResources></pool><user name="u"/></allocations>`)
	f.Add(`<allocations><queuePlacementPolicy><rule name="user"><rule name="default" queue="a"/></rule></queuePlacementPolicy></allocations>`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "href") { // it could name any file
			t.Skip()
		}
		if err := os.WriteFile(filepath.Join(dir, defaultFairFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		site, _ := LoadSite(dir)
		cluster, _, err := site.Policy()
		if err != nil {
			says(t, err, defaultFairFile+":")
			return
		}
		tree, total := queues.NewTree(&cluster), res.Of(1<<20, 100)
		_, _ = tree.Place(&model.Submission{AppInfo: model.AppInfo{User: "u"}, Groups: []string{"g"}})
		tree.Resolve("", total, func(q *queues.Queue, a queues.Allowance) {
			if !(a.Fraction >= 0 && a.Fraction <= 1.001) || !a.Maximum.FitsIn(&total) {
				t.Errorf("%s: %+v", q.Path, a)
			}
		})
	})
}

func FuzzFairAmounts(f *testing.F) {
	for _, seed := range []string{"1 mb, 2 vcores", "5% cpu 6% memory", "disk=1.5Ti,vcores=50%", "7%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amounts, err := parseFairAmounts(text, res.Types{{Name: "disk", Unit: "G"}})
		for _, a := range amounts {
			if err == nil && (!(a.Value >= 0 && a.Value <= maxAmount) || (a.Unit == model.OfCluster && a.Value > 1)) {
				t.Errorf("%q: %v", text, amounts)
			}
		}
	})
}
