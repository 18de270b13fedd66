package core

import (
	"bobbin/internal/model"
	"bobbin/internal/queues"
)

func (c *Cluster) mayChange(by model.User, a *app) error {
	return queues.Authorize(c.config, by, queues.ModifyApp, a.Queue, &a.AppInfo)
}

func (c *Cluster) kill(cmd *model.Kill) error {
	a := c.apps[cmd.App]
	if a == nil {
		return model.NoSuchApp(cmd.App)
	}
	err := c.mayChange(cmd.By, a)
	if err == nil && !a.State.Ended() {
		c.killApp(a, cmd.Reason)
	}
	return err
}

// changeable finds an application that has not ended, and that the user may change.
func (c *Cluster) changeable(id model.AppID, by model.User) (*app, error) {
	a := c.apps[id]
	if a == nil {
		return nil, model.NoSuchApp(id)
	}
	if a.State.Ended() {
		return nil, model.Refuse(model.Rejected, "Application %s is %s, so it can no longer be changed.", id, a.State)
	}
	return a, c.mayChange(by, a)
}

func (c *Cluster) move(cmd *model.Move) error {
	a, err := c.changeable(cmd.App, cmd.By)
	if err != nil {
		return err
	}
	path := cmd.Queue
	if known := c.tree.Find(path); known != nil {
		path = known.Path
	}
	leaf, err := c.tree.Ensure(path)
	if err != nil || leaf == a.consumer.Queue() {
		return err
	}
	if err := c.checkMove(a, cmd.By, leaf); err != nil {
		c.abandon(leaf)
		return err
	}
	wasRunning := !a.held
	c.stopRunning(a)
	c.sched.Move(a.consumer, leaf)
	if a.Queue = leaf.Path; wasRunning {
		c.startRunning(a)
	} else {
		c.admitToRun(a)
	}
	c.runHeld()
	c.touch(a, storeNow)
	return nil
}

func (c *Cluster) checkMove(a *app, by model.User, leaf *queues.Queue) error {
	for _, expression := range []string{a.Labels, a.MasterLabels} {
		if _, err := c.partitions(expression, leaf); err != nil {
			return err
		}
	}
	return c.checkEntry(by, &a.AppInfo, leaf)
}

func (c *Cluster) setPriority(cmd *model.SetPriority) (int32, error) {
	a, err := c.changeable(cmd.App, cmd.By)
	if err != nil {
		return 0, err
	}
	priority, err := queues.PriorityFor(c.config, a.consumer.Queue(), cmd.By, &cmd.Priority)
	if err != nil {
		return 0, err
	}
	a.Priority = priority
	c.sched.SetPriority(a.consumer, priority)
	c.touch(a, storeNow)
	return priority, nil
}

func (c *Cluster) setDeadline(cmd *model.SetDeadline) error {
	a, err := c.changeable(cmd.App, cmd.By)
	if err != nil {
		return err
	}
	if cmd.At <= c.now {
		return model.Refuse(model.Rejected, "The new end of %s's lifetime has passed already. Give a later one, or kill the application.", a.ID)
	}
	a.Deadline = capLifetime(a, cmd.At, a.consumer.Queue())
	c.touch(a, storeNow)
	return nil
}
