package config

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"time"
	"unicode"

	"bobbin/internal/hadoop/conf"
)

const groupsTimeout = 10 * time.Second

// Groups says which groups a user is in. With a nil one, nobody is in any.
type Groups struct {
	fixed          map[string][]string
	keep, keepNone time.Duration
	known          *lookups[[]string]
}

func userGroups(c *conf.Config) *Groups {
	const fixedKey, classKey = "hadoop.user.group.static.mapping.overrides", "hadoop.security.group.mapping"
	g := &Groups{
		fixed:    map[string][]string{},
		keep:     min(c.Duration("hadoop.security.groups.cache.secs", 5*time.Minute, time.Second), forever),
		keepNone: min(c.Duration("hadoop.security.groups.negative-cache.secs", 30*time.Second, time.Second), forever),
		known:    newLookups[[]string](groupsTimeout),
	}
	for entry := range strings.SplitSeq(c.String(fixedKey, "dr.who=;"), ";") {
		user, list, _ := strings.Cut(entry, "=")
		if user = strings.TrimSpace(user); strings.Contains(list, "=") || (user == "" && list != "") {
			c.Problem(fixedKey, "%.100q is not a user's groups; write entries such as alice=etl,staff with semicolons between", entry)
		}
		g.fixed[user] = splitList(list, ",")
	}
	if class := c.String(classKey, ""); class != "" && !strings.Contains(class, "UnixGroups") {
		c.Warn(classKey, "%s is not honoured, so ACLs and placement see only the groups that the id command gives; "+
			"let the machine know the others, as with SSSD, or list them in %s", class, fixedKey)
	}
	return g
}

// splitList returns the items of a list, trimmed, without the empty ones.
func splitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Of returns a user's groups, the primary one first. It may run id, so it can take groupsTimeout. The caller
// must not change the result.
func (g *Groups) Of(ctx context.Context, user string) []string {
	if g == nil {
		return nil
	}
	if fixed, listed := g.fixed[user]; listed {
		return fixed
	}
	// id would take a number for a UID, and give the groups of somebody else.
	if !strings.ContainsFunc(user, unicode.IsLetter) || strings.ContainsFunc(user, unicode.IsControl) {
		return nil
	}
	return g.known.get(ctx, user, func(ctx context.Context) ([]string, time.Duration) {
		if groups := askID(ctx, user); len(groups) > 0 {
			return groups, g.keep
		}
		return nil, g.keepNone
	})
}

// askID heeds what id prints whatever its status, which is also 1 when only some group lacks a name.
func askID(ctx context.Context, user string) []string {
	// Only GNU's id has -z, which keeps a name such as "domain users" whole.
	if printed, _ := output(ctx, "id", "-Gnz", "--", user); strings.Contains(printed, "\x00") {
		return slices.Clip(splitList(printed, "\x00"))
	}
	printed, err := output(ctx, "id", "-Gn", "--", user)
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		slog.Warn("a user's groups could not be looked up", "user", user, "error", err)
	}
	return splitList(printed, " ")
}
