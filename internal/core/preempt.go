package core

import "bobbin/internal/model"

// preempt ends the containers whose notice has run out. AMs learn of a notice in their next allocate.
func (c *Cluster) preempt() {
	var due []*container
	for _, held := range c.sched.Preempt(c.now) {
		due = append(due, held.Owner.(*container))
	}
	c.endEach(due, func(k *container) {
		lost := &k.app.Preempted
		if k.held.Master {
			lost.Masters++
		} else {
			lost.Workers++
		}
		lost.Size.Add(&k.held.Charged)
		lost.Usage.At = k.held.Since
		lost.Usage.Accrue(c.now, &k.held.Charged)
		c.totals.Preempted++
		c.orderKill(k)
		c.end(k, model.ExitPreempted, "Container preempted by scheduler")
	})
}
