package conf

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

var (
	declaration      = regexp.MustCompile(`^\s*<\?xml\s[^>]*\?>`)
	declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']([^"']*)["']`)
	lineEnd          = regexp.MustCompile(`\r\n?`)
)

// plainText returns a document as UTF-8 with \n for line ends. The XML declaration, which would
// no longer be true, is dropped, but its lines are kept so that line numbers hold.
func plainText(data []byte) ([]byte, error) {
	enc, err := encodingOf(data)
	if err != nil {
		return nil, err
	}
	if enc != nil {
		if data, err = enc.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("%w; save the file as UTF-8", err)
		}
	}
	data = lineEnd.ReplaceAll(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte("\n"))
	head := declaration.Find(data)
	return append(bytes.Repeat([]byte("\n"), bytes.Count(head, []byte("\n"))), data[len(head):]...), nil
}

// encodingOf returns nil for UTF-8. The first bytes outrank the declaration, which editors leave
// as it was when they save a file another way.
func encodingOf(data []byte) (encoding.Encoding, error) {
	switch head := string(data[:min(2, len(data))]); {
	case head == "\xFF\xFE", len(head) == 2 && head[0] != 0 && head[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case head == "\xFE\xFF", len(head) == 2 && head[0] == 0 && head[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	}
	match := declaredEncoding.FindSubmatch(declaration.Find(data))
	if match == nil {
		return nil, nil
	}
	name := strings.ToLower(string(match[1]))
	if name == "utf8" || name == "utf-8" || strings.HasPrefix(name, "utf-16") {
		return nil, nil
	}
	if enc, err := ianaindex.IANA.Encoding(name); err == nil && enc != nil {
		return enc, nil
	}
	if enc, err := htmlindex.Get(name); err == nil {
		return enc, nil
	}
	return nil, fmt.Errorf("the encoding %q is not known; save the file as UTF-8 and declare that", match[1])
}
