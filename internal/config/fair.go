package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	fairPrefix      = "yarn.scheduler.fair."
	defaultFairFile = "fair-scheduler.xml"
	// fairMaxLiveApps bounds what stock's Fair Scheduler does not.
	fairMaxLiveApps = 100_000
	never           = time.Duration(-1)
)

// fairReader compiles an allocation file.
type fairReader struct {
	cluster  *model.Config
	defaults fairQueue // what the file sets for every queue
	declared map[string]*fairQueue

	problems []error
	warnings []string
	repeats  groups // the places of each warning about an element that is passed over
}

// readFair fills in the queues, their limits and the placement rules.
func (s *Site) readFair(p *policy) {
	const key = fairPrefix + "allocation.file"
	path, found := s.file(p.c, key, defaultFairFile)
	p.fairFile = path
	allocations := &conf.Element{}
	switch {
	case found:
		var err error
		if allocations, err = conf.LoadTree(path, "allocations"); err != nil {
			p.problems = append(p.problems, err)
			allocations = &conf.Element{}
		}
	case p.c.String(key, defaultFairFile) == defaultFairFile:
		p.c.Warn(key, "%s does not exist, so no queue is declared and all that are created have equal shares", path)
	default:
		p.c.Problem(key, "%s does not exist; correct the path, or put the file in the configuration folder", path)
	}
	warnings, err := compileFair(allocations, p.c, &p.Config)
	p.warnings, p.problems = warnings, append(p.problems, err)
}

func compileFair(allocations *conf.Element, c *conf.Config, cluster *model.Config) (warnings []string, err error) {
	r := fairReader{cluster: cluster, declared: map[string]*fairQueue{}}
	r.defaults = fairQueue{weight: 1, masterShare: 0.5, policy: "fair", minimumWait: new(never), fairWait: new(never), threshold: new(0.5)}
	cluster.CountCPU, cluster.MaxLiveApps = true, fairMaxLiveApps

	var tops []*conf.Element
	var rules *conf.Element
	var oldFairWait *time.Duration
	fields := r.defaultFields()
	fields["queue"] = func(e *conf.Element) { tops = append(tops, e) }
	fields["pool"] = fields["queue"]
	fields["queuePlacementPolicy"] = func(e *conf.Element) { rules = e }
	fields["fairSharePreemptionTimeout"] = func(e *conf.Element) { oldFairWait = r.seconds(e) }
	r.visit(allocations, fields)
	if oldFairWait != nil && *r.defaults.fairWait == never {
		r.defaults.fairWait = oldFairWait
	}

	root := r.readRoot(allocations, tops)
	r.warnOfIdlePreemption(allocations)
	cluster.Root = r.compile(root, &r.defaults)
	if rules != nil {
		cluster.Placement.Rules = r.readRules(rules)
	}
	if len(cluster.Placement.Rules) == 0 {
		cluster.Placement.Rules = defaultRules(c)
	}
	return r.report(), errors.Join(r.problems...)
}

// fields maps the elements that may stand inside another to their readers.
type fields map[string]func(*conf.Element)

func (r *fairReader) defaultFields() fields {
	d := &r.defaults
	policy := func(e *conf.Element) {
		if d.policy = r.policy(e); d.policy == "fifo" {
			r.warn(e, "fifo holds in leaves, and parents use fair; Hadoop 3 refuses fifo as the default")
		}
	}
	planner := func(e *conf.Element) { r.passOver(e, noReservations) }
	return fields{
		"user":                                r.readUser,
		"userMaxAppsDefault":                  func(e *conf.Element) { r.cluster.UserMaxRunning.Default = r.limit(e) },
		"queueMaxAppsDefault":                 func(e *conf.Element) { d.maxRunning = r.limit(e) },
		"queueMaxResourcesDefault":            func(e *conf.Element) { d.maximum = r.amounts(e) },
		"queueMaxAMShareDefault":              func(e *conf.Element) { d.masterShare = r.masterShare(e) },
		"defaultMinSharePreemptionTimeout":    func(e *conf.Element) { d.minimumWait = r.seconds(e) },
		"defaultFairSharePreemptionTimeout":   func(e *conf.Element) { d.fairWait = r.seconds(e) },
		"defaultFairSharePreemptionThreshold": func(e *conf.Element) { d.threshold = r.threshold(e) },
		"defaultQueueSchedulingPolicy":        policy,
		"defaultQueueSchedulingMode":          policy,
		"reservation-agent":                   planner,
		"reservation-planner":                 planner,
		"reservation-policy":                  planner,
	}
}

func (r *fairReader) readUser(user *conf.Element) {
	name := strings.TrimSpace(r.attributes(user, "name")["name"])
	if name == "" {
		r.problem(user, `it names no user; add name="USER"`)
	}
	r.visit(user, fields{"maxRunningApps": func(e *conf.Element) {
		if r.cluster.UserMaxRunning.ByUser == nil {
			r.cluster.UserMaxRunning.ByUser = map[string]model.Limit{}
		}
		r.cluster.UserMaxRunning.ByUser[name] = r.limit(e)
	}})
}

func (r *fairReader) warnOfIdlePreemption(allocations *conf.Element) {
	waits := *r.defaults.minimumWait != never || *r.defaults.fairWait != never
	for _, q := range r.declared {
		waits = waits || q.minimumWait != nil || q.fairWait != nil
	}
	switch on := r.cluster.Preemption.Between; {
	case allocations.Where == "":
	case waits && !on:
		r.warn(allocations, "the preemption timeouts have no effect unless %spreemption is true in yarn-site.xml", fairPrefix)
	case on && !waits:
		r.warn(allocations, "%spreemption is true, but nothing is preempted without a timeout; add <defaultFairSharePreemptionTimeout>", fairPrefix)
	}
}

func (r *fairReader) problem(e *conf.Element, format string, args ...any) {
	if len(r.problems) < maxReported {
		r.problems = append(r.problems, fmt.Errorf("%s: <%s>: %s", e.Where, e.Name, fmt.Sprintf(format, args...)))
	}
}

func (r *fairReader) warn(e *conf.Element, format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf("%s: <%s>: %s", e.Where, e.Name, fmt.Sprintf(format, args...)))
}

// passOver reports an element that has no effect, once however often it is repeated.
func (r *fairReader) passOver(e *conf.Element, why string) {
	r.repeats.add(fmt.Sprintf("<%.100s> is not honoured: %s", e.Name, why), e.Where)
}

func (r *fairReader) report() []string {
	var warnings []string
	if len(r.problems) == 0 { // or some would be about what stood in for a bad value
		warnings = r.warnings
	}
	for _, text := range r.repeats.names {
		places := r.repeats.members[text]
		if len(places) > 1 {
			text += fmt.Sprintf(" (%d times)", len(places))
		}
		warnings = append(warnings, places[0]+": "+text)
	}
	if more := len(warnings) - maxReported; more > 0 {
		warnings = append(warnings[:maxReported], fmt.Sprintf("the allocation file has %d more warnings; mend those above to see them", more))
	}
	return warnings
}

// attributes returns the known ones, and reports the others.
func (r *fairReader) attributes(e *conf.Element, known ...string) map[string]string {
	values := map[string]string{}
	for _, a := range e.Attributes {
		if slices.Contains(known, a.Name) {
			values[a.Name] = a.Value
		} else {
			r.warn(e, "the attribute %.40s is not honoured; the attributes here are %s", a.Name, strings.Join(known, ", "))
		}
	}
	return values
}

func text(e *conf.Element) string { return strings.TrimSpace(e.Text) }

func (r *fairReader) number(e *conf.Element) float64 {
	f, err := conf.ParseFloat(text(e))
	if err != nil {
		r.problem(e, "%.100q is %v", text(e), err)
	}
	return f
}

func (r *fairReader) whole(e *conf.Element, of string) int64 {
	n, err := strconv.ParseInt(text(e), 10, 64)
	if err != nil {
		r.problem(e, "%.100q is not a whole number; write the number of %s in digits", text(e), of)
	}
	return n
}

func (r *fairReader) limit(e *conf.Element) model.Limit {
	switch n := r.whole(e, "applications"); {
	case n >= math.MaxInt32:
		return model.Limit{}
	case n < 0:
		r.warn(e, "%d lets no application run, as in YARN; remove the element for no limit", n)
		return model.AtMost(0)
	default:
		return model.AtMost(int(n))
	}
}

func (r *fairReader) seconds(e *conf.Element) *time.Duration {
	n := r.whole(e, "seconds")
	if n < 0 || n > int64(forever/time.Second) {
		return new(never)
	}
	return new(time.Duration(n) * time.Second)
}

func (r *fairReader) threshold(e *conf.Element) *float64 {
	f := r.number(e)
	if f < 0 || f > 1 {
		r.warn(e, "%v counts as %v; write a fraction of the fair share, from 0 to 1", f, min(max(f, 0), 1))
	}
	return new(min(max(f, 0), 1))
}

func (r *fairReader) masterShare(e *conf.Element) float64 {
	f := r.number(e)
	switch {
	case f > 1:
		r.warn(e, "%v lets application masters fill the queue; it is a fraction, so 10%% is 0.1", f)
	case f < 0 && f != -1:
		r.problem(e, "%v is negative; write a fraction from 0 to 1, or -1 for no limit", f)
	}
	return min(f, 1)
}

func (r *fairReader) policy(e *conf.Element) string {
	name := strings.ToLower(text(e))
	switch strings.TrimPrefix(name, "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies.") {
	case "fair", "fairsharepolicy":
		return "fair"
	case "drf", "dominantresourcefairnesspolicy":
		return "drf"
	case "fifo", "fifopolicy":
		return "fifo"
	}
	r.problem(e, "%.200q is not a policy, and bobbin loads no Java classes; write fair, drf or fifo", text(e))
	return "fair"
}

func (r *fairReader) truth(e *conf.Element, value string) bool {
	value = strings.TrimSpace(value)
	if !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
		r.problem(e, "%.100q is not a truth value; write true or false", value)
	}
	return strings.EqualFold(value, "true")
}

func (r *fairReader) amounts(e *conf.Element) model.Amounts {
	amounts, err := parseFairAmounts(e.Text, r.cluster.Resources)
	if err != nil {
		r.problem(e, "%.100q: %v", text(e), err)
	}
	return amounts
}

func (r *fairReader) containerSize(e *conf.Element) (size res.Vector) {
	for slot, a := range r.amounts(e) {
		if a.Unit == model.OfCluster {
			r.problem(e, "a container's size cannot be a percentage; write amounts such as 4096 mb, 2 vcores")
			break
		}
		if a.Unit == model.Absolute && a.Value == 0 {
			r.warn(e, "0 is not honoured, so the cluster's maximum holds for %s", resourceNames(r.cluster.Resources)[slot])
		}
		size[slot] = min(int64(a.Value), r.cluster.MaxAllocation[slot])
	}
	return size
}
