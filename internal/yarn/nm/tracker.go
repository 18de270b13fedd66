package nm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/version"
	"bobbin/internal/yarn/client"
	"bobbin/internal/yarn/convert"
)

const (
	defaultInterval = time.Second // between heartbeats, unless the ResourceManager says otherwise
	farewellWait    = 2 * time.Second
	complainEvery   = time.Minute
)

// After either of these the node keeps its containers, and registers again.
var (
	errResync    = errors.New("the ResourceManager asks the node to register again")
	errSucceeded = errors.New("refusing a ResourceManager that has been succeeded")
)

// Tracker keeps the ResourceManager informed and carries out its orders. Run, and after it Leave,
// are called from one goroutine.
type Tracker struct {
	manager config.Manager
	user    string
	node    *node.Node
	guard   *Guard
	log     *slog.Logger

	epoch          int64 // the highest that a ResourceManager has shown
	responseID     int32
	unanswered     *heartbeat // sent, perhaps received
	lastComplained time.Time
	registered     atomic.Bool
}

// heartbeat is a request, and the statuses that it carries.
type heartbeat struct {
	request  *pb.NodeHeartbeatRequestProto
	statuses []node.Status
}

// NewTracker returns a Tracker that will call the ResourceManager as user.
func NewTracker(manager config.Manager, user string, n *node.Node, guard *Guard, log *slog.Logger) *Tracker {
	return &Tracker{manager: manager, user: user, node: n, guard: guard, log: log}
}

// Registered reports whether the ResourceManager knew the node when last heard from. Anyone may call it.
func (t *Tracker) Registered() bool { return t.registered.Load() }

// Run registers and sends heartbeats. It returns nil when ctx ends, and an error if the
// ResourceManager turns the node away or stays out of reach for longer than the node is to wait.
func (t *Tracker) Run(ctx context.Context) error {
	defer t.guard.endRegistration()
	conn := t.connect(convert.TrackerProtocol, t.manager.ConnectWait)
	defer conn.Close()
	var lost time.Time // when the node last stopped being registered
	for {
		err := t.serve(ctx, conn)
		if ctx.Err() != nil {
			return nil
		}
		if t.registered.Swap(false) {
			lost = time.Now()
		}
		switch {
		case errors.Is(err, errResync):
			t.log.Info(err.Error())
		case errors.Is(err, errSucceeded) && time.Since(lost) < t.manager.ConnectWait:
			t.complain(err)
			pause(ctx, t.manager.RetryInterval)
		default:
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (t *Tracker) connect(protocol string, wait time.Duration) *client.Conn {
	return client.NewConn(client.ConnConfig{
		ClientConfig: ipc.ClientConfig{
			Address: t.manager.Tracker.String(), Protocol: protocol, User: t.user,
			Protection: t.manager.RPC.Protection, MaxFrame: t.manager.RPC.MaxFrame,
		},
		Wait: wait, RetryInterval: t.manager.RetryInterval,
		Explain: t.manager.Tracker.Explain, OnRetry: t.complain,
	})
}

// complain logs the first failure of an outage, and then one a minute.
func (t *Tracker) complain(err error) {
	if time.Since(t.lastComplained) >= complainEvery {
		t.lastComplained = time.Now()
		t.log.Warn("cannot report to the ResourceManager; trying again", "error", err)
	}
}

// serve covers one registration. It always ends with an error.
func (t *Tracker) serve(ctx context.Context, conn *client.Conn) error {
	peer, err := t.register(ctx, conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	news := make(chan chan<- struct{})
	if slices.Contains(peer.GetFeatures(), convert.FeatureWatch) {
		watcher.Go(func() { t.watch(ctx, news) })
	}

	var heard chan<- struct{}
	for {
		interval, err := t.beat(ctx, conn)
		if err != nil {
			return err
		}
		if heard != nil {
			close(heard)
			heard = nil
		}
		select {
		case <-time.After(interval):
		case <-t.node.Endings():
		case heard = <-news:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *Tracker) register(ctx context.Context, conn *client.Conn) (*pb.PeerProto, error) {
	t.guard.beginRegistration()
	defer t.guard.endRegistration()
	address := t.node.Address()
	req := &pb.RegisterNodeManagerRequestProto{
		NodeId:    convert.NodeIDProto(address.ID),
		HttpPort:  new(address.HTTPPort),
		Resource:  convert.ResourceProto(t.node.Size(), t.node.Types()...),
		NmVersion: new(version.Hadoop),
		Bobbin:    &pb.PeerProto{Features: []string{convert.FeatureWatch}, Version: new(version.Bobbin)},
	}
	req.NodeStatus = t.nodeStatus(0, nil)
	for _, status := range t.node.Statuses() {
		req.ContainerStatuses = append(req.ContainerStatuses, recoveryProto(status, t.node.Types()))
	}
	for _, app := range t.node.Apps() {
		req.RunningApplications = append(req.RunningApplications, convert.AppIDProto(app))
	}
	resp := &pb.RegisterNodeManagerResponseProto{}
	if err := conn.Call(ctx, "registerNodeManager", req, resp); err != nil {
		return nil, fmt.Errorf("register with the ResourceManager: %w", err)
	}
	if resp.GetNodeAction() == pb.NodeActionProto_SHUTDOWN {
		return nil, fmt.Errorf("the ResourceManager at %v refused the node %v: %s", t.manager.Tracker, address.ID, resp.GetDiagnosticsMessage())
	}
	if err := t.checkEpoch(resp.GetBobbin()); err != nil {
		return nil, err
	}
	t.responseID, t.unanswered, t.lastComplained = 0, nil, time.Time{}
	t.guard.setManager(resp.GetRmIdentifier())
	t.guard.setKeys(convert.Key(resp.GetNmTokenMasterKey()), convert.Key(resp.GetContainerTokenMasterKey()))
	t.resize(cmp.Or(resp.GetResource(), req.GetResource()))
	t.registered.Store(true)
	t.log.Info("registered with the ResourceManager", "address", t.manager.Tracker, "node", address.ID, "size", t.node.Stats().Size)
	if note := resp.GetDiagnosticsMessage(); note != "" {
		t.log.Warn("the ResourceManager has a remark on this node", "remark", note)
	}
	return resp.GetBobbin(), nil
}

// checkEpoch fences off a ResourceManager that has been succeeded. A stock one shows no epoch.
func (t *Tracker) checkEpoch(peer *pb.PeerProto) error {
	if peer == nil {
		return nil
	}
	if peer.GetEpoch() < t.epoch {
		return fmt.Errorf("%w: the one at %v is in epoch %d, and this node has served one in epoch %d; "+
			"if its state was reset on purpose, start the node again", errSucceeded, t.manager.Tracker, peer.GetEpoch(), t.epoch)
	}
	t.epoch = peer.GetEpoch()
	return nil
}

func (t *Tracker) nodeStatus(responseID int32, statuses []node.Status) *pb.NodeStatusProto {
	p := &pb.NodeStatusProto{
		NodeId:     convert.NodeIDProto(t.node.Address().ID),
		ResponseId: new(responseID),
		NodeHealthStatus: &pb.NodeHealthStatusProto{
			IsNodeHealthy: new(true), HealthReport: new(""), LastHealthReportTime: new(time.Now().UnixMilli()),
		},
	}
	stats := t.node.Stats()
	p.NodeUtilization, p.ContainersUtilization = utilizationProtos(stats)
	p.Strain = &pb.StrainProto{Load: new(float32(stats.Machine.Load)), Pressure: new(float32(stats.Machine.Pressure))}
	for _, status := range statuses {
		p.ContainersStatuses = append(p.ContainersStatuses, statusProto(status, t.node.Types()))
	}
	return p
}

// beat sends one heartbeat, and returns the time until the next. A heartbeat without an answer is sent
// again unchanged, because the ResourceManager may repeat its answer without reading the request.
func (t *Tracker) beat(ctx context.Context, conn *client.Conn) (time.Duration, error) {
	if t.unanswered == nil {
		statuses := t.node.Statuses()
		nodeKey, containerKey := t.guard.currentKeys()
		t.unanswered = &heartbeat{statuses: statuses, request: &pb.NodeHeartbeatRequestProto{
			NodeStatus:                       t.nodeStatus(t.responseID, statuses),
			LastKnownNmTokenMasterKey:        withoutSecret(nodeKey),
			LastKnownContainerTokenMasterKey: withoutSecret(containerKey),
		}}
	}
	resp := &pb.NodeHeartbeatResponseProto{}
	if err := conn.Call(ctx, "nodeHeartbeat", t.unanswered.request, resp); err != nil {
		if convert.Is(err, convert.YarnException) {
			t.complain(err)
			return defaultInterval, nil
		}
		return 0, fmt.Errorf("send a heartbeat: %w", err)
	}
	switch resp.GetNodeAction() {
	case pb.NodeActionProto_RESYNC:
		return 0, fmt.Errorf("%w: %s", errResync, resp.GetDiagnosticsMessage())
	case pb.NodeActionProto_SHUTDOWN:
		return 0, fmt.Errorf("the ResourceManager at %v told the node to shut down: %s", t.manager.Tracker, resp.GetDiagnosticsMessage())
	}
	t.node.Reported(t.unanswered.statuses)
	t.responseID, t.unanswered, t.lastComplained = resp.GetResponseId(), nil, time.Time{}
	t.obey(resp)
	if ms := resp.GetNextHeartBeatInterval(); ms > 0 {
		return time.Duration(min(ms, time.Hour.Milliseconds())) * time.Millisecond, nil
	}
	return defaultInterval, nil
}

// withoutSecret is enough for a ResourceManager, which compares only the IDs.
func withoutSecret(key model.Key) *pb.MasterKeyProto {
	return convert.KeyProto(model.Key{ID: key.ID, Secret: []byte{}})
}

func (t *Tracker) obey(resp *pb.NodeHeartbeatResponseProto) {
	t.guard.setKeys(convert.Key(resp.GetNmTokenMasterKey()), convert.Key(resp.GetContainerTokenMasterKey()))
	t.resize(resp.GetResource())
	for _, id := range resp.GetContainersToCleanup() {
		// One that never started here is unknown. Should it start after all, the order is given again.
		_ = t.node.Stop(convert.ContainerID(id), model.ExitKilledByManager, "Container Killed by ResourceManager")
	}
	for _, id := range resp.GetContainersToBeRemovedFromNm() {
		t.node.Dismiss(convert.ContainerID(id))
	}
	for _, id := range resp.GetApplicationsToCleanup() {
		t.node.EndApp(convert.AppID(id))
		t.guard.forgetApp(convert.AppID(id))
	}
	for _, order := range resp.GetContainersToSignal() {
		if err := t.node.Signal(convert.ContainerID(order.GetContainerId()), model.Signal(order.GetCommand())); err != nil {
			t.log.Warn("cannot pass on the ResourceManager's signal", "signal", order.GetCommand(), "error", err)
		}
	}
	for _, update := range resp.GetContainersToUpdate() {
		if err := t.update(update); err != nil {
			t.log.Info("a container was not resized", "container", convert.ContainerID(update.GetId()), "why", err)
		}
	}
}

// update reads the new size from the token, which alone holds all of it. The ResourceManager needs no signature.
func (t *Tracker) update(p *pb.ContainerProto) error {
	grant, err := token.ParseContainerID(p.GetContainerToken().GetIdentifier(), t.node.Types()...)
	if err != nil {
		return err
	}
	return t.node.Update(grant.ID, grant.Version, grant.Allotment)
}

func (t *Tracker) resize(size *pb.ResourceProto) {
	if size != nil {
		t.node.Resize(convert.KnownResource(size, t.node.Types()...))
	}
}

// Leave tells the ResourceManager that the node is gone, so that its containers are replaced at once.
// Call it when they have ended. It tries once, briefly; failing that, the node will expire.
func (t *Tracker) Leave(ctx context.Context) {
	if !t.registered.Swap(false) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, farewellWait)
	defer cancel()
	conn := t.connect(convert.TrackerProtocol, 0)
	defer conn.Close()
	req := &pb.UnRegisterNodeManagerRequestProto{NodeId: convert.NodeIDProto(t.node.Address().ID)}
	if err := conn.Call(ctx, "unRegisterNodeManager", req, &pb.UnRegisterNodeManagerResponseProto{}); err != nil {
		t.log.Info("stopping without having unregistered", "error", err)
	}
}
