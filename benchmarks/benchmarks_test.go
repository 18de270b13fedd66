package main

import (
	"testing"
	"time"

	"bobbin/internal/model"
)

var small = site{nodes: 400, apps: 200, fanOut: []int{2, 5}}

func TestChurnKeepsTheClusterFullAndCountsWhatTheCoreGranted(t *testing.T) {
	for _, saturated := range []bool{false, true} {
		c, err := newChurn(small, saturated)
		if err != nil {
			t.Fatal(err)
		}
		c.run(warm)
		before := workersGranted(c)
		o, err := c.measure(5 * time.Second)
		if err != nil {
			t.Fatal(err)
		}
		// They differ by the grants that were waiting for their AM's next call, at either end.
		if granted := workersGranted(c) - before; o.placements < granted*9/10 || o.placements > granted*11/10 || granted < small.apps*perPoll*20 {
			t.Errorf("saturated %t: the AMs counted %d placements, and the core %d", saturated, o.placements, granted)
		}
		if o.onNamedHost == 0 {
			t.Errorf("saturated %t: no container was on a host that its AM named", saturated)
		}
		if waiting := o.waiting / float64(o.ticks); saturated != (waiting > float64(small.apps*backlog/2)) {
			t.Errorf("saturated %t: %.0f containers were waiting", saturated, waiting)
		}
	}
}

func workersGranted(c *churn) (granted int) {
	c.send(unread, &model.AddLabels{}) // an administrator's command has the figures published
	for _, output := range c.turn() {
		if changed, ok := output.Value.(model.ClusterChanged); ok {
			granted = int(changed.Status.Granted) - len(c.slotOf)
		}
	}
	return granted
}

func TestClusterThatIsNotFullDoesNotCount(t *testing.T) {
	c, err := newChurn(small, false)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.measure(time.Second); err == nil {
		t.Error("a run that began on an empty cluster was accepted")
	}
}

func TestBothSchedulersGrantAllOfAFill(t *testing.T) {
	f := fill{site: small, each: 2, shapes: shapes}
	if _, err := fillCore(f); err != nil {
		t.Error(err)
	}
	if _, err := fillYuniKorn(f); err != nil {
		t.Error(err)
	}
	if _, err := fillCore(fill{site: site{nodes: 1, apps: 1, fanOut: []int{1}}, each: 100, shapes: 1}); err == nil {
		t.Error("a fill that does not fit was accepted")
	}
}
