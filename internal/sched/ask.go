package sched

import (
	"math"
	"slices"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Row is a row of an ask table that has been checked, with its size rounded.
type Row struct {
	model.AskRow
	// Of the AnyNode row: what each grant is charged, and the partitions in order of preference. None means the default one.
	Charged    res.Vector
	Partitions []string
}

// ask is a size and a count, with the partitions and places where the consumer would like them.
type ask struct {
	consumer   *Consumer
	key        model.AskKey
	count      int32
	master     bool
	allotment  *model.Allotment // shared by all its grants
	partitions []string
	since      model.Time

	places places
	avoid  []model.NodeID // taken only if no other node will do

	bids       []bid // while it has a count, one for each lane that may serve it
	claims     []*claim
	patience   time.Duration // with a reservation that makes no progress
	restUntil  model.Time    // it reserves nothing before then
	wantedSeat seat[*ask]
}

// SetAsks applies rows of the consumer's ask table.
func (s *Scheduler) SetAsks(now model.Time, c *Consumer, rows []Row) {
	s.setAsks(now, c, rows, false, nil)
}

// AskForMaster asks for one container that counts against the queue's AM limit. The rows share one key.
func (s *Scheduler) AskForMaster(now model.Time, c *Consumer, rows []Row, avoid []model.NodeID) {
	s.setAsks(now, c, rows, true, avoid)
}

func (s *Scheduler) setAsks(now model.Time, c *Consumer, rows []Row, master bool, avoid []model.NodeID) {
	for i := range rows {
		row := &rows[i]
		a := c.ask(row.AskKey)
		a.master, a.avoid = master, avoid
		if row.Place != model.AnyNode {
			c.rows += a.places.set(row.Place, row.Count, row.Strict)
		} else {
			if row.Count > 0 && !a.describes(row) {
				s.setCount(a, 0)
				a.allotment, a.partitions = c.allot(row), row.Partitions
			}
			a.places.strict = row.Strict
			s.raiseCount(now, a, row.Count)
		}
		a.retry()
		c.dropIfEmpty(a)
	}
}

// allot shares one allotment among a run of asks for the same size, which is what most AMs send.
func (c *Consumer) allot(row *Row) *model.Allotment {
	if last := c.allotment; last == nil || last.Asked != row.Size || last.Charged != row.Charged {
		c.allotment = &model.Allotment{Asked: row.Size, Charged: row.Charged}
	}
	return c.allotment
}

func (a *ask) describes(row *Row) bool {
	return a.allotment != nil && a.allotment.Asked == row.Size && a.allotment.Charged == row.Charged && slices.Equal(a.partitions, row.Partitions)
}

// Return puts back the ask behind a grant that its consumer never got to use. The holding is released apart.
func (s *Scheduler) Return(now model.Time, h *Holding) {
	c, was := h.Consumer, h.origin
	a := c.ask(was.key)
	if a.count == 0 {
		a.allotment, a.partitions, a.places.strict, a.master = h.Allotment, was.partitions, was.places.strict, was.master
	}
	c.rows += a.places.restore(h.Node, h.level)
	s.raiseCount(now, a, min(a.count, math.MaxInt32-1)+1)
	a.retry()
}

func (c *Consumer) ask(key model.AskKey) *ask {
	a := c.asks[key]
	if a == nil {
		a = &ask{consumer: c, key: key}
		a.wantedSeat.owner, c.asks[key] = a, a
		c.rows++
	}
	return a
}

// dropIfEmpty keeps an ask that still names places: a client resends only the rows that changed.
func (c *Consumer) dropIfEmpty(a *ask) {
	if a.count == 0 && a.places.empty() {
		delete(c.asks, a.key)
		c.rows--
	}
}

// newRows counts the rows that would add to the consumer's table.
func (c *Consumer) newRows(rows []model.AskRow) (n int) {
	for i := range rows {
		row := &rows[i]
		a := c.asks[row.AskKey]
		if row.Count > 0 && (a == nil || row.Place != model.AnyNode && !a.places.has(row.Place)) {
			n++
		}
	}
	return n
}

func (c *Consumer) newAsks(rows []model.AskRow) int {
	keys := map[model.AskKey]bool{}
	for i := range rows {
		if rows[i].Count > 0 && c.asks[rows[i].AskKey] == nil {
			keys[rows[i].AskKey] = true
		}
	}
	return len(keys)
}

func (s *Scheduler) raiseCount(now model.Time, a *ask, count int32) {
	if a.count == 0 {
		a.since, a.patience, a.restUntil = now, 0, 0
	}
	s.setCount(a, count)
}

func (s *Scheduler) setCount(a *ask, count int32) {
	was := a.count
	a.count = count
	a.trimClaims()
	switch {
	case was == 0 && count > 0:
		s.wanting++
		a.consumer.wanting.set(&a.wantedSeat, true)
		s.openBids(a)
	case was > 0 && count == 0:
		s.wanting--
		a.consumer.wanting.set(&a.wantedSeat, false)
		s.closeBids(a)
	}
}

// consume counts a grant against the ask's rows, as YARN's clients expect the scheduler to.
func (s *Scheduler) consume(a *ask, where placement) {
	c := a.consumer
	grown := a.places.consume(where.node, where.level)
	c.rows += grown
	s.setCount(a, a.count-1)
	if grown < 0 {
		a.retry() // with a place used up, it may have nothing left to wait for
	}
	c.dropIfEmpty(a)
	if c.paused() {
		c.requeue()
	}
}
