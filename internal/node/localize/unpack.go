package localize

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"bobbin/internal/dfs"
)

type format uint8

const (
	plain format = iota
	jarred
	zipped
	tarred
)

// formatOf goes by the source's suffix, as YARN does; the link's name plays no part.
func formatOf(source string) format {
	switch name := strings.ToLower(source); {
	case strings.HasSuffix(name, ".jar"):
		return jarred
	case strings.HasSuffix(name, ".zip"):
		return zipped
	case strings.HasSuffix(name, ".tar"), strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return tarred
	}
	return plain
}

func unpack(from dfs.FS, source string, r *Resource, to *target) error {
	stream, err := from.Open(source)
	if err != nil {
		return err
	}
	defer stream.Close()
	if formatOf(source) == tarred {
		return untar(stream, to)
	}

	// A zip is read from its end, so one that is not on this machine is first copied to it.
	file, isLocal := stream.(*os.File)
	if !isLocal {
		if file, err = spool(stream, to); err != nil {
			return err
		}
		defer file.Close()
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if r.Kind != Pattern || formatOf(source) != jarred {
		return unzip(file, size, func(string) bool { return true }, to)
	}
	pattern, err := regexp.Compile("^(?:" + r.Pattern + ")$")
	if err != nil {
		return fmt.Errorf("the pattern %.200q: %w", r.Pattern, err)
	}
	if err := unzip(file, size, func(name string) bool { return r.Pattern == "" || pattern.MatchString(name) }, to); err != nil {
		return err
	}
	return to.file(path.Base(source), io.NewSectionReader(file, 0, size))
}

// spool copies a stream to a file without a name, which is gone once closed.
func spool(stream io.Reader, to *target) (*os.File, error) {
	file, err := os.CreateTemp(to.root.Name(), "")
	if err != nil {
		return nil, err
	}
	scratch := target{cancelled: to.cancelled, limits: to.limits}
	if err := errors.Join(os.Remove(file.Name()), scratch.copy(file, stream)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// unzip makes only folders and plain files, as Hadoop does.
func unzip(file io.ReaderAt, size int64, wanted func(name string) bool, to *target) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		if !wanted(entry.Name) {
			continue
		}
		if err := unzipEntry(entry, to); err != nil {
			return fmt.Errorf("unpack %.200q: %w", entry.Name, err)
		}
	}
	return nil
}

func unzipEntry(entry *zip.File, to *target) error {
	if strings.HasSuffix(entry.Name, "/") {
		return to.folder(entry.Name)
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return to.fileAsOf(entry.Name, content, entry.Modified)
}

func untar(stream io.Reader, to *target) error {
	buffered := bufio.NewReaderSize(stream, 128<<10)
	stream = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		inflated, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		stream = inflated
	}
	archive := tar.NewReader(stream)
	for headers := 0; headers <= to.limits.Entries; headers++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return drain(stream, to)
		}
		if err != nil {
			return err
		}
		if err := untarEntry(header, archive, to); err != nil {
			return fmt.Errorf("unpack %.200q: %w", header.Name, err)
		}
	}
	return fmt.Errorf("it holds more than %d entries, which is the limit for one resource", to.limits.Entries)
}

// drain reads on to gzip's checksum, which follows the last entry. Like gzip, it ignores padding after that.
func drain(stream io.Reader, to *target) error {
	if err := to.copy(io.Discard, stream); !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

func untarEntry(header *tar.Header, content io.Reader, to *target) error {
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		return to.fileAsOf(header.Name, content, header.ModTime)
	case tar.TypeDir:
		return to.folder(header.Name)
	case tar.TypeSymlink:
		return to.symlink(header.Name, header.Linkname)
	case tar.TypeLink:
		return to.hardLink(header.Name, header.Linkname)
	case tar.TypeXGlobalHeader:
		return nil
	}
	return fmt.Errorf("its type is %q; only files, folders and links are unpacked", header.Typeflag)
}
