package client

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

func (o *outcome) want(t *testing.T, status int, stderr ...string) {
	t.Helper()
	if o.err != nil || o.status != status {
		t.Errorf("got status %d, %v, want %d", o.status, o.err, status)
	}
	for _, part := range stderr {
		if !strings.Contains(o.stderr.String(), part) {
			t.Errorf("stderr lacks %q:\n%s", part, &o.stderr)
		}
	}
}

func TestSurplusGrantsAreReleased(t *testing.T) {
	f := newFakeYARN(t)
	f.play(f.grant(1, 2, 3), exit(3, model.ExitAborted, "released"), exit(1, 0, ""), exit(2, 0, ""))
	o := f.run(t.Context(), Job{Ranks: 2})
	o.want(t, 0)
	if lines := slices.Sorted(strings.Lines(o.stdout.String())); !slices.Equal(lines, []string{"[0] 1\n", "[1] 2\n"}) {
		t.Errorf("stdout is %q", lines)
	}
	if !slices.Equal(f.released, []int64{3}) || !slices.Equal(f.asks, []int32{2, 0}) || len(f.launches) != 2 {
		t.Errorf("asked for %v, started %d and released %v; want [2 0], 2 and [3]", f.asks, len(f.launches), f.released)
	}
	if got := f.finished.GetFinalApplicationStatus(); got != pb.FinalApplicationStatusProto_APP_SUCCEEDED {
		t.Errorf("YARN was told %v", got)
	}
}

func TestLowestFailingRankGivesTheStatus(t *testing.T) {
	f := newFakeYARN(t)
	f.play(f.grant(1, 2, 3), exit(3, model.ExitPreempted, "for queue etl"), exit(2, 7, ""), exit(1, 0, ""))
	f.run(t.Context(), Job{Ranks: 3}).want(t, 7, "rank 1 exited with status 7", "status -102: for queue etl")
	if f.finished.GetFinalApplicationStatus() != pb.FinalApplicationStatusProto_APP_FAILED || f.finished.GetDiagnostics() != "Rank 1 exited with status 7" {
		t.Errorf("YARN was told %v", f.finished)
	}
}

func TestRefusedStartFailsItsRank(t *testing.T) {
	f := newFakeYARN(t)
	f.refuseStart = true
	f.play(f.grant(1))
	f.run(t.Context(), Job{Ranks: 1}).want(t, StatusStopped, "the token has expired")
}

func TestOnlyWhatIsMissingIsAskedOfARestartedManager(t *testing.T) {
	f := newFakeYARN(t)
	forgotten := func() (*pb.AllocateResponseProto, error) {
		return nil, convert.Throw(convert.MasterNotRegistered, "who are you?")
	}
	f.play(f.grant(1), forgotten, f.grant(2, 3), exit(1, 0, ""), exit(2, 0, ""), exit(3, 0, ""))
	f.run(t.Context(), Job{Ranks: 3}).want(t, 0)
	if f.registrations != 2 || !slices.Equal(f.asks, []int32{3, 2}) {
		t.Errorf("registered %d times and asked for %v, want twice and [3 2]", f.registrations, f.asks)
	}
}

func TestMasterReconnectsWithTheRolledToken(t *testing.T) {
	f := newFakeYARN(t)
	f.play(func() (*pb.AllocateResponseProto, error) {
		f.masterToken = "second"
		return &pb.AllocateResponseProto{AmRmToken: fakeToken("second")}, nil
	})
	master, err := f.manager.Attach(t.Context(), fakeAttempt.App, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	for range 2 {
		if _, err := master.Allocate(t.Context(), &pb.AllocateRequestProto{}); err != nil {
			t.Fatal(err)
		}
		f.stopScheduler()
		f.startScheduler(f.scheduler.String())
	}
}

func TestInterruptKillsTheApplicationAndRemovesItsFiles(t *testing.T) {
	file, temp := filepath.Join(t.TempDir(), "data"), t.TempDir()
	writeFile(t, file, "staged")
	t.Setenv("TMPDIR", temp)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f := newFakeYARN(t)
	var staged []string
	f.play(func() (*pb.AllocateResponseProto, error) {
		staged, _ = filepath.Glob(temp + "/*/data")
		interrupt()
		return &pb.AllocateResponseProto{}, nil
	})
	if o := f.run(ctx, Job{Ranks: 1, Files: []string{file}}); !errors.Is(o.err, context.Canceled) || !strings.Contains(f.killed, "interrupted") {
		t.Errorf("got %v, and the kill said %q", o.err, f.killed)
	}
	if left, _ := os.ReadDir(temp); len(staged) != 1 || len(left) != 0 {
		t.Errorf("staged %v and left %v", staged, left)
	}
}

func TestClosedOutputKillsTheApplication(t *testing.T) {
	f := newFakeYARN(t)
	f.play(f.grant(1))
	if o := f.run(t.Context(), Job{Ranks: 1, Stdout: closedPipe}); !errors.Is(o.err, syscall.EPIPE) || f.killed == "" {
		t.Errorf("got %v, and the kill said %q", o.err, f.killed)
	}
}
