package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/sim"
)

// fields is a JSON object or a row of a table, with its names in lower case. Its readers return zero
// after a problem, and the first problem of the whole record is kept.
type fields struct {
	values map[string]any
	where  string // which part of the record this is, as a prefix for messages
	err    *error
}

func (f *fields) ok() bool { return *f.err == nil }

func (f *fields) fail(format string, args ...any) {
	if f.ok() {
		*f.err = errors.New(f.where + fmt.Sprintf(format, args...))
	}
}

func (f *fields) has(name string) bool { return f.values[name] != nil }

func (f *fields) text(name string) string {
	switch value := f.values[name].(type) {
	case nil:
	case string:
		return strings.TrimSpace(value)
	case json.Number:
		return value.String()
	default:
		f.fail("%s must be a single value", name)
	}
	return ""
}

var (
	plainNumber = regexp.MustCompile(`^[+-]?\d+(\.\d*)?([eE][+-]?\d+)?$`)
	// grouped could be thousands as well as thousandths.
	grouped = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`)
)

// number reads a whole number that must be there. Spreadsheets' 12.0 and 1.2E+3 are whole.
func (f *fields) number(name string, least, most int64) int64 {
	text := f.text(name)
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		f.fail("%s is missing", name)
	case !plainNumber.MatchString(text) || grouped.MatchString(text) || err == nil && value != math.Trunc(value):
		f.fail("%s is %.40q; write a whole number, without separators or units", name, text)
	case value < float64(least) || value > float64(most):
		f.fail("%s is %.40s; write %d to %d", name, text, least, most)
	default:
		return int64(value)
	}
	return 0
}

func (f *fields) numberOr(name string, otherwise, least, most int64) int64 {
	if f.text(name) == "" {
		return otherwise
	}
	return f.number(name, least, most)
}

func (f *fields) time(name string, unit time.Duration) time.Duration {
	return time.Duration(f.number(name, 0, int64(sim.MaxTime/unit))) * unit
}

// between reads the time from one field to another.
func (f *fields) between(start, end string, unit time.Duration) time.Duration {
	d := f.time(end, unit) - f.time(start, unit)
	if d < 0 {
		f.fail("%s is before %s", end, start)
	}
	return d
}

// object returns a value that must be an object.
func (f *fields) object(value any, where string) *fields {
	inner := &fields{values: map[string]any{}, where: f.where + where, err: f.err}
	given, ok := value.(map[string]any)
	if !ok {
		inner.fail("this must be an object, in { }")
	}
	var twice []string
	for name, value := range given {
		name = strings.ToLower(strings.TrimSpace(name))
		if _, seen := inner.values[name]; seen {
			twice = append(twice, name)
		}
		inner.values[name] = value
	}
	if len(twice) > 0 {
		inner.fail("%.40q is given twice, spelt differently; keep one", slices.Min(twice))
	}
	return inner
}

// each visits the objects of a list, which may be absent.
func (f *fields) each(name string, visit func(*fields)) {
	list, ok := f.values[name].([]any)
	if !ok && f.has(name) {
		f.fail("%s must be a list, in [ ]", name)
	}
	for i := 0; i < len(list) && f.ok(); i++ {
		visit(f.object(list[i], fmt.Sprintf("entry %d of %s: ", i+1, name)))
	}
}

// others returns the names that are not among those known.
func (f *fields) others(known ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.values)), func(name string) bool { return slices.Contains(known, name) })
}

// eachObject visits JSON objects that follow one another, as Hadoop writes them, or are in one list.
func eachObject(text string, visit func(*fields)) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	listed := strings.HasPrefix(strings.TrimLeft(text, " \t\n"), "[")
	if listed {
		_, _ = decoder.Token() // the bracket that was just seen
	}
	for decoder.More() {
		rest := strings.TrimLeft(text[decoder.InputOffset():], " \t\n,")
		var value any
		err := decoder.Decode(&value)
		if err != nil {
			return syntaxError(text, rest, err)
		}
		if o := (&fields{err: &err}).object(value, ""); o.ok() {
			visit(o)
		}
		if err != nil {
			return lineError{lineAt(text, len(text)-len(rest)), err}
		}
	}
	rest := strings.TrimSpace(text[decoder.InputOffset():])
	switch {
	case listed && rest == "":
		return syntaxError(text, rest, io.ErrUnexpectedEOF)
	case listed && rest != "]" || !listed && rest != "":
		return lineError{lineAt(text, strings.LastIndex(text, rest)), fmt.Errorf("this is not JSON: %.20q follows the last object", rest)}
	}
	return nil
}

// syntaxError finds the line of an error in the value with which rest starts.
func syntaxError(text, rest string, err error) error {
	at := len(text) - len(rest)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return lineError{lineAt(text, at), errors.New("the file ends before what starts here is closed; it may have been cut short")}
	}
	// A decoder's offsets leave out what it has read as tokens, so the value is read again alone.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.NewDecoder(strings.NewReader(rest)).Decode(new(any))); ok {
		at += int(syntax.Offset) - 1
	}
	return lineError{lineAt(text, at), fmt.Errorf("this is not JSON: %w", err)}
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n")
}
