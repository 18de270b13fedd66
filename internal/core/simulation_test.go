package core

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// TestRandomLives throws every kind of command at the core, sensible or not, with restarts from
// any prefix of its records. The books are recounted after each, and must be empty at the end.
func TestRandomLives(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(80) {
		first, again := live(t, seed, seen), live(t, seed, seen)
		if first != again {
			t.Fatalf("seed %d: the same commands gave different outputs", seed)
		}
	}
	for _, kind := range []string{"model.LaunchMaster", "model.KillContainers", "model.ForgetContainers", "model.CleanUpApp", "model.CloseNode", "model.ResizeContainer", "grant", "exit", "preemption", "adopted"} {
		if seen[kind] == 0 {
			t.Errorf("no run produced a %s", kind)
		}
	}
}

type chaos struct {
	*harness
	*rand.Rand
	submitted int
	granted   []model.Grant // ever, as far as the nodes and AMs of this run know
}

// live returns a digest of the run's outputs.
func live(t *testing.T, seed uint64, seen map[string]int) uint64 {
	config := testConfig(leaf("a", 0.7, 1), leaf("b", 0.3, 0.5))
	config.CountCPU, config.MaxEndedApps = seed%2 == 0, int(seed%5)
	config.Root.Children[0].Order, config.Root.Children[1].MasterShare = model.Fair, 0.3
	config.Root.Children[0].Labels, config.Root.Children[0].Shares = []string{model.AnyLabel}, shares(0.7, 1, "x")
	config.Root.Children[0].Users, config.Root.Children[1].MaxRunning = model.UserLimits{Least: 0.5, Factor: 1}, model.AtMost(2)
	config.Locality, config.Packing = model.Locality{HostWait: time.Second, RackWait: time.Second}, model.Packing{Match: true, Wait: time.Second}
	config.Preemption = model.Preemption{Between: seed%3 > 0, Within: seed%3 > 1, Every: time.Second, Notice: 2 * time.Second, PerRound: 0.5}
	c := &chaos{harness: newHarness(config), Rand: rand.New(rand.NewPCG(seed, 0))}
	digest, ids := fnv.New64(), map[model.ContainerID]bool{}
	c.heard = func(output model.Output) {
		seen[fmt.Sprintf("%T", output.Value)]++
		_, _ = fmt.Fprintf(digest, "%v %T", output.Owner, output.Value)
		for _, g := range grantsIn(output, seen) {
			if ids[g.ID] {
				t.Fatalf("seed %d: %s was granted twice", seed, g.ID)
			}
			ids[g.ID], c.granted = true, append(c.granted, g)
			_, _ = fmt.Fprint(digest, g.ID, g.Node.ID)
		}
	}
	for step := range 400 {
		c.step()
		if err := c.audit(seen); err != nil {
			t.Fatalf("seed %d, step %d: %v", seed, step, err)
		}
	}
	for n := range c.submitted {
		_, _ = c.do(&model.Kill{App: appID(n + 1)})
	}
	c.wait(2*config.MasterExpiry, func(string) bool { return true })
	if root := c.sched.Status(); len(c.live) > 0 || root.Used != (res.Vector{}) || root.PendingContainers > 0 || c.Hungry() {
		t.Fatalf("seed %d: %d applications live, and %s used, after all were killed", seed, len(c.live), root.Used)
	}
	return digest.Sum64()
}

func grantsIn(output model.Output, seen map[string]int) []model.Grant {
	if launch, ok := output.Value.(model.LaunchMaster); ok {
		return []model.Grant{launch.Grant}
	}
	reply, _ := output.Value.(model.Reply)
	answer, _ := reply.Value.(*model.Allocation)
	if answer == nil {
		return nil
	}
	seen["grant"] += len(answer.Grants)
	seen["exit"] += len(answer.Exits)
	return answer.Grants
}

func pick[T any](c *chaos, from ...T) T { return from[c.IntN(len(from))] }

func (c *chaos) host() string { return pick(c, "n1", "n2", "n3", "n4") }

func (c *chaos) size() res.Vector {
	return res.Of(pick[int64](c, 512, 1024, 2000, 4096), pick[int64](c, 1, 2))
}

func (c *chaos) attempt() model.AttemptID {
	id := model.AttemptID{App: appID(c.submitted - c.IntN(5)), N: 1}
	if a := c.apps[id.App]; a != nil && c.IntN(10) > 0 {
		return a.Attempt().ID
	}
	return id
}

// recent returns some of the latest grants that pass the test.
func (c *chaos) recent(test func(model.Grant) bool) (grants []model.Grant) {
	for _, g := range c.granted[max(0, len(c.granted)-25):] {
		if test(g) && c.IntN(3) > 0 {
			grants = append(grants, g)
		}
	}
	return grants
}

func (c *chaos) step() {
	switch n := c.IntN(100); {
	case n < 1:
		c.restart(len(c.records) - c.IntN(min(3, len(c.records)+1)))
	case n < 8:
		silent := c.host()
		c.wait(pick(c, time.Second, 7*time.Second, 32*time.Second), func(host string) bool { return host != silent })
	case n < 12:
		_, _ = c.do(c.adminCommand())
	case n < 35:
		_, _ = c.do(c.nodeCommand())
	default:
		_, _ = c.do(c.appCommand())
	}
}

func (c *chaos) adminCommand() model.Command {
	node := model.NodeID{Host: c.host(), Port: 1}
	return pick[model.Command](c,
		&model.AddLabels{Labels: []model.Label{{Name: "x", Exclusive: c.IntN(2) == 0}}},
		&model.LabelNodes{Labels: map[model.NodeID]string{node: pick(c, "", "x", "x")}},
		&model.LabelNodes{Labels: map[model.NodeID]string{{Host: node.Host}: "x"}},
		pick[model.Command](c, &model.RemoveLabels{Names: []string{"x"}}, &model.Reconfigure{Config: c.config}, &model.Decommission{Nodes: []model.NodeID{node}}),
		&model.ResizeNodes{Sizes: map[model.NodeID]res.Vector{node: res.Of(pick[int64](c, 0, 2048, 8192), 4)}},
	)
}

func (c *chaos) nodeCommand() model.Command {
	host := c.host()
	id := model.NodeID{Host: host, Port: 1}
	var running []model.Grant
	var started []model.ContainerID
	var ended []model.Exit
	for _, g := range c.recent(func(g model.Grant) bool { return g.Node.ID == id || c.IntN(50) == 0 }) {
		if c.IntN(4) == 0 {
			ended = append(ended, model.Exit{ID: g.ID, Status: pick(c, 0, 1, model.ExitAborted, model.ExitNeverRan)})
		} else {
			running, started = append(running, g), append(started, g.ID)
		}
	}
	health := model.Health{Sick: c.IntN(12) == 0}
	switch n := c.IntN(20); {
	case n == 0:
		return &model.UnregisterNode{Node: id}
	case n < 4 || c.fleet.byID[id] == nil:
		node := model.Node{ID: id, Rack: "/" + pick(c, "r1", "r2"), Capacity: res.Of(pick[int64](c, 4096, 8192), 6)}
		return &model.RegisterNode{Node: node, Health: health, Running: running, Ended: ended}
	}
	return &model.NodeReport{Node: c.nodes[host], Started: started, Ended: ended, Health: &health}
}

func (c *chaos) appCommand() model.Command {
	attempt := c.attempt()
	switch n := c.IntN(65); {
	case n < 5:
		c.submitted++
		return &model.Submit{Submission: model.Submission{
			AppInfo: model.AppInfo{ID: appID(c.submitted), User: pick(c, "ann", "bob"), Unmanaged: c.IntN(3) == 0}, Queue: pick(c, "a", "b"), MaxAttempts: 4,
			MasterAsk: anywhere(1, c.size()), KeepContainers: c.IntN(2) == 0, Lifetime: pick(c, 0, 0, time.Minute),
		}}
	case n < 6:
		return &model.Kill{App: attempt.App}
	case n < 7:
		return &model.FailAttempt{Attempt: attempt}
	case n < 8:
		return &model.FinishMaster{Attempt: attempt}
	case n < 10:
		return &model.Move{App: attempt.App, Queue: pick(c, "a", "b")}
	case n < 11:
		return &model.SetPriority{App: attempt.App, Priority: c.Int32N(3)}
	case n < 15:
		return &model.MasterLaunched{Attempt: attempt, Failure: pick(c, "", "", "refused")}
	case n < 30:
		return &model.RegisterMaster{Attempt: attempt}
	}
	cmd := &model.Allocate{Attempt: attempt, Blacklist: []string{c.host()}[:c.IntN(8)/7], Unblacklist: []string{c.host()}}
	for range c.IntN(3) {
		cmd.Asks = append(cmd.Asks, model.AskRow{
			AskKey: model.AskKey{Priority: c.Int32N(2)}, Place: pick(c, "*", "*", "*", c.host(), "/r1"), Count: pick[int32](c, 0, 1, 2, 3, 12), Size: c.size(), Strict: c.IntN(6) == 0,
			Labels: pick(c, "", "", "", "", "|x", "x|", "x"),
		})
	}
	for _, g := range c.recent(func(g model.Grant) bool { return g.ID.Attempt.App == attempt.App && c.IntN(5) == 0 }) {
		if c.IntN(3) == 0 {
			cmd.Resizes = append(cmd.Resizes, model.Resize{ID: g.ID, Size: c.size()})
		} else {
			cmd.Release = append(cmd.Release, g.ID)
		}
	}
	return cmd
}

// audit recounts every total from the containers themselves.
func (c *chaos) audit(seen map[string]int) error {
	byNode, byQueue := map[*node]res.Vector{}, map[string]res.Vector{}
	containers := 0
	for _, a := range c.live {
		var used res.Vector
		for _, k := range a.containers.all() {
			if k.app != a || !slices.Contains(k.node.containers(), k) || k.held.Node != k.node.room || !k.collected() && a.mailbox.grants[k.mailAt-1] != k {
				return fmt.Errorf("%s is not where its application, node and mailbox have it", k.id)
			}
			if k.id.Seq>>model.EpochShift < c.epoch {
				seen["adopted"]++
			}
			used, byNode[k.node] = used.Plus(k.held.Charged), byNode[k.node].Plus(k.held.Charged)
		}
		if used != a.Used || a.Attempt().State.Ended() {
			return fmt.Errorf("%s (%s) holds %s, but the books say %s", a.ID, a.Attempt().State, used, a.Used)
		}
		byQueue[a.Queue], containers = byQueue[a.Queue].Plus(used), containers+a.containers.count
		if slices.ContainsFunc(c.statusOf(a).Waits, func(w model.Wait) bool { return w.Cause == model.WaitTurn }) {
			return fmt.Errorf("%s waits for no reason", a.ID)
		}
		if a.Attempt().State == model.AttemptScheduled && !a.consumer.Waiting() {
			return fmt.Errorf("%s has no AM, and asks for none", a.ID)
		}
	}
	seen["preemption"] += int(c.totals.Preempted)
	var states [model.NodeStates]int
	for _, n := range c.fleet.slots {
		states[n.state]++
		containers -= len(n.containers())
		if used := n.status().Used; used != byNode[n] || (n.room != nil) != (n.state == model.NodeRunning) {
			return fmt.Errorf("%s (%s) holds %s, but the books say %s", n.ID, n.state, byNode[n], used)
		}
	}
	for _, q := range c.sched.Status().Children {
		if q.Used != byQueue[q.Path] {
			return fmt.Errorf("%s holds %s, but the books say %s", q.Path, byQueue[q.Path], q.Used)
		}
	}
	if containers != 0 || states != c.totals.Nodes || len(c.apps) != len(c.live)+len(c.ended) {
		return fmt.Errorf("%d stray containers; nodes %v against %v; %d applications against %d + %d", containers, states, c.totals.Nodes, len(c.apps), len(c.live), len(c.ended))
	}
	return nil
}
