package conf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLoadTree(t *testing.T) {
	t.Chdir(t.TempDir())
	load := func(text string) (*Element, error) {
		if err := os.WriteFile("f.xml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return LoadTree("f.xml", "top")
	}
	got, err := load("<top xmlns='n' xmlns:xi='i'>\n<a k='v'> x <!-- c -->y</a>\n<xi:include href='gone'><xi:fallback><b/></xi:fallback></xi:include></top>")
	want := &Element{Name: "top", Text: "\n\n", Where: "f.xml:1", Children: []*Element{
		{Name: "a", Attributes: []Attribute{{"k", "v"}}, Text: " x y", Where: "f.xml:2"}, {Name: "b", Where: "f.xml:3"},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for text, want := range map[string]string{
		"": "no <top> element", "<other/>": "must hold one <top>", "<top/><top/>": "follows the end", `<?xml version="1.0"><top/>`: "not closed",
		"<top><include href='f.xml'/></top>": "includes itself", "<top>" + strings.Repeat("<a/>", maxElements): "elements at most",
	} {
		if _, err := load(text); err == nil || !strings.HasPrefix(err.Error(), "f.xml:1: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}

func TestReadText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "list")
	for _, saved := range []string{"a\nb", "\uFEFFa\r\nb", "\xFF\xFEa\x00\n\x00b\x00", "\x00a\x00\n\x00b"} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadText(path, 8); got != "a\nb" || err != nil {
			t.Errorf("%q: %q, %v", saved, got, err)
		}
	}
	if _, err := ReadText(path, 5); err == nil {
		t.Error("the limit did not hold")
	}
}
