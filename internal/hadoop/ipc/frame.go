package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
)

// A connection opens with a preamble: the magic, the version, a service class and one of the auth bytes.
// Then come frames: a 4-byte length, and parts that each have a varint length. The headers are
// coded by hand, because every call pays for them; proto/bobbin/rpc.proto has their field numbers.
const (
	magic        = "hrpc"
	version      = 9
	authNone     = 0x00
	authSASL     = 0xdf
	preambleSize = len(magic) + 3
	lengthSize   = 4
)

// The call IDs of frames that are not calls.
const (
	idRefusal = -1
	idContext = -3
	idPing    = -4
	idSASL    = -33
)

var errMalformed = errors.New("the frame is not Hadoop RPC")

// frameTooLarge is the error for a length beyond the limit. The frame itself is never read.
type frameTooLarge struct{ size, limit int }

func (e frameTooLarge) Error() string {
	return fmt.Sprintf("a frame of %d bytes is over the limit of %d", e.size, e.limit)
}

func openFrame(b []byte) (_ []byte, mark int) { return append(b, 0, 0, 0, 0), len(b) + lengthSize }

func closeFrame(b []byte, mark int) []byte {
	binary.BigEndian.PutUint32(b[mark-lengthSize:], uint32(len(b)-mark))
	return b
}

func cutPart(frame []byte) (part, rest []byte, err error) {
	part, n := protowire.ConsumeBytes(frame)
	if n < 0 {
		return nil, nil, errMalformed
	}
	return part[:len(part):len(part)], frame[n:], nil
}

// appendMessage appends a part of the handshake, where speed does not matter.
func appendMessage(b []byte, m proto.Message) ([]byte, error) {
	b, mark := wire.OpenDelimited(b)
	b, err := proto.MarshalOptions{}.MarshalAppend(b, m)
	if err != nil {
		return nil, err
	}
	return wire.Close(b, mark), nil
}

func parseMessage(rest []byte, m proto.Message) error {
	part, _, err := cutPart(rest)
	if err != nil || proto.Unmarshal(part, m) != nil {
		return errMalformed
	}
	return nil
}

func appendRequestHeader(b []byte, id int32, clientID []byte) []byte {
	b, mark := wire.OpenDelimited(b)
	b = wire.AppendInt(b, 1, int64(pb.RpcKindProto_RPC_PROTOCOL_BUFFER))
	b = wire.AppendInt(b, 2, int64(pb.RpcRequestHeaderProto_RPC_FINAL_PACKET))
	b = wire.AppendInt(b, 3, int64(protowire.EncodeZigZag(int64(id))))
	b = wire.AppendBytes(b, 4, clientID)
	return wire.Close(b, mark)
}

func parseRequestHeader(frame []byte) (id int32, rest []byte, err error) {
	header, rest, err := cutPart(frame)
	if err != nil {
		return 0, nil, err
	}
	hasID, isProtobuf := false, true
	r := wire.Read(header)
	for r.Next() {
		switch r.Field() {
		case 1:
			isProtobuf = r.Int() == int64(pb.RpcKindProto_RPC_PROTOCOL_BUFFER)
		case 3:
			id, hasID = int32(protowire.DecodeZigZag(uint64(r.Int()))), true
		}
	}
	if r.Err() != nil || !hasID || !isProtobuf {
		return 0, nil, errMalformed
	}
	return id, rest, nil
}

// request is what follows the header of a call. Its slices are parts of the frame.
type request struct {
	protocol, method, body []byte
	version                int64
}

const protocolVersion = 1 // of every protocol in YARN

func appendCall(b []byte, id int32, clientID []byte, protocol, method string, body []byte) []byte {
	b, frame := openFrame(b)
	b = appendRequestHeader(b, id, clientID)
	b, mark := wire.OpenDelimited(b)
	b = wire.AppendString(b, 1, method)
	b = wire.AppendString(b, 2, protocol)
	b = wire.AppendInt(b, 3, protocolVersion)
	b = wire.Close(b, mark)
	return closeFrame(protowire.AppendBytes(b, body), frame)
}

func parseRequest(rest []byte) (req request, err error) {
	header, rest, err := cutPart(rest)
	if err != nil {
		return req, err
	}
	r := wire.Read(header)
	for r.Next() {
		switch r.Field() {
		case 1:
			req.method = r.Bytes()
		case 2:
			req.protocol = r.Bytes()
		case 3:
			req.version = r.Int()
		}
	}
	if r.Err() != nil {
		return req, errMalformed
	}
	req.body, _, err = cutPart(rest)
	return req, err
}

type (
	status    = pb.RpcResponseHeaderProto_RpcStatusProto
	errorCode = pb.RpcResponseHeaderProto_RpcErrorCodeProto
)

const (
	statusSuccess = pb.RpcResponseHeaderProto_SUCCESS
	statusError   = pb.RpcResponseHeaderProto_ERROR // fails one call
	statusFatal   = pb.RpcResponseHeaderProto_FATAL // fails the connection
)

// openResponseHeader leaves out the client's ID, which is optional.
func openResponseHeader(b []byte, id int32, s status) (_ []byte, mark int) {
	b, mark = wire.OpenDelimited(b)
	b = wire.AppendInt(b, 1, int64(uint32(id)))
	b = wire.AppendInt(b, 2, int64(s))
	return wire.AppendInt(b, 3, version), mark
}

func appendSuccessHeader(b []byte, id int32) []byte {
	return wire.Close(openResponseHeader(b, id, statusSuccess))
}

func appendReply(b []byte, id int32, body []byte) []byte {
	b, frame := openFrame(b)
	return closeFrame(protowire.AppendBytes(appendSuccessHeader(b, id), body), frame)
}

func appendFailure(b []byte, id int32, s status, code errorCode, e *Error) []byte {
	b, frame := openFrame(b)
	b, mark := openResponseHeader(b, id, s)
	b = wire.AppendString(b, 4, e.Class)
	b = wire.AppendString(b, 5, e.Message)
	b = wire.AppendInt(b, 6, int64(code))
	return closeFrame(wire.Close(b, mark), frame)
}

// response is a frame from a server.
type response struct {
	id     int32
	status status
	err    *Error // unless the status is success
	rest   []byte // the parts after the header
}

func parseResponse(frame []byte) (resp response, err error) {
	header, rest, err := cutPart(frame)
	if err != nil {
		return resp, err
	}
	var class, message []byte
	resp = response{status: -1, rest: rest}
	r := wire.Read(header)
	for r.Next() {
		switch r.Field() {
		case 1:
			resp.id = int32(r.Int())
		case 2:
			resp.status = status(r.Int())
		case 4:
			class = r.Bytes()
		case 5:
			message = r.Bytes()
		}
	}
	if r.Err() != nil || resp.status < statusSuccess || resp.status > statusFatal {
		return resp, errMalformed
	}
	if resp.status != statusSuccess {
		resp.err = &Error{Class: string(class), Message: string(message)}
	}
	return resp, nil
}
