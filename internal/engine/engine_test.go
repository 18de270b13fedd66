package engine

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
)

var config = &model.Config{
	Root: model.QueueConfig{Name: "root", Parent: true, Children: []model.QueueConfig{
		{Name: "default", Shares: map[string]model.Share{"": {Guarantee: model.Each(model.OfParent, 1)}}, MasterShare: 1},
	}},
	MinAllocation: res.Of(1024, 1), MaxAllocation: res.Of(8192, 4), MaxAttempts: 1, GlobalMaxAttempts: 1, MaxLiveApps: 5000, MaxEndedApps: 10,
	MasterExpiry: time.Hour, NodeQuiet: time.Hour, NodeExpiry: time.Hour, LaunchExpiry: time.Hour,
}

// slowTerm stores a write only when it is let through.
type slowTerm struct {
	store.Term
	pass chan struct{}
}

func (s slowTerm) Write(ctx context.Context, records []model.Record) error {
	select {
	case <-s.pass:
		return s.Term.Write(ctx, records)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func run(t *testing.T, term store.Term) (e *Engine, result <-chan error) {
	e, err := New(t.Context(), config, term, func(time.Duration, int) {})
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- e.Run(t.Context(), func(context.Context, model.Effect) {}) }()
	return e, done
}

func must(t *testing.T, e *Engine, command model.Command) any {
	t.Helper()
	reply, err := e.Do(t.Context(), command)
	if err != nil {
		t.Fatalf("%T: %v", command, err)
	}
	return reply
}

func submit(n int32) *model.Submit {
	return &model.Submit{Submission: model.Submission{AppInfo: model.AppInfo{ID: model.AppID{Seq: n}, Unmanaged: true}, Queue: "default"}}
}

func TestSlowStoreDelaysSubmissionsAndNotGrants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		term := slowTerm{new(memory.Store).Lead(), make(chan struct{}, 1)}
		e, _ := run(t, term)
		term.pass <- struct{}{}
		must(t, e, submit(1))
		attempt := e.View().App(model.AppID{Seq: 1}).Attempt().ID
		must(t, e, &model.RegisterMaster{Attempt: attempt})
		must(t, e, &model.RegisterNode{Node: model.Node{Capacity: res.Of(4096, 4)}})

		var waiting sync.WaitGroup
		for n := range int32(busyBacklog + 1) {
			waiting.Go(func() { must(t, e, submit(n+2)) })
			synctest.Wait()
		}
		if e.View().App(model.AppID{Seq: 2}) != nil {
			t.Error("an application is shown before it is stored")
		}
		_, err := e.Do(t.Context(), submit(9999))
		if refusal, ok := errors.AsType[*model.Refusal](err); !ok || refusal.Problem != model.Overloaded {
			t.Errorf("a submission behind a long backlog got %v, want a refusal to try again", err)
		}
		ask := []model.AskRow{{Place: model.AnyNode, Count: 2, Size: res.Of(1024, 1)}}
		if got := must(t, e, &model.Allocate{Attempt: attempt, Asks: ask}).(*model.Allocation); len(got.Grants) != 2 {
			t.Errorf("the running application got %d containers in its call, want 2", len(got.Grants))
		}

		close(term.pass)
		waiting.Wait()
		if e.View().App(model.AppID{Seq: 2}) == nil {
			t.Error("an acknowledged application is not in the view")
		}
	})
}

func TestDeposedEngineFallsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shared memory.Store
		old, ended := run(t, shared.Lead())
		must(t, old, submit(1))
		successor, _ := run(t, shared.Lead())
		if _, err := old.Do(t.Context(), submit(2)); err == nil || old.Leading() {
			t.Error("the old engine still answers")
		}
		if err := <-ended; !errors.Is(err, store.ErrDeposed) {
			t.Errorf("the old engine ended with %v", err)
		}
		must(t, successor, &model.Tick{})
		if v := successor.View(); v.App(model.AppID{Seq: 1}) == nil || v.App(model.AppID{Seq: 2}) != nil || successor.Epoch() != 1 {
			t.Error("the successor should have a new epoch, and exactly the acknowledged application")
		}
	})
}

func TestPostedNewsWakesTheEngineForAWaitingAsk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, _ := run(t, new(memory.Store).Lead())
		waiting := submit(1)
		waiting.Unmanaged, waiting.MasterAsk = false, []model.AskRow{{Place: model.AnyNode, Count: 1, Size: res.Of(1024, 1)}}
		must(t, e, waiting)
		if err := e.Post(t.Context(), &model.RegisterNode{Node: model.Node{Capacity: res.Of(4096, 4)}}); err != nil {
			t.Fatal(err)
		}
		synctest.Wait() // no time passes, so no tick helps
		if state := e.View().App(waiting.ID).Attempt().State; state != model.AttemptAllocated {
			t.Errorf("the attempt is %s", state)
		}
	})
}
