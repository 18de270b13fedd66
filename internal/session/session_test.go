package session

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bobbin/internal/model"
)

func owner(n int32) model.Owner { return model.Owner{Seq: n} }

func batch(written []int32, outputs ...model.Output) model.Batch {
	b := model.Batch{Outputs: outputs}
	for _, n := range written {
		b.Records = append(b.Records, model.Erase{Record: model.RecordName{Owner: owner(n)}})
	}
	return b
}

func TestGateHoldsOnlyTheOwnersOutputs(t *testing.T) {
	out := func(n int32, name string) model.Output { return model.Output{Owner: owner(n), Value: name} }
	expect := func(got []model.Output, want ...any) {
		t.Helper()
		var names []any
		for _, output := range got {
			names = append(names, output.Value)
		}
		if !slices.Equal(names, want) {
			t.Fatalf("released %v, want %v", names, want)
		}
	}
	var g Gate
	expect(g.Admit(nil, batch([]int32{1}, out(1, "accepted"), out(2, "grant"))), "grant")
	expect(g.Admit(nil, batch(nil, out(1, "repeat"), out(2, "another"))), "another")
	expect(g.Admit(nil, batch([]int32{1}, out(1, "killed"))))
	expect(g.Stored(nil, 1), "accepted", "repeat")
	expect(g.Admit(nil, batch(nil, out(1, "killed again"))))
	expect(g.Stored(nil, 1), "killed", "killed again")
	expect(g.Admit(nil, batch(nil, out(1, "at once"))), "at once")
}

func TestExchange(t *testing.T) {
	var e Exchange
	if e.Judge(-1) != OutOfStep || e.Judge(0) != Fresh {
		t.Fatal("before the first reply, only 0 is in step")
	}
	e.id = math.MaxInt32
	reply := []byte("grants")
	e.Replied(reply)
	reply[0] = 'X'
	if e.Judge(math.MaxInt32) != Repeat || e.Judge(0) != Fresh || e.Judge(1) != OutOfStep || string(e.LastReply()) != "grants" {
		t.Fatalf("after wrapping: expects %d, and kept %q", e.Expected(), e.LastReply())
	}
}

func TestNodeFindsWhatIsNew(t *testing.T) {
	ids := func(numbers ...int64) (all []model.ContainerID) {
		for _, n := range numbers {
			all = append(all, model.ContainerID{Seq: n})
		}
		return all
	}
	exit := model.Exit{ID: ids(2)[0], Status: 7}
	vanished := model.Exit{ID: ids(3)[0], Status: model.ExitAborted, Diagnostics: "The container's node no longer knows of it."}
	var n Node
	for i, step := range []struct {
		beat Heartbeat
		want *model.NodeReport
	}{
		{Heartbeat{Running: ids(3, 1, 2)}, &model.NodeReport{Started: ids(1, 2, 3), Health: &model.Health{}}},
		{Heartbeat{Running: ids(1, 2, 3)}, nil},
		{Heartbeat{Running: ids(4, 3, 1), Ended: []model.Exit{exit}}, &model.NodeReport{Started: ids(4), Ended: []model.Exit{exit}}},
		{Heartbeat{Running: ids(4, 3, 1), Ended: []model.Exit{exit}}, nil},
		{Heartbeat{Running: ids(1, 4)}, &model.NodeReport{Ended: []model.Exit{vanished}}},
		{Heartbeat{Running: ids(1, 4), Health: model.Health{Sick: true}}, &model.NodeReport{Health: &model.Health{Sick: true}}},
	} {
		got := &model.NodeReport{}
		if !n.News(&step.beat, got) {
			got = nil
		}
		if diff := cmp.Diff(step.want, got); diff != "" {
			t.Fatalf("heartbeat %d: %s", i, diff)
		}
	}
}

func TestMasterGetsEachTokenOnce(t *testing.T) {
	var m Master
	m.Register(5)
	a, b := &model.Node{Serial: 1}, &model.Node{Serial: 65}
	got := []bool{
		m.NeedsMasterToken(5), m.NeedsMasterToken(6), m.NeedsMasterToken(6),
		m.NeedsNodeToken(a, 0), m.NeedsNodeToken(a, 0), m.NeedsNodeToken(b, 0), m.NeedsNodeToken(a, 1),
	}
	if want := []bool{false, true, false, true, false, true, true}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
