package view

import (
	"slices"
	"strings"

	"bobbin/internal/model"
)

// AppFilter chooses applications, for RPC and REST alike. A field left at zero admits all.
type AppFilter struct {
	States      []string // by YARN's names, some of which no application here ever has
	Finals      []string
	Users       []string
	Queues      []string // full paths or short names
	Types, Tags []string // in any case; one tag in common is enough
	Name, Owner string
	Submitted   Span
	Ended       Span
	Only        func(*model.AppStatus) bool
	Limit       int64
}

// Span is a stretch of time that includes both ends. Without To it has no end.
type Span struct{ From, To model.Time }

func (s Span) holds(t model.Time) bool { return t >= s.From && (s.To == 0 || t <= s.To) }

func (f *AppFilter) admits(app *model.AppStatus) bool {
	shortQueue := app.Queue[strings.LastIndexByte(app.Queue, '.')+1:]
	return anyOf(f.States, strings.EqualFold, app.State.String()) &&
		anyOf(f.Finals, strings.EqualFold, app.Final.String()) &&
		anyOf(f.Users, same, app.User) &&
		anyOf(f.Queues, same, app.Queue, shortQueue) &&
		anyOf(f.Types, strings.EqualFold, app.Type) &&
		anyOf(f.Tags, strings.EqualFold, app.Tags...) &&
		(f.Name == "" || f.Name == app.Name) && (f.Owner == "" || f.Owner == app.User) &&
		f.Submitted.holds(app.Submitted) && f.Ended.holds(app.Ended) && (f.Only == nil || f.Only(app))
}

func anyOf(wanted []string, equal func(a, b string) bool, values ...string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(w string) bool {
		return slices.ContainsFunc(values, func(v string) bool { return equal(w, v) })
	})
}

func same(a, b string) bool { return a == b }
