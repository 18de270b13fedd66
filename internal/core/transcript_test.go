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
		s.wait(s.seconds("seconds"), func(host string) bool { return !slices.Contains(silent, host) })
	case "stall":
		s.clock = s.clock.Add(s.seconds("seconds"))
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
	config := testConfig(s.queues()...)
	config.CountCPU, config.MaxEndedApps = s.d.HasArg("drf"), arg(s, "max-ended", 100)
	config.MinAllocation[res.Memory], config.MaxAllocation[res.Memory] = arg[int64](s, "min", 1024), arg[int64](s, "max", 8192)
	config.Increment, config.Strain.Load = config.MinAllocation, 2
	config.Locality.HostWait, config.Locality.RackWait = s.seconds("locality-wait"), s.seconds("locality-wait")
	config.Packing = model.Packing{Match: s.d.HasArg("match"), Wait: 5 * time.Second}
	config.Preemption = model.Preemption{Between: s.d.HasArg("preempt"), Within: s.d.HasArg("preempt"), Every: time.Second, Notice: 15 * time.Second, PerRound: 1}
	s.harness = newHarness(config)
	s.heard = s.narrate
}

func (s *story) seconds(name string) time.Duration {
	return time.Duration(arg(s, name, 0)) * time.Second
}

// queues reads a leaf from each line of the input: a name, then settings.
func (s *story) queues() (all []model.QueueConfig) {
	for line := range strings.Lines(s.d.Input) {
		name, args, err := datadriven.ParseLine(strings.TrimSpace(line))
		if err != nil {
			s.d.Fatalf(s.t, "%s: %v", line, err)
		}
		one := &story{t: s.t, d: &datadriven.TestData{CmdArgs: args}}
		q := leaf(name, 0, 0)
		q.Shares, q.Labels = shares(arg(one, "guarantee", 1.0), arg(one, "maximum", 1.0), one.list("share-of")...), one.list("labels")
		q.MasterShare, q.Users.Factor, q.MaxLifetime = arg(one, "am-share", 1.0), arg(one, "user-factor", 0.0), one.seconds("max-lifetime")
		q.Preemption.Exempt, q.Preemption.MinimumWait = one.d.HasArg("exempt"), -1
		if one.d.HasArg("max-running") {
			q.MaxRunning = model.AtMost(arg(one, "max-running", 0))
		}
		all = append(all, q)
	}
	return all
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
			Queue:   arg(s, "queue", "default"), Priority: new(int32(arg(s, "priority", 0))), WorkerCPU: arg[int64](s, "worker-cpu", 0), MasterAsk: anywhere(1, s.size()), KeepContainers: s.d.HasArg("keep"),
			Lifetime: s.seconds("lifetime"), FailureWindow: s.seconds("window"),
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
	case "resize":
		resize := model.Resize{ID: s.containers("container")[0], Version: int32(arg(s, "version", 0)), Size: s.size()}
		return &model.Allocate{Attempt: s.attempt(), Resizes: []model.Resize{resize}}
	case "load":
		return &model.NodesSeen{Beats: []model.Beat{{Node: s.nodes[host], Vitals: model.Vitals{Load: float32(arg(s, "is", 0.0))}}}}
	case "declare":
		return &model.AddLabels{Labels: []model.Label{{Name: arg(s, "label", ""), Exclusive: !s.d.HasArg("shared")}}}
	case "undeclare":
		return &model.RemoveLabels{Names: s.list("label")}
	case "label":
		return &model.LabelNodes{Labels: map[model.NodeID]string{{Host: host}: arg(s, "as", "")}}
	case "resize-node":
		return &model.ResizeNodes{Sizes: map[model.NodeID]res.Vector{{Host: host, Port: 1}: s.size()}}
	case "refresh":
		config := *s.config
		config.Root.Children = s.queues()
		return &model.Reconfigure{Config: &config}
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
	rows[0].Strict, rows[0].Labels, rows[0].Priority = s.d.HasArg("only"), arg(s, "labels", ""), int32(arg(s, "priority", 0))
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
		for _, id := range v.Doomed {
			s.say("notice: %s", short(id))
		}
		for _, r := range v.Resized {
			s.say("resized %s to %s, version %d", short(r.ID), r.Asked, r.Version)
		}
		for _, r := range v.NotResized {
			s.say("not resized %s: %s", short(r.ID), r.Reason)
		}
		for _, n := range v.NodeNews {
			s.say("news: %s is %s", n.ID.Host, n.State)
		}
	}
}
