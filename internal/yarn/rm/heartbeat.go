package rm

import (
	"context"
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/engine"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/model"
	"bobbin/internal/session"
	"bobbin/internal/yarn/convert"
)

var heartbeats = sync.Pool{New: func() any { return new(heartbeat) }}

// heartbeat answers from the node's outbox, without waiting for the core.
func (s *Server) heartbeat(ctx context.Context, call *ipc.Call) error {
	beat := heartbeats.Get().(*heartbeat)
	defer heartbeats.Put(beat)
	if err := beat.read(call.Request); err != nil {
		return fmt.Errorf("malformed heartbeat: %w", err)
	}
	if !s.engine.Leading() {
		return errNotLeading
	}
	n := s.nodes.get(model.NodeID{Host: string(beat.host), Port: beat.port})
	if n == nil { // if its host is excluded, registering again tells it so
		return resync(call, "This ResourceManager does not know the node, or has decommissioned it or given it up for lost.")
	}
	verdict, news := s.answer(call, n, beat)
	if verdict == session.OutOfStep {
		return resync(call, "The heartbeat's response ID is out of step.")
	}
	s.nodes.noteBeat(model.Beat{Node: n.Node, Vitals: beat.vitals})
	if news == nil {
		return nil
	}
	news.Node = n.Node
	// The session has taken note of the news and will not find it again, so it must get through.
	return exception(s.engine.Post(context.WithoutCancel(ctx), news))
}

func (s *Server) answer(call *ipc.Call, n *node, beat *heartbeat) (verdict session.Verdict, news *model.NodeReport) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch verdict = n.session.Judge(beat.responseID); verdict {
	case session.Repeat:
		call.Reply = append(call.Reply, n.session.LastReply()...)
	case session.Fresh:
		if news = engine.NewReport(); !n.session.News(&beat.Heartbeat, news) {
			engine.FreeReport(news)
			news = nil
		}
		call.Reply = s.appendOrders(call.Reply, n.session.NextID(), &n.session.Outbox, beat)
		n.session.Clear()
		n.session.Replied(call.Reply)
	}
	return verdict, news
}

func resync(call *ipc.Call, why string) (err error) {
	call.Reply, err = proto.MarshalOptions{}.MarshalAppend(call.Reply, &pb.NodeHeartbeatResponseProto{
		NodeAction: pb.NodeActionProto_RESYNC.Enum(), DiagnosticsMessage: &why,
	})
	return err
}

// appendOrders encodes a NodeHeartbeatResponseProto.
func (s *Server) appendOrders(b []byte, id int32, outbox *session.Outbox, beat *heartbeat) []byte {
	const responseID, containerKey, nodeKey, action, kill, cleanUp, interval, forget, signal, size, resize = 1, 2, 3, 4, 5, 6, 7, 9, 13, 14, 17
	keys := s.keys.Load()
	b = wire.AppendInt(b, responseID, int64(id))
	b = appendNewKey(b, containerKey, keys[model.ContainerKey], beat.containerKey)
	b = appendNewKey(b, nodeKey, keys[model.NodeKey], beat.nodeKey)
	b = wire.AppendInt(b, action, int64(pb.NodeActionProto_NORMAL))
	b = wire.AppendInt(b, interval, s.config.HeartbeatInterval.Milliseconds())
	for _, container := range outbox.Kill {
		b = wire.AppendContainerID(b, kill, container)
	}
	for _, app := range outbox.CleanUp {
		b = wire.AppendAppID(b, cleanUp, app)
	}
	for _, container := range outbox.Forget {
		b = wire.AppendContainerID(b, forget, container)
	}
	for _, order := range outbox.Signals {
		b = appendMessage(b, signal, &pb.SignalContainerRequestProto{
			ContainerId: convert.ContainerIDProto(order.ID), Command: new(pb.SignalContainerCommandProto(order.Signal)),
		})
	}
	if outbox.Size != nil {
		b = wire.AppendResource(b, size, outbox.Size, s.types...)
	}
	return s.appendNodeResizes(b, resize, outbox.Resizes, !beat.bobbin)
}

func appendNewKey(b []byte, field int32, ring model.KeyRing, known int32) []byte {
	if key := ring.Newest(); key.ID != known {
		return appendMessage(b, field, convert.KeyProto(key))
	}
	return b
}

// appendMessage puts a generated message into one that is written by hand.
func appendMessage(b []byte, field int32, message proto.Message) []byte {
	b, mark := wire.Open(b, field)
	b, _ = proto.MarshalOptions{AllowPartial: true}.MarshalAppend(b, message) // only a missing required field could fail
	return wire.Close(b, mark)
}
