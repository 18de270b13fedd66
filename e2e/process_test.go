//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	// patience bounds every wait. It is far above what a busy machine needs, since it is only there
	// to turn a hang into a failure.
	patience = 3 * time.Minute
	// logTail is how much of each process's output a failed test prints.
	logTail = 8 << 10
)

// A process is a program that a test started. Its output goes to files, so that it can be read at
// any time, and so that a child which outlives it holds no pipe open.
type process struct {
	name string
	cmd  *exec.Cmd
	dir  string
	done chan struct{}
}

// command prepares a program with this environment, less what would point it at another cluster.
func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "HADOOP_") || strings.HasPrefix(v, "YARN_") || strings.HasPrefix(v, "SPARK_")
	})
	return cmd
}

// start runs cmd until the test ends. If the test fails, it shows the output.
func start(t *testing.T, name string, cmd *exec.Cmd) *process {
	t.Helper()
	p := launch(t, name, cmd)
	t.Cleanup(func() {
		p.stop()
		p.logOnFailure(t)
	})
	return p
}

var shared struct {
	sync.Mutex
	processes []*process
}

// startShared runs cmd until all tests have ended.
func startShared(t *testing.T, name string, cmd *exec.Cmd) *process {
	t.Helper()
	p := launch(t, name, cmd)
	shared.Lock()
	defer shared.Unlock()
	shared.processes = append(shared.processes, p)
	return p
}

func stopShared() {
	for _, p := range slices.Backward(shared.processes) {
		p.stop()
	}
}

func launch(t *testing.T, name string, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{name: name, cmd: cmd, dir: scratch(t, "process"), done: make(chan struct{})}
	stdout, err := os.Create(filepath.Join(p.dir, "stdout"))
	must(t, err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(p.dir, "stderr"))
	must(t, err)
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if cmd.Dir == "" {
		cmd.Dir = p.dir
	}
	// No clean-up runs when go test times out.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the outcome stays in cmd.ProcessState
		close(p.done)
	}()
	return p
}

func (p *process) stdout() string { return contents(filepath.Join(p.dir, "stdout")) }
func (p *process) stderr() string { return contents(filepath.Join(p.dir, "stderr")) }

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// wait returns the exit status, which is -1 if a signal ended the process.
func (p *process) wait(t *testing.T) int {
	t.Helper()
	eventually(t, p.name+" to end", p.ended)
	return p.cmd.ProcessState.ExitCode()
}

// succeed waits for the process to exit with 0, and returns what it printed.
func (p *process) succeed(t *testing.T) string {
	t.Helper()
	if p.wait(t) != 0 {
		t.Fatalf("%s ended with %v", p.name, p.cmd.ProcessState)
	}
	return p.stdout()
}

// await is eventually, for something that cannot happen once the process has ended.
func (p *process) await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	eventually(t, what, func() bool {
		ended := p.ended()
		if happened() {
			return true
		}
		if ended {
			t.Fatalf("%s ended with %v while the test waited for %s", p.name, p.cmd.ProcessState, what)
		}
		return false
	})
}

// firstLine waits for a whole line of output.
func (p *process) firstLine(t *testing.T) (line string) {
	t.Helper()
	p.await(t, "a line from "+p.name, func() (whole bool) {
		line, _, whole = strings.Cut(p.stdout(), "\n")
		return whole
	})
	return line
}

func (p *process) signal(t *testing.T, signal os.Signal) {
	t.Helper()
	must(t, p.cmd.Process.Signal(signal))
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	select {
	case <-p.done:
	case <-time.After(20 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.done
	}
}

func (p *process) logOnFailure(t *testing.T) {
	if t.Failed() {
		logText(t, p.name+": stdout", p.stdout())
		logText(t, p.name+": stderr", p.stderr())
	}
}

func logText(t *testing.T, title, text string) {
	if text != "" {
		t.Logf("---- %s\n%s", title, text[max(0, len(text)-logTail):])
	}
}

// eventually polls until something has happened. what completes "waiting for ...".
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	if !poll(happened) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(happened func() bool) bool {
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// scratch makes a folder that lasts for the whole run. Unlike that of t.TempDir, its name is free
// of a subtest's punctuation, which Hadoop would read as part of a URL or a list.
func scratch(t *testing.T, prefix string) string {
	t.Helper()
	dir, err := os.MkdirTemp(home, prefix)
	must(t, err)
	return dir
}

// contents returns a file's text, and nothing if there is no such file yet.
func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mentions checks that text holds every one of the parts.
func mentions(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}
