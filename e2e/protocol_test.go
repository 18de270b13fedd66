//go:build linux

package e2e

import (
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// twoNodes is the cluster whose figures the cases in testdata/client expect, with changes.
func twoNodes(changes settings) clusterSpec {
	return clusterSpec{
		site: settings{
			"yarn.scheduler.maximum-allocation-mb":  "4096",
			"yarn.cluster.max-application-priority": "10",
		}.with(changes),
		queues: settings{
			"root.queues":                    "default,adhoc",
			"root.default.capacity":          "75",
			"root.default.user-limit-factor": "2",
			"root.adhoc.capacity":            "25",
		},
		nodes: []settings{nodeOf(6144), nodeOf(6144)},
	}
}

// runCases runs each case of a class in testdata/client as a subtest, on a cluster of its own.
func runCases(t *testing.T, class string, spec clusterSpec) {
	t.Helper()
	client := hadoop(t)
	names := strings.Fields(client.do(t, nil, "list", class))
	if len(names) == 0 {
		t.Fatalf("%s has no cases", class)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client.do(t, startCluster(t, spec), "run", class, name)
		})
	}
}

func TestHadoopClient(t *testing.T) {
	t.Parallel()
	for _, group := range []string{"Client", "Master", "Container", "Token", "Web"} {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			runCases(t, group+"Cases", twoNodes(nil))
		})
	}
}

func TestYarnCommand(t *testing.T) {
	t.Parallel()
	runCases(t, "CommandCases", twoNodes(nil))
}

// The cases above share a JVM. This runs the command as a person would, with what `bobbin up` wrote.
func TestYarnCommandFindsUp(t *testing.T) {
	t.Parallel()
	c := up(t, "--nodes", "3")
	listing := start(t, "yarn node", stock(t, "node", "--conf", c.conf, "-list")).succeed(t)
	mentions(t, "yarn node -list", listing, "Total Nodes:3")
}

func TestProtection(t *testing.T) {
	t.Parallel()
	for _, protection := range []string{"authentication", "integrity", "privacy"} {
		t.Run(protection, func(t *testing.T) {
			t.Parallel()
			runCases(t, "ProtectionCases", twoNodes(settings{"hadoop.rpc.protection": protection}))
		})
	}
}

func TestExpiry(t *testing.T) {
	t.Parallel()
	runCases(t, "ExpiryCases", twoNodes(settings{
		"yarn.am.liveness-monitor.expiry-interval-ms":                     "6000",
		"yarn.nm.liveness-monitor.expiry-interval-ms":                     "4000",
		"yarn.resourcemanager.rm.container-allocation.expiry-interval-ms": "6000",
	}))
}

// A key must last for over three times the expiry of those who have to learn of it.
func TestKeyRollOver(t *testing.T) {
	t.Parallel()
	runCases(t, "KeyRollCases", twoNodes(settings{
		"yarn.am.liveness-monitor.expiry-interval-ms":                            "4000",
		"yarn.nm.liveness-monitor.expiry-interval-ms":                            "4000",
		"yarn.resourcemanager.am-rm-tokens.master-key-rolling-interval-secs":     "13",
		"yarn.resourcemanager.nm-tokens.master-key-rolling-interval-secs":        "13",
		"yarn.resourcemanager.container-tokens.master-key-rolling-interval-secs": "13",
	}))
}

func TestNonsenseEndsOnlyItsConnection(t *testing.T) {
	t.Parallel()
	node := nodeOf(4096).with(settings{"yarn.nodemanager.address": freeAddress(t, "127.0.0.1")})
	c := startCluster(t, clusterSpec{nodes: []settings{node}})

	const preamble = "hrpc\x09\x00\x00"
	noise := make([]byte, 2048)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	inputs := []struct {
		name, bytes, answer string
		hangUp              bool // the daemon cannot tell that no more is coming
	}{
		{name: "a browser", bytes: "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", answer: "HTTP/1.1 404"},
		{name: "noise", bytes: string(noise)},
		{name: "another version", bytes: "hrpc\x04\x00\x00"},
		{name: "an oversized frame", bytes: preamble + "\x7f\xff\xff\xff"},
		{name: "a frame of noise", bytes: preamble + "\x00\x00\x08\x00" + string(noise)},
		{name: "a truncated frame", bytes: preamble + "\x00\x00\x08\x00" + string(noise[:100]), hangUp: true},
	}
	addresses := c.site.with(node)
	for _, key := range []string{
		"yarn.resourcemanager.address", "yarn.resourcemanager.scheduler.address",
		"yarn.resourcemanager.resource-tracker.address", "yarn.resourcemanager.admin.address", "yarn.nodemanager.address",
	} {
		for _, input := range inputs {
			answer, err := exchange(addresses[key], input.bytes, input.hangUp)
			if os.IsTimeout(err) || !strings.HasPrefix(answer, input.answer) {
				t.Errorf("%s, sent %s: answered %q, %v; want %q and a closed connection", key, input.name, answer, err, input.answer)
			}
		}
	}
	mentions(t, "a job's output afterwards", c.bobbin(t, "run", "--", "echo", "still here").succeed(t), "still here")
}

// exchange sends bytes, and returns all that comes back until the other side closes.
func exchange(address, bytes string, hangUp bool) (string, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	if _, err := io.WriteString(conn, bytes); err != nil {
		return "", err
	}
	if hangUp {
		if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
			return "", err
		}
	}
	answer, err := io.ReadAll(conn)
	return string(answer), err
}
