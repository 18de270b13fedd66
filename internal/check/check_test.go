package check

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/internal/res"
	"bobbin/internal/testenv"
)

const capacityFile, fairFile, siteFile = "capacity-scheduler.xml", "fair-scheduler.xml", "yarn-site.xml"

// folder holds pairs of name and text.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func properties(settings ...string) string {
	text := "<configuration>\n"
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if strings.HasPrefix(key, "root.") {
			key = "yarn.scheduler.capacity." + key
		}
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", key, value)
	}
	return text + "</configuration>"
}

func allocations(elements string) string { return "<allocations>" + elements + "</allocations>" }

func says(t *testing.T, r Report, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text(), part) {
			t.Errorf("%q is missing from:\n%s", part, r.Text())
		}
	}
}

type printed struct {
	Queues []struct {
		Path                string
		Guaranteed, Maximum float64
	}
	Problems []string
}

func decode(t *testing.T, r Report) (p printed) {
	t.Helper()
	if err := json.Unmarshal(r.JSON(), &p); err != nil || p.Queues == nil || p.Problems == nil {
		t.Fatalf("%v in %s", err, r.JSON())
	}
	return p
}

func TestTree(t *testing.T) {
	got := Run(folder(t, fairFile, allocations(`<queue name="批处理"><weight>3</weight><queue name="etl"><maxRunningApps>2</maxRunningApps></queue></queue>
		<queue name="web"><maxResources>50%</maxResources></queue>`)), res.Of(100<<10, 40)).Text()
	const want = `Fair Scheduler queues, in a cluster of 100 GiB, 40 vcores

QUEUE     FAIR SHARE                      MAXIMUM                      NOTES
root      100%        100 GiB, 40 vcores  100%     100 GiB, 40 vcores
  批处理  75%         75 GiB, 30 vcores   100%     100 GiB, 40 vcores  weight 3
    etl   75%         75 GiB, 30 vcores   100%     100 GiB, 40 vcores  weight 1, runs 2 applications
  web     25%         25 GiB, 10 vcores   50%      50 GiB, 20 vcores   weight 1

bobbin would start: 0 warnings.
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestSharesWithAndWithoutASize(t *testing.T) {
	for _, c := range []struct {
		a, b                string
		memory              int64
		guaranteed, maximum float64
	}{
		{"25", "75", 0, 0.25, 1},
		{"1w", "4w", 0, 0.2, 1},
		{"[memory=6000,vcores=1]", "[memory=4000,vcores=1]", 0, 0.6, 1},
		{"[memory=6000,vcores=1]", "[memory=4000,vcores=1]", 60000, 0.1, 1},
	} {
		r := Run(folder(t, capacityFile, properties("root.queues=a,b", "root.a.capacity="+c.a, "root.b.capacity="+c.b)), res.Of(c.memory, 0))
		p := decode(t, r)
		if a := p.Queues[1]; a.Path != "root.a" || a.Guaranteed != c.guaranteed || a.Maximum != c.maximum {
			t.Errorf("%+v: %+v", c, a)
		}
		if assumed := strings.Contains(fmt.Sprint(p.Problems), "--cluster"); assumed != (c.memory == 0 && c.a[0] == '[') {
			t.Errorf("%+v: %q", c, p.Problems)
		}
	}
}

func TestTraps(t *testing.T) {
	fair := func(elements string) []string { return []string{fairFile, allocations(elements)} }
	capacity := func(settings ...string) []string {
		return []string{capacityFile, properties(append(settings, "root.queues=a,b", "root.a.capacity=1", "root.b.capacity=99")...)}
	}
	for want, files := range map[string][]string{
		"CPU is not counted":                           capacity(),
		"names no queue":                               capacity(),
		"the share of the label gpu is 0":              capacity("root.a.accessible-node-labels=gpu"),
		"root.a can never start an application master": capacity("root.a.maximum-capacity=1"),
		"root.b runs one application at a time":        capacity("root.b.maximum-am-resource-percent=0.01"),
		"unless yarn.node-labels.enabled is true": append(capacity("root.accessible-node-labels.gpu.capacity=100", "root.a.accessible-node-labels.gpu.capacity=100"),
			siteFile, properties()),
		"Raise maxResources of queue root.a. Likewise root.a.y": fair(`<queue name="a"><maxResources>9000 mb, 0 vcores</maxResources><queue name="x"/><queue name="y"/></queue>`),
		"never a worker beside it":                              fair(`<queue name="a"><maxResources>9000 mb, 1 vcores</maxResources></queue>`),
		"it may run 0 applications":                             fair(`<queue name="a"><maxRunningApps>0</maxRunningApps></queue>`),
		"Raise maxContainerAllocation":                          fair(`<queue name="a"><maxContainerAllocation>512 mb, 1 vcores</maxContainerAllocation></queue>`),
		"because root admits everyone":                          fair(`<queue name="a"><aclSubmitApps>ann</aclSubmitApps></queue>`),
		"not all can be met": fair(`<queue name="a"><minResources>memory-mb=60000</minResources></queue>
			<queue name="b"><minResources>memory-mb=60000</minResources></queue>`),
		"did you mean fair-scheduler.xml?": {"Fair_Scheduler.xml", ""},
		"so everything has its default":    {},
	} {
		r := Run(folder(t, files...), res.Of(64<<10, 64))
		says(t, r, want, "bobbin would start")
	}
}

func TestNamesWhatIsLost(t *testing.T) {
	r := Run(folder(t, siteFile, properties(
		"yarn.resourcemanager.reservation-system.enable=true", "yarn.webapp.api-service.enable=true",
		"spark.shuffle.push.server.mergedShuffleFileManagerImpl=org.apache.spark.network.shuffle.RemoteBlockPushResolver",
		"yarn.resourcemanager.aux-services=com.vendor.yarn.Volumes", "yarn.nodemanger.local-dirs=/d", "yanr.resourcemanager.hostname=m",
		"yarn.nodemanager.unheard-of=1", "yarn.nodemanager.resource.memory-mb=4096", "yarn.resourcemanager.am.max-attempts=3",
	)), res.Vector{})
	says(t, r, "yarn-site.xml:2: there is no reservation system", "YARN Services, and Hive LLAP", "no push-based shuffle", "plug-in com.vendor.yarn.Volumes",
		"did you mean yarn.nodemanager.local-dirs?", "did you mean yarn.resourcemanager.hostname?", "not honoured: yarn.nodemanager.unheard-of\n")
	if text := r.Text(); strings.Contains(text, "resource.memory-mb") || strings.Contains(text, "max-attempts") {
		t.Errorf("an honoured key is named in:\n%s", text)
	}
}

func TestErrorsOfBothDaemons(t *testing.T) {
	r := Run(folder(t, siteFile, properties("yarn.resourcemanager.ha.enabled=true", "yarn.nodemanager.resource.memory-mb=4g")), res.Vector{})
	says(t, r, "yarn-site.xml:2", "yarn-site.xml:3", "default", "would not start: 2 errors")
	p := decode(t, Run(folder(t, fairFile, "<allocations>"), res.Vector{}))
	if len(p.Queues) != 0 || !strings.HasPrefix(p.Problems[0], "error: ") {
		t.Errorf("%+v", p)
	}
}

func TestNothingIsRun(t *testing.T) {
	dir := folder(t, "racks", "#!/bin/sh\ntouch \"$0.ran\"", siteFile, properties("net.topology.script.file.name=racks"))
	says(t, Run(dir, res.Vector{}), "bobbin would start")
	if _, err := os.Stat(filepath.Join(dir, "racks.ran")); err == nil {
		t.Error("the topology script was run")
	}
}

func TestSamples(t *testing.T) {
	for kind, name := range map[string]string{"capacity": capacityFile, "fair": fairFile, "yarn-site": siteFile} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "configs", kind), "*.xml"))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, size := range []res.Vector{{}, res.Of(10240000, 3200)} {
				r := Run(folder(t, name, string(text)), size)
				for _, q := range decode(t, r).Queues {
					if math.Min(q.Guaranteed, q.Maximum) < 0 || math.Max(q.Guaranteed, q.Maximum) > 1 {
						t.Errorf("%s: %+v", path, q)
					}
				}
				if kind == "capacity" && strings.HasPrefix(filepath.Base(path), "12-") { // a vendor's old default
					says(t, r, capacityFile+":", "root.accessible-node-labels.default.capacity", "-1")
				}
			}
		}
	}
}
