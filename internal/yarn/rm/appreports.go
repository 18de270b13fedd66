package rm

import (
	"cmp"
	"context"
	"time"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
	"bobbin/internal/yarn/convert"
)

// unknown is YARN's word for a host or URL that there is none of.
const unknown = "N/A"

func (s *Server) getApplicationReport(_ context.Context, caller *ipc.Caller, req *pb.GetApplicationReportRequestProto) (*pb.GetApplicationReportResponseProto, error) {
	v, id := s.engine.View(), convert.AppID(req.GetApplicationId())
	app := v.App(id)
	if app == nil {
		return nil, exception(model.NoSuchApp(id))
	}
	report := s.reporter(v).app(app)
	if app.Unmanaged && !app.State.Ended() && app.User == caller.User {
		report.AmRmToken = convert.TokenProto(token.MasterID{Attempt: app.Attempt().ID}.Sign(s.keys.Load()[model.MasterKey].Newest()))
	}
	return &pb.GetApplicationReportResponseProto{ApplicationReport: report}, nil
}

func (s *Server) getApplications(_ context.Context, caller *ipc.Caller, req *pb.GetApplicationsRequestProto) (*pb.GetApplicationsResponseProto, error) {
	filter := view.AppFilter{
		Types: req.GetApplicationTypes(), Users: req.GetUsers(), Queues: req.GetQueues(), Tags: req.GetApplicationTags(),
		Name: req.GetName(), Limit: req.GetLimit(),
		Submitted: view.Span{From: model.Time(req.GetStartBegin()), To: model.Time(req.GetStartEnd())},
		Ended:     view.Span{From: model.Time(req.GetFinishBegin()), To: model.Time(req.GetFinishEnd())},
	}
	for _, state := range req.GetApplicationStates() {
		filter.States = append(filter.States, state.String())
	}
	if req.GetScope() == pb.ApplicationsRequestScopeProto_OWN {
		filter.Owner = caller.User
	}
	return &pb.GetApplicationsResponseProto{Applications: s.reporter(s.engine.View()).apps(filter)}, nil
}

func (s *Server) getAttemptReport(_ context.Context, _ *ipc.Caller, req *pb.GetApplicationAttemptReportRequestProto) (*pb.GetApplicationAttemptReportResponseProto, error) {
	v := s.engine.View()
	app, attempt, err := findAttempt(v, convert.AttemptID(req.GetApplicationAttemptId()))
	if err != nil {
		return nil, err
	}
	return &pb.GetApplicationAttemptReportResponseProto{ApplicationAttemptReport: s.reporter(v).attempt(app, attempt)}, nil
}

func (s *Server) getAttempts(_ context.Context, _ *ipc.Caller, req *pb.GetApplicationAttemptsRequestProto) (*pb.GetApplicationAttemptsResponseProto, error) {
	v, id := s.engine.View(), convert.AppID(req.GetApplicationId())
	app := v.App(id)
	if app == nil {
		return nil, exception(model.NoSuchApp(id))
	}
	var resp pb.GetApplicationAttemptsResponseProto
	for i := range app.Attempts {
		resp.ApplicationAttempts = append(resp.ApplicationAttempts, s.reporter(v).attempt(app, &app.Attempts[i]))
	}
	return &resp, nil
}

func findAttempt(v *view.View, id model.AttemptID) (*model.AppStatus, *model.AttemptStatus, error) {
	app := v.App(id.App)
	if app == nil {
		return nil, nil, exception(model.NoSuchApp(id.App))
	}
	for i := range app.Attempts {
		if app.Attempts[i].ID == id {
			return app, &app.Attempts[i], nil
		}
	}
	return nil, nil, exception(model.NoSuchAttempt(id))
}

// reporter writes reports from one view. It fills every field that it can, since Java turns an
// absent one into a null that fails far from the wire.
type reporter struct {
	view       *view.View
	webAddress string
	now        model.Time
	guarantees map[string]res.Vector // of the queues looked up so far
}

func (s *Server) reporter(v *view.View) reporter {
	return reporter{v, s.config.WebAddress, model.TimeOf(time.Now()), map[string]res.Vector{}}
}

func (r reporter) apps(filter view.AppFilter) []*pb.ApplicationReportProto {
	var reports []*pb.ApplicationReportProto
	for _, app := range r.view.Apps(filter) {
		reports = append(reports, r.app(app))
	}
	return reports
}

func (r reporter) app(app *model.AppStatus) *pb.ApplicationReportProto {
	attempt := r.attempt(app, app.Attempt())
	return &pb.ApplicationReportProto{
		ApplicationId: convert.AppIDProto(app.ID), CurrentApplicationAttemptId: attempt.ApplicationAttemptId,
		User: &app.User, Queue: &app.Queue, Name: &app.Name, ApplicationType: &app.Type, ApplicationTags: app.Tags,
		Host: attempt.Host, RpcPort: attempt.RpcPort, TrackingUrl: attempt.TrackingUrl, OriginalTrackingUrl: attempt.OriginalTrackingUrl,
		YarnApplicationState:   new(pb.YarnApplicationStateProto(pb.YarnApplicationStateProto_value[app.State.String()])),
		FinalApplicationStatus: new(pb.FinalApplicationStatusProto(app.Final)),
		Diagnostics:            new(app.Diagnostics()),
		Progress:               &app.Progress,
		Priority:               priorityProto(app.Priority),
		UnmanagedApplication:   &app.Unmanaged,
		SubmitTime:             new(int64(app.Submitted)), StartTime: new(int64(app.Submitted)),
		LaunchTime: new(int64(app.Launched)), FinishTime: new(int64(app.Ended)),
		AppResource_Usage:      r.usage(app),
		LogAggregationStatus:   pb.LogAggregationStatusProto_LOG_DISABLED.Enum(),
		AppNodeLabelExpression: new("<Not set>"), AmNodeLabelExpression: new("<DEFAULT_PARTITION>"),
		AppTimeouts: []*pb.AppTimeoutsMapProto{r.lifetime(app)},
	}
}

func (r reporter) lifetime(app *model.AppStatus) *pb.AppTimeoutsMapProto {
	kind, expiry, remaining := pb.ApplicationTimeoutTypeProto_APP_TIMEOUT_LIFETIME.Enum(), "UNLIMITED", int64(-1)
	if app.Deadline != 0 {
		expiry, remaining = time.UnixMilli(int64(app.Deadline)).Format(timeLayout), 0
		if !app.State.Ended() {
			remaining = max(0, int64(app.Deadline-r.now)/1000)
		}
	}
	return &pb.AppTimeoutsMapProto{
		ApplicationTimeoutType: kind,
		ApplicationTimeout:     &pb.ApplicationTimeoutProto{ApplicationTimeoutType: kind, ExpireTime: &expiry, RemainingTime: &remaining},
	}
}

func (r reporter) usage(app *model.AppStatus) *pb.ApplicationResourceUsageReportProto {
	seconds := func(memory, vcores int64) []*pb.StringLongMapProto {
		return []*pb.StringLongMapProto{{Key: new(convert.MemoryResource), Value: &memory}, {Key: new(convert.CPUResource), Value: &vcores}}
	}
	memory, vcores := app.ResourceSeconds(r.now)
	cluster := r.view.Cluster
	return &pb.ApplicationResourceUsageReportProto{
		NumUsedContainers: new(int32(app.Containers)), NumReservedContainers: new(int32(0)),
		UsedResources: convert.ResourceProto(app.Used), NeededResources: convert.ResourceProto(app.Used), ReservedResources: convert.ResourceProto(res.Vector{}),
		MemorySeconds: &memory, VcoreSeconds: &vcores, PreemptedMemorySeconds: new(int64(0)), PreemptedVcoreSeconds: new(int64(0)),
		ApplicationResourceUsageMap: seconds(memory, vcores), ApplicationPreemptedResourceUsageMap: seconds(0, 0),
		QueueUsagePercentage:   new(100 * cluster.Share(app.Used, r.guarantee(app.Queue))),
		ClusterUsagePercentage: new(100 * cluster.Share(app.Used, cluster.Root.Maximum)),
	}
}

func (r reporter) guarantee(queue string) res.Vector {
	amount, known := r.guarantees[queue]
	if !known {
		if q := r.view.Queue(queue); q != nil {
			amount = q.Guaranteed
		}
		r.guarantees[queue] = amount
	}
	return amount
}

func (r reporter) attempt(app *model.AppStatus, attempt *model.AttemptStatus) *pb.ApplicationAttemptReportProto {
	host, port, ownURL := cmp.Or(attempt.Host, unknown), attempt.Port, cmp.Or(attempt.TrackingURL, unknown)
	gone := attempt.State == model.AttemptFailed || attempt.State == model.AttemptKilled
	if gone || attempt.State < model.AttemptRunning {
		host, port = unknown, -1 // MapReduce's client dials any other
	}
	if gone || app.State.Ended() && attempt.TrackingURL == "" {
		ownURL = "http://" + r.webAddress + "/cluster/app/" + app.ID.String()
	}
	report := &pb.ApplicationAttemptReportProto{
		ApplicationAttemptId: convert.AttemptIDProto(attempt.ID),
		Host:                 &host, RpcPort: &port, TrackingUrl: new(app.ProxyURL(r.webAddress)), OriginalTrackingUrl: &ownURL,
		Diagnostics:                 &attempt.Diagnostics,
		YarnApplicationAttemptState: new(pb.YarnApplicationAttemptStateProto(pb.YarnApplicationAttemptStateProto_value["APP_ATTEMPT_"+attempt.State.String()])),
		StartTime:                   new(int64(attempt.Started)), FinishTime: new(int64(attempt.Ended)),
	}
	if !attempt.State.Ended() {
		report.Diagnostics = new(app.Diagnostics())
	}
	if attempt.MasterNode != nil {
		report.AmContainerId = convert.ContainerIDProto(attempt.Master)
	}
	return report
}
