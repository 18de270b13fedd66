package bench

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	// pollInterval is Spark's, while it wants containers.
	pollInterval = 200 * time.Millisecond
	// openPolls caps the asks that an AM has lodged and not been granted, in polls' worth. Later
	// ones are held back, still ageing, so that an overload cannot bury the server for good.
	openPolls     = 25
	largestAskMiB = 4096
)

// allocator is the one call that a simulated AM makes.
type allocator interface {
	AllocateRaw(ctx context.Context, request, replyBuf []byte) ([]byte, error)
}

// batch is the asks that fell due at one poll. Each has a request ID of its own: restating a
// total would race with grants on their way, and ask for too much.
type batch struct {
	due   time.Time
	count int64
}

// master is a simulated AM, for one goroutine.
type master struct {
	size  res.Vector
	share float64 // of the whole rate
	nodes map[string]*node
	tally *tally

	next       time.Time       // when the next batch falls due
	carry      float64         // the fraction of an ask that is left over
	held       []batch         // due and not sent, oldest first
	open       map[int64]batch // sent and not yet granted in full, by request ID
	waiting    int64           // the sum of open
	nextID     int64
	responseID int64
	poll       poll
}

// newMaster spreads the AMs evenly over the poll interval and over three container sizes.
func newMaster(i, of int, origin time.Time, nodes map[string]*node, t *tally) *master {
	return &master{
		size: res.Of(largestAskMiB>>(i%3), 1), share: 1 / float64(of), nodes: nodes, tally: t,
		next:  origin.Add(pollInterval * time.Duration(i) / time.Duration(of)),
		carry: float64(i) / float64(of),
		open:  make(map[int64]batch),
	}
}

func (m *master) run(ctx context.Context, conn allocator) error {
	var request, reply []byte
	timer := time.NewTimer(0)
	for {
		err := sleepOn(ctx, timer, time.Until(m.next))
		if err != nil {
			return err
		}
		m.poll = poll{waits: m.poll.waits[:0]}
		firstID := m.nextID
		request = m.appendAllocate(request[:0], time.Now(), m.tally.rate())
		m.tally.ask(m.poll.sent)

		began := time.Now()
		if reply, err = conn.AllocateRaw(ctx, request, reply[:0]); err != nil {
			return err
		}
		now := time.Now()
		m.poll.took = now.Sub(began)
		if err := m.readAllocate(reply, now, firstID); err != nil {
			return err
		}
		m.tally.add(&m.poll)
	}
}

// appendAllocate encodes an AllocateRequestProto with the asks that have fallen due. Polls that a
// slow call has overrun fall due all the same.
func (m *master) appendAllocate(b []byte, now time.Time, rate float64) []byte {
	each := rate * m.share * pollInterval.Seconds()
	for ; !m.next.After(now); m.next = m.next.Add(pollInterval) {
		m.carry += each
		if count := int64(m.carry); count > 0 {
			m.held = append(m.held, batch{due: m.next, count: count})
			m.carry -= float64(count)
		}
	}
	if rate == 0 {
		m.held = m.held[:0] // the step is over, and has been judged
	}
	sent := 0
	for ; sent < len(m.held) && float64(m.waiting) < openPolls*each; sent++ {
		ask := m.held[sent]
		b = appendAsk(b, m.nextID, &m.size, ask.count)
		m.open[m.nextID] = ask
		m.nextID++
		m.waiting += ask.count
		m.poll.sent += ask.count
	}
	m.held = append(m.held[:0], m.held[sent:]...)
	b = wire.AppendInt(b, 4, m.responseID)
	return wire.AppendFloat(b, 5, 0.5) // progress
}

// appendAsk encodes a ResourceRequestProto for any node, as Hadoop's client does.
func appendAsk(b []byte, requestID int64, size *res.Vector, count int64) []byte {
	b, ask := wire.Open(b, 1)
	b, priority := wire.Open(b, 1)
	b = wire.Close(wire.AppendInt(b, 1, 1), priority)
	b = wire.AppendString(b, 2, "*")

	b, capability := wire.Open(b, 3)
	b = wire.AppendInt(b, 1, size[res.Memory])
	b = wire.AppendInt(b, 2, size.VCores())
	b = appendAmount(b, "memory-mb", size[res.Memory], "Mi")
	b = appendAmount(b, "vcores", size.VCores(), "")
	b = wire.Close(b, capability)

	b = wire.AppendInt(b, 4, count)
	b = wire.AppendBool(b, 5, true) // relax locality
	b, class := wire.Open(b, 7)
	b = wire.AppendInt(b, 1, int64(pb.ExecutionTypeProto_GUARANTEED))
	b = wire.Close(wire.AppendBool(b, 2, false), class)
	b = wire.AppendInt(b, 8, requestID)
	return wire.Close(b, ask)
}

// appendAmount writes the named entry with which Java repeats each resource.
func appendAmount(b []byte, name string, value int64, units string) []byte {
	b, mark := wire.Open(b, 3)
	b = wire.AppendString(b, 1, name)
	b = wire.AppendInt(b, 2, value)
	b = wire.AppendString(b, 3, units)
	b = wire.AppendInt(b, 4, int64(pb.ResourceTypesProto_COUNTABLE))
	return wire.Close(b, mark)
}

// readAllocate takes in an AllocateResponseProto. Request IDs from firstID up were sent in this call.
func (m *master) readAllocate(reply []byte, now time.Time, firstID int64) error {
	r := wire.Read(reply)
	for r.Next() {
		var err error
		switch r.Field() {
		case 2:
			m.responseID = r.Int()
		case 3:
			err = m.readGrant(r.Bytes(), now, firstID)
		case 4:
			err = m.readExit(r.Bytes())
		}
		if err != nil {
			return cmp.Or(r.Err(), err)
		}
	}
	return r.Err()
}

// readGrant takes in a ContainerProto, and starts the container.
func (m *master) readGrant(grant []byte, now time.Time, firstID int64) error {
	var id, host []byte
	requestID := int64(-1)
	r := wire.Read(grant)
	for r.Next() {
		switch r.Field() {
		case 1:
			id = r.Bytes()
		case 2:
			for nodeID := wire.Read(r.Bytes()); nodeID.Next(); {
				if nodeID.Field() == 1 {
					host = nodeID.Bytes()
				}
			}
		case 8:
			requestID = r.Int()
		}
	}
	n, ask := m.nodes[string(host)], m.open[requestID]
	switch {
	case r.Err() != nil:
		return r.Err()
	case n == nil:
		return fmt.Errorf("got a container on %q, which is not one of the simulated nodes", host)
	case ask.count == 0:
		return fmt.Errorf("got a container for request %d, which has no ask waiting", requestID)
	}
	n.start(id)
	m.waiting--
	if ask.count--; ask.count == 0 {
		delete(m.open, requestID)
	} else {
		m.open[requestID] = ask
	}
	m.poll.grant(now.Sub(ask.due), requestID >= firstID)
	return nil
}

// readExit takes in a ContainerStatusProto.
func (m *master) readExit(status []byte) error {
	exit := int64(model.ExitNeverRan)
	r := wire.Read(status)
	for r.Next() {
		if r.Field() == 4 {
			exit = r.Int()
		}
	}
	if exit == 0 {
		m.poll.completed++
	} else {
		m.poll.aborted++
	}
	return r.Err()
}
