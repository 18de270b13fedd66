package engine

import (
	"sync"

	"bobbin/internal/model"
)

// reports are reused, since on a busy cluster nearly every heartbeat makes one.
var reports = sync.Pool{New: func() any { return new(model.NodeReport) }}

// NewReport returns an empty report. Posting it gives it back.
func NewReport() *model.NodeReport { return reports.Get().(*model.NodeReport) }

// FreeReport gives back a report that is not going to be posted.
func FreeReport(r *model.NodeReport) {
	clear(r.Ended)
	*r = model.NodeReport{Started: r.Started[:0], Ended: r.Ended[:0]}
	reports.Put(r)
}
