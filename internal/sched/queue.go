package sched

import (
	"math"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// Queue is one queue of the tree.
type Queue struct {
	Path     string
	config   *model.QueueConfig
	parent   *Queue
	children []*Queue

	// Fractions of the whole cluster, and the amounts that they come to at its present size.
	guaranteedShare, maximumShare float64
	guaranteed, maximum           res.Vector

	used, masterUsed res.Vector
	holdings         int
	consumers        roster[*Consumer]

	rank           rank[*Queue] // among its siblings
	readyChildren  heap[*Queue]
	readyConsumers heap[*Consumer]

	full                   bool // too close to its maximum for any ask, so it is out of its parent's heap
	overLimit, overMasters lot
	limitedSeat            seat[*Queue]
}

// Leaf reports whether consumers may be added to the queue.
func (q *Queue) Leaf() bool { return len(q.children) == 0 }

// MaxApps is how many live applications a leaf may have.
func (q *Queue) MaxApps() int { return q.config.MaxApps }

// Consumers is how many a leaf has.
func (q *Queue) Consumers() int { return len(q.consumers) }

// StoppedAt returns the queue, or the nearest above it, that is stopped; nil if none is.
func (q *Queue) StoppedAt() *Queue {
	for q != nil && !q.config.Stopped {
		q = q.parent
	}
	return q
}

// Queue finds a queue by its full path, or by a short name that no other queue shares.
func (s *Scheduler) Queue(name string) *Queue { return s.byName[name] }

// Queues lists every queue, parents first.
func (s *Scheduler) Queues() []*Queue { return s.queues }

func (s *Scheduler) addQueue(parent *Queue, config *model.QueueConfig) *Queue {
	q := &Queue{Path: config.Name, config: config, parent: parent, guaranteedShare: 1, maximumShare: 1}
	q.rank = rank[*Queue]{tie: int64(len(s.queues)), owner: q}
	q.limitedSeat.owner = q
	if parent != nil {
		q.Path = parent.Path + "." + config.Name
		q.guaranteedShare = parent.guaranteedShare * config.Guarantee
		q.maximumShare = parent.maximumShare * config.Maximum
	}
	s.queues = append(s.queues, q)
	for i := range config.Children {
		q.children = append(q.children, s.addQueue(q, &config.Children[i]))
	}
	return q
}

func (s *Scheduler) nameQueues() {
	namesakes := map[string]int{}
	for _, q := range s.queues {
		namesakes[q.config.Name]++
	}
	for _, q := range s.queues {
		s.byName[q.Path] = q
		if namesakes[q.config.Name] == 1 {
			s.byName[q.config.Name] = q
		}
	}
}

func (q *Queue) hasReady() bool { return len(q.readyChildren)+len(q.readyConsumers) > 0 }

// requeue brings the heaps above q up to date with its key and with whether it has anything to try.
func (q *Queue) requeue() {
	for ; q.parent != nil; q = q.parent {
		q.parent.readyChildren.set(&q.rank, q.hasReady() && !q.full)
	}
}

// charge adds to what a consumer and its queues hold. The amount and count are negative for a release.
func (s *Scheduler) charge(c *Consumer, amount *res.Vector, count int, master bool) {
	c.Used.Add(amount)
	c.Holdings += count
	if master {
		c.masterUsed.Add(amount)
		c.queue.masterUsed.Add(amount)
	}
	s.chargeQueues(c.queue, amount, count)
	s.rankConsumer(c)
}

func (s *Scheduler) chargeQueues(q *Queue, amount *res.Vector, count int) {
	for ; q != nil; q = q.parent {
		q.used.Add(amount)
		q.holdings += count
		s.rankQueue(q)
	}
}

// rankQueue orders siblings by how much of their guarantee they use. Queues without one come last.
func (s *Scheduler) rankQueue(q *Queue) {
	const last = 1 << 32
	share := s.dominantShare(&q.used)
	if q.guaranteedShare > 0 {
		q.rank.key = min(share/q.guaranteedShare, last-1)
	} else {
		q.rank.key = last + share
	}
}

// dominantShare is the largest fraction of any counted resource that used takes of the cluster.
// It only divides, which every processor rounds alike, so that a replay makes the same choices.
func (s *Scheduler) dominantShare(used *res.Vector) float64 {
	share := 0.0
	for i, total := range &s.capacity {
		if total > 0 && (i != res.CPU || s.countCPU) {
			if part := float64(used[i]) / float64(total); part > share {
				share = part
			}
		}
	}
	return share
}

// resize recomputes everything that depends on the cluster's size.
func (s *Scheduler) resize() {
	for _, q := range s.queues {
		q.guaranteed = fraction(s.capacity, q.guaranteedShare)
		q.maximum = fraction(s.capacity, q.maximumShare)
		s.rankQueue(q)
		q.requeue()
		if q.config.Order == model.Fair {
			for _, c := range q.consumers {
				s.rankConsumer(c.owner)
			}
		}
	}
}

func fraction(v res.Vector, f float64) res.Vector {
	// The nudge keeps 30% of 10240 from coming out as 3071. The conversion forbids fused multiply-add.
	const nudge = 1e-3
	for i := range v {
		v[i] = int64(math.Floor(float64(float64(v[i])*f) + nudge))
	}
	return v
}
