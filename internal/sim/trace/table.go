package trace

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// headLines is how far down a header, or SWIM's first job, is looked for.
const headLines = 20

// layout is how a table is read.
type layout struct {
	separator rune
	columns   []string
	headed    bool
	read      func(*Trace, *fields)
}

func (t *Trace) readTable(text string) error {
	rest, line := text, 1
	for looked := 0; rest != "" && looked < headLines; line++ {
		first, after, _ := strings.Cut(rest, "\n")
		l, found, err := recognise(first)
		switch {
		case err != nil:
			return lineError{line, err}
		case found && l.headed:
			return t.readRows(l, after, line+1)
		case found:
			return t.readRows(l, rest, line)
		case strings.TrimSpace(first) != "" && !strings.HasPrefix(first, "#"):
			looked++
		}
		rest = after
	}
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("it is empty; %s", formats)
	}
	return lineError{1, fmt.Errorf("it is not JSON, and has neither a header with cpu_milli nor SWIM's six columns; %s", formats)}
}

func recognise(line string) (l layout, found bool, err error) {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return l, false, nil
	}
	for _, l.separator = range "\t,; " {
		r := rows(line, l.separator)
		r.LazyQuotes = true
		cells, _ := r.Read()
		cells = trimmed(cells)
		for _, cell := range cells {
			l.columns = append(l.columns, columnName(cell))
		}
		switch {
		case slices.Contains(l.columns, "cpu_milli") && len(cells) > 1:
			l.headed = true
			l.read, err = alibabaReader(l.columns)
			return l, true, err
		case looksLikeSWIM(cells):
			l.columns, l.read = swimColumns, (*Trace).swimJob
			return l, true, nil
		}
		l.columns = nil
	}
	return l, false, nil
}

func columnName(cell string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return strings.ContainsRune(" _-\n", r) }), "_")
}

func rows(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.Comment, r.FieldsPerRecord, r.ReuseRecord = separator, '#', -1, true
	r.TrimLeadingSpace = separator != '\t' // which would swallow an empty cell
	return r
}

// trimmed takes off spaces, and empty cells at the end.
func trimmed(cells []string) []string {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (t *Trace) readRows(l layout, text string, firstLine int) error {
	r := rows(text, l.separator)
	var problem error
	row := &fields{values: map[string]any{}, err: &problem}
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return lineError{firstLine + parse.StartLine - 1, parse.Err}
		}
		line, _ := r.FieldPos(0)
		if cells = trimmed(cells); len(cells) > len(l.columns) {
			row.fail("the row has %d values, and there are %d columns", len(cells), len(l.columns))
		} else if len(cells) > 0 && slices.Contains([]string{"total", "totals", "sum"}, strings.ToLower(cells[0])) {
			row.fail("this looks like a row of totals; remove it")
		} else if len(cells) > 0 {
			clear(row.values)
			for i, cell := range cells {
				row.values[l.columns[i]] = cell
			}
			l.read(t, row)
		}
		if problem != nil {
			return lineError{firstLine + line - 1, problem}
		}
	}
}
