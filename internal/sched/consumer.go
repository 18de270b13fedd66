package sched

import (
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Limits on what one consumer can make the scheduler hold.
const (
	MaxAskRows     = 100_000
	MaxBlacklist   = 50_000
	MaxUncollected = 20_000
)

// Consumer is something that asks for room and holds it. The exported fields are for reading.
type Consumer struct {
	Owner    any
	Used     res.Vector
	Holdings int

	queue      *Queue
	priority   int32
	masterUsed res.Vector

	asks        map[model.AskKey]*ask
	rows        int
	wanting     roster[*ask] // asks with a count
	readyAsks   heap[*ask]   // those of them that are not parked
	blacklist   map[string]struct{}
	uncollected int

	rank rank[*Consumer]
	seat seat[*Consumer]
}

// Queue returns the consumer's leaf.
func (c *Consumer) Queue() *Queue { return c.queue }

// Waiting reports whether the consumer wants anything.
func (c *Consumer) Waiting() bool { return len(c.wanting) > 0 }

// AddConsumer adds a consumer to a leaf. Among equals, the one added first is served first.
func (s *Scheduler) AddConsumer(leaf *Queue, priority int32, owner any) *Consumer {
	s.consumers++
	c := &Consumer{Owner: owner, queue: leaf, priority: priority, asks: map[model.AskKey]*ask{}}
	c.rank = rank[*Consumer]{tie: s.consumers, owner: c}
	c.seat.owner = c
	leaf.consumers.set(&c.seat, true)
	s.rankConsumer(c)
	return c
}

// RemoveConsumer removes a consumer that holds nothing.
func (s *Scheduler) RemoveConsumer(c *Consumer) {
	if c.Holdings != 0 {
		panic("queue " + c.queue.Path + ": removing a consumer that still holds " + c.Used.String())
	}
	s.Reset(c)
	c.queue.consumers.set(&c.seat, false)
}

// Reset drops a consumer's asks and blacklist. It keeps its holdings and its place in the queue.
func (s *Scheduler) Reset(c *Consumer) {
	for len(c.wanting) > 0 {
		s.setCount(c.wanting[0].owner, 0)
	}
	clear(c.asks)
	c.rows, c.blacklist, c.uncollected = 0, nil, 0
	c.requeue()
}

// SetPriority changes a consumer's place in a FIFO queue. Higher priorities come first.
func (s *Scheduler) SetPriority(c *Consumer, priority int32) {
	c.priority = priority
	s.rankConsumer(c)
}

// Move takes a consumer and its holdings to another leaf, even past that leaf's maximum.
func (s *Scheduler) Move(c *Consumer, leaf *Queue) {
	from := c.queue
	from.consumers.set(&c.seat, false)
	from.readyConsumers.set(&c.rank, false)
	from.masterUsed.Sub(&c.masterUsed)
	s.chargeQueues(from, new(res.Vector{}.Minus(c.Used)), -c.Holdings)
	from.requeue()

	c.queue = leaf
	leaf.consumers.set(&c.seat, true)
	leaf.masterUsed.Add(&c.masterUsed)
	s.chargeQueues(leaf, &c.Used, c.Holdings)
	s.rankConsumer(c)
	s.retry(c)
	s.loosened = true
}

// Collected notes that the consumer has picked up its grants, and so may have more.
func (s *Scheduler) Collected(c *Consumer) {
	paused := c.paused()
	if c.uncollected = 0; paused {
		c.requeue()
	}
}

// Blacklist changes the hosts and racks on which a consumer is not placed.
func (s *Scheduler) Blacklist(c *Consumer, add, remove []string) {
	if c.blacklist == nil && len(add) > 0 {
		c.blacklist = map[string]struct{}{}
	}
	for _, name := range add {
		c.blacklist[name] = struct{}{}
	}
	for _, name := range remove {
		delete(c.blacklist, name)
	}
	if len(remove) > 0 {
		s.retry(c)
	}
}

// CheckGrowth refuses rows and blacklist entries that would take the consumer past a limit.
func (c *Consumer) CheckGrowth(rows []model.AskRow, blacklist []string) error {
	if c.rows+len(rows) > MaxAskRows && c.rows+c.newRows(rows) > MaxAskRows {
		return model.Refuse(model.BadAsk, "An application may have at most %d rows of asks outstanding. Ask for fewer at a time, or name fewer hosts.", MaxAskRows)
	}
	entries := len(c.blacklist)
	for _, name := range blacklist {
		if _, known := c.blacklist[name]; !known {
			entries++
		}
	}
	if entries > MaxBlacklist {
		return model.Refuse(model.BadAsk, "An application may blacklist at most %d hosts and racks. Remove some first.", MaxBlacklist)
	}
	return nil
}

func (c *Consumer) paused() bool { return c.uncollected >= MaxUncollected }

func (s *Scheduler) rankConsumer(c *Consumer) {
	if c.queue.config.Order == model.Fair {
		c.rank.key = s.dominantShare(&c.Used)
	} else {
		c.rank.key = -float64(c.priority)
	}
	c.requeue()
}

func (c *Consumer) requeue() {
	c.queue.readyConsumers.set(&c.rank, len(c.readyAsks) > 0 && !c.paused())
	c.queue.requeue()
}
