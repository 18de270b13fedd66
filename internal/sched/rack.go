package sched

import "slices"

// rack is the nodes of one rack. Their cells of the index are copied side by side, so that a search
// reads only the nodes that may fit, and may be better than the best so far.
type rack struct {
	nodes []*Node
	cells []cell
}

// smallRack is as many nodes as it pays to read one by one. Past that, the index answers sooner.
const smallRack = 128

func (s *Scheduler) enterRack(n *Node) {
	r := s.racks[n.Rack]
	if r == nil {
		r = &rack{}
		s.racks[n.Rack] = r
	}
	n.rack, n.rackAt = r, int32(len(r.nodes))
	r.nodes, r.cells = append(r.nodes, n), append(r.cells, n.cell)
}

func (s *Scheduler) leaveRack(n *Node) {
	r, end := n.rack, len(n.rack.nodes)-1
	last := r.nodes[end]
	r.nodes[n.rackAt], r.cells[n.rackAt], last.rackAt = last, last.cell, n.rackAt
	r.nodes[end] = nil
	if r.nodes, r.cells = r.nodes[:end], r.cells[:end]; end == 0 {
		delete(s.racks, n.Rack)
	}
}

// inRack lists the nodes of a rack, which need not exist.
func (s *Scheduler) inRack(name string) []*Node {
	if r := s.racks[name]; r != nil {
		return r.nodes
	}
	return nil
}

func (s *Scheduler) onHost(name string) []*Node { return s.hosts[name] }

func (s *Scheduler) namesLargeRack(p *places) bool {
	return slices.ContainsFunc(p.racks, func(named *seat[*place]) bool { return len(s.inRack(named.owner.name)) > smallRack })
}

// improve returns whichever the index would come to first, of best and the rack's usable nodes.
func (r *rack) improve(best *Node, sh *shape, pack bool, usable func(*Node) bool) *Node {
	if r == nil {
		return best
	}
	for i, c := range r.cells {
		if c.row < sh.cell.row || c.column < sh.cell.column || best != nil && !best.strained && best.cell.precedes(c, pack) {
			continue
		}
		if n := r.nodes[i]; usable(n) && (best == nil || n.precedes(best, pack)) {
			best = n
		}
	}
	return best
}
