package hdfs

import (
	"context"
	"net"
	"slices"
	"testing"
)

func TestNameNodes(t *testing.T) {
	settings := map[string]string{
		"dfs.nameservices":                "ha, single",
		"dfs.ha.namenodes.ha":             "a,\n b",
		"dfs.namenode.rpc-address.ha.a":   "one:8020",
		"dfs.namenode.rpc-address.ha.b":   "two:8020",
		"dfs.namenode.rpc-address.single": "three:9000",
	}
	site := ReadSite(func(key, _ string) string { return settings[key] })
	for authority, want := range map[string][]string{
		"ha":        {"one:8020", "two:8020"},
		"ha:8020":   {"one:8020", "two:8020"},
		"single":    {"three:9000"},
		"host":      {"host:8020"},
		"host:9000": {"host:9000"},
	} {
		if got, err := site.nameNodes(authority); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s has %v, %v; want %v", authority, got, err, want)
		}
	}
}

func TestATokenGoesOnlyToItsOwnNameNode(t *testing.T) {
	credentials := []byte("HDTS\x00\x02")
	for _, service := range []string{"ha-hdfs:ns", "127.0.0.1:9000"} {
		for _, field := range []string{service, "id", "password", delegationKind, service} {
			credentials = append(append(credentials, byte(len(field))), field...)
		}
	}
	credentials = append(credentials, 0)
	for _, c := range []struct{ authority, address, want string }{
		{"ns", "127.0.0.2:8020", "ha-hdfs:ns"},
		{"127.0.0.1:9000", "127.0.0.1:9000", "127.0.0.1:9000"},
		{"127.0.0.1:9001", "127.0.0.1:9001", ""},
	} {
		token, err := delegationToken(t.Context(), credentials, c.authority, []string{c.address})
		got := ""
		if token != nil {
			got = token.Service
		}
		if err != nil || got != c.want {
			t.Errorf("%s gets the token of %q, %v; want %q", c.authority, got, err, c.want)
		}
	}
}

func TestCancellingInterruptsASilentNameNode(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	files, err := Site{}.Dial(ctx, silent.Addr().String(), "alice", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	go cancel()
	if _, err := files.Stat("/a"); err == nil {
		t.Error("a NameNode that said nothing described a file")
	}
}
