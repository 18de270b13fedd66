// Package run starts a container's command as YARN's launch contract says, and follows every process
// that descends from it, to measure them and to end them. A Runner owns the scans of the process
// table, and a Process what is known of one tree. Both are safe for concurrent use.
package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	shell = "/bin/bash"

	// ScriptName is the launch script, in the container's working folder.
	ScriptName = "launch_container.sh"
	// PrelaunchErr is the log that takes the script's standard error, and the command's unless it redirects it.
	PrelaunchErr = "prelaunch.err"
	prelaunchOut = "prelaunch.out"
)

// Runner starts processes.
type Runner struct {
	grace, patience time.Duration
	scanner         scanner
}

// NewRunner returns a Runner that leaves grace between SIGTERM and SIGKILL, and after SIGKILL waits
// no longer than patience.
func NewRunner(grace, patience time.Duration) *Runner {
	return &Runner{grace: grace, patience: patience, scanner: scanner{system: thisSystem()}}
}

// Process is a container's first process and all that descends from it. Its owner must call End.
type Process struct {
	runner *Runner
	tree   *tree
	exited chan struct{}
	status int // set before exited is closed
}

// Start writes the launch script and runs it in a session of its own.
func (r *Runner) Start(l *Launch) (*Process, error) {
	script, err := l.writeScript()
	if err != nil {
		return nil, err
	}
	leader, err := l.spawn(script)
	if err != nil {
		return nil, err
	}
	p := &Process{runner: r, tree: newTree(markFor(l.WorkDir)), exited: make(chan struct{})}
	// Until it is waited for, the leader keeps its number, so this cannot describe a stranger.
	if p.tree.leader, err = r.scanner.system.one(leader.Pid); err != nil {
		_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // it may have ended by itself
		exitStatus(leader)
		return nil, fmt.Errorf("look up the container's process: %w", err)
	}
	go func() {
		p.status = exitStatus(leader)
		close(p.exited)
	}()
	return p, nil
}

func (l *Launch) writeScript() (string, error) {
	text, err := l.script()
	if err != nil {
		return "", err
	}
	if l.LogScript {
		if err := WriteNew(filepath.Join(l.LogDir, ScriptName), text, 0o640); err != nil {
			return "", err
		}
	}
	path := filepath.Join(l.WorkDir, ScriptName)
	return path, WriteNew(path, text, 0o700)
}

// WriteNew writes a file that must not exist, so that it never writes through a resource's link.
func WriteNew(path string, content []byte, perm os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (l *Launch) spawn(script string) (*os.Process, error) {
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	files := []*os.File{stdin}
	for _, name := range []string{prelaunchOut, PrelaunchErr} {
		log, err := os.OpenFile(filepath.Join(l.LogDir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
		if err != nil {
			return nil, err
		}
		defer log.Close()
		files = append(files, log)
	}
	// The shell starts with the node's values, so that PATH=$PATH:more extends the node's PATH.
	env := make([]string, 0, len(l.Inherited))
	for name, value := range l.Inherited {
		env = append(env, name+"="+value)
	}
	return os.StartProcess(shell, []string{shell, script},
		&os.ProcAttr{Dir: l.WorkDir, Env: env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true}})
}

// exitStatus waits for a child. Like a shell, it reports death by a signal as 128 plus the signal.
func exitStatus(child *os.Process) int {
	state, err := child.Wait()
	if err != nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// PID returns the first process's number.
func (p *Process) PID() int { return p.tree.leader.pid }

// Exited is closed once the first process has ended. Others may live on until End.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Signal sends a signal to the first process's group, as YARN does.
func (p *Process) Signal(signal syscall.Signal) error {
	select {
	case <-p.exited:
		return nil
	default:
		return syscall.Kill(-p.PID(), signal)
	}
}

// End ends whatever of the tree still runs, and returns the first process's exit status. An error
// means that something may have survived.
func (p *Process) End() (int, error) {
	err := p.runner.end(p.tree, p.exited)
	if err != nil {
		err = errors.Join(err, p.Signal(syscall.SIGKILL))
	}
	select {
	case <-p.exited:
		return p.status, err
	case <-time.After(p.runner.patience + time.Second):
		return -1, errors.Join(err, fmt.Errorf("process %d has not ended", p.PID()))
	}
}
