package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

const maxFairRules = 100

var fairRuleNames = []string{"specified", "user", "primaryGroup", "secondaryGroupExistingQueue", "nestedUserQueue", "default", "reject"}

// ruleVariables holds the rules that name one part of a path, beneath root or beneath what a nested rule gives.
var ruleVariables = map[string]string{
	"user": model.VarUser, "nestedUserQueue": model.VarUser, "primaryGroup": model.VarPrimaryGroup, "secondaryGroupExistingQueue": model.VarSecondaryGroup,
}

// defaultRules are those of a file without a queuePlacementPolicy.
func defaultRules(c *conf.Config) []model.Rule {
	const createKey, userKey = fairPrefix + "allow-undeclared-pools", fairPrefix + "user-as-default-queue"
	create, byUser := c.Bool(createKey, true), c.Bool(userKey, true)
	rules := []model.Rule{{Queue: model.VarSpecified, Create: create, CreateParent: create, Source: "the queue that it named"}}
	if byUser {
		rules = append(rules, model.Rule{Queue: "root." + model.VarUser, Create: create, Source: userKey})
	}
	if !byUser || !create {
		rules = append(rules, model.Rule{Queue: "root.default", Create: true, Source: "the default queue"})
	}
	return rules
}

func (r *fairReader) readRules(policy *conf.Element) (rules []model.Rule) {
	var last *conf.Element // the first rule that places every application
	r.visit(policy, fields{"rule": func(e *conf.Element) {
		if len(rules) == maxFairRules {
			r.problem(e, "there may be %d rules at most; remove some", maxFairRules)
			return
		}
		rule, name, certain := r.readRule(e, false)
		rule.Source = fmt.Sprintf("rule %d (%s) of <queuePlacementPolicy>", len(rules)+1, name)
		rules = append(rules, rule)
		if last != nil {
			r.warn(e, "the rule at %s leaves nothing for this one; remove this rule, or give that one create=\"false\"", last.Where)
		} else if certain {
			last = e
		}
	}})
	switch {
	case len(rules) == 0:
		r.warn(policy, `it holds no rule, so the default rules hold; add <rule name="default"/>, or remove it`)
	case last == nil:
		r.warn(policy, `an application that no rule places is refused; end the policy with <rule name="reject"/> or <rule name="default"/>`)
	}
	return rules
}

// readRule also reports whether the rule leaves no application to the next.
func (r *fairReader) readRule(e *conf.Element, nested bool) (rule model.Rule, name string, certain bool) {
	attributes := r.attributes(e, "name", "create", "queue")
	name = strings.TrimSpace(attributes["name"])
	if at := slices.IndexFunc(fairRuleNames, func(known string) bool { return strings.EqualFold(known, name) }); at >= 0 {
		name = fairRuleNames[at]
	}
	rule.Create = r.truth(e, cmp.Or(attributes["create"], "true"))
	rule.CreateParent, certain = rule.Create, rule.Create
	switch name {
	case "specified":
		rule.Queue, certain = model.VarSpecified, false
	case "default":
		rule.Queue = r.defaultQueue(e, attributes["queue"], rule.Create, nested)
		certain = certain || r.declared[rule.Queue] != nil
	case "reject":
		rule, certain = model.Rule{Do: model.Reject}, true
	case "user", "nestedUserQueue", "primaryGroup":
		rule.Queue = "root." + ruleVariables[name]
	case "secondaryGroupExistingQueue":
		rule, certain = model.Rule{Queue: "root." + ruleVariables[name]}, false
	default:
		if meant := nearMiss(name, fairRuleNames); meant != "" {
			r.problem(e, "%.100q is not a rule; did you mean %s?", name, meant)
		} else {
			r.problem(e, "%.100q is not a rule; write one of %s", name, strings.Join(fairRuleNames, ", "))
		}
		return rule, name, false
	}
	if attributes["queue"] != "" && name != "default" {
		r.warn(e, "the attribute queue is ignored; only the rule default has one")
	}
	return rule, name, r.nest(e, name, &rule, nested) && certain
}

// nest puts a rule's queue beneath the one that the rule inside it gives, and reports whether that always gives one.
func (r *fairReader) nest(e *conf.Element, name string, rule *model.Rule, nested bool) bool {
	var inner *conf.Element
	r.visit(e, fields{"rule": func(found *conf.Element) {
		if inner != nil {
			r.warn(found, "it replaces the nested rule at %s; remove one", inner.Where)
		}
		inner = found
	}})
	switch {
	case inner == nil && name == "nestedUserQueue":
		r.problem(e, `nestedUserQueue needs a rule for the parent inside it; add one such as <rule name="primaryGroup"/>`)
	case inner == nil:
	case nested || ruleVariables[name] == "":
		r.problem(inner, "no rule can be nested here; nest one, one deep, in nestedUserQueue, user, primaryGroup or secondaryGroupExistingQueue")
	default:
		parent, parentName, certain := r.readRule(inner, true)
		if parent.Do == model.Reject || ruleVariables[parentName] == ruleVariables[name] {
			r.problem(inner, "%s cannot give the parent for %s; write another rule, such as default with a queue", parentName, name)
		}
		rule.Queue, rule.CreateParent = parent.Queue+"."+ruleVariables[name], parent.Create
		return certain
	}
	return true
}

func (r *fairReader) defaultQueue(e *conf.Element, name string, create, nested bool) string {
	path := cmp.Or(strings.TrimSpace(name), "default")
	if path != "root" && !strings.HasPrefix(path, "root.") {
		path = "root." + path
	}
	switch q := r.declared[path]; {
	case slices.Contains(strings.Split(path, "."), "") || strings.Contains(path, "%"):
		r.problem(e, "%.100q is not a queue's path; write one such as root.users", name)
	case q == nil && !create:
		r.warn(e, "it places nothing, because %.100s is not declared; declare it, or remove create=\"false\"", path)
	case q != nil && q.parent && !nested:
		r.warn(e, "it places nothing, because %s is a parent; name a leaf", path)
	case q != nil && !q.parent && nested:
		r.warn(e, "it places nothing, because %s is a leaf; give that queue type=\"parent\"", path)
	}
	return path
}
