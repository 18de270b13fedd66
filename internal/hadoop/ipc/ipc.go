// Package ipc is Hadoop RPC, version 9, with protobuf calls: a server and a client.
//
// A Server owns its connections. Each has one goroutine that reads it and runs its inline calls,
// and one more for each other call in flight; so handlers run concurrently, even for one caller.
// A Client owns one connection and may be called from any number of goroutines.
package ipc

import (
	"context"
	"fmt"
	"net/netip"
	"strings"

	"google.golang.org/protobuf/proto"
)

// DefaultMaxFrame is Hadoop's default for ipc.maximum.data.length.
const DefaultMaxFrame = 128 << 20

// The exceptions that this package raises itself. Java clients try again after Retriable, and not after the others.
const (
	YarnException = "org.apache.hadoop.yarn.exceptions.YarnException"
	InvalidToken  = "org.apache.hadoop.security.token.SecretManager$InvalidToken"
	AccessControl = "org.apache.hadoop.security.AccessControlException"
	Retriable     = "org.apache.hadoop.ipc.RetriableException"
)

// Error is a Java exception, on its way to a client or from a server.
type Error struct{ Class, Message string }

// Error returns the class's short name and the message, without the stack trace that a stock server adds.
func (e *Error) Error() string {
	message, _, _ := strings.Cut(e.Message, "\n\tat ")
	return e.Class[strings.LastIndexAny(e.Class, ".$")+1:] + ": " + message
}

func throw(class, format string, args ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

// Caller is the other end of a connection. All its calls share it, and must not change it.
type Caller struct {
	User     string // from the token; without one, whatever the client claims
	Remote   netip.AddrPort
	Identity any // what Authenticate returned, or nil without a token
}

// Call is one request and its answer. Neither it nor its slices may be kept after Handle returns.
type Call struct {
	Caller  *Caller
	Request []byte
	Reply   []byte // empty, with room; Handle appends the encoded response
}

// Method answers one kind of call.
type Method struct {
	// Handle's context ends when the connection or the server does. An error that is, or wraps,
	// an *Error reaches the client as that exception, and any other as YarnException.
	Handle func(ctx context.Context, call *Call) error
	// Inline promises that Handle never waits. It then runs on the goroutine that reads the
	// connection, which saves a hand-off, a copy of the request and every allocation.
	Inline bool
}

// Protocol is a set of methods, by name.
type Protocol struct {
	Name    string
	Methods map[string]Method
}

// Unary makes a Method of a function on generated messages. It is not Inline.
func Unary[Req, Resp any, PReq pointer[Req], PResp pointer[Resp]](f func(ctx context.Context, caller *Caller, req *Req) (*Resp, error)) Method {
	return Method{Handle: func(ctx context.Context, call *Call) error {
		req := new(Req)
		if err := proto.Unmarshal(call.Request, PReq(req)); err != nil {
			return fmt.Errorf("the request is not a valid %s: %w", proto.MessageName(PReq(req)).Name(), err)
		}
		resp, err := f(ctx, call.Caller, req)
		if err != nil {
			return err
		}
		call.Reply, err = proto.MarshalOptions{}.MarshalAppend(call.Reply, PResp(resp))
		return err
	}}
}

type pointer[T any] interface {
	*T
	proto.Message
}
