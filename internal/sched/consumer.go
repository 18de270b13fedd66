package sched

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
)

// Limits on what one consumer can make the scheduler hold.
const (
	MaxAsks        = 5_000 // each of a priority and request ID
	MaxAskRows     = 100_000
	MaxBlacklist   = 50_000
	MaxUncollected = 20_000
)

// Consumer is something that asks for room and holds it.
type Consumer struct {
	Owner any

	queue    *queues.Queue
	user     string
	priority int32
	serial   int64
	accounts []*account
	held     bool

	asks        map[model.AskKey]*ask
	rows        int
	allotment   *model.Allotment // of its latest ask
	wanting     roster[*ask]     // asks with a count
	blacklist   map[string]struct{}
	uncollected int
	doomed      roster[*Holding]
	seat        seat[*Consumer]
}

// Queue returns the consumer's leaf.
func (c *Consumer) Queue() *queues.Queue { return c.queue }

// Waiting reports whether the consumer wants anything.
func (c *Consumer) Waiting() bool { return len(c.wanting) > 0 }

// Apps is how many consumers are at or beneath a queue.
func (s *Scheduler) Apps(q *queues.Queue) int { return s.apps[q] }

// AddConsumer adds a consumer to a leaf. Among equals, the one added first is served first.
func (s *Scheduler) AddConsumer(leaf *queues.Queue, user string, priority int32, owner any) *Consumer {
	s.serial++
	c := &Consumer{Owner: owner, queue: leaf, user: user, priority: priority, serial: s.serial, asks: map[model.AskKey]*ask{}}
	c.seat.owner = c
	s.consumers.set(&c.seat, true)
	s.countApp(leaf, 1)
	return c
}

// RemoveConsumer removes a consumer that holds nothing. A queue that was created on demand goes with its last one.
func (s *Scheduler) RemoveConsumer(c *Consumer) {
	s.Reset(c)
	for _, acc := range c.accounts {
		if acc.holdings != 0 {
			panic("queue " + c.queue.Path + ": removing a consumer that still holds " + acc.used.String())
		}
		acc.leave()
	}
	s.consumers.set(&c.seat, false)
	s.countApp(c.queue, -1)
	s.prune(c.queue)
}

func (s *Scheduler) countApp(leaf *queues.Queue, change int) {
	if leaf.Created && s.apps[leaf] == 0 {
		s.queuesChanged()
	}
	for q := leaf; q != nil; q = q.Parent {
		if s.apps[q] += change; s.apps[q] == 0 {
			delete(s.apps, q)
		}
	}
}

// queuesChanged follows the coming or going of a queue, which changes its siblings' parts.
func (s *Scheduler) queuesChanged() {
	for _, l := range s.lanes {
		l.resized = true
	}
}

func (s *Scheduler) prune(leaf *queues.Queue) {
	if !leaf.Created || s.apps[leaf] > 0 {
		return
	}
	for q := leaf; q.Created && s.apps[q] == 0; q = q.Parent {
		for _, l := range s.lanes {
			if b := l.branches[q]; b != nil {
				b.parent.children = slices.DeleteFunc(b.parent.children, func(other *branch) bool { return other == b })
				l.loosened.set(&b.loosenedSeat, false)
				l.masterLimited.set(&b.masterSeat, false)
				delete(l.branches, q)
			}
		}
	}
	s.tree.Prune(leaf)
	s.queuesChanged()
}

// Reset drops a consumer's asks and blacklist. It keeps its holdings and its place in the queue.
func (s *Scheduler) Reset(c *Consumer) {
	for len(c.wanting) > 0 {
		s.setCount(c.wanting[0].owner, 0)
	}
	clear(c.asks)
	c.rows, c.blacklist, c.uncollected = 0, nil, 0
}

// SetPriority changes a consumer's place in a FIFO queue. Higher priorities come first.
func (s *Scheduler) SetPriority(c *Consumer, priority int32) {
	c.priority = priority
	c.requeue()
}

// Hold stops or resumes grants to a consumer.
func (s *Scheduler) Hold(c *Consumer, held bool) {
	c.held = held
	for _, seat := range c.wanting {
		a := seat.owner
		for i := range a.bids {
			a.bids[i].activate(!a.master && !held)
		}
	}
	c.requeue()
}

// Move takes a consumer and its holdings to another leaf, even past that leaf's limits.
func (s *Scheduler) Move(c *Consumer, leaf *queues.Queue) {
	for _, seat := range c.wanting {
		s.closeBids(seat.owner)
	}
	from := c.queue
	c.queue = leaf
	s.countApp(leaf, 1)
	s.countApp(from, -1)
	for _, acc := range c.accounts {
		acc.leave()
		acc.join(acc.leaf.lane.branch(leaf))
	}
	for _, seat := range c.wanting {
		s.openBids(seat.owner)
	}
	s.prune(from)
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
	if len(add)+len(remove) == 0 {
		return
	}
	if c.blacklist == nil {
		c.blacklist = map[string]struct{}{}
	}
	for _, name := range add {
		c.blacklist[name] = struct{}{}
	}
	for _, name := range remove {
		delete(c.blacklist, name)
	}
	for _, seat := range c.wanting {
		seat.owner.retry()
	}
}

// CheckGrowth refuses rows and blacklist entries that would take the consumer past a limit.
func (c *Consumer) CheckGrowth(rows []model.AskRow, blacklist []string) error {
	if c.rows+len(rows) > MaxAskRows && c.rows+c.newRows(rows) > MaxAskRows {
		return model.Refuse(model.BadAsk, "An application may have at most %d rows of asks outstanding. Ask for fewer at a time, or name fewer hosts.", MaxAskRows)
	}
	if len(c.asks)+len(rows) > MaxAsks && len(c.asks)+c.newAsks(rows) > MaxAsks {
		return model.Refuse(model.BadAsk, "An application may have at most %d asks outstanding, each of a priority and request ID. Put containers of one size in one ask.", MaxAsks)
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

func (c *Consumer) paused() bool { return c.held || c.uncollected >= MaxUncollected }

func (c *Consumer) requeue() {
	for _, acc := range c.accounts {
		acc.rerank()
		acc.requeue()
	}
}
