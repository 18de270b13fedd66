package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// fairQueue is a queue as its file describes it. What is nil, or zero in maxAllocation, comes from its parent.
type fairQueue struct {
	name, path string
	depth      int
	parent     bool
	children   []*fairQueue

	weight                         float64
	minimum, maximum, childMaximum model.Amounts
	maxAllocation                  res.Vector
	maxRunning                     model.Limit
	masterShare                    float64
	policy                         string
	acls                           model.QueueACLs

	minimumWait, fairWait *time.Duration
	threshold             *float64
	exempt                bool

	written map[string]*conf.Element // its own settings
}

// newQueue returns a queue with the file's defaults.
func (r *fairReader) newQueue() *fairQueue {
	d := &r.defaults
	return &fairQueue{weight: d.weight, maximum: d.maximum, maxRunning: d.maxRunning, masterShare: d.masterShare, policy: d.policy}
}

// readRoot takes the queues at the top of the file: root alone, or its children.
func (r *fairReader) readRoot(allocations *conf.Element, tops []*conf.Element) *fairQueue {
	root := r.newQueue()
	root.name, root.path, root.parent = "root", "root", true
	root.acls = model.QueueACLs{Submit: model.ACL{Everyone: true}, Administer: model.ACL{Everyone: true}}
	r.declared["root"] = root
	for _, e := range tops {
		isRoot := slices.ContainsFunc(e.Attributes, func(a conf.Attribute) bool {
			return a.Name == "name" && strings.EqualFold(strings.TrimSpace(a.Value), "root")
		})
		switch {
		case !isRoot:
			r.readChild(root, e)
		case len(tops) > 1:
			r.problem(e, "root has other queues beside it; move them inside it")
		default:
			r.readSettings(root, e)
		}
	}
	for _, e := range allocations.Children {
		switch {
		case e.Name == "queueMaxAppsDefault" && root.written["maxRunningApps"] == nil && root.maxRunning.Set:
			r.warn(e, "as in YARN it holds for root too, so the whole cluster runs %d applications at most; give root a <maxRunningApps> of its own", root.maxRunning.Most)
		case e.Name == "queueMaxResourcesDefault" && root.written["maxResources"] == nil:
			r.warn(e, "as in YARN it holds for root too, so the whole cluster is held to it; give root <maxResources>100%%</maxResources>")
		}
	}
	return root
}

func (r *fairReader) readChild(parent *fairQueue, e *conf.Element) {
	var name string
	if at := slices.IndexFunc(e.Attributes, func(a conf.Attribute) bool { return a.Name == "name" }); at >= 0 {
		name = strings.TrimSpace(e.Attributes[at].Value)
	}
	path := parent.path + "." + name
	q := r.declared[path]
	switch {
	case name == "":
		r.problem(e, `it has no name; add name="NAME"`)
	case strings.ContainsFunc(name, func(c rune) bool { return c == '.' || !unicode.IsPrint(c) }) || len(name) > model.MaxQueueName:
		r.problem(e, "%.100q cannot name a queue; keep to %d bytes without dots, and nest a queue inside its parent", name, model.MaxQueueName)
	case parent.depth == model.MaxQueueDepth:
		r.problem(e, "queues may be nested %d deep at most; flatten the tree", model.MaxQueueDepth)
	case q != nil:
		r.warn(e, "%s is declared twice, and the later settings win; join the two", path)
		r.readSettings(q, e)
	case len(r.declared) >= model.MaxQueues:
		r.problem(e, "there may be %d queues at most; remove some", model.MaxQueues)
	default:
		q = r.newQueue()
		q.name, q.path, q.depth = name, path, parent.depth+1
		r.declared[path], parent.children, parent.parent = q, append(parent.children, q), true
		r.readSettings(q, e)
	}
}

func (r *fairReader) queueFields(q *fairQueue) fields {
	child := func(e *conf.Element) { r.readChild(q, e) }
	policy := func(e *conf.Element) { q.policy, q.written["schedulingPolicy"] = r.policy(e), e }
	reservations := func(e *conf.Element) { r.passOver(e, noReservations) }
	return fields{
		"queue":                        child,
		"pool":                         child,
		"weight":                       func(e *conf.Element) { q.weight = r.weight(e) },
		"minResources":                 func(e *conf.Element) { q.minimum = r.amounts(e) },
		"maxResources":                 func(e *conf.Element) { q.maximum = r.amounts(e) },
		"maxChildResources":            func(e *conf.Element) { q.childMaximum = r.amounts(e) },
		"maxContainerAllocation":       func(e *conf.Element) { q.maxAllocation = r.containerSize(e) },
		"maxRunningApps":               func(e *conf.Element) { q.maxRunning = r.limit(e) },
		"maxAMShare":                   func(e *conf.Element) { q.masterShare = r.masterShare(e) },
		"schedulingPolicy":             policy,
		"schedulingMode":               policy,
		"aclSubmitApps":                func(e *conf.Element) { q.acls.Submit = queues.ParseACL(e.Text) },
		"aclAdministerApps":            func(e *conf.Element) { q.acls.Administer = queues.ParseACL(e.Text) },
		"minSharePreemptionTimeout":    func(e *conf.Element) { q.minimumWait = r.seconds(e) },
		"fairSharePreemptionTimeout":   func(e *conf.Element) { q.fairWait = r.seconds(e) },
		"fairSharePreemptionThreshold": func(e *conf.Element) { q.threshold = r.threshold(e) },
		"allowPreemptionFrom":          func(e *conf.Element) { q.exempt = !r.truth(e, e.Text) },
		"reservation":                  reservations,
		"aclAdministerReservations":    reservations,
		"aclListReservations":          reservations,
		"aclSubmitReservations":        reservations,
	}
}

func (r *fairReader) weight(e *conf.Element) float64 {
	const most = 1e12
	w := r.number(e)
	if w < 0 || w > most {
		r.problem(e, "%v is out of range; write 0 to %v", w, most)
		return 1
	}
	return w
}

func (r *fairReader) readSettings(q *fairQueue, e *conf.Element) {
	switch kind := strings.TrimSpace(r.attributes(e, "name", "type")["type"]); {
	case strings.EqualFold(kind, "parent"):
		q.parent = true
	case kind != "" && !strings.EqualFold(kind, "leaf"):
		r.warn(e, `the type %.40q is ignored; write type="parent", or remove it`, kind)
	}
	if q.written == nil {
		q.written = map[string]*conf.Element{}
	}
	for _, setting := range e.Children {
		q.written[setting.Name] = setting
	}
	r.visit(e, r.queueFields(q))
	r.warnOfIdleSettings(q)
	r.raiseMaximum(q)
}

func (r *fairReader) warnOfIdleSettings(q *fairQueue) {
	if e := q.written["maxAMShare"]; e != nil && q.parent {
		r.warn(e, "it has no effect on %s, which is a parent, and Hadoop 3 refuses it; move it to the leaves", q.path)
	}
	if e := q.written["schedulingPolicy"]; e != nil && q.parent && q.policy == "fifo" {
		r.warn(e, "%s is a parent, so uses fair; only a leaf can be fifo", q.path)
	}
	if e := q.written["maxChildResources"]; e != nil && !q.parent {
		r.warn(e, `it has no effect on %s, which is a leaf; add type="parent"`, q.path)
	}
	if e := q.written["maxContainerAllocation"]; e != nil && q.depth == 0 {
		r.warn(e, "it has no effect on root; set yarn.scheduler.maximum-allocation-mb and -vcores")
		q.maxAllocation = res.Vector{}
	}
}

// raiseMaximum lets a minimum win over a lower maximum, as stock does.
func (r *fairReader) raiseMaximum(q *fairQueue) {
	raised := false
	for slot, least := range q.minimum {
		if most := &q.maximum[slot]; least.Unit == most.Unit && least.Value > most.Value {
			most.Value, raised = least.Value, true
		}
	}
	if raised {
		r.warn(q.written["minResources"], "it is above the maximum of %s, which is raised to match; lower the one or raise the other", q.path)
	}
}

// compile fills in what q inherits, and returns it with all that is beneath it.
func (r *fairReader) compile(q, above *fairQueue) model.QueueConfig {
	q.minimumWait, q.fairWait = cmp.Or(q.minimumWait, above.minimumWait), cmp.Or(q.fairWait, above.fairWait)
	q.threshold, q.exempt = cmp.Or(q.threshold, above.threshold), q.exempt || above.exempt
	q.maxAllocation, q.childMaximum = cmp.Or(q.maxAllocation, above.maxAllocation), cmp.Or(q.childMaximum, above.childMaximum)
	out := model.QueueConfig{
		Name:           q.name,
		Parent:         q.parent,
		Shares:         map[string]model.Share{"": {Guarantee: model.Each(model.Weight, q.weight), Minimum: q.minimum, Maximum: q.maximum}},
		Order:          model.Fair,
		ByWeight:       true,
		ByMemory:       q.policy != "drf",
		MasterShare:    q.masterShare,
		MasterShareKey: "queueMaxAMShareDefault",
		MaxRunning:     q.maxRunning,
		MaxAllocation:  q.maxAllocation,
		ACLs:           q.acls,
		Preemption:     model.QueuePreemption{Exempt: q.exempt, MinimumWait: *q.minimumWait, FairWait: *q.fairWait, Threshold: *q.threshold},
	}
	if q.written["maxAMShare"] != nil {
		out.MasterShareKey = "maxAMShare of queue " + q.path
	}
	if q.policy == "fifo" && !q.parent {
		out.Order = model.FIFO
	}
	if *q.threshold == 0 { // no queue is ever below none of its share
		out.Preemption.FairWait = never
	}
	out.Preemption.ExemptWithin = q.exempt || out.Order == model.FIFO || out.Preemption.FairWait == never
	for _, child := range q.children {
		out.Children = append(out.Children, r.compile(child, q))
	}
	if q.parent && q.name != "" {
		out.Create = &model.Creation{Leaf: r.template(q, false), Parent: new(r.template(q, true))}
	}
	return out
}

// template describes the queues that placement rules create beneath a parent.
func (r *fairReader) template(above *fairQueue, parent bool) model.QueueConfig {
	q := r.newQueue()
	q.parent, q.maximum = parent, cmp.Or(above.childMaximum, q.maximum)
	return r.compile(q, above)
}
