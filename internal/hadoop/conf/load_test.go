package conf

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

type files map[string]string

func (f files) load(t *testing.T) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "@DIR@", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir, "a.xml", "absent.xml", "b.xml")
}

func (f files) mustLoad(t *testing.T) *Config {
	t.Helper()
	c, err := f.load(t)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// doc puts its first line on line 2.
func doc(lines ...string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + "\n" + strings.Join(lines, "\n") + "\n</configuration>\n"
}

func prop(key, value string) string {
	return "<property><name>" + key + "</name><value>" + value + "</value></property>"
}

func final(key, value string) string {
	return strings.Replace(prop(key, value), "</property>", "<final>true</final></property>", 1)
}

func include(href string) string { return `<xi:include href="` + href + `"/>` }

func mentions(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is missing from: %v", part, got)
		}
	}
}

func TestLoad(t *testing.T) {
	type values = map[string]string
	for name, tc := range map[string]struct {
		files files
		want  values
		warns string
	}{
		"the last duplicate wins": {files: files{"a.xml": doc(prop("k", "1"), prop("k", "2"))}, want: values{"k": "2"}},
		"the later file wins":     {files: files{"a.xml": doc(prop("k", "1")), "b.xml": doc(prop("k", "2"))}, want: values{"k": "2"}},
		"an empty value does not": {files: files{"a.xml": doc(prop("k", "1"), prop("k", ""), prop("j", ""))}, want: values{"k": "1"}},
		"a blank value does":      {files: files{"a.xml": doc(prop("k", "1"), prop("k", " "))}, want: values{"k": ""}},
		"final": {
			files{"a.xml": doc(final("k", "1")), "b.xml": doc(prop("k", "2"))},
			values{"k": "1"}, "b.xml:2: k is ignored, because it is final at",
		},
		"final without a value": {files{"a.xml": doc(final("k", ""), prop("k", "2"))}, values{}, "final"},
		"attributes":            {files{"a.xml": doc(`<property name="k" value="1" final="true"/>`, prop("k", "2"))}, values{"k": "1"}, "final"},
		"deprecated key":        {files: files{"a.xml": doc(prop("fs.defaultFS", "1"), prop("fs.default.name", "2"))}, want: values{"fs.defaultFS": "2"}},
		"white space and markup": {
			files: files{"a.xml": doc(prop("\n k\n", " a<!-- x -->&amp;<![CDATA[<b>]]>&#33;\n"), "<!-- "+prop("j", "1")+" -->")},
			want:  values{"k": "a&<b>!"},
		},
		"a vendor's elements": {
			files: files{"a.xml": doc("<property><name>k</name><value>1</value><description>a <b>b</b></description><on-upgrade/></property>")},
			want:  values{"k": "1"},
		},
		"nested configuration": {files: files{"a.xml": doc(doc(prop("k", "1")))}, want: values{"k": "1"}},
		"entity":               {files: files{"a.xml": `<!DOCTYPE configuration [<!ENTITY h "one">]>` + doc(prop("k", "&h;"))}, want: values{"k": "one"}},
		"no name":              {files{"a.xml": doc("<property><key>k</key><value>1</value></property>")}, values{}, "a.xml:2: a property without a <name>"},
		"no property":          {files{"a.xml": doc("<name>k</name><value>1</value>")}, values{}, "a.xml:2: k is ignored"},
		"two pairs in one property": {
			files{"a.xml": doc("<property><name>k</name><value>1</value><name>j</name><value>2</value></property>")},
			values{"j": "2"}, "k is ignored",
		},
		"a property in a property": {
			files{"a.xml": doc("<property><name>k</name><value>1</value>", prop("j", "2"), "</property>")},
			values{"j": "2"}, "k is ignored",
		},
		"includes apply in place": {
			files: files{
				"a.xml":     doc(prop("k", "1"), prop("j", "1"), include("sub/x.xml"), prop("j", "3"), include("file://@DIR@/z.xml")),
				"sub/x.xml": doc(prop("k", "2"), prop("j", "2"), include("y.xml")),
				"sub/y.xml": prop("y", "4"),
				"z.xml":     doc(prop("z", "5")),
			},
			want: values{"k": "2", "j": "3", "y": "4", "z": "5"},
		},
		"unused fallback": {
			files: files{"a.xml": doc(`<xi:include href="x.xml"><xi:fallback>` + prop("j", "1") + `</xi:fallback></xi:include>`), "x.xml": doc(prop("k", "2"))},
			want:  values{"k": "2"},
		},
		"fallback": {
			files: files{"a.xml": doc(`<xi:include href="no.xml"><xi:fallback>` + prop("k", "1") + `</xi:fallback></xi:include>`)},
			want:  values{"k": "1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := tc.files.mustLoad(t)
			if diff := cmp.Diff(tc.want, c.Map()); diff != "" {
				t.Error(diff)
			}
			if mentions(t, c.Warnings(), tc.warns); tc.warns == "" && len(c.Warnings()) > 0 {
				t.Errorf("warnings: %q", c.Warnings())
			}
		})
	}
}

func TestEncodings(t *testing.T) {
	for _, tc := range []struct {
		declared string
		enc      encoding.Encoding
		value    string
	}{
		{"UTF-8", unicode.UTF8BOM, "队列"},
		{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "队列"},
		{"UTF-8", unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "队列"},
		{"UTF-16LE", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "队列"},
		{"ISO-8859-1", charmap.ISO8859_1, "café"},
		{"Cp1252", charmap.Windows1252, "€"},
		{"GB2312", simplifiedchinese.GBK, "队列"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			text := "<?xml version=\"1.1\"\nencoding='" + tc.declared + "'?>\n" + doc(prop("k", tc.value))
			text, err := tc.enc.NewEncoder().String(strings.ReplaceAll(text, "\n", lineEnd))
			if err != nil {
				t.Fatal(err)
			}
			c := files{"a.xml": text}.mustLoad(t)
			if got := c.String("k", ""); got != tc.value || !strings.HasSuffix(c.Where("k"), "a.xml:4") {
				t.Errorf("%s, %q: got %q at %s", tc.declared, lineEnd, got, c.Where("k"))
			}
		}
	}
}

func TestLoadErrors(t *testing.T) {
	deep, wide := files{"a.xml": doc(include("0"))}, files{"a.xml": doc(include("0")), "11": doc()}
	for i := range maxIncludeDepth + 1 {
		deep[fmt.Sprint(i)] = doc(include(fmt.Sprint(i + 1)))
	}
	for i := range 11 {
		wide[fmt.Sprint(i)] = doc(include(fmt.Sprint(i+1)), include(fmt.Sprint(i+1)))
	}
	only := func(text string) files { return files{"a.xml": text} }
	for want, f := range map[string]files{
		"a.xml:1: the file has no <configuration>":                only(""),
		"a.xml:2: the file ends inside <configuration>; add":      only("<configuration>\n" + prop("k", "1")),
		"a.xml:2: k: malformed XML: element <value> closed by":    only(doc("<property><name>k</name><value>1</property>")),
		"a.xml:3: k: malformed XML: invalid character entity":     only(doc("", prop("k", "a&b"))),
		"save the file as UTF-8, or name its encoding":            only(doc(prop("k", "caf\xe9"))),
		`a.xml:1: the encoding "klingon"`:                         only(`<?xml version="1.0" encoding="klingon"?>` + doc()),
		"a.xml:4: <property> follows the end":                     only(doc() + prop("k", "1")),
		"a.xml:1: the document is a <allocations>":                only("<allocations/>"),
		`the text "k=1" is outside`:                               only("k=1"),
		"use <xi:include> to take in another file":                only(`<!DOCTYPE c [<!ENTITY e SYSTEM "x.xml">]>` + doc("&e;")),
		"the entity e expands to too much":                        only(`<!DOCTYPE c [<!ENTITY e "` + strings.Repeat("x", 2000) + `">]>` + doc()),
		"nested more than 100 deep":                               only(doc(strings.Repeat("<x>", 200))),
		"a.xml:2: the included file x.xml does not exist; create": only(doc(include("x.xml"))),
		"a.xml:2: http://localhost/x.xml is not a local file":     only(doc(include("http://localhost/x.xml"))),
		"a.xml:2: the include names no file":                      only(doc("<xi:include/>")),
		"is not a regular file":                                   only(doc(include("."))),
		"may hold 32 MiB at most":                                 only(strings.Repeat(" ", maxFileBytes+1)),
		"a.xml includes itself":                                   {"a.xml": doc(include("x.xml")), "x.xml": doc(include("a.xml"))},
		"x.xml:1: the file ends inside":                           {"a.xml": doc(include("x.xml")), "x.xml": "<configuration>"},
		"includes are nested more than 16":                        deep,
		"more than 1000 includes":                                 wide,
	} {
		_, err := f.load(t)
		mentions(t, err, want)
	}
}

func TestDanglingLinkIsNotAnAbsentFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("gone.xml", filepath.Join(dir, "a.xml")); err != nil {
		t.Fatal(err)
	}
	_, err := Load(dir, "a.xml")
	mentions(t, err, "a.xml", "no such file")
}

func TestMergeKeepsFinalAndPlaces(t *testing.T) {
	base := files{"a.xml": doc(final("k", "1"), prop("j", "1"))}.mustLoad(t)
	base.Problem("j", "bad")
	merged := Merge(base, nil, files{"b.xml": doc(prop("k", "2"), prop("j", "2"))}.mustLoad(t))
	if diff := cmp.Diff(map[string]string{"k": "1", "j": "2"}, merged.Map()); diff != "" || merged.Err() != nil {
		t.Error(diff, merged.Err())
	}
	mentions(t, merged.Where("j"), "b.xml:3")
}

// FuzzParse checks that a document is refused with its place, or survives being written and read again.
func FuzzParse(f *testing.F) {
	f.Add(doc(final("k", "${j} &lt;"), `<property name="j" value="a&#13;&#10;b"/>`))
	f.Add(`<?xml version="1.0" encoding="latin1"?><!DOCTYPE c [<!ENTITY e 'x'>]>` + doc(prop("&e;", "\xe9")))
	f.Add("\xFF\xFE<\x00a\x00")
	parse := func(text []byte) (*Config, error) {
		// With its includes used up, the loader opens no file that the input names.
		l := loader{config: New(), includes: maxIncludes}
		return l.config, l.parse("f.xml", text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse([]byte(text))
		if err != nil {
			mentions(t, err, "f.xml:")
			return
		}
		var written bytes.Buffer
		if err := c.WriteXML(&written); err != nil {
			t.Fatal(err)
		}
		again, err := parse(written.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.Map(), again.Map()); diff != "" {
			t.Error(diff)
		}
	})
}
