//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// homeVariable hands the run's folder to the copy of this program that is inside the namespace.
const homeVariable = "BOBBIN_E2E_HOME"

var (
	home     string // holds the binary, and the files of what tests share
	isolated bool   // no address but loopback can be reached, not even a name server
)

// binary returns the path of the bobbin under test.
func binary() string { return filepath.Join(home, "bin", "bobbin") }

func TestMain(m *testing.M) {
	run := runOutside
	if home = os.Getenv(homeVariable); home != "" {
		run = runInside
	}
	status, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		status = 1
	}
	os.Exit(status)
}

// runOutside builds the binary, which may need the network, and then leaves the network behind
// if it can: Spark listens on every interface, and Hadoop looks up names.
func runOutside(m *testing.M) (status int, err error) {
	if home, err = os.MkdirTemp("", "bobbin-e2e-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(home)
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-X bobbin/internal/version.Bobbin=e2e",
		"-o", binary(), "bobbin/cmd/bobbin")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("build bobbin: %w\n%s", err, out)
	}

	inside := exec.Command("/proc/self/exe", os.Args[1:]...)
	inside.Env = append(os.Environ(), homeVariable+"="+home)
	inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
	inside.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS,
		Pdeathsig:  syscall.SIGKILL,
	}
	if err := inside.Start(); err != nil {
		fmt.Fprintf(os.Stderr, "e2e: no private network (%v); using this machine's loopback\n", err)
		return runTests(m), nil
	}
	var exit *exec.ExitError
	if err = inside.Wait(); errors.As(err, &exit) && exit.Exited() {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func runInside(m *testing.M) (int, error) {
	if err := errors.Join(raiseLoopback(), unix.Sethostname([]byte("localhost"))); err != nil {
		return 0, fmt.Errorf("set up the private network: %w", err)
	}
	isolated = true
	return runTests(m), nil
}

func runTests(m *testing.M) int {
	defer stopShared()
	return m.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
