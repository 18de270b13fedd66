package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// A census reads every node on the scheduler's own goroutine, so few may be asked for at once.
const (
	maxExplaining  = 8
	explainTimeout = 10 * time.Second
)

// Why answers /api/v1/apps/{id}/why. Times are milliseconds since 1970, by the ResourceManager's clock.
type Why struct {
	ID          string     `json:"id"`
	Name        string     `json:"name"`
	User        string     `json:"user"`
	Queue       string     `json:"queue"`
	State       string     `json:"state"`
	FinalStatus string     `json:"finalStatus"`
	Now         model.Time `json:"now"`
	Submitted   model.Time `json:"submitted"`
	Ended       model.Time `json:"ended,omitempty"`
	Containers  int        `json:"containers"`
	Used        Size       `json:"used"`
	Preempted   int        `json:"preempted"`       // containers, so far
	Stage       string     `json:"stage,omitempty"` // what it waits for once the scheduler has done its part
	Note        string     `json:"note,omitempty"`  // why it ended, or why its last attempt did
	Waits       []Wait     `json:"waits"`
}

// Wait is an ask that is not granted yet.
type Wait struct {
	What      string      `json:"what"` // Count, Size and Master, in words
	Count     int         `json:"count"`
	Size      Size        `json:"size"`
	Master    bool        `json:"master"`
	Priority  int32       `json:"priority"`
	RequestID int64       `json:"requestId"`
	Since     model.Time  `json:"since"`
	Cause     string      `json:"cause"`           // a model.Cause
	Reason    string      `json:"reason"`          // the cause and its remedy, in words
	Label     string      `json:"label,omitempty"` // the partition that the cause is about
	Node      string      `json:"node,omitempty"`  // where room is being gathered
	Until     model.Time  `json:"until,omitempty"` // when the wait for locality, or the notice of preemption, ends
	Limit     *Limit      `json:"limit,omitempty"`
	Nodes     []NodeCount `json:"nodes"`
	StartsNow *Size       `json:"startsNow,omitempty"` // the largest ask, up to Size, that would be granted at once
}

// Limit is the limit of a queue or a user that stops an ask.
type Limit struct {
	Queue   string `json:"queue"`
	User    string `json:"user,omitempty"`
	Apps    *int   `json:"applications,omitempty"` // if it is a limit on running applications, in place of Size
	Setting string `json:"setting"`
	Size    Size   `json:"size"`
	Used    Size   `json:"used"`
}

// NodeCount is how many nodes share an obstacle to an ask.
type NodeCount struct {
	Obstacle string `json:"obstacle"` // a model.Obstacle
	Count    int    `json:"count"`
	Detail   string `json:"detail"`
}

// Size is an amount of resources.
type Size struct {
	MemoryMB int64            `json:"memoryMB"`
	VCores   float64          `json:"vcores"`
	Others   map[string]int64 `json:"others,omitempty"` // the site's own resources, each in its type's unit
}

func (r *request) sizeOf(v res.Vector) Size {
	size := Size{MemoryMB: v[res.Memory], VCores: float64(v[res.CPU]) / res.Core, Others: map[string]int64{}}
	for i, t := range r.types() {
		if amount := v[res.FirstCustom+i]; amount != 0 {
			size.Others[t.Name] = amount
		}
	}
	return size
}

func (s Size) String() string {
	parts := []string{res.Vector{res.Memory: s.MemoryMB, res.CPU: int64(math.Round(s.VCores * res.Core))}.String()}
	for _, name := range slices.Sorted(maps.Keys(s.Others)) {
		parts = append(parts, fmt.Sprintf("%d %s", s.Others[name], name))
	}
	return strings.Join(parts, ", ")
}

func (s *server) why(r *request) (document, error) {
	id, err := r.appID()
	if err != nil {
		return document{}, err
	}
	app, explanations, err := s.explain(r.Context(), id)
	if refusal, ok := errors.AsType[*model.Refusal](err); ok && refusal.Problem == model.UnknownApp {
		return document{}, notFound("%s", refusal.Text)
	}
	if err != nil {
		return document{}, err
	}
	why := Why{
		ID: id.String(), Name: app.Name, User: app.User, Queue: app.Queue, State: app.State.String(), FinalStatus: app.Final.String(),
		Now: model.TimeOf(time.Now()), Submitted: app.Submitted, Ended: app.Ended,
		Containers: app.Containers, Used: r.sizeOf(app.Used), Preempted: app.Preempted.Workers + app.Preempted.Masters,
		Stage: app.Stage(), Note: app.Note, Waits: []Wait{},
	}
	for _, e := range explanations {
		why.Waits = append(why.Waits, r.waitOf(e))
	}
	return document{body: why, bare: true}, nil
}

func (s *server) explain(ctx context.Context, id model.AppID) (*model.AppStatus, []model.Explanation, error) {
	select {
	case s.explaining <- struct{}{}:
		defer func() { <-s.explaining }()
	default:
		return nil, nil, errors.New("too many others are asking why")
	}
	ctx, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	return s.cluster.Explain(ctx, id)
}

func (r *request) waitOf(e model.Explanation) Wait {
	w := Wait{
		What: e.What(), Count: e.Count, Size: r.sizeOf(e.Size), Master: e.Master, Priority: e.Priority, RequestID: e.RequestID,
		Since: e.Since, Cause: e.Cause.String(), Reason: e.Reason(), Label: e.Label, Until: e.Until, Nodes: []NodeCount{},
	}
	if e.Key != "" {
		w.Limit = &Limit{Queue: e.Queue, User: e.User, Setting: e.Key, Size: r.sizeOf(e.Limit), Used: r.sizeOf(e.Used)}
		if e.Cause == model.WaitRunningLimit {
			w.Limit.Apps = &e.Apps
		}
	}
	if e.Node != (model.NodeID{}) {
		w.Node = e.Node.String()
	}
	for _, n := range e.Nodes {
		w.Nodes = append(w.Nodes, NodeCount{n.Obstacle.String(), n.Count, n.Detail()})
	}
	if e.StartsNow != (res.Vector{}) {
		w.StartsNow = new(r.sizeOf(e.StartsNow))
	}
	return w
}
