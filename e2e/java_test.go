//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"sync"
	"testing"

	"bobbin/internal/testenv"
)

// A fixture is made by the first test that needs it. If that test is skipped or fails on the way,
// the next one tries again, and so reports the same reason.
type fixture[T any] struct {
	mu    sync.Mutex
	value *T
}

func (f *fixture[T]) get(build func() T) T {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.value == nil {
		f.value = new(build())
	}
	return *f.value
}

// compile builds the Java in a folder of testdata against a folder of jars, and returns the classes' folder.
func compile(t *testing.T, source, jars string) string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(testdata(t, source), "*.java"))
	must(t, err)
	classes := scratch(t, "classes")
	args := append([]string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", jars + "/*", "-d", classes}, files...)
	start(t, "javac", command(filepath.Join(testenv.JavaHome(t), "bin", "javac"), args...)).succeed(t)
	return classes
}

func testdata(t *testing.T, elem ...string) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "e2e", "testdata", filepath.Join(elem...))
}

// A hadoopClient is the JVM that runs testdata/client/Driver.java.
type hadoopClient struct{ address, classes string }

var sharedClient fixture[hadoopClient]

func hadoop(t *testing.T) hadoopClient {
	t.Helper()
	return sharedClient.get(func() hadoopClient {
		classes := compile(t, "client", testenv.HadoopLib(t))
		cmd := stock(t, "java", "--conf", classes, "Driver") // it reads each cluster's configuration itself
		driver := startShared(t, "Hadoop's client", cmd)
		defer driver.logOnFailure(t)
		return hadoopClient{driver.firstLine(t), classes}
	})
}

// try has the driver carry out an order against a cluster, which is nil for "list".
// An error holds Java's stack trace.
func (h hadoopClient) try(c *cluster, verb string, args ...string) (string, error) {
	order := map[string]any{"verb": verb, "args": args}
	if c != nil {
		var pids []int
		for _, node := range c.nodes {
			pids = append(pids, node.cmd.Process.Pid)
		}
		order["conf"], order["nodes"] = c.conf, pids
	}
	request, err := json.Marshal(order)
	if err != nil {
		return "", err
	}
	response, err := browser.Post("http://"+h.address, "application/json", bytes.NewReader(request))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(string(text))
	}
	return string(text), err
}

func (h hadoopClient) do(t *testing.T, c *cluster, verb string, args ...string) string {
	t.Helper()
	result, err := h.try(c, verb, args...)
	must(t, err)
	return result
}
