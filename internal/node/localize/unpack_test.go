package localize

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

var packed = time.Unix(1_700_000_000, 0)

// tarOf packs entries written as "name=content", "name/", "name->symlink" or "name=>hard link".
func tarOf(entries ...string) string {
	var b bytes.Buffer
	out := tar.NewWriter(&b)
	for _, entry := range entries {
		h, content := &tar.Header{Name: entry, Typeflag: tar.TypeDir, ModTime: packed}, ""
		if name, to, ok := strings.Cut(entry, "->"); ok {
			h.Name, h.Linkname, h.Typeflag = name, to, tar.TypeSymlink
		} else if name, to, ok := strings.Cut(entry, "=>"); ok {
			h.Name, h.Linkname, h.Typeflag = name, to, tar.TypeLink
		} else if name, text, ok := strings.Cut(entry, "="); ok {
			h.Name, h.Size, h.Typeflag, content = name, int64(len(text)), tar.TypeReg, text
		}
		check(out.WriteHeader(h))
		must(io.WriteString(out, content))
	}
	check(out.Close())
	return b.String()
}

func gzipOf(content string) string {
	var b bytes.Buffer
	out := gzip.NewWriter(&b)
	must(io.WriteString(out, content))
	check(out.Close())
	return b.String()
}

func zipOf(entries ...string) string {
	var b bytes.Buffer
	out := zip.NewWriter(&b)
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		must(io.WriteString(must(out.Create(name)), content))
	}
	check(out.Close())
	return b.String()
}

func TestArchives(t *testing.T) {
	f := newFixture(t)
	tarball := tarOf("./", "./deep/a=old", "deep/a=A", "/rooted=R", "soft->deep/a", "hard=>deep/a", "python->/usr/bin/python3")
	for name, content := range map[string]string{"x.tar": tarball, "x.TGZ": gzipOf(tarball), "x.tar.gz": gzipOf(tarball) + strings.Repeat("\x00", 512)} {
		work := must(f.localize(f.source(name, content, Archive)))
		holds(t, work, map[string]string{"link/deep/a": "A", "link/rooted": "R", "link/soft": "A", "link/hard": "A"})
		if to, at := must(os.Readlink(work+"/link/python")), must(os.Stat(work+"/link/deep/a")).ModTime(); to != "/usr/bin/python3" || !at.Equal(packed) {
			t.Errorf("%s: the link leads to %s, and the file is of %v", name, to, at)
		}
	}
	for name, kind := range map[string]Kind{"x.zip": Pattern, "x.jar": Archive} {
		r := f.source(name, zipOf("empty/", "deep/z=Z"), kind)
		r.Pattern = "nothing"
		holds(t, must(f.localize(r)), map[string]string{"link/deep/z": "Z"})
	}
}

func TestPatternKeepsTheJar(t *testing.T) {
	f := newFixture(t)
	jar := zipOf("lib/a.jar=A", "classes/B.class=B", "other/lib/c=C")
	r := f.source("job.jar", jar, Pattern)
	r.Pattern = "(?:classes/|lib/).*"
	work := must(f.localize(r))
	holds(t, work, map[string]string{"link/job.jar": jar, "link/lib/a.jar": "A", "link/classes/B.class": "B"})
	if _, err := os.Stat(work + "/link/other"); err == nil {
		t.Error("an entry that matches only in part was unpacked")
	}
	r.Pattern = "("
	f.refuses("the pattern", r)
}

func TestArchivesCannotWriteOutside(t *testing.T) {
	outside := t.TempDir()
	check(os.WriteFile(outside+"/victim", []byte("intact"), 0o600))
	up := strings.Repeat("../", 20) + outside
	for i, entries := range [][]string{
		{up + "/new=x"},
		{up + "/new/"},
		{"door->" + outside, "door/new=x"},
		{"door->" + up, "door/victim=x"},
		{"door->" + outside, "door/deep/new->x"},
		{"dir/", "dir->" + outside, "dir/new=x"},
		{"here->.", "here/door->..", "door/new=x"},
		{"hard=>" + up + "/victim"},
		{"hard=>" + outside + "/victim"},
		{"door->" + outside, "hard=>door/victim"},
	} {
		f := newFixture(t)
		f.refuses("unpack", f.source(strconv.Itoa(i)+".tar", tarOf(entries...), Archive))
		if f.copies() != 0 {
			t.Errorf("%q left a folder behind", entries)
		}
	}
	f := newFixture(t)
	f.refuses("outside the archive's folder", f.source("x.zip", zipOf(up+"/new=x"), Archive))
	replaced := tarOf("file->"+outside+"/victim", "twin=>file", "file=mine", "twin=mine")
	holds(t, must(f.localize(f.source("replaced.tar", replaced, Archive))), map[string]string{"link/file": "mine", "link/twin": "mine"})

	holds(t, outside, map[string]string{"victim": "intact"})
	if left := must(os.ReadDir(outside)); len(left) != 1 {
		t.Errorf("the outside folder holds %v", left)
	}
}

func TestExplodingAndCorruptArchives(t *testing.T) {
	f := newFixture(t)
	zeros := strings.Repeat("\x00", 600_000)
	f.refuses("more than 1 MB", f.source("big.zip", zipOf("a="+zeros, "b="+zeros), Archive))
	f.refuses("more than 1 MB", f.source("padded.tgz", gzipOf(tarOf()+zeros+zeros), Archive))
	f.refuses("more than 100 entries", f.source("deep.tar", tarOf(strings.Repeat("d/", 101)+"f=x"), Archive))
	f.refuses("more than 100 entries", f.source("many.tar", tarOf(strings.Fields(strings.Repeat("d/ ", 101))...), Archive))
	good := gzipOf(tarOf("a=A"))
	f.refuses("checksum", f.source("flipped.tgz", good[:len(good)-8]+"\x00\x00\x00\x00"+good[len(good)-4:], Archive))
	f.refuses("unexpected EOF", f.source("cut.tgz", good[:len(good)/2], Archive))
	f.refuses("not a valid zip", f.source("text.zip", "text", Archive))
	if f.copies() != 0 {
		t.Error("a failure left a folder behind")
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf("a/", "a/b=x", "c->a", "c/d=y", "e=>a/b", "f->..", "f/g=z"))
	f.Add(gzipOf(tarOf("../a=x")))
	f.Add(zipOf("a/b=x", "../c=y"))
	f.Fuzz(func(t *testing.T, archive string) {
		dir := t.TempDir()
		to := &target{cancelled: t.Context().Err, limits: Limits{Entries: 20, Bytes: 1 << 16}}
		_ = to.within(dir+"/inside", func() error {
			_ = untar(strings.NewReader(archive), to)
			return unzip(strings.NewReader(archive), int64(len(archive)), func(string) bool { return true }, to)
		})
		if left := must(os.ReadDir(dir)); len(left) != 1 {
			t.Fatalf("beside the folder lie %v", left)
		}
	})
}
