package config

import (
	"context"
	"net/netip"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
)

func rmAmong(t *testing.T, files map[string]string, settings ...string) ResourceManager {
	t.Helper()
	rm, err := siteAmong(t, files, settings...).ResourceManager()
	if err != nil {
		t.Fatal(err)
	}
	return rm
}

func TestRacksFromAScript(t *testing.T) {
	const script = "#!/bin/sh\necho $1 >>\"$0.log\"\ncase $1 in 127.0.0.1) echo /a/b;; 127.0.0.2) echo r2;; 127.0.0.3) echo two words;; 127.0.0.4) exec sleep 60;; *) exit 1;; esac\n"
	topology := rmAmong(t, map[string]string{"racks": script}, "net.topology.script.file.name=racks").Topology
	for range 2 {
		for host, want := range map[string]string{"127.0.0.1": "/a/b", "127.0.0.2": "/r2", "127.0.0.3": DefaultRack, "127.0.0.5": DefaultRack, "--help": DefaultRack} {
			same(t, host, topology.Rack(t.Context(), host), want)
		}
	}
	calls, _ := os.ReadFile(topology.script + ".log")
	if strings.Count(string(calls), "127.0.0.1") != 1 || strings.Contains(string(calls), "help") {
		t.Errorf("the script was given %q", calls)
	}
	topology.racks.timeout = 10 * time.Millisecond
	same(t, "a script that hangs", topology.Rack(t.Context(), "127.0.0.4"), DefaultRack)
	same(t, "no topology", rmWith(t).Topology.Rack(t.Context(), "127.0.0.1"), DefaultRack)
}

func TestRacksFromATable(t *testing.T) {
	rm := rmAmong(t, map[string]string{"racks": "\uFEFF# racks\r\nN1.example.com\t/r1\r\n127.0.0.2 r2 # ours\r\nalone\r\n"}, "net.topology.table.file.name=racks")
	for host, want := range map[string]string{"n1.EXAMPLE.com": "/r1", "127.0.0.2": "/r2", "127.0.0.3": DefaultRack} {
		same(t, host, rm.Topology.Rack(t.Context(), host), want)
	}
	says(t, rm.Warnings, `racks:4: "alone" is ignored`)
	says(t, rmWith(t, "net.topology.script.file.name=gone").Warnings, "gone does not exist")
}

func TestHosts(t *testing.T) {
	rm := rmAmong(t, map[string]string{
		"in":      "n1 N2 # n4\n\n10.0.0.3\nn5:8041",
		"out.xml": "<hosts><host><name>n2, 10.0.0.9</name><timeout>5</timeout></host></hosts>",
	}, "RM.nodes.include-path=in", "RM.nodes.exclude-path=out.xml")
	for node, want := range map[string]bool{"n1 10.0.0.1": true, "n1 10.0.0.9": false, "n2 10.0.0.2": false, "n3 ::ffff:10.0.0.3": true, "n4 10.0.0.4": false} {
		host, ip, _ := strings.Cut(node, " ")
		same(t, node, rm.Hosts.Admits(host, netip.MustParseAddr(ip)), want)
	}
	says(t, rm.Warnings, `in:4: "n5:8041" matches no node`, "out.xml:1: <timeout> is not honoured")

	rm = rmWith(t, "RM.nodes.include-path=gone")
	says(t, rm.Warnings, "any node may join")
	says(t, rm.Hosts.Err(), "yarn-site.xml:2", "gone does not exist")
	same(t, "a missing list", rm.Hosts.Admits("n", netip.Addr{}), true)
}

func TestGroups(t *testing.T) {
	groups := rmWith(t, "hadoop.user.group.static.mapping.overrides=ann=etl, ops; root=;").Groups
	for name, want := range map[string][]string{"ann": {"etl", "ops"}, "root": nil, "0": nil, "--version": nil, "no-such-user-here": nil} {
		same(t, name, groups.Of(t.Context(), name), want)
	}
	self, err := user.Current()
	if err != nil || !strings.ContainsFunc(self.Username, unicode.IsLetter) {
		t.Skip("this user has no name")
	}
	primary, err := user.LookupGroupId(self.Gid)
	if got := rmWith(t).Groups.Of(t.Context(), self.Username); err == nil && (len(got) == 0 || got[0] != primary.Name) {
		t.Errorf("%q does not begin with %s", got, primary.Name)
	}
}

func TestLookupsAreSharedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLookups[int32](time.Minute)
		var searches atomic.Int32
		find := func(ctx context.Context) (int32, time.Duration) {
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
			return searches.Add(1), time.Hour
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		var callers sync.WaitGroup
		callers.Go(func() { same(t, "the caller who gave up", l.get(impatient, "k", find), int32(0)) })
		synctest.Wait()
		for range 20 {
			callers.Go(func() { same(t, "the others", l.get(t.Context(), "k", find), int32(2)) })
		}
		callers.Wait()
		time.Sleep(time.Hour)
		same(t, "later", l.get(t.Context(), "k", find), int32(3))
	})
}

func FuzzHostFiles(f *testing.F) {
	f.Add("n1 /r1 # c\n[::1]")
	f.Add("<hosts><host><name>a,b</name></host></hosts>")
	path := filepath.Join(f.TempDir(), "hosts")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "href") { // it could name any file
			t.Skip()
		}
		table, _ := parseRackTable(path, text)
		for host, rack := range table {
			if !strings.HasPrefix(rack, "/") {
				t.Errorf("%s is in %q", host, rack)
			}
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := readHostList(path); err != nil {
			says(t, err, path+":")
		}
	})
}
