package token_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
)

// One token, whose identifier is long enough for a two-byte vint, and one secret.
var (
	longID   = strings.Repeat("i", 200)
	writable = "HDTS\x00" + "\x01" + "\x02nn" + "\x8f\xc8" + longID + "\x02pw\x04kind\x03svc" + "\x01" + "\x03key\x06secret"
	itsToken = token.Token{Identifier: []byte(longID), Password: []byte("pw"), Kind: "kind", Service: "svc"}
)

func TestCredentialsAreReadInBothFormats(t *testing.T) {
	message, _ := proto.Marshal(&pb.CredentialsProto{
		Tokens:  []*pb.CredentialsKVProto{{Alias: new("nn"), Token: &pb.TokenProto{Identifier: []byte(longID), Password: []byte("pw"), Kind: new("kind"), Service: new("svc")}}},
		Secrets: []*pb.CredentialsKVProto{{Alias: new("key"), Secret: []byte("secret")}},
	})
	for name, data := range map[string][]byte{
		"writable": []byte(writable),
		"padded":   []byte(writable + "\x00\x00\x00"),
		"protobuf": protowire.AppendBytes([]byte("HDTS\x01"), message),
	} {
		c, err := token.ParseCredentials(data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff([]token.Token{itsToken}, c.Tokens()); diff != "" || string(c.Bytes()) != writable {
			t.Errorf("%s: written as %q, difference:\n%s", name, c.Bytes(), diff)
		}
	}
}

func TestSetReplacesByAlias(t *testing.T) {
	c, err := token.ParseCredentials(nil)
	if err != nil || string(c.Bytes()) != "HDTS\x00\x00\x00" {
		t.Fatalf("no credentials gave error %v", err)
	}
	large := token.Token{Identifier: make([]byte, 70000), Password: []byte("new")}
	c.Set("nn", itsToken)
	c.Set("", itsToken)
	c.Set("", large)
	if c, err = token.ParseCredentials(c.Bytes()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]token.Token{itsToken, large}, c.Tokens()); diff != "" {
		t.Error(diff)
	}
}

func TestDamagedCredentialsAreRefused(t *testing.T) {
	bad := []string{"not credentials", "HDTS\x02", "HDTS\x00\xff", "HDTS\x00\x8c\x7f\xff\xff\xff", "HDTS\x01\x05a"}
	for n := 1; n < len(writable); n++ {
		bad = append(bad, writable[:n])
	}
	for _, data := range bad {
		if _, err := token.ParseCredentials([]byte(data)); err == nil {
			t.Errorf("%q was accepted", data)
		}
	}
}

func FuzzCredentials(f *testing.F) {
	f.Add([]byte(writable))
	f.Add([]byte("HDTS\x01\x05\x0a\x03\x0a\x01a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := token.ParseCredentials(data)
		if err != nil {
			return
		}
		again, err := token.ParseCredentials(c.Bytes())
		if err != nil || !bytes.Equal(again.Bytes(), c.Bytes()) {
			t.Errorf("%q is not read back: %v", c.Bytes(), err)
		}
	})
}
