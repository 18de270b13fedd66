package ipc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"
)

const (
	// maxUnanswered bounds a Client's calls in flight, counting those whose callers gave up.
	maxUnanswered = 4096
	// smallFrame fits in any socket's send buffer.
	smallFrame = 4 << 10
)

// Client is one connection to a server. It never retries or reconnects: once broken, it fails every call.
type Client struct {
	link
	config ClientConfig
	id     [16]byte
	done   chan struct{} // closed when receive has returned
	spare  atomic.Pointer[waiter]

	turn chan struct{} // held while writing; a channel, so that the wait can be cancelled
	out  []byte        // belongs to whoever has the turn

	mu      sync.Mutex
	lastID  int32
	waiting map[int32]*waiter // nil for a call whose caller gave up
	err     error
}

// waiter is one call's place for its answer. Whoever takes it out of Client.waiting sends on done.
type waiter struct {
	reply []byte
	done  chan error
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Call calls a method and waits for its response. An exception from the server is, or is wrapped in, an *Error.
func (c *Client) Call(ctx context.Context, method string, req, resp proto.Message) error {
	buffer := buffers.Get().(*[]byte)
	request, err := proto.MarshalOptions{}.MarshalAppend(*buffer, req)
	if err != nil {
		return fmt.Errorf("encode the request of %s: %w", method, err)
	}
	both, err := c.CallRaw(ctx, method, request, request)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(both[len(request):], resp); err != nil {
		return fmt.Errorf("decode the response of %s from %s: %w", method, c.config.Address, err)
	}
	*buffer = kept(both)
	buffers.Put(buffer)
	return nil
}

// CallRaw is Call on encoded messages: it appends the response to replyBuf, and with one call at
// a time it allocates nothing else. After an error it returns replyBuf as it was.
func (c *Client) CallRaw(ctx context.Context, method string, req, replyBuf []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return replyBuf, err
	}
	w := c.spare.Swap(nil)
	if w == nil {
		w = &waiter{done: make(chan error, 1)}
	}
	w.reply = replyBuf
	id, err := c.send(ctx, w, method, req)
	if err == nil {
		err = c.wait(ctx, id, w)
	}
	replyBuf, w.reply = w.reply, nil
	c.spare.Store(w)
	return replyBuf, err
}

// Err returns why the connection is broken, or nil while it works.
func (c *Client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Close fails the calls in flight with net.ErrClosed. It may be called more than once.
func (c *Client) Close() error {
	c.fail(net.ErrClosed)
	<-c.done
	return nil
}

// send writes a call. If it returns nil, w will be told the outcome, even that of a failed write.
func (c *Client) send(ctx context.Context, w *waiter, method string, req []byte) (int32, error) {
	select {
	case c.turn <- struct{}{}:
	default:
		select {
		case c.turn <- struct{}{}:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	defer func() { <-c.turn }()

	id, alone, err := c.register(w)
	if err != nil {
		return 0, err
	}
	frame := appendCall(c.out, id, c.id[:], c.config.Protocol, method, req)
	c.out = kept(frame)
	// When all earlier calls are answered the send buffer is empty, and a small write cannot block.
	// Any other may, and half a frame cannot be taken back: giving up then costs the connection.
	if !alone || len(frame) > smallFrame {
		defer context.AfterFunc(ctx, func() { c.fail(errAbandoned) })()
	}
	if _, err := c.conn.Write(c.seal(frame)); err != nil {
		c.failWrite(err)
	}
	return id, nil
}

var errAbandoned = errors.New("a call was cancelled while it was being sent")

func (c *Client) register(w *waiter) (id int32, alone bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return 0, false, c.err
	}
	if len(c.waiting) >= maxUnanswered {
		return 0, false, throw(Retriable, "%s has left %d calls unanswered", c.config.Address, maxUnanswered)
	}
	c.lastID = (c.lastID + 1) & math.MaxInt32
	c.waiting[c.lastID] = w
	return c.lastID, len(c.waiting) == 1, nil
}

func (c *Client) wait(ctx context.Context, id int32, w *waiter) error {
	select {
	case err := <-w.done:
		if errors.Is(err, errAbandoned) && ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	case <-ctx.Done():
	}
	c.mu.Lock()
	_, unanswered := c.waiting[id]
	if unanswered {
		c.waiting[id] = nil
	}
	c.mu.Unlock()
	if !unanswered && <-w.done == nil {
		return nil
	}
	return ctx.Err()
}

// receive hands each response to its caller, until the connection breaks.
func (c *Client) receive() {
	defer close(c.done)
	for {
		frame, err := c.read(c.config.MaxFrame)
		if err == nil {
			err = c.deliver(frame)
		}
		if err != nil {
			c.fail(err)
			return
		}
	}
}

func (c *Client) deliver(frame []byte) error {
	resp, err := parseResponse(frame)
	if err != nil {
		return err
	}
	var body []byte
	switch resp.status {
	case statusFatal:
		return resp.err
	case statusSuccess:
		if body, _, err = cutPart(resp.rest); err != nil {
			return err
		}
	case statusError:
		err = resp.err
	}

	c.mu.Lock()
	w, asked := c.waiting[resp.id]
	delete(c.waiting, resp.id)
	c.mu.Unlock()
	if !asked {
		return fmt.Errorf("%w: it answers call %d, which was not made", errMalformed, resp.id)
	}
	if w != nil {
		w.reply = append(w.reply, body...)
		w.done <- err
	}
	return nil
}

// failWrite gives receive a moment to read the server's refusal, which says more than a broken pipe.
func (c *Client) failWrite(err error) {
	select {
	case <-c.done:
	case <-time.After(lingerTime):
		c.fail(err)
	}
}

// fail breaks the connection and fails every call in flight. The first cause is the one that is kept.
func (c *Client) fail(cause error) {
	c.mu.Lock()
	if c.err == nil {
		c.err = fmt.Errorf("connection to %s: %w", c.config.Address, cause)
	}
	for _, w := range c.waiting {
		if w != nil {
			w.done <- c.err
		}
	}
	clear(c.waiting)
	c.mu.Unlock()
	_ = c.conn.Close()
}
