package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// reachTimeout is how long a first contact may take before the address is taken to be wrong.
const reachTimeout = 5 * time.Second

// Manager is a user's connection to a ResourceManager. It is safe for concurrent use.
type Manager struct {
	where config.Manager
	user  string
	conn  *Conn
}

// CurrentUser returns the name that Hadoop's clients would go by without Kerberos.
func CurrentUser() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("find the user's name: %w; set HADOOP_USER_NAME", err)
	}
	return current.Username, nil
}

// Connect fails at once unless a ResourceManager answers. From then on, calls ride out its
// restarts for as long as where.ConnectWait allows.
func Connect(ctx context.Context, where config.Manager, user string) (*Manager, error) {
	if err := cmp.Or(where.Client.Dialable(), where.Scheduler.Dialable()); err != nil {
		return nil, err
	}
	m := &Manager{where: where, user: user}
	patient := m.connConfig(where.Client, convert.ClientProtocol)

	m.conn = NewConn(ConnConfig{ClientConfig: patient.ClientConfig})
	bounded, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	_, err := m.ActiveNodes(bounded)
	_ = m.conn.Close()
	switch {
	case err == nil:
		m.conn = NewConn(patient)
		return m, nil
	case ctx.Err() != nil || remote(err):
		return nil, err
	case bounded.Err() != nil:
		err = fmt.Errorf("no answer in %v", reachTimeout)
	}
	return nil, where.Client.Explain(err)
}

func (m *Manager) connConfig(address config.Address, protocol string) ConnConfig {
	return ConnConfig{
		ClientConfig: ipc.ClientConfig{
			Address: address.String(), Protocol: protocol, User: m.user,
			Protection: m.where.RPC.Protection, MaxFrame: m.where.RPC.MaxFrame,
		},
		Wait: m.where.ConnectWait, RetryInterval: m.where.RetryInterval, Explain: address.Explain,
	}
}

// Close hangs up. Masters have connections of their own.
func (m *Manager) Close() error { return m.conn.Close() }

// ActiveNodes returns how many nodes are registered, healthy or not.
func (m *Manager) ActiveNodes(ctx context.Context) (int, error) {
	var reply pb.GetClusterMetricsResponseProto
	err := m.conn.Call(ctx, "getClusterMetrics", &pb.GetClusterMetricsRequestProto{}, &reply)
	return int(reply.GetClusterMetrics().GetNumNodeManagers()), err
}

// LeafQueues returns the queues that take applications.
func (m *Manager) LeafQueues(ctx context.Context) ([]string, error) {
	request := &pb.GetQueueInfoRequestProto{QueueName: new("root"), IncludeChildQueues: new(true), Recursive: new(true)}
	var reply pb.GetQueueInfoResponseProto
	if err := m.conn.Call(ctx, "getQueueInfo", request, &reply); err != nil {
		return nil, fmt.Errorf("list the queues: %w", err)
	}
	var leaves []string
	for todo := reply.GetQueueInfo().GetChildQueues(); len(todo) > 0; todo = todo[1:] {
		queue := todo[0]
		todo = append(todo, queue.ChildQueues...)
		if len(queue.ChildQueues) == 0 && queue.GetState() == pb.QueueStateProto_Q_RUNNING {
			leaves = append(leaves, cmp.Or(queue.GetQueuePath(), queue.GetQueueName()))
		}
	}
	return leaves, nil
}

// NewApplication returns an ID to submit under.
func (m *Manager) NewApplication(ctx context.Context) (model.AppID, error) {
	var reply pb.GetNewApplicationResponseProto
	if err := m.conn.Call(ctx, "getNewApplication", &pb.GetNewApplicationRequestProto{}, &reply); err != nil {
		return model.AppID{}, fmt.Errorf("get an application ID: %w", err)
	}
	return convert.AppID(reply.ApplicationId), nil
}

// SubmitUnmanaged submits an application whose AM is the caller. An empty queue leaves the choice
// to the ResourceManager.
func (m *Manager) SubmitUnmanaged(ctx context.Context, app model.AppID, name, queue string) error {
	return m.submit(ctx, unmanaged(app, name, queue))
}

func unmanaged(app model.AppID, name, queue string) *pb.ApplicationSubmissionContextProto {
	submission := &pb.ApplicationSubmissionContextProto{
		ApplicationId:   convert.AppIDProto(app),
		ApplicationName: &name,
		ApplicationType: new("bobbin"),
		UnmanagedAm:     new(true),
		MaxAppAttempts:  new(int32(1)),
		AmContainerSpec: &pb.ContainerLaunchContextProto{}, // stock reads it, unmanaged or not
	}
	if queue != "" {
		submission.Queue = &queue
	}
	return submission
}

func (m *Manager) submit(ctx context.Context, submission *pb.ApplicationSubmissionContextProto) error {
	request := &pb.SubmitApplicationRequestProto{ApplicationSubmissionContext: submission}
	if err := m.conn.Call(ctx, "submitApplication", request, &pb.SubmitApplicationResponseProto{}); err != nil {
		return fmt.Errorf("submit %v: %w", convert.AppID(submission.GetApplicationId()), err)
	}
	return nil
}

// Report returns what the ResourceManager knows of an application.
func (m *Manager) Report(ctx context.Context, app model.AppID) (*pb.ApplicationReportProto, error) {
	request := &pb.GetApplicationReportRequestProto{ApplicationId: convert.AppIDProto(app)}
	var reply pb.GetApplicationReportResponseProto
	if err := m.conn.Call(ctx, "getApplicationReport", request, &reply); err != nil {
		return nil, fmt.Errorf("get the report of %v: %w", app, err)
	}
	if reply.ApplicationReport == nil {
		return nil, fmt.Errorf("the ResourceManager sent an empty report for %v", app)
	}
	return reply.ApplicationReport, nil
}

// Kill returns once an application has ended. One that was never submitted counts as ended.
func (m *Manager) Kill(ctx context.Context, app model.AppID, why string) error {
	request := &pb.KillApplicationRequestProto{ApplicationId: convert.AppIDProto(app), Diagnostics: &why}
	err := poll(ctx, func() (bool, error) {
		var reply pb.KillApplicationResponseProto
		err := m.conn.Call(ctx, "forceKillApplication", request, &reply)
		return reply.GetIsKillCompleted(), err
	})
	if err != nil && !convert.Is(err, convert.ApplicationNotFound) {
		return fmt.Errorf("kill %v: %w", app, err)
	}
	return nil
}

// errEnded marks an application that someone else, or the ResourceManager, has ended.
var errEnded = errors.New("has ended")

// ended returns an error with the application's diagnostics if it is over.
func ended(report *pb.ApplicationReportProto) error {
	state := report.GetYarnApplicationState()
	if state < pb.YarnApplicationStateProto_FINISHED {
		return nil
	}
	return fmt.Errorf("%v %w as %v: %s", convert.AppID(report.ApplicationId), errEnded, state, cmp.Or(diagnostics(report), "no reason given"))
}

// diagnostics leaves out the "N/A" that stands for an absent field.
func diagnostics(report *pb.ApplicationReportProto) string {
	if report.Diagnostics == nil {
		return ""
	}
	return strings.TrimSpace(*report.Diagnostics)
}

// The pause between polls starts short, since most answers come at once, and doubles.
const (
	shortestPoll = 5 * time.Millisecond
	longestPoll  = 500 * time.Millisecond
)

func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := shortestPoll; ; pause = min(2*pause, longestPoll) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}
