// Package session holds the step functions between the core and its peers: what may be released
// when, and each peer's response IDs and outbox. Nothing here has a clock, a lock or I/O; whoever
// owns a value sees to it that one goroutine uses it at a time.
package session

import "bobbin/internal/model"

// Gate holds an output back until its owner's records are stored. Other owners' outputs pass it,
// so a slow store delays submissions and endings while running applications go on getting containers.
// The zero value is ready to use.
type Gate struct {
	writes []*write // not stored yet, oldest first
	latest map[model.Owner]*write
}

// write is the records of one batch, and the outputs that wait for them.
type write struct {
	owners  []model.Owner
	outputs []model.Output
}

// Admit appends to free the outputs of the batch that may go now. A batch with records counts as one write.
func (g *Gate) Admit(free []model.Output, batch model.Batch) []model.Output {
	if len(batch.Records) > 0 {
		if g.latest == nil {
			g.latest = map[model.Owner]*write{}
		}
		w := &write{}
		for _, record := range batch.Records {
			owner := record.Name().Owner
			w.owners, g.latest[owner] = append(w.owners, owner), w
		}
		g.writes = append(g.writes, w)
	}
	for _, output := range batch.Outputs {
		if w := g.latest[output.Owner]; w != nil {
			w.outputs = append(w.outputs, output)
		} else {
			free = append(free, output)
		}
	}
	return free
}

// Stored notes that the oldest n writes are stored, and appends to free what waited for them.
func (g *Gate) Stored(free []model.Output, n int) []model.Output {
	for _, w := range g.writes[:n] {
		free = append(free, w.outputs...)
		for _, owner := range w.owners {
			if g.latest[owner] == w {
				delete(g.latest, owner)
			}
		}
	}
	clear(g.writes[:n])
	g.writes = g.writes[n:]
	return free
}

// Unstored is how many writes are outstanding.
func (g *Gate) Unstored() int { return len(g.writes) }
