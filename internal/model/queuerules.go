package model

// Placement is the rules that choose an application's queue. Package queues interprets it.
type Placement struct{}

// Creation says how queues are made on demand. Package queues interprets it.
type Creation struct{}

// Access is who may do what in the whole cluster. Package queues interprets it.
type Access struct{}

// QueueACLs is who may do what in one queue. Package queues interprets it.
type QueueACLs struct{}

// AppACLs is who, besides its owner, may see or change an application. Package queues interprets it.
type AppACLs struct{}

// User is a caller, with the groups that were looked up for it at the edge. The first is the primary one.
type User struct {
	Name   string
	Groups []string
}
