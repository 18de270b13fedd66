package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// ask is a shape and a count, with the places where the consumer would like them.
type ask struct {
	consumer *Consumer
	key      model.AskKey
	count    int32
	size     res.Vector
	shape    *shape // nil while the count is zero
	since    model.Time

	places places
	master bool
	avoid  []model.NodeID // taken only if no other node will do

	rank       rank[*ask]
	wantedSeat seat[*ask]
	parked     *lot
	parkedSeat seat[*ask]
}

// Origin remembers which ask a grant answered, and at which level.
type Origin struct {
	ask   *ask
	level level
}

// Key returns the key of the ask.
func (o Origin) Key() model.AskKey { return o.ask.key }

// SetAsks applies rows of the consumer's ask table. Their sizes must be rounded already.
func (s *Scheduler) SetAsks(now model.Time, c *Consumer, rows []model.AskRow) {
	for i := range rows {
		row := &rows[i]
		a := c.ask(row.AskKey)
		if row.Place != model.AnyNode {
			c.rows += a.places.set(row.Place, row.Count, row.Strict)
		} else {
			if row.Size != a.size {
				s.setCount(a, 0)
			}
			a.size, a.places.strict = row.Size, row.Strict
			s.raiseCount(now, a, row.Count)
		}
		a.unpark()
		c.dropIfEmpty(a)
	}
	c.requeue()
}

// AskForMaster asks for one container that counts against the queue's AM limit. The rows share one key.
func (s *Scheduler) AskForMaster(now model.Time, c *Consumer, rows []model.AskRow, avoid []model.NodeID) {
	s.SetAsks(now, c, rows)
	a := c.asks[rows[0].AskKey]
	a.master, a.avoid = true, avoid
}

// Return puts back the ask behind a grant that its consumer never got to use. The holding is released apart.
func (s *Scheduler) Return(now model.Time, g Grant) {
	c, was := g.Consumer, g.Origin.ask
	a := c.ask(was.key)
	if a.count == 0 {
		a.size, a.places.strict, a.master = g.Asked, was.places.strict, was.master
	}
	c.rows += a.places.restore(g.Node, g.Origin.level)
	s.raiseCount(now, a, min(a.count, maxCount-1)+1)
	a.unpark()
	c.requeue()
}

const maxCount = 1<<31 - 1

func (c *Consumer) ask(key model.AskKey) *ask {
	a := c.asks[key]
	if a == nil {
		a = &ask{consumer: c, key: key}
		a.rank = rank[*ask]{key: float64(key.Priority), tie: key.RequestID, owner: a}
		a.wantedSeat.owner, a.parkedSeat.owner = a, a
		c.asks[key] = a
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

func (s *Scheduler) raiseCount(now model.Time, a *ask, count int32) {
	if a.count == 0 {
		a.since = now
	}
	s.setCount(a, count)
}

// setCount leaves the caller to requeue the consumer.
func (s *Scheduler) setCount(a *ask, count int32) {
	c, wanted := a.consumer, count > 0
	changed := wanted != (a.count > 0)
	if a.count = count; !changed {
		return
	}
	c.wanting.set(&a.wantedSeat, wanted)
	if wanted {
		a.shape = s.wantShape(a.size)
		c.readyAsks.set(&a.rank, true)
		return
	}
	a.leaveLot()
	c.readyAsks.set(&a.rank, false)
	s.dropShape(a.shape)
	a.shape = nil
}

// consume counts a grant against the ask's rows, as YARN's clients expect the scheduler to.
func (s *Scheduler) consume(a *ask, node *Node, level level) {
	a.consumer.rows += a.places.consume(node, level)
	s.setCount(a, a.count-1)
	a.consumer.dropIfEmpty(a)
}
