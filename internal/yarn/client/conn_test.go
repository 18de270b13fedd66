package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/yarn/convert"
)

// serve runs a server until stop is called or the test ends. Port 0 in address means any.
func serve(t *testing.T, address string, c ipc.ServerConfig) (bound config.Address, stop func()) {
	t.Helper()
	l, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var server sync.WaitGroup
	server.Go(func() { _ = ipc.NewServer(c).Serve(ctx, l) })
	stop = func() { cancel(); server.Wait(); _ = l.Close() }
	t.Cleanup(stop)
	return config.Address{Host: "127.0.0.1", Port: l.Addr().(*net.TCPAddr).Port, Key: "the.key", Where: "site.xml:3"}, stop
}

// echo answers "echo" with its request, after throwing the given exceptions in turn.
func echo(calls *atomic.Int32, exceptions ...string) ipc.ServerConfig {
	return ipc.ServerConfig{Protocols: []ipc.Protocol{{Name: "test", Methods: map[string]ipc.Method{
		"echo": {Handle: func(_ context.Context, call *ipc.Call) error {
			if n := int(calls.Add(1)); n <= len(exceptions) {
				return convert.Throw(exceptions[n-1], "not now")
			}
			call.Reply = append(call.Reply, call.Request...)
			return nil
		}},
	}}}}
}

func connTo(t *testing.T, address config.Address, c ConnConfig) *Conn {
	c.ClientConfig = ipc.ClientConfig{Address: address.String(), Protocol: "test", User: "alice"}
	conn := NewConn(c)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func wantEcho(t *testing.T, conn *Conn) {
	t.Helper()
	if reply, err := conn.CallRaw(t.Context(), "echo", []byte("b"), []byte("a")); err != nil || string(reply) != "ab" {
		t.Fatalf("got %q, %v, want ab", reply, err)
	}
}

func TestOnlyPassingExceptionsAreRetried(t *testing.T) {
	var calls atomic.Int32
	address, _ := serve(t, "127.0.0.1:0", echo(&calls, convert.Retriable, convert.Standby, convert.NodeNotReady, convert.AccessControl))
	conn := connTo(t, address, ConnConfig{Wait: time.Minute})
	if _, err := conn.CallRaw(t.Context(), "echo", nil, nil); !convert.Is(err, convert.AccessControl) || calls.Load() != 4 {
		t.Errorf("got %v after %d calls, want the fourth's exception", err, calls.Load())
	}
	wantEcho(t, conn)
}

func TestIdleConnectionIsReplacedWithoutAWait(t *testing.T) {
	address, stop := serve(t, "127.0.0.1:0", echo(new(atomic.Int32)))
	conn := connTo(t, address, ConnConfig{})
	wantEcho(t, conn)
	stop()
	serve(t, address.String(), echo(new(atomic.Int32)))
	wantEcho(t, conn)
}

func TestCallWaitsForThePeerToStart(t *testing.T) {
	address, stop := serve(t, "127.0.0.1:0", ipc.ServerConfig{})
	stop()
	var once sync.Once
	wantEcho(t, connTo(t, address, ConnConfig{Wait: -1, Explain: address.Explain, OnRetry: func(err error) {
		wantError(t, err, "site.xml:3: the.key")
		once.Do(func() { serve(t, address.String(), echo(new(atomic.Int32))) })
	}}))
}

func TestWaitingEnds(t *testing.T) {
	address, stop := serve(t, "127.0.0.1:0", ipc.ServerConfig{})
	stop()
	_, err := connTo(t, address, ConnConfig{Wait: 120 * time.Millisecond}).CallRaw(t.Context(), "echo", nil, nil)
	wantError(t, err, "connection refused")

	ctx, cancel := context.WithCancel(t.Context())
	if _, err = connTo(t, address, ConnConfig{Wait: -1, OnRetry: func(error) { cancel() }}).CallRaw(ctx, "echo", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancellation got %v", err)
	}

	var conn *Conn
	conn = connTo(t, address, ConnConfig{Wait: -1, OnRetry: func(error) { _ = conn.Close() }})
	if _, err = conn.CallRaw(t.Context(), "echo", nil, nil); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after Close got %v", err)
	}

	_, err = Connect(t.Context(), config.Manager{Client: address, Scheduler: address, ConnectWait: time.Hour}, "alice")
	wantError(t, err, fmt.Sprintf("site.xml:3: the.key: cannot reach %v", address))
}
