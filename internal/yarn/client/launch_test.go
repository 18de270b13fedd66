package client

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// launch does to a command what YARN's launch contract does, and returns the process's stdout.
func launch(t *testing.T, args []string) string {
	t.Helper()
	command, err := shellCommand(args)
	if err != nil {
		t.Fatal(err)
	}
	logs := filepath.Join(t.TempDir(), "log dir")
	if err := os.Mkdir(logs, 0o700); err != nil {
		t.Fatal(err)
	}
	command = strings.NewReplacer("<LOG_DIR>", logs, "<CPS>", ":", "<ADD_OPENS>", "", "{{", "$", "}}", "").Replace(command)
	script := exec.Command("bash")
	script.Dir, script.Stdin = logs, strings.NewReader(`exec bash -c "`+command+`"`+"\n")
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", command, err, out)
	}
	stdout, err := os.ReadFile(filepath.Join(logs, "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	return string(stdout)
}

func FuzzArgumentsArriveUnchanged(f *testing.F) {
	var everyByte []byte
	for c := 1; c < 256; c++ {
		everyByte = append(everyByte, byte(c))
	}
	for _, arg := range []string{
		"", " two  spaces ", "it's", `"quoted"`, `back\slash\`, `\n`, "$HOME ${x} $(id) `id`", "{{HOME}}", "<LOG_DIR>", "a<CPS>b",
		"<ADD_OPENS>", "line\nbreak\n", "*", "~", "#", "a;b|c&d", "!1", "é\t1", "\x017", "-n", string(everyByte),
	} {
		f.Add(arg)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		args := []string{"printf", "[%s]", arg, "next"}
		if _, err := shellCommand(args); err != nil {
			t.Skip()
		}
		if got, want := launch(t, args), "["+arg+"][next]"; got != want {
			t.Errorf("the process got %q, want %q", got, want)
		}
	})
}

func TestJobsThatCannotRunAreRefused(t *testing.T) {
	dir := t.TempDir()
	for _, file := range []string{"a/data", "b/data"} {
		writeFile(t, filepath.Join(dir, file), "")
	}
	ok := []string{"true"}
	for want, job := range map[string]Job{
		"from 1 to 2000":     {Ranks: 0, Command: ok},
		"no command":         {Ranks: 1},
		"zero byte":          {Ranks: 1, Command: []string{"echo", "\x00"}},
		"put it in a script": {Ranks: 1, Command: []string{"echo", strings.Repeat("$", 30_000)}},
		"no such file":       {Ranks: 1, Command: ok, Files: []string{dir + "/absent"}},
		"not a regular file": {Ranks: 1, Command: ok, Files: []string{dir}},
		"would both be data": {Ranks: 1, Command: ok, Files: []string{dir + "/a/data", dir + "/b/data"}},
	} {
		wantError(t, job.Check(), want)
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
