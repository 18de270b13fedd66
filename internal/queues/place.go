package queues

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/model"
)

// unnamed is the queue that clients send when their user gave none.
const unnamed = "default"

// placing is one application's way through the rules.
type placing struct {
	*Tree
	sub      *model.Submission
	asked    string
	fallback string // the value of model.VarDefault
}

// Place runs the placement rules. It looks at neither ACLs nor states. It may add queues to the
// tree, so a caller that then refuses the submission must Prune the result.
func (t *Tree) Place(sub *model.Submission) (*Queue, error) {
	p := placing{t, sub, cmp.Or(strings.TrimSpace(sub.Queue), unnamed), rootPath + "." + unnamed}
	policy := &t.config.Placement
	if len(policy.Rules) == 0 || policy.KeepNamed && p.asked != unnamed {
		return t.Ensure(p.asked)
	}
	for i := range policy.Rules {
		if q, err := p.apply(&policy.Rules[i]); q != nil || err != nil {
			return q, err
		}
	}
	if t.fair() {
		return nil, t.refuse("", missed(absent, "No placement rule has a queue for user %s, who asked for %.100q.", sub.User, p.asked))
	}
	return t.Ensure(p.asked)
}

// apply returns neither a queue nor an error if the next rule is to be tried.
func (p *placing) apply(rule *model.Rule) (*Queue, error) {
	if !p.matches(rule) {
		return nil, nil
	}
	if rule.Do == model.Reject {
		return nil, p.refuse("", missed(absent, "The application of user %s for queue %.100q is rejected by %s.", p.sub.User, p.asked, rule.Source))
	}
	name, why := p.expand(rule.Queue)
	if why != nil {
		return p.fallBack(rule, why)
	}
	if rule.Do == model.SetDefault {
		p.fallback = name
		return nil, nil
	}
	q, why := p.reach(name, leave{rule.Create, rule.CreateParent})
	if why != nil {
		return p.fallBack(rule, why)
	}
	return q, nil
}

func (p *placing) matches(rule *model.Rule) bool {
	switch rule.Match {
	case model.MatchUser:
		return rule.Name == p.sub.User || rule.Name == undotted(p.sub.User)
	case model.MatchGroup:
		return slices.Contains(p.sub.Groups, rule.Name)
	case model.MatchApplication:
		return rule.Name == p.sub.Name
	}
	return true
}

func (p *placing) fallBack(rule *model.Rule, why *miss) (*Queue, error) {
	preface := fmt.Sprintf("The application cannot be placed by %s. ", rule.Source)
	// A Fair Scheduler's rule has decided once it has named a queue that it may use, fit or not.
	decided := p.fair() && (why.kind == unsuitable || why.kind == underLeaf && rule.Queue == model.VarSpecified && rule.Create)
	switch {
	case decided, why.kind == overcrowded, rule.Otherwise == model.OrReject:
		return nil, p.refuse(preface, why)
	case rule.Otherwise == model.OrSkip:
		return nil, nil
	}
	q, neither := p.reach(p.fallback, leave{true, true})
	if neither != nil {
		return nil, p.refuse(preface+why.text+" Nor will the default queue do. ", neither)
	}
	return q, nil
}

// expand replaces the variables in a rule's queue.
func (p *placing) expand(pattern string) (string, *miss) {
	var name string
	for part := range strings.SplitSeq(pattern, ".") {
		if name != "" {
			name += "."
		}
		value := p.value(part, name)
		if value == "" {
			return "", missed(absent, "%s has no value for this application of user %s.", part, p.sub.User)
		}
		// A variable that holds a full path needs no "root." in front.
		if name == rootPath+"." && (part == model.VarSpecified || part == model.VarDefault) && rooted(value) {
			name = ""
		}
		name += value
	}
	return name, nil
}

// value returns what a part of a rule's queue stands for, where it follows prefix.
func (p *placing) value(part, prefix string) string {
	groups := p.sub.Groups
	switch part {
	case model.VarUser:
		return undotted(p.sub.User)
	case model.VarApplication:
		return p.sub.Name
	case model.VarDefault:
		return p.fallback
	case model.VarSpecified:
		if p.asked != unnamed {
			return p.asked
		}
	case model.VarPrimaryGroup:
		if len(groups) > 0 {
			return undotted(groups[0])
		}
	case model.VarSecondaryGroup:
		for _, group := range groups[min(1, len(groups)):] {
			if p.exists(prefix + undotted(group)) {
				return undotted(group)
			}
		}
	default:
		return part
	}
	return ""
}

func (p *placing) exists(name string) bool {
	path, _ := p.fullPath(name)
	q := p.byPath[path]
	return q != nil && p.permits(q, 0, leave{})
}

func undotted(name string) string { return strings.ReplaceAll(strings.TrimSpace(name), ".", "_dot_") }
