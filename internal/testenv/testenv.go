// Package testenv finds, for tests, what lies outside the Go module: Java, Hadoop, Spark and
// sample files. It fetches nothing; `make test` does that first.
//
// A missing component skips the test, except with CI=true, where it fails: a green build must
// have run everything. The package holds no state and is safe for parallel tests.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Spark names a line of Spark's releases, as scripts/fetch.sh does.
type Spark string

// The releases that bobbin is tested with.
const (
	Spark4 Spark = "spark4"
	Spark3 Spark = "spark3"
)

// Root returns the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test does not run inside the repository: no go.mod lies above it")
	return ""
}

// Script returns the path of a file in scripts/.
func Script(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Root(t), "scripts", name)
}

// Shared returns a path in the folder "shared" beside the repository, which holds third parties'
// sample files. They cannot be fetched, so their absence skips the test even in CI.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(filepath.Dir(Root(t)), "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("SKIPPED: no sample files: %v", err)
	}
	return path
}

// HadoopLib returns the folder that holds Hadoop's jars.
func HadoopLib(t testing.TB) string {
	t.Helper()
	return cached(t, "hadoop")
}

// SparkHome returns the SPARK_HOME of a release.
func SparkHome(t testing.TB, release Spark) string {
	t.Helper()
	return cached(t, string(release))
}

// JavaHome returns the folder of a JDK that Hadoop and Spark can run on.
func JavaHome(t testing.TB) string {
	t.Helper()
	const find = `source "$0" && have_java && test -x "$(java_home)/bin/javac" && java_home`
	out, err := exec.Command("bash", "-c", find, Script(t, "lib.sh")).Output()
	if err != nil {
		Missing(t, "a JDK", "install version 17 or later, or set JAVA_HOME")
	}
	return strings.TrimSpace(string(out))
}

// Missing ends a test that cannot run without something.
func Missing(t testing.TB, what, remedy string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s: %s", what, remedy)
	}
	t.Skipf("SKIPPED: this test needs %s: %s", what, remedy)
}

func cached(t testing.TB, name string) string {
	t.Helper()
	out, err := exec.Command(Script(t, "fetch.sh"), "--cached", name).Output()
	if err != nil {
		Missing(t, name, "run scripts/fetch.sh "+name)
	}
	return strings.TrimSpace(string(out))
}
