package model

import (
	"time"

	"bobbin/internal/res"
)

// Config is the policy that the core follows. Both of YARN's queue files compile to it.
type Config struct {
	Root    QueueConfig
	Dialect Dialect
	// CountCPU is false under the Capacity Scheduler's default calculator, which places and shares by memory alone.
	CountCPU  bool
	Resources res.Types

	MinAllocation res.Vector
	Increment     res.Vector // sizes are raised to a multiple of it
	MaxAllocation res.Vector

	Placement Placement
	Access    Access
	// UserMaxRunning limits a user's running applications in the whole cluster.
	UserMaxRunning PerUser

	MaxAttempts       int32 // for an application that names no number
	GlobalMaxAttempts int32 // the most that an application may name
	MaxPriority       int32
	MaxLiveApps       int // in the whole cluster
	MaxEndedApps      int // how many ended applications stay known

	MasterExpiry time.Duration // silence after which an AM has failed
	NodeQuiet    time.Duration // silence after which a node gets no new work
	NodeExpiry   time.Duration // silence after which a node is lost
	LaunchExpiry time.Duration // how long a collected container may stay unstarted

	Locality   Locality
	Packing    Packing
	Strain     Strain
	Preemption Preemption
}

// Dialect is the kind of file that the queues came from. It decides how a setting is spelt in a message.
type Dialect uint8

// The dialects.
const (
	CapacityFile Dialect = iota
	FairFile
)

// Limit is a number of applications. The zero value is no limit.
type Limit struct {
	Set  bool
	Most int
}

// AtMost returns a limit.
func AtMost(n int) Limit { return Limit{true, n} }

// Reached reports whether one more would pass the limit.
func (l Limit) Reached(count int) bool { return l.Set && count >= l.Most }

// PerUser is a limit with exceptions.
type PerUser struct {
	Default Limit
	ByUser  map[string]Limit
}

// Of returns a user's limit.
func (p PerUser) Of(user string) Limit {
	if own, ok := p.ByUser[user]; ok {
		return own
	}
	return p.Default
}

// Locality is how long an ask that names hosts or racks waits for them before it takes the next best.
type Locality struct {
	HostWait time.Duration // before a named rack will do
	RackWait time.Duration // and then, before any node will
}

// Packing keeps one resource from being stranded by the other. It applies only where CPU is counted.
type Packing struct {
	// Match sends an ask that leans to memory, or to CPU, to nodes whose free room leans the same way.
	Match bool
	// Wait is how long the ask that is first in line may be passed over for better matches.
	Wait time.Duration
}

// Strain is when a node is too busy for new work, unless no other has room. Zero turns a test off.
type Strain struct {
	Load     float32 // load average for each core
	Pressure float32 // percent of the time that tasks stalled
}

// Preemption is how room is taken back.
type Preemption struct {
	Between, Within bool          // between queues; between the applications of one leaf
	Every           time.Duration // how often victims are chosen
	Notice          time.Duration // between telling an AM and the kill
	// PerRound is the most of a partition, 0 to 1, that one round may claim. One container always may be.
	PerRound float64
	// AboveUse is how full, 0 to 1, a partition must be before anything is preempted.
	AboveUse float64
}
