package ipc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
)

const testProtocol = "test.Protocol"

var goodToken = &token.Token{Identifier: []byte("good"), Password: []byte("password")}

func authenticate(identifier []byte) ([]byte, string, any, error) {
	switch string(identifier) {
	case "good":
		return goodToken.Password, "holder", 42, nil
	case "early":
		return nil, "", nil, throw(Retriable, "the keys are not loaded yet")
	}
	return nil, "", nil, errors.New("no such attempt")
}

func echo(_ context.Context, call *Call) error {
	call.Reply = append(call.Reply, call.Request...)
	return nil
}

// fixture is a running server, and a record of what it reported.
type fixture struct {
	t       testing.TB
	dial    func() net.Conn
	stop    func()
	release chan struct{} // each value ends one call of "hold"

	mu      sync.Mutex
	refused []string
	log     bytes.Buffer
}

func (f *fixture) methods() map[string]Method {
	explode := func(context.Context, *Call) error { panic("boom") }
	return map[string]Method{
		"echo":        {Handle: echo, Inline: true},
		"echoApart":   {Handle: echo},
		"panic":       {Handle: explode, Inline: true},
		"panicApart":  {Handle: explode},
		"failPlainly": {Handle: func(context.Context, *Call) error { return errors.New("no luck") }},
		"throw":       {Handle: func(context.Context, *Call) error { return throw("a.b.Custom", "thrown") }, Inline: true},
		"hold": {Handle: func(ctx context.Context, call *Call) error {
			select {
			case <-f.release:
				return echo(ctx, call)
			case <-ctx.Done():
				return ctx.Err()
			}
		}},
		"whoami": Unary(func(_ context.Context, caller *Caller, req *pb.NodeIdProto) (*pb.NodeIdProto, error) {
			identity, _ := caller.Identity.(int)
			return &pb.NodeIdProto{Host: new(req.GetHost() + caller.User), Port: new(int32(identity))}, nil
		}),
	}
}

// serve runs a server on in-memory connections, which have no buffers and work on synctest's clock.
func serve(t testing.TB, config ServerConfig) *fixture {
	l := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	return serveOn(t, config, l, l.dial)
}

func serveTCP(t testing.TB, config ServerConfig) (*fixture, string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return serveOn(t, config, l, func() net.Conn {
		conn, err := net.Dial("tcp", l.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		return conn
	}), l.Addr().String()
}

func serveOn(t testing.TB, config ServerConfig, l net.Listener, dial func() net.Conn) *fixture {
	f := &fixture{t: t, release: make(chan struct{})}
	f.dial = func() net.Conn {
		conn := dial()
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	config.Protocols = []Protocol{{Name: testProtocol, Methods: f.methods()}}
	config.Log = slog.New(slog.NewTextHandler(f, nil))
	config.Refused = func(reason string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.refused = append(f.refused, reason)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- NewServer(config).Serve(ctx, l) }()
	f.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.Write(line)
}

func (f *fixture) logged(text string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Count(f.log.String(), text)
}

func (f *fixture) wantRefused(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.refused, want) {
		f.t.Errorf("refused %q, want %q", f.refused, want)
	}
}

func (f *fixture) connect(config ClientConfig) (*Client, error) {
	if config.Protocol == "" {
		config.Protocol = testProtocol
	}
	c, err := open(context.Background(), f.dial(), config)
	if err == nil {
		f.t.Cleanup(func() { _ = c.Close() })
	}
	return c, err
}

func (f *fixture) client() *Client {
	f.t.Helper()
	c, err := f.connect(ClientConfig{User: "alice"})
	if err != nil {
		f.t.Fatal(err)
	}
	return c
}

// exchange sends bytes on a new connection, and returns all that the server says until it closes it.
func (f *fixture) exchange(data string) []byte {
	conn := f.dial()
	go func() { _, _ = io.WriteString(conn, data) }()
	answer, _ := io.ReadAll(conn)
	return answer
}

func call(c *Client, method, body string) (string, error) {
	reply, err := c.CallRaw(context.Background(), method, []byte(body), nil)
	return string(reply), err
}

func wantEcho(t testing.TB, c *Client, method, body string) {
	t.Helper()
	if got, err := call(c, method, body); got != body || err != nil {
		t.Errorf("%s of %d bytes returned %d bytes, %v", method, len(body), len(got), err)
	}
}

func wantException(t testing.TB, err error, class, text string) {
	t.Helper()
	if e, ok := errors.AsType[*Error](err); !ok || e.Class != class || !strings.Contains(e.Message, text) {
		t.Errorf("got %v, want a %s with %q", err, class, text)
	}
}

// opening is the preamble and the context for user alice, laid out as Hadoop's Java client does.
const opening = "hrpc\x09\x00\x00" + "\x00\x00\x00\x34" +
	"\x1a\x08\x02\x10\x00\x18\x05\x22\x100123456789abcdef\x28\x01" + "\x18\x12\x07\x0a\x05alice\x1a\x0d" + testProtocol

func callFrame(id int32, method, body string) string {
	return string(appendCall(nil, id, nil, testProtocol, method, []byte(body)))
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	faults []error // returned by Accept before anything else
}

func (l *pipeListener) dial() net.Conn {
	client, server := net.Pipe()
	l.conns <- server
	return client
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if len(l.faults) > 0 {
		err := l.faults[0]
		l.faults = l.faults[1:]
		return nil, err
	}
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { close(l.closed); return nil }
func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }
