package bench

import (
	"context"
	"encoding/hex"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// What the client of Hadoop 3.5.0 encodes for the same values.
const (
	javaHeartbeat = "0a7c0a0e0a093132372e312e302e3110e93e10031a1b0a11120d0a09082a1080d0eab6b7331001180710031a00200030011a240a11120d0a09" +
		"082a1080d0eab6b7331001180810021a002098f8ffffffffffffff013001220b0801120018e8d7eab6b733320b0880081080101d0000003f3a0b0880081080101d" +
		"0000003f121508fbffffffffffffffff01120831323334353637381a0c080912086162636465666768"
	javaAllocate = "0a400a02080112012a1a2b08801010011a140a096d656d6f72792d6d621080101a024d6920001a0e0a0676636f72657310011a0020002014" +
		"28013a0408011000400620052d0000003f"
)

func containerID(seq int64) *pb.ContainerIdProto {
	return convert.ContainerIDProto(model.ContainerID{Attempt: model.AttemptID{App: model.AppID{Cluster: 1767225600000, Seq: 42}, N: 1}, Seq: seq})
}

func encode(t testing.TB, m proto.Message) []byte {
	b, err := proto.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestHeartbeatIsWhatJavaSends(t *testing.T) {
	n := newNode(0)
	n.start(encode(t, containerID(7)))
	n.appendHeartbeat(nil, 0)
	interval, err := n.readHeartbeat(encode(t, &pb.NodeHeartbeatResponseProto{
		ResponseId: new(int32(3)), NextHeartBeatInterval: new(int64(250)),
		ContainerTokenMasterKey: &pb.MasterKeyProto{KeyId: new(int32(-5)), Bytes: []byte("12345678")},
		NmTokenMasterKey:        &pb.MasterKeyProto{KeyId: new(int32(9)), Bytes: []byte("abcdefgh")},
	}))
	if err != nil || interval != 250*time.Millisecond {
		t.Fatalf("got the interval %v, %v", interval, err)
	}
	n.start(encode(t, containerID(8)))
	if got := hex.EncodeToString(n.appendHeartbeat(nil, 1767225601000)); got != javaHeartbeat {
		t.Errorf("got  %s\nwant %s", got, javaHeartbeat)
	}
	if _, err := n.readHeartbeat(encode(t, &pb.NodeHeartbeatResponseProto{NodeAction: pb.NodeActionProto_RESYNC.Enum()})); err == nil {
		t.Error("RESYNC was taken for a good answer")
	}
}

func TestAllocateIsWhatJavaSends(t *testing.T) {
	m := newMaster(1, 10, time.Now(), nil, nil)
	m.nextID, m.responseID = 6, 5
	if got := hex.EncodeToString(m.appendAllocate(nil, m.next, 1000)); got != javaAllocate {
		t.Errorf("got  %s\nwant %s", got, javaAllocate)
	}
}

func grants(request, count int64) []*pb.ContainerProto {
	var all []*pb.ContainerProto
	for seq := range count {
		all = append(all, &pb.ContainerProto{Id: containerID(seq), NodeId: convert.NodeIDProto(newNode(0).id), AllocationRequestId: &request})
	}
	return all
}

// scheduler answers allocate calls with decoded messages.
type scheduler func(*pb.AllocateRequestProto) *pb.AllocateResponseProto

func (s scheduler) AllocateRaw(_ context.Context, request, _ []byte) ([]byte, error) {
	var decoded pb.AllocateRequestProto
	if err := proto.Unmarshal(request, &decoded); err != nil {
		return nil, err
	}
	return proto.Marshal(s(&decoded))
}

// runMaster runs one AM, at 10 asks a poll, for just under 20 s.
func runMaster(t *testing.T, s scheduler) *tally {
	n, seen := newNode(0), new(tally)
	seen.offer(50)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second-time.Millisecond)
	defer cancel()
	if err := newMaster(0, 1, time.Now(), map[string]*node{n.id.Host: n}, seen).run(ctx, s); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	return seen
}

func TestStalledServerDoesNotSlowTheOffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		seen := runMaster(t, func(request *pb.AllocateRequestProto) *pb.AllocateResponseProto {
			if calls++; calls == 5 {
				time.Sleep(2 * time.Second)
			}
			reply := new(pb.AllocateResponseProto)
			for _, ask := range request.Ask {
				reply.AllocatedContainers = append(reply.AllocatedContainers, grants(ask.GetAllocationRequestId(), int64(ask.GetNumContainers()))...)
			}
			return reply
		})
		if c := seen.read(); c.sent != 1000 || c.granted != 1000 || c.grantedAtOnce != 1000 {
			t.Errorf("got %+v, want 1000 of each", c)
		}
		// The stalled poll waited 2 s, and the nine that fell due meanwhile 1.8 s, 1.6 s and so on.
		waits, _ := seen.takeTimings()
		if p50, p99 := percentileMs(waits, 50), percentileMs(waits, 99); p50 != 0 || p99 != 1800 {
			t.Errorf("the waits are %v and %v ms, want 0 and 1800", p50, p99)
		}
	})
}

func TestAsksAreHeldBackFromAServerThatGrantsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := runMaster(t, func(*pb.AllocateRequestProto) *pb.AllocateResponseProto { return &pb.AllocateResponseProto{} })
		if sent := seen.read().sent; sent != 10*openPolls {
			t.Errorf("sent %d asks, want %d", sent, 10*openPolls)
		}
	})
}

func TestRoundTripOfAContainerAllocatesNothing(t *testing.T) {
	n := newNode(0)
	m := newMaster(0, 1, time.Now(), map[string]*node{n.id.Host: n}, nil)
	reply := encode(t, &pb.AllocateResponseProto{
		AllocatedContainers: grants(0, 100),
		CompletedContainerStatuses: []*pb.ContainerStatusProto{
			{ContainerId: containerID(1), ExitStatus: new(int32(0))}, {ContainerId: containerID(2), ExitStatus: new(model.ExitAborted)},
		},
	})
	var buffer []byte
	round := func() {
		m.nextID, m.poll = 0, poll{waits: m.poll.waits[:0]}
		buffer = m.appendAllocate(buffer[:0], m.next, 500)
		if err := m.readAllocate(reply, m.next, 1); err != nil {
			t.Fatal(err)
		}
		buffer = n.appendHeartbeat(buffer[:0], 1)
	}
	round()
	round()
	if allocations := testing.AllocsPerRun(10, round); allocations > 0 {
		t.Errorf("%v allocations for 100 containers", allocations)
	}
	if want := (counts{sent: 100, granted: 100, completed: 1, aborted: 1}); m.poll.counts != want {
		t.Errorf("counted %+v, want %+v", m.poll.counts, want)
	}
	if err := m.readAllocate(reply, m.next, 1); err == nil {
		t.Error("containers that were not asked for were counted")
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(encode(f, &pb.AllocateResponseProto{AllocatedContainers: grants(0, 2)}))
	f.Add(encode(f, &pb.NodeHeartbeatResponseProto{NextHeartBeatInterval: new(int64(1000))}))
	f.Fuzz(func(t *testing.T, reply []byte) {
		n := newNode(0)
		m := newMaster(0, 1, time.Now(), map[string]*node{n.id.Host: n}, nil)
		m.appendAllocate(nil, m.next, 10)
		if _ = m.readAllocate(reply, m.next, 0); m.waiting < 0 {
			t.Errorf("%d asks are waiting", m.waiting)
		}
		if interval, err := n.readHeartbeat(reply); err == nil && interval <= 0 {
			t.Errorf("the interval is %v", interval)
		}
	})
}
