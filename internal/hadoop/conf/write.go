package conf

import (
	"encoding/xml"
	"io"
)

// WriteXML writes the properties, sorted and with their variables unexpanded, as a file that
// Hadoop can read.
func (c *Config) WriteXML(w io.Writer) error {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
		Final bool   `xml:"final,omitempty"`
	}
	var document struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	for _, key := range c.Keys("") {
		e := c.entry(key)
		document.Properties = append(document.Properties, property{key, e.value, e.final})
	}
	body, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(body)+"\n")
	return err
}
