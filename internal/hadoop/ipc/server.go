package ipc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"bobbin/internal/hadoop/sasl"
)

// A server's limits, besides ServerConfig.MaxFrame and handshakeFrame.
const (
	handshakeTimeout = 30 * time.Second // from connecting until the connection context
	idleTimeout      = 5 * time.Minute  // with no frame and no call in flight
	writeTimeout     = time.Minute      // for the peer to take each writeChunk
	writeChunk       = 1 << 20

	// Calls that are not inline, in flight. One more is refused with Retriable.
	maxConnectionCalls = 256
	maxServerCalls     = 1 << 17

	// One sweep enforces the idle and write timeouts, so that a call touches no timer.
	sweepEvery = 5 * time.Second

	maxAcceptPause = time.Second
)

// ServerConfig says what a Server answers, and to whom.
type ServerConfig struct {
	Protocols []Protocol

	// Authenticate, if set, makes a token necessary. It returns the password that goes with an identifier,
	// which is still unverified. An *Error reaches the client as it is, and any other error as InvalidToken.
	// If it is nil, callers are whoever they claim to be, and those that offer SASL are told not to bother.
	Authenticate func(identifier []byte) (password []byte, user string, identity any, err error)
	Protection   []sasl.QOP // offered to callers with tokens; none means sasl.Auth

	MaxFrame int          // bytes; 0 means DefaultMaxFrame
	Log      *slog.Logger // nil logs nothing

	// Observe, if set, hears of each call. Calls to methods that do not exist are all named "unknown".
	Observe func(method string, took time.Duration, err error)
	// Refused, if set, hears of each connection that is refused or dropped, with one of a few fixed reasons.
	Refused func(reason string)
}

// Server answers Hadoop RPC.
type Server struct {
	config    ServerConfig
	protocols map[string]map[string]*method
	refusals  refusalLog
	started   time.Time
	calls     atomic.Int32 // in flight, not inline
}

type method struct {
	Method
	name string
}

// NewServer returns a server that is ready to Serve.
func NewServer(config ServerConfig) *Server {
	config.MaxFrame = cmp.Or(config.MaxFrame, DefaultMaxFrame)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	s := &Server{
		config:    config,
		protocols: map[string]map[string]*method{},
		refusals:  refusalLog{log: config.Log, count: config.Refused, recent: map[string]recentRefusals{}},
		started:   time.Now(),
	}
	for _, p := range config.Protocols {
		s.protocols[p.Name] = map[string]*method{}
		for name, m := range p.Methods {
			s.protocols[p.Name][name] = &method{m, name}
		}
	}
	return s
}

// Serve answers connections from l until ctx ends, and then returns nil.
// It closes l and every connection, and waits for the handlers, before it returns.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()

	conns := &connSet{open: map[*serverConn]struct{}{}}
	wg.Go(func() {
		conns.sweepUntil(ctx)
		_ = l.Close()
	})
	for {
		conn, err := s.accept(ctx, l)
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return fmt.Errorf("accept on %s: %w", l.Addr(), err)
		}
		wg.Go(func() { s.serveConn(ctx, conn, conns) })
	}
}

// accept outlasts every failure but a closed listener. The usual one, no free file descriptors, passes.
func (s *Server) accept(ctx context.Context, l net.Listener) (net.Conn, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, maxAcceptPause) {
		conn, err := l.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		s.refusals.add(reasonAccept, l.Addr(), nil, fmt.Errorf("%w; if files have run out, raise ulimit -n", err))
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// find returns the method that a request names. The refusal is a YarnException because after
// Hadoop's own RpcNoSuchMethodException a client would try every other ResourceManager.
func (s *Server) find(req *request) (*method, errorCode, *Error) {
	methods, ok := s.protocols[string(req.protocol)]
	if !ok {
		return nil, codeNoProtocol, throw(YarnException, "this port does not serve %.200q; check the address that the client is configured with", req.protocol)
	}
	if req.version != protocolVersion {
		return nil, codeProtocolVersion, throw(YarnException, "the call is for version %d of %s; only version %d exists", req.version, req.protocol, protocolVersion)
	}
	m := methods[string(req.method)]
	if m == nil {
		return nil, codeNoMethod, throw(YarnException, "bobbin does not support the method %.80q of %s", req.method, req.protocol)
	}
	return m, 0, nil
}

// connSet is the open connections of one listener, and the coarse clock that times them.
type connSet struct {
	now atomic.Int64 // a time.Duration that advances with each sweep

	mu   sync.Mutex
	open map[*serverConn]struct{}
}

func (cs *connSet) add(c *serverConn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open[c] = struct{}{}
}

func (cs *connSet) remove(c *serverConn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.open, c)
}

func (cs *connSet) sweepUntil(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			cs.sweep()
		}
	}
}

func (cs *connSet) sweep() {
	now := cs.now.Add(int64(sweepEvery))
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.open {
		switch due := c.writeDue.Load(); {
		case due != 0 && now > due:
			c.blame.CompareAndSwap(nil, errNotReading)
			c.end()
		case c.calls.Load() == 0 && now-c.active.Load() > int64(idleTimeout):
			c.end()
		}
	}
}
