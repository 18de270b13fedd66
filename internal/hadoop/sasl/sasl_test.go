package sasl

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

var identifier, password = []byte("identifier\xff\xfe"), []byte("password\x00")

// The example in section 4 of RFC 2831.
func TestProofsMatchTheRFC(t *testing.T) {
	e := exchange{user: "chris", realm: "elwood.innosoft.com", uri: "imap/elwood.innosoft.com", nonce: "OA6MG9tEQGm2hh", clientNonce: "OA6MHXh6VqTrRk"}
	key := e.sessionKey("secret")
	if got := e.proof(key, "AUTHENTICATE"); got != "d388dad90d4bbd760a152321f2143af7" {
		t.Errorf("response=%s", got)
	}
	if got := e.proof(key, ""); got != "ea40f60335c427b5527b84dbabcdfffd" {
		t.Errorf("rspauth=%s", got)
	}
}

func shake(offered, wanted []QOP, clientPassword []byte) (client, server *Layer, err error) {
	s := NewServer(offered)
	c, response, err := Respond(s.Challenge(), identifier, clientPassword, wanted)
	if err != nil {
		return nil, nil, err
	}
	if got, err := s.Identify(response); err != nil || !bytes.Equal(got, identifier) {
		return nil, nil, errors.Join(err, errors.New("the identifier was lost"))
	}
	final, server, err := s.Verify(password)
	if err != nil {
		return nil, nil, err
	}
	client, err = c.Verify(final)
	return client, server, err
}

func TestEachProtection(t *testing.T) {
	all := []QOP{Auth, Integrity, Privacy}
	for _, q := range all {
		client, server, err := shake(all, []QOP{q, Auth}, password)
		if err != nil || (client == nil) != (q == Auth) || (server == nil) != (q == Auth) {
			t.Fatalf("%v: layers %v and %v, error %v", q, client, server, err)
		}
		if q == Auth {
			continue
		}
		for i, pair := range [][2]*Layer{{client, server}, {client, server}, {server, client}} {
			payload := []byte("a message of some length")
			message := pair[0].Wrap(nil, payload)
			if bytes.Contains(message, payload) != (q == Integrity) {
				t.Errorf("%v: message %d is %q", q, i, message)
			}
			if got, err := pair[1].Unwrap(message); !bytes.Equal(got, payload) || err != nil {
				t.Errorf("%v: message %d unwraps to %q, %v", q, i, got, err)
			}
		}
	}
}

func TestChangedAndRepeatedMessagesAreRefused(t *testing.T) {
	for _, q := range []QOP{Integrity, Privacy} {
		for i := range len("payload") + Overhead {
			client, server, _ := shake([]QOP{q}, []QOP{q}, password)
			message := client.Wrap(nil, []byte("payload"))
			message[i] ^= 1
			if _, err := server.Unwrap(message); !errors.Is(err, ErrTampered) {
				t.Errorf("%v: a change of byte %d gave %v", q, i, err)
			}
		}
		client, server, _ := shake([]QOP{q}, []QOP{q}, password)
		message := client.Wrap(nil, []byte("payload"))
		_, _ = server.Unwrap(bytes.Clone(message))
		if _, err := server.Unwrap(message); err == nil {
			t.Errorf("%v: a message was taken twice", q)
		}
	}
}

func TestFailedExchanges(t *testing.T) {
	if _, _, err := shake(nil, nil, []byte("guess")); !errors.Is(err, ErrWrongPassword) {
		t.Errorf("a wrong password gave %v", err)
	}
	if _, _, err := shake([]QOP{Privacy}, nil, password); err == nil || !strings.Contains(err.Error(), "hadoop.rpc.protection") {
		t.Errorf("different protection gave %v", err)
	}

	c, response, _ := Respond(NewServer(nil).Challenge(), identifier, password, nil)
	if _, err := c.Verify([]byte("rspauth=00")); err == nil {
		t.Error("the client trusted a server that lacks the password")
	}
	if _, err := NewServer([]QOP{Privacy}).Identify(response); err == nil {
		t.Error("the server took less protection than it offered")
	}
	other := NewServer(nil)
	_, _ = other.Identify(response)
	if _, _, err := other.Verify(password); err == nil {
		t.Error("the response to one challenge passed for another's")
	}
}

func TestDirectives(t *testing.T) {
	d, err := parseDirectives([]byte(` Realm = "a \"b\", c" ,, nc=01 ,username="x+/=="`))
	if err != nil || len(d) != 3 || d["realm"] != `a "b", c` || d["nc"] != "01" || d["username"] != "x+/==" {
		t.Errorf("read %q, %v", d, err)
	}
	for _, bad := range []string{`name`, `a="open`, `a="open\`, `a=1,a=2`, "a=" + strings.Repeat("x", maxMessage)} {
		if _, err := parseDirectives([]byte(bad)); err == nil {
			t.Errorf("%.20q was accepted", bad)
		}
	}
}

func TestParseQOP(t *testing.T) {
	if q, err := ParseQOP(" PRIVACY "); q != Privacy || err != nil {
		t.Errorf("read %v, %v", q, err)
	}
	if _, err := ParseQOP("auth-conf"); err == nil {
		t.Error("a wire name passed for a setting")
	}
}

func FuzzMessages(f *testing.F) {
	all := []QOP{Privacy, Integrity, Auth}
	challenge := NewServer(all).Challenge()
	_, response, _ := Respond(challenge, identifier, password, all)
	f.Add(challenge)
	f.Add(response)
	f.Fuzz(func(t *testing.T, message []byte) {
		_, _, _ = Respond(message, identifier, password, all)
		s := NewServer(all)
		if _, err := s.Identify(message); err == nil {
			if _, _, err := s.Verify(password); err == nil {
				t.Error("a response passed without knowing the nonce")
			}
		}
		if _, err := newLayer(Privacy, "key", toClient, toServer).Unwrap(bytes.Clone(message)); err == nil {
			t.Error("a message passed without knowing the key")
		}
	})
}
