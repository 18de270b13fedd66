//go:build !race

// The race detector makes pools forget, so costs mean nothing under it.

package ipc

import (
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"bobbin/internal/hadoop/sasl"
)

// heartbeat is about the size of a node's, with a few containers.
var heartbeat = make([]byte, 300)

func observeNothing(string, time.Duration, error) {}

func protectedClient(t testing.TB, q sasl.QOP) *Client {
	f, _ := serveTCP(t, ServerConfig{Authenticate: authenticate, Protection: []sasl.QOP{q}, Observe: observeNothing})
	c, err := f.connect(ClientConfig{Token: goodToken, Protection: []sasl.QOP{q}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAnInlineCallAllocatesOnNeitherSide(t *testing.T) {
	for _, q := range []sasl.QOP{sasl.Auth, sasl.Privacy} {
		c, reply := protectedClient(t, q), make([]byte, 0, len(heartbeat))
		if n := testing.AllocsPerRun(200, func() {
			if _, err := c.CallRaw(t.Context(), "echo", heartbeat, reply); err != nil {
				t.Error(err)
			}
		}); n != 0 {
			t.Errorf("%v: %v allocations a call", q, n)
		}
	}
}

// BenchmarkRoundTrip is one call at a time over loopback, so it counts the client and the kernel too.
func BenchmarkRoundTrip(b *testing.B) {
	for _, tc := range []struct {
		method string
		qop    sasl.QOP
	}{{"echo", sasl.Auth}, {"echoApart", sasl.Auth}, {"echo", sasl.Privacy}} {
		b.Run(tc.method+"/"+tc.qop.String(), func(b *testing.B) {
			c, reply := protectedClient(b, tc.qop), make([]byte, 0, len(heartbeat))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := c.CallRaw(b.Context(), tc.method, heartbeat, reply); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkServer is the server's own work for an inline call, with no system calls.
func BenchmarkServer(b *testing.B) {
	frame := callFrame(1, "echo", string(heartbeat))
	b.ReportAllocs()
	serveScript(ServerConfig{Observe: observeNothing}, io.MultiReader(strings.NewReader(opening), readerFunc(func(p []byte) (int, error) {
		if !b.Loop() {
			return 0, io.EOF
		}
		return copy(p, frame), nil
	})))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// BenchmarkIdleConnection reports the heap and stack that a connection holds between calls.
func BenchmarkIdleConnection(b *testing.B) {
	const conns = 400
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	f, _ := serveTCP(b, ServerConfig{})
	before := inUse()
	for range conns {
		conn := f.dial()
		_, _ = io.WriteString(conn, opening+callFrame(0, "echo", string(heartbeat)))
		_, _ = conn.Read(make([]byte, 1))
	}
	b.ReportMetric((inUse()-before)/conns, "B/conn")
	b.ReportMetric(0, "ns/op")
}
