// Package sasl is DIGEST-MD5 (RFC 2831) as Hadoop uses it to prove that a client holds a token:
// both sides of the exchange, and the layer that then signs or encrypts the connection.
// It does no I/O, and each value belongs to one connection.
package sasl

import (
	"fmt"
	"strings"
)

// QOP is a quality of protection: what happens to a connection's bytes after it has authenticated.
type QOP uint8

// The values are those of hadoop.rpc.protection.
const (
	Auth      QOP = iota // sent as they are
	Integrity            // signed
	Privacy              // signed and encrypted
)

var (
	settingNames = [...]string{Auth: "authentication", Integrity: "integrity", Privacy: "privacy"}
	wireNames    = [...]string{Auth: "auth", Integrity: "auth-int", Privacy: "auth-conf"}
)

// ParseQOP reads one value of hadoop.rpc.protection, in any case.
func ParseQOP(text string) (QOP, error) {
	for q, name := range settingNames {
		if strings.EqualFold(strings.TrimSpace(text), name) {
			return QOP(q), nil
		}
	}
	return Auth, fmt.Errorf("%.80q is not a kind of protection; use authentication, integrity or privacy", text)
}

// String returns the name that ParseQOP reads.
func (q QOP) String() string { return settingNames[q] }

func orAuth(protection []QOP) []QOP {
	if len(protection) == 0 {
		return []QOP{Auth}
	}
	return protection
}

func wireList(protection []QOP) string {
	names := make([]string, len(protection))
	for i, q := range protection {
		names[i] = wireNames[q]
	}
	return strings.Join(names, ",")
}

func errNoCommonProtection(ours []QOP, theirs string) error {
	return fmt.Errorf("this side's protection is %q and the other's is %.80q; give both the same hadoop.rpc.protection", wireList(ours), theirs)
}
