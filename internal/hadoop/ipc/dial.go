package ipc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"slices"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/sasl"
	"bobbin/internal/hadoop/token"
)

// ClientConfig says whom to call, and as whom.
type ClientConfig struct {
	Address, Protocol string
	User              string       // claimed unless the server takes the token
	Token             *token.Token // nil for simple authentication
	Protection        []sasl.QOP   // accepted with the token, in order of preference; none means sasl.Auth
	MaxFrame          int          // the largest reply, in bytes; 0 means DefaultMaxFrame
}

// Dial connects and authenticates, once. ctx bounds only that; the Client lives until it is closed or broken.
// A server's refusal is an *Error. Under simple authentication it comes with the first call instead.
func Dial(ctx context.Context, config ClientConfig) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", config.Address)
	if err != nil {
		return nil, err
	}
	return open(ctx, conn, config)
}

func open(ctx context.Context, conn net.Conn, config ClientConfig) (*Client, error) {
	config.MaxFrame = cmp.Or(config.MaxFrame, DefaultMaxFrame)
	c := &Client{
		link: link{conn: direct(conn)}, config: config,
		turn: make(chan struct{}, 1), done: make(chan struct{}), waiting: map[int32]*waiter{},
	}
	_, _ = rand.Read(c.id[:]) // documented never to fail

	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := c.handshake()
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("connect to %s: %w", config.Address, err)
	}
	go c.receive() // Close waits for it
	return c, nil
}

func (c *Client) handshake() error {
	preamble := append([]byte(magic), version, 0, authNone)
	if c.config.Token != nil {
		preamble[preambleSize-1] = authSASL
	}
	_, err := c.conn.Write(preamble)
	byToken := false
	if err == nil && c.config.Token != nil {
		byToken, err = c.negotiate()
	}
	if err != nil {
		return err
	}

	context := &pb.IpcConnectionContextProto{Protocol: &c.config.Protocol, UserInfo: &pb.UserInformationProto{}}
	if !byToken {
		context.UserInfo.EffectiveUser = &c.config.User
	}
	b, frame := openFrame(nil)
	if b, err = appendMessage(appendRequestHeader(b, idContext, c.id[:]), context); err != nil {
		return err
	}
	_, err = c.conn.Write(c.seal(closeFrame(b, frame)))
	return err
}

// negotiate presents the token if the server takes tokens, and otherwise falls back to simple authentication.
func (c *Client) negotiate() (byToken bool, err error) {
	if err := c.writeSASL(&pb.RpcSaslProto{State: pb.RpcSaslProto_NEGOTIATE.Enum()}); err != nil {
		return false, err
	}
	m, err := c.readSASL()
	if err != nil {
		return false, err
	}
	if offer := offered(m, methodToken); offer != nil {
		return true, c.presentToken(offer)
	}
	if len(c.config.Protection) > 0 && !slices.Contains(c.config.Protection, sasl.Auth) {
		return false, throw(AccessControl, "the server takes no token, so the connection cannot have the %v that hadoop.rpc.protection asks for", c.config.Protection[0])
	}
	if m.GetState() == pb.RpcSaslProto_SUCCESS {
		return false, nil
	}
	if offer := offered(m, methodSimple); offer != nil {
		return false, c.initiate(offer, nil) // which is not answered
	}
	return false, throw(AccessControl, "the server takes neither tokens nor simple authentication, and Kerberos is not supported")
}

func offered(m *pb.RpcSaslProto, method string) *pb.RpcSaslProto_SaslAuth {
	for _, offer := range m.Auths {
		if offer.GetMethod() == method {
			return offer
		}
	}
	return nil
}

// initiate takes up an offer. A stock server wants it back exactly, but for the challenge.
func (c *Client) initiate(offer *pb.RpcSaslProto_SaslAuth, response []byte) error {
	offer.Challenge = nil
	return c.writeSASL(&pb.RpcSaslProto{State: pb.RpcSaslProto_INITIATE.Enum(), Token: response, Auths: []*pb.RpcSaslProto_SaslAuth{offer}})
}

func (c *Client) presentToken(offer *pb.RpcSaslProto_SaslAuth) error {
	digest, response, err := sasl.Respond(offer.Challenge, c.config.Token.Identifier, c.config.Token.Password, c.config.Protection)
	if err != nil {
		return exception(err, AccessControl)
	}
	if err := c.initiate(offer, response); err != nil {
		return err
	}
	m, err := c.readSASL()
	if err != nil {
		return err
	}
	if c.layer, err = digest.Verify(m.Token); err != nil {
		return throw(AccessControl, "the server could not prove that it knows the token's password")
	}
	return nil
}
