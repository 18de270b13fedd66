package engine

import (
	"time"

	"bobbin/internal/model"
)

// clock is the core's time. It follows the wall clock forwards. When that is set back, it goes on at
// the monotonic clock's pace, or every wait and deadline would stand still until the wall caught up.
type clock struct {
	anchor time.Time // with its monotonic reading
}

func (c *clock) read(now time.Time) model.Time {
	wall := model.TimeOf(now)
	if !c.anchor.IsZero() {
		if steady := model.TimeOf(c.anchor.Add(now.Sub(c.anchor))); steady >= wall {
			return steady
		}
	}
	c.anchor = now
	return wall
}
