package core

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// TestTranscripts plays the stories in testdata. Applications are numbers, and a container is
// written application/attempt/number. Run with -rewrite after a deliberate change, and read the diff.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var s story
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s.t, s.d, s.lines = t, d, nil
			s.play()
			if len(s.lines) == 0 {
				return "ok"
			}
			return strings.Join(s.lines, "\n")
		})
	})
}

type story struct {
	*harness
	t     *testing.T
	d     *datadriven.TestData
	lines []string
}

func (s *story) say(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func arg[T any](s *story, name string, otherwise T) T {
	s.d.MaybeScanArgs(s.t, name, &otherwise)
	return otherwise
}

func (s *story) list(name string) []string { return arg[[]string](s, name, nil) }

func (s *story) size() res.Vector {
	return res.Of(arg[int64](s, "mb", 1024), arg[int64](s, "vcores", 1))
}

func (s *story) app() model.AppID { return appID(arg(s, "app", 1)) }

func (s *story) attempt() model.AttemptID {
	return model.AttemptID{App: s.app(), N: int32(arg(s, "attempt", int(s.apps[s.app()].Attempt().ID.N)))}
}

func (s *story) containers(name string) (ids []model.ContainerID) {
	for _, text := range s.list(name) {
		id := model.ContainerID{Attempt: model.AttemptID{App: appID(0)}}
		if _, err := fmt.Sscanf(text, "%d/%d/%d", &id.Attempt.App.Seq, &id.Attempt.N, &id.Seq); err != nil {
			s.d.Fatalf(s.t, "%s: %v", text, err)
		}
		ids = append(ids, id)
	}
	return ids
}

func (s *story) exits() (exits []model.Exit) {
	for _, id := range s.containers("ended") {
		exits = append(exits, model.Exit{ID: id, Status: int32(arg(s, "status", 0)), Diagnostics: "(the node's words)"})
	}
	return exits
}

func short(id model.ContainerID) string {
	text := fmt.Sprintf("%d/%d/%d", id.Attempt.App.Seq, id.Attempt.N, id.Seq&(1<<model.EpochShift-1))
	if epoch := id.Seq >> model.EpochShift; epoch > 0 {
		text += fmt.Sprint(" of epoch ", epoch)
	}
	return text
}

func (s *story) play() {
	switch s.d.Cmd {
	case "cluster":
		s.begin()
	case "wait":
		silent := s.list("silent")
		s.wait(time.Duration(arg(s, "seconds", 0))*time.Second, func(host string) bool { return !slices.Contains(silent, host) })
	case "stall":
		s.clock = s.clock.Add(time.Duration(arg(s, "seconds", 0)) * time.Second)
		s.wait(time.Second, func(string) bool { return false })
	case "restart":
		s.restart(len(s.records))
	case "why":
		s.why()
	default:
		if _, err := s.do(s.command()); err != nil {
			s.say("refused: %v", err)
		}
	}
}

func (s *story) begin() {
	var queues []model.QueueConfig
	for line := range strings.Lines(s.d.Input) {
		q := leaf("", 0, 0)
		if _, err := fmt.Sscanf(line, "%s guarantee=%g maximum=%g am-share=%g", &q.Name, &q.Guarantee, &q.Maximum, &q.MasterShare); err != nil {
			s.d.Fatalf(s.t, "%s: %v", line, err)
		}
		queues = append(queues, q)
	}
	config := testConfig(queues...)
	config.CountCPU, config.MaxEndedApps = s.d.HasArg("drf"), arg(s, "max-ended", 100)
	config.MinAllocation[res.Memory], config.MaxAllocation[res.Memory] = arg[int64](s, "min", 1024), arg[int64](s, "max", 8192)
	s.harness = newHarness(config)
	s.heard = s.narrate
}

func (s *story) command() model.Command {
	host := arg(s, "node", "")
	switch s.d.Cmd {
	case "join":
		cmd := &model.RegisterNode{Ended: s.exits(), Node: model.Node{
			ID: model.NodeID{Host: host, Port: 1}, HTTPPort: 2, Rack: arg(s, "rack", model.DefaultRack),
			Capacity: res.Of(arg[int64](s, "mb", 4096), arg[int64](s, "vcores", 4)), AddressProblem: s.d.Input,
		}}
		for _, id := range s.containers("running") {
			cmd.Running = append(cmd.Running, model.Grant{ID: id, Allotment: &model.Allotment{Asked: res.Of(1024, 1), Charged: res.Of(1024, 1)}})
		}
		return cmd
	case "report":
		return &model.NodeReport{
			Node: s.nodes[host], Started: s.containers("started"), Ended: s.exits(), Health: &model.Health{Sick: s.d.Input != "", Report: s.d.Input},
		}
	case "submit":
		return &model.Submit{Submission: model.Submission{
			AppInfo: model.AppInfo{ID: s.app(), User: "ann", Unmanaged: s.d.HasArg("unmanaged")},
			Queue:   arg(s, "queue", "default"), Priority: int32(arg(s, "priority", 0)), MasterAsk: anywhere(1, s.size()), KeepContainers: s.d.HasArg("keep"),
			Lifetime: time.Duration(arg(s, "lifetime", 0)) * time.Second, FailureWindow: time.Duration(arg(s, "window", 0)) * time.Second,
		}}
	case "launched":
		return &model.MasterLaunched{Attempt: s.attempt(), Failure: s.d.Input}
	case "register":
		return &model.RegisterMaster{Attempt: s.attempt()}
	case "allocate":
		return &model.Allocate{Attempt: s.attempt(), Asks: s.asks(), Release: s.containers("release"), Blacklist: s.list("blacklist"), Unblacklist: s.list("unblacklist")}
	case "finish":
		return &model.FinishMaster{Attempt: s.attempt(), Final: model.FinalSucceeded}
	case "kill":
		return &model.Kill{App: s.app(), Reason: "Killed."}
	case "move":
		return &model.Move{App: s.app(), Queue: arg(s, "queue", "")}
	case "roll":
		return &model.RollKey{Purpose: model.MasterKey, Key: model.Key{ID: int32(arg(s, "key", 0)), Secret: []byte("secret")}}
	}
	s.d.Fatalf(s.t, "unknown command %s", s.d.Cmd)
	return nil
}

func (s *story) asks() []model.AskRow {
	if !s.d.HasArg("count") {
		return nil
	}
	rows := anywhere(arg(s, "count", 0), s.size())
	rows[0].Strict = s.d.HasArg("only")
	for _, place := range s.list("on") {
		rows = append(rows, model.AskRow{Place: place, Count: int32(arg(s, "each", arg(s, "count", 0)))})
	}
	return rows
}

func (s *story) why() {
	status, all, err := s.Explain(s.app())
	if err != nil {
		s.say("refused: %v", err)
		return
	}
	s.say("%s", strings.TrimSpace(status.State.String()+" "+status.Diagnostics()))
	for _, e := range all {
		for _, nodes := range e.Nodes {
			s.say("  %d: %s", nodes.Count, nodes.Detail())
		}
		if e.StartsNow != (res.Vector{}) {
			s.say("  would start now: %s", e.StartsNow)
		}
	}
}

func (s *story) narrate(output model.Output) {
	each := func(verb string, containers []model.Placed) {
		for _, c := range containers {
			s.say("%s: %s %s", c.Node.ID.Host, verb, short(c.ID))
		}
	}
	switch v := output.Value.(type) {
	case model.LaunchMaster:
		s.say("%s: launch AM %s", v.Node.ID.Host, short(v.ID))
	case model.KillContainers:
		each("kill", v.Containers)
	case model.ForgetContainers:
		each("forget", v.Containers)
	case model.CleanUpApp:
		for _, n := range v.Nodes {
			s.say("%s: clean up application %d", n.ID.Host, v.App.Seq)
		}
	case model.Announce:
		s.say("%s is %s", v.Subject, v.State)
	case model.UseKeys:
		s.say("key %d is in force, and %d is handed out", v.Keys[model.MasterKey].Current.ID, v.Keys[model.MasterKey].Newest().ID)
	case model.Reply:
		s.narrateReply(v.Value)
	}
}

func (s *story) narrateReply(value any) {
	switch v := value.(type) {
	case *model.Registration:
		for i := 0; v != nil && i < len(v.Inherited); i++ {
			s.say("inherits %s", short(v.Inherited[i].ID))
		}
	case *model.Allocation:
		for _, g := range v.Grants {
			s.say("granted %s on %s: %s", short(g.ID), g.Node.ID.Host, g.Asked)
		}
		for _, exit := range v.Exits {
			s.say("ended %s with %d: %s", short(exit.ID), exit.Status, exit.Diagnostics)
		}
		for _, n := range v.NodeNews {
			s.say("news: %s is %s", n.ID.Host, n.State)
		}
	}
}
