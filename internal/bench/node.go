package bench

import (
	"context"
	"fmt"
	"sync"
	"time"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/version"
	"bobbin/internal/yarn/client"
	"bobbin/internal/yarn/convert"
)

// node is a simulated NodeManager. It reports a container as running in one heartbeat and as
// complete in the next. Container IDs stay as the server encoded them, in lists that are a
// repeated field 1.
type node struct {
	id model.NodeID

	mu      sync.Mutex
	started []byte // handed over by AMs since the last heartbeat

	// The rest belongs to the node's tracker.
	registered            bool
	running               []byte
	containerKey, nodeKey []byte // encoded MasterKeyProto
	responseID            int64
	due                   time.Time
}

// newNode gives each node a loopback address of its own. Nothing listens there and, since every
// AM is unmanaged, nothing dials it.
func newNode(i int) *node {
	return &node{id: model.NodeID{Host: fmt.Sprintf("127.%d.%d.%d", 1+i/62500, i/250%250, 1+i%250), Port: 8041}}
}

// start stands in for the AM's call to the node.
func (n *node) start(containerID []byte) {
	n.mu.Lock()
	n.started = wire.AppendBytes(n.started, 1, containerID)
	n.mu.Unlock()
}

// appendHeartbeat encodes a NodeHeartbeatRequestProto as Hadoop's client does, and moves each
// container on by one step.
func (n *node) appendHeartbeat(b []byte, now model.Time) []byte {
	b, status := wire.Open(b, 1)
	b = wire.AppendNodeID(b, 1, n.id)
	b = wire.AppendInt(b, 2, n.responseID)
	b = appendStatuses(b, n.running, pb.ContainerStateProto_C_COMPLETE, 0)
	n.mu.Lock()
	n.running, n.started = n.started, n.running[:0]
	n.mu.Unlock()
	b = appendStatuses(b, n.running, pb.ContainerStateProto_C_RUNNING, model.ExitNeverRan)

	b, health := wire.Open(b, 4)
	b = wire.AppendBool(b, 1, true)
	b = wire.AppendString(b, 2, "")
	b = wire.AppendInt(b, 3, int64(now))
	b = wire.Close(b, health)
	b = appendUtilization(b, 6) // of the containers
	b = appendUtilization(b, 7) // of the node
	b = wire.Close(b, status)

	b = wire.AppendBytes(b, 2, n.containerKey)
	return wire.AppendBytes(b, 3, n.nodeKey)
}

func appendStatuses(b, ids []byte, state pb.ContainerStateProto, exit int32) []byte {
	for r := wire.Read(ids); r.Next(); {
		var status int
		b, status = wire.Open(b, 3)
		b = wire.AppendBytes(b, 1, r.Bytes())
		b = wire.AppendInt(b, 2, int64(state))
		b = wire.AppendString(b, 3, "")
		b = wire.AppendInt(b, 4, int64(exit))
		b = wire.AppendInt(b, 6, int64(pb.ExecutionTypeProto_GUARANTEED))
		b = wire.Close(b, status)
	}
	return b
}

func appendUtilization(b []byte, field int32) []byte {
	b, mark := wire.Open(b, field)
	b = wire.AppendInt(b, 1, 1024)
	b = wire.AppendInt(b, 2, 2048)
	b = wire.AppendFloat(b, 3, 0.5)
	return wire.Close(b, mark)
}

// readHeartbeat takes in a NodeHeartbeatResponseProto, and returns the time to the next heartbeat.
func (n *node) readHeartbeat(reply []byte) (time.Duration, error) {
	interval, action, why := time.Second, pb.NodeActionProto_NORMAL, []byte(nil)
	r := wire.Read(reply)
	for r.Next() {
		switch r.Field() {
		case 1:
			n.responseID = r.Int()
		case 2:
			n.containerKey = append(n.containerKey[:0], r.Bytes()...)
		case 3:
			n.nodeKey = append(n.nodeKey[:0], r.Bytes()...)
		case 4:
			action = pb.NodeActionProto(r.Int())
		case 7:
			if ms := r.Int(); ms > 0 {
				interval = time.Duration(min(ms, time.Hour.Milliseconds())) * time.Millisecond
			}
		case 8:
			why = r.Bytes()
		}
	}
	if action != pb.NodeActionProto_NORMAL {
		return 0, fmt.Errorf("the answer is %v: %s", action, why)
	}
	return interval, r.Err()
}

// tracker is one connection and the nodes that take turns on it.
type tracker struct {
	conn  *client.Conn
	nodes []*node // in the order in which they fall due
	tally *tally
}

func (t *tracker) register(ctx context.Context, w Workload) error {
	size := convert.ResourceProto(res.Of(w.NodeMemoryMiB, int64(w.NodeCores)))
	for _, n := range t.nodes {
		request := &pb.RegisterNodeManagerRequestProto{
			NodeId: convert.NodeIDProto(n.id), HttpPort: new(int32(8042)), Resource: size, NmVersion: new(version.Hadoop),
		}
		n.registered = true // even if the answer is lost
		var reply pb.RegisterNodeManagerResponseProto
		if err := t.conn.Call(ctx, "registerNodeManager", request, &reply); err != nil {
			return fmt.Errorf("register node %v: %w", n.id, err)
		}
		if action := reply.GetNodeAction(); action != pb.NodeActionProto_NORMAL {
			return fmt.Errorf("register node %v: the answer is %v: %s", n.id, action, reply.GetDiagnosticsMessage())
		}
		n.containerKey, n.nodeKey = encodeKey(reply.ContainerTokenMasterKey), encodeKey(reply.NmTokenMasterKey)
	}
	return nil
}

func encodeKey(key *pb.MasterKeyProto) []byte {
	return wire.AppendBytes(wire.AppendInt(nil, 1, int64(key.GetKeyId())), 2, key.GetBytes())
}

// run beats for each node in turn. A node that is late keeps its schedule unless it has missed a
// whole interval, so a pause in the server is made up for and an overload is not.
func (t *tracker) run(ctx context.Context) error {
	defer t.conn.Close()
	var request, reply []byte
	timer := time.NewTimer(0)
	for i := 0; ; i = (i + 1) % len(t.nodes) {
		n := t.nodes[i]
		err := sleepOn(ctx, timer, time.Until(n.due))
		if err != nil {
			return err
		}
		now := time.Now()
		request = n.appendHeartbeat(request[:0], model.TimeOf(now))
		var interval time.Duration
		if reply, err = t.conn.CallRaw(ctx, "nodeHeartbeat", request, reply[:0]); err == nil {
			interval, err = n.readHeartbeat(reply)
		}
		if err != nil {
			return fmt.Errorf("heartbeat of node %v: %w", n.id, err)
		}
		t.tally.beat(interval)
		if n.due = n.due.Add(interval); n.due.Before(now) {
			n.due = now
		}
	}
}

func (t *tracker) unregister(ctx context.Context) error {
	for _, n := range t.nodes {
		if !n.registered {
			continue
		}
		request := &pb.UnRegisterNodeManagerRequestProto{NodeId: convert.NodeIDProto(n.id)}
		if err := t.conn.Call(ctx, "unRegisterNodeManager", request, &pb.UnRegisterNodeManagerResponseProto{}); err != nil {
			return fmt.Errorf("unregister node %v: %w", n.id, err)
		}
	}
	return nil
}
