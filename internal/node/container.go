package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"bobbin/internal/model"
	"bobbin/internal/node/localize"
	"bobbin/internal/node/run"
)

const tokenFile = "container_tokens"

var signals = map[model.Signal]syscall.Signal{
	model.SignalThreadDump: syscall.SIGQUIT,
	model.SignalGraceful:   syscall.SIGTERM,
	model.SignalForceful:   syscall.SIGKILL,
}

type container struct {
	Grant      // its Allotment and Version are guarded by Node.mu
	turn   int // spreads containers over the disks
	cancel context.CancelCauseFunc

	// Guarded by Node.mu.
	state         State
	process       *run.Process // while Running
	residentBytes int64
	virtualBytes  int64
	end           ending // once Ended
	reported      bool   // the ResourceManager has heard of its end
	dismissed     bool   // the ResourceManager wants to hear no more than that
}

// ending is how a container ended. As an error, it is the cause with which the container is stopped.
type ending struct {
	status      int32
	diagnostics string
	killed      bool
}

func (e ending) Error() string { return e.diagnostics }

// stop asks the container's goroutine to end it. The first reason stands.
func (c *container) stop(status int32, reason string) { c.cancel(ending{status, reason, true}) }

func (c *container) status() Status {
	if c.state != Ended {
		return Status{Grant: c.Grant, State: c.state, Exit: model.ExitNeverRan}
	}
	return Status{c.Grant, Ended, c.end.status, c.end.diagnostics}
}

// live is a container's goroutine. Its ctx ends when the container is stopped.
func (n *Node) live(ctx context.Context, c *container, spec *Spec) {
	defer c.cancel(nil)
	workDir := n.disks.workDir(c.User, c.ID, c.turn)
	end, err := n.execute(ctx, c, spec, workDir)
	if err != nil && !errors.As(context.Cause(ctx), &end) {
		end = ending{status: model.ExitNeverRan, diagnostics: fmt.Sprintf("Container could not be started on %v: %v", n.address.ID, err)}
	}
	n.janitor.remove(n.config.DeleteDelay, workDir)
	n.finish(c, end)
}

// execute returns an error if the container's command never ran.
func (n *Node) execute(ctx context.Context, c *container, spec *Spec, workDir string) (ending, error) {
	logDir, err := n.logs.Make(c.ID, c.turn)
	if err != nil {
		return ending{}, err
	}
	if err := n.disks.makeFolders(c.User, c.ID.Attempt.App, workDir); err != nil {
		return ending{}, err
	}
	lease, err := n.cache.Acquire(ctx, localize.Owner{App: c.ID.Attempt.App, User: c.User, Credentials: spec.Credentials}, spec.Resources)
	if err != nil {
		return ending{}, err
	}
	defer lease.Release()
	if err := errors.Join(furnish(workDir, lease, spec.Credentials), ctx.Err()); err != nil {
		return ending{}, err
	}
	process, err := n.runner.Start(&run.Launch{
		WorkDir: workDir, LogDir: logDir,
		Command: spec.Command, Env: spec.Env,
		Inherited: n.config.Launch.Inherited, Fixed: n.variables(c, workDir, logDir, lease),
		LogScript: n.config.Launch.LogScript,
	})
	if err != nil {
		return ending{}, err
	}
	return n.supervise(ctx, c, process), nil
}

func furnish(workDir string, lease *localize.Lease, credentials []byte) error {
	if err := lease.Link(workDir); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(workDir, "tmp"), privateFolder); err != nil && !os.IsExist(err) {
		return err
	}
	return run.WriteNew(filepath.Join(workDir, tokenFile), credentials, 0o600)
}

// variables returns what the node sets for a container, whatever the container asks.
func (n *Node) variables(c *container, workDir, logDir string, lease *localize.Lease) map[string]string {
	env := map[string]string{
		"CONTAINER_ID":               c.ID.String(),
		"NM_HOST":                    n.address.ID.Host,
		"NM_PORT":                    strconv.Itoa(int(n.address.ID.Port)),
		"NM_HTTP_PORT":               strconv.Itoa(int(n.address.HTTPPort)),
		"LOCAL_DIRS":                 strings.Join(n.disks.appDirs(c.User, c.ID.Attempt.App), ","),
		"LOCAL_USER_DIRS":            strings.Join(n.disks.userDirs(c.User), "/,") + "/",
		"LOG_DIRS":                   logDir,
		"USER":                       c.User,
		"LOGNAME":                    c.User,
		"HOME":                       n.config.Launch.Home,
		"PWD":                        workDir,
		"HADOOP_TOKEN_FILE_LOCATION": filepath.Join(workDir, tokenFile),
		"LOCALIZATION_COUNTERS":      lease.Counters(),
	}
	maps.Copy(env, n.config.Launch.Forced)
	return env
}

// supervise waits until the process exits or the container is stopped, and leaves nothing of it running.
func (n *Node) supervise(ctx context.Context, c *container, process *run.Process) ending {
	n.mu.Lock()
	c.state, c.process = Running, process
	size := c.Asked
	n.mu.Unlock()
	n.log.Info("container started", "container", c.ID, "user", c.User, "pid", process.PID(), "size", size)

	select {
	case <-process.Exited():
	case <-ctx.Done():
	}
	var end ending
	stopped := errors.As(context.Cause(ctx), &end)
	code, err := process.End()
	if err != nil {
		n.log.Error("processes of a container may have survived it", "container", c.ID, "error", err)
	}
	switch {
	case stopped:
		end.diagnostics += fmt.Sprintf("\nContainer killed on request. Exit code is %d\n", code)
	case code != 0:
		end = ending{status: int32(code), diagnostics: n.describeFailure(c.ID, code)}
	}
	return end
}

func (n *Node) finish(c *container, end ending) {
	end.diagnostics = clip(end.diagnostics, n.config.Launch.DiagnosticsBytes)
	why, _, _ := strings.Cut(end.diagnostics, "\n")
	n.log.Info("container ended", "container", c.ID, "status", end.status, "why", why)

	n.mu.Lock()
	defer n.mu.Unlock()
	c.state, c.process, c.end = Ended, nil, end
	switch {
	case end.killed:
		n.totals.Killed++
	case end.status == 0:
		n.totals.Succeeded++
	default:
		n.totals.Failed++
	}
	a := n.apps[c.ID.Attempt.App]
	a.live--
	n.clearIfDone(c.ID.Attempt.App, a)
	select {
	case n.ended <- struct{}{}:
	default:
	}
}
