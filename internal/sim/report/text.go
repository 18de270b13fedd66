package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// WriteTable writes the report for a terminal.
func (r *Report) WriteTable(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s on %s\n", printable(r.Workload), r.cluster())
	r.overall().write(&b)
	for _, t := range r.details() {
		fmt.Fprintf(&b, "\n%s:", t.Title)
		t.write(&b)
	}
	if notes := r.notes(); len(notes) > 0 {
		b.WriteString("\nNotes:\n")
		for _, note := range notes {
			fmt.Fprintf(&b, "  %s\n", printable(note))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (t table) write(b *strings.Builder) {
	rows := slices.Concat([][]string{t.Head}, t.Rows)
	widths := make([]int, len(t.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(printable(cell)))
		}
	}
	b.WriteByte('\n')
	for _, row := range rows {
		var line string
		for i, cell := range row {
			width := widths[i]
			if i < t.Texts {
				width = -width
			}
			line += fmt.Sprintf("  %*s", width, printable(cell))
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// printable keeps a name from a trace from breaking a line, filling the screen, or commanding the terminal.
func printable(text string) string {
	return fmt.Sprintf("%.500s", strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text))
}
