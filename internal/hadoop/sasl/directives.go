package sasl

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// maxMessage is the RFC's limit for a response, the longest message of the exchange.
const maxMessage = 4096

const spaces = " \t\r\n"

var errMalformed = errors.New("DIGEST-MD5: the message is not a list of name=value")

// directives is one message of the exchange, by lower-case name.
type directives map[string]string

func parseDirectives(message []byte) (directives, error) {
	if len(message) > maxMessage {
		return nil, fmt.Errorf("DIGEST-MD5: the message has %d bytes; the most is %d", len(message), maxMessage)
	}
	d := directives{}
	for rest := string(message); ; {
		if rest = strings.TrimLeft(rest, ","+spaces); rest == "" {
			return d, nil
		}
		name, after, ok := strings.Cut(rest, "=")
		if !ok {
			return nil, errMalformed
		}
		name = strings.ToLower(strings.TrimRight(name, spaces))
		if _, twice := d[name]; twice {
			return nil, fmt.Errorf("DIGEST-MD5: %.40q is given twice", name)
		}
		if d[name], rest, ok = cutValue(strings.TrimLeft(after, spaces)); !ok {
			return nil, errMalformed
		}
	}
}

// cutValue splits off a bare or a quoted value.
func cutValue(text string) (value, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		value, rest, _ = strings.Cut(text, ",")
		return strings.TrimRight(value, spaces), rest, true
	}
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return b.String(), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		b.WriteByte(text[i])
	}
	return "", "", false
}

var escape = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace

// choose returns the first of our kinds of protection that the message names.
func (d directives) choose(ours []QOP) (QOP, error) {
	theirs := cmp.Or(d["qop"], wireNames[Auth])
	for _, q := range ours {
		if !listed(theirs, wireNames[q]) {
			continue
		}
		if q == Privacy && !listed(d["cipher"], cipherName) {
			return Auth, fmt.Errorf("DIGEST-MD5: the other side's ciphers are %.80q, and only %s is supported", d["cipher"], cipherName)
		}
		return q, nil
	}
	return Auth, errNoCommonProtection(ours, theirs)
}

func listed(list, name string) bool {
	for item := range strings.SplitSeq(list, ",") {
		if strings.Trim(item, spaces) == name {
			return true
		}
	}
	return false
}
