package config

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
)

// Launch is how containers are started and ended.
type Launch struct {
	Inherited map[string]string // the node's variables that containers get unless they set their own
	Forced    map[string]string // the operator's, which they cannot change
	Home      string
	LogScript bool

	KillGrace, KillWait time.Duration // before SIGKILL, and after it
	TailBytes           int           // of each error log, in diagnostics
	DiagnosticsBytes    int
}

func launch(c *conf.Config, getenv func(string) string) Launch {
	l := Launch{
		Inherited:        map[string]string{},
		Forced:           adminEnv(c, getenv),
		Home:             c.String(nmPrefix+"user-home-dir", "/home/"),
		LogScript:        c.Bool(nmPrefix+"log-container-debug-info.enabled", true),
		KillGrace:        time.Duration(atLeast(c, nmPrefix+"sleep-delay-before-sigkill.ms", 250, 0)) * time.Millisecond,
		KillWait:         interval(c, nmPrefix+"process-kill-wait.ms", 5*time.Second, time.Millisecond),
		TailBytes:        atLeast(c, nmPrefix+"container.stderr.tail.bytes", 4096, 0),
		DiagnosticsBytes: atLeast(c, nmPrefix+"container-diagnostics-maximum-size", 10000, 0),
	}
	const key = nmPrefix + "env-whitelist"
	for _, name := range c.Strings(key, "JAVA_HOME", "HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME", "HADOOP_CONF_DIR",
		"CLASSPATH_PREPEND_DISTCACHE", "HADOOP_YARN_HOME", "HADOOP_HOME", "PATH", "LANG", "TZ") {
		if !variableName.MatchString(name) {
			c.Problem(key, "%.100q is not the name of a variable; list names, with commas between", name)
		} else if value := getenv(name); value != "" {
			l.Inherited[name] = value
		}
	}
	return l
}

// getenv reads the node's environment, with what Hadoop's start scripts would have added to it.
func (s *Site) getenv(name string) string {
	switch {
	case name == "HADOOP_CONF_DIR" && s.Dir != "":
		if dir, err := filepath.Abs(s.Dir); err == nil {
			return dir
		}
	case name == "JAVA_HOME" && os.Getenv(name) == "":
		return findJavaHome()
	case name == "MALLOC_ARENA_MAX":
		return cmp.Or(os.Getenv(name), "4")
	}
	return os.Getenv(name)
}

// findJavaHome returns the installation that the java on PATH belongs to, or "". Spark and Flink
// start their containers with $JAVA_HOME/bin/java.
func findJavaHome() string {
	java, err := exec.LookPath("java")
	if err == nil {
		java, err = filepath.EvalSymlinks(java)
	}
	if err != nil {
		return ""
	}
	if runtime.GOOS == "darwin" && java == "/usr/bin/java" { // only a stub, which looks for the real one
		home, _ := exec.Command("/usr/libexec/java_home").Output() // it prints nothing if there is none
		return strings.TrimSpace(string(home))
	}
	if home, ok := strings.CutSuffix(java, "/bin/java"); ok {
		return home
	}
	return ""
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	assignment   = regexp.MustCompile(`(?:^|,)\s*([A-Za-z_]\w*)=`)
)

// adminEnv reads a list of NAME=VALUE, in which a comma that no NAME= follows is part of the value,
// and then the keys that each set one variable.
func adminEnv(c *conf.Config, getenv func(string) string) map[string]string {
	const key = nmPrefix + "admin-env"
	env := map[string]string{}
	text := c.String(key, "MALLOC_ARENA_MAX=$MALLOC_ARENA_MAX")
	for _, at := range slices.Backward(assignment.FindAllStringSubmatchIndex(text, -1)) {
		name := text[at[2]:at[3]]
		if _, later := env[name]; !later {
			env[name] = os.Expand(strings.Trim(text[at[1]:], " \t\n\",'"), getenv)
		}
		text = text[:at[0]]
	}
	if text != "" {
		c.Problem(key, "%.100q sets no variable; write NAME=VALUE, with commas between", text)
	}
	for _, own := range c.Keys(key + ".") {
		name := strings.TrimPrefix(own, key+".")
		if !variableName.MatchString(name) {
			c.Problem(own, "%.100q is not the name of a variable; use letters, digits and underscores", name)
		}
		env[name] = os.Expand(c.String(own, ""), getenv)
	}
	return env
}
