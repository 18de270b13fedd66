// Package token makes and reads YARN's tokens, and the credentials file that carries them.
// A token is an identifier, which says what its holder may do, and a password, which is the
// identifier's HMAC under a key that the holder does not have. The package owns no state.
package token

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"hash"

	"bobbin/internal/model"
)

// The kinds of token that YARN uses with security off.
const (
	KindMaster    = "YARN_AM_RM_TOKEN"
	KindNode      = "NMToken"
	KindContainer = "ContainerToken"
)

// Token is Hadoop's token. Service names the server that it is for; a client may fill it in itself.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// keySize is more than stock's 8 bytes; its daemons take a key of any length.
const keySize = 32

// NewKey returns a random key.
func NewKey(id int32) model.Key {
	secret := make([]byte, keySize)
	_, _ = rand.Read(secret) // documented never to fail
	return model.Key{ID: id, Secret: secret}
}

// Password returns the password of an identifier. Compare it with hmac.Equal.
func Password(key model.Key, identifier []byte) []byte {
	return NewSigner(key).AppendPassword(nil, identifier)
}

// Signer makes many passwords under one key without allocating. It belongs to one goroutine.
type Signer struct{ mac hash.Hash }

// NewSigner returns a Signer for key.
func NewSigner(key model.Key) *Signer { return &Signer{hmac.New(sha1.New, key.Secret)} }

// AppendPassword appends the password of identifier, which may be a part of dst.
func (s *Signer) AppendPassword(dst, identifier []byte) []byte {
	s.mac.Reset()
	s.mac.Write(identifier)
	return s.mac.Sum(dst)
}

func sign(key model.Key, identifier []byte, kind, service string) Token {
	return Token{Identifier: identifier, Password: Password(key, identifier), Kind: kind, Service: service}
}
