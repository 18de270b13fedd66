// Package check says what a site's configuration would do: the share of each queue, what would
// stop a daemon, what is not honoured, and what is unlikely to be meant.
//
// It only reads files. It holds no state, and may be called concurrently.
package check

import (
	"maps"
	"slices"
	"strings"

	"bobbin/internal/config"
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

// Report is the result of a check.
type Report struct {
	Dialect    model.Dialect
	Partitions []Partition // the default one first; none if the queues could not be read
	Errors     []string    // each would stop a daemon from starting
	Warnings   []string
}

// Partition is how the nodes of one label are divided.
type Partition struct {
	Label   string
	Size    res.Vector // as given, or assumed; zero if the shares do not depend on it
	Assumed bool
	Queues  []Queue // those that may use it, each before its children
}

// Queue is one queue's part of a partition.
type Queue struct {
	*queues.Queue
	queues.Allowance
	Ceiling float64 // Maximum, as a fraction of the partition's memory
}

// vast stands for an amount that is not known, and is taken to be no obstacle.
const vast = 1 << 46

// Run checks a folder. The cluster is the size of the default partition; a slot at zero is not known.
func Run(dir string, cluster res.Vector) Report {
	site, err := config.LoadSite(dir)
	if err != nil {
		return Report{Errors: []string{err.Error()}}
	}
	review := site.Review()
	report := Report{Errors: review.Errors, Warnings: review.Warnings}
	if review.Policy == nil {
		return report
	}
	tree := queues.NewTree(review.Policy)
	report.Dialect = review.Policy.Dialect
	report.Partitions = []Partition{divide(tree, "", cluster)}
	for _, label := range labelsOf(&review.Policy.Root) {
		report.Partitions = append(report.Partitions, divide(tree, label, res.Vector{}))
	}
	report.Warnings = append(traps(review, tree, cluster), report.Warnings...)
	return report
}

// labelsOf returns, sorted, the labels that some queue has a share of.
func labelsOf(root *model.QueueConfig) []string {
	labels := map[string]bool{}
	var gather func(*model.QueueConfig)
	gather = func(q *model.QueueConfig) {
		for label := range q.Shares {
			labels[label] = true
		}
		for i := range q.Children {
			gather(&q.Children[i])
		}
	}
	gather(root)
	delete(labels, "")
	return slices.Sorted(maps.Keys(labels))
}

func divide(tree *queues.Tree, label string, size res.Vector) Partition {
	p := Partition{Label: label, Size: size}
	if size[res.Memory] == 0 {
		promised, largest := memoryNamed(tree.Root.Config, label)
		if tree.Root.Config.ByWeight { // no amount there is meant to be the whole cluster
			largest *= 2
		}
		p.Size[res.Memory] = int64(max(promised, largest))
		p.Assumed = p.Size[res.Memory] > 0
	}
	total := p.Size
	if total[res.Memory] == 0 {
		total[res.Memory] = vast
	}
	tree.Resolve(label, total, func(q *queues.Queue, a queues.Allowance) {
		if q.MayUse(label) {
			p.Queues = append(p.Queues, Queue{q, a, float64(a.Maximum[res.Memory]) / float64(total[res.Memory])})
		}
	})
	return p
}

// memoryNamed returns the memory that covers the amounts promised at and beneath q, and the largest maximum there.
// Where percentages or weights share what the amounts leave, they are left as much again.
func memoryNamed(q *model.QueueConfig, label string) (promised, largest float64) {
	absolute := func(a model.Amounts) float64 {
		if a[res.Memory].Unit == model.Absolute {
			return a[res.Memory].Value
		}
		return 0
	}
	shared := false
	for i := range q.Children {
		below, most := memoryNamed(&q.Children[i], label)
		claim := q.Children[i].Shares[label].Guarantee[res.Memory]
		promised, largest, shared = promised+below, max(largest, most), shared || (claim.Unit != model.Absolute && claim.Value > 0)
	}
	if shared && q.Name == "root" {
		promised *= 2
	}
	share := q.Shares[label]
	return min(max(promised, absolute(share.Guarantee), absolute(share.Minimum)), vast), min(max(largest, absolute(share.Maximum)), vast)
}

// abridge lists the first few names.
func abridge(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " and " + count(len(names)-shown, "other")
}
