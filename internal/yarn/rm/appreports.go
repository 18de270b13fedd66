package rm

import (
	"cmp"
	"context"
	"sync"
	"time"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
	"bobbin/internal/view"
	"bobbin/internal/yarn/convert"
)

// unknown is YARN's word for a host or URL that there is none of.
const unknown = "N/A"

func (s *Server) getApplicationReport(ctx context.Context, caller *ipc.Caller, req *pb.GetApplicationReportRequestProto) (*pb.GetApplicationReportResponseProto, error) {
	r, id := s.reporter(ctx, caller), convert.AppID(req.GetApplicationId())
	app := r.view.App(id)
	if app == nil {
		return nil, exception(model.NoSuchApp(id))
	}
	report := r.app(app)
	if app.Unmanaged && !app.State.Ended() && app.User == caller.User {
		report.AmRmToken = convert.TokenProto(token.MasterID{Attempt: app.Attempt().ID}.Sign(s.keys.Load()[model.MasterKey].Newest()))
	}
	return &pb.GetApplicationReportResponseProto{ApplicationReport: report}, nil
}

func (s *Server) getApplications(ctx context.Context, caller *ipc.Caller, req *pb.GetApplicationsRequestProto) (*pb.GetApplicationsResponseProto, error) {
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
	viewableOnly := req.GetScope() == pb.ApplicationsRequestScopeProto_VIEWABLE
	return &pb.GetApplicationsResponseProto{Applications: s.reporter(ctx, caller).apps(filter, viewableOnly)}, nil
}

func (s *Server) getAttemptReport(ctx context.Context, caller *ipc.Caller, req *pb.GetApplicationAttemptReportRequestProto) (*pb.GetApplicationAttemptReportResponseProto, error) {
	r := s.reporter(ctx, caller)
	app, attempt, err := r.findAttempt(convert.AttemptID(req.GetApplicationAttemptId()))
	if err != nil {
		return nil, err
	}
	return &pb.GetApplicationAttemptReportResponseProto{ApplicationAttemptReport: r.attempt(app, attempt)}, nil
}

func (s *Server) getAttempts(ctx context.Context, caller *ipc.Caller, req *pb.GetApplicationAttemptsRequestProto) (*pb.GetApplicationAttemptsResponseProto, error) {
	r := s.reporter(ctx, caller)
	app, err := r.findApp(convert.AppID(req.GetApplicationId()))
	if err != nil {
		return nil, err
	}
	var resp pb.GetApplicationAttemptsResponseProto
	for i := range app.Attempts {
		resp.ApplicationAttempts = append(resp.ApplicationAttempts, r.attempt(app, &app.Attempts[i]))
	}
	return &resp, nil
}

// reporter writes reports for one caller from one view. It fills every field that it can, since
// Java turns an absent one into a null that fails far from the wire.
type reporter struct {
	*Server
	viewer     func() model.User
	view       *view.View
	now        model.Time
	guarantees map[string]res.Vector // of the queues looked up so far
}

func (s *Server) reporter(ctx context.Context, caller *ipc.Caller) reporter {
	viewer := sync.OnceValue(func() model.User { return s.user(ctx, caller.User) })
	return reporter{s, viewer, s.engine.View(), model.TimeOf(time.Now()), map[string]res.Vector{}}
}

func (r reporter) checkView(app *model.AppStatus) error {
	policy := r.view.Cluster.Config
	if !policy.Access.Enforce {
		return nil // and a placement rule's need of groups causes no look-up
	}
	return queues.Authorize(policy, r.viewer(), queues.ViewApp, app.Queue, &app.AppInfo)
}

// findApp returns an application that the caller may see all of.
func (r reporter) findApp(id model.AppID) (*model.AppStatus, error) {
	app := r.view.App(id)
	if app == nil {
		return nil, exception(model.NoSuchApp(id))
	}
	return app, exception(r.checkView(app))
}

func (r reporter) findAttempt(id model.AttemptID) (*model.AppStatus, *model.AttemptStatus, error) {
	app, err := r.findApp(id.App)
	if err != nil {
		return nil, nil, err
	}
	for i := range app.Attempts {
		if app.Attempts[i].ID == id {
			return app, &app.Attempts[i], nil
		}
	}
	return nil, nil, exception(model.NoSuchAttempt(id))
}

func (r reporter) apps(filter view.AppFilter, viewableOnly bool) []*pb.ApplicationReportProto {
	if viewableOnly {
		filter.Only = func(app *model.AppStatus) bool { return r.checkView(app) == nil }
	}
	var reports []*pb.ApplicationReportProto
	for _, app := range r.view.Apps(filter) {
		reports = append(reports, r.app(app))
	}
	return reports
}

func (r reporter) app(app *model.AppStatus) *pb.ApplicationReportProto {
	report := &pb.ApplicationReportProto{
		ApplicationId: convert.AppIDProto(app.ID),
		User:          &app.User, Queue: &app.Queue, Name: &app.Name, ApplicationType: &app.Type, ApplicationTags: app.Tags,
		YarnApplicationState:   new(pb.YarnApplicationStateProto(pb.YarnApplicationStateProto_value[app.State.String()])),
		FinalApplicationStatus: new(pb.FinalApplicationStatusProto(app.Final)),
		Priority:               priorityProto(app.Priority),
		UnmanagedApplication:   &app.Unmanaged,
		SubmitTime:             new(int64(app.Submitted)), StartTime: new(int64(app.Submitted)),
		LaunchTime: new(int64(app.Launched)), FinishTime: new(int64(app.Ended)),
		LogAggregationStatus:   pb.LogAggregationStatusProto_LOG_DISABLED.Enum(),
		AppNodeLabelExpression: new(cmp.Or(app.Labels, "<Not set>")), AmNodeLabelExpression: new(model.PartitionName(app.MasterLabels)),
		AppTimeouts: []*pb.AppTimeoutsMapProto{r.lifetime(app)},
	}
	if r.checkView(app) != nil {
		withhold(report, app.ID)
		return report
	}
	attempt := r.attempt(app, app.Attempt())
	report.CurrentApplicationAttemptId, report.Host, report.RpcPort = attempt.ApplicationAttemptId, attempt.Host, attempt.RpcPort
	report.TrackingUrl, report.OriginalTrackingUrl = attempt.TrackingUrl, attempt.OriginalTrackingUrl
	report.Diagnostics, report.Progress, report.AppResource_Usage = new(app.Diagnostics()), &app.Progress, r.usage(app)
	return report
}

// withhold completes a report with the blanks that stock gives a caller who may not view the application.
func withhold(report *pb.ApplicationReportProto, id model.AppID) {
	none, noAmount := new(int32(-1)), convert.ResourceProto(res.Of(-1, -1))
	report.CurrentApplicationAttemptId = convert.AttemptIDProto(model.AttemptID{App: id, N: -1})
	report.Host, report.TrackingUrl, report.OriginalTrackingUrl, report.Diagnostics = new(unknown), new(unknown), new(unknown), new(unknown)
	report.RpcPort, report.Progress = none, new(float32(0))
	report.AppResource_Usage = &pb.ApplicationResourceUsageReportProto{
		NumUsedContainers: none, NumReservedContainers: none, UsedResources: noAmount, ReservedResources: noAmount, NeededResources: noAmount,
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
		return []*pb.StringLongMapProto{{Key: new(pb.MemoryResource), Value: &memory}, {Key: new(pb.CPUResource), Value: &vcores}}
	}
	memory, vcores := app.ResourceSeconds(r.now)
	lostMemory, lostVCores := app.Preempted.Usage.Seconds()
	cluster := r.view.Cluster
	return &pb.ApplicationResourceUsageReportProto{
		NumUsedContainers: new(int32(app.Containers)), NumReservedContainers: new(int32(0)),
		UsedResources: r.resource(app.Used), NeededResources: r.resource(app.Used), ReservedResources: r.resource(res.Vector{}),
		MemorySeconds: &memory, VcoreSeconds: &vcores, PreemptedMemorySeconds: &lostMemory, PreemptedVcoreSeconds: &lostVCores,
		ApplicationResourceUsageMap: seconds(memory, vcores), ApplicationPreemptedResourceUsageMap: seconds(lostMemory, lostVCores),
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
		ownURL = "http://" + r.config.WebAddress + "/cluster/app/" + app.ID.String()
	}
	report := &pb.ApplicationAttemptReportProto{
		ApplicationAttemptId: convert.AttemptIDProto(attempt.ID),
		Host:                 &host, RpcPort: &port, TrackingUrl: new(app.ProxyURL(r.config.WebAddress)), OriginalTrackingUrl: &ownURL,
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
