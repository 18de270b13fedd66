//go:build !race

package ipc

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// directConn makes small reads and writes without telling Go's scheduler. The socket never blocks,
// so the scheduler has no need to know; and telling it wakes its monitor thread whenever the process
// was idle, which between heartbeats is nearly always. That wake-up is a large part of a call's cost.
//
// It takes one reader and one writer at a time. Race builds go without it, because the
// detector learns from the ordinary system calls that a reply comes after its call.
type directConn struct {
	*net.TCPConn
	raw         syscall.RawConn
	read, write transfer
}

// maxDirect keeps a goroutine that cannot be preempted from holding up the collector.
const maxDirect = 64 << 10

// transfer is the arguments and results of one system call, kept here so that a call allocates nothing.
type transfer struct {
	trap  uintptr
	buf   []byte
	n     int
	errno syscall.Errno
	try   func(fd uintptr) (done bool)
}

func direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	c := &directConn{TCPConn: tcp, raw: raw, read: transfer{trap: syscall.SYS_READ}, write: transfer{trap: syscall.SYS_WRITE}}
	c.read.try, c.write.try = c.read.attempt, c.write.attempt
	return c
}

func (t *transfer) attempt(fd uintptr) (done bool) {
	for {
		n, _, errno := syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.buf))), uintptr(len(t.buf)))
		if errno != syscall.EINTR {
			t.n, t.errno = int(n), errno
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) result(op string, err error) (int, error) {
	t.buf = nil
	switch {
	case err != nil:
		return 0, err
	case t.errno != 0:
		return 0, &net.OpError{Op: op, Net: "tcp", Err: os.NewSyscallError(op, t.errno)}
	}
	return t.n, nil
}

func (c *directConn) Read(b []byte) (int, error) {
	if len(b) == 0 || len(b) > maxDirect {
		return c.TCPConn.Read(b)
	}
	c.read.buf = b
	n, err := c.read.result("read", c.raw.Read(c.read.try))
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *directConn) Write(b []byte) (int, error) {
	if len(b) > maxDirect {
		return c.TCPConn.Write(b)
	}
	c.write.buf = b
	n, err := c.write.result("write", c.raw.Write(c.write.try))
	if err != nil || n == len(b) {
		return n, err
	}
	more, err := c.TCPConn.Write(b[n:])
	return n + more, err
}
