package model

import (
	"slices"
	"strings"
	"testing"
)

func TestParseLabels(t *testing.T) {
	for expression, want := range map[string][]string{
		"":                    {""},
		"gpu":                 {"gpu"},
		"||spot||od":          {"", "spot", "od"},
		"|spot|od":            {"", "spot", "od"},
		"spot | spot |":       {"spot", ""},
		"<DEFAULT_PARTITION>": {""},
		"a&&b":                nil,
		"-a":                  nil,
		"a|b|c|d|e|f|g|h|i":   nil,
	} {
		if got, err := ParseLabels(expression); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: got %q, %v; want %q", expression, got, err, want)
		}
	}
}

func FuzzParseLabels(f *testing.F) {
	f.Add("||spot||od")
	f.Fuzz(func(t *testing.T, expression string) {
		labels, err := ParseLabels(expression)
		if err != nil {
			return
		}
		again, err := ParseLabels(strings.Join(labels, " | "))
		if err != nil || !slices.Equal(again, labels) || len(labels) > MaxLabelChoices {
			t.Fatalf("%q became %q, and then %q, %v", expression, labels, again, err)
		}
	})
}
