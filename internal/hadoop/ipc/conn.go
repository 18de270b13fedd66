package ipc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// After a refusal, the server reads on for a little. Closing with bytes unread would reset
// the connection, and the peer might never see why it was refused.
const (
	lingerTime  = time.Second
	lingerBytes = 1 << 20
)

// serverConn is one connection to a Server.
type serverConn struct {
	link
	server *Server
	clock  *atomic.Int64 // connSet.now
	caller Caller
	end    context.CancelFunc      // closes the connection
	blame  atomic.Pointer[refusal] // the first reason that the server had to end it

	handlers sync.WaitGroup
	calls    atomic.Int32 // in flight, not inline
	held     atomic.Int64 // the bytes of their requests

	active   atomic.Int64 // on the clock: the last frame in, or reply out
	writeDue atomic.Int64 // on the clock: when the write under way must have ended, or 0
	writing  sync.Mutex
}

// scratch is the memory that answering takes. It is pooled so that an idle connection has none.
type scratch struct {
	call  Call
	reply []byte
	out   []byte // frames that wait to be written
}

// keptScratch holds a reply with some thousands of grants. Growing a buffer for each was half of all garbage under load.
const keptScratch = 2 << 20

var scratches = sync.Pool{New: func() any { return &scratch{reply: make([]byte, 0, firstBuffer)} }}

func (s *Server) serveConn(ctx context.Context, conn net.Conn, conns *connSet) {
	ctx, end := context.WithCancel(ctx)
	c := &serverConn{link: link{conn: direct(conn), isServer: true}, server: s, clock: &conns.now, end: end}
	if tcp, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		c.caller.Remote = netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), uint16(tcp.Port))
	}
	c.active.Store(c.clock.Load())
	conns.add(c)
	defer conns.remove(c)
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	c.finish(c.run(ctx))
	_ = conn.Close()
	c.handlers.Wait()
	if r := c.blame.Load(); r != nil {
		s.refusals.add(r.reason, conn.LocalAddr(), conn.RemoteAddr(), r.err)
	}
}

func (c *serverConn) run(ctx context.Context) (err error) {
	defer c.survive(&err)
	if err := c.handshake(); err != nil {
		return err
	}
	for {
		if err := c.answerArrived(ctx); err != nil {
			return err
		}
		if err := c.fill(); err != nil {
			return err
		}
	}
}

// survive, when deferred, turns a handler's panic into the end of this connection alone.
func (c *serverConn) survive(err *error) {
	if p := recover(); p != nil {
		c.server.config.Log.Error("an RPC handler panicked", "remote", c.caller.Remote, "panic", p, "stack", string(debug.Stack()))
		*err = errPanicked
	}
}

// finish ends the connection, after telling the peer why if it is being refused. Only the reading goroutine may call it.
func (c *serverConn) finish(err error) {
	defer c.end()
	r := asRefusal(err)
	if r == nil || !c.blame.CompareAndSwap(nil, r) {
		return
	}
	_ = c.conn.SetDeadline(time.Now().Add(lingerTime))
	if c.write(r.answer()) == nil {
		if tcp, ok := c.conn.(interface{ CloseWrite() error }); ok {
			_ = tcp.CloseWrite()
		}
		_, _ = io.CopyN(io.Discard, c.conn, lingerBytes)
	}
}

// answerArrived handles every frame that has arrived, and sends their inline replies in one write.
func (c *serverConn) answerArrived(ctx context.Context) error {
	s := scratches.Get().(*scratch)
	err := c.answerInto(ctx, s)
	if flushErr := c.flush(s); err == nil {
		err = flushErr
	}
	scratches.Put(s)
	return err
}

func (c *serverConn) answerInto(ctx context.Context, s *scratch) error {
	for {
		frame, ok, err := c.poll(c.server.config.MaxFrame)
		if !ok {
			return err
		}
		c.active.Store(c.clock.Load())
		if err := c.dispatch(ctx, s, frame); err != nil {
			return err
		}
		if len(s.out) >= keptBuffer/2 {
			if err := c.flush(s); err != nil {
				return err
			}
		}
	}
}

func (c *serverConn) dispatch(ctx context.Context, s *scratch, frame []byte) error {
	id, rest, err := parseRequestHeader(frame)
	if err != nil || id == idPing {
		return err
	}
	req, err := parseRequest(rest)
	if err != nil || id < 0 {
		return errMalformed
	}
	m, code, unknown := c.server.find(&req)
	switch {
	case m == nil:
		c.decline(s, id, "unknown", code, unknown)
	case m.Inline:
		c.invoke(ctx, s, id, m, req.body)
	case c.admit(len(req.body)):
		c.handlers.Add(1)
		go c.invokeApart(ctx, id, m, bytes.Clone(req.body))
	default:
		c.decline(s, id, m.name, codeServer, errBusy)
	}
	return nil
}

var errBusy = throw(Retriable, "too many calls are in flight; try again shortly")

func (c *serverConn) decline(s *scratch, id int32, name string, code errorCode, e *Error) {
	s.out = appendFailure(s.out, id, statusError, code, e)
	if observe := c.server.config.Observe; observe != nil {
		observe(name, 0, e)
	}
}

// admit counts a call as in flight, if there is room for it.
func (c *serverConn) admit(size int) bool {
	if c.calls.Load() >= maxConnectionCalls || c.held.Load()+int64(size) > int64(c.server.config.MaxFrame) {
		return false
	}
	if c.server.calls.Add(1) > maxServerCalls {
		c.server.calls.Add(-1)
		return false
	}
	c.calls.Add(1)
	c.held.Add(int64(size))
	return true
}

func (c *serverConn) invokeApart(ctx context.Context, id int32, m *method, body []byte) {
	defer c.handlers.Done()
	defer c.server.calls.Add(-1)
	defer c.calls.Add(-1) // only once it is written, so that unread replies are bounded too

	s := scratches.Get().(*scratch)
	var panicked error
	func() {
		defer c.survive(&panicked)
		c.invoke(ctx, s, id, m, body)
	}()
	c.held.Add(-int64(len(body)))
	if panicked != nil {
		c.blame.CompareAndSwap(nil, errPanicked)
		_ = c.write(errPanicked.answer())
		c.end()
		return
	}
	c.active.Store(c.clock.Load())
	if c.flush(s) != nil {
		c.end()
	}
	scratches.Put(s)
}

// invoke runs a handler and appends its answer to s.out.
func (c *serverConn) invoke(ctx context.Context, s *scratch, id int32, m *method, body []byte) {
	var began time.Duration
	observe := c.server.config.Observe
	if observe != nil {
		began = time.Since(c.server.started) // reads one clock, where time.Now reads two
	}
	s.call = Call{Caller: &c.caller, Request: body, Reply: s.reply}
	err := m.Handle(ctx, &s.call)
	if observe != nil {
		observe(m.name, time.Since(c.server.started)-began, err)
	}

	switch {
	case err == nil:
		s.out = appendReply(s.out, id, s.call.Reply)
	case ctx.Err() == nil:
		s.out = appendFailure(s.out, id, statusError, codeApplication, exception(err, YarnException))
	default:
		// The server is stopping. An exception would fail the caller for good; a closed connection makes it try again.
	}
	// The handler's slice is not adopted, since it may be one that the handler keeps.
	if size := len(s.call.Reply); size > cap(s.reply) && size <= keptScratch {
		s.reply = make([]byte, 0, min(2*size, keptScratch))
	}
	s.call = Call{}
}

// exception returns the *Error in err, or else err's text under the given class.
func exception(err error, class string) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Class: class, Message: err.Error()}
}

func (c *serverConn) flush(s *scratch) error {
	if len(s.out) == 0 {
		return nil
	}
	err := c.write(s.out)
	if s.out = s.out[:0]; cap(s.out) > keptScratch {
		s.out = nil
	}
	return err
}

func (c *serverConn) write(frames []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	defer c.writeDue.Store(0)
	for b := c.seal(frames); len(b) > 0; {
		c.writeDue.Store(c.clock.Load() + int64(writeTimeout))
		n, err := c.conn.Write(b[:min(len(b), writeChunk)])
		if err != nil {
			return err
		}
		b = b[n:]
	}
	return nil
}
