//go:build linux

package e2e

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the shell sessions in testdata/script. Each has six free ports, $PORT1 to $PORT6,
// and beside testscript's commands these:
//
//	occupy PORT              listen on a port until the script ends
//	await FILE REGEXP [VAR]  wait for a file to match, and put the first group in a variable
//	terminate TEXT           send SIGTERM to the background command whose arguments hold the text
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Deadline:            time.Now().Add(10 * patience), // it includes the wait for other tests
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary())+string(os.PathListSeparator)+env.Getenv("PATH"))
			for _, name := range []string{"PORT1", "PORT2", "PORT3", "PORT4", "PORT5", "PORT6"} {
				port, err := freePort("127.0.0.1")
				if err != nil {
					return err
				}
				env.Setenv(name, port)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"occupy":    occupy,
			"await":     awaitMatch,
			"terminate": terminate,
		},
	})
}

func occupy(ts *testscript.TestScript, _ bool, args []string) {
	l, err := net.Listen("tcp", "127.0.0.1:"+args[0])
	ts.Check(err)
	ts.Defer(func() { ts.Check(l.Close()) })
}

func awaitMatch(ts *testscript.TestScript, _ bool, args []string) {
	file, pattern := ts.MkAbs(args[0]), regexp.MustCompile("(?m)"+args[1])
	if !poll(func() bool { return pattern.MatchString(contents(file)) }) {
		ts.Fatalf("no match in %s:\n%s", args[0], contents(file))
	}
	if len(args) > 2 {
		ts.Setenv(args[2], pattern.FindStringSubmatch(contents(file))[1])
	}
}

func terminate(ts *testscript.TestScript, _ bool, args []string) {
	for _, cmd := range ts.BackgroundCmds() {
		if strings.Contains(strings.Join(cmd.Args, " "), args[0]) {
			ts.Check(cmd.Process.Signal(syscall.SIGTERM))
			return
		}
	}
	ts.Fatalf("nothing in the background has %q in its arguments", args[0])
}
