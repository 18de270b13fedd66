package config

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/hadoop/sasl"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

var shorthand = strings.NewReplacer("RM.", rmPrefix, "CS.", capacityPrefix)

// siteWith loads a yarn-site.xml whose line n+1 holds the nth of the key=value settings.
func siteWith(t *testing.T, settings ...string) *Site {
	t.Helper()
	return siteAmong(t, nil, settings...)
}

// siteAmong is siteWith in a folder that holds other files too. All may be run.
func siteAmong(t *testing.T, files map[string]string, settings ...string) *Site {
	t.Helper()
	text := "<configuration>\n"
	for _, setting := range settings {
		key, value, _ := strings.Cut(shorthand.Replace(setting), "=")
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", key, value)
	}
	dir := folderWith(t, "yarn-site.xml", text+"</configuration>")
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	site, err := LoadSite(dir)
	if err != nil {
		t.Fatal(err)
	}
	return site
}

func folderWith(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func rmWith(t *testing.T, settings ...string) ResourceManager {
	t.Helper()
	rm, err := siteWith(t, settings...).ResourceManager()
	if err != nil {
		t.Fatal(err)
	}
	return rm
}

func says(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), shorthand.Replace(part)) {
			t.Errorf("%q is missing from: %v", part, got)
		}
	}
}

func TestDefaultsAreYARNs(t *testing.T) {
	rm, err := (&Site{Conf: conf.New()}).ResourceManager()
	if err != nil {
		t.Fatal(err)
	}
	machine, _ := os.Hostname()
	for port, l := range map[int]*Listener{8032: &rm.Client, 8030: &rm.Scheduler, 8031: &rm.Tracker, 8033: &rm.Admin, 8088: &rm.Web} {
		if l.Bind.String() != fmt.Sprint("0.0.0.0:", port) || l.Advertise.Host != machine || l.Advertise.Port != port {
			t.Errorf("port %d: %+v", port, l)
		}
		*l = Listener{}
	}
	rm.Cluster.Root, rm.Cluster.Placement, rm.Groups = model.QueueConfig{}, model.Placement{}, nil // each has tests of its own
	want := ResourceManager{
		RPC: RPC{Protection: []sasl.QOP{sasl.Auth}, MaxFrame: 128 << 20},
		Cluster: model.Config{
			Access:        model.Access{Admins: model.ACL{Everyone: true}, Daemon: rm.Cluster.Access.Daemon},
			Locality:      model.Locality{HostWait: time.Second, RackWait: time.Second},
			Packing:       model.Packing{Match: true, Wait: 5 * time.Second},
			Strain:        model.Strain{Load: 2, Pressure: 60},
			Preemption:    model.Preemption{Every: 3 * time.Second, Notice: 15 * time.Second, PerRound: 0.1},
			Increment:     res.Of(1024, 1),
			MinAllocation: res.Of(1024, 1), MaxAllocation: res.Of(8192, 4),
			MaxAttempts: 2, GlobalMaxAttempts: 2, MaxLiveApps: 10000, MaxEndedApps: 1000,
			MasterExpiry: 15 * time.Minute, NodeQuiet: 5 * time.Second, NodeExpiry: 10 * time.Minute, LaunchExpiry: 10 * time.Minute,
		},
		HeartbeatInterval: time.Second,
		KeyRollEvery:      [...]time.Duration{24 * time.Hour, 24 * time.Hour, 24 * time.Hour},
		MaxTags:           10, MaxTagLength: 100,
	}
	if diff := cmp.Diff(want, rm, cmp.AllowUnexported(Hosts{}), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	for setting, want := range map[string]string{
		"hadoop.security.authentication=kerberos":                      "set it to simple",
		"yarn.http.policy=HTTPS_ONLY":                                  "set it to HTTP_ONLY",
		"RM.ha.enabled=true":                                           "set it to false",
		"RM.scheduler.class=org.example.fifo.FifoScheduler":            "fair.FairScheduler",
		"RM.monitor.capacity.preemption.total_preemption_per_round=10": "10% is 0.1",
		"RM.monitor.capacity.preemption.max_wait_before_kill=-1":       "negative",
		"yarn.resource-types=a,b,c,d,e,f,g":                            "6 resource types",
		"yarn.resource-types=gpu,gpu":                                  "twice",
		"yarn.resource-types=a b":                                      "cannot name a resource",
		"yarn.resource-types.memory-mb.maximum-allocation=8GB":         "not an amount",
		"yarn.resource-types.memory-mb.maximum-allocation=512m":        "a thousandth",
		"RM.nodes.exclude-path=hdfs://nn/excluded":                     "not on this machine",
		"hadoop.user.group.static.mapping.overrides=a=x,b=y":           "semicolons",
		"hadoop.rpc.protection=privacy,secrecy":                        `"secrecy"`,
		"yarn.scheduler.minimum-allocation-mb=16384":                   "raise yarn.scheduler.maximum-allocation-mb",
		"yarn.scheduler.maximum-allocation-mb=512":                     "lower yarn.scheduler.minimum-allocation-mb",
		"yarn.scheduler.maximum-allocation-mb=8g":                      "not a whole number",
		"yarn.scheduler.minimum-allocation-vcores=0":                   "write 1 or more",
		"RM.nodemanagers.heartbeat-interval-ms=0":                      "too short",
		"yarn.nm.liveness-monitor.expiry-interval-ms=500":              "nodes would report every 1s",
		"RM.nm-tokens.master-key-rolling-interval-secs=1800":           "more than 3 times",
		"RM.am-rm-tokens.master-key-rolling-interval-secs=2700":        "more than 3 times",
		"yarn.am.liveness-monitor.expiry-interval-ms=9h":               "raise RM.am-rm-tokens",
		"RM.hostname=master:8032":                                      "without a scheme or port",
		"RM.hostname=${master}":                                        "${master} has no value",
		"RM.address=master:80320":                                      "HOST:PORT",
		"RM.address=8032":                                              "HOST:PORT",
		"RM.address=0.0.0.0:8088":                                      "a port of its own",
	} {
		_, err := siteWith(t, setting).ResourceManager()
		key, _, _ := strings.Cut(setting, "=")
		says(t, err, "yarn-site.xml:2: "+key+": ", want)
	}
}

func TestAllProblemsAreReportedAtOnce(t *testing.T) {
	_, err := siteWith(t, "RM.am.max-attempts=two", "CS.root.default.state=PAUSED").ResourceManager()
	says(t, err, "yarn-site.xml:2", "yarn-site.xml:3")
}

func TestSettingsAreHonoured(t *testing.T) {
	rm := rmWith(t, "RM.am.max-attempts=5", "hadoop.rpc.protection=Privacy, integrity",
		"RM.container-tokens.master-key-rolling-interval-secs=1801", "yarn.am.liveness-monitor.expiry-interval-ms=6s")
	if rm.Cluster.GlobalMaxAttempts != 5 || rm.Cluster.MasterExpiry != 6*time.Second || rm.KeyRollEvery[model.ContainerKey] != 1801*time.Second ||
		!cmp.Equal(rm.RPC.Protection, []sasl.QOP{sasl.Privacy, sasl.Integrity}) || len(rm.Warnings) > 0 {
		t.Errorf("%+v", rm)
	}
}

func TestWarnings(t *testing.T) {
	rm := rmWith(t, "yarn.resourcemanger.hostname=m", "yarn.scheduler.minimum_allocation_MB=1", "yarn.unheard-of=true",
		"RM.recovery.enabled=true", "yarn.nodemanager.local-dirs=/x", "hadoop.security.authorization=true")
	if len(rm.Warnings) != 5 {
		t.Errorf("%q", rm.Warnings)
	}
	says(t, rm.Warnings, "yarn-site.xml:2: yarn.resourcemanger.hostname is not honoured; did you mean RM.hostname?",
		"did you mean yarn.scheduler.minimum-allocation-mb?", "yarn-site.xml: not honoured: yarn.unheard-of",
		"yarn-site.xml:5: applications do not survive a restart of the ResourceManager. Not honoured: RM.recovery.enabled",
		"hadoop.security.authorization is not honoured")
}

func TestStockKeyIsNotTakenForAMisspelling(t *testing.T) {
	site := siteWith(t, "yarn.nodemanager.vmem-check-enabled=true")
	site.Conf.Bool("yarn.nodemanager.pmem-check-enabled", true)
	says(t, unhonoured(site.Conf, site.Conf.Unread(nmPrefix)), "not honoured: yarn.nodemanager.vmem-check-enabled")
}

func TestLoadSiteFindsItsFolder(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", "")
	t.Setenv("YARN_CONF_DIR", "")
	_, err := LoadSite("")
	says(t, err, "--conf", "HADOOP_CONF_DIR")
	_, err = LoadSite(filepath.Join(t.TempDir(), "gone"))
	says(t, err, "gone", "--conf")
	for _, name := range []string{"YARN_CONF_DIR", "HADOOP_CONF_DIR"} {
		t.Setenv(name, t.TempDir())
		if site, err := LoadSite(""); err != nil || site.Dir != os.Getenv(name) {
			t.Errorf("%s: %+v, %v", name, site, err)
		}
	}
}

func TestBrokenQueueFileStopsOnlyTheResourceManager(t *testing.T) {
	site, err := LoadSite(folderWith(t, "capacity-scheduler.xml", "<configuration>"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := site.Manager(); err != nil {
		t.Error(err)
	}
	_, err = site.ResourceManager()
	says(t, err, "capacity-scheduler.xml:1")
}

func TestAddressForms(t *testing.T) {
	for text, want := range map[string]string{
		"m:1": "m:1", "m": "m:8088", "http://m:1/": "m:1", "[::1]:1": "[::1]:1", "::1": "[::1]:8088",
		"${RM.hostname}:0": "shared:0", " ": "shared:8088",
	} {
		rm := rmWith(t, "RM.hostname=shared", "RM.bind-host=0.0.0.0", "RM.webapp.address="+text)
		if web := rm.Web; web.Advertise.String() != want || web.Bind.Host != "0.0.0.0" || web.Bind.Port != web.Advertise.Port {
			t.Errorf("%q: %+v, want %s", text, web, want)
		}
	}
}

func TestBindHostIsNeverAdvertised(t *testing.T) {
	if l := rmWith(t, "RM.bind-host=127.0.0.9").Client; l.Bind.Host != "127.0.0.9" || l.Advertise.Host == l.Bind.Host || l.Advertise.wildcard() {
		t.Errorf("%+v", l)
	}
}

func trackerWith(t *testing.T, settings ...string) Address {
	t.Helper()
	m, err := siteWith(t, settings...).Manager()
	if err != nil {
		t.Fatal(err)
	}
	return m.Tracker
}

func TestFirstFailureNamesTheKey(t *testing.T) {
	says(t, trackerWith(t).Dialable(), "RM.hostname (not set)", "0.0.0.0:8031")
	says(t, trackerWith(t, "RM.hostname=0.0.0.0").Dialable(), "yarn-site.xml:2: RM.hostname")
	says(t, trackerWith(t, "RM.hostname=m", "RM.resource-tracker.address=0.0.0.0:1").Dialable(), "yarn-site.xml:3: RM.resource-tracker.address")
	says(t, trackerWith(t, "RM.resource-tracker.address=m:0").Dialable(), "names no port")

	tracker := trackerWith(t, "RM.hostname=m")
	if err := tracker.Dialable(); err != nil {
		t.Error(err)
	}
	unknown := &net.OpError{Op: "dial", Err: &net.DNSError{Name: "m", Err: "no such host"}}
	says(t, tracker.Explain(unknown), "yarn-site.xml:2: RM.hostname: cannot resolve m", "/etc/hosts")
	says(t, tracker.explainListen(unknown), "yarn-site.xml:2: RM.hostname: cannot resolve m")
	says(t, tracker.explainListen(syscall.EADDRNOTAVAIL), "yarn-site.xml:2: RM.hostname", "bind-host")
	refused := tracker.Explain(syscall.ECONNREFUSED)
	says(t, refused, "yarn-site.xml:2: RM.hostname", "RM.resource-tracker.address", "cannot reach m:8031")
	if !errors.Is(refused, syscall.ECONNREFUSED) {
		t.Error("the cause was lost")
	}
}

func TestManagerWaitsForEver(t *testing.T) {
	if m, err := siteWith(t, "RM.connect.max-wait.ms=-1").Manager(); err != nil || m.ConnectWait != forever {
		t.Errorf("%v, %v", m.ConnectWait, err)
	}
}

func TestPortInUse(t *testing.T) {
	held, err := rmWith(t, "RM.address=127.0.0.1:0").Client.Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	_, err = rmWith(t, "RM.address="+held.Addr().String()).Client.Listen()
	says(t, err, "yarn-site.xml:2: RM.address: port", "is in use", "another port")
}

func FuzzSplitAddress(f *testing.F) {
	for _, seed := range []string{"m:1", "[::1]:80", "http://m/", "::"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, port, ok := splitAddress(text, 1)
		if !ok {
			return
		}
		if name2, port2, ok := splitAddress(Address{Host: name, Port: port}.String(), 2); !ok || name2 != name || port2 != port {
			t.Errorf("%q is %s %d, which reads back as %s %d", text, name, port, name2, port2)
		}
	})
}
