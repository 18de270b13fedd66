package conf

import (
	"fmt"
	"os"
	"os/user"
	"regexp"
	"strings"
	"sync"
)

const (
	maxSubstitutions = 19 // Hadoop gives up at the twentieth
	maxValueBytes    = 1 << 20
)

// reference matches the innermost ${name}.
var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// expand replaces references from left to right, and those that the replacements bring. As in
// Hadoop, it stops at the first one that has no value, and a variable that refers to itself
// leaves the whole value as written: such text is usually meant for a shell.
func expand(written string, variable func(name string) (string, bool)) (string, error) {
	value := written
	for done := 0; ; done++ {
		span := reference.FindStringIndex(value)
		if span == nil {
			return value, nil
		}
		ref := value[span[0]:span[1]]
		replacement, ok := variable(ref[2 : len(ref)-1])
		switch {
		case !ok:
			return value, nil
		case strings.Contains(replacement, ref):
			return written, nil
		case done == maxSubstitutions:
			return "", fmt.Errorf("%s is still there after %d substitutions; look for variables that refer to each other", ref, done)
		case len(value)+len(replacement) > maxValueBytes:
			return "", fmt.Errorf("%s makes the value longer than %d bytes; shorten it", ref, maxValueBytes)
		}
		value = value[:span[0]] + replacement + value[span[1]:]
	}
}

// variable looks where Hadoop does, in its order. The caller holds c.mu.
func (c *Config) variable(name string) (string, bool) {
	if value, ok := fromProcess(name); ok {
		return value, true
	}
	if e := c.entries[canonical(name)]; e.set {
		return e.value, true
	}
	value, ok := stockDefaults[canonical(name)]
	return value, ok
}

// stockDefaults stands in for core-default.xml and yarn-default.xml, for the keys that sites use
// as variables. The log folders are Hadoop's only when its environment variables are set.
var stockDefaults = map[string]string{
	"fs.defaultFS":                  "file:///",
	"hadoop.tmp.dir":                "/tmp/hadoop-${user.name}",
	"hadoop.log.dir":                "${hadoop.tmp.dir}/logs",
	"yarn.log.dir":                  "${hadoop.log.dir}",
	"yarn.nodemanager.hostname":     "0.0.0.0",
	"yarn.nodemanager.local-dirs":   "${hadoop.tmp.dir}/nm-local-dir",
	"yarn.nodemanager.log-dirs":     "${yarn.log.dir}/userlogs",
	"yarn.resourcemanager.hostname": "0.0.0.0",

	"yarn.resourcemanager.address":                    "${yarn.resourcemanager.hostname}:8032",
	"yarn.resourcemanager.webapp.address":             "${yarn.resourcemanager.hostname}:8088",
	"yarn.resourcemanager.max-completed-applications": "1000",
	"yarn.scheduler.minimum-allocation-mb":            "1024",
	"yarn.scheduler.maximum-allocation-mb":            "8192",
	"yarn.scheduler.minimum-allocation-vcores":        "1",
	"yarn.scheduler.maximum-allocation-vcores":        "4",
}

func fromProcess(name string) (string, bool) {
	if spec, ok := strings.CutPrefix(name, "env."); ok {
		return environment(spec)
	}
	if value, ok := javaOption(name); ok {
		return value, true
	}
	value := systemProperty(name)
	return value, value != ""
}

// environment reads NAME, NAME-default (if unset) or NAME:-default (if unset or empty).
func environment(spec string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(spec, "-")
	if !hasFallback {
		return os.LookupEnv(name)
	}
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	if value, ok := os.LookupEnv(name); ok && (value != "" || !emptyIsUnset) {
		return value, true
	}
	return fallback, true
}

// javaOption finds -Dname=value among the options that Hadoop's scripts give every JVM.
func javaOption(name string) (value string, found bool) {
	for option := range strings.FieldsSeq(os.Getenv("HADOOP_OPTS") + " " + os.Getenv("YARN_OPTS")) {
		if v, ok := strings.CutPrefix(option, "-D"+name+"="); ok {
			value, found = strings.Trim(v, `"'`), true
		}
	}
	return value, found
}

// systemProperty returns what the JVM or Hadoop's scripts would have defined, or "".
func systemProperty(name string) string {
	switch name {
	case "user.name":
		return account().Username
	case "user.home":
		return account().HomeDir
	case "user.dir":
		dir, _ := os.Getwd() // without one the reference stays, and is reported where it matters
		return dir
	case "java.io.tmpdir":
		return "/tmp"
	case "hadoop.home.dir":
		return os.Getenv("HADOOP_HOME")
	case "yarn.home.dir":
		return os.Getenv("HADOOP_YARN_HOME")
	case "hadoop.log.dir", "yarn.log.dir":
		return logDir()
	}
	return ""
}

func logDir() string {
	for _, name := range []string{"YARN_LOG_DIR", "HADOOP_LOG_DIR"} {
		if dir := os.Getenv(name); dir != "" {
			return dir
		}
	}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		return home + "/logs"
	}
	return ""
}

// account falls back on the numeric ID, as in a container whose user has no entry in /etc/passwd.
var account = sync.OnceValue(func() *user.User {
	if u, err := user.Current(); err == nil {
		return u
	}
	return &user.User{Username: fmt.Sprint(os.Getuid()), HomeDir: os.Getenv("HOME")}
})
