package conf

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func of(pairs ...string) *Config {
	c := New()
	for i := 0; i < len(pairs); i += 2 {
		c.Set(pairs[i], pairs[i+1])
	}
	return c
}

func TestVariables(t *testing.T) {
	for name, value := range map[string]string{
		"FULL": "yes", "EMPTY": "", "HADOOP_OPTS": "-Xmx1g -Dsite=a -Dshadowed=option", "YARN_OPTS": "-Dsite=b",
		"YARN_LOG_DIR": "", "HADOOP_LOG_DIR": "", "HADOOP_HOME": "", "UNSET": "",
	} {
		t.Setenv(name, value)
	}
	if err := os.Unsetenv("UNSET"); err != nil {
		t.Fatal(err)
	}
	c := of("a", "1", "b", "${a}2", "n1", "nested", "self", "x${self}", "shadowed", "file", "fs.defaultFS", "hdfs://nn")
	for written, want := range map[string]string{
		"${a}/${b}":                             "1/12",
		"${n${a}}":                              "nested",
		"${a}${none}${a}":                       "1${none}${a}",
		"${a}${self}":                           "${a}${self}",
		"$a ${} ${a b} ${a":                     "$a ${} ${a b} ${a",
		"${env.FULL}|${env.EMPTY}|${env.UNSET}": "yes||${env.UNSET}",
		"${env.FULL:-d}${env.EMPTY:-d}":         "yesd",
		"${env.FULL-d}${env.EMPTY-d}${env.UNSET-d-e}": "yesd-e",
		"${env.UNSET:-${a}}":                          "1",
		"${site} ${shadowed}":                         "b option",
		"${fs.default.name}":                          "hdfs://nn",
		"${yarn.resourcemanager.hostname}":            "0.0.0.0",
		"${yarn.log.dir}":                             "/tmp/hadoop-" + account().Username + "/logs",
	} {
		if got := c.String("absent", written); got != want {
			t.Errorf("%s is %q, want %q", written, got, want)
		}
	}
	t.Setenv("HADOOP_LOG_DIR", "/var/log/hadoop")
	if got := c.String("absent", "${yarn.log.dir}"); got != "/var/log/hadoop" || c.Err() != nil {
		t.Errorf("log folder %q, %v", got, c.Err())
	}
}

func TestBadVariables(t *testing.T) {
	c := of("a", "${b}", "b", "${a}", "big", strings.Repeat("x", maxValueBytes/2), "huge", "${big}${big}${big}",
		"path", "${disk}/x", "n", "${env.BOBBIN_NOT_SET}")
	c.String("a", "")
	c.String("huge", "")
	c.Resolved("path", "")
	c.Int("n", 0)
	mentions(t, c.Err(), "refer to each other", "huge: ${big} makes the value longer", "path: ${disk} has no value; define", "export BOBBIN_NOT_SET")
}

func TestGetters(t *testing.T) {
	getters := map[string]func(*Config) any{
		"int":   func(c *Config) any { return c.Int("k", 7) },
		"int64": func(c *Config) any { return c.Int64("k", 7) },
		"float": func(c *Config) any { return c.Float("k", 7) },
		"bool":  func(c *Config) any { return c.Bool("k", true) },
		"time":  func(c *Config) any { return c.Duration("k", 7, time.Second) },
		"bytes": func(c *Config) any { return c.Bytes("k", 7) },
		"list":  func(c *Config) any { return c.Strings("k", "d") },
	}
	const refused = ""
	for _, tc := range []struct{ getter, text, want string }{
		{"int", " 42\n", "42"}, {"int", "0x1F", "31"}, {"int", "-0X10", "-16"}, {"int", "010", "10"},
		{"int", "8g", refused}, {"int", "1,024", refused}, {"int", "1_0", refused}, {"int", "4096.0", refused},
		{"int", " ", refused}, {"int", "2147483648", refused}, {"int64", "2147483648", "2147483648"},
		{"float", ".5", "0.5"}, {"float", "1.0f", "1"}, {"float", "1e-1", "0.1"},
		{"float", "0,5", refused}, {"float", "NaN", refused}, {"float", "10%", refused}, {"float", "1e999", refused},
		{"bool", "FALSE", "false"}, {"bool", " ", "true"}, {"bool", "no", refused},
		{"time", "90", "1m30s"}, {"time", "15M", "15m0s"}, {"time", "250ms", "250ms"}, {"time", "1d", "24h0m0s"}, {"time", "0x1d", "29s"},
		{"time", "1.5h", refused}, {"time", "ms", refused}, {"time", "5 min", refused}, {"time", "999999d", refused},
		{"bytes", "2K", "2048"}, {"bytes", "1g", "1073741824"}, {"bytes", "8e", refused}, {"bytes", "1gb", refused},
		{"list", " a, b\n c,,", "[a b c]"}, {"list", " ", "[]"},
	} {
		c := files{"a.xml": doc(prop("k", tc.text))}.mustLoad(t)
		got := fmt.Sprint(getters[tc.getter](c))
		if tc.want == refused {
			mentions(t, c.Err(), "a.xml:2: k: ", "; write")
			tc.want = fmt.Sprint(getters[tc.getter](New()))
		} else if c.Err() != nil {
			t.Errorf("%s of %q: %v", tc.getter, tc.text, c.Err())
		}
		if got != tc.want {
			t.Errorf("%s of %q is %s, want %s", tc.getter, tc.text, got, tc.want)
		}
	}
}

func TestUnread(t *testing.T) {
	c := of("y.read", "${y.variable}", "y.variable", "1", "y.idle", "1", "z.idle", "1")
	c.Int("y.read", 0)
	c.Has("y.idle")
	c.Map()
	if diff := cmp.Diff([]string{"y.idle"}, c.Unread("y.", "x.")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"y.idle", "y.read", "y.variable"}, c.Keys("y.")); diff != "" {
		t.Error(diff)
	}
}

func FuzzGetters(f *testing.F) {
	f.Add("${j}ms", "0x10")
	f.Add("${j}${j}", "${k}-${env.A:-1e3f}")
	f.Fuzz(func(t *testing.T, k, j string) {
		c := of("k", k, "j", j)
		n := c.Int64("k", 0)
		if c.Err() == nil && (c.Bytes("k", 0) != n || c.Duration("k", 0, 1) != time.Duration(n)) {
			t.Errorf("%q reads differently as a number, a size and a time", k)
		}
		c.Bytes("k", 0)
		c.Duration("k", 0, time.Second)
		c.Float("k", 0)
		c.Strings("k")
	})
}
