package run

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLaunchContract(t *testing.T) {
	l := launch(t, "")
	l.Inherited["KEPT"], l.Inherited["EXTENDED"] = "node's $x", "/bin"
	l.Fixed = map[string]string{"USER": `o'brien $(exit 1) "`, "PWD": l.WorkDir}
	l.Env = map[string]string{"A": "{{PWD}}<CPS>${M}", "M": "$Z", "Z": "two words", "USER": "root", "EXTENDED": "$EXTENDED:/more"}
	l.Command = []string{`printf '%s|' '$A'`, `\"\$USER\"`, `\"\$KEPT\" $EXTENDED <LOG_DIR> \$((JVM_PID - \$\$)) \"\$HOME\"`, ">out; echo >>out; echo oops >&2"}
	l.LogScript = true
	<-start(t, newRunner(), l).Exited()

	want := strings.Join([]string{l.WorkDir + ":two words", l.Fixed["USER"], "node's $x", "/bin:/more", l.LogDir, "0", "", ""}, "|")
	if got := line(t, l, "out"); got != want {
		t.Errorf("the command saw\n%s, want\n%s", got, want)
	}
	if got := must(os.ReadFile(filepath.Join(l.LogDir, PrelaunchErr))); string(got) != "oops\n" {
		t.Errorf("%s holds %q", PrelaunchErr, got)
	}
	must(os.Stat(filepath.Join(l.LogDir, ScriptName)))
}

func TestABadVariableNameIsRefused(t *testing.T) {
	l := launch(t, "")
	l.Env = map[string]string{"a;b": "x"}
	if _, err := newRunner().Start(l); err == nil || !strings.Contains(err.Error(), `"a;b"`) {
		t.Errorf("got %v", err)
	}
}

func TestAddOpensSuitsTheContainersJava(t *testing.T) {
	for version, want := range map[string]bool{"1.8.0_392": false, "11.0.2": false, "17.0.9": true, "21": true} {
		l := launch(t, "")
		if err := os.WriteFile(filepath.Join(l.WorkDir, "release"), []byte("IMPLEMENTOR=\"x\"\nJAVA_VERSION=\""+version+"\"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		l.Command, l.Env = []string{"java", addOpensMark}, map[string]string{"JAVA_HOME": "{{PWD}}"}
		if script := string(must(l.script())); strings.Contains(script, "--add-opens") != want || strings.Contains(script, addOpensMark) {
			t.Errorf("for Java %s the script is\n%s", version, script)
		}
	}
}

func FuzzByReference(f *testing.F) {
	f.Add("$B", "${C:-x}", `\$A`)
	f.Add("$C$A", "$", "${#B}$A")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		env := map[string]string{"A": a, "B": b, "C": c}
		order := byReference(env)
		if !slices.Equal(slices.Sorted(slices.Values(order)), slices.Sorted(maps.Keys(env))) {
			t.Fatalf("the order is %v", order)
		}
		// A is visited first, so no cycle is cut at what it names.
		for _, name := range references(a) {
			if slices.Index(order, name) > slices.Index(order, "A") {
				t.Fatalf("A names %s, and the order is %v", name, order)
			}
		}
	})
}
