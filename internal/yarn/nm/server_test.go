package nm

import (
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

func TestStartChecksTheToken(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	master := h.master()
	for text, c := range map[string]struct {
		change func(*token.ContainerID)
		class  string
	}{
		"This token is expired": {func(g *token.ContainerID) { g.Expires = 1 }, convert.YarnException},
		"a previous RM":         {func(g *token.ContainerID) { g.ManagerID-- }, convert.InvalidContainer},
		"was granted on":        {func(g *token.ContainerID) { g.Node.Host = "other" }, convert.YarnException},
		"another application's": {func(g *token.ContainerID) { g.ID.Attempt.App.Seq++ }, convert.YarnException},
	} {
		grant := h.grant()
		c.change(&grant)
		refused(t, h.start(master, command("true"), grant.Sign(h.containerKey)), c.class, text)
	}
	good, forged := h.grant().Sign(h.containerKey), h.grant().Sign(token.NewKey(h.containerKey.ID))
	refused(t, h.start(master, command("true"), good, forged), convert.InvalidToken, "Invalid container token")
	refused(t, h.start(master, command("true"), token.Token{Identifier: []byte("nonsense")}), convert.InvalidToken, "")
	if started := h.node.Statuses(); len(started) != 0 {
		t.Errorf("started all the same: %v", started)
	}
	check(h.start(master, command("true"), good))
	refused(t, h.start(master, command("true"), good), convert.YarnException, "relaunch the same container")
}

func TestStartRefusesByName(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	master, grant := h.master(), h.grant().Sign(h.containerKey)
	refused(t, h.start(master, &pb.ContainerLaunchContextProto{ServiceData: []*pb.StringBytesMapProto{{Key: new("spark_shuffle")}}}, grant), convert.InvalidAuxService, "spark_shuffle")
	for text, launch := range map[string]*pb.ContainerLaunchContextProto{
		"docker":              {Environment: []*pb.StringStringMapProto{{Key: new("YARN_CONTAINER_RUNTIME_TYPE"), Value: new("docker")}}},
		"RETRY_ON_ALL_ERRORS": {ContainerRetryContext: &pb.ContainerRetryContextProto{RetryPolicy: pb.ContainerRetryPolicyProto_RETRY_ON_ALL_ERRORS.Enum()}},
		"tokens":              {Tokens: []byte("nonsense")},
		`"app.jar" needs`:     {LocalResources: []*pb.StringLocalResourceMapProto{{Key: new("app.jar")}}},
	} {
		refused(t, h.start(master, launch, grant), convert.YarnException, text)
	}
	check(h.start(master, command("true"), grant))
	refused(t, master.Call(t.Context(), "restartContainer", &pb.ContainerIdProto{}, &pb.ContainerIdProto{}), "", "restartContainer")
}

func TestOnlyItsApplicationManagesAContainer(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	id := h.run("sleep 600")
	stranger := must(h.dial(token.NodeID{Attempt: model.AttemptID{App: model.AppID{Cluster: 1, Seq: 9}, N: 1}, Node: h.id}, h.nodeKey))
	signal := &pb.SignalContainerRequestProto{ContainerId: convert.ContainerIDProto(id), Command: pb.SignalContainerCommandProto_FORCEFUL_SHUTDOWN.Enum()}
	refused(t, h.stopContainer(stranger, id), convert.YarnException, "another application's")
	refused(t, stranger.Call(t.Context(), "signalToContainer", signal, &pb.SignalContainerResponseProto{}), convert.YarnException, "another application's")
	_, err := h.dial(token.NodeID{Attempt: attempt, Node: model.NodeID{Host: "other", Port: 1}}, h.nodeKey)
	refused(t, err, convert.InvalidToken, "")

	successor := must(h.dial(token.NodeID{Attempt: model.AttemptID{App: attempt.App, N: 2}, Node: h.id}, h.nodeKey))
	statuses := &pb.GetContainerStatusesResponseProto{}
	check(successor.Call(t.Context(), "getContainerStatuses", &pb.GetContainerStatusesRequestProto{ContainerId: append(ids(id), ids(h.grant().ID)...)}, statuses))
	if len(statuses.GetStatus()) != 1 || statuses.GetStatus()[0].GetState() != pb.ContainerStateProto_C_RUNNING {
		t.Errorf("the statuses are %v", statuses)
	}
	refused(t, firstFailure(nil, statuses.GetFailedRequests()), convert.YarnException, "is not handled by this NodeManager")
	check(h.stopContainer(successor, id))
	if exit := h.end(id); exit.Status != model.ExitKilledByMaster {
		t.Errorf("it ended as %+v", exit)
	}

	id = h.run("sleep 600")
	for deadline := time.Now().Add(time.Minute); must(h.node.Status(id)).State == node.Localizing && time.Now().Before(deadline); {
		h.beat(&pb.NodeHeartbeatResponseProto{})
	}
	signal.ContainerId = convert.ContainerIDProto(id)
	check(successor.Call(t.Context(), "signalToContainer", signal, &pb.SignalContainerResponseProto{}))
	if exit := h.end(id); exit.Status != 137 {
		t.Errorf("it ended as %+v", exit)
	}
}

func TestUpdatesComeFromTheMasterOrTheManager(t *testing.T) {
	h := newHarness(t, "yarn.resource-types", "disk", "yarn.resource-types.disk.units", "Mi", "yarn.nodemanager.resource-type.disk", "2Gi")
	inGi := res.Type{Name: "disk", Unit: "Gi"} // the ResourceManager counts it otherwise
	if offered := convert.KnownResource(h.register(nil).GetResource(), inGi); offered[res.FirstCustom] != 2 {
		t.Errorf("it offers %d", offered)
	}
	master, grant := h.master(), h.grant()
	grant.Types, grant.Asked[res.FirstCustom] = res.Types{inGi}, 1
	signed := func(key model.Key, version int32, memory int64) *pb.TokenProto {
		grant.Version, grant.Asked[res.Memory] = version, memory
		return convert.TokenProto(grant.Sign(key))
	}
	update := func(t *pb.TokenProto) error {
		resp := &pb.ContainerUpdateResponseProto{}
		err := master.Call(h.t.Context(), "updateContainer", &pb.ContainerUpdateRequestProto{UpdateContainerToken: []*pb.TokenProto{t}}, resp)
		return firstFailure(err, resp.GetFailedRequests())
	}
	expect := func(version int32, memory int64) {
		t.Helper()
		if got := must(h.node.Status(grant.ID)); got.Version != version || got.Asked != (res.Vector{memory, res.Core, 1024}) {
			t.Errorf("it is at version %d with %d, want %d with %d MB", got.Version, got.Asked, version, memory)
		}
	}
	refused(t, update(signed(h.containerKey, 0, 512)), convert.YarnException, "is not handled by this NodeManager")
	check(h.start(master, command("sleep 600"), grant.Sign(h.containerKey)))
	refused(t, update(signed(token.NewKey(h.containerKey.ID), 1, 9999)), convert.InvalidToken, "")
	check(update(signed(h.containerKey, 1, 2048)))
	expect(1, 2048)
	h.order(&pb.NodeHeartbeatResponseProto{ContainersToUpdate: []*pb.ContainerProto{{ContainerToken: signed(h.containerKey, 2, 1024)}}})
	check(update(signed(h.containerKey, 2, 1024)))
	refused(t, update(signed(h.containerKey, 1, 2048)), convert.YarnException, "at version 2 already")
	expect(2, 1024)

	h.order(&pb.NodeHeartbeatResponseProto{Resource: convert.ResourceProto(res.Vector{})})
	h.beat(resync())
	if again := h.register(nil); again.GetContainerStatuses()[0].GetVersion() != 2 || again.GetResource().GetMemory() != 8192 {
		t.Errorf("it registered again with %v", again)
	}
}

func TestKeyRollOver(t *testing.T) {
	h := newHarness(t)
	h.register(nil)
	roll := func() {
		h.nodeKey, h.containerKey = token.NewKey(h.nodeKey.ID+1), token.NewKey(h.containerKey.ID+1)
		next := h.order(&pb.NodeHeartbeatResponseProto{NmTokenMasterKey: convert.KeyProto(h.nodeKey), ContainerTokenMasterKey: convert.KeyProto(h.containerKey)})
		if next.GetLastKnownNmTokenMasterKey().GetKeyId() != h.nodeKey.ID || next.GetLastKnownContainerTokenMasterKey().GetKeyId() != h.containerKey.ID {
			t.Errorf("the node knows of %v", next)
		}
	}
	caller, oldNodeKey, oldContainerKey := token.NodeID{Attempt: attempt, Node: h.id}, h.nodeKey, h.containerKey
	roll()
	running := h.grant()
	check(h.start(must(h.dial(caller, oldNodeKey)), command("sleep 600"), running.Sign(oldContainerKey)))

	roll()
	old := must(h.dial(caller, oldNodeKey))
	refused(t, h.start(old, command("true"), h.grant().Sign(h.containerKey)), convert.InvalidToken, "too old")
	refused(t, h.start(h.master(), command("true"), h.grant().Sign(oldContainerKey)), convert.InvalidToken, "signed with key 0")
	check(h.stopContainer(old, running.ID))
	_, err := h.dial(token.NodeID{Attempt: model.AttemptID{App: attempt.App, N: 2}, Node: h.id}, oldNodeKey)
	refused(t, err, convert.InvalidToken, "")

	h.order(&pb.NodeHeartbeatResponseProto{ApplicationsToCleanup: []*pb.ApplicationIdProto{convert.AppIDProto(attempt.App)}})
	_, err = h.dial(caller, oldNodeKey)
	refused(t, err, convert.InvalidToken, "")
}

func FuzzLaunchContext(f *testing.F) {
	f.Add(must(proto.Marshal(&pb.ContainerLaunchContextProto{LocalResources: []*pb.StringLocalResourceMapProto{{Key: new("a"), Value: &pb.LocalResourceProto{
		Resource: &pb.URLProto{Scheme: new("hdfs"), Host: new("nn"), Port: new(int32(8020)), File: new("/a b")},
		Type:     pb.LocalResourceTypeProto_FILE.Enum(), Visibility: pb.LocalResourceVisibilityProto_PUBLIC.Enum(),
	}}}})))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		launch := &pb.ContainerLaunchContextProto{}
		if proto.Unmarshal(encoded, launch) != nil {
			return
		}
		if spec, err := specOf(&token.ContainerID{}, launch); err == nil && len(spec.Resources) != len(launch.GetLocalResources()) {
			t.Fatalf("%v became %+v", launch, spec)
		}
	})
}
