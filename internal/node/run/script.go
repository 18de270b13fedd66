package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Launch is what to run, and where.
type Launch struct {
	WorkDir, LogDir string

	// Command and Env come from the application. They are shell text, and may hold YARN's placeholders.
	Command []string
	Env     map[string]string

	// Inherited and Fixed come from the node, and are plain text. Env overrides the first and yields to the second.
	Inherited, Fixed map[string]string

	LogScript bool // leave a copy of the script among the logs
}

const (
	addOpensMark = "<ADD_OPENS>"
	addOpens     = "--add-opens=java.base/java.lang=ALL-UNNAMED" +
		" --add-exports=java.base/sun.net.dns=ALL-UNNAMED --add-exports=java.base/sun.net.util=ALL-UNNAMED"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	javaVersion  = regexp.MustCompile(`(?m)^JAVA_VERSION="?(\d+)`)
)

// script follows Hadoop's ContainerLaunch. The application's text goes between double quotes
// unescaped, and its command is parsed twice: clients quote for exactly that.
func (l *Launch) script() ([]byte, error) {
	expand := l.placeholders()
	env := make(map[string]string, len(l.Env))
	for name, value := range l.Env {
		if !variableName.MatchString(name) {
			return nil, fmt.Errorf("the environment variable %.80q has a name that the shell does not allow; use letters, digits and underscores", name)
		}
		if _, fixed := l.Fixed[name]; !fixed && name != "JVM_PID" {
			env[name] = expand.Replace(value)
		}
	}

	b := []byte("#!/bin/bash\nset -o pipefail -e\n")
	b = append(b, markCommand(markFor(l.WorkDir))...)
	for _, name := range slices.Sorted(maps.Keys(l.Inherited)) {
		if _, own := env[name]; !own {
			b = fmt.Appendf(b, "export %s=%s\n", name, quote(l.Inherited[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Fixed)) {
		b = fmt.Appendf(b, "export %s=%s\n", name, quote(l.Fixed[name]))
	}
	b = append(b, "export JVM_PID=\"$$\"\n"...)
	for _, name := range byReference(env) {
		b = fmt.Appendf(b, "export %s=\"%s\"\n", name, env[name])
	}
	return fmt.Appendf(b, "exec %s -c \"%s\"\n", shell, expand.Replace(strings.Join(l.Command, " "))), nil
}

func (l *Launch) placeholders() *strings.Replacer {
	opens := ""
	marked := func(text string) bool { return strings.Contains(text, addOpensMark) }
	if slices.ContainsFunc(slices.AppendSeq(slices.Clone(l.Command), maps.Values(l.Env)), marked) && l.javaRelease() >= 17 {
		opens = addOpens
	}
	return strings.NewReplacer("<LOG_DIR>", l.LogDir, "<CPS>", ":", "{{", "$", "}}", "", addOpensMark, opens)
}

// javaRelease returns the first number in the version of the container's JAVA_HOME, or 0 if it is not known.
func (l *Launch) javaRelease() int {
	home := l.Inherited["JAVA_HOME"]
	if own, ok := l.Env["JAVA_HOME"]; ok {
		known := map[string]string{"PWD": l.WorkDir, "JAVA_HOME": home}
		home = os.Expand(strings.NewReplacer("{{", "${", "}}", "}").Replace(own), func(name string) string { return known[name] })
	}
	if fixed, ok := l.Fixed["JAVA_HOME"]; ok {
		home = fixed
	}
	if !filepath.IsAbs(home) {
		home = filepath.Join(l.WorkDir, home)
	}
	path := filepath.Join(home, "release")
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return 0
	}
	text, _ := os.ReadFile(path) // an unreadable file has no version in it
	match := javaVersion.FindSubmatch(text)
	if match == nil {
		return 0
	}
	release, _ := strconv.Atoi(string(match[1]))
	return release
}

// quote makes text one literal word for the shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// byReference orders variables so that each follows those that its value names. A cycle is cut
// where it is first met.
func byReference(env map[string]string) []string {
	order := make([]string, 0, len(env))
	seen := make(map[string]bool, len(env))
	var visit func(name string)
	visit = func(name string) {
		value, ok := env[name]
		if !ok || seen[name] {
			return
		}
		seen[name] = true
		for _, other := range references(value) {
			visit(other)
		}
		order = append(order, name)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		visit(name)
	}
	return order
}

// references returns the names in $NAME, ${NAME...} and ${#NAME}, except after a backslash.
func references(value string) []string {
	var names []string
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '\\':
			i++
		case '$':
			rest := strings.TrimLeft(value[i+1:], "{#!")
			if n := len(rest) - len(strings.TrimLeftFunc(rest, inName)); n > 0 {
				names = append(names, rest[:n])
			}
		}
	}
	return names
}

func inName(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
