package ipc

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/sasl"
)

// The reasons that ServerConfig.Refused is given.
const (
	reasonAccept     = "accept_failed"
	reasonBadToken   = "bad_token"
	reasonHTTP       = "http"
	reasonMalformed  = "malformed"
	reasonNoToken    = "no_token"
	reasonNotReading = "not_reading"
	reasonPanic      = "panic"
	reasonSASL       = "sasl"
	reasonTimeout    = "handshake_timeout"
	reasonTooLarge   = "too_large"
	reasonUser       = "bad_user"
	reasonVersion    = "version"
)

// Clients go by an exception's class; these codes only describe it.
const (
	codeApplication     = pb.RpcResponseHeaderProto_ERROR_APPLICATION
	codeNoMethod        = pb.RpcResponseHeaderProto_ERROR_NO_SUCH_METHOD
	codeNoProtocol      = pb.RpcResponseHeaderProto_ERROR_NO_SUCH_PROTOCOL
	codeServer          = pb.RpcResponseHeaderProto_ERROR_RPC_SERVER
	codeProtocolVersion = pb.RpcResponseHeaderProto_ERROR_RPC_VERSION_MISMATCH
	codeUnknown         = pb.RpcResponseHeaderProto_FATAL_UNKNOWN
	codeHeader          = pb.RpcResponseHeaderProto_FATAL_INVALID_RPC_HEADER
	codeVersion         = pb.RpcResponseHeaderProto_FATAL_VERSION_MISMATCH
	codeUnauthorized    = pb.RpcResponseHeaderProto_FATAL_UNAUTHORIZED
)

// refusal is why a server ends a connection.
type refusal struct {
	reason string
	code   errorCode
	err    *Error
}

var (
	errNoToken = &refusal{reasonNoToken, codeUnauthorized,
		throw(AccessControl, "this port needs a token, and the client has none for it; check the address, and the file named by HADOOP_TOKEN_FILE_LOCATION")}
	errBrowser = &refusal{reasonHTTP, codeHeader,
		throw(YarnException, "this port speaks Hadoop RPC, not HTTP; the web pages and the REST API are at yarn.resourcemanager.webapp.address and yarn.nodemanager.webapp.address")}
	errNotReading = &refusal{reasonNotReading, codeUnknown, throw(YarnException, "the client did not read its replies for %v", writeTimeout)}
	errPanicked   = &refusal{reasonPanic, codeUnknown, throw(YarnException, "the server failed while handling a call; its log has the details")}
)

func (r *refusal) Error() string { return r.err.Message }

// answer returns the last bytes that the peer is sent.
func (r *refusal) answer() []byte {
	if r.reason == reasonHTTP {
		const head = "HTTP/1.1 404 Not Found\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
		return fmt.Appendf(nil, head+"%s\n", len(r.err.Message)+1, r.err.Message)
	}
	return appendFailure(nil, idRefusal, statusFatal, r.code, r.err)
}

// asRefusal returns nil for a connection that merely ended or broke.
func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if large, ok := errors.AsType[frameTooLarge](err); ok {
		if large.limit == handshakeFrame {
			return &refusal{reasonTooLarge, codeHeader, exception(err, YarnException)}
		}
		return &refusal{reasonTooLarge, codeHeader, throw(YarnException, "%v; send less, or raise ipc.maximum.data.length on the server", err)}
	}
	switch {
	case errors.Is(err, errMalformed), errors.Is(err, io.ErrUnexpectedEOF):
		return &refusal{reasonMalformed, codeHeader, exception(err, YarnException)}
	case errors.Is(err, sasl.ErrTampered):
		return &refusal{reasonSASL, codeUnauthorized, exception(err, AccessControl)}
	}
	return nil
}

// logEvery is how often one reason may be logged, so that a port scan or a client in a loop cannot fill the disk.
const logEvery = 10 * time.Second

type refusalLog struct {
	log   *slog.Logger
	count func(reason string) // may be nil

	mu     sync.Mutex
	recent map[string]recentRefusals
}

type recentRefusals struct {
	logged   time.Time
	unlogged int
}

func (l *refusalLog) add(reason string, local, remote net.Addr, err error) {
	if l.count != nil {
		l.count(reason)
	}
	unlogged, due := l.due(reason)
	if !due {
		return
	}
	attrs := []any{"reason", reason, "error", err, "address", local.String()}
	if remote != nil {
		attrs = append(attrs, "remote", remote.String())
	}
	if unlogged > 0 {
		attrs = append(attrs, "others_not_logged", unlogged)
	}
	l.log.Warn("refused an RPC connection", attrs...)
}

func (l *refusalLog) due(reason string) (unlogged int, due bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.recent[reason]
	if time.Since(r.logged) < logEvery {
		l.recent[reason] = recentRefusals{r.logged, r.unlogged + 1}
		return 0, false
	}
	l.recent[reason] = recentRefusals{logged: time.Now()}
	return r.unlogged, true
}
