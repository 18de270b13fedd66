package nm

import (
	"context"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/conf"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatalf("no %T came", *new(T))
		panic("unreachable")
	}
}

func refused(t *testing.T, err error, class, text string) {
	t.Helper()
	if err == nil || class != "" && !convert.Is(err, class) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, class, text)
	}
}

var attempt = model.AttemptID{App: model.AppID{Cluster: 1767225600000, Seq: 1}, N: 1}

// exchange is a call that waits for the test to answer it.
type exchange[Req, Resp any] struct {
	req    *Req
	answer chan<- *Resp // nil is answered with an exception
}

func scripted[Req, Resp any](calls chan exchange[Req, Resp]) func(context.Context, *ipc.Caller, *Req) (*Resp, error) {
	return func(ctx context.Context, _ *ipc.Caller, req *Req) (*Resp, error) {
		answer := make(chan *Resp, 1)
		select {
		case calls <- exchange[Req, Resp]{req, answer}:
		case <-ctx.Done():
		}
		select {
		case resp := <-answer:
			if resp != nil {
				return resp, nil
			}
		case <-ctx.Done():
		}
		return nil, convert.Throw(convert.YarnException, "no answer")
	}
}

// harness is a real node on real sockets, for which the test plays the ResourceManager and the AM.
type harness struct {
	t       *testing.T
	id      model.NodeID
	node    *node.Node
	guard   *Guard
	tracker *Tracker
	stop    context.CancelFunc // ends the tracker
	result  chan error

	registrations chan exchange[pb.RegisterNodeManagerRequestProto, pb.RegisterNodeManagerResponseProto]
	heartbeats    chan exchange[pb.NodeHeartbeatRequestProto, pb.NodeHeartbeatResponseProto]
	watches       chan exchange[pb.WatchRequestProto, pb.WatchResponseProto]
	farewells     chan exchange[pb.UnRegisterNodeManagerRequestProto, pb.UnRegisterNodeManagerResponseProto]

	nodeKey, containerKey model.Key
	managerID, seq        int64
}

func open[T any](channel *chan T) chan T { *channel = make(chan T); return *channel }

// newHarness takes settings as pairs of key and value.
func newHarness(t *testing.T, settings ...string) *harness {
	log := slog.New(slog.DiscardHandler)
	managerPort, nodePort := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	c := conf.New()
	settings = append([]string{
		"yarn.resourcemanager.resource-tracker.address", managerPort.Addr().String(), "yarn.resourcemanager.connect.retry-interval.ms", "10",
		"yarn.nodemanager.local-dirs", t.TempDir(), "yarn.nodemanager.log-dirs", t.TempDir(),
	}, settings...)
	for i := 0; i < len(settings); i += 2 {
		c.Set(settings[i], settings[i+1])
	}
	site := must((&config.Site{Conf: c}).NodeManager())

	h := &harness{t: t, id: must(model.ParseNodeID(nodePort.Addr().String())), result: make(chan error, 1), nodeKey: token.NewKey(-5), containerKey: token.NewKey(0), managerID: 77}
	h.node, h.guard = must(node.New(site, node.Address{ID: h.id, HTTPPort: 8042}, log)), NewGuard(h.id)
	h.tracker = NewTracker(site.Manager, "yarn", h.node, h.guard, log)
	manager := ipc.NewServer(ipc.ServerConfig{Log: log, Protocols: []ipc.Protocol{
		{Name: convert.WatchProtocol, Methods: map[string]ipc.Method{"watch": ipc.Unary(scripted(open(&h.watches)))}},
		{Name: convert.TrackerProtocol, Methods: map[string]ipc.Method{
			"registerNodeManager":   ipc.Unary(scripted(open(&h.registrations))),
			"nodeHeartbeat":         ipc.Unary(scripted(open(&h.heartbeats))),
			"unRegisterNodeManager": ipc.Unary(scripted(open(&h.farewells))),
		}},
	}})
	server := ipc.NewServer(ipc.ServerConfig{Log: log, Protocols: []ipc.Protocol{Protocol(h.node, h.guard)}, Authenticate: h.guard.Authenticate})

	var tracking context.Context
	tracking, h.stop = context.WithCancel(t.Context())
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { check(manager.Serve(t.Context(), managerPort)) })
	running.Go(func() { check(server.Serve(t.Context(), nodePort)) })
	running.Go(func() { check(h.node.Run(t.Context())) })
	running.Go(func() { h.result <- h.tracker.Run(tracking) })
	return h
}

// register answers a registration. Without a peer it does so as a stock ResourceManager.
func (h *harness) register(peer *pb.PeerProto) *pb.RegisterNodeManagerRequestProto {
	h.t.Helper()
	call := receive(h.t, h.registrations)
	call.answer <- &pb.RegisterNodeManagerResponseProto{
		NmTokenMasterKey: convert.KeyProto(h.nodeKey), ContainerTokenMasterKey: convert.KeyProto(h.containerKey), RmIdentifier: new(h.managerID), Bobbin: peer,
	}
	return call.req
}

// beat answers a heartbeat, and asks for the next at once unless the orders say otherwise.
func (h *harness) beat(orders *pb.NodeHeartbeatResponseProto) *pb.NodeHeartbeatRequestProto {
	h.t.Helper()
	call := receive(h.t, h.heartbeats)
	orders.ResponseId = new(call.req.GetNodeStatus().GetResponseId() + 1)
	if orders.NextHeartBeatInterval == nil {
		orders.NextHeartBeatInterval = new(int64(1))
	}
	call.answer <- orders
	return call.req
}

// order returns once the node has carried out the orders.
func (h *harness) order(orders *pb.NodeHeartbeatResponseProto) *pb.NodeHeartbeatRequestProto {
	h.t.Helper()
	h.beat(orders)
	return h.beat(&pb.NodeHeartbeatResponseProto{})
}

// end answers heartbeats until one tells of the container's end.
func (h *harness) end(id model.ContainerID) model.Exit {
	h.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		for _, status := range h.beat(&pb.NodeHeartbeatResponseProto{}).GetNodeStatus().GetContainersStatuses() {
			if exit := convert.Exit(status); exit.ID == id && status.GetState() == pb.ContainerStateProto_C_COMPLETE {
				return exit
			}
		}
	}
	h.t.Fatalf("%v has not ended", id)
	return model.Exit{}
}

func (h *harness) dial(id token.NodeID, key model.Key) (*ipc.Client, error) {
	client, err := ipc.Dial(h.t.Context(), ipc.ClientConfig{Address: h.id.String(), Protocol: convert.ContainerProtocol, Token: new(id.Sign(key))})
	if err == nil {
		h.t.Cleanup(func() { client.Close() })
	}
	return client, err
}

func (h *harness) master() *ipc.Client {
	return must(h.dial(token.NodeID{Attempt: attempt, Node: h.id, User: "alice"}, h.nodeKey))
}

func (h *harness) grant() token.ContainerID {
	h.seq++
	size := res.Of(512, 1)
	return token.ContainerID{
		ID: model.ContainerID{Attempt: attempt, Seq: h.seq}, Node: h.id, User: "alice", Allotment: model.Allotment{Asked: size, Charged: size},
		Expires: model.TimeOf(time.Now().Add(time.Hour)), ManagerID: h.managerID, Priority: 3,
	}
}

func command(text string) *pb.ContainerLaunchContextProto {
	return &pb.ContainerLaunchContextProto{Command: []string{text}}
}

func firstFailure(err error, failures []*pb.ContainerExceptionMapProto) error {
	if err != nil || len(failures) == 0 {
		return err
	}
	return &ipc.Error{Class: failures[0].GetException().GetClassName(), Message: failures[0].GetException().GetMessage()}
}

func (h *harness) start(master *ipc.Client, launch *pb.ContainerLaunchContextProto, tokens ...token.Token) error {
	req, resp := &pb.StartContainersRequestProto{}, &pb.StartContainersResponseProto{}
	for _, t := range tokens {
		req.StartContainerRequest = append(req.StartContainerRequest, &pb.StartContainerRequestProto{ContainerToken: convert.TokenProto(t), ContainerLaunchContext: launch})
	}
	err := master.Call(h.t.Context(), "startContainers", req, resp)
	return firstFailure(err, resp.GetFailedRequests())
}

func (h *harness) run(text string) model.ContainerID {
	grant := h.grant()
	check(h.start(h.master(), command(text), grant.Sign(h.containerKey)))
	return grant.ID
}

func (h *harness) stopContainer(master *ipc.Client, id model.ContainerID) error {
	resp := &pb.StopContainersResponseProto{}
	err := master.Call(h.t.Context(), "stopContainers", &pb.StopContainersRequestProto{ContainerId: ids(id)}, resp)
	return firstFailure(err, resp.GetFailedRequests())
}

func ids(id model.ContainerID) []*pb.ContainerIdProto {
	return []*pb.ContainerIdProto{convert.ContainerIDProto(id)}
}
