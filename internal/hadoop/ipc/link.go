package ipc

import (
	"encoding/binary"
	"io"
	"net"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/hadoop/sasl"
)

const (
	// A buffer starts small, doubles as bytes arrive, and is dropped after use if it grew past keptBuffer.
	firstBuffer = 1 << 10
	keptBuffer  = 256 << 10

	// handshakeFrame limits what a peer can make us hold before it has said who it is.
	handshakeFrame = 64 << 10
	// wrapAllowance is room for the headers around a wrapped frame.
	wrapAllowance = 256
)

// inbox holds bytes that have arrived and are not yet used.
type inbox struct {
	buf   []byte
	start int
}

func (in *inbox) unread() []byte { return in.buf[in.start:] }

// next returns the first frame if all of it is here. The frame is valid until makeRoom is called.
func (in *inbox) next(limit int) (frame []byte, ok bool, err error) {
	b := in.unread()
	if len(b) < lengthSize {
		return nil, false, nil
	}
	size := int(binary.BigEndian.Uint32(b))
	if size > limit {
		return nil, false, frameTooLarge{size, limit}
	}
	if len(b) < lengthSize+size {
		return nil, false, nil
	}
	in.start += lengthSize + size
	return b[lengthSize : lengthSize+size], true, nil
}

// makeRoom ensures space for n more bytes. It goes by what has arrived, never by the length that a frame claims.
func (in *inbox) makeRoom(n int) {
	b := in.unread()
	switch need := len(b) + n; {
	case need > cap(in.buf):
		in.buf = append(make([]byte, 0, max(need, 2*cap(in.buf), firstBuffer)), b...)
	case cap(in.buf) > keptBuffer && need <= firstBuffer:
		in.buf = append(make([]byte, 0, firstBuffer), b...)
	case in.start > 0:
		in.buf = append(in.buf[:0], b...)
	}
	in.start = 0
}

// fill reads once.
func (in *inbox) fill(r io.Reader) error {
	in.makeRoom(1)
	n, err := r.Read(in.buf[len(in.buf):cap(in.buf)])
	in.buf = in.buf[:len(in.buf)+n]
	if n > 0 {
		return nil // a reader repeats its error
	}
	return err
}

// link is a connection as a stream of frames, on either side. One goroutine reads it; writers take turns.
type link struct {
	conn     net.Conn
	isServer bool
	raw      inbox

	// With a layer, each frame on the wire is a SASL message that wraps some bytes of the real stream.
	layer   *sasl.Layer
	plain   inbox
	wrapped []byte // the writers' buffer
}

// poll returns the next frame if it has arrived. The frame is valid until the link is polled or filled again.
func (l *link) poll(limit int) (frame []byte, ok bool, err error) {
	if l.layer == nil {
		return l.raw.next(limit)
	}
	for {
		if frame, ok, err = l.plain.next(limit); ok || err != nil {
			return frame, ok, err
		}
		l.plain.makeRoom(0)
		if frame, ok, err = l.raw.next(limit + wrapAllowance); !ok {
			return nil, false, err
		}
		payload, err := l.unwrap(frame)
		if err != nil {
			return nil, false, err
		}
		l.plain.makeRoom(len(payload))
		l.plain.buf = append(l.plain.buf, payload...)
	}
}

// fill waits for more bytes. An end in the middle of a frame is io.ErrUnexpectedEOF.
func (l *link) fill() error {
	err := l.raw.fill(l.conn)
	if err == io.EOF && len(l.raw.unread())+len(l.plain.unread()) > 0 { //nolint:errorlint // readers return it bare
		return io.ErrUnexpectedEOF
	}
	return err
}

// read waits for the next frame.
func (l *link) read(limit int) ([]byte, error) {
	for {
		if frame, ok, err := l.poll(limit); ok || err != nil {
			return frame, err
		}
		if err := l.fill(); err != nil {
			return nil, err
		}
	}
}

func (l *link) unwrap(frame []byte) ([]byte, error) {
	rest, err := l.openSASL(frame)
	if err != nil {
		return nil, err
	}
	message, _, err := cutPart(rest)
	if err != nil {
		return nil, err
	}
	var token []byte
	isWrap := false
	r := wire.Read(message)
	for r.Next() {
		switch r.Field() {
		case 2:
			isWrap = r.Int() == int64(pb.RpcSaslProto_WRAP)
		case 3:
			token = r.Bytes()
		}
	}
	if r.Err() != nil || !isWrap {
		return nil, errMalformed
	}
	return l.layer.Unwrap(token)
}

// openSASL returns what follows the header of the peer's SASL frame, or the exception that a server sent in its place.
func (l *link) openSASL(frame []byte) ([]byte, error) {
	if l.isServer {
		id, rest, err := parseRequestHeader(frame)
		if err != nil || id != idSASL {
			return nil, errMalformed
		}
		return rest, nil
	}
	resp, err := parseResponse(frame)
	switch {
	case err == nil && resp.err != nil:
		return nil, resp.err
	case err != nil || resp.id != idSASL:
		return nil, errMalformed
	}
	return resp.rest, nil
}

func (l *link) appendSASLHeader(b []byte) []byte {
	if l.isServer {
		return appendSuccessHeader(b, idSASL)
	}
	return appendRequestHeader(b, idSASL, nil)
}

// seal returns the bytes to send for some whole frames. They are valid until the next writer's turn.
func (l *link) seal(frames []byte) []byte {
	if l.layer == nil {
		return frames
	}
	b, frame := openFrame(l.wrapped[:0])
	b, message := wire.OpenDelimited(l.appendSASLHeader(b))
	b = wire.AppendInt(b, 2, int64(pb.RpcSaslProto_WRAP))
	b, token := wire.Open(b, 3)
	b = wire.Close(l.layer.Wrap(b, frames), token)
	b = closeFrame(wire.Close(b, message), frame)
	l.wrapped = kept(b)
	return b
}

// kept returns b emptied for another use, or nil if it is too large to hold on to.
func kept(b []byte) []byte {
	if cap(b) > keptBuffer {
		return nil
	}
	return b[:0]
}

func (l *link) writeSASL(m *pb.RpcSaslProto) error {
	b, frame := openFrame(nil)
	b, err := appendMessage(l.appendSASLHeader(b), m)
	if err != nil {
		return err
	}
	_, err = l.conn.Write(closeFrame(b, frame))
	return err
}

func (l *link) readSASL() (*pb.RpcSaslProto, error) {
	frame, err := l.read(handshakeFrame)
	if err != nil {
		return nil, err
	}
	rest, err := l.openSASL(frame)
	if err != nil {
		return nil, err
	}
	m := &pb.RpcSaslProto{}
	return m, parseMessage(rest, m)
}
