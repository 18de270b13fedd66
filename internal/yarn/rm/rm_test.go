package rm

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

var (
	attempt = model.AttemptID{App: model.AppID{Cluster: 1767225600000, Seq: 42}, N: 2}
	disk    = res.Type{Name: "disk", Unit: "Mi"}
	worker  = &model.Node{ID: model.NodeID{Host: "worker7.example.com", Port: 8041}, HTTPPort: 8042}
)

func newServer() *Server {
	s := New(Config{
		ResourceManager: config.ResourceManager{MaxTags: 2, MaxTagLength: 30, Cluster: model.Config{MinAllocation: res.Of(1024, 1), Resources: res.Types{disk}}},
		LookupHost: func(_ context.Context, host string) ([]string, error) {
			if address := map[string]string{"localhost": "127.0.0.1", "debian": "127.0.1.1", "worker": "192.0.2.7"}[host]; address != "" {
				return []string{address}, nil
			}
			return nil, errors.New("no such host")
		},
	})
	s.keys.Store(&model.Keys{model.NodeKey: {Current: token.NewKey(-3)}, model.ContainerKey: {Current: token.NewKey(4)}})
	return s
}

func marshal(t testing.TB, m proto.Message) []byte {
	encoded, err := proto.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestAddressProblem(t *testing.T) {
	here, afar := netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("192.0.2.7")
	for _, c := range []struct {
		host string
		from netip.Addr
		want string
	}{
		{"worker", afar, ""}, {"192.0.2.7", afar, ""}, {"localhost", here, ""}, {"127.1.2.3", here, ""},
		{"ghost", afar, "cannot resolve"}, {"localhost", afar, "that machine itself"}, {"debian", afar, "that machine itself"}, {"0.0.0.0", here, "that machine itself"},
	} {
		_, got := newServer().resolve(t.Context(), c.host, c.from)
		named := strings.Contains(got, c.want) && strings.Contains(got, c.host) && strings.Contains(got, "yarn.nodemanager.hostname")
		if c.want == "" && got != "" || c.want != "" && !named {
			t.Errorf("%s from %s: got %q, want %q", c.host, c.from, got, c.want)
		}
	}
}

func TestUselessNodesAreRefused(t *testing.T) {
	for want, node := range map[string]model.Node{
		"yarn.nodemanager.hostname":          {ID: model.NodeID{Host: "a<b>c", Port: 1}, Capacity: res.Of(4096, 4)},
		"yarn.scheduler.minimum-allocation-": {ID: worker.ID, Capacity: res.Of(512, 4)},
		"the most is":                        {ID: worker.ID, Capacity: res.Of(1<<62, 4)},
	} {
		if err := newServer().checkNode(&node); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", node, err, want)
		}
	}
}

func TestSubmissionsAreRefusedByName(t *testing.T) {
	type context = pb.ApplicationSubmissionContextProto
	for want, spoil := range map[string]func(*context){
		"":                     func(*context) {},
		"getNewApplication":    func(p *context) { p.ApplicationId = nil },
		"Bobbin.gnag=4":        func(p *context) { p.ApplicationTags = []string{"Bobbin.gnag=4"} },
		"application.max-tags": func(p *context) { p.ApplicationTags = []string{"a", "b", "c"} },
		"max-tag.length":       func(p *context) { p.ApplicationTags = []string{strings.Repeat("a", 31)} },
		"reservation":          func(p *context) { p.ReservationId = &pb.ReservationIdProto{} },
		"needs a size":         func(p *context) { p.Resource = nil },
		"no command":           func(p *context) { p.AmContainerSpec = nil },
		"tokens in the AM's":   func(p *context) { p.AmContainerSpec.Tokens = []byte("junk") },
		"label expression may": func(p *context) { p.NodeLabelExpression = new(strings.Repeat("a", 5000)) },
		"yarn.io/gpu": func(p *context) {
			p.Resource.ResourceValueMap = []*pb.ResourceInformationProto{{Key: new("yarn.io/gpu"), Value: new(int64(1))}}
		},
	} {
		p := &context{
			ApplicationId: convert.AppIDProto(attempt.App), Resource: convert.ResourceProto(res.Of(1024, 1)),
			AmContainerSpec: &pb.ContainerLaunchContextProto{Command: []string{"true"}},
		}
		spoil(p)
		if _, err := newServer().readSubmission(marshal(t, p), "ann"); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := newServer().readSubmission(marshal(t, p), "../ann"); err == nil {
			t.Error("a user name that is a path was accepted")
		}
	}
}

func TestTags(t *testing.T) {
	var sub model.Submission
	if err := newServer().readTags(&sub, []string{"Bobbin.CPU=0.25", "bobbin.labels=|Spot|od"}); err != nil || sub.WorkerCPU != 250 || sub.Labels != "|Spot|od" {
		t.Errorf("got %+v, %v", sub, err)
	}
	for tags, want := range map[string]string{
		"bobbin.cpus=0.5": "write bobbin.cpu=0.5", "bobbin.label=gpu": "write bobbin.labels=gpu", "bobbin.lables=gpu": "write bobbin.labels=gpu",
		"bobbin.cpu": "write bobbin.cpu=0.25", "bobbin.gang=4": "bobbin.cpu=CORES or bobbin.labels=EXPRESSION",
		"bobbin.cpu=0": "from 0.001", "bobbin.cpu=250m": "such as 2 or 0.25",
		"bobbin.cpu=1,bobbin.cpu=2": "keep one", "bobbin.labels=a,bobbin.labels=b": "keep one",
	} {
		if err := newServer().readTags(&model.Submission{}, strings.Split(tags, ",")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", tags, err, want)
		}
	}
}

func TestAsksCarryLabelsAndOwnResources(t *testing.T) {
	ask := func(place string, labels *string, amount int64, unit string) ([]model.AskRow, error) {
		size := &pb.ResourceProto{ResourceValueMap: []*pb.ResourceInformationProto{{Key: &disk.Name, Value: &amount, Units: &unit}}}
		return newServer().askRows([]*pb.ResourceRequestProto{{ResourceName: &place, NodeLabelExpression: labels, Capability: size}})
	}
	for want, labels := range map[string]*string{"": nil, "|spot": new(" |spot "), model.PartitionName(""): new("")} {
		if rows, err := ask("*", labels, 2, "Gi"); err != nil || rows[0].Labels != want || rows[0].Size[res.FirstCustom] != 2048 {
			t.Errorf("got %+v, %v; want %q and 2048", rows, err, want)
		}
	}
	if _, err := ask("worker", new("gpu"), 0, ""); !convert.Is(err, convert.InvalidLabelRequest) {
		t.Errorf("a label on a host's row: %v", err)
	}
	for unit, amount := range map[string]int64{"GB": 1, "Mi": -1, "Pi": 1 << 20} {
		if _, err := ask("*", nil, amount, unit); !convert.Is(err, convert.InvalidResourceRequest) {
			t.Errorf("%d%s: %v", amount, unit, err)
		}
	}
}

func TestGrantsAreWrittenWithoutAllocating(t *testing.T) {
	s, size := newServer(), res.Vector{1024, res.Core, 5}
	m, buffer := &master{attempt: attempt, user: "ann"}, make([]byte, 0, 4096)
	grants := []model.Grant{{ID: model.ContainerID{Attempt: attempt, Seq: 7}, Node: worker, Allotment: &model.Allotment{Asked: size, Charged: size}}}
	if n := testing.AllocsPerRun(100, func() { s.appendGrants(buffer, m, grants, 3, 9) }); n != 0 {
		t.Errorf("a grant allocates %v times", n)
	}
}

// The hand-written encoder must say what the generated one would.
func TestAllocationIsWellFormed(t *testing.T) {
	s, size := newServer(), res.Vector{1 << 33, 2 * res.Core, 300}
	m := &master{attempt: attempt, user: strings.Repeat("u", 200)} // long enough to move the identifier in the buffer
	grant := model.Grant{
		ID: model.ContainerID{Attempt: attempt, Seq: 7}, Node: worker, Allotment: &model.Allotment{Asked: size, Charged: size},
		AskKey: model.AskKey{Priority: 3, RequestID: -1}, Version: 4,
	}
	exit := model.Exit{ID: grant.ID, Status: model.ExitAborted, Diagnostics: "released"}
	var got pb.AllocateResponseProto
	if err := proto.Unmarshal(s.appendAllocation(nil, m, &model.Allocation{Grants: []model.Grant{grant, grant}, Exits: []model.Exit{exit}}, nil), &got); err != nil {
		t.Fatal(err)
	}
	if len(got.AllocatedContainers) != 2 || len(got.NmTokens) != 1 || got.GetResponseId() != 1 || convert.Exit(got.CompletedContainerStatuses[0]) != exit {
		t.Fatalf("got %v", &got)
	}
	keys := s.keys.Load()
	claim, err := token.ParseContainerID(got.AllocatedContainers[0].GetContainerToken().GetIdentifier(), disk)
	if err != nil || claim.ID != grant.ID || claim.User != m.user || claim.Asked != size || claim.Version != 4 {
		t.Fatalf("the token claims %+v, %v", claim, err)
	}
	signed := func(t token.Token) *pb.TokenProto { t.Service = worker.ID.String(); return convert.TokenProto(t) }
	want := []proto.Message{
		&pb.ContainerProto{
			Id: convert.ContainerIDProto(grant.ID), NodeId: convert.NodeIDProto(worker.ID), NodeHttpAddress: new(worker.HTTPAddress()),
			Resource: convert.ResourceProto(size, disk), Version: new(int32(4)), Priority: priorityProto(3), AllocationRequestId: new(int64(-1)),
			ContainerToken: signed(claim.Sign(keys[model.ContainerKey].Current)),
		},
		&pb.NMTokenProto{NodeId: convert.NodeIDProto(worker.ID), Token: signed(token.NodeID{Attempt: attempt, Node: worker.ID, User: m.user}.Sign(keys[model.NodeKey].Current))},
	}
	if diff := cmp.Diff(want, []proto.Message{got.AllocatedContainers[0], got.NmTokens[0]}, protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
}

// FuzzHeartbeat compares the hand-written reader with the generated one.
func FuzzHeartbeat(f *testing.F) {
	id := model.ContainerID{Attempt: attempt, Seq: 7}
	f.Add(marshal(f, &pb.NodeHeartbeatRequestProto{
		LastKnownNmTokenMasterKey: convert.KeyProto(model.Key{ID: -3}),
		NodeStatus: &pb.NodeStatusProto{
			NodeId: convert.NodeIDProto(worker.ID), ResponseId: new(int32(9)),
			NodeHealthStatus: &pb.NodeHealthStatusProto{IsNodeHealthy: new(false), HealthReport: new("fan")},
			Strain:           &pb.StrainProto{Load: new(float32(1.5))},
			NodeUtilization:  &pb.ResourceUtilizationProto{Pmem: new(int32(5))},
			ContainersStatuses: []*pb.ContainerStatusProto{
				convert.ExitProto(model.Exit{ID: id, Status: -104, Diagnostics: "too big"}), {ContainerId: convert.ContainerIDProto(id)},
			},
		},
	}))
	f.Fuzz(func(t *testing.T, request []byte) {
		var h heartbeat
		var p pb.NodeHeartbeatRequestProto
		// Repeated singular fields merge in ways that no node relies on, so compare on the canonical form.
		if h.read(request) != nil || proto.Unmarshal(request, &p) != nil || h.read(marshal(t, &p)) != nil {
			return
		}
		status := p.GetNodeStatus()
		var ended []model.Exit
		for _, c := range status.GetContainersStatuses() {
			if c.GetState() == pb.ContainerStateProto_C_COMPLETE {
				ended = append(ended, convert.Exit(c))
				ended[len(ended)-1].Diagnostics = clip(ended[len(ended)-1].Diagnostics, maxDiagnostics)
			}
		}
		if string(h.host) != status.GetNodeId().GetHost() || h.responseID != status.GetResponseId() || h.nodeKey != p.GetLastKnownNmTokenMasterKey().GetKeyId() ||
			!slices.Equal(h.Ended, ended) || len(h.Running)+len(ended) != len(status.GetContainersStatuses()) || h.vitals.ByMachine.PhysicalMiB != status.GetNodeUtilization().GetPmem() ||
			h.vitals.Load != reading(status.GetStrain().GetLoad()) {
			t.Fatalf("read %+v from %v", h, &p)
		}
	})
}

func FuzzSubmission(f *testing.F) {
	f.Add(marshal(f, &pb.ApplicationSubmissionContextProto{ApplicationId: convert.AppIDProto(attempt.App), UnmanagedAm: new(true), ApplicationTags: []string{"A"}}))
	f.Fuzz(func(t *testing.T, raw []byte) {
		sub, err := newServer().readSubmission(raw, "ann")
		if err == nil && (sub.ID.Seq < 1 || sub.Lifetime < 0 || !sub.Unmanaged && len(sub.MasterAsk) == 0) {
			t.Fatalf("accepted %+v", sub)
		}
	})
}
