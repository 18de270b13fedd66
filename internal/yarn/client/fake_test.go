package client

import (
	"context"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

var fakeAttempt = model.AttemptID{App: model.AppID{Cluster: 1, Seq: 1}, N: 1}

// fakeYARN is a ResourceManager and one node, for what real ones do too rarely to test against.
// A test scripts the answers to allocate. A container's stdout is its ID's last digit.
type fakeYARN struct {
	t               *testing.T
	manager         *Manager
	scheduler, node config.Address
	web             string
	stopScheduler   func()

	mu            sync.Mutex
	script        []allocateStep
	masterToken   string // the only one that the scheduler takes
	refuseStart   bool
	registrations int
	asks          []int32
	released      []int64
	launches      []*pb.ContainerLaunchContextProto
	finished      *pb.FinishApplicationMasterRequestProto
	killed        string
}

type allocateStep func() (*pb.AllocateResponseProto, error)

// fakeToken's password is its identifier.
func fakeToken(name string) *pb.TokenProto {
	return convert.TokenProto(token.Token{Identifier: []byte(name), Password: []byte(name)})
}

func method[Req, Resp any](f *fakeYARN, handle func(*Req) (*Resp, error)) func(context.Context, *ipc.Caller, *Req) (*Resp, error) {
	return func(_ context.Context, _ *ipc.Caller, request *Req) (*Resp, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return handle(request)
	}
}

func always[Resp any](reply *Resp) func(context.Context, *ipc.Caller, *pb.GetNewApplicationRequestProto) (*Resp, error) {
	return func(context.Context, *ipc.Caller, *pb.GetNewApplicationRequestProto) (*Resp, error) {
		return reply, nil
	}
}

func newFakeYARN(t *testing.T) *fakeYARN {
	f := &fakeYARN{t: t, masterToken: "first"}
	f.web = serveLog(t, func(w http.ResponseWriter, r *http.Request) {
		if id, _, _ := strings.Cut(r.URL.Path, "/logs/"); path.Base(r.URL.Path) == "stdout" {
			_, _ = io.WriteString(w, id[len(id)-1:])
		}
	}).Host
	f.node, _ = serve(t, "127.0.0.1:0", ipc.ServerConfig{
		Authenticate: func(id []byte) ([]byte, string, any, error) { return id, "alice", nil, nil },
		Protocols: []ipc.Protocol{{Name: convert.ContainerProtocol, Methods: map[string]ipc.Method{
			"startContainers": ipc.Unary(method(f, f.start)),
		}}},
	})
	f.startScheduler("127.0.0.1:0")
	clients, _ := serve(t, "127.0.0.1:0", ipc.ServerConfig{Protocols: []ipc.Protocol{{Name: convert.ClientProtocol, Methods: map[string]ipc.Method{
		"getClusterMetrics": ipc.Unary(always(&pb.GetClusterMetricsResponseProto{})),
		"getNewApplication": ipc.Unary(always(&pb.GetNewApplicationResponseProto{ApplicationId: convert.AppIDProto(fakeAttempt.App)})),
		"submitApplication": ipc.Unary(always(&pb.SubmitApplicationResponseProto{})),
		"getApplicationReport": ipc.Unary(always(&pb.GetApplicationReportResponseProto{ApplicationReport: &pb.ApplicationReportProto{
			YarnApplicationState: pb.YarnApplicationStateProto_ACCEPTED.Enum(), AmRmToken: fakeToken("first"),
		}})),
		"getApplicationAttempts": ipc.Unary(always(&pb.GetApplicationAttemptsResponseProto{ApplicationAttempts: []*pb.ApplicationAttemptReportProto{
			{YarnApplicationAttemptState: pb.YarnApplicationAttemptStateProto_APP_ATTEMPT_LAUNCHED.Enum()},
		}})),
		"forceKillApplication": ipc.Unary(method(f, func(r *pb.KillApplicationRequestProto) (*pb.KillApplicationResponseProto, error) {
			f.killed = r.GetDiagnostics()
			return &pb.KillApplicationResponseProto{IsKillCompleted: new(true)}, nil
		})),
	}}}})
	var err error
	if f.manager, err = Connect(t.Context(), config.Manager{Client: clients, Scheduler: f.scheduler, ConnectWait: time.Minute}, "alice"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.manager.Close() })
	return f
}

func (f *fakeYARN) startScheduler(address string) {
	f.scheduler, f.stopScheduler = serve(f.t, address, ipc.ServerConfig{
		Authenticate: func([]byte) ([]byte, string, any, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			return []byte(f.masterToken), "alice", nil, nil
		},
		Protocols: []ipc.Protocol{{Name: convert.MasterProtocol, Methods: map[string]ipc.Method{
			"allocate": ipc.Unary(method(f, f.allocate)),
			"registerApplicationMaster": ipc.Unary(method(f, func(*pb.RegisterApplicationMasterRequestProto) (*pb.RegisterApplicationMasterResponseProto, error) {
				f.registrations++
				return &pb.RegisterApplicationMasterResponseProto{}, nil
			})),
			"finishApplicationMaster": ipc.Unary(method(f, func(r *pb.FinishApplicationMasterRequestProto) (*pb.FinishApplicationMasterResponseProto, error) {
				f.finished = r
				return &pb.FinishApplicationMasterResponseProto{IsUnregistered: new(true)}, nil
			})),
		}}},
	})
}

func (f *fakeYARN) allocate(request *pb.AllocateRequestProto) (*pb.AllocateResponseProto, error) {
	for _, ask := range request.Ask {
		f.asks = append(f.asks, ask.GetNumContainers())
	}
	for _, id := range request.Release {
		f.released = append(f.released, id.GetId())
	}
	if len(f.script) == 0 {
		return &pb.AllocateResponseProto{}, nil
	}
	step := f.script[0]
	f.script = f.script[1:]
	return step()
}

func (f *fakeYARN) start(request *pb.StartContainersRequestProto) (*pb.StartContainersResponseProto, error) {
	if f.refuseStart {
		return &pb.StartContainersResponseProto{FailedRequests: []*pb.ContainerExceptionMapProto{
			{Exception: &pb.SerializedExceptionProto{Message: new("the token has expired")}},
		}}, nil
	}
	f.launches = append(f.launches, request.StartContainerRequest[0].ContainerLaunchContext)
	return &pb.StartContainersResponseProto{}, nil
}

func fakeContainer(seq int64) *pb.ContainerIdProto {
	return convert.ContainerIDProto(model.ContainerID{Attempt: fakeAttempt, Seq: seq})
}

func (f *fakeYARN) grant(seqs ...int64) allocateStep {
	node := convert.NodeIDProto(model.NodeID{Host: f.node.Host, Port: int32(f.node.Port)})
	reply := &pb.AllocateResponseProto{NmTokens: []*pb.NMTokenProto{{NodeId: node, Token: fakeToken("node")}}}
	for _, seq := range seqs {
		reply.AllocatedContainers = append(reply.AllocatedContainers, &pb.ContainerProto{
			Id: fakeContainer(seq), NodeId: node, NodeHttpAddress: &f.web, ContainerToken: fakeToken("container"),
		})
	}
	return answer(reply)
}

func answer(reply *pb.AllocateResponseProto) allocateStep {
	return func() (*pb.AllocateResponseProto, error) { return reply, nil }
}

func exit(seq int64, status int32, diagnostics string) allocateStep {
	return answer(&pb.AllocateResponseProto{CompletedContainerStatuses: []*pb.ContainerStatusProto{
		{ContainerId: fakeContainer(seq), ExitStatus: &status, Diagnostics: &diagnostics},
	}})
}

func (f *fakeYARN) play(steps ...allocateStep) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.script = steps
}

// outcome is what a user sees of a run.
type outcome struct {
	status         int
	err            error
	stdout, stderr strings.Builder
}

// run leaves the fake locked, for the test to read.
func (f *fakeYARN) run(ctx context.Context, job Job) *outcome {
	o := new(outcome)
	job.Command, job.Size, job.Stderr = []string{"true"}, res.Of(1024, 1), &o.stderr
	if job.Stdout == nil {
		job.Stdout = &o.stdout
	}
	o.status, o.err = f.manager.Run(ctx, job)
	f.mu.Lock()
	f.t.Cleanup(f.mu.Unlock)
	return o
}
