package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
)

// DefaultRack is where a host is when nothing says otherwise.
const DefaultRack = "/default-rack"

const (
	topologyTimeout = 10 * time.Second
	maxListBytes    = 16 << 20 // of a topology table or a list of hosts
	maxRackLength   = 255
)

// Topology says which rack a host is in. With a nil one, every host is in DefaultRack.
type Topology struct {
	script string
	table  map[string]string
	racks  *lookups[string]
}

func (s *Site) topology(c *conf.Config) (t *Topology, warnings []string) {
	const classKey, scriptKey, tableKey = "net.topology.node.switch.mapping.impl", "net.topology.script.file.name", "net.topology.table.file.name"
	const effect = "so every node is in " + DefaultRack
	t = &Topology{racks: newLookups[string](topologyTimeout)}
	switch class := c.String(classKey, ""); {
	case strings.HasSuffix(class, ".TableMapping"), class == "" && c.Has(tableKey) && !c.Has(scriptKey):
		path, found := s.file(c, tableKey, "")
		if !found {
			c.Warn(tableKey, "the table %q does not exist, "+effect, path)
			return nil, nil
		}
		text, err := conf.ReadText(path, maxListBytes)
		if err != nil {
			c.Problem(tableKey, "%v", err)
		}
		t.table, warnings = parseRackTable(path, text)
		return t, warnings
	case class != "" && !strings.HasSuffix(class, ".ScriptBasedMapping"):
		c.Warn(classKey, "%s is not honoured, "+effect+"; use a script or a table", class)
		return nil, nil
	case c.String(scriptKey, "") == "":
		return nil, nil
	}
	path, _ := s.file(c, scriptKey, "")
	if info, err := os.Stat(path); err != nil {
		c.Warn(scriptKey, "%s does not exist, "+effect, path)
	} else if info.Mode()&0o111 == 0 {
		c.Warn(scriptKey, "%s may not be run, "+effect+"; chmod +x it", path)
	}
	t.script, _ = filepath.Abs(path) // a bare name would be looked for on PATH
	return t, nil
}

// parseRackTable reads lines of a host and its rack. As in stock, one that is anything else is passed over.
func parseRackTable(path, text string) (table map[string]string, warnings []string) {
	table = map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		switch words := wordsOf(line); {
		case len(words) == 2 && len(words[1]) <= maxRackLength:
			table[hostKey(words[0])] = rackPath(words[1])
		case len(words) > 0 && len(warnings) < maxReported:
			warnings = append(warnings, fmt.Sprintf("%s:%d: %.80q is ignored; write a host and its rack, such as 10.0.0.7 /rack1", path, i+1, line))
		}
	}
	return table, warnings
}

func rackPath(name string) string { return "/" + strings.TrimPrefix(name, "/") }

// Rack returns a host's rack. It may ask DNS and run the script, so it can take topologyTimeout; answers are kept.
// A failure is logged, and gives DefaultRack.
func (t *Topology) Rack(ctx context.Context, host string) string {
	if t == nil {
		return DefaultRack
	}
	if rack, listed := t.table[hostKey(host)]; listed {
		return rack
	}
	return cmp.Or(t.racks.get(ctx, host, func(ctx context.Context) (string, time.Duration) {
		rack, err := t.find(ctx, host)
		if err != nil {
			slog.Warn("a host is put in "+DefaultRack, "host", host, "error", err)
			return "", 10 * time.Second
		}
		return rack, forever
	}), DefaultRack)
}

func (t *Topology) find(ctx context.Context, host string) (string, error) {
	if _, ok := parseHost(host); !ok { // peers choose it, and the script must not take it for an option
		return "", errors.New("it is not a host's name or address")
	}
	address := addressOf(ctx, host)
	if t.table != nil {
		return t.table[hostKey(address)], nil
	}
	printed, err := output(ctx, t.script, address)
	words := strings.Fields(printed)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s %s: %w", t.script, address, err)
	case len(words) != 1 || len(words[0]) > maxRackLength:
		return "", fmt.Errorf("%s %s printed %.80q; it must print one rack, such as /rack1", t.script, address, printed)
	}
	return rackPath(words[0]), nil
}

// addressOf returns what stock gives to scripts and tables: the host's IP address, or its name if it has none.
func addressOf(ctx context.Context, host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	ctx, cancel := context.WithTimeout(ctx, topologyTimeout/2)
	defer cancel()
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a name that does not resolve may still be in the script
	for _, ip := range found {
		if ip.Unmap().Is4() {
			return ip.Unmap().String()
		}
	}
	if len(found) > 0 {
		return found[0].String()
	}
	return host
}

// output runs a program until ctx ends, and returns the first 64 KiB that it prints.
func output(ctx context.Context, program string, args ...string) (string, error) {
	var printed head
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.WaitDelay = &printed, time.Second
	err := cmd.Run()
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return string(printed), err
}

type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 64<<10-len(*h))]...)
	return len(p), nil
}
