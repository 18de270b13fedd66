package main

import (
	"fmt"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	shapes       = 200
	nodesPerRack = 40
	usersPerLeaf = 4
)

var nodeSize = res.Of(272<<10, 96)

// shape returns one of 50 sizes of memory, from 1 GiB to 13.25 GiB, with 1 to 4 cores. On average they are in a node's proportions.
func shape(i int) res.Vector { return res.Of(1024+256*int64(i%shapes/4), 1+int64(i%4)) }

// site is the size of a cluster.
type site struct {
	nodes, apps int
	fanOut      []int // how many children a queue has, at each level from the root down
}

// leaves lists the paths of the leaf queues.
func (s site) leaves() []string {
	paths := []string{"root"}
	for _, children := range s.fanOut {
		var below []string
		for _, parent := range paths {
			for i := range children {
				below = append(below, parent+"."+queueName(i))
			}
		}
		paths = below
	}
	return paths
}

func queueName(i int) string { return fmt.Sprintf("q%d", i) }

func hostName(i int) string { return fmt.Sprintf("node%d", i) }

func (s site) node(i int) model.Node {
	return model.Node{ID: model.NodeID{Host: hostName(i), Port: 8041}, Rack: fmt.Sprintf("/rack%d", i/nodesPerRack), Capacity: nodeSize}
}

// config shares every partition evenly by dominant resource, with bobbin's default waits. It sets no limit.
func (s site) config(labels ...string) *model.Config {
	return &model.Config{
		Root:     tree("root", 1, s.fanOut, labels),
		CountCPU: true, MinAllocation: res.Of(1024, 1), Increment: res.Of(256, 1), MaxAllocation: nodeSize,
		MaxAttempts: 1, GlobalMaxAttempts: 1, MaxLiveApps: 2 * s.apps, MaxEndedApps: 1000,
		MasterExpiry: 10 * time.Minute, NodeQuiet: 10 * time.Second, NodeExpiry: 10 * time.Minute, LaunchExpiry: 10 * time.Minute,
		Locality: model.Locality{HostWait: time.Second, RackWait: time.Second},
		Packing:  model.Packing{Match: true, Wait: 5 * time.Second},
	}
}

func tree(name string, ofParent float64, fanOut []int, labels []string) model.QueueConfig {
	q := model.QueueConfig{Name: name, Labels: labels, Order: model.Fair, MasterShare: -1, Shares: map[string]model.Share{}}
	for _, label := range append([]string{""}, labels...) {
		q.Shares[label] = model.Share{Guarantee: model.Each(model.OfParent, ofParent)}
	}
	for i := 0; len(fanOut) > 0 && i < fanOut[0]; i++ {
		q.Children = append(q.Children, tree(queueName(i), 1/float64(fanOut[0]), fanOut[1:], labels))
	}
	return q
}

// limit holds every queue beneath q, whose guarantee is ofCluster, to twice its own, and gives the leaves limits on
// users and AMs. They take turns at both orders of applications, and at packing and spreading.
func limit(q *model.QueueConfig, ofCluster float64) {
	ofCluster /= float64(len(q.Children))
	for i := range q.Children {
		child := &q.Children[i]
		for label, share := range child.Shares {
			share.Maximum = model.Each(model.OfCluster, 2*ofCluster)
			child.Shares[label] = share
		}
		if len(child.Children) > 0 {
			limit(child, ofCluster)
			continue
		}
		child.MasterShare, child.Users = 0.2, model.UserLimits{Least: 1.0 / usersPerLeaf, Factor: 1.5}
		if child.Pack = i%2 == 0; i/2%2 == 0 {
			child.Order = model.FIFO
		}
	}
}
