package bench

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"bobbin/internal/config"
)

func TestOnlyLoopbackIsAccepted(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1": true, "127.3.2.1": true, "::1": true, "localhost": true,
		"0.0.0.0": false, "192.0.2.7": false, "master.example.com": false, "localhost.example.com": false,
	} {
		if err := onLoopback(config.Address{Host: host}); (err == nil) != want {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

func TestOptionsOutOfRangeAreNamed(t *testing.T) {
	for flag, spoil := range map[string]func(*Options){
		"--nodes":       func(o *Options) { o.Nodes = 0 },
		"--node-memory": func(o *Options) { o.NodeMemoryMiB = 2048 },
		"--node-cpu":    func(o *Options) { o.NodeCores = 1 << 20 },
		"--apps":        func(o *Options) { o.Apps = -1 },
		"--rate":        func(o *Options) { o.Rate = -5 },
		"--window":      func(o *Options) { o.Window = 0 },
	} {
		o := Defaults()
		spoil(&o)
		wantError(t, o.Check(), flag)
	}
	_, err := ParseServer("yarn=/bin/sh")
	wantError(t, err, "bobbin=PROGRAM, stock=PROGRAM or stock-capacity=PROGRAM")
}

func TestServerThatFailsToStartShowsItsLog(t *testing.T) {
	program := filepath.Join(t.TempDir(), "server")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho \"$1 $STOCK_LOG\"; grep -o drf \"$3/fair-scheduler.xml\"; exit 3\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("STOCK_LOG", "")
	_, err := Compare(t.Context(), []Server{{Kind: Stock, Program: program}}, Defaults())
	wantError(t, err, "ended: exit status 3\nThe server's log ends:\nresourcemanager WARN\ndrf")
}

func TestBobbinHonoursEverySettingThatItIsGiven(t *testing.T) {
	dir := t.TempDir()
	if _, err := writeSite(dir, Bobbin, queueNames(10)); err != nil {
		t.Fatal(err)
	}
	site, err := config.LoadSite(dir)
	if err != nil {
		t.Fatal(err)
	}
	if settings, err := site.ResourceManager(); err != nil || len(settings.Warnings) > 0 {
		t.Errorf("got %v, and the warnings %q", err, settings.Warnings)
	}
}

const stat = "42 (a) b (c) S 1 42 42 0 -1 4194304 90 0 0 0 150 25 9 9 20 0 1 0 100 8192 3 18446744073709551615"

func TestUsage(t *testing.T) {
	if got, err := parseUsage([]byte(stat)); err != nil || got != (usage{1750 * time.Millisecond, 3 * int64(os.Getpagesize())}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if self, err := readUsage(os.Getpid()); err != nil || self.residentBytes < 1<<20 {
		t.Errorf("this process uses %+v, %v", self, err)
	}
}

func FuzzUsage(f *testing.F) {
	f.Add([]byte(stat))
	f.Fuzz(func(t *testing.T, stat []byte) {
		if u, err := parseUsage(stat); err == nil && (u.cpu < 0 || u.residentBytes < 0) {
			t.Errorf("got %+v", u)
		}
	})
}
