package api

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
)

// appInfo shows nothing as reserved: room that is being gathered is charged to nobody.
type appInfo struct {
	ID          string     `json:"id" xml:"id"`
	User        string     `json:"user" xml:"user"`
	Name        string     `json:"name" xml:"name"`
	Queue       string     `json:"queue" xml:"queue"`
	State       string     `json:"state" xml:"state"`
	FinalStatus string     `json:"finalStatus" xml:"finalStatus"`
	Progress    decimal    `json:"progress" xml:"progress"`
	TrackingUI  string     `json:"trackingUI" xml:"trackingUI"`
	TrackingURL string     `json:"trackingUrl,omitempty" xml:"trackingUrl,omitempty"`
	Diagnostics string     `json:"diagnostics" xml:"diagnostics"`
	ClusterID   model.Time `json:"clusterId" xml:"clusterId"`
	Type        string     `json:"applicationType" xml:"applicationType"`
	Tags        string     `json:"applicationTags" xml:"applicationTags"`
	Priority    int32      `json:"priority" xml:"priority"`

	Submitted model.Time `json:"startedTime" xml:"startedTime"`
	Launched  model.Time `json:"launchTime" xml:"launchTime"`
	Ended     model.Time `json:"finishedTime" xml:"finishedTime"`
	Elapsed   int64      `json:"elapsedTime" xml:"elapsedTime"`

	MasterLogs        string `json:"amContainerLogs,omitempty" xml:"amContainerLogs,omitempty"`
	MasterHTTPAddress string `json:"amHostHttpAddress,omitempty" xml:"amHostHttpAddress,omitempty"`
	MasterRPCAddress  string `json:"amRPCAddress,omitempty" xml:"amRPCAddress,omitempty"`
	MasterNode        string `json:"masterNodeId" xml:"masterNodeId"`

	AllocatedMB    int64      `json:"allocatedMB" xml:"allocatedMB"`
	AllocatedCores int64      `json:"allocatedVCores" xml:"allocatedVCores"`
	ReservedMB     int64      `json:"reservedMB" xml:"reservedMB"`
	ReservedCores  int64      `json:"reservedVCores" xml:"reservedVCores"`
	Containers     int        `json:"runningContainers" xml:"runningContainers"`
	MemorySeconds  int64      `json:"memorySeconds" xml:"memorySeconds"`
	CoreSeconds    int64      `json:"vcoreSeconds" xml:"vcoreSeconds"`
	QueuePercent   decimal    `json:"queueUsagePercentage" xml:"queueUsagePercentage"`
	ClusterPercent decimal    `json:"clusterUsagePercentage" xml:"clusterUsagePercentage"`
	Seconds        secondsMap `json:"resourceSecondsMap" xml:"resourceSecondsMap"`

	PreemptedMB            int64 `json:"preemptedResourceMB" xml:"preemptedResourceMB"`
	PreemptedCores         int64 `json:"preemptedResourceVCores" xml:"preemptedResourceVCores"`
	PreemptedWorkers       int   `json:"numNonAMContainerPreempted" xml:"numNonAMContainerPreempted"`
	PreemptedMasters       int   `json:"numAMContainerPreempted" xml:"numAMContainerPreempted"`
	PreemptedMemorySeconds int64 `json:"preemptedMemorySeconds" xml:"preemptedMemorySeconds"`
	PreemptedCoreSeconds   int64 `json:"preemptedVcoreSeconds" xml:"preemptedVcoreSeconds"`

	LogAggregation string    `json:"logAggregationStatus" xml:"logAggregationStatus"`
	Unmanaged      bool      `json:"unmanagedApplication" xml:"unmanagedApplication"`
	Label          *string   `json:"appNodeLabelExpression,omitempty" xml:"appNodeLabelExpression,omitempty"`
	MasterLabel    *string   `json:"amNodeLabelExpression,omitempty" xml:"amNodeLabelExpression,omitempty"`
	Timeouts       *timeouts `json:"timeouts,omitempty" xml:"timeouts,omitempty"`
}

type secondsMap struct {
	Entries []secondsEntry `json:"entry" xml:"entry"`
}

type secondsEntry struct {
	Key   string `json:"key" xml:"key"`
	Value int64  `json:"value" xml:"value"`
}

type timeouts struct {
	List []timeout `json:"timeout" xml:"timeout"`
}

type timeout struct {
	Type      string `json:"type" xml:"type"`
	Expiry    string `json:"expiryTime" xml:"expiryTime"`
	Remaining int64  `json:"remainingTimeInSeconds" xml:"remainingTimeInSeconds"`
}

func (s *server) apps(r *request) (document, error) {
	filter, filterErr := appFilter(r.query, r.view)
	report, err := s.reporter(r)
	if err := cmp.Or(filterErr, err); err != nil {
		return document{}, err
	}
	var body struct {
		Apps []*appInfo `json:"app,omitempty" xml:"app,omitempty"`
	}
	for _, app := range r.view.Apps(filter) {
		body.Apps = append(body.Apps, report.app(app))
	}
	return named("apps", body), nil
}

func (s *server) app(r *request) (document, error) {
	app, appErr := r.app()
	report, err := s.reporter(r)
	if err := cmp.Or(appErr, err); err != nil {
		return document{}, err
	}
	return named("app", report.app(app)), nil
}

func appState(r *request) (document, error) {
	app, err := r.app()
	if err != nil {
		return document{}, err
	}
	type state struct {
		State string `json:"state" xml:"state"`
	}
	return document{name: "appstate", body: state{app.State.String()}, bare: true}, nil
}

func (r *request) appID() (model.AppID, error) {
	id, err := model.ParseAppID(r.PathValue("id"))
	if err != nil {
		return id, badRequest("%v", err)
	}
	return id, nil
}

func (r *request) app() (*model.AppStatus, error) {
	id, err := r.appID()
	if err != nil {
		return nil, err
	}
	app := r.view.App(id)
	if app == nil {
		return nil, notFound("app with id: %s not found", id)
	}
	return app, nil
}

// A reporter describes applications for one request.
type reporter struct {
	*server
	now        model.Time
	view       *view.View
	guaranteed map[string]res.Vector // by queue
	without    []string              // fields that the request deselected
}

func (s *server) reporter(r *request) (*reporter, error) {
	without, err := oneOf("deSelects", list(r.query, "deSelects"), deselectable)
	if err != nil {
		return nil, err
	}
	guaranteed := map[string]res.Vector{}
	r.view.Cluster.Root.Walk(func(q *model.QueueStatus) { guaranteed[q.Path] = q.Guaranteed })
	return &reporter{s, r.now, r.view, guaranteed, without}, nil
}

func (r *reporter) app(app *model.AppStatus) *appInfo {
	info := &appInfo{
		ID: app.ID.String(), User: app.User, Name: app.Name, Queue: app.Queue, Type: app.Type, Tags: strings.Join(app.Tags, ","),
		State: app.State.String(), FinalStatus: app.Final.String(), Diagnostics: app.Diagnostics(),
		ClusterID: r.started, Priority: app.Priority, Unmanaged: app.Unmanaged, LogAggregation: "DISABLED",
		Submitted: app.Submitted, Launched: app.Launched, Ended: app.Ended,
		Elapsed:  max(0, cmp.Or(app.Ended, r.now).Since(app.Submitted).Milliseconds()),
		Progress: decimal(100 * app.Progress),
	}
	switch {
	case app.State.Ended():
		info.TrackingUI, info.TrackingURL, info.Progress = "History", app.ProxyURL(r.address), 100
	case app.State == model.AppRunning:
		info.TrackingUI, info.TrackingURL = "ApplicationMaster", app.ProxyURL(r.address)
	default:
		info.TrackingUI = "UNASSIGNED"
	}
	addMaster(info, app)
	r.addUsage(info, app)
	if !slices.Contains(r.without, "appNodeLabelExpression") {
		info.Label = new(plainLabels(app.Labels))
	}
	if !slices.Contains(r.without, "amNodeLabelExpression") {
		info.MasterLabel = new(plainLabels(app.MasterLabels))
	}
	if !slices.Contains(r.without, "timeouts") {
		info.Timeouts = &timeouts{[]timeout{r.lifetime(app)}}
	}
	return info
}

// plainLabels spells the default partition as YARN's REST API does.
func plainLabels(expression string) string {
	if expression == model.PartitionName("") {
		return ""
	}
	return expression
}

func addMaster(info *appInfo, app *model.AppStatus) {
	attempt := app.Attempt()
	if node := attempt.MasterNode; node != nil {
		info.MasterLogs = attempt.Master.LogURL(node, app.User)
		info.MasterHTTPAddress, info.MasterNode = node.HTTPAddress(), node.ID.String()
	}
	if attempt.Host != "" && attempt.Port > 0 {
		info.MasterRPCAddress = net.JoinHostPort(attempt.Host, strconv.Itoa(int(attempt.Port)))
	}
}

func (r *reporter) addUsage(info *appInfo, app *model.AppStatus) {
	info.MemorySeconds, info.CoreSeconds = app.ResourceSeconds(r.now)
	info.Seconds.Entries = []secondsEntry{{"memory-mb", info.MemorySeconds}, {"vcores", info.CoreSeconds}}
	lost := &app.Preempted
	info.PreemptedMB, info.PreemptedCores, info.PreemptedWorkers, info.PreemptedMasters = lost.Size[res.Memory], lost.Size.VCores(), lost.Workers, lost.Masters
	info.PreemptedMemorySeconds, info.PreemptedCoreSeconds = lost.Usage.Seconds()
	if app.State.Ended() {
		info.AllocatedMB, info.AllocatedCores, info.ReservedMB, info.ReservedCores, info.Containers = -1, -1, -1, -1, -1
		return
	}
	info.AllocatedMB, info.AllocatedCores, info.Containers = app.Used[res.Memory], app.Used.VCores(), app.Containers
	info.QueuePercent = r.share(app.Used, r.guaranteed[app.Queue])
	info.ClusterPercent = r.share(app.Used, r.view.Cluster.Root.Maximum)
}

// share is the dominant share, in percent, among the resources that the scheduler counts.
func (r *reporter) share(used, whole res.Vector) decimal {
	share := percent(float64(used[res.Memory]), float64(whole[res.Memory]))
	if r.view.Cluster.CountCPU {
		share = max(share, percent(float64(used[res.CPU]), float64(whole[res.CPU])))
	}
	return share
}

func (r *reporter) lifetime(app *model.AppStatus) timeout {
	if app.Deadline == 0 {
		return timeout{"LIFETIME", "UNLIMITED", -1}
	}
	t := timeout{Type: "LIFETIME", Expiry: time.UnixMilli(int64(app.Deadline)).UTC().Format("2006-01-02T15:04:05.000-0700")}
	if !app.State.Ended() {
		t.Remaining = max(0, int64(app.Deadline-r.now)/1000)
	}
	return t
}
