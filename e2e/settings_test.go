//go:build linux

package e2e

import (
	"encoding/xml"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// settings are Hadoop's configuration keys and their values.
type settings map[string]string

// with returns a copy in which changes win.
func (s settings) with(changes settings) settings {
	merged := settings{}
	maps.Copy(merged, s)
	maps.Copy(merged, changes)
	return merged
}

// under returns a copy with a prefix before each key.
func (s settings) under(prefix string) settings {
	prefixed := settings{}
	for key, value := range s {
		prefixed[prefix+key] = value
	}
	return prefixed
}

type siteFile struct {
	XMLName    xml.Name       `xml:"configuration"`
	Properties []siteProperty `xml:"property"`
}

type siteProperty struct {
	Name  string `xml:"name"`
	Value string `xml:"value"`
}

// writeSite makes a configuration folder, with each key in the file where an operator would put it.
func writeSite(t *testing.T, dir string, all settings) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o755))
	files := map[string]settings{"core": {}, "dfs": {}, "yarn": {}}
	for key, value := range all {
		family, _, _ := strings.Cut(key, ".")
		if files[family] == nil {
			family = "core"
		}
		files[family][key] = value
	}
	writeSettings(t, filepath.Join(dir, "core-site.xml"), files["core"])
	writeSettings(t, filepath.Join(dir, "hdfs-site.xml"), files["dfs"])
	writeSettings(t, filepath.Join(dir, "yarn-site.xml"), files["yarn"])
}

func writeSettings(t *testing.T, path string, s settings) {
	t.Helper()
	var file siteFile
	for _, key := range slices.Sorted(maps.Keys(s)) {
		file.Properties = append(file.Properties, siteProperty{key, s[key]})
	}
	data, err := xml.MarshalIndent(file, "", "  ")
	must(t, err)
	must(t, os.WriteFile(path, data, 0o644))
}

func readSettings(t *testing.T, path string) settings {
	t.Helper()
	var file siteFile
	must(t, xml.Unmarshal([]byte(contents(path)), &file))
	s := settings{}
	for _, property := range file.Properties {
		s[property.Name] = property.Value
	}
	return s
}

var portsTried atomic.Int32

// freePort returns a port that no other test gets. It lies below the range from which the kernel
// picks, so no outgoing connection takes it before the daemon binds it.
func freePort(host string) (port string, err error) {
	const first, count = 10000, 20000
	offset := os.Getpid() * 500 // runs that share a network start far apart
	for range 100 {
		port = strconv.Itoa(first + (offset+int(portsTried.Add(1)))%count)
		var l net.Listener
		if l, err = net.Listen("tcp", net.JoinHostPort(host, port)); err == nil {
			return port, l.Close()
		}
	}
	return "", err
}

func freeAddress(t *testing.T, host string) string {
	t.Helper()
	port, err := freePort(host)
	must(t, err)
	return net.JoinHostPort(host, port)
}
