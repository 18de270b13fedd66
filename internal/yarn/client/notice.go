package client

import "time"

const (
	// quietStart is how long a job may wait before that is worth a word.
	quietStart = time.Second
	// The gap between notices doubles: a reason that counts the seconds differs every time.
	firstNoticeGap   = 2 * time.Second
	longestNoticeGap = time.Minute
)

// waitNotice decides when to tell the user why a job is waiting.
type waitNotice struct {
	next time.Time
	gap  time.Duration
	said *string
}

func newWaitNotice(now time.Time) waitNotice {
	return waitNotice{next: now.Add(quietStart), gap: firstNoticeGap}
}

func (w *waitNotice) due(now time.Time) bool { return !now.Before(w.next) }

// worthSaying reports whether to print the reason now, and takes it that the caller will.
func (w *waitNotice) worthSaying(now time.Time, reason string) bool {
	if !w.due(now) {
		return false
	}
	w.next = now.Add(w.gap)
	if w.said != nil && *w.said == reason {
		return false
	}
	w.said, w.gap = &reason, min(2*w.gap, longestNoticeGap)
	return true
}
