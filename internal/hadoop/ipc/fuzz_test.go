package ipc

import (
	"bytes"
	"context"
	"io"
	"net"
	"testing"
	"time"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/sasl"
)

// scriptedConn says what its reader holds, and hears into its writer.
type scriptedConn struct {
	net.Conn
	r io.Reader
	w io.Writer
}

func (c scriptedConn) Read(b []byte) (int, error)  { return c.r.Read(b) }
func (c scriptedConn) Write(b []byte) (int, error) { return c.w.Write(b) }
func (scriptedConn) Close() error                  { return nil }
func (scriptedConn) SetDeadline(time.Time) error   { return nil }
func (scriptedConn) LocalAddr() net.Addr           { return &net.TCPAddr{} }
func (scriptedConn) RemoteAddr() net.Addr          { return &net.TCPAddr{} }

func saslFrames(isServer bool, messages ...*pb.RpcSaslProto) string {
	var b bytes.Buffer
	l := link{conn: scriptedConn{w: &b}, isServer: isServer}
	for _, m := range messages {
		_ = l.writeSASL(m)
	}
	return b.String()
}

func serveScript(config ServerConfig, r io.Reader) {
	config.Protocols = []Protocol{{Name: testProtocol, Methods: map[string]Method{"echo": {Handle: echo, Inline: true}, "echoApart": {Handle: echo}}}}
	NewServer(config).serveConn(context.Background(), scriptedConn{r: r, w: io.Discard}, &connSet{open: map[*serverConn]struct{}{}})
}

func FuzzServer(f *testing.F) {
	_, response, _ := sasl.Respond(sasl.NewServer(nil).Challenge(), goodToken.Identifier, goodToken.Password, nil)
	f.Add([]byte(opening + callFrame(0, "echo", "a") + callFrame(1, "echoApart", "b")))
	f.Add([]byte("hrpc\x09\x00\xdf" + saslFrames(false,
		&pb.RpcSaslProto{State: pb.RpcSaslProto_NEGOTIATE.Enum()},
		&pb.RpcSaslProto{State: pb.RpcSaslProto_INITIATE.Enum(), Token: response, Auths: []*pb.RpcSaslProto_SaslAuth{{Method: new(methodToken), Mechanism: new("")}}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		noPanic := func(reason string) {
			if reason == reasonPanic {
				t.Error("the server panicked")
			}
		}
		serveScript(ServerConfig{Refused: noPanic}, bytes.NewReader(data))
		serveScript(ServerConfig{Refused: noPanic, Authenticate: authenticate}, bytes.NewReader(data))
	})
}

func FuzzClient(f *testing.F) {
	offer := &pb.RpcSaslProto_SaslAuth{Method: new(methodToken), Mechanism: new(""), Challenge: sasl.NewServer(nil).Challenge()}
	success := &pb.RpcSaslProto{State: pb.RpcSaslProto_SUCCESS.Enum()}
	f.Add(appendReply([]byte(saslFrames(true, success)), 1, []byte("reply")))
	f.Add([]byte(saslFrames(true, &pb.RpcSaslProto{State: pb.RpcSaslProto_NEGOTIATE.Enum(), Auths: []*pb.RpcSaslProto_SaslAuth{offer}}, success)))
	f.Add(errNoToken.answer())
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := open(t.Context(), scriptedConn{r: bytes.NewReader(data), w: io.Discard}, ClientConfig{Token: goodToken}); err == nil {
			_, _ = call(c, "echo", "")
			_ = c.Close()
		}
	})
}
