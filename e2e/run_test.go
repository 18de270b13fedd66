//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func wantStatus(t *testing.T, p *process, want int) {
	t.Helper()
	if got := p.wait(t); got != want {
		t.Errorf("%s exited with %d, want %d", p.name, got, want)
	}
}

// appNamed waits for the application that `bobbin run --name` submitted.
func (c *cluster) appNamed(t *testing.T, name string) (id string) {
	t.Helper()
	eventually(t, "an application named "+name, func() bool {
		for _, app := range c.apps(t) {
			if app.Name == name {
				id = app.ID
			}
		}
		return id != ""
	})
	return id
}

func TestRun(t *testing.T) {
	t.Parallel()
	c := up(t, "--nodes", "2", "--memory", "4g", "--cpu", "4")

	t.Run("each rank knows its place", func(t *testing.T) {
		p := c.bobbin(t, "run", "-n", "3", "--name", "ranks", "--", "sh", "-c", `echo $BOBBIN_RANK of $BOBBIN_SIZE; printf unfinished >&2`)
		if got, want := slices.Sorted(strings.Lines(p.succeed(t))), []string{"[0] 0 of 3\n", "[1] 1 of 3\n", "[2] 2 of 3\n"}; !slices.Equal(got, want) {
			t.Errorf("stdout is %q, want %q", got, want)
		}
		mentions(t, "stderr", p.stderr(), "[0] unfinished\n", "[1] unfinished\n", "[2] unfinished\n")
		if app := c.awaitState(t, c.appNamed(t, "ranks"), "FINISHED"); app.FinalStatus != "SUCCEEDED" {
			t.Errorf("YARN has it as %s", app.FinalStatus)
		}
	})

	t.Run("arguments arrive as typed", func(t *testing.T) {
		args := []string{"", "it's", `"$HOME" \`, "`id`", "{{PWD}}", "<LOG_DIR>", "a<CPS>b", "two\nlines", "*", "é", "--memory"}
		got := c.bobbin(t, append([]string{"run", "printf", "[%s]"}, args...)...).succeed(t)
		if want := "[" + strings.Join(args, "][") + "]"; got != want {
			t.Errorf("stdout is %q, want %q", got, want)
		}
	})

	t.Run("no output is lost", func(t *testing.T) {
		const lines = 200_000
		next := [2]int{1, 1}
		for line := range strings.Lines(c.bobbin(t, "run", "-n", "2", "--", "seq", fmt.Sprint(lines)).succeed(t)) {
			rank := int(line[1]-'0') & 1
			if want := fmt.Sprintf("[%d] %d\n", rank, next[rank]); line != want {
				t.Fatalf("got the line %q, want %q", line, want)
			}
			next[rank]++
		}
		if next != [2]int{lines + 1, lines + 1} {
			t.Errorf("the ranks stopped before the lines %v", next)
		}
	})

	t.Run("files are in the working folder", func(t *testing.T) {
		script := filepath.Join(scratch(t, "files"), "my script.sh")
		must(t, os.WriteFile(script, []byte("#!/bin/sh\necho staged\n"), 0o600))
		if got := c.bobbin(t, "run", "--file", script, "--", "./my script.sh").succeed(t); got != "staged\n" {
			t.Errorf("stdout is %q", got)
		}
	})

	t.Run("the lowest failing rank gives the status", func(t *testing.T) {
		p := c.bobbin(t, "run", "-n", "3", "--name", "failing", "--", "sh", "-c", `exit $((BOBBIN_RANK * 7))`)
		wantStatus(t, p, 7)
		mentions(t, "stderr", p.stderr(), "rank 1 exited with status 7", "rank 2 exited with status 14")
		if app := c.awaitState(t, c.appNamed(t, "failing"), "FINISHED"); app.FinalStatus != "FAILED" {
			t.Errorf("YARN has it as %s", app.FinalStatus)
		}
	})

	t.Run("a missing program", func(t *testing.T) {
		p := c.bobbin(t, "run", "--", "no-such-program")
		wantStatus(t, p, 127)
		mentions(t, "stderr", p.stderr(), "no-such-program")
	})

	t.Run("more ranks than fit take turns", func(t *testing.T) {
		if got := c.bobbin(t, "run", "-n", "12", "--memory", "2g", "--", "echo").succeed(t); strings.Count(got, "\n") != 12 {
			t.Errorf("stdout is %q, want 12 lines", got)
		}
	})

	t.Run("refusals", func(t *testing.T) {
		for want, flags := range map[string][]string{
			"three decimals": {"--cpu", "0.0005"},
			"maximum":        {"--memory", "1t"},
			"nowhere":        {"--queue", "nowhere"},
		} {
			p := c.bobbin(t, slices.Concat([]string{"run"}, flags, []string{"true"})...)
			wantStatus(t, p, 1)
			mentions(t, "stderr", p.stderr(), want)
		}
	})

	t.Run("Ctrl-C kills the application", func(t *testing.T) {
		p := c.bobbin(t, "run", "-n", "2", "--name", "endless", "--", "sh", "-c", "echo up; sleep 600 & sleep 600")
		p.await(t, "both ranks to start", func() bool { return strings.Count(p.stdout(), "up") == 2 })
		p.signal(t, syscall.SIGINT)
		wantStatus(t, p, 130)
		id := c.appNamed(t, "endless")
		c.awaitState(t, id, "KILLED")
		c.awaitNoProcess(t, id)
	})

	t.Run("a closed pipe kills the application", func(t *testing.T) {
		pipeline := command("bash", "-c", `"$0" run --conf "$1" --name piped -- sh -c 'while echo y; do sleep 0.05; done' | head -n 1; exit ${PIPESTATUS[0]}`, binary(), c.conf)
		wantStatus(t, start(t, "pipeline", pipeline), 141)
		id := c.appNamed(t, "piped")
		c.awaitState(t, id, "KILLED")
		c.awaitNoProcess(t, id)
	})
}

func TestRunSaysWhyItWaitsAndWhyItWasStopped(t *testing.T) {
	t.Parallel()
	c := startCluster(t, clusterSpec{site: settings{"yarn.scheduler.minimum-allocation-mb": "64"}})
	p := c.bobbin(t, "run", "--memory", "64m", "--", "bash", "-c", `hoard=$(head -c 100000000 /dev/zero | tr '\0' x); sleep 600; echo "${#hoard}"`)
	p.await(t, "a reason", func() bool { return strings.Contains(p.stderr(), "has 0 of 1 containers:") })
	mentions(t, "the reason", strings.ToLower(p.stderr()), "no node")
	c.addNode(t, nodeOf(1024))
	wantStatus(t, p, 125)
	mentions(t, "stderr", p.stderr(), "-104", "physical memory")
}

func TestRunWithoutAResourceManager(t *testing.T) {
	t.Parallel()
	c, address := &cluster{conf: scratch(t, "conf")}, freeAddress(t, "127.0.0.1")
	writeSite(t, c.conf, settings{"yarn.resourcemanager.address": address, "yarn.resourcemanager.scheduler.address": address})
	p := c.bobbin(t, "run", "true")
	wantStatus(t, p, 1)
	mentions(t, "stderr", p.stderr(), "yarn-site.xml:", "yarn.resourcemanager.address", "cannot reach "+address)
}
