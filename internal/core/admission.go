package core

import (
	"cmp"

	"bobbin/internal/model"
	"bobbin/internal/queues"
)

func (c *Cluster) submit(given *model.Submission) error {
	if c.apps[given.ID] != nil {
		return nil
	}
	if len(c.live) >= c.config.MaxLiveApps {
		return model.Refuse(model.Rejected, "The cluster already has %d live applications, which is its limit. "+
			"Wait for some to end, or raise yarn.scheduler.capacity.maximum-applications.", len(c.live))
	}
	sub := *given
	leaf, err := c.tree.Place(&sub)
	if err != nil {
		return err
	}
	a, err := c.admit(&sub, leaf)
	if err != nil {
		c.abandon(leaf)
		return err
	}
	c.out.save(model.SubmissionRecord{Submission: &sub})
	c.totals.Submitted++
	c.enqueue(a, &sub, leaf)
	c.newAttempt(a)
	return nil
}

// abandon removes a queue that was created for an application which is not going into it after all.
func (c *Cluster) abandon(leaf *queues.Queue) {
	if c.sched.Apps(leaf) == 0 {
		c.tree.Prune(leaf)
	}
}

// admit checks a submission against its queue, and fills in what it leaves to the queue and the cluster.
func (c *Cluster) admit(sub *model.Submission, leaf *queues.Queue) (*app, error) {
	user := model.User{Name: sub.User, Groups: sub.Groups}
	if err := c.checkEntry(user, &sub.AppInfo, leaf); err != nil {
		return nil, err
	}
	priority, err := queues.PriorityFor(c.config, leaf, user, sub.Priority)
	if err != nil {
		return nil, err
	}
	if _, err := c.partitions(sub.Labels, leaf); err != nil {
		return nil, err
	}
	a := &app{AppStatus: model.AppStatus{AppInfo: sub.AppInfo, Priority: priority, Submitted: c.now}}
	rows, err := c.round(nil, sub.MasterAsk, leaf, sub.Labels, 0)
	if err != nil && !sub.Unmanaged {
		return nil, err
	}
	sub.MasterAsk = nil
	for _, row := range rows {
		if sub.MasterAsk = append(sub.MasterAsk, row.AskRow); row.Place == model.AnyNode {
			a.MasterLabels = cmp.Or(row.Labels, sub.Labels, leaf.Config.DefaultLabels)
		}
	}
	if sub.MaxAttempts <= 0 {
		sub.MaxAttempts = c.config.MaxAttempts
	}
	sub.MaxAttempts = min(sub.MaxAttempts, c.config.GlobalMaxAttempts)
	if lifetime := cmp.Or(sub.Lifetime, leaf.Config.DefaultLifetime, leaf.Config.MaxLifetime); lifetime > 0 {
		a.Deadline = capLifetime(a, c.now.Add(lifetime), leaf)
	}
	return a, nil
}

func capLifetime(a *app, deadline model.Time, leaf *queues.Queue) model.Time {
	if most := leaf.Config.MaxLifetime; most > 0 {
		return min(deadline, a.Submitted.Add(most))
	}
	return deadline
}

// checkEntry refuses unless the leaf can take one more application of its owner, at this user's word.
func (c *Cluster) checkEntry(by model.User, info *model.AppInfo, leaf *queues.Queue) error {
	if err := queues.Authorize(c.config, by, queues.Submit, leaf.Path, info); err != nil {
		return err
	}
	config := leaf.Config
	switch {
	case leaf.StoppedAt() != nil:
		return model.Refuse(model.Rejected, "Queue %s is STOPPED, so it takes no applications. Use another, or set %s to RUNNING.",
			leaf.Path, c.key(leaf.StoppedAt(), queues.State))
	case config.MaxApps.Reached(c.sched.Apps(leaf)):
		return model.Refuse(model.Rejected, "Queue %s already has %d applications, which is its limit. Wait for one to end, or raise %s.",
			leaf.Path, c.sched.Apps(leaf), c.key(leaf, queues.MaxApps))
	case config.MaxAppsPerUser.Reached(c.sched.Apps(leaf)) && config.MaxAppsPerUser.Reached(c.appsOf(info.User, leaf)):
		return model.Refuse(model.Rejected, "User %s already has %d applications in queue %s, which is the limit for one user. Wait for one to end, or raise %s.",
			info.User, config.MaxAppsPerUser.Most, leaf.Path, c.key(leaf, queues.MaxAppsPerUser))
	}
	return nil
}

func (c *Cluster) appsOf(user string, leaf *queues.Queue) (n int) {
	for _, a := range c.live {
		if a.consumer.Queue() == leaf && a.User == user {
			n++
		}
	}
	return n
}

func (c *Cluster) key(q *queues.Queue, setting queues.Setting) string {
	return queues.Key(c.config.Dialect, q.Path, "", setting)
}
