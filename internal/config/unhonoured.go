package config

import (
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/hadoop/conf"
)

// nodeKeys begin the settings that are the nodes' to report.
var nodeKeys = []string{nmPrefix, "yarn.log-aggregation", "yarn.log."}

// othersKeys begin the settings that speak to clients, or to daemons that bobbin does not replace.
var othersKeys = []string{
	"yarn.app.mapreduce.", "yarn.application.classpath", "yarn.client.", "yarn.router.", rmPrefix + "connect.",
}

func hasPrefix(key string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// unhonoured gives a line to each likely misspelling, and describes the other keys.
func unhonoured(c *conf.Config, keys []string) []string {
	warnings := slices.Concat(c.Warnings(), unenforced(c))
	honoured := honouredKeys(c)
	var rest []string
	for _, key := range keys {
		if meant := nearMiss(key, honoured); meant != "" {
			warnings = append(warnings, misspelt(c, key, meant))
		} else {
			rest = append(rest, key)
		}
	}
	return append(warnings, describeLosses(c, rest)...)
}

// describeLosses gives a line to each thing that the site loses with the keys, then to each reason why
// it loses nothing, and then to all the other keys of each file.
func describeLosses(c *conf.Config, keys []string) (warnings []string) {
	if len(keys) == 0 {
		return nil
	}
	values := c.Map()
	var losses, idle, rest groups
	for _, key := range keys {
		switch loss := lossOf(key, values); {
		case strings.HasPrefix(loss, noEffect):
			idle.add(loss, key)
		case loss != "":
			losses.add(loss, key)
		default:
			rest.add(fileOf(c, key), key)
		}
	}
	for _, g := range []groups{losses, idle} {
		for _, loss := range g.names {
			warnings = append(warnings, fmt.Sprintf("%s: %s. Not honoured: %s", c.Where(g.members[loss][0]), loss, strings.Join(g.members[loss], ", ")))
		}
	}
	return append(warnings, rest.notHonoured()...)
}

// unenforced names the safeguards outside yarn.* that a site has switched on and does not get.
func unenforced(c *conf.Config) []string {
	var warnings []string
	for _, s := range []struct{ key, off, effect string }{
		{"hadoop.security.authorization", "false", "anyone who can connect may call every protocol"},
		{"hadoop.http.authentication.type", "simple", "web pages and the REST API ask for no login"},
	} {
		if !strings.EqualFold(c.String(s.key, s.off), s.off) {
			warnings = append(warnings, fmt.Sprintf("%s: %s is not honoured: %s", c.Where(s.key), s.key, s.effect))
		}
	}
	return warnings
}

func misspelt(c *conf.Config, key, meant string) string {
	return fmt.Sprintf("%s: %s is not honoured; did you mean %s?", c.Where(key), key, meant)
}

func fileOf(c *conf.Config, key string) string {
	where := c.Where(key)
	if colon := strings.LastIndexByte(where, ':'); colon >= 0 {
		return where[:colon]
	}
	return where
}

// groups collects members under names, both in the order of arrival.
type groups struct {
	names   []string
	members map[string][]string
}

func (g *groups) add(name, member string) {
	if g.members == nil {
		g.members = map[string][]string{}
	}
	if g.members[name] == nil {
		g.names = append(g.names, name)
	}
	g.members[name] = append(g.members[name], member)
}

// notHonoured reports keys that are grouped by file.
func (g *groups) notHonoured() []string {
	lines := make([]string, len(g.names))
	for i, file := range g.names {
		lines[i] = fmt.Sprintf("%s: not honoured: %s", file, strings.Join(g.members[file], ", "))
	}
	return lines
}

// honouredKeys leaves out the keys of single queues, which are too many to compare with.
func honouredKeys(c *conf.Config) []string {
	return slices.DeleteFunc(c.Asked(), func(key string) bool { return strings.HasPrefix(key, capacityPrefix+"root.") })
}

// lookAlikes are keys of YARN's own that lie within a slip of the finger of an honoured one.
var lookAlikes = []string{
	"yarn.nodemanager.vmem-check-enabled",
}

// nearMiss returns the candidate that key is most likely a misspelling of, or "".
func nearMiss(key string, candidates []string) string {
	if slices.Contains(lookAlikes, key) {
		return ""
	}
	const tooFar = 3
	best, least, folded := "", tooFar, fold(key)
	for _, candidate := range candidates {
		if gap := len(key) - len(candidate); gap >= tooFar || gap <= -tooFar {
			continue
		}
		if d := editDistance(folded, fold(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

var separators = strings.NewReplacer("_", ".", "-", ".")

// fold hides the differences that people do not see: case, and which separator was used.
func fold(key string) string { return separators.Replace(strings.ToLower(key)) }

// editDistance counts the insertions, deletions and replacements that turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
