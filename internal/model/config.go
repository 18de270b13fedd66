package model

import (
	"time"

	"bobbin/internal/res"
)

// Config is the policy that the core follows.
type Config struct {
	Root QueueConfig
	// CountCPU is false under YARN's default calculator, which places and shares by memory alone.
	CountCPU bool

	MinAllocation res.Vector // sizes are raised to a multiple of it
	MaxAllocation res.Vector

	MaxAttempts       int32 // for an application that names no number
	GlobalMaxAttempts int32 // the most that an application may name
	MaxPriority       int32
	MaxLiveApps       int // in the whole cluster
	MaxEndedApps      int // how many ended applications stay known

	MasterExpiry time.Duration // silence after which an AM has failed
	NodeQuiet    time.Duration // silence after which a node gets no new work
	NodeExpiry   time.Duration // silence after which a node is lost
	LaunchExpiry time.Duration // how long a collected container may stay unstarted
}

// QueueConfig is one queue and those beneath it. Applications run only in queues without children.
type QueueConfig struct {
	Name string // the last part of its path
	// Guarantee and Maximum are fractions, 0 to 1, of the parent's guarantee and maximum.
	Guarantee, Maximum float64
	Stopped            bool // it takes no new applications, nor do the queues beneath it

	// MasterShare is the fraction of a leaf's room that AMs may take; MasterShareKey is the setting that changes it.
	MasterShare    float64
	MasterShareKey string
	MaxApps        int // live applications in a leaf
	Order          Order

	Children []QueueConfig
}

// Order says which application in a queue is served first.
type Order uint8

// The orders are the Capacity Scheduler's ordering policies.
const (
	FIFO Order = iota // highest priority, then oldest
	Fair              // smallest dominant share, then oldest
)

// CapacityKey spells a queue's setting in capacity-scheduler.xml, for messages that name a remedy.
func CapacityKey(path, setting string) string {
	return "yarn.scheduler.capacity." + path + "." + setting
}
