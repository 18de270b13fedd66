package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the architecture page's table. A subfolder is in its parent's layer unless it is listed.
var layers = map[string]int{
	"res": 0, "model": 0, "version": 0,
	"core": 1, "sched": 1, "queues": 1, "session": 1, "view": 1,
	"hadoop": 2, "config": 2, "store": 2, "dfs": 2,
	"engine": 3, "node": 3, "check": 3,
	"yarn": 4, "web": 4,
	"cli": 5, "daemon": 5, "bench": 5, "sim": 5, "client": 5,
}

// sideways is who may import whom within a layer, besides a package's own parent and subfolders.
var sideways = map[string][]string{
	"model":  {"res"},
	"core":   {"sched", "queues"},
	"sched":  {"queues"},
	"hadoop": {"hadoop"},
	"config": {"hadoop/conf", "hadoop/sasl"},
	"dfs":    {"hadoop/conf", "hadoop/token"},
	"yarn":   {"yarn/convert", "yarn/client"},
	"web/ui": {"web/api"},
	"cli":    {"daemon", "bench", "sim", "client"},
}

// pure is all of the standard library that layers 0 and 1 may use: nothing that does I/O or shares memory.
var pure = []string{"cmp", "errors", "fmt", "iter", "maps", "math", "math/bits", "net/url", "slices", "strconv", "strings", "time", "unicode", "unicode/utf8"}

func within(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

func top(pkg string) string { return strings.Split(pkg, "/")[0] }

func TestImportsPointDown(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "bobbin/internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], "bobbin/internal/")
		if _, placed := layers[top(pkg)]; !placed {
			if pkg != "testenv" {
				t.Errorf("%s is in no layer", pkg)
			}
			continue
		}
		for _, imported := range fields[1:] {
			if why := forbidden(pkg, imported); why != "" {
				t.Errorf("%s imports %s: %s", pkg, imported, why)
			}
		}
	}
}

func forbidden(pkg, imported string) string {
	dep, ours := strings.CutPrefix(imported, "bobbin/internal/")
	from := layers[top(pkg)]
	to, placed := layers[top(dep)]
	switch {
	case !ours && from <= 1 && !slices.Contains(pure, imported):
		return "the core must stay pure"
	case !ours:
		return ""
	case within(dep, "hadoop/pb") && !slices.Contains([]string{"hadoop", "yarn", "bench"}, top(pkg)):
		return "protobuf stays at the edges"
	case !placed || to > from:
		return "it is in a higher layer"
	case to < from || within(dep, pkg) || within(pkg, dep):
		return ""
	}
	for folder, allowed := range sideways {
		if within(pkg, folder) && slices.ContainsFunc(allowed, func(other string) bool { return within(dep, other) }) {
			return ""
		}
	}
	return "it is in the same layer"
}
