package main

import (
	"math/rand/v2"
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// replicas is how many hosts an ask names, as for a block of HDFS.
const replicas = 3

// master is a simulated AM, which wants containers of one size.
type master struct {
	attempt model.AttemptID
	size    res.Vector
	labels  string
	hosts   []*model.Node // where its data may be; nil if it names no hosts

	running, started bool    // it has registered; it has asked
	containers       []int64 // oldest first
	waiting          int
	owed             float64 // the part of a container that it has yet to release
	named            [replicas]*model.Node
	call             model.Allocate // the core keeps none of it, so each call reuses the last
}

// release begins a call that gives up a part of the containers, and returns how many that is.
func (m *master) release(part float64) int {
	m.owed += part * float64(len(m.containers))
	n := int(m.owed)
	m.owed -= float64(n)
	m.call = model.Allocate{Attempt: m.attempt, Release: m.call.Release[:0], Asks: m.call.Asks[:0]}
	for _, seq := range m.containers[:n] {
		m.call.Release = append(m.call.Release, model.ContainerID{Attempt: m.attempt, Seq: seq})
	}
	m.containers = m.containers[:copy(m.containers, m.containers[n:])]
	return n
}

// ask raises the number of containers that it waits for. If it names hosts, it withdraws the last ones and names others.
func (m *master) ask(count int, random *rand.Rand) {
	if count == m.waiting {
		return
	}
	m.waiting = count
	if m.hosts != nil {
		m.name(0)
		for i := range m.named {
			m.named[i] = m.hosts[random.IntN(len(m.hosts))]
		}
		m.name(count)
	}
	m.call.Asks = append(m.call.Asks, model.AskRow{Place: model.AnyNode, Count: int32(count), Size: m.size, Labels: m.labels})
}

func (m *master) name(count int) {
	for _, n := range m.named {
		if n != nil {
			m.call.Asks = append(m.call.Asks,
				model.AskRow{Place: n.ID.Host, Count: int32(count), Size: m.size}, model.AskRow{Place: n.Rack, Count: int32(count), Size: m.size})
		}
	}
}

// receive takes grants, and returns how many are on a host that it names.
func (m *master) receive(grants []model.Grant) (onNamedHost int) {
	for i := range grants {
		m.containers = append(m.containers, grants[i].ID.Seq)
		if slices.Contains(m.named[:], grants[i].Node) {
			onNamedHost++
		}
	}
	m.waiting = max(0, m.waiting-len(grants))
	return onNamedHost
}
