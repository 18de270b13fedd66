package sched

import "slices"

// vigil is what a bid that was set aside waits for. Thousands may be holding out for their hosts at
// once, so each is found from the node or the time that could place it, and not by reading them all.
type vigil struct {
	alarm       rank[*bid] // its tier is when a wait of the ask's own ends
	posts       []post     // on the only nodes that it accepts until then
	roamingSeat seat[*bid] // or else, among those that any node might serve
}

type post struct {
	node *Node
	seat seat[*bid]
}

// setAside hides a bid from a pass, and the one before it, until something happens that could place it.
// It keeps its claim to be the head unless it is hopeless.
func (l *lane) setAside(b *bid, p pass, hopeless bool) {
	b.rank.wants[choosy], b.rank.wants[p] = mask{}, mask{}
	if b.vigil == nil {
		b.vigil = &vigil{alarm: rank[*bid]{owner: b}, roamingSeat: seat[*bid]{owner: b}}
	}
	b.leaveAside()
	l.aside.set(&b.asideSeat, true)
	b.vigil.alarm.tier = int64(l.nextChange(b.ask))
	l.alarms.set(&b.vigil.alarm, b.vigil.alarm.tier != 0)
	l.watch(b)
	if hopeless {
		b.sit()
	}
}

func (l *lane) watch(b *bid) {
	v, named, reach := b.vigil, &b.ask.places, l.reach(b.ask)
	if reach == anywhere || reach == onRack && l.s.namesLargeRack(named) {
		l.roaming.set(&v.roamingSeat, true)
		return
	}
	add := func(nodesAt func(string) []*Node, places roster[*place]) {
		for _, place := range places {
			for _, n := range nodesAt(place.owner.name) {
				if n.pool == l.pool {
					v.posts = append(v.posts, post{n, seat[*bid]{owner: b}})
				}
			}
		}
	}
	if add(l.s.onHost, named.hosts); reach == onRack {
		add(l.s.inRack, named.racks)
	}
	for i := range v.posts {
		v.posts[i].node.watchers.set(&v.posts[i].seat, true)
	}
}

func (b *bid) leaveAside() {
	if b.asideSeat.at == 0 {
		return
	}
	l, v := b.lane, b.vigil
	l.aside.set(&b.asideSeat, false)
	l.alarms.set(&v.alarm, false)
	l.roaming.set(&v.roamingSeat, false)
	for i := range v.posts {
		v.posts[i].node.watchers.set(&v.posts[i].seat, false)
	}
	v.posts = v.posts[:0]
}

// recall puts back in line those of the lane's bids in a roster that pass a test; nil passes all.
func (l *lane) recall(bids *roster[*bid], passes func(*bid) bool) {
	// A bid that names both a host and its rack has two seats there, and leaves both.
	for i := len(*bids) - 1; i >= 0; i = min(i, len(*bids)) - 1 {
		if b := (*bids)[i].owner; b.lane == l && (passes == nil || passes(b)) {
			b.stand()
		}
	}
}

func (l *lane) wakeAside() {
	if l.widened {
		l.recall(&l.aside, nil)
	}
	for len(l.alarms) > 0 && l.alarms[0].tier <= int64(l.s.now) {
		l.alarms[0].owner.stand()
	}
	if len(l.grown) == 0 || len(l.aside) == 0 {
		return
	}
	l.recall(&l.roaming, func(b *bid) bool { return l.mayFitGrown(b.shape) })
	for _, n := range l.grown {
		l.recall(&n.watchers, func(b *bid) bool { return b.shape.need.FitsIn(&n.free) })
	}
}

// masterLeft follows the end of an AM, around which no room could be gathered.
func (l *lane) masterLeft(n *Node) {
	l.recall(&l.roaming, nil)
	l.recall(&n.watchers, nil)
}

// reconsider reopens the choosy pass, in the midst of a round, for what a node has come to match.
func (l *lane) reconsider(n *Node) {
	suits := func(sh *shape) bool { return sh.lean != even && sh.need.FitsIn(&n.free) && n.suits(sh) }
	for _, seat := range slices.Backward(l.blocked) {
		if sh := seat.owner; sh.blocked[choosy] && suits(sh) {
			l.setBlockedIn(choosy, sh, false)
		}
	}
	takes := func(b *bid) bool {
		if !suits(b.shape) {
			return false
		}
		_, admitted := l.admits(b, n)
		return admitted
	}
	l.recall(&l.roaming, takes)
	l.recall(&n.watchers, takes)
}
