package core

import (
	"strconv"
	"strings"
	"testing"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/sched"
)

func runningApp(t *testing.T, config *model.Config) (*harness, model.AttemptID) {
	h, attempt := newHarness(config), model.AttemptID{App: appID(1), N: 1}
	for _, command := range []model.Command{
		&model.Submit{Submission: model.Submission{AppInfo: model.AppInfo{ID: attempt.App, Unmanaged: true}, Queue: "default"}},
		&model.RegisterMaster{Attempt: attempt},
	} {
		if _, err := h.do(command); err != nil {
			t.Fatal(err)
		}
	}
	return h, attempt
}

func TestWhatAnApplicationCanGrowIsCapped(t *testing.T) {
	rows := func(n int, vary func(i int, row *model.AskRow)) []model.AskRow {
		all := make([]model.AskRow, n)
		for i := range all {
			all[i] = anywhere(1, res.Of(1024, 1))[0]
			vary(i, &all[i])
		}
		return all
	}
	hosts := make([]string, sched.MaxBlacklist+1)
	for i := range hosts {
		hosts[i] = strconv.Itoa(i)
	}
	for want, call := range map[string]*model.Allocate{
		"5000 asks outstanding": {Asks: rows(sched.MaxAsks+1, func(i int, row *model.AskRow) { row.RequestID = int64(i) })},
		"One call may carry":    {Asks: rows(sched.MaxAskRows+1, func(int, *model.AskRow) {})},
		"1000 resizes":          {Resizes: make([]model.Resize, maxGrowing+1)},
		"blacklist at most":     {Blacklist: hosts},
	} {
		h, attempt := runningApp(t, testConfig())
		call.Attempt = attempt
		if _, err := h.do(call); err == nil || !strings.Contains(err.Error(), want) || h.Hungry() {
			t.Errorf("got %v, want %q and nothing applied", err, want)
		}
	}
}

func TestHeadroomLeavesOutQuietNodes(t *testing.T) {
	h, attempt := runningApp(t, testConfig())
	for _, host := range []string{"a", "b"} {
		_, _ = h.do(&model.RegisterNode{Node: model.Node{ID: model.NodeID{Host: host}, Capacity: res.Of(4096, 4)}})
	}
	h.wait(2*h.config.NodeQuiet, func(host string) bool { return host == "a" })
	reply, err := h.do(&model.Allocate{Attempt: attempt, Asks: anywhere(1, res.Of(1024, 1))})
	if err != nil || reply.(*model.Allocation).Headroom != res.Of(3072, 3) {
		t.Errorf("got %+v, %v; want what is free on the one node that heartbeats", reply, err)
	}
}
