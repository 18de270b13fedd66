package api

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"math"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"bobbin/internal/res"
)

// A document is an answer. Its name is the root element in XML, and the only key in JSON.
type document struct {
	name string
	body any
	bare bool // its JSON is the body alone; without a name, it has no XML either
}

func named(name string, body any) document { return document{name: name, body: body} }

// write does not report errors: these types always encode, so one can only mean that the client has left.
func write(w http.ResponseWriter, r *http.Request, status int, doc document) {
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if doc.name != "" && wantsOnlyXML(r.Header.Values("Accept")) {
		w.Header().Set("Content-Type", "application/xml;charset=utf-8")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, xml.Header)
		_ = xml.NewEncoder(w).EncodeElement(doc.body, xml.StartElement{Name: xml.Name{Local: doc.name}})
		return
	}
	body := doc.body
	if !doc.bare {
		body = map[string]any{doc.name: body}
	}
	w.Header().Set("Content-Type", "application/json;charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func wantsOnlyXML(accept []string) bool {
	wantsXML := false
	for item := range strings.SplitSeq(strings.Join(accept, ","), ",") {
		kind, parameters, _ := mime.ParseMediaType(item)
		if weight, err := strconv.ParseFloat(parameters["q"], 64); err == nil && weight == 0 {
			continue
		}
		switch kind {
		case "application/json", "application/*", "*/*":
			return false
		case "application/xml", "text/xml":
			wantsXML = true
		}
	}
	return wantsXML
}

// A decimal is written as Java writes a float, always with a point, since some clients take a
// number's type from its spelling. JSON has no NaN or infinity, which a peer can report: they are 0.0.
type decimal float32

func (d decimal) MarshalText() ([]byte, error) {
	f := finite(float64(d))
	text := strconv.AppendFloat(nil, f, 'f', -1, 32)
	if f == math.Trunc(f) {
		text = append(text, ".0"...)
	}
	return text, nil
}

func (d decimal) MarshalJSON() ([]byte, error) { return d.MarshalText() }

func finite(f float64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 0
	}
	return f
}

func percent(part, whole float64) decimal { return decimal(finite(100 * part / whole)) }

type resourceInfo struct {
	Memory int64 `json:"memory" xml:"memory"`
	VCores int64 `json:"vCores" xml:"vCores"`
	Types  struct {
		List []resourceType `json:"resourceInformation" xml:"resourceInformation"`
	} `json:"resourceInformations" xml:"resourceInformations"`
}

type resourceType struct {
	Maximum int64  `json:"maximumAllocation" xml:"maximumAllocation"`
	Minimum int64  `json:"minimumAllocation" xml:"minimumAllocation"`
	Name    string `json:"name" xml:"name"`
	Type    string `json:"resourceType" xml:"resourceType"`
	Units   string `json:"units" xml:"units"`
	Value   int64  `json:"value" xml:"value"`
}

func resourceOf(v res.Vector, types res.Types) *resourceInfo {
	info := &resourceInfo{Memory: v[res.Memory], VCores: v.VCores()}
	info.Types.List = []resourceType{
		{math.MaxInt64, 0, "memory-mb", "COUNTABLE", "Mi", info.Memory},
		{math.MaxInt64, 0, "vcores", "COUNTABLE", "", info.VCores},
	}
	for i, t := range types {
		info.Types.List = append(info.Types.List, resourceType{math.MaxInt64, 0, t.Name, "COUNTABLE", t.Unit, v[res.FirstCustom+i]})
	}
	return info
}
