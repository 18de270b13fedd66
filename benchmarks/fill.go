package main

import (
	"errors"
	"fmt"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

const fillUser = "bench"

// fill is a workload that both schedulers can run: on an empty cluster with evenly shared queues,
// every application asks at once for some containers of one shape, anywhere.
type fill struct {
	name string
	site
	each   int // containers for each application
	shapes int
}

func (f fill) asks() int { return f.apps * f.each }

func (f fill) size(app int) res.Vector { return shape(app % f.shapes) }

// fillCore times the core from the first ask until it has answered every AM with all its containers.
func fillCore(f fill) (time.Duration, error) {
	d, err := newDriver(f.site, f.config())
	if err != nil {
		return 0, err
	}
	leaves := f.leaves()
	for i := range f.apps {
		info := model.AppInfo{ID: attemptOf(i).App, User: fillUser, Unmanaged: true}
		d.send(unread, &model.Submit{Submission: model.Submission{AppInfo: info, Queue: leaves[i%len(leaves)]}})
		d.send(unread, &model.RegisterMaster{Attempt: attemptOf(i)})
	}
	d.turn()
	settle()

	began, granted := time.Now(), 0
	for i := range f.apps {
		d.send(unread, &model.Allocate{Attempt: attemptOf(i), Asks: []model.AskRow{{Place: model.AnyNode, Count: int32(f.each), Size: f.size(i)}}})
	}
	for _, output := range d.turn() {
		if reply, ok := output.Value.(model.Reply); ok && reply.Err == nil {
			granted += len(reply.Value.(*model.Allocation).Grants)
		}
	}
	if granted != f.asks() {
		return 0, errors.Join(d.err, fmt.Errorf("the core granted %d of %d asks", granted, f.asks()))
	}
	return time.Since(began), nil
}
