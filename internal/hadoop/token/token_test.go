package token_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

var (
	attempt = model.AttemptID{App: model.AppID{Cluster: 1767225600000, Seq: 42}, N: 1}
	node    = model.NodeID{Host: "worker7", Port: 8041}
	key     = model.Key{ID: -7, Secret: []byte("8 bytes!")}
	plain   = token.ContainerID{
		ID: model.ContainerID{Attempt: attempt, Seq: 3<<40 | 2}, Node: node, User: "alice",
		Allotment: model.Allotment{Asked: res.Of(2048, 2), Charged: res.Of(2048, 2)},
		Expires:   1767226200000, Created: 1767225600001, KeyID: key.ID, ManagerID: 1767225600000, Priority: -1, RequestID: -1,
	}
)

// reencode does what a stock daemon does before it checks a password.
func reencode(t *testing.T, signed token.Token, p proto.Message) {
	t.Helper()
	if err := proto.Unmarshal(signed.Identifier, p); err != nil || len(p.ProtoReflect().GetUnknown()) > 0 {
		t.Fatalf("the schema does not cover %x: %v", signed.Identifier, err)
	}
	again, _ := proto.Marshal(p)
	if !bytes.Equal(again, signed.Identifier) {
		t.Errorf("encoded    %x\nre-encoded %x", signed.Identifier, again)
	}
	if !bytes.Equal(token.Password(key, again), signed.Password) {
		t.Error("the password does not match")
	}
}

func TestMasterAndNodeTokens(t *testing.T) {
	master := token.MasterID{Attempt: attempt}.Sign(key)
	reencode(t, master, &pb.AMRMTokenIdentifierProto{})
	if id, err := token.ParseMasterID(master.Identifier); id != (token.MasterID{Attempt: attempt, KeyID: -7}) || err != nil {
		t.Errorf("read %+v, %v", id, err)
	}

	want := token.NodeID{Attempt: attempt, Node: node, User: "alice", KeyID: -7}
	signed := want.Sign(key)
	reencode(t, signed, &pb.NMTokenIdentifierProto{})
	if id, err := token.ParseNodeID(signed.Identifier); id != want || err != nil {
		t.Errorf("read %+v, %v", id, err)
	}
	if _, err := token.ParseNodeID(master.Identifier); err == nil {
		t.Error("an AM's token passed for a node's")
	}
}

func TestContainerTokens(t *testing.T) {
	logContext, _ := proto.Marshal(&pb.LogAggregationContextProto{IncludePattern: new("std.*")})
	for name, change := range map[string]func(*token.ContainerID){
		"plain":         func(*token.ContainerID) {},
		"master":        func(id *token.ContainerID) { id.Master, id.LogContext = true, logContext },
		"long host":     func(id *token.ContainerID) { id.Node.Host = strings.Repeat("h", 200) },
		"overcommitted": func(id *token.ContainerID) { id.Charged = res.Vector{res.Memory: 512, res.CPU: 250, 4: 1} },
		"free":          func(id *token.ContainerID) { id.Class, id.Charged = model.Opportunistic, res.Vector{} },
		"ranges": func(id *token.ContainerID) {
			id.Ranges = []model.Range{{Kind: "gpu", Last: 1}, {Kind: "port", First: 9000, Last: 9009}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := plain
			change(&want)
			signed, p := want.Sign(key), &pb.ContainerTokenIdentifierProto{}
			reencode(t, signed, p)
			if needed := want.Charged != want.Asked || want.Ranges != nil; needed != (p.Allotment != nil) {
				t.Errorf("the extension is %v", p.Allotment)
			}
			got, err := token.ParseContainerID(signed.Identifier)
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Errorf("error %v, difference:\n%s", err, diff)
			}
		})
	}
}

func TestPasswordIsHMACSHA1(t *testing.T) {
	const want = "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79" // RFC 2202, case 2
	signer := token.NewSigner(model.Key{Secret: []byte("Jefe")})
	for range 2 {
		if got := hex.EncodeToString(signer.AppendPassword(nil, []byte("what do ya want for nothing?"))); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestSigningAllocatesNothing(t *testing.T) {
	signer, buffer := token.NewSigner(key), make([]byte, 0, 512)
	if n := testing.AllocsPerRun(10, func() {
		b := plain.Append(buffer)
		signer.AppendPassword(b, b)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkSignContainer(b *testing.B) {
	signer, buffer := token.NewSigner(key), make([]byte, 0, 512)
	for b.Loop() {
		identifier := plain.Append(buffer)
		signer.AppendPassword(identifier, identifier)
	}
}

func FuzzIdentifiers(f *testing.F) {
	f.Add(plain.Append(nil))
	f.Add(token.NodeID{Attempt: attempt, Node: node}.Append(nil))
	f.Fuzz(func(t *testing.T, identifier []byte) {
		_, _ = token.ParseMasterID(identifier)
		_, _ = token.ParseNodeID(identifier)
		id, err := token.ParseContainerID(identifier)
		if err != nil {
			return
		}
		again, err := token.ParseContainerID(id.Append(nil))
		if diff := cmp.Diff(id, again); diff != "" || err != nil {
			t.Errorf("error %v, difference:\n%s", err, diff)
		}
	})
}
