package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func newRunner() *Runner { return NewRunner(50*time.Millisecond, time.Minute) }

// launch returns a Launch of a script, whose text the two rounds of parsing do not touch.
func launch(t *testing.T, script string) *Launch {
	l := &Launch{WorkDir: t.TempDir(), LogDir: t.TempDir(), Command: []string{"exec bash job"}, Inherited: map[string]string{"PATH": os.Getenv("PATH")}}
	if err := os.WriteFile(filepath.Join(l.WorkDir, "job"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	return l
}

func start(t *testing.T, r *Runner, l *Launch) *Process {
	p := must(r.Start(l))
	t.Cleanup(func() { must(p.End()) })
	return p
}

// line waits for the container to write a line to a file.
func line(t *testing.T, l *Launch, name string) string {
	t.Helper()
	var text []byte
	await(t, name, func() bool {
		text, _ = os.ReadFile(filepath.Join(l.WorkDir, name))
		return strings.HasSuffix(string(text), "\n")
	})
	return strings.TrimSuffix(string(text), "\n")
}

func running(pid string) bool {
	p, err := thisSystem().one(must(strconv.Atoi(pid)))
	return err == nil && !p.dead
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux marks a container's processes")
	}
}

func TestExitStatus(t *testing.T) {
	for script, want := range map[string]int{"true": 0, "exit 7": 7, "kill -9 $$": 137} {
		p := start(t, newRunner(), launch(t, script))
		<-p.Exited()
		if got := must(p.End()); got != want {
			t.Errorf("%q ended with %d, want %d", script, got, want)
		}
	}
}

func TestTermComesBeforeKill(t *testing.T) {
	l := launch(t, "trap 'exit 42' TERM; echo >up; while :; do sleep 0.01; done")
	p := start(t, NewRunner(time.Minute, time.Minute), l)
	line(t, l, "up")
	if got := must(p.End()); got != 42 {
		t.Errorf("it ended with %d, not through its trap", got)
	}
}

func TestEndKillsWhatIgnoresTerm(t *testing.T) {
	for name, system := range map[string]system{"native": thisSystem(), "ps": ps{}} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("/bin/ps"); err != nil && name == "ps" {
				t.Skip("this machine has no /bin/ps")
			}
			r := newRunner()
			r.scanner.system = system
			l := launch(t, "trap '' TERM; set -m; (sleep 600 & echo $! >orphan); sleep 600 & echo $! >child; wait")
			p := start(t, r, l)
			orphan, child := line(t, l, "orphan"), line(t, l, "child")
			if got := must(p.End()); got != 137 || running(orphan) || running(child) {
				t.Errorf("status %d; orphan running: %v; child running: %v", got, running(orphan), running(child))
			}
		})
	}
}

const daemonize = `(env -i PATH="$PATH" setsid bash -c 'echo $$ >daemon; cd /; exec sleep 600' &); until [ -s daemon ]; do sleep 0.01; done`

func TestEndFindsADaemonAndSparesOthers(t *testing.T) {
	needLinux(t)
	r := newRunner()
	ours, theirs := launch(t, daemonize), launch(t, daemonize)
	p := start(t, r, ours)
	start(t, r, theirs)
	stranger := exec.Command("sleep", "600")
	stranger.Dir = ours.WorkDir
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = stranger.Process.Kill(), stranger.Wait() }()
	daemon, neighbour := line(t, ours, "daemon"), line(t, theirs, "daemon")

	<-p.Exited()
	if got := must(p.End()); got != 0 || running(daemon) {
		t.Errorf("status %d; its daemon running: %v", got, running(daemon))
	}
	if !running(neighbour) || !running(strconv.Itoa(stranger.Process.Pid)) {
		t.Error("a process that was not the container's was killed")
	}
}

func TestKillLeftovers(t *testing.T) {
	needLinux(t)
	l := launch(t, "echo $$ >pid; exec sleep 600")
	p := start(t, newRunner(), l)
	line(t, l, "pid")
	if found := must(newRunner().KillLeftovers([]string{t.TempDir()})); found != 0 {
		t.Errorf("%d processes found for another folder", found)
	}
	if found := must(newRunner().KillLeftovers([]string{l.WorkDir})); found != 1 {
		t.Errorf("%d processes found, want 1", found)
	}
	<-p.Exited()
}

func TestSignal(t *testing.T) {
	l := launch(t, "trap 'echo >heard' USR1; echo >up; while :; do sleep 0.01; done")
	p := start(t, newRunner(), l)
	line(t, l, "up")
	if err := p.Signal(syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	line(t, l, "heard")
}

func TestAReusedNumberIsNotSignalled(t *testing.T) {
	r, l := newRunner(), launch(t, "echo $$ >pid; exec sleep 600")
	p := start(t, r, l)
	line(t, l, "pid")
	earlier := p.tree.leader
	earlier.started--
	r.signal([]process{earlier}, syscall.SIGKILL)
	if got := must(p.End()); got != 143 {
		t.Errorf("it ended with %d, not by End's SIGTERM", got)
	}
}
