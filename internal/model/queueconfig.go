package model

import (
	"time"

	"bobbin/internal/res"
)

// QueueConfig is one queue and those beneath it, with all that it inherits filled in, but for ACLs.
type QueueConfig struct {
	Name    string // the last part of its path
	Parent  bool   // it takes no applications even while it has no children
	Stopped bool   // it takes no new applications, nor do the queues beneath it

	// Shares is the queue's part of each partition; the default one is named "". Without an entry it has none.
	Shares map[string]Share
	// Labels are the partitions that it may use besides the default one, or AnyLabel.
	Labels        []string
	DefaultLabels string // the expression for asks that give none

	// How those directly beneath it take turns.
	Order      Order // of a leaf's applications
	ByWeight   bool  // child queues: as in the Fair Scheduler; otherwise by the part of their guarantee in use
	ByPriority bool  // child queues: by Priority, among those on the same side of their guarantee
	ByMemory   bool  // use is measured in memory alone, even where CPU is counted

	Priority int32 // among its siblings

	// MasterShare is the fraction of a leaf's room that AMs may take; negative means all.
	MasterShare    float64
	MasterShareKey string // the setting that changes it
	Users          UserLimits

	MaxApps        Limit // live applications in a leaf; more are refused
	MaxAppsPerUser Limit
	MaxRunning     Limit // applications at or beneath it that may hold containers; more wait

	MaxAllocation                res.Vector // a slot at zero leaves the cluster's
	DefaultPriority              int32
	DefaultLifetime, MaxLifetime time.Duration // zero means unlimited

	ACLs       QueueACLs
	Preemption QueuePreemption
	Pack       bool // fill nodes one by one; otherwise spread over the emptiest

	Create   *Creation // nil unless queues may be created beneath it on demand
	Children []QueueConfig
}

// AnyLabel among a queue's labels admits every partition.
const AnyLabel = "*"

// Order says which application in a leaf is served first.
type Order uint8

// The orders.
const (
	FIFO Order = iota // highest priority, then oldest
	Fair              // smallest share, then oldest
)

// Share is a queue's part of one partition.
type Share struct {
	// Guarantee is, slot by slot, an amount, a fraction of the parent's, or a weight among siblings.
	Guarantee Amounts
	// Minimum is the Fair Scheduler's minResources, which is served before weights count.
	Minimum Amounts
	// Maximum is an amount or a fraction. A slot that is unset is the parent's.
	Maximum Amounts
	// MasterShare, if positive, replaces the queue's in this partition.
	MasterShare float64
}

// Amounts is an Amount for each slot of a res.Vector.
type Amounts [res.Slots]Amount

// Each returns the same amount for every resource.
func Each(unit Unit, value float64) (all Amounts) {
	for i := range all {
		all[i] = Amount{unit, value}
	}
	return all
}

// Amount is some of one resource.
type Amount struct {
	Unit  Unit
	Value float64
}

// Unit is what an Amount's value counts.
type Unit uint8

// The units.
const (
	Unset     Unit = iota
	Absolute       // in the slot's own unit
	OfParent       // a fraction, 0 to 1
	OfCluster      // a fraction of the partition
	Weight
)

// UserLimits bound one user's part of a leaf. The zero value bounds nothing.
type UserLimits struct {
	// Least is the fraction of the leaf to which a user is held once enough others want it. Zero means 1.
	Least float64
	// Factor caps a user at a multiple of the leaf's guarantee. Zero means no cap.
	Factor  float64
	Weights map[string]float64 // multiply both, for the users named
}

// QueuePreemption is a queue's part in preemption.
type QueuePreemption struct {
	Exempt       bool // other queues never take its containers
	ExemptWithin bool // nor do its own applications
	// How long it must be held below its minimum, and below Threshold times its fair share, before
	// it takes from others. Negative means never.
	MinimumWait, FairWait time.Duration
	Threshold             float64 // zero means 1
}
