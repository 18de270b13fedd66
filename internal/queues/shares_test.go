package queues

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

func claiming(name string, share model.Share, children ...model.QueueConfig) model.QueueConfig {
	return model.QueueConfig{Name: name, Shares: map[string]model.Share{"": share}, Children: children}
}

func of(unit model.Unit, value float64) model.Share {
	return model.Share{Guarantee: model.Each(unit, value)}
}

func resolved(root model.QueueConfig, label string, total res.Vector) map[string]Allowance {
	all := map[string]Allowance{}
	NewTree(&model.Config{Root: root}).Resolve(label, total, func(q *Queue, a Allowance) { all[q.Config.Name] = a })
	return all
}

func TestMixedCapacities(t *testing.T) {
	half, inner := of(model.OfParent, 0.5), of(model.OfParent, 1)
	half.Maximum, inner.Maximum = model.Each(model.OfParent, 0.8), model.Amounts{{Unit: model.OfParent, Value: 0.5}, {Unit: model.Absolute, Value: 1e9}}
	root := parentOf("root", claiming("fixed", of(model.Absolute, 2000)), claiming("half", half, claiming("inner", inner)),
		claiming("one", of(model.Weight, 1)), claiming("three", of(model.Weight, 3)))
	all := res.Of(10000, 1)
	want := map[string]Allowance{
		"root": {Guaranteed: all, Maximum: all, Fraction: 1},
		// The amount of CPU exceeds the cluster's, so it shrinks to that, and leaves the others none.
		"fixed": {Guaranteed: res.Of(2000, 1), Maximum: all, Fraction: 0.2},
		"half":  {Guaranteed: res.Of(4000, 0), Maximum: res.Vector{8000, 800}, Fraction: 0.4, Capped: true},
		"inner": {Guaranteed: res.Of(4000, 0), Maximum: res.Vector{4000, 800}, Fraction: 0.4, Capped: true},
		"one":   {Guaranteed: res.Of(1000, 0), Maximum: all, Fraction: 0.1, Weight: 1},
		"three": {Guaranteed: res.Of(3000, 0), Maximum: all, Fraction: 0.3, Weight: 3},
	}
	if diff := cmp.Diff(want, resolved(root, "", all)); diff != "" {
		t.Error(diff)
	}
	if a := resolved(root, "", res.Vector{})["half"]; math.Abs(a.Fraction-0.5) > 1e-6 || a.Maximum != (res.Vector{}) {
		t.Errorf("in an empty cluster: %+v", a)
	}
}

func TestLabelWithoutAShare(t *testing.T) {
	gpu := func(name string, share model.Share, children ...model.QueueConfig) model.QueueConfig {
		return model.QueueConfig{Name: name, Labels: []string{"gpu"}, Shares: map[string]model.Share{"gpu": share}, Children: children}
	}
	whole, borrowing := of(model.OfParent, 1), model.Share{Maximum: model.Each(model.OfParent, 0.5)}
	tied := gpu("tied", borrowing)
	tied.Users.Factor = 1
	all := resolved(parentOf("root", gpu("owner", whole), gpu("zero", model.Share{}, gpu("beneath", whole)),
		gpu("borrower", borrowing), tied, claiming("barred", whole)), "gpu", res.Of(100, 1))
	for name, want := range map[string]bool{"root": false, "owner": false, "zero": true, "beneath": true, "borrower": false, "tied": true, "barred": false} {
		if all[name].NoShare != want {
			t.Errorf("%s: %+v", name, all[name])
		}
	}
	if all["owner"].Guaranteed != res.Of(100, 1) || all["borrower"].Maximum[res.Memory] != 50 || all["barred"].Maximum != (res.Vector{}) {
		t.Errorf("%+v", all)
	}
}

// TestFairSharesMatchBisection finds the level that fills the cluster the slow way.
func TestFairSharesMatchBisection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := func(most int) float64 { return float64(rapid.IntRange(0, most).Draw(t, "n")) }
		type child struct{ weight, least, most float64 }
		total, root := 1+number(10000), model.QueueConfig{Name: "root", ByWeight: true}
		children := make([]child, 1+int(number(8)))
		for i := range children {
			c := child{number(5), number(3000), number(6000)}
			root.Children = append(root.Children, claiming(fmt.Sprint(i), model.Share{
				Guarantee: model.Each(model.Weight, c.weight), Minimum: model.Each(model.Absolute, c.least), Maximum: model.Each(model.Absolute, c.most),
			}))
			children[i] = c
		}
		at := func(c child, level float64) float64 { return min(max(min(c.weight*level, c.most), c.least), total) }
		low, high := 0.0, 1e5
		for range 60 {
			level, sum := (low+high)/2, 0.0
			for _, c := range children {
				sum += at(c, level)
			}
			if sum < total {
				low = level
			} else {
				high = level
			}
		}
		all := resolved(root, "", res.Of(int64(total), 0))
		for i, c := range children {
			if got := all[fmt.Sprint(i)].Guaranteed[res.Memory]; math.Abs(float64(got)-at(c, high)) > 1 {
				t.Fatalf("%+v of %v got %d, want %v", c, total, got, at(c, high))
			}
		}
	})
}

func BenchmarkResolve1000Queues(b *testing.B) {
	root := parentOf("root")
	for i := range 1000 {
		root.Children = append(root.Children, claiming(fmt.Sprint(i), of(model.Weight, float64(i))))
	}
	tree := NewTree(&model.Config{Root: root})
	for b.Loop() {
		tree.Resolve("", res.Of(1<<30, 1<<20), func(*Queue, Allowance) {})
	}
}
