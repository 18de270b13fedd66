package core

import "bobbin/internal/model"

// rollKey starts a roll-over. The old key stays in force for one and a half times the silence that
// its holders are allowed, by when each of them has either been given the new one or expired.
func (c *Cluster) rollKey(cmd *model.RollKey) {
	ring := &c.keys[cmd.Purpose]
	switch {
	case ring.Current.Secret == nil:
		ring.Current = cmd.Key
	case ring.Rolling():
		return
	default:
		silence := c.config.NodeExpiry
		if cmd.Purpose == model.MasterKey {
			silence = c.config.MasterExpiry
		}
		ring.Next, ring.SwitchAt = cmd.Key, c.now.Add(silence*3/2)
	}
	c.saveKeys()
}

func (c *Cluster) switchKeys() {
	for purpose, ring := range c.keys {
		if c.passed(ring.SwitchAt) {
			c.keys[purpose] = model.KeyRing{Current: ring.Next}
			c.saveKeys()
		}
	}
}

func (c *Cluster) saveKeys() {
	c.out.save(model.KeysRecord{Keys: c.keys})
	c.out.send(model.KeysOwner, model.UseKeys{Keys: c.keys})
}
