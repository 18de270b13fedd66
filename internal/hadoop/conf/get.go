package conf

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// String returns key's value, or else def, with variables expanded and outer white space
// dropped. A reference that has no value stays in the text, as it does in Hadoop.
func (c *Config) String(key, def string) string {
	value, _ := c.read(key, def)
	return value
}

// Resolved is String for a value that is useless with a ${variable} left in it, such as a path
// or a host: that is a problem, and gives "".
func (c *Config) Resolved(key, def string) string {
	value, _ := c.resolved(key, def)
	return value
}

// Untrimmed is String for a value whose outer spaces mean something, as an ACL's do.
func (c *Config) Untrimmed(key, def string) string {
	value, _ := c.expanded(key, def)
	return value
}

func (c *Config) read(key, def string) (string, bool) {
	value, ok := c.expanded(key, def)
	return trim(value), ok
}

// expanded reports whether key has a value that could be expanded.
func (c *Config) expanded(key, def string) (string, bool) {
	c.mu.Lock()
	c.asked[canonical(key)] = true
	e := c.entries[canonical(key)]
	if !e.set {
		e.value = def
	}
	value, err := expand(e.value, func(name string) (string, bool) {
		c.asked[canonical(name)] = true
		return c.variable(name)
	})
	c.mu.Unlock()
	if err != nil {
		c.Problem(key, "%v", err)
		return def, false
	}
	return value, e.set
}

func (c *Config) resolved(key, def string) (string, bool) {
	value, ok := c.read(key, def)
	ref := reference.FindString(value)
	if ref == "" {
		return value, ok
	}
	name := ref[2 : len(ref)-1]
	if variable, ok := strings.CutPrefix(name, "env."); ok {
		c.Problem(key, "%s has no value; export %s, or give a default as in ${env.%[2]s:-value}", ref, variable)
	} else {
		c.Problem(key, "%s has no value; define the property %s, or pass -D%[2]s=value in HADOOP_OPTS", ref, name)
	}
	return "", false
}

// Strings returns the items of a list that commas or line ends separate, trimmed, without the
// empty ones. If key has no value, the items of def are used.
func (c *Config) Strings(key string, def ...string) []string {
	var items []string
	list := c.String(key, strings.Join(def, ","))
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// get parses key's value. The parser's error completes the sentence `"VALUE" is`.
func get[T any](c *Config, key string, def T, parse func(string) (T, error)) T {
	text, ok := c.resolved(key, "")
	if !ok {
		return def
	}
	value, err := parse(text)
	if err != nil {
		c.Problem(key, "%.100q is %v", text, err)
		return def
	}
	return value
}

// Int returns a number that fits Java's int. It may be written in hexadecimal, as 0x1F.
func (c *Config) Int(key string, def int) int {
	return get(c, key, def, func(s string) (int, error) {
		n, err := parseInt(s, 32)
		return int(n), err
	})
}

// Int64 is Int for Java's long.
func (c *Config) Int64(key string, def int64) int64 {
	return get(c, key, def, func(s string) (int64, error) { return parseInt(s, 64) })
}

// Float returns a finite number.
func (c *Config) Float(key string, def float64) float64 { return get(c, key, def, ParseFloat) }

// Bool returns true or false, which may be written in any case.
func (c *Config) Bool(key string, def bool) bool {
	return get(c, key, def, func(s string) (bool, error) {
		switch strings.ToLower(s) {
		case "true":
			return true, nil
		case "false":
			return false, nil
		case "":
			return def, nil
		}
		return false, errors.New("not a truth value; write true or false")
	})
}

// Duration returns a whole number of unit, or of the unit that follows it: ns, us, ms, s, m, h or d.
func (c *Config) Duration(key string, def, unit time.Duration) time.Duration {
	return get(c, key, def, func(s string) (time.Duration, error) {
		n, err := parseScaled(s, int64(unit), timeUnits, "not a time; write a whole number, alone or followed by ms, s, m, h or d")
		return time.Duration(n), err
	})
}

// Bytes returns a whole number of bytes, or of the binary multiple that follows it: k, m, g, t, p or e.
func (c *Config) Bytes(key string, def int64) int64 {
	return get(c, key, def, func(s string) (int64, error) {
		return parseScaled(s, 1, sizeUnits, "not a size; write a whole number of bytes, alone or followed by k, m, g or t")
	})
}

var (
	timeUnits = map[string]int64{
		"ns": 1, "us": int64(time.Microsecond), "ms": int64(time.Millisecond), "s": int64(time.Second),
		"m": int64(time.Minute), "h": int64(time.Hour), "d": int64(24 * time.Hour),
	}
	sizeUnits = map[string]int64{"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40, "p": 1 << 50, "e": 1 << 60}

	errRange = errors.New("out of range; write a number nearer to zero")
)

func parseInt(s string, bits int) (int64, error) {
	base := 10
	lower := strings.ToLower(s)
	if strings.HasPrefix(strings.TrimPrefix(lower, "-"), "0x") {
		s, base = strings.Replace(lower, "0x", "", 1), 16
	}
	n, err := strconv.ParseInt(s, base, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errRange
	case err != nil:
		return 0, errors.New("not a whole number; write digits only, without a unit or separators")
	}
	return n, nil
}

func parseScaled(s string, unit int64, units map[string]int64, advice string) (int64, error) {
	s = strings.ToLower(s)
	n, err := parseInt(s, 64)
	if digits := strings.TrimRight(s, "abcdefghijklmnopqrstuvwxyz"); err != nil && units[s[len(digits):]] != 0 {
		unit = units[s[len(digits):]]
		n, err = parseInt(digits, 64)
	}
	switch {
	case errors.Is(err, errRange), n > math.MaxInt64/unit, n < math.MinInt64/unit:
		return 0, errRange
	case err != nil:
		return 0, errors.New(advice)
	}
	return n * unit, nil
}

// javaFloat leaves out NaN and Infinity, which no setting can use.
var javaFloat = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fFdD]?$`)

// ParseFloat reads a decimal number as Java does, so 0.5f is one. Its error completes the
// sentence `"VALUE" is`.
func ParseFloat(s string) (float64, error) {
	match := javaFloat.FindStringSubmatch(s)
	if match == nil {
		return 0, errors.New("not a number; write one such as 25 or 0.5, with a point for decimals and no unit")
	}
	f, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		return 0, errRange
	}
	return f, nil
}
