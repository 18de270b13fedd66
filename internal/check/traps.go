package check

import (
	"cmp"
	"fmt"
	"slices"

	"bobbin/internal/config"
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// trapFinder looks for settings that are each valid, and together do what nobody would want.
type trapFinder struct {
	*model.Config
	smallest res.Vector             // of containers, in the resources that are counted
	hopeless map[*queues.Queue]bool // too small for it at any size

	kinds []string
	found map[string]*trap
}

// trap is one kind of mistake, described for the first queue that has it.
type trap struct {
	text   string
	others []string
}

func traps(review config.Review, tree *queues.Tree, cluster res.Vector) (warnings []string) {
	f := trapFinder{Config: review.Policy, hopeless: map[*queues.Queue]bool{}, found: map[string]*trap{}}
	if f.smallest = f.MinAllocation.RoundUp(f.Increment); !f.CountCPU {
		f.smallest = res.Vector{res.Memory: f.smallest[res.Memory]}
		f.add("cpu", "", "CPU is not counted: containers are placed and shared by memory alone, so a node can be given more vcores than it has. "+
			"To count both, set yarn.scheduler.capacity.resource-calculator to org.apache.hadoop.yarn.util.resource.DominantResourceCalculator")
	}
	var boundless res.Vector
	for slot := range cluster {
		boundless[slot], cluster[slot] = vast, cmp.Or(cluster[slot], vast)
	}
	tree.Resolve("", boundless, func(q *queues.Queue, a queues.Allowance) { f.hopeless[q] = !f.smallest.FitsIn(&a.Maximum) })
	minimums := map[*queues.Queue]int64{}
	tree.Resolve("", cluster, func(q *queues.Queue, a queues.Allowance) {
		f.inQueue(q, a)
		minimums[q.Parent] += a.Minimum[res.Memory]
	})
	tree.Resolve("", cluster, func(q *queues.Queue, a queues.Allowance) {
		if minimums[q] > a.Maximum[res.Memory] {
			f.add("minimums", q.Path, "the minResources beneath %s total %d MB, and it can have only %d MB, so not all can be met", q.Path, minimums[q], a.Maximum[res.Memory])
		}
	})
	f.inCluster(review, tree)
	for _, kind := range f.kinds {
		t := f.found[kind]
		if len(t.others) > 0 {
			t.text += ". Likewise " + abridge(t.others)
		}
		warnings = append(warnings, t.text)
	}
	return warnings
}

func (f *trapFinder) add(kind, path, format string, args ...any) {
	if t := f.found[kind]; t != nil {
		t.others = append(t.others, path)
		return
	}
	f.kinds, f.found[kind] = append(f.kinds, kind), &trap{text: fmt.Sprintf(format, args...)}
}

func (f *trapFinder) key(q *queues.Queue, s queues.Setting) string {
	return queues.Key(f.Dialect, q.Path, "", s)
}

func (f *trapFinder) inQueue(q *queues.Queue, a queues.Allowance) {
	fair := f.Dialect == model.FairFile // the other's reader reports ACLs, and what holds at any size, itself
	if fair {
		f.inACLs(q)
	}
	if fair && q.Config.MaxRunning.Reached(0) {
		f.add("running", q.Path, "%s can never start an application master: it may run 0 applications. Raise %s", q.Path, f.key(q, queues.MaxRunning))
	}
	if !q.Leaf() || q.StoppedAt() != nil || q.Config.DefaultLabels != "" {
		return
	}
	for slot, most := range q.Config.MaxAllocation {
		if most > 0 && most < f.smallest[slot] {
			f.add("allocation", q.Path, "%s can never start an application master: its largest container is below the cluster's smallest, %s. Raise %s",
				q.Path, f.amount(f.smallest), f.key(q, queues.MaxAllocation))
			return
		}
	}
	pair := f.smallest.Times(2)
	masters := int64(q.Config.MasterShare * float64(a.Maximum[res.Memory]))
	switch {
	case !fair && f.hopeless[q]:
	case !f.smallest.FitsIn(&a.Maximum):
		f.add("master", q.Path, "%s can never start an application master: its maximum, %s, is below the smallest container, %s. %s",
			q.Path, f.amount(a.Maximum), f.amount(f.smallest), f.raiseMaximum(q))
	case !pair.FitsIn(&a.Maximum):
		f.add("worker", q.Path, "%s can start an application master but never a worker beside it: its maximum is %s, and the smallest container %s. %s",
			q.Path, f.amount(a.Maximum), f.amount(f.smallest), f.raiseMaximum(q))
	case q.Config.MasterShare >= 0 && masters <= f.smallest[res.Memory]:
		f.add("single", q.Path, "%s runs one application at a time: application masters may take %d MB of it, and the smallest takes %d MB. Raise %s",
			q.Path, masters, f.smallest[res.Memory], q.Config.MasterShareKey)
	}
}

// raiseMaximum names the nearest maximum at or above q.
func (f *trapFinder) raiseMaximum(q *queues.Queue) string {
	for ; q != nil; q = q.Parent {
		if most := q.Config.Shares[""].Maximum; most != (model.Amounts{}) && most != model.Each(model.OfParent, 1) {
			return "Raise " + f.key(q, queues.Maximum)
		}
	}
	return "Add nodes, or lower yarn.scheduler.minimum-allocation-mb"
}

// amount leaves out what is not counted or not bounded.
func (f *trapFinder) amount(v res.Vector) string {
	const unbounded = vast >> 16 // even a small percentage of vast is above it
	switch {
	case v[res.Memory] > unbounded:
		return res.Cores(v[res.CPU])
	case !f.CountCPU || v[res.CPU] > unbounded:
		return fmt.Sprintf("%d MB", v[res.Memory])
	}
	return v.String()
}

func (f *trapFinder) inACLs(q *queues.Queue) {
	if own := q.Config.ACLs.Submit; len(own.Users)+len(own.Groups) == 0 {
		return
	}
	for at := q; at != nil; at = at.Parent {
		if acls := at.Config.ACLs; acls.Submit.Everyone || acls.Administer.Everyone {
			f.add("open", q.Path, "anyone may submit to %s despite its ACL, because %s admits everyone, and that holds beneath it too. "+
				"Set both aclSubmitApps and aclAdministerApps there to a single space", q.Path, at.Path)
			return
		}
	}
}

func (f *trapFinder) inCluster(review config.Review, tree *queues.Tree) {
	if f.UserMaxRunning.Default.Reached(0) {
		f.add("users", "", "a user without a limit of their own can never start an application. Raise %s", f.key(tree.Root, queues.UserMaxRunning))
	}
	if labels := labelsOf(&f.Root); len(labels) > 0 && review.WholeSite && !review.LabelsEnabled {
		f.add("labels", "", "no node can have the labels %s unless yarn.node-labels.enabled is true", abridge(labels))
	}
	if slices.ContainsFunc(f.Placement.Rules, func(r model.Rule) bool { return r.Do == model.Reject }) {
		return // a refusal is then the site's own wish
	}
	q, err := tree.Place(&model.Submission{AppInfo: model.AppInfo{User: "USER"}, Groups: []string{"GROUP"}})
	if err != nil {
		f.add("default", "", "an application that names no queue, and that no rule is meant for, is refused: %v", err)
	}
	tree.Prune(q)
}
