package sasl

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4"
	"encoding/binary"
	"errors"
	"hash"
)

// A wrapped message is the payload, the start of its HMAC, a message type and a sequence number.
// Privacy encrypts the first two.
const (
	macSize     = 10
	trailerSize = 2 + 4
	messageType = 1

	// Overhead is how much longer a message is for being wrapped.
	Overhead = macSize + trailerSize
)

// The directions, as the RFC's key derivations spell them.
const (
	toServer = "client-to-server"
	toClient = "server-to-client"
)

// ErrTampered means that a wrapped message is not the one that the other side sent next.
var ErrTampered = errors.New("DIGEST-MD5: a message was changed, lost or repeated on the way")

// Layer protects the messages of an authenticated connection. Each direction is a sequence, so
// messages must be sent in the order that they were wrapped. One goroutine may wrap while another unwraps.
type Layer struct{ out, in direction }

type direction struct {
	mac      hash.Hash
	cipher   *rc4.Cipher // nil under Integrity
	sequence uint32
	scratch  [md5.Size]byte // keeps the hash's arguments off the heap
}

func newLayer(q QOP, sessionKey, out, in string) *Layer {
	if q == Auth {
		return nil
	}
	return &Layer{newDirection(q, sessionKey, out), newDirection(q, sessionKey, in)}
}

func newDirection(q QOP, sessionKey, way string) direction {
	signing := sum(sessionKey + "Digest session key to " + way + " signing key magic constant")
	d := direction{mac: hmac.New(md5.New, []byte(signing))}
	if q == Privacy {
		sealing := sum(sessionKey + "Digest H(A1) to " + way + " sealing key magic constant")
		d.cipher, _ = rc4.NewCipher([]byte(sealing))
	}
	return d
}

func (d *direction) sign(payload []byte) []byte {
	d.mac.Reset()
	d.mac.Write(binary.BigEndian.AppendUint32(d.scratch[:0], d.sequence))
	d.mac.Write(payload)
	return d.mac.Sum(d.scratch[:0])[:macSize]
}

func (d *direction) crypt(b []byte) {
	if d.cipher != nil {
		d.cipher.XORKeyStream(b, b)
	}
}

// Wrap appends the protected form of payload.
func (l *Layer) Wrap(dst, payload []byte) []byte {
	d, start := &l.out, len(dst)
	dst = append(append(dst, payload...), d.sign(payload)...)
	d.crypt(dst[start:])
	dst = binary.BigEndian.AppendUint16(dst, messageType)
	dst = binary.BigEndian.AppendUint32(dst, d.sequence)
	d.sequence++
	return dst
}

// Unwrap checks a message and returns its payload, decrypted in place. After an error the connection is useless.
func (l *Layer) Unwrap(message []byte) ([]byte, error) {
	if len(message) < Overhead {
		return nil, ErrTampered
	}
	d := &l.in
	body, trailer := message[:len(message)-trailerSize], message[len(message)-trailerSize:]
	d.crypt(body)
	payload, mac := body[:len(body)-macSize], body[len(body)-macSize:]
	if !hmac.Equal(mac, d.sign(payload)) ||
		binary.BigEndian.Uint16(trailer) != messageType || binary.BigEndian.Uint32(trailer[2:]) != d.sequence {
		return nil, ErrTampered
	}
	d.sequence++
	return payload, nil
}
