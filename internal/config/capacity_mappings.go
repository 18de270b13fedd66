package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/queues"
)

const (
	overrideKey = capacityPrefix + "queue-mappings-override.enable"
	enginesKey  = "yarn.scheduler.queue-placement-rules"

	maxMappings     = 20000
	maxMappingBytes = 8 << 20
)

func (r *queueReader) readPlacement() {
	const formatKey = capacityPrefix + "mapping-rule-format"
	r.cluster.Placement = model.Placement{KeepNamed: !r.c.Bool(overrideKey, false)}
	for _, engine := range r.c.Strings(enginesKey) {
		if engine != "user-group" && engine != "app-name" {
			r.warn(enginesKey, "%.200s is not honoured; express what it does as mapping rules", engine)
		}
	}
	switch format := r.c.String(formatKey, ""); strings.ToLower(format) {
	case "", "legacy":
		r.readLegacyMappings(capacityPrefix+"queue-mappings", parseMapping)
		r.readLegacyMappings(enginesKey+".app-name", parseAppMapping)
	case "json":
		r.readJSONMappings(formatKey)
	default:
		r.c.Problem(formatKey, "%.100q is not a format; write legacy or json", format)
	}
}

func (r *queueReader) readLegacyMappings(key string, parse func(fields []string) (model.Rule, error)) {
	var rules []model.Rule
	for _, text := range r.c.Strings(key) {
		fields := strings.Split(text, ":")
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		rule, err := parse(fields)
		if err != nil {
			r.c.Problem(key, "%.100q is not a mapping; write %v, with commas between mappings", text, err)
			return
		}
		rule.Create, rule.CreateParent, rule.Otherwise = true, true, model.OrDefault
		rule.Source = fmt.Sprintf("the mapping %s of %s", text, key)
		rules = append(rules, rule)
	}
	r.addRules(key, rules)
}

func parseMapping(fields []string) (model.Rule, error) {
	if len(fields) == 3 && !slices.Contains(fields, "") {
		switch kind, name, queue := strings.ToLower(fields[0]), fields[1], fields[2]; {
		case kind == "u" && (name == model.VarUser || name == "*"):
			return model.Rule{Queue: queue}, nil
		case kind == "u":
			return model.Rule{Match: model.MatchUser, Name: name, Queue: queue}, nil
		case kind == "g":
			return model.Rule{Match: model.MatchGroup, Name: name, Queue: queue}, nil
		}
	}
	return model.Rule{}, errors.New("u:USER:QUEUE or g:GROUP:QUEUE")
}

func parseAppMapping(fields []string) (model.Rule, error) {
	switch {
	case len(fields) != 2 || slices.Contains(fields, ""):
		return model.Rule{}, errors.New("APPLICATION:QUEUE")
	case fields[0] == model.VarApplication:
		return model.Rule{Queue: fields[1]}, nil
	}
	return model.Rule{Match: model.MatchApplication, Name: fields[0], Queue: fields[1]}, nil
}

func (r *queueReader) readJSONMappings(formatKey string) {
	key := capacityPrefix + "mapping-rule-json"
	text := r.c.String(key, "")
	if text == "" {
		key += "-file"
		path := r.c.Resolved(key, "")
		if path == "" {
			r.warn(formatKey, "there are no rules; set mapping-rule-json or mapping-rule-json-file")
			return
		}
		var err error
		if text, err = conf.ReadText(path, maxMappingBytes); err != nil {
			r.c.Problem(key, "%v; name a file of rules that the ResourceManager can read", err)
			return
		}
	}
	rules, err := parseJSONMappings(text)
	if err != nil {
		r.c.Problem(key, "%v", err)
	}
	for i := range rules {
		rules[i].Source = fmt.Sprintf("rule %d of %s", i+1, key)
		if rules[i].Queue == model.VarSpecified && r.cluster.Placement.KeepNamed {
			r.warn(key, "the policy specified never applies, because an application that names a queue skips the rules; set %s to true", overrideKey)
		}
	}
	r.addRules(key, rules)
}

// jsonMapping is a rule as stock's schema has it.
type jsonMapping struct {
	Type, Matches, Policy, ParentQueue, FallbackResult, Value, CustomPlacement string
	Create                                                                     *bool
}

func parseJSONMappings(text string) ([]model.Rule, error) {
	var file struct{ Rules []jsonMapping }
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&file)
	if err == nil && !errors.Is(decoder.Decode(new(any)), io.EOF) {
		err = errors.New("text follows the closing brace")
	}
	if err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), err)
		}
		return nil, fmt.Errorf(`the JSON cannot be read: %w; write {"rules": [{"type": "user", "matches": "*", "policy": "user"}]}`, err)
	}
	rules := make([]model.Rule, len(file.Rules))
	for i, mapping := range file.Rules {
		if rules[i], err = mapping.compile(); err != nil {
			return nil, fmt.Errorf("in rule %d, %w", i+1, err)
		}
	}
	return rules, nil
}

// choose looks a field's value up, ignoring case.
func choose[T any](field, value string, choices map[string]T) (chosen T, err error) {
	names := slices.Sorted(maps.Keys(choices))
	for _, name := range names {
		if strings.EqualFold(name, value) {
			return choices[name], nil
		}
	}
	return chosen, fmt.Errorf("%s is %.100q; write one of %s", field, value, strings.Join(names, ", "))
}

func (m jsonMapping) compile() (model.Rule, error) {
	parent := ""
	if m.ParentQueue != "" {
		parent = m.ParentQueue + "."
	}
	rule, badPolicy := choose("policy", m.Policy, map[string]model.Rule{
		"specified":          {Queue: model.VarSpecified},
		"defaultQueue":       {Queue: model.VarDefault},
		"user":               {Queue: parent + model.VarUser},
		"applicationName":    {Queue: parent + model.VarApplication},
		"primaryGroup":       {Queue: parent + model.VarPrimaryGroup},
		"secondaryGroup":     {Queue: parent + model.VarSecondaryGroup},
		"primaryGroupUser":   {Queue: parent + model.VarPrimaryGroup + "." + model.VarUser},
		"secondaryGroupUser": {Queue: parent + model.VarSecondaryGroup + "." + model.VarUser},
		"custom":             {Queue: m.CustomPlacement},
		"setDefaultQueue":    {Queue: m.Value, Do: model.SetDefault},
		"reject":             {Do: model.Reject},
	})
	match, badType := choose("type", m.Type, map[string]model.Match{"user": model.MatchUser, "group": model.MatchGroup, "application": model.MatchApplication})
	otherwise, badFallback := choose("fallbackResult", cmp.Or(m.FallbackResult, "skip"),
		map[string]model.Fallback{"skip": model.OrSkip, "reject": model.OrReject, "placeDefault": model.OrDefault})
	switch err := cmp.Or(badType, badPolicy, badFallback); {
	case err != nil:
		return rule, err
	case m.Matches == "" || m.Matches == "*" && match == model.MatchGroup:
		return rule, fmt.Errorf(`matches is %q; write a name, or * with the type user to match everyone`, m.Matches)
	case rule.Queue == "" && rule.Do != model.Reject:
		return rule, errors.New("no queue is named; give customPlacement with the policy custom, and value with setDefaultQueue")
	case m.Matches != "*":
		rule.Match, rule.Name = match, m.Matches
	}
	rule.Create = m.Create == nil || *m.Create
	rule.CreateParent, rule.Otherwise = rule.Create, otherwise
	return rule, nil
}

// addRules refuses, as stock does, a rule that can never lead to a leaf.
func (r *queueReader) addRules(key string, rules []model.Rule) {
	if len(rules) > maxMappings {
		r.c.Problem(key, "there may be %d mappings at most; replace some with one that uses %s or a group", maxMappings, model.VarUser)
	}
	if len(rules) == 0 || r.c.Err() != nil {
		return
	}
	tree := queues.NewTree(r.cluster)
	for i, rule := range rules {
		if rule.Do != model.Place {
			continue
		}
		if cause := deadEnd(tree, rule.Queue); cause != "" {
			r.c.Problem(key, "mapping %d leads to %.100s, but %s; correct the mapping, or declare the queue", i+1, rule.Queue, cause)
		}
	}
	r.cluster.Placement.Rules = append(r.cluster.Placement.Rules, rules...)
}

// deadEnd says why no application could be placed in target, or returns "".
func deadEnd(tree *queues.Tree, target string) string {
	variables := []string{model.VarUser, model.VarPrimaryGroup, model.VarSecondaryGroup, model.VarApplication, model.VarSpecified, model.VarDefault}
	parts := strings.Split(target, ".")
	for _, part := range parts {
		if strings.HasPrefix(part, "%") && !slices.Contains(variables, part) {
			return fmt.Sprintf("%.100s is not one of %s", part, strings.Join(variables, ", "))
		}
	}
	fixed := slices.IndexFunc(parts, func(part string) bool { return slices.Contains(variables, part) })
	if fixed < 0 {
		if !reachable(tree, target) {
			return "that is not the path or unique name of a leaf that exists or may be created"
		}
		return ""
	}
	if parent := strings.Join(parts[:fixed], "."); fixed > 0 && !holdsQueues(tree, parent) && !reachable(tree, target) {
		return parent + " is not the path or unique name of a parent that exists or may be created"
	}
	return ""
}

func reachable(tree *queues.Tree, path string) bool {
	q, err := tree.Ensure(path)
	tree.Prune(q)
	return err == nil
}

// holdsQueues allows for a path that begins with a short name.
func holdsQueues(tree *queues.Tree, name string) bool {
	first, _, _ := strings.Cut(name, ".")
	q := tree.Find(first)
	if q != nil {
		q = tree.Find(q.Path + name[len(first):])
	}
	return q != nil && !q.Leaf()
}
