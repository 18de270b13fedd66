package conf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const (
	maxNesting     = 100
	maxEntityBytes = 1024
)

// parser walks one document. Like Hadoop's, it knows elements by their local names and passes
// over those that it does not know, such as a vendor's additions.
type parser struct {
	*loader
	file    string
	text    []byte
	decoder *xml.Decoder
	depth   int
	key     string // of the property being read, for errors
}

func (l *loader) parse(file string, data []byte) error {
	text, err := plainText(data)
	if err != nil {
		return fmt.Errorf("%s:1: %w", file, err)
	}
	p := parser{loader: l, file: file, text: text, decoder: xml.NewDecoder(bytes.NewReader(text))}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<?xml ")) { // plainText drops one that is whole
		return p.errorf(`malformed XML: the declaration is not closed; write <?xml version="1.0"?>`)
	}
	return p.document()
}

func (p *parser) here() place {
	line, _ := p.decoder.InputPos()
	return place{p.file, line}
}

func (p *parser) errorf(format string, args ...any) error {
	text := fmt.Sprintf(format, args...)
	if p.key != "" {
		text = p.key + ": " + text
	}
	return fmt.Errorf("%s: %s", p.here(), text)
}

func (p *parser) document() error {
	for rooted := false; ; {
		token, err := p.decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && rooted:
			return nil
		case errors.Is(err, io.EOF):
			return p.errorf("the file has no <%s> element; add one, or remove the file", p.rootName)
		case err != nil:
			return p.malformed(err, "")
		}
		switch t := token.(type) {
		case xml.Directive:
			err = p.declareEntities(t)
		case xml.CharData:
			if stray := trim(string(t)); stray != "" {
				err = p.errorf("the text %.40q is outside <%s>; remove it", stray, p.rootName)
			}
		case xml.StartElement:
			err = p.root(t, rooted)
			rooted = true
		}
		if err != nil {
			return err
		}
	}
}

func (p *parser) root(start xml.StartElement, second bool) error {
	switch name := start.Name.Local; {
	case second:
		return p.errorf("<%s> follows the end of the document; move it inside the first <%s>", name, p.rootName)
	case p.within == nil && name != "configuration" && name != "property":
		return p.errorf("the document is a <%s>; a Hadoop configuration file holds one <configuration>", name)
	}
	return p.element(start)
}

func (p *parser) element(start xml.StartElement) error {
	if p.within != nil {
		return p.branch(start)
	}
	switch start.Name.Local {
	case "property":
		return p.property(start)
	case "include":
		return p.includeElement(start)
	case "name":
		at := p.here()
		name, err := p.content(start)
		p.config.warn(at, "%s is ignored; put its <name> and <value> inside a <property>", trim(name))
		return err
	}
	return p.children(start, p.element, io.Discard)
}

// children reads to the end of parent. It hands each element to child, which must read to that
// one's end, and writes the text between them to text.
func (p *parser) children(parent xml.StartElement, child func(xml.StartElement) error, text io.Writer) error {
	if p.depth++; p.depth > maxNesting {
		return p.errorf("elements are nested more than %d deep; look for tags that are not closed", maxNesting)
	}
	for {
		token, err := p.decoder.Token()
		if err != nil {
			return p.malformed(err, parent.Name.Local)
		}
		switch t := token.(type) {
		case xml.StartElement:
			err = child(t)
		case xml.CharData:
			_, err = text.Write(t)
		case xml.EndElement:
			p.depth--
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// content returns all the text inside an element.
func (p *parser) content(start xml.StartElement) (string, error) {
	var text strings.Builder
	var collect func(xml.StartElement) error
	collect = func(e xml.StartElement) error { return p.children(e, collect, &text) }
	err := collect(start)
	return text.String(), err
}

func (p *parser) property(start xml.StartElement) error {
	p.key = trim(attribute(start, "name"))
	e := entry{value: attribute(start, "value"), final: attribute(start, "final") == "true", at: p.here()}
	err := p.children(start, func(field xml.StartElement) error { return p.field(field, &e) }, io.Discard)
	if err != nil {
		return err
	}
	e.set = e.value != ""
	switch {
	case p.key != "":
		p.config.add(p.key, e)
	case e.set:
		p.config.warn(e.at, "a property without a <name> is ignored")
	}
	p.key = ""
	return nil
}

// field reads one element of a property. The place of a property is that of its value.
func (p *parser) field(start xml.StartElement, e *entry) error {
	at := p.here()
	switch start.Name.Local {
	case "name", "value", "final":
	case "property":
		if p.key != "" {
			p.config.warn(e.at, "%s is ignored, because another <property> begins inside it; close it first", p.key)
		}
		*e = entry{}
		return p.property(start)
	default: // Hadoop heeds a <value> however deep it lies
		return p.children(start, func(inner xml.StartElement) error { return p.field(inner, e) }, io.Discard)
	}
	text, err := p.content(start)
	switch start.Name.Local {
	case "name":
		if p.key != "" && p.key != trim(text) {
			p.config.warn(at, "%s is ignored, because its <property> has a second <name>; give each its own", p.key)
		}
		if err == nil {
			p.key = trim(text)
		}
	case "value":
		if text != "" {
			e.value, e.at = text, at
		}
	case "final":
		e.final = text == "true"
	}
	return err
}

func (p *parser) includeElement(start xml.StartElement) error {
	at, href := p.here(), attribute(start, "href")
	found, err := p.include(at, href)
	if err != nil {
		return err
	}
	if found {
		_, err = p.content(start) // passes over any fallback
		return err
	}
	hasFallback := false
	err = p.children(start, func(child xml.StartElement) error {
		hasFallback = hasFallback || child.Name.Local == "fallback"
		return p.element(child)
	}, io.Discard)
	if err == nil && !hasFallback {
		return fmt.Errorf("%s: the included file %s does not exist; create it, or put <xi:fallback/> inside the include", at, href)
	}
	return err
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// textEntity matches the declaration of an entity that is plain text, with no markup and no
// further entities.
var textEntity = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+(?:"([^"<&]*)"|'([^'<&]*)')\s*>`)

func (p *parser) declareEntities(doctype xml.Directive) error {
	p.decoder.Entity = map[string]string{}
	for _, match := range textEntity.FindAllStringSubmatch(string(doctype), -1) {
		name, text := match[1], match[2]+match[3]
		if len(text) > maxEntityBytes || len(text)*bytes.Count(p.text, []byte("&")) > maxFileBytes {
			return p.errorf("the entity %s expands to too much text; make it a property and refer to it as ${%[1]s}", name)
		}
		p.decoder.Entity[name] = text
	}
	return nil
}

// malformed adds a remedy to the XML decoder's complaint.
func (p *parser) malformed(err error, inside string) error {
	complaint := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		complaint = syntax.Msg
	}
	remedy := "correct the XML here"
	switch has := func(s string) bool { return strings.Contains(complaint, s) }; {
	case has("EOF") && inside != "":
		return p.errorf("the file ends inside <%s>; add </%[1]s>, or close the comment that hides it", inside)
	case has("entity"):
		remedy = "write & as &amp;, and use <xi:include> to take in another file"
	case has("UTF-8"):
		remedy = "save the file as UTF-8, or name its encoding in the <?xml ...?> line"
	case has("closed by"), has("unexpected end element"):
		remedy = "make the opening and closing tags match"
	case has(`"--"`):
		remedy = "remove the double hyphen, or the comment inside this comment"
	case has("element name"), has("XML name"):
		remedy = "complete the tag, or write < as &lt;"
	}
	return p.errorf("malformed XML: %s; %s", complaint, remedy)
}
