package config

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"bobbin/internal/hadoop/conf"
)

// Hosts says which nodes may join. The zero value admits all.
type Hosts struct {
	include, exclude map[string]bool
	missing          error
}

// Admits reports whether a node may join, by its name or its address. Nothing is looked up.
func (h Hosts) Admits(host string, ip netip.Addr) bool {
	listed := func(list map[string]bool) bool {
		return list[hostKey(host)] || (ip.IsValid() && list[ip.Unmap().String()])
	}
	return (len(h.include) == 0 || listed(h.include)) && !listed(h.exclude)
}

// Err reports a list whose file is missing. As in stock, a daemon starts without it, but a refresh is refused.
func (h Hosts) Err() error { return h.missing }

func (s *Site) hosts(c *conf.Config) (h Hosts, warnings []string) {
	read := func(key, effect string) map[string]bool {
		if c.String(key, "") == "" {
			return nil
		}
		path, found := s.file(c, key, "")
		if !found {
			c.Warn(key, "%s does not exist, so %s", path, effect)
			h.missing = errors.Join(h.missing, fmt.Errorf("%s: %s does not exist; create it, even if empty", located(key, c.Where(key)), path))
			return nil
		}
		names, notes, err := readHostList(path)
		if err != nil {
			c.Problem(key, "%v", err)
		}
		warnings = append(warnings, notes...)
		list := make(map[string]bool, len(names))
		for _, name := range names {
			list[hostKey(name)] = true
		}
		return list
	}
	h.include = read(rmPrefix+"nodes.include-path", "any node may join")
	h.exclude = read(rmPrefix+"nodes.exclude-path", "no node is excluded")
	return h, warnings
}

func readHostList(path string) (names, warnings []string, err error) {
	text, err := conf.ReadText(path, maxListBytes)
	if err != nil {
		return nil, nil, err
	}
	add := func(where string, words []string) {
		for _, word := range words {
			if _, ok := parseHost(word); !ok && len(warnings) < maxReported {
				warnings = append(warnings, fmt.Sprintf("%s: %.80q matches no node; write a name or IP address, without a port or wildcard", where, word))
			}
		}
		names = append(names, words...)
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		for i, line := range strings.Split(text, "\n") {
			add(fmt.Sprintf("%s:%d", path, i+1), wordsOf(line))
		}
		return names, warnings, nil
	}
	root, err := conf.LoadTree(path, "hosts")
	if err != nil {
		return nil, nil, err
	}
	for _, host := range root.Children {
		if !slices.ContainsFunc(host.Children, func(field *conf.Element) bool { return field.Name == "name" }) {
			return nil, nil, fmt.Errorf("%s: <%s> names no host; write <host><name>HOST</name></host>", host.Where, host.Name)
		}
		for _, field := range host.Children {
			if field.Name == "name" {
				add(field.Where, splitList(field.Text, ","))
			} else if len(warnings) < maxReported {
				warnings = append(warnings, fmt.Sprintf("%s: <%s> is not honoured, so an excluded node is removed at once", field.Where, field.Name))
			}
		}
	}
	return names, warnings, nil
}

// wordsOf returns the words of a line, up to a comment.
func wordsOf(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.Fields(line)
}

// hostKey is the one spelling of a name or address.
func hostKey(host string) string {
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ip.Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}
