package ipc

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

func directPair(t *testing.T) (a, b net.Conn, tcpA *net.TCPConn) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if a, err = net.Dial("tcp", l.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if b, err = l.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = a.Close(), b.Close() })
	return direct(a), direct(b), a.(*net.TCPConn)
}

func TestDirectWritesSurviveAFullBuffer(t *testing.T) {
	a, b, tcp := directPair(t)
	_ = tcp.SetWriteBuffer(16 << 10)
	sent := make([]byte, 10*60_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		defer a.Close()
		for rest := sent; len(rest) > 0; rest = rest[60_000:] {
			if n, err := a.Write(rest[:60_000]); n != 60_000 || err != nil {
				t.Errorf("wrote %d bytes, %v", n, err)
			}
		}
	}()
	if got, err := io.ReadAll(b); !bytes.Equal(got, sent) || err != nil {
		t.Errorf("read %d bytes of %d, %v", len(got), len(sent), err)
	}
}

func TestDirectErrorsAreTheUsualOnes(t *testing.T) {
	a, b, tcp := directPair(t)
	wantRead := func(conn net.Conn, want error) {
		t.Helper()
		if n, err := conn.Read(make([]byte, 1)); n != 0 || !errors.Is(err, want) {
			t.Errorf("read %d bytes, %v; want %v", n, err, want)
		}
	}
	_ = a.SetReadDeadline(time.Now().Add(time.Millisecond))
	wantRead(a, os.ErrDeadlineExceeded)
	_ = tcp.SetLinger(0)
	_ = a.Close()
	wantRead(a, net.ErrClosed)
	wantRead(b, syscall.ECONNRESET)
	if _, err := b.Write([]byte("x")); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("a write gave %v", err)
	}
}
