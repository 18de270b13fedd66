package config

import (
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

// Stock counts the nodes whose heartbeats an ask has let pass, and bobbin does not schedule by heartbeats.
// Every node reports once in a heartbeat interval, so that is the time which stands for a whole cluster's.

func capacityLocality(c *conf.Config) model.Locality {
	var l model.Locality
	forHost, forRack := c.Int(capacityPrefix+"node-locality-delay", 40), c.Int(capacityPrefix+"rack-locality-additional-delay", -1)
	if forHost > 0 {
		l.HostWait = heartbeatInterval(c)
	}
	if forRack > 0 || (forRack < 0 && forHost > 0) {
		l.RackWait = heartbeatInterval(c)
	}
	return l
}

func fairLocality(c *conf.Config) model.Locality {
	wait := func(level string) time.Duration {
		clusters := c.Float(fairPrefix+"locality.threshold."+level, -1)
		if d := c.Duration(fairPrefix+"locality-delay-"+level+"-ms", -1, time.Millisecond); d >= 0 {
			return min(d, forever)
		}
		return time.Duration(min(max(clusters, 0), 1) * float64(heartbeatInterval(c)))
	}
	return model.Locality{HostWait: wait("node"), RackWait: wait("rack")}
}
