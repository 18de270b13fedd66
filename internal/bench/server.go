package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/yarn/client"
)

// The kinds of server. They differ in their settings and warm-up, never in their load.
const (
	Bobbin        = "bobbin"
	Stock         = "stock" // with the Fair Scheduler, which is its faster one
	StockCapacity = "stock-capacity"
)

const (
	stockWarm    = 3 * time.Minute // before that, the JVM is still compiling
	startTimeout = 2 * time.Minute
	stopTimeout  = 5 * time.Second // then it is killed
	logTailBytes = 2000
)

// Server is a ResourceManager for bench to start, as `Program resourcemanager --conf DIR`. Program
// must be the server or exec it, because that process's CPU time is what counts.
type Server struct {
	Kind, Program string
}

// ParseServer reads KIND=PROGRAM.
func ParseServer(text string) (Server, error) {
	kind, program, _ := strings.Cut(text, "=")
	if kind != Bobbin && kind != Stock && kind != StockCapacity || program == "" {
		return Server{}, fmt.Errorf("--server %q: write bobbin=PROGRAM, stock=PROGRAM or stock-capacity=PROGRAM", text)
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return Server{}, fmt.Errorf("--server %q: %w", text, err)
	}
	return Server{Kind: kind, Program: program}, nil
}

func (s Server) measure(ctx context.Context, o Options) (Result, error) {
	dir, err := os.MkdirTemp("", "bobbin-bench-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(dir)
	queues := queueNames(o.Queues)
	where, err := writeSite(dir, s.Kind, queues)
	if err != nil {
		return Result{}, err
	}
	if o.Warm < 0 && s.Kind == Bobbin {
		o.Warm = defaultWarm
	} else if o.Warm < 0 {
		o.Warm = stockWarm
	}

	running, pid, stop, err := s.start(ctx, dir)
	if err != nil {
		return Result{}, err
	}
	defer stop()
	var result Result
	manager, err := await(running, where)
	if err == nil {
		defer manager.Close()
		result, err = newGenerator(manager, where, pid, queues, o.Workload).measure(running, s.Kind, o)
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w%s", cmp.Or(context.Cause(running), err), logTail(dir))
	}
	return result, err
}

// start returns a context that ends when the server does, and a function that stops it and waits.
func (s Server) start(ctx context.Context, dir string) (running context.Context, pid int, stop func(), err error) {
	log, err := os.Create(filepath.Join(dir, logFile))
	if err != nil {
		return nil, 0, nil, err
	}
	defer log.Close()
	running, cancel := context.WithCancelCause(ctx)
	cmd := exec.CommandContext(running, s.Program, "resourcemanager", "--conf", dir)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	if s.Kind != Bobbin {
		cmd.Env = append(os.Environ(), stockEnvironment(dir)...)
	}
	if err := cmd.Start(); err != nil {
		cancel(nil)
		return nil, 0, nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		cancel(fmt.Errorf("%s ended: %w", s.Program, cmp.Or(cmd.Wait(), errors.New("exit status 0"))))
	}()
	return running, cmd.Process.Pid, func() { cancel(nil); <-exited }, nil
}

// await connects once all the ports are open; stock opens them one after another.
func await(ctx context.Context, where config.Manager) (*client.Manager, error) {
	where.ConnectWait, where.RetryInterval = 0, 0
	for deadline := time.Now().Add(startTimeout); ; {
		err := cmp.Or(listening(ctx, where.Tracker), listening(ctx, where.Scheduler))
		if err == nil {
			var manager *client.Manager
			if manager, err = client.Connect(ctx, where, userName); err == nil {
				return manager, nil
			}
		}
		if time.Now().After(deadline) || sleep(ctx, 100*time.Millisecond) != nil {
			return nil, fmt.Errorf("wait for the server to start: %w", err)
		}
	}
}

func listening(ctx context.Context, address config.Address) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
	if err != nil {
		return err
	}
	return conn.Close()
}

func logTail(dir string) string {
	log, err := os.ReadFile(filepath.Join(dir, logFile))
	if log = bytes.TrimSpace(log); err != nil || len(log) == 0 {
		return ""
	}
	return fmt.Sprintf("\nThe server's log ends:\n%s", log[max(0, len(log)-logTailBytes):])
}
