package core

import (
	"slices"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/sched"
)

// reconfigure builds the new queue tree beside the old, so that a refusal leaves everything as it was.
func (c *Cluster) reconfigure(config *model.Config) error {
	if config.CountCPU != c.config.CountCPU || !slices.Equal(config.Resources, c.config.Resources) {
		return model.Refuse(model.Rejected, "The resource calculator and the resource types cannot change while the ResourceManager runs. Put them back, or restart it.")
	}
	tree, leaves := queues.NewTree(config), map[string]*queues.Queue{}
	for _, a := range c.live {
		leaf, err := tree.Ensure(a.Queue)
		if err != nil {
			return model.Refuse(model.Rejected, "Queue %s still holds %s, and would no longer be a leaf queue. "+
				"Keep it until its applications have ended or been moved.", a.Queue, a.ID)
		}
		leaves[a.Queue] = leaf
	}
	c.config, c.tree = config, tree
	c.sched.Reconfigure(config, tree, func(consumer *sched.Consumer) *queues.Queue { return leaves[consumer.Owner.(*app).Queue] })

	held := c.running.held
	c.running = newRunning()
	c.running.held = held
	for _, a := range c.live {
		if c.markStale(a); !a.held {
			c.running.count(a, 1)
		}
	}
	c.runHeld()
	return nil
}
