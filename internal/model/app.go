package model

import (
	"fmt"
	"strings"
	"time"

	"bobbin/internal/res"
)

// AppState is where an application stands. YARN's NEW, NEW_SAVING and SUBMITTED are never seen,
// because an application is shown to nobody until it is stored and accepted.
type AppState uint8

// An application is Finished when its AM said so, whatever FinalStatus it gave.
const (
	AppAccepted AppState = iota
	AppRunning
	AppFinished
	AppFailed
	AppKilled
	AppStates
)

func (s AppState) String() string {
	return [...]string{"ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"}[s]
}

// Ended reports whether the state is final.
func (s AppState) Ended() bool { return s >= AppFinished }

// FinalStatus is the verdict on an application's work.
type FinalStatus uint8

// The values are those of YARN's FinalApplicationStatus.
const (
	FinalUndefined FinalStatus = iota
	FinalSucceeded
	FinalFailed
	FinalKilled
	FinalEnded
)

func (s FinalStatus) String() string {
	return [...]string{"UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"}[s]
}

// AttemptState is where one run of an AM stands.
type AttemptState uint8

// The states, in the order that an attempt passes through them.
const (
	AttemptScheduled AttemptState = iota // waiting for the AM's container
	AttemptAllocated                     // asking the node to start it
	AttemptLaunched                      // waiting for the AM to register
	AttemptRunning
	AttemptFinishing // the AM has given its verdict, and may tidy up before it exits
	AttemptFinished
	AttemptFailed
	AttemptKilled
)

func (s AttemptState) String() string {
	return [...]string{"SCHEDULED", "ALLOCATED", "LAUNCHED", "RUNNING", "FINISHING", "FINISHED", "FAILED", "KILLED"}[s]
}

// Ended reports whether the state is final.
func (s AttemptState) Ended() bool { return s >= AttemptFinished }

// AppInfo is the part of a submission that never changes and that anyone may see.
type AppInfo struct {
	ID               AppID
	User, Name, Type string
	Tags             []string
	Unmanaged        bool   // the client runs the AM itself
	Labels           string // the expression for asks that give none
	ACLs             AppACLs
}

// Submission is an application as its client described it.
type Submission struct {
	AppInfo
	Groups         []string // the user's
	Queue          string   // as the client named it; the placement rules decide
	Priority       *int32   // nil leaves it to the queue
	WorkerCPU      int64    // if set, what each worker is charged in the CPU slot, whatever it asks for
	MasterAsk      []AskRow // one row for AnyNode, and any for hosts and racks
	KeepContainers bool     // workers outlive a failed AM
	MaxAttempts    int32
	FailureWindow  time.Duration // older failures are forgiven; zero means never
	Lifetime       time.Duration // zero leaves it to the queue
	Context        []byte        // the client's own bytes, which the core does not open
}

// AttemptStatus is what is known of one attempt.
type AttemptStatus struct {
	ID    AttemptID
	State AttemptState
	// Master is the AM's container, on MasterNode. The node is nil until there is one.
	Master     ContainerID
	MasterNode *Node
	// Host, Port and TrackingURL are as the AM gave them. The URL may lack a scheme.
	Host           string
	Port           int32
	TrackingURL    string
	Diagnostics    string
	Started, Ended Time
	Blamed         bool // it failed in a way that uses up one of the application's attempts
}

// AppStatus is what is known of an application.
type AppStatus struct {
	AppInfo
	Queue    string // the full path
	Priority int32
	State    AppState
	Final    FinalStatus
	Note     string // why it ended, or why its last attempt did; see Diagnostics
	Progress float32

	Submitted, Launched, Ended Time
	Deadline                   Time            // when its lifetime is over
	Attempts                   []AttemptStatus // never empty

	Used, Pending                 res.Vector
	Containers, PendingContainers int
	Usage                         Usage
	Preempted                     Preempted
	MasterLabels                  string // the expression that placed its AM
	Waits                         []Wait // the first few
}

// Attempt returns the latest attempt.
func (a *AppStatus) Attempt() *AttemptStatus { return &a.Attempts[len(a.Attempts)-1] }

// Stage says what an accepted application is waiting for once the scheduler has done its part.
func (a *AppStatus) Stage() string {
	attempt := a.Attempt()
	switch {
	case a.State != AppAccepted || attempt.State == AttemptScheduled:
		return ""
	case a.Unmanaged:
		return "Waiting for the unmanaged AM, which its client starts, to register."
	case attempt.MasterNode == nil:
		return "Waiting for the AM to register."
	case attempt.State == AttemptAllocated:
		return strings.TrimSpace(fmt.Sprintf("Asking node %s to start the AM. %s", attempt.MasterNode.ID, attempt.MasterNode.AddressProblem))
	}
	return fmt.Sprintf("Node %s is starting the AM in %s; waiting for the AM to register.", attempt.MasterNode.ID, attempt.Master)
}

// Diagnostics is the text that every surface shows: what the application waits for, and what went wrong.
func (a *AppStatus) Diagnostics() string {
	var lines []string
	for _, w := range a.Waits {
		lines = append(lines, w.String())
	}
	for _, text := range []string{a.Stage(), a.Note} {
		if text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// ResourceSeconds returns how much the application has held over time: MiB-seconds and vcore-seconds.
func (a *AppStatus) ResourceSeconds(now Time) (memory, vcores int64) {
	u := a.Usage
	u.Accrue(now, &a.Used)
	return u.Seconds()
}

// Preempted is what an application has lost to preemption.
type Preempted struct {
	Workers, Masters int
	Size             res.Vector
	Usage            Usage // the work that was lost
}

// Usage is resources held, integrated over time up to At.
type Usage struct {
	MemoryMillis, CPUMillis float64
	At                      Time
}

// Seconds returns it in MiB-seconds and vcore-seconds.
func (u Usage) Seconds() (memory, vcores int64) {
	return int64(u.MemoryMillis / 1000), int64(u.CPUMillis / 1000 / res.Core)
}

// Accrue adds the time since At, during which held did not change.
func (u *Usage) Accrue(now Time, held *res.Vector) {
	if now <= u.At {
		return
	}
	// The conversions forbid fused multiply-add, so that every processor gives the same sum.
	elapsed := float64(now - u.At)
	u.MemoryMillis += float64(elapsed * float64(held[res.Memory]))
	u.CPUMillis += float64(elapsed * float64(held[res.CPU]))
	u.At = now
}
