package ipc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/sasl"
)

// The methods that a SASL negotiation may name.
const (
	methodToken  = "TOKEN"
	methodSimple = "SIMPLE"
)

const maxUserLength = 256

// handshake reads everything that comes before the first call, and so learns who the caller is.
func (c *serverConn) handshake() error {
	if err := c.conn.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return err
	}
	err := c.identify()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &refusal{reasonTimeout, codeUnknown, throw(Retriable, "the handshake did not end within %v", handshakeTimeout)}
	}
	if err != nil {
		return err
	}
	return c.conn.SetDeadline(time.Time{})
}

func (c *serverConn) identify() error {
	wantsSASL, err := c.readPreamble()
	if err != nil {
		return err
	}
	if c.server.config.Authenticate == nil {
		return c.takeClaim(wantsSASL)
	}
	if !wantsSASL {
		return errNoToken
	}
	if err := c.checkToken(); err != nil {
		return err
	}
	// A wrapped context may have the first call in the same frame.
	_, err = c.readContext(c.server.config.MaxFrame)
	return err
}

func (c *serverConn) readPreamble() (wantsSASL bool, err error) {
	for len(c.raw.unread()) < preambleSize {
		if err := c.fill(); err != nil {
			return false, err
		}
	}
	preamble := c.raw.unread()
	c.raw.start += preambleSize
	switch string(preamble[:len(magic)]) {
	case magic:
	case "GET ", "POST", "PUT ", "HEAD", "OPTI", "DELE", "PATC":
		return false, errBrowser
	default:
		return false, errMalformed
	}
	theirVersion, auth := preamble[len(magic)], preamble[preambleSize-1]
	if theirVersion != version {
		return false, &refusal{reasonVersion, codeVersion, throw(YarnException, "the client speaks version %d of Hadoop RPC, and this server version %d; use Hadoop 2.2 or later", theirVersion, version)}
	}
	if auth != authNone && auth != authSASL {
		return false, errMalformed
	}
	return auth == authSASL, nil
}

// takeClaim is simple authentication. A client that holds a token of any kind opens with SASL
// even here; an immediate SUCCESS tells it to fall back.
func (c *serverConn) takeClaim(wantsSASL bool) error {
	if wantsSASL {
		if _, err := c.expectSASL(pb.RpcSaslProto_NEGOTIATE); err != nil {
			return err
		}
		if err := c.writeSASL(&pb.RpcSaslProto{State: pb.RpcSaslProto_SUCCESS.Enum()}); err != nil {
			return err
		}
	}
	user, err := c.readContext(handshakeFrame)
	if err != nil {
		return err
	}
	if user == "" || len(user) > maxUserLength || !utf8.ValidString(user) || strings.ContainsFunc(user, unicode.IsControl) {
		return &refusal{reasonUser, codeUnauthorized, throw(AccessControl, "%.80q is not a user name of 1 to %d printable bytes; set HADOOP_USER_NAME", user, maxUserLength)}
	}
	c.caller.User = user
	return nil
}

func (c *serverConn) readContext(limit int) (user string, err error) {
	frame, err := c.read(limit)
	if err != nil {
		return "", err
	}
	id, rest, err := parseRequestHeader(frame)
	if err != nil || id != idContext {
		return "", errMalformed
	}
	var context pb.IpcConnectionContextProto
	err = parseMessage(rest, &context)
	return context.GetUserInfo().GetEffectiveUser(), err
}

func (c *serverConn) expectSASL(state pb.RpcSaslProto_SaslState) (*pb.RpcSaslProto, error) {
	m, err := c.readSASL()
	if err == nil && m.GetState() != state {
		return nil, fmt.Errorf("%w: SASL state %v came in place of %v", errMalformed, m.GetState(), state)
	}
	return m, err
}

func (c *serverConn) checkToken() error {
	digest := sasl.NewServer(c.server.config.Protection)
	response, err := c.challenge(digest)
	if err != nil {
		return err
	}
	identifier, err := digest.Identify(response)
	if err != nil {
		return &refusal{reasonSASL, codeUnauthorized, exception(err, AccessControl)}
	}
	password, user, identity, err := c.server.config.Authenticate(identifier)
	final, layer, wrong := digest.Verify(password)
	if err := cmp.Or(err, wrong); err != nil {
		return &refusal{reasonBadToken, codeUnauthorized, exception(err, InvalidToken)}
	}
	if err := c.writeSASL(&pb.RpcSaslProto{State: pb.RpcSaslProto_SUCCESS.Enum(), Token: final}); err != nil {
		return err
	}
	c.layer, c.caller.User, c.caller.Identity = layer, user, identity
	return nil
}

// challenge offers TOKEN as the only method, and returns the client's response.
func (c *serverConn) challenge(digest *sasl.Server) ([]byte, error) {
	if _, err := c.expectSASL(pb.RpcSaslProto_NEGOTIATE); err != nil {
		return nil, err
	}
	offer := &pb.RpcSaslProto_SaslAuth{
		Method: new(methodToken), Mechanism: new(sasl.Mechanism), Protocol: new(""), ServerId: new(sasl.Realm),
		Challenge: digest.Challenge(),
	}
	if err := c.writeSASL(&pb.RpcSaslProto{State: pb.RpcSaslProto_NEGOTIATE.Enum(), Auths: []*pb.RpcSaslProto_SaslAuth{offer}}); err != nil {
		return nil, err
	}
	m, err := c.expectSASL(pb.RpcSaslProto_INITIATE)
	if err != nil {
		return nil, err
	}
	if len(m.Auths) != 1 || m.Auths[0].GetMethod() != methodToken {
		return nil, errNoToken
	}
	return m.Token, nil
}
