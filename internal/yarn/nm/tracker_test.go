package nm

import (
	"net"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

func resync() *pb.NodeHeartbeatResponseProto {
	return &pb.NodeHeartbeatResponseProto{NodeAction: pb.NodeActionProto_RESYNC.Enum()}
}

func inAnHour() *pb.NodeHeartbeatResponseProto {
	return &pb.NodeHeartbeatResponseProto{NextHeartBeatInterval: new(int64(3_600_000))}
}

func TestAnEndIsReportedAtOnceAndUntilDismissed(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	h.beat(inAnHour())
	id := h.run("exit 3")
	if exit := h.end(id); exit.Status != 3 {
		t.Errorf("it ended as %+v", exit)
	}
	h.end(id)
	if next := h.order(&pb.NodeHeartbeatResponseProto{ContainersToBeRemovedFromNm: ids(id)}); len(next.GetNodeStatus().GetContainersStatuses()) != 0 {
		t.Errorf("still reported: %v", next)
	}
	check(h.stopContainer(h.master(), id))
}

func TestCleanUpOrders(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	first, second := h.run("sleep 600"), h.run("sleep 600")
	h.beat(&pb.NodeHeartbeatResponseProto{ContainersToCleanup: append(ids(first), ids(h.grant().ID)...), ContainersToBeRemovedFromNm: ids(first)})
	if exit := h.end(first); exit.Status != model.ExitKilledByManager {
		t.Errorf("it ended as %+v", exit)
	}
	h.beat(&pb.NodeHeartbeatResponseProto{ApplicationsToCleanup: []*pb.ApplicationIdProto{convert.AppIDProto(attempt.App)}})
	if exit := h.end(second); exit.Status != model.ExitKilledAfterApp {
		t.Errorf("it ended as %+v", exit)
	}
	if left := h.beat(inAnHour()).GetNodeStatus().GetContainersStatuses(); len(left) != 0 {
		t.Errorf("still reported: %v", left)
	}
}

func TestAnUnansweredHeartbeatIsSentAgainUnchanged(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	h.beat(&pb.NodeHeartbeatResponseProto{})
	lost := receive(t, h.heartbeats)
	id := h.run("true")
	lost.answer <- nil
	if again := h.beat(&pb.NodeHeartbeatResponseProto{}); !proto.Equal(again, lost.req) || again.GetNodeStatus().GetResponseId() != 1 {
		t.Errorf("after\n%v came\n%v", lost.req, again)
	}
	h.end(id)
}

func TestResyncKeepsContainers(t *testing.T) {
	h := newHarness(t)
	h.register(&pb.PeerProto{Epoch: new(int64(5))})
	grant, unstarted := h.grant(), h.grant()
	grant.Charged, grant.Ranges = res.Of(256, 1), []model.Range{{Kind: "gpu", First: 1, Last: 2}}
	check(h.start(h.master(), command("sleep 600"), grant.Sign(h.containerKey)))
	h.beat(resync())

	h.managerID++
	h.register(&pb.PeerProto{Epoch: new(int64(4))}) // refused, so the node registers again
	req := h.register(&pb.PeerProto{Epoch: new(int64(6))})
	if len(req.GetContainerStatuses()) != 1 || len(req.GetRunningApplications()) != 1 || req.GetContainerStatuses()[0].GetPriority().GetPriority() != 3 {
		t.Fatalf("it registered with %v", req)
	}
	if diff := cmp.Diff(grant.Allotment, must(convert.Allotment(req.GetContainerStatuses()[0]))); diff != "" {
		t.Error(diff)
	}
	status := h.beat(inAnHour()).GetNodeStatus()
	if status.GetResponseId() != 0 || status.GetNodeUtilization() == nil || status.GetContainersStatuses()[0].GetState() != pb.ContainerStateProto_C_RUNNING {
		t.Errorf("then it reported %v", status)
	}
	refused(t, h.start(h.master(), command("true"), unstarted.Sign(h.containerKey)), convert.InvalidContainer, "previous RM")
}

func TestNewsBringsAHeartbeat(t *testing.T) {
	h := newHarness(t)
	h.register(&pb.PeerProto{Features: []string{convert.FeatureWatch}})
	h.beat(inAnHour())
	for range 2 {
		receive(t, h.watches).answer <- &pb.WatchResponseProto{}
		receive(t, h.watches).answer <- &pb.WatchResponseProto{News: new(true)}
		h.beat(inAnHour())
	}
}

func TestLeave(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	h.beat(inAnHour())
	h.stop()
	check(receive(t, h.result))
	left := make(chan struct{})
	go func() { h.tracker.Leave(t.Context()); close(left) }()
	call := receive(t, h.farewells)
	call.answer <- &pb.UnRegisterNodeManagerResponseProto{}
	if <-left; convert.NodeID(call.req.GetNodeId()) != h.id {
		t.Errorf("%v unregistered", call.req)
	}
}

func TestShutdownOrders(t *testing.T) {
	h := newHarness(t)
	receive(t, h.registrations).answer <- &pb.RegisterNodeManagerResponseProto{NodeAction: pb.NodeActionProto_SHUTDOWN.Enum(), DiagnosticsMessage: new("excluded")}
	refused(t, receive(t, h.result), "", "excluded")

	h = newHarness(t)
	h.register(nil)
	h.beat(&pb.NodeHeartbeatResponseProto{NodeAction: pb.NodeActionProto_SHUTDOWN.Enum(), DiagnosticsMessage: new("decommissioned")})
	refused(t, receive(t, h.result), "", "decommissioned")
}

func TestAnAbsentManagerNamesTheKey(t *testing.T) {
	const key = "yarn.resourcemanager.resource-tracker.address"
	rude := must(net.Listen("tcp", "127.0.0.1:0"))
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			conn.Close()
		}
	}()
	h := newHarness(t, key, rude.Addr().String(), "yarn.resourcemanager.connect.max-wait.ms", "100")
	refused(t, receive(t, h.result), "", key)
}

func TestATokenThatOvertakesTheRegistrationWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node, key := model.NodeID{Host: "worker", Port: 1}, token.NewKey(1)
		guard := NewGuard(node)
		go func() {
			if _, _, _, err := guard.Authenticate(token.NodeID{Attempt: attempt, Node: node}.Sign(key).Identifier); err != nil {
				t.Error(err)
			}
		}()
		synctest.Wait()
		guard.setKeys(key, key)
		guard.endRegistration()
	})
}
