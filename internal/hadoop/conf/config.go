// Package conf reads Hadoop's XML configuration the way Hadoop's Configuration class does, so
// that a daemon and the Java clients that share its folder see the same values.
//
// A Config holds each value with its file and line, the keys that have been asked for, and the
// problems that its getters have met. A getter that meets a bad value records it and returns the
// default, so that one call of Err reports everything wrong with a site. A Config is safe for
// concurrent use.
package conf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Config is a set of properties.
type Config struct {
	mu       sync.Mutex
	entries  map[string]entry
	asked    map[string]bool
	problems []*problem
	warnings []string
}

// entry is one property. Its value is as written: variables are expanded on each read.
type entry struct {
	value string
	set   bool // false for a key that is final but has no value
	final bool
	at    place
}

// place is where a property was written. The zero value stands for Set.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.file == "" {
		return "built-in"
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

// New returns a Config without properties.
func New() *Config {
	return &Config{entries: map[string]entry{}, asked: map[string]bool{}}
}

// Merge returns a new Config that holds what loading the given ones in turn would, with no key
// read yet and no problems. Nil ones are skipped.
func Merge(layers ...*Config) *Config {
	merged := New()
	for _, layer := range layers {
		if layer == nil {
			continue
		}
		layer.mu.Lock()
		merged.warnings = append(merged.warnings, layer.warnings...)
		for _, key := range slices.Sorted(maps.Keys(layer.entries)) {
			merged.add(key, layer.entries[key])
		}
		layer.mu.Unlock()
	}
	return merged
}

// add applies a property from a file. An empty value leaves an earlier one standing.
func (c *Config) add(key string, e entry) {
	key = canonical(key)
	old := c.entries[key]
	switch {
	case old.final:
		if e.set && e.value != old.value {
			c.warn(e.at, "%s is ignored, because it is final at %s", key, old.at)
		}
	case e.set:
		c.entries[key] = e
	case e.final && old.set:
		old.final = true
		c.entries[key] = old
	case e.final:
		c.entries[key] = e
	}
}

func (c *Config) warn(at place, format string, args ...any) {
	c.warnings = append(c.warnings, at.String()+": "+fmt.Sprintf(format, args...))
}

// Set gives key a value, even if a file has made it final.
func (c *Config) Set(key, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries[canonical(key)] = entry{value: value, set: true}
}

func (c *Config) entry(key string) entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[canonical(key)]
}

// Has reports whether key has a value. It does not count as reading the key.
func (c *Config) Has(key string) bool { return c.entry(key).set }

// Where returns the place of key's value: "file:line", "built-in" after Set, or "default".
func (c *Config) Where(key string) string {
	if e := c.entry(key); e.set {
		return e.at.String()
	}
	return "default"
}

// Keys returns, sorted, the keys that have a value and begin with prefix.
func (c *Config) Keys(prefix string) []string {
	return c.keysWhere(func(key string) bool { return strings.HasPrefix(key, prefix) })
}

// Unread returns, sorted, the keys that have a value, begin with one of the prefixes, and were
// neither read by a getter nor used as a variable in a value that was.
func (c *Config) Unread(prefixes ...string) []string {
	return c.keysWhere(func(key string) bool {
		return !c.asked[key] && slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
	})
}

func (c *Config) keysWhere(wanted func(key string) bool) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var keys []string
	for key, e := range c.entries {
		if e.set && wanted(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Asked returns, sorted, every key that has been read, whether or not it has a value.
func (c *Config) Asked() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.asked))
}

// Map returns every property, expanded and trimmed; a value that cannot be expanded stays as it
// was written. It does not count as reading them.
func (c *Config) Map() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := make(map[string]string, len(c.entries))
	for key, e := range c.entries {
		if !e.set {
			continue
		}
		value, err := expand(e.value, c.variable)
		if err != nil {
			value = e.value
		}
		all[key] = trim(value)
	}
	return all
}

// Problem records what is wrong with key's value, and how to mend it. Only the first problem of
// a key is kept, since later ones tend to be about the default that stood in for a bad value.
func (c *Config) Problem(key, format string, args ...any) {
	p := &problem{key: key, where: c.Where(key), text: fmt.Sprintf(format, args...)}
	c.mu.Lock()
	defer c.mu.Unlock()
	known := slices.ContainsFunc(c.problems, func(earlier *problem) bool { return earlier.key == key })
	if !known && len(c.problems) < maxProblems {
		c.problems = append(c.problems, p)
	}
}

// Warn records that key's value is unlikely to do what was meant.
func (c *Config) Warn(key, format string, args ...any) {
	text := (&problem{key: key, where: c.Where(key), text: fmt.Sprintf(format, args...)}).Error()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = append(c.warnings, text)
}

// maxProblems keeps a generated file with one mistake in every queue from filling the terminal.
const maxProblems = 50

type problem struct{ key, where, text string }

func (p *problem) Error() string {
	if p.where == "default" {
		return fmt.Sprintf("%s (not set): %s", p.key, p.text)
	}
	return fmt.Sprintf("%s: %s: %s", p.where, p.key, p.text)
}

// Err returns the problems so far, one a line, or nil.
func (c *Config) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	errs := make([]error, len(c.problems))
	for i, p := range c.problems {
		errs[i] = p
	}
	return errors.Join(errs...)
}

// Warnings returns what the files hold that Hadoop passes over but their author cannot have
// meant, such as a property without a name, and what was given to Warn.
func (c *Config) Warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.warnings)
}

// trim drops what Java's String.trim does.
func trim(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }
