package ipc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/sasl"
	"bobbin/internal/hadoop/token"
)

func TestCallsUnderEachAuthentication(t *testing.T) {
	integrity, privacy := []sasl.QOP{sasl.Integrity}, []sasl.QOP{sasl.Privacy}
	for name, tc := range map[string]struct {
		server ServerConfig
		client ClientConfig
		want   string
	}{
		"simple":    {want: "I am alice/0"},
		"fall back": {client: ClientConfig{Token: goodToken}, want: "I am alice/0"},
		"token":     {ServerConfig{Authenticate: authenticate}, ClientConfig{Token: goodToken}, "I am holder/42"},
		"integrity": {ServerConfig{Authenticate: authenticate, Protection: integrity}, ClientConfig{Token: goodToken, Protection: integrity}, "I am holder/42"},
		"privacy":   {ServerConfig{Authenticate: authenticate, Protection: privacy}, ClientConfig{Token: goodToken, Protection: privacy}, "I am holder/42"},
	} {
		t.Run(name, func(t *testing.T) {
			_, tc.client.Address = serveTCP(t, tc.server)
			tc.client.Protocol, tc.client.User = testProtocol, "alice"
			c, err := Dial(t.Context(), tc.client)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()

			var who pb.NodeIdProto
			err = c.Call(t.Context(), "whoami", &pb.NodeIdProto{Host: new("I am ")}, &who)
			if got := fmt.Sprintf("%s/%d", who.GetHost(), who.GetPort()); got != tc.want || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
			var wg sync.WaitGroup
			for i, size := range []int{0, 1, 127, 128, firstBuffer, keptBuffer, 3 * writeChunk} {
				for _, method := range []string{"echo", "echoApart", "echo"} {
					wg.Go(func() { wantEcho(t, c, method, strings.Repeat(string(rune('a'+i)), size)) })
				}
			}
			wg.Wait()
		})
	}
}

func TestAnErrorFailsOnlyItsCall(t *testing.T) {
	var observed []string
	f := serve(t, ServerConfig{Observe: func(method string, _ time.Duration, err error) {
		observed = append(observed, fmt.Sprint(method, " ", err != nil))
	}})
	c := f.client()
	for _, tc := range []struct{ method, body, class, text string }{
		{"throw", "", "a.b.Custom", "thrown"},
		{"failPlainly", "", YarnException, "no luck"},
		{"whoami", "\xff", YarnException, "not a valid NodeIdProto"},
		{"reserve", "", YarnException, `method "reserve"`},
	} {
		_, err := call(c, tc.method, tc.body)
		wantException(t, err, tc.class, tc.text)
	}
	wantEcho(t, c, "echo", "still here")
	if want := []string{"throw true", "failPlainly true", "whoami true", "unknown true", "echo false"}; !slices.Equal(observed, want) {
		t.Errorf("observed %q", observed)
	}

	other, _ := f.connect(ClientConfig{Protocol: "other.Protocol", User: "alice"})
	_, err := call(other, "echo", "")
	wantException(t, err, YarnException, `does not serve "other.Protocol"`)
}

func TestErrorTextOmitsTheStackTrace(t *testing.T) {
	err := &Error{Class: InvalidToken, Message: "expired\n\tat org.apache.Some.method(Some.java:1)\n"}
	if got := err.Error(); got != "InvalidToken: expired" {
		t.Errorf("got %q", got)
	}
}

// The generated code is the judge of the hand-coded headers.
func TestHeadersMatchTheSchema(t *testing.T) {
	wantParts := func(frame []byte, want ...proto.Message) {
		t.Helper()
		var parts []byte
		for _, m := range want {
			parts, _ = appendMessage(parts, m)
		}
		if string(frame[lengthSize:]) != string(parts) {
			t.Errorf("got  %x\nwant %x", frame[lengthSize:], parts)
		}
	}
	wantParts(appendCall(nil, 300, []byte("id"), "p", "m", nil),
		&pb.RpcRequestHeaderProto{
			RpcKind: pb.RpcKindProto_RPC_PROTOCOL_BUFFER.Enum(), RpcOp: pb.RpcRequestHeaderProto_RPC_FINAL_PACKET.Enum(),
			CallId: new(int32(300)), ClientId: []byte("id"),
		},
		&pb.RequestHeaderProto{MethodName: new("m"), DeclaringClassProtocolName: new("p"), ClientProtocolVersion: new(uint64(1))},
		&pb.NodeIdProto{})
	wantParts(appendFailure(nil, idSASL, statusFatal, codeUnauthorized, &Error{"c", "m"}),
		&pb.RpcResponseHeaderProto{
			CallId: new(uint32(4294967263)), Status: statusFatal.Enum(), ServerIpcVersionNum: new(uint32(9)),
			ExceptionClassName: new("c"), ErrorMsg: new("m"), ErrorDetail: codeUnauthorized.Enum(),
		})
}

func TestCallsThatArriveTogetherShareOneWrite(t *testing.T) {
	conn := serve(t, ServerConfig{}).dial()
	ping := closeFrame(appendRequestHeader(make([]byte, lengthSize), idPing, nil), lengthSize)
	_, _ = io.WriteString(conn, opening+callFrame(0, "echo", "a")+string(ping)+callFrame(1, "echo", ""))
	got := make([]byte, 100)
	n, _ := conn.Read(got) // a pipe hands over one write at a time
	if want := "\x00\x00\x00\x09\x06\x08\x00\x10\x00\x18\x09\x01a" + "\x00\x00\x00\x08\x06\x08\x01\x10\x00\x18\x09\x00"; string(got[:n]) != want {
		t.Errorf("got %q", got[:n])
	}
}

func TestFramesMayArriveByteByByte(t *testing.T) {
	l := link{conn: serve(t, ServerConfig{}).dial()}
	for _, b := range []byte(opening + callFrame(7, "echo", "slowly")) {
		_, _ = l.conn.Write([]byte{b})
	}
	frame, _ := l.read(DefaultMaxFrame)
	if resp, err := parseResponse(frame); resp.id != 7 || string(resp.rest) != "\x06slowly" || err != nil {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestGivingUpOnACallKeepsTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serve(t, ServerConfig{})
		c := f.client()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.CallRaw(ctx, "hold", []byte("late"), nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		wantEcho(t, c, "echo", "overtakes")
		f.release <- struct{}{}
		synctest.Wait()
		wantEcho(t, c, "echo", "is not given the late reply")
	})
}

// An exception would make a Java client give up; after a closed connection it tries again.
func TestStoppingClosesCallsWithoutAnException(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serve(t, ServerConfig{})
		c := f.client()
		time.AfterFunc(time.Second, f.stop)
		if _, err := call(c, "hold", ""); !errors.Is(err, io.EOF) || c.Err() == nil {
			t.Errorf("got %v", err)
		}
		f.wantRefused()
	})
}

func TestCloseFailsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serve(t, ServerConfig{}).client()
		time.AfterFunc(time.Second, func() { _ = c.Close() })
		for range 2 {
			if _, err := call(c, "hold", ""); !errors.Is(err, net.ErrClosed) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestClientGivesUpOnAStuckServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := func(config ClientConfig) (*Client, error) {
			ours, theirs := net.Pipe()
			go func() { // takes the preamble and one frame, and nothing more
				for range 2 {
					_, _ = theirs.Read(make([]byte, 100))
				}
			}()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return open(ctx, ours, config)
		}
		if _, err := stuck(ClientConfig{Token: &token.Token{}}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the handshake gave %v", err)
		}

		c, _ := stuck(ClientConfig{})
		defer c.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.CallRaw(ctx, "echo", make([]byte, 1<<20), nil); !errors.Is(err, context.DeadlineExceeded) || c.Err() == nil {
			t.Errorf("the call gave %v, and the connection %v", err, c.Err())
		}
	})
}

func TestClientLimitsReplies(t *testing.T) {
	c, _ := serve(t, ServerConfig{}).connect(ClientConfig{User: "alice", MaxFrame: 100})
	if _, err := call(c, "echo", strings.Repeat("x", 100)); err == nil || !strings.Contains(err.Error(), "over the limit of 100") {
		t.Errorf("got %v", err)
	}
}
