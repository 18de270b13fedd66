package sasl

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// Mechanism and Realm are what a Hadoop server announces for tokens.
	Mechanism = "DIGEST-MD5"
	Realm     = "default"

	digestURI  = "/" + Realm
	firstCount = "00000001" // a nonce is used once
	// cipherName is the only cipher offered or taken. The RFC's others are DES, 3DES and shorter RC4 keys.
	cipherName = "rc4"
)

// ErrWrongPassword means that the other side does not know the token's password.
var ErrWrongPassword = errors.New("DIGEST-MD5: the token's password does not match")

// exchange is what the two sides have agreed on once the client has answered.
type exchange struct {
	user, realm, uri, nonce, clientNonce string
	qop                                  QOP
}

// sessionKey is the RFC's H(A1).
func (e *exchange) sessionKey(password string) string {
	return sum(sum(e.user+":"+e.realm+":"+password) + ":" + e.nonce + ":" + e.clientNonce)
}

// proof is the RFC's response-value. The method is "AUTHENTICATE" from the client, and empty from the server.
func (e *exchange) proof(sessionKey, method string) string {
	a2 := method + ":" + e.uri
	if e.qop != Auth {
		a2 += ":00000000000000000000000000000000"
	}
	parts := []string{hexOf(sessionKey), e.nonce, firstCount, e.clientNonce, wireNames[e.qop], hexOf(sum(a2))}
	return hexOf(sum(strings.Join(parts, ":")))
}

// Server is the side that issued the token.
type Server struct {
	offered  []QOP
	exchange exchange
	proof    string // the client's
}

// NewServer starts an exchange that offers the given kinds of protection; none means Auth.
func NewServer(protection []QOP) *Server {
	return &Server{offered: orAuth(protection), exchange: exchange{realm: Realm, uri: digestURI, nonce: rand.Text()}}
}

// Challenge returns the first message.
func (s *Server) Challenge() []byte {
	b := fmt.Appendf(nil, `realm="%s",nonce="%s",qop="%s",charset=utf-8,algorithm=md5-sess`, Realm, s.exchange.nonce, wireList(s.offered))
	if slices.Contains(s.offered, Privacy) {
		b = append(b, `,cipher="`+cipherName+`"`...)
	}
	return b
}

// Identify reads the client's response and returns the identifier of the token that it claims to hold.
func (s *Server) Identify(response []byte) (identifier []byte, err error) {
	d, err := parseDirectives(response)
	if err != nil {
		return nil, err
	}
	// The proof covers the realm, URI, nonce and count, so a client that changed one fails Verify.
	e := &s.exchange
	e.user, e.clientNonce, s.proof = d["username"], d["cnonce"], d["response"]
	if e.user == "" || e.clientNonce == "" || s.proof == "" {
		return nil, errors.New("DIGEST-MD5: the response lacks username, cnonce or response")
	}
	if e.qop, err = d.choose(s.offered); err != nil {
		return nil, err
	}
	if identifier, err = base64.StdEncoding.DecodeString(e.user); err != nil {
		return nil, errors.New("DIGEST-MD5: the username is not a token identifier in base64")
	}
	return identifier, nil
}

// Verify checks the response that Identify read against the token's password. It returns the
// last message, and the layer for what follows, which is nil under Auth.
func (s *Server) Verify(password []byte) (final []byte, layer *Layer, err error) {
	key := s.exchange.sessionKey(base64.StdEncoding.EncodeToString(password))
	if !equal(s.proof, s.exchange.proof(key, "AUTHENTICATE")) {
		return nil, nil, ErrWrongPassword
	}
	return []byte("rspauth=" + s.exchange.proof(key, "")), newLayer(s.exchange.qop, key, toClient, toServer), nil
}

// Client is the side that holds the token.
type Client struct {
	exchange exchange
	key      string
}

// Respond answers a server's challenge, with the first kind of protection that the server offers too; none means Auth.
func Respond(challenge, identifier, password []byte, protection []QOP) (c *Client, response []byte, err error) {
	d, err := parseDirectives(challenge)
	if err != nil {
		return nil, nil, err
	}
	e := exchange{
		user: base64.StdEncoding.EncodeToString(identifier), realm: d["realm"], uri: digestURI,
		nonce: d["nonce"], clientNonce: rand.Text(),
	}
	if e.nonce == "" || d["algorithm"] != "md5-sess" {
		return nil, nil, errors.New("DIGEST-MD5: the challenge lacks a nonce or algorithm=md5-sess")
	}
	if e.qop, err = d.choose(orAuth(protection)); err != nil {
		return nil, nil, err
	}
	key := e.sessionKey(base64.StdEncoding.EncodeToString(password))
	response = fmt.Appendf(nil, `charset=utf-8,username="%s",realm="%s",nonce="%s",nc=%s,cnonce="%s",digest-uri="%s",maxbuf=65536,response=%s,qop=%s`,
		e.user, escape(e.realm), escape(e.nonce), firstCount, e.clientNonce, e.uri, e.proof(key, "AUTHENTICATE"), wireNames[e.qop])
	if e.qop == Privacy {
		response = append(response, `,cipher="`+cipherName+`"`...)
	}
	return &Client{e, key}, response, nil
}

// Verify checks that the server knows the password too. It returns the layer for what follows, which is nil under Auth.
func (c *Client) Verify(final []byte) (*Layer, error) {
	d, err := parseDirectives(final)
	if err != nil {
		return nil, err
	}
	if !equal(d["rspauth"], c.exchange.proof(c.key, "")) {
		return nil, ErrWrongPassword
	}
	return newLayer(c.exchange.qop, c.key, toServer, toClient), nil
}

func sum(text string) string {
	digest := md5.Sum([]byte(text))
	return string(digest[:])
}

func hexOf(raw string) string { return hex.EncodeToString([]byte(raw)) }

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
