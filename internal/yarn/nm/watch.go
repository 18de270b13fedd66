package nm

import (
	"context"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/yarn/convert"
)

// watch keeps one call open on a bobbin ResourceManager, which answers when it has orders for the node.
// Then watch sends a channel on news, and calls again once a heartbeat has closed it.
func (t *Tracker) watch(ctx context.Context, news chan<- chan<- struct{}) {
	conn := t.connect(convert.WatchProtocol, 0)
	defer conn.Close()
	req := &pb.WatchRequestProto{NodeId: convert.NodeIDProto(t.node.Address().ID)}
	for ctx.Err() == nil {
		resp := &pb.WatchResponseProto{}
		err := conn.Call(ctx, "watch", req, resp)
		switch {
		case err != nil: // heartbeats go on without the watch, and they report an outage
			pause(ctx, defaultInterval)
		case resp.GetNews():
			announce(ctx, news)
		}
	}
}

func announce(ctx context.Context, news chan<- chan<- struct{}) {
	heard := make(chan struct{})
	select {
	case news <- heard:
	case <-ctx.Done():
	}
	select {
	case <-heard:
	case <-ctx.Done():
	}
}
