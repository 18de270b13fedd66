package wire_test

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

var container = model.ContainerID{Attempt: model.AttemptID{App: model.AppID{Cluster: 1767225600000, Seq: 42}, N: 2}, Seq: 3<<40 | 7}

func containerProto() *pb.ContainerIdProto {
	app := &pb.ApplicationIdProto{Id: new(int32(42)), ClusterTimestamp: new(int64(1767225600000))}
	return &pb.ContainerIdProto{AppAttemptId: &pb.ApplicationAttemptIdProto{ApplicationId: app, AttemptId: new(int32(2))}, Id: new(int64(3<<40 | 7))}
}

func TestAppendMatchesGeneratedCode(t *testing.T) {
	size := res.Vector{res.Memory: 2048, res.CPU: 1500}
	var b []byte
	b = wire.AppendContainerID(b, 1, container)
	b = wire.AppendNodeID(b, 2, model.NodeID{Host: "n1", Port: 8041})
	b = wire.AppendString(b, 3, "n1:8042")
	b = wire.AppendResource(b, 4, &size)
	b = wire.AppendInt(b, 8, -1)
	want, _ := proto.Marshal(&pb.ContainerProto{
		Id: containerProto(), NodeId: &pb.NodeIdProto{Host: new("n1"), Port: new(int32(8041))}, NodeHttpAddress: new("n1:8042"),
		Resource: &pb.ResourceProto{Memory: new(int64(2048)), VirtualCores: new(int32(2))}, AllocationRequestId: new(int64(-1)),
	})
	if !bytes.Equal(b, want) {
		t.Errorf("got  %x\nwant %x", b, want)
	}
}

func TestCloseWritesTheShortestLength(t *testing.T) {
	for _, size := range []int{0, 1, 127, 128, 16383, 16384, 1 << 21} {
		body := make([]byte, size)
		for i := range body {
			body[i] = byte(i % 251)
		}
		b, mark := wire.Open([]byte("before"), 1000)
		got := wire.Close(append(b, body...), mark)
		if want := protowire.AppendBytes(protowire.AppendTag([]byte("before"), 1000, protowire.BytesType), body); !bytes.Equal(got, want) {
			t.Errorf("a message of %d bytes is encoded wrongly", size)
		}
	}
}

func TestReaderSkipsWhatIsNotRead(t *testing.T) {
	b := wire.AppendBytes(nil, 9, []byte("skipped"))
	b = protowire.AppendFixed64(protowire.AppendTag(b, 8, protowire.Fixed64Type), 1)
	b = wire.AppendBool(wire.AppendFloat(wire.AppendInt(b, 1, -5), 2, 0.25), 3, true)
	var (
		n    int64
		f    float32
		flag bool
	)
	r := wire.Read(b)
	for r.Next() {
		switch r.Field() {
		case 1:
			n = r.Int()
		case 2:
			f = r.Float()
		case 3:
			flag = r.Bool()
		}
	}
	if n != -5 || f != 0.25 || !flag || r.Err() != nil {
		t.Errorf("read %v, %v, %v with error %v", n, f, flag, r.Err())
	}
}

func TestBadMessagesAreErrors(t *testing.T) {
	for name, message := range map[string]string{
		"cut in a varint":       "\x18\x80",
		"cut in a message":      "\x12\x05\x10",
		"a huge length":         "\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
		"field zero":            "\x00\x00",
		"a group":               "\x4b\x4c",
		"bytes for a number":    "\x1a\x00",
		"a fault two levels in": "\x12\x03\x0a\x01\x08",
	} {
		if id, err := wire.ContainerID([]byte(message)); err == nil {
			t.Errorf("%s: read %v", name, id)
		}
	}
}

func TestNothingAllocates(t *testing.T) {
	buffer := make([]byte, 0, 256)
	if n := testing.AllocsPerRun(10, func() {
		r := wire.Read(wire.AppendContainerID(buffer, 1, container))
		r.Next()
		if id, err := wire.ContainerID(r.Bytes()); id != container || err != nil {
			t.Errorf("read %v, %v", id, err)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// Whatever the hand-written reader accepts, it must understand as the generated code does.
func FuzzAppID(f *testing.F) {
	seed, _ := proto.Marshal(containerProto().AppAttemptId.ApplicationId)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, message []byte) {
		_, _ = wire.ContainerID(message)
		id, err := wire.AppID(message)
		if err != nil {
			return
		}
		var p pb.ApplicationIdProto
		if err := proto.Unmarshal(message, &p); err != nil || id != (model.AppID{Cluster: p.GetClusterTimestamp(), Seq: p.GetId()}) {
			t.Errorf("read %v; the generated code reads %v, %v", id, &p, err)
		}
	})
}
