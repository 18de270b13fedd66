package conf

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
)

const maxElements = 500_000

// Element is a part of an XML document that is not a list of properties, such as a fair-scheduler.xml.
type Element struct {
	Name       string // without its namespace
	Attributes []Attribute
	Text       string // that lies directly inside it, untrimmed
	Children   []*Element
	Where      string // file:line
}

// Attribute is one of an element's, without those that belong to a namespace or declare one.
type Attribute struct{ Name, Value string }

// LoadTree reads a document whose root must be the named element. It has the encodings, includes and limits of Load.
func LoadTree(path, root string) (*Element, error) {
	var document Element
	l := loader{within: &document, rootName: root, dir: filepath.Dir(path), bytesLeft: maxFileBytes}
	if err := l.load(path); err != nil {
		return nil, err
	}
	switch top := document.Children; {
	case len(top) != 1:
		return nil, fmt.Errorf("%s:1: the file must hold one <%s>; put everything inside that", path, root)
	case top[0].Name != root:
		return nil, fmt.Errorf("%s: the document is a <%s>; this file must hold one <%s>", top[0].Where, top[0].Name, root)
	default:
		return top[0], nil
	}
}

// branch adds an element, and all that is inside it, to the tree.
func (p *parser) branch(start xml.StartElement) error {
	if start.Name.Local == "include" {
		return p.includeElement(start)
	}
	if start.Name.Local == "fallback" {
		return p.children(start, p.branch, new(strings.Builder))
	}
	if p.elements++; p.elements > maxElements {
		return p.errorf("there may be %d elements at most; remove what is not needed", maxElements)
	}
	e, parent := &Element{Name: start.Name.Local, Where: p.here().String()}, p.within
	for _, a := range start.Attr {
		if a.Name.Space == "" && a.Name.Local != "xmlns" {
			e.Attributes = append(e.Attributes, Attribute{a.Name.Local, a.Value})
		}
	}
	parent.Children = append(parent.Children, e)
	var text strings.Builder
	p.within = e
	err := p.children(start, p.branch, &text)
	p.within, e.Text = parent, text.String()
	return err
}

// ReadText returns a file of at most maxBytes as UTF-8 with \n for line ends, however it was saved.
func ReadText(path string, maxBytes int64) (string, error) {
	data, err := readFile(path, maxBytes)
	if err != nil {
		return "", err
	}
	if int64(len(data)) > maxBytes {
		return "", fmt.Errorf("%s: the file may hold %d KiB at most; remove what is not needed", path, maxBytes>>10)
	}
	if data, err = plainText(data); err != nil {
		return "", fmt.Errorf("%s:1: %w", path, err)
	}
	return string(data), nil
}
