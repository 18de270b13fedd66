package token

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
)

const (
	credentialsMagic = "HDTS"
	writableFormat   = 0
	protobufFormat   = 1

	// maxEntries bounds the tokens, and the secrets, in one set of credentials.
	maxEntries = 10_000
)

var (
	errDamaged = errors.New("the credentials are truncated or damaged")
	errTooMany = fmt.Errorf("the credentials hold more than %d tokens or secrets", maxEntries)
)

// Credentials is the tokens and secrets of a launch context, or of a container's token file.
// The zero value holds none. It belongs to one goroutine.
type Credentials struct {
	tokens  []aliased[Token]
	secrets []aliased[[]byte]
}

type aliased[T any] struct {
	alias string
	value T
}

// ParseCredentials reads either of Hadoop's formats. Empty input holds no credentials.
// Whatever follows the last secret is ignored, because Spark pads with zeros.
func ParseCredentials(data []byte) (*Credentials, error) {
	if len(data) == 0 {
		return &Credentials{}, nil
	}
	rest, ok := bytes.CutPrefix(data, []byte(credentialsMagic))
	if !ok || len(rest) == 0 {
		return nil, errors.New("the credentials are not in Hadoop's token storage format; write them with Credentials.writeTokenStorageToStream")
	}
	switch rest[0] {
	case writableFormat:
		return parseWritable(bytes.Clone(rest[1:]))
	case protobufFormat:
		return parseProtobuf(rest[1:])
	}
	return nil, fmt.Errorf("the credentials have format %d; only 0 and 1 are known", rest[0])
}

// Set adds a token, in place of any that has the same alias.
func (c *Credentials) Set(alias string, t Token) {
	c.tokens = slices.DeleteFunc(c.tokens, func(e aliased[Token]) bool { return e.alias == alias })
	c.tokens = append(c.tokens, aliased[Token]{alias, t})
}

// Tokens returns the tokens in the order that they were read or set.
func (c *Credentials) Tokens() []Token {
	tokens := make([]Token, len(c.tokens))
	for i, e := range c.tokens {
		tokens[i] = e.value
	}
	return tokens
}

// Bytes encodes the credentials in the format that every Hadoop release reads.
func (c *Credentials) Bytes() []byte {
	b := appendVint(append([]byte(credentialsMagic), writableFormat), len(c.tokens))
	for _, e := range c.tokens {
		b = appendSized(b, e.alias)
		b = appendSized(b, e.value.Identifier)
		b = appendSized(b, e.value.Password)
		b = appendSized(b, e.value.Kind)
		b = appendSized(b, e.value.Service)
	}
	b = appendVint(b, len(c.secrets))
	for _, e := range c.secrets {
		b = appendSized(appendSized(b, e.alias), e.value)
	}
	return b
}

func parseWritable(data []byte) (*Credentials, error) {
	var c Credentials
	r := writableReader{rest: data}
	for range r.count() {
		alias := string(r.sized())
		t := Token{Identifier: r.sized(), Password: r.sized(), Kind: string(r.sized()), Service: string(r.sized())}
		c.tokens = append(c.tokens, aliased[Token]{alias, t})
	}
	for range r.count() {
		c.secrets = append(c.secrets, aliased[[]byte]{string(r.sized()), r.sized()})
	}
	if r.err != nil {
		return nil, r.err
	}
	return &c, nil
}

func parseProtobuf(data []byte) (*Credentials, error) {
	var p pb.CredentialsProto
	message, n := protowire.ConsumeBytes(data)
	if n < 0 || proto.Unmarshal(message, &p) != nil {
		return nil, errDamaged
	}
	if max(len(p.Tokens), len(p.Secrets)) > maxEntries {
		return nil, errTooMany
	}
	var c Credentials
	for _, e := range p.Tokens {
		t := e.GetToken()
		c.tokens = append(c.tokens, aliased[Token]{e.GetAlias(), Token{t.GetIdentifier(), t.GetPassword(), t.GetKind(), t.GetService()}})
	}
	for _, e := range p.Secrets {
		c.secrets = append(c.secrets, aliased[[]byte]{e.GetAlias(), e.GetSecret()})
	}
	return &c, nil
}

// Hadoop's vint is not protobuf's varint. Up to 127 it is one byte; a larger number is
// vintBase minus its length in bytes, and then those bytes, most significant first.
const vintBase = 0x90

func appendVint(b []byte, n int) []byte {
	if n < 0x80 {
		return append(b, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	b = append(b, byte(vintBase-size))
	for i := size - 1; i >= 0; i-- {
		b = append(b, byte(n>>(8*i)))
	}
	return b
}

func appendSized[T string | []byte](b []byte, value T) []byte {
	return append(appendVint(b, len(value)), value...)
}

// writableReader returns zero values once it has failed.
type writableReader struct {
	rest []byte
	err  error
}

func (r *writableReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

func (r *writableReader) take(n int) []byte {
	if n > len(r.rest) {
		r.fail(errDamaged)
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// vint reads a count or a length, which is never negative and fits in four bytes.
func (r *writableReader) vint() int {
	first := r.take(1)
	if first == nil {
		return 0
	}
	if first[0] < 0x80 {
		return int(first[0])
	}
	size := vintBase - int(first[0])
	if size < 1 || size > 4 {
		r.fail(errDamaged)
		return 0
	}
	n := 0
	for _, b := range r.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *writableReader) count() int {
	n := r.vint()
	if n > maxEntries {
		r.fail(errTooMany)
		return 0
	}
	return n
}

func (r *writableReader) sized() []byte { return r.take(r.vint()) }
