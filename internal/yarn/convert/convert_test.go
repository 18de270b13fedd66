package convert_test

import (
	"archive/zip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/testenv"
	"bobbin/internal/yarn/convert"
)

func roundTrip[V any, P proto.Message](t *testing.T, want V, write func(V) P, read func(P) V) {
	t.Helper()
	sent := write(want)
	data, err := proto.Marshal(sent)
	received := sent.ProtoReflect().New().Interface()
	if err != nil || proto.Unmarshal(data, received) != nil {
		t.Fatalf("%v does not survive the wire: %v", sent, err)
	}
	if diff := cmp.Diff(want, read(received.(P))); diff != "" {
		t.Error(diff)
	}
	var absent P
	read(absent)
}

func TestValuesSurviveTheWire(t *testing.T) {
	id := model.ContainerID{Attempt: model.AttemptID{App: model.AppID{Cluster: 1767225600000, Seq: 42}, N: 2}, Seq: 3<<40 | 7}
	roundTrip(t, id, convert.ContainerIDProto, convert.ContainerID)
	roundTrip(t, model.NodeID{Host: "n1", Port: 8041}, convert.NodeIDProto, convert.NodeID)
	types := res.Types{{Name: "licence"}, {Name: "disk", Unit: "Gi"}}
	roundTrip(t, res.Vector{1 << 33, 4 * res.Core, 0, 7},
		func(v res.Vector) *pb.ResourceProto { return convert.ResourceProto(v, types...) },
		func(p *pb.ResourceProto) res.Vector { return convert.KnownResource(p, types...) })
	roundTrip(t, model.Key{ID: -1, Secret: []byte("secret")}, convert.KeyProto, convert.Key)
	roundTrip(t, token.Token{Identifier: []byte("i"), Password: []byte("p"), Kind: "k"}, convert.TokenProto, convert.Token)
	roundTrip(t, model.Exit{ID: id}, convert.ExitProto, convert.Exit)
	roundTrip(t, model.Exit{ID: id, Status: model.ExitPreempted, Diagnostics: "why"}, convert.ExitProto, convert.Exit)
	if _, err := proto.Marshal(convert.TokenProto(token.Token{})); err != nil {
		t.Errorf("an empty token: %v", err)
	}
}

func TestAllotment(t *testing.T) {
	for _, want := range []model.Allotment{
		{Asked: res.Of(1024, 1), Charged: res.Of(1024, 1)},
		{Asked: res.Of(1024, 1), Class: model.Opportunistic},
		{Asked: res.Of(1024, 1), Charged: res.Vector{res.CPU: 250}, Ranges: []model.Range{{Kind: "gpu", Last: 1}, {Kind: "port", First: 5, Last: 9}}},
	} {
		got, err := convert.Allotment(&pb.NMContainerStatusProto{
			Resource: convert.ResourceProto(want.Asked), ExecutionType: convert.ClassProto(want.Class), Allotment: convert.AllotmentProto(want),
		})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("error %v, difference:\n%s", err, diff)
		}
	}
	if _, err := convert.Allotment(&pb.NMContainerStatusProto{Allotment: &pb.AllotmentProto{Charged: make([]int64, res.Slots+1)}}); err == nil {
		t.Error("more resources than there are slots were accepted")
	}
}

func TestUnknownResourceIsRefusedByName(t *testing.T) {
	p := convert.ResourceProto(res.Of(1024, 1))
	gpus := new(int64(0))
	p.ResourceValueMap = []*pb.ResourceInformationProto{{Key: new("memory-mb"), Value: new(int64(1))}, {Key: new("yarn.io/gpu"), Value: gpus}}
	if v, err := convert.Resource(p); v != res.Of(1024, 1) || err != nil {
		t.Errorf("no GPUs: read %v, %v", v, err)
	}
	*gpus = 2
	if _, err := convert.Resource(p); err == nil || !strings.Contains(err.Error(), "yarn.io/gpu") {
		t.Errorf("two GPUs: error %v", err)
	}
}

func TestIsSeesThroughWrapping(t *testing.T) {
	err := fmt.Errorf("allocate: %w", convert.Throw(convert.AttemptNotFound, "attempt %d", 2))
	if !convert.Is(err, convert.AttemptNotFound) || convert.Is(err, convert.YarnException) || convert.Is(nil, convert.YarnException) {
		t.Errorf("%v is taken for the wrong class", err)
	}
}

// A client turns a class that it lacks into YarnException, so a misspelt one would go unnoticed.
func TestNamesAreHadoopClasses(t *testing.T) {
	jars, _ := filepath.Glob(filepath.Join(testenv.HadoopLib(t), "hadoop-*.jar"))
	classes := map[string]bool{}
	for _, path := range jars {
		jar, err := zip.OpenReader(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range jar.File {
			classes[entry.Name] = true
		}
		_ = jar.Close()
	}
	for _, name := range []string{
		convert.ClientProtocol, convert.MasterProtocol, convert.ContainerProtocol, convert.TrackerProtocol, convert.AdminProtocol,
		convert.HAProtocol, convert.YarnException, convert.ApplicationNotFound, convert.AttemptNotFound, convert.ContainerNotFound,
		convert.MasterNotRegistered, convert.InvalidMasterRequest, convert.InvalidResourceRequest, convert.InvalidLabelRequest,
		convert.InvalidContainerRelease, convert.InvalidContainer, convert.InvalidAuxService, convert.NodeNotReady,
		convert.InvalidToken, convert.AccessControl, convert.Retriable, convert.Standby,
	} {
		if !classes[strings.ReplaceAll(name, ".", "/")+".class"] {
			t.Errorf("Hadoop has no class %s", name)
		}
	}
}
