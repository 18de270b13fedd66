package model

// Limits on the tree of queues, whether they are declared or created on demand.
const (
	MaxQueues        = 20000 // declared
	MaxCreatedQueues = 10000 // created on demand, at one time
	MaxQueueDepth    = 32    // levels beneath root
	MaxQueueName     = 255   // bytes in one part of a path
)

// Placement is the rules that choose an application's queue. Package queues interprets it.
// If no rule decides, a Capacity Scheduler's application goes where it asked to, and a Fair
// Scheduler's is refused.
type Placement struct {
	Rules []Rule // the first that decides wins
	// KeepNamed exempts an application that names a queue other than "default" from the rules.
	KeepNamed bool
}

// The variables of a Rule's Queue. Each stands for a whole part of the path, or for several.
// A dot in the name of a user or group becomes _dot_. A rule fails if one of its variables has no value.
const (
	VarUser           = "%user"
	VarPrimaryGroup   = "%primary_group"
	VarSecondaryGroup = "%secondary_group" // the first for which there is such a queue
	VarApplication    = "%application"     // its name
	VarSpecified      = "%specified"       // the queue that it named, unless that is "default"
	VarDefault        = "%default"         // root.default, until a rule sets another
)

// Rule is one of a Capacity Scheduler's mappings, or of a Fair Scheduler's placement rules.
// The latter's specified is Queue "%specified", and its nestedUserQueue around primaryGroup is
// "root.%primary_group.%user".
type Rule struct {
	Match Match
	Name  string // what Match compares with

	Do    Verdict
	Queue string // for Place and SetDefault: a name or path, which may hold variables
	// Create lets the rule make the leaf, and CreateParent what is missing above it, where a Creation allows.
	Create, CreateParent bool
	Otherwise            Fallback // if Queue cannot take applications

	Source string // how a message names the rule, such as `rule 2 (user) of queuePlacementPolicy`
}

// Match is which applications a rule is for.
type Match uint8

// The matches.
const (
	MatchAll Match = iota
	MatchUser
	MatchGroup // any of the user's
	MatchApplication
)

// Verdict is what a rule does with an application that it matches.
type Verdict uint8

// The verdicts.
const (
	Place Verdict = iota
	Reject
	SetDefault // changes VarDefault for the rules that follow
)

// Fallback is what happens when a rule cannot place an application.
type Fallback uint8

// The fallbacks.
const (
	OrSkip Fallback = iota
	OrReject
	OrDefault
)

// Creation says how queues are made on demand beneath a parent. Package queues interprets it.
// The templates are complete but for their names, and have no children.
type Creation struct {
	Leaf QueueConfig
	// Parent is nil if only leaves may be made. If its own Create is nil, this Creation serves
	// beneath it too, to any depth.
	Parent *QueueConfig
	// Named replaces the templates for queues with these names.
	Named map[string]*Creation

	MaxChildren    Limit  // of the parent, declared ones included
	MaxChildrenKey string // the setting that changes it
}

// ACL is a set of users. The zero value is nobody.
type ACL struct {
	Everyone      bool
	Users, Groups []string
}

// Access is who may do what in the whole cluster. Package queues interprets it.
type Access struct {
	// Enforce is yarn.acl.enable. Without it, the ACLs of queues and applications admit everyone,
	// except that a Fair Scheduler's queues always check who submits, as in YARN.
	Enforce bool
	// Admins is yarn.admin.acl, whose default is Everyone. As in YARN, it guards administration even without Enforce.
	Admins ACL
	Daemon string // the user that the ResourceManager runs as, who is always an administrator
}

// QueueACLs is who may do what in one queue, besides those whom the queues above it admit.
// In both of YARN's files the default is Everyone for root, and nobody elsewhere.
type QueueACLs struct {
	Submit, Administer ACL
	Priorities         []PriorityACL // of a leaf, by rising Max; none leaves every priority to everyone
}

// PriorityACL lets some users submit with priorities up to Max.
type PriorityACL struct {
	Who          ACL
	Max, Default int32
}

// AppACLs is who, besides its owner and administrators, may see or change an application.
type AppACLs struct{ View, Modify ACL }

// User is a caller, with the groups that were looked up for it at the edge. The first is the primary one.
type User struct {
	Name   string
	Groups []string
}
