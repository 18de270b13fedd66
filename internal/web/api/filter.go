package api

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/view"
)

var (
	appsParameters = []string{"state", "states", "finalStatus", "user", "queue", "name", "applicationTypes", "applicationTags",
		"startedTimeBegin", "startedTimeEnd", "finishedTimeBegin", "finishedTimeEnd", "limit", "deSelects"}

	appStates     = []string{"NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"}
	finalStatuses = []string{"UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"}
	deselectable  = []string{"resourceRequests", "timeouts", "appNodeLabelExpression", "amNodeLabelExpression", "resourceInfo"}
)

// appFilter reads the parameters of /apps. An empty one is as good as absent, which Hue relies on.
func appFilter(query url.Values, v *view.View) (view.AppFilter, error) {
	f := view.AppFilter{Name: query.Get("name"), Types: list(query, "applicationTypes"), Tags: list(query, "applicationTags")}
	if user := query.Get("user"); user != "" {
		f.Users = []string{user}
	}
	var errs [6]error
	f.States, errs[0] = oneOf("application-state", append(list(query, "state"), list(query, "states")...), appStates)
	f.Finals, errs[1] = oneOf("finalStatus", list(query, "finalStatus"), finalStatuses)
	f.Queues, errs[2] = queuesUnder(query.Get("queue"), v)
	f.Submitted, errs[3] = span(query, "startedTime")
	f.Ended, errs[4] = span(query, "finishedTime")
	f.Limit, errs[5] = number(query, "limit", 1, 0)
	return f, cmp.Or(errs[:]...)
}

// list reads a parameter that may be repeated, and whose values may be joined by commas.
func list(query url.Values, name string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(query[name], ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// choices respells items as known does, or returns the first that is not known in any case.
func choices(items, known []string) (chosen []string, unknown string) {
	for _, item := range items {
		at := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, item) })
		if at < 0 {
			return nil, item
		}
		if !slices.Contains(chosen, known[at]) {
			chosen = append(chosen, known[at])
		}
	}
	return chosen, ""
}

func oneOf(what string, items, known []string) ([]string, error) {
	chosen, unknown := choices(items, known)
	if unknown != "" {
		return nil, badRequest("Invalid %s %.80s specified. It should be one of [%s]", what, unknown, strings.Join(known, ", "))
	}
	return chosen, nil
}

func queuesUnder(name string, v *view.View) ([]string, error) {
	if name == "" {
		return nil, nil
	}
	queue := v.Queue(name)
	if queue == nil {
		return nil, badRequest("Unknown queue: %.200s. Give a full path, or a short name that only one queue has.", name)
	}
	var paths []string
	queue.Walk(func(q *model.QueueStatus) { paths = append(paths, q.Path) })
	return paths, nil
}

func span(query url.Values, name string) (view.Span, error) {
	from, fromErr := number(query, name+"Begin", 0, 0)
	to, toErr := number(query, name+"End", 0, math.MaxInt64)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return view.Span{}, err
	}
	if to < from {
		return view.Span{}, badRequest("%sEnd must not be before %sBegin", name, name)
	}
	// To a Span, zero would mean no end. Nothing happened in the first millisecond of 1970.
	return view.Span{From: model.Time(from), To: model.Time(max(to, 1))}, nil
}

func number(query url.Values, name string, least, absent int64) (int64, error) {
	text := query.Get(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least {
		return 0, badRequest("%s is %.80q; it must be a whole number, %d or more", name, text, least)
	}
	return n, nil
}
