package config

import (
	"slices"
	"strings"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

const (
	monitorKey       = rmPrefix + "scheduler.monitor.enable"
	preemptionPrefix = rmPrefix + "monitor.capacity.preemption."
)

func capacityPreemption(c *conf.Config) model.Preemption {
	const policy = "ProportionalCapacityPreemptionPolicy"
	listed := slices.ContainsFunc(c.Strings(rmPrefix+"scheduler.monitor.policies", policy), func(class string) bool { return strings.HasSuffix(class, policy) })
	observing := c.Bool(preemptionPrefix+"observe_only", false)
	on := c.Bool(monitorKey, false) && listed && !observing
	return model.Preemption{
		Between:  on,
		Within:   c.Bool(preemptionPrefix+"intra-queue-preemption.enabled", false) && on,
		Every:    interval(c, preemptionPrefix+"monitoring_interval", 3*time.Second, time.Millisecond),
		Notice:   delay(c, preemptionPrefix+"max_wait_before_kill", 15*time.Second),
		PerRound: fraction(c, preemptionPrefix+"total_preemption_per_round", 0.1),
	}
}

func fairPreemption(c *conf.Config) model.Preemption {
	on := c.Bool(fairPrefix+"preemption", false)
	return model.Preemption{
		Between:  on,
		Within:   on,
		Every:    interval(c, fairPrefix+"update-interval-ms", 500*time.Millisecond, time.Millisecond),
		Notice:   delay(c, fairPrefix+"waitTimeBeforeKill", 15*time.Second),
		PerRound: 1,
		AboveUse: fraction(c, fairPrefix+"preemption.cluster-utilization-threshold", 0.8),
	}
}

// delay reads milliseconds, which may be none.
func delay(c *conf.Config, key string, def time.Duration) time.Duration {
	d := c.Duration(key, def, time.Millisecond)
	if d < 0 {
		c.Problem(key, "%v is negative; write 0 or more milliseconds", d)
		return def
	}
	return min(d, forever)
}

func fraction(c *conf.Config, key string, def float64) float64 {
	f := c.Float(key, def)
	if f < 0 || f > 1 {
		c.Problem(key, "%v is not a fraction; write 0 to 1, so 10%% is 0.1", f)
		return def
	}
	return f
}
