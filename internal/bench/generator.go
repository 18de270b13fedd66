package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/model"
	"bobbin/internal/yarn/client"
	"bobbin/internal/yarn/convert"
)

const (
	trackerConnections = 32
	setUpTimeout       = 3 * time.Minute // for each of: the nodes to register; the applications to start
	withdrawTimeout    = 20 * time.Second
)

// generator is the simulated cluster around one ResourceManager.
type generator struct {
	manager  *client.Manager
	where    config.Manager
	pid      int
	queues   []string
	workload Workload

	nodes  []*node
	byHost map[string]*node // read-only once built
	apps   []model.AppID
	tally  tally
}

func newGenerator(manager *client.Manager, where config.Manager, pid int, queues []string, w Workload) *generator {
	g := &generator{manager: manager, where: where, pid: pid, queues: queues, workload: w, byHost: make(map[string]*node, w.Nodes)}
	for i := range w.Nodes {
		n := newNode(i)
		g.nodes = append(g.nodes, n)
		g.byHost[n.id.Host] = n
	}
	return g
}

// measure brings up the nodes and AMs, and keeps them going for the length of the plan.
func (g *generator) measure(ctx context.Context, name string, o Options) (Result, error) {
	say := func(format string, args ...any) {
		if o.Progress != nil {
			o.Progress(name + ": " + fmt.Sprintf(format, args...))
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	var peers errgroup.Group
	spawn := func(run func(context.Context) error) {
		peers.Go(func() error { stop(run(ctx)); return nil }) // a peer returns only when it fails, or is stopped
	}
	defer func() { stop(nil); _ = peers.Wait() }()

	say("registering %d nodes and %d applications", len(g.nodes), g.workload.Apps)
	err := g.startNodes(ctx, spawn)
	if err == nil {
		err = g.startMasters(ctx, spawn)
	}
	var result Result
	if err == nil {
		result, err = (&plan{load: g, options: o, say: say}).run(ctx)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	result.Server = name
	return result, nil
}

// eachTracker shares the nodes out among connections, and runs f on all of them at once.
func (g *generator) eachTracker(ctx context.Context, f func(context.Context, *tracker) error) ([]*tracker, error) {
	trackers := make([]*tracker, min(trackerConnections, len(g.nodes)))
	for i := range trackers {
		trackers[i] = &tracker{tally: &g.tally, conn: client.NewConn(client.ConnConfig{
			ClientConfig: ipc.ClientConfig{
				Address: g.where.Tracker.String(), Protocol: convert.TrackerProtocol, User: fmt.Sprint("nodes", i),
				Protection: g.where.RPC.Protection, MaxFrame: g.where.RPC.MaxFrame,
			},
			Explain: g.where.Tracker.Explain,
		})}
	}
	for i, n := range g.nodes {
		t := trackers[i%len(trackers)]
		t.nodes = append(t.nodes, n)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range trackers {
		group.Go(func() error { return f(ctx, t) })
	}
	return trackers, group.Wait()
}

func hangUp(trackers []*tracker) {
	for _, t := range trackers {
		_ = t.conn.Close()
	}
}

func (g *generator) startNodes(ctx context.Context, spawn func(func(context.Context) error)) error {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	trackers, err := g.eachTracker(ctx, func(ctx context.Context, t *tracker) error { return t.register(ctx, g.workload) })
	if err != nil {
		hangUp(trackers)
		return err
	}
	// Heartbeats are spread evenly, but not in the order of registration: a scheduler that fills
	// nodes in that order would have all its containers end in one burst each second.
	origin := time.Now()
	for turn, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(g.nodes)) {
		n, t := g.nodes[i], trackers[turn%len(trackers)]
		n.due = origin.Add(time.Second * time.Duration(turn) / time.Duration(len(g.nodes)))
		t.nodes[turn/len(trackers)] = n
	}
	for _, t := range trackers {
		spawn(t.run)
	}
	// Stock adds a node to its books some time after it has answered the registration.
	for {
		active, err := g.manager.ActiveNodes(ctx)
		if err == nil && active >= len(g.nodes) {
			return nil
		}
		if err == nil {
			err = sleep(ctx, 100*time.Millisecond)
		}
		if err != nil {
			return fmt.Errorf("wait for %d nodes to be counted: %w", len(g.nodes), err)
		}
	}
}

func (g *generator) startMasters(ctx context.Context, spawn func(func(context.Context) error)) error {
	ctx, cancel := context.WithTimeout(ctx, setUpTimeout)
	defer cancel()
	for i := range g.workload.Apps {
		app, err := g.manager.NewApplication(ctx)
		if err != nil {
			return err
		}
		g.apps = append(g.apps, app)
		if err := g.manager.SubmitUnmanaged(ctx, app, "bench", g.queues[i%len(g.queues)]); err != nil {
			return err
		}
	}
	origin := time.Now()
	for i, app := range g.apps {
		conn, err := g.manager.Attach(ctx, app, nil)
		if err != nil {
			return err
		}
		m := newMaster(i, len(g.apps), origin, g.byHost, &g.tally)
		spawn(func(ctx context.Context) error {
			defer conn.Close()
			return fmt.Errorf("allocate for %v: %w", app, m.run(ctx, conn))
		})
	}
	return nil
}

// withdraw leaves a ResourceManager that goes on running as empty as it was, after an interrupt too.
func (g *generator) withdraw(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	var killErr error
	for _, app := range g.apps {
		if killErr = g.manager.Kill(ctx, app, "bobbin bench has ended."); killErr != nil {
			break
		}
	}
	trackers, err := g.eachTracker(ctx, func(ctx context.Context, t *tracker) error { return t.unregister(ctx) })
	hangUp(trackers)
	return errors.Join(killErr, err)
}

// sleep waits for d, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	return sleepOn(ctx, time.NewTimer(d), d)
}

// sleepOn is sleep for a loop that keeps its timer.
func sleepOn(ctx context.Context, timer *time.Timer, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	timer.Reset(d)
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
