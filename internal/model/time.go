package model

import "time"

// Time is milliseconds since 1970, as on YARN's wire. Zero means never.
type Time int64

// TimeOf converts a reading of the clock.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Since returns how long after earlier t is.
func (t Time) Since(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }
