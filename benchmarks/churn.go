package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// The pace of the load, in milliseconds of virtual time, of which each has one turn.
const (
	pollEvery = 200 // an AM calls, as Spark's does while it wants containers
	tickEvery = 100 // as in the engine
	beatEvery = 1000
	appLife   = 100_000 // on average
)

const (
	// perPoll is how many containers an AM releases in a call, on average. 10,000 AMs release 250,000 in a
	// virtual second, so the ticks and calls that are timed are those of a cluster running at that rate.
	perPoll = 5
	// backlog is how many containers every AM keeps waiting, when demand exceeds the cluster.
	backlog = 4 * perPoll
	// aim is how full the AMs keep the cluster otherwise, and leastFull how full it must be for a run to count.
	aim, leastFull = 0.925, 0.90
)

// One rack in ten has each label.
const exclusive, shared = "gpu", "spot"

var masterSize = res.Of(2048, 1)

// churn is a busy cluster whose applications release containers and ask for others.
type churn struct {
	*driver
	site
	saturated bool // the AMs want more than there is
	random    *rand.Rand
	leaves    []string
	hosts     map[string][]*model.Node // by label

	masters  []master
	slotOf   map[model.AppID]int // the index among masters
	capacity res.Vector
	held     res.Vector // as far as the AMs have heard
	workers  int        // the same, in containers
	unheard  res.Vector // what was granted besides, at the last tick
	millis   int        // since the start
	tally    tally
}

// tally is what a run has seen.
type tally struct {
	placements, onNamedHost int
	ticks                   int
	memory, cpu, waiting    float64 // summed over the ticks
	emptiest                float64 // the lowest that either resource has been
}

func newChurn(s site, saturated bool) (*churn, error) {
	c := &churn{
		site: s, saturated: saturated, random: rand.New(rand.NewPCG(1, 2)), leaves: s.leaves(), capacity: nodeSize.Times(int64(s.nodes)),
		hosts: map[string][]*model.Node{}, masters: make([]master, s.apps), slotOf: map[model.AppID]int{},
	}
	config, labels := s.config(exclusive, shared), map[model.NodeID]string{}
	limit(&config.Root, 1)
	for i := range s.nodes {
		labels[s.node(i).ID] = [10]string{exclusive, shared}[i/nodesPerRack%10]
	}
	var err error
	c.driver, err = newDriver(s, config,
		&model.AddLabels{Labels: []model.Label{{Name: exclusive, Exclusive: true}, {Name: shared}}}, &model.LabelNodes{Labels: labels})
	if err != nil {
		return nil, err
	}
	for _, n := range c.driver.nodes {
		c.hosts[labels[n.ID]] = append(c.hosts[labels[n.ID]], n)
	}
	for slot := range c.masters {
		c.submit(slot)
	}
	return c, nil
}

// submit starts an application in a slot. One in ten needs the exclusive label, one prefers the shared one, and two name hosts.
func (c *churn) submit(slot int) {
	m := &c.masters[slot]
	*m = master{attempt: attemptOf(len(c.slotOf)), size: shape(c.random.IntN(shapes)), owed: c.random.Float64()}
	// Each leaf gets all kinds, and so does each turn.
	switch (slot + slot/len(c.leaves)) % 10 {
	case 0:
		m.labels = exclusive
	case 1:
		m.labels = shared + "|"
	case 2, 3:
		m.hosts = c.hosts[""]
	}
	c.slotOf[m.attempt.App] = slot
	c.held.Add(&masterSize)
	leaf := slot % len(c.leaves)
	c.send(unread, &model.Submit{Submission: model.Submission{
		AppInfo: model.AppInfo{ID: m.attempt.App, User: fmt.Sprintf("user%d", leaf*usersPerLeaf+c.random.IntN(usersPerLeaf))},
		Queue:   c.leaves[leaf], MasterAsk: []model.AskRow{{Place: model.AnyNode, Count: 1, Size: masterSize}},
	}})
}

// replace ends an application, with all that it holds, and submits another.
func (c *churn) replace(slot int) {
	m := &c.masters[slot]
	if !m.running {
		return
	}
	c.send(unread, &model.Kill{App: m.attempt.App})
	c.hold(m, -len(m.containers))
	c.held.Sub(&masterSize)
	c.submit(slot)
}

func (c *churn) hold(m *master, change int) {
	c.held.Add(new(m.size.Times(int64(change))))
	c.workers += change
}

// run lets virtual time pass.
func (c *churn) run(d time.Duration) {
	for range d.Milliseconds() {
		c.millis++
		c.now++
		if c.random.IntN(appLife) < c.apps {
			c.replace(c.random.IntN(c.apps))
		}
		for slot := c.millis % pollEvery; slot < c.apps; slot += pollEvery {
			if m := &c.masters[slot]; m.running {
				c.poll(m)
				c.send(model.Ticket(slot+1), &m.call)
			}
		}
		if c.millis%tickEvery == 0 {
			c.tick()
		}
		for _, output := range c.turn() {
			c.hear(output.Value)
		}
	}
}

func (c *churn) tick() {
	const groups = beatEvery / tickEvery
	seen := &model.NodesSeen{Beats: make([]model.Beat, 0, len(c.driver.nodes)/groups+1)}
	for i := c.millis / tickEvery % groups; i < len(c.driver.nodes); i += groups {
		seen.Beats = append(seen.Beats, model.Beat{Node: c.driver.nodes[i]})
	}
	c.send(0, seen)
	c.send(0, &model.Tick{})
}

// poll prepares an AM's next call.
func (c *churn) poll(m *master) {
	// Every AM gives up the same part of what it holds, so that none gathers containers without end.
	c.hold(m, -m.release(min(1, float64(perPoll*c.apps)/float64(c.workers+1))))
	memory, cpu := c.parts(new(c.held.Plus(c.unheard)))
	more := perPoll - 2
	switch {
	case !m.started:
		m.started, more = true, c.fairCount()
	case c.saturated:
		more = backlog
	case min(memory, cpu) < aim:
		more = perPoll + 2
	}
	m.ask(max(m.waiting, min(m.waiting+more, max(more, backlog))), c.random)
}

// fairCount is about how many containers an application holds once the cluster is full.
func (c *churn) fairCount() int {
	const meanCPU = 2.5 * res.Core
	return int((aim*float64(c.capacity[res.CPU])/float64(c.apps) - float64(masterSize[res.CPU])) / meanCPU)
}

func (c *churn) parts(used *res.Vector) (memory, cpu float64) {
	return float64(used[res.Memory]) / float64(c.capacity[res.Memory]), float64(used[res.CPU]) / float64(c.capacity[res.CPU])
}

func (c *churn) hear(output any) {
	switch v := output.(type) {
	case model.Reply:
		if answer, ok := v.Value.(*model.Allocation); ok {
			m := &c.masters[v.Ticket-1]
			c.tally.placements += len(answer.Grants)
			c.tally.onNamedHost += m.receive(answer.Grants)
			c.hold(m, len(answer.Grants))
		}
	case model.LaunchMaster:
		attempt := v.ID.Attempt
		c.send(0, &model.MasterLaunched{Attempt: attempt})
		c.send(unread, &model.RegisterMaster{Attempt: attempt})
		c.masters[c.slotOf[attempt.App]].running = true
	case model.ClusterChanged:
		if c.millis%tickEvery == 0 {
			t := &c.tally
			memory, cpu := c.parts(&v.Status.Root.Used)
			c.unheard = v.Status.Root.Used.Minus(c.held)
			t.ticks++
			t.memory, t.cpu, t.emptiest = t.memory+memory, t.cpu+cpu, min(t.emptiest, memory, cpu)
			t.waiting += float64(v.Status.Root.PendingContainers)
		}
	}
}

// outcome is a timed run.
type outcome struct {
	tally
	took, apply, schedule, drain time.Duration
}

func (o outcome) rate() float64 { return float64(o.placements) / o.took.Seconds() }

// measure times a span of virtual time, all the driver's own work included.
func (c *churn) measure(span time.Duration) (outcome, error) {
	c.tally, c.apply, c.schedule, c.drain = tally{emptiest: 1}, 0, 0, 0
	began := time.Now()
	c.run(span)
	o := outcome{c.tally, time.Since(began), c.apply, c.schedule, c.drain}
	if c.err == nil && o.emptiest < leastFull {
		return o, fmt.Errorf("the cluster fell to %.1f%% full, and a run counts only at %.0f%% or more", 100*o.emptiest, 100*leastFull)
	}
	return o, c.err
}
