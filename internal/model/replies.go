package model

import (
	"fmt"

	"bobbin/internal/res"
)

// Registration answers RegisterMaster.
type Registration struct {
	Queue         string
	MaxAllocation res.Vector
	CountCPU      bool
	Inherited     []Grant // containers that earlier attempts left running
}

// Allocation answers Allocate with everything that has happened since the last one.
// Its slices are reused once the same attempt sends its next.
type Allocation struct {
	Grants   []Grant
	Exits    []Exit
	NodeNews []NodeStatus
	// Doomed is every container that is under notice of preemption, in each answer until it ends or is reprieved.
	Doomed     []ContainerID
	DoomedSize res.Vector // what they were asked with, in all
	Resized    []Resized
	NotResized []ResizeRefusal
	Headroom   res.Vector
	Nodes      int
	Priority   int32
}

// Problem classifies a refusal, so that each wire can give it the name that its clients know.
type Problem uint8

// The problems.
const (
	Rejected Problem = iota // for a reason that only the text gives
	UnknownApp
	UnknownAttempt
	UnknownContainer
	NotRegistered
	BadMasterRequest
	BadAsk
	BadLabel
	BadRelease
	Denied     // by an ACL
	Overloaded // the same request may succeed later
)

// Refusal is the error for a command that was turned down. It changed nothing.
type Refusal struct {
	Problem Problem
	Text    string
}

func (r *Refusal) Error() string { return r.Text }

// Refuse returns a *Refusal.
func Refuse(problem Problem, format string, args ...any) error {
	return &Refusal{problem, fmt.Sprintf(format, args...)}
}

// NoSuchApp refuses a request about an application that is not known. Tools match its first sentence.
func NoSuchApp(id AppID) error {
	return Refuse(UnknownApp, "Application with id '%s' doesn't exist in RM. It was never submitted, or ended so long ago that "+
		"yarn.resourcemanager.max-completed-applications newer ones have ended since.", id)
}

// NoSuchAttempt refuses a request about an attempt that is not known, or no longer live.
func NoSuchAttempt(id AttemptID) error {
	return Refuse(UnknownAttempt, "Application attempt %s doesn't exist in RM, or has ended.", id)
}

// Unregistered refuses a request of an AM that has to register first.
func Unregistered(id AttemptID) error {
	return Refuse(NotRegistered, "The AM of %s is not registered with this ResourceManager. It must register first.", id)
}

// NoSuchContainer refuses a request about a container that is not live.
func NoSuchContainer(id ContainerID) error {
	return Refuse(UnknownContainer, "Container with id '%s' doesn't exist in RM. Only live containers are kept.", id)
}
