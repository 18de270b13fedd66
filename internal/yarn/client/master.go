package client

import (
	"context"
	"fmt"
	"slices"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// Master is an AM's connection to the scheduler. It is for one goroutine at a time.
type Master struct {
	conn       *Conn
	responseID int32
}

// Attach waits until a submitted, unmanaged application may start, and registers as its AM.
// waiting, if not nil, gets the application's diagnostics each time that it has to wait.
func (m *Manager) Attach(ctx context.Context, app model.AppID, waiting func(diagnostics string)) (*Master, error) {
	var secret *pb.TokenProto
	err := poll(ctx, func() (bool, error) {
		report, err := m.Report(ctx, app)
		if err != nil {
			return false, err
		}
		if err := ended(report); err != nil {
			return false, err
		}
		if secret = report.AmRmToken; secret != nil {
			return m.launched(ctx, app)
		}
		if waiting != nil {
			waiting(diagnostics(report))
		}
		return false, nil
	})
	if err != nil {
		return nil, err
	}
	master := &Master{conn: NewConn(m.connConfig(m.where.Scheduler, convert.MasterProtocol))}
	master.conn.SetToken(convert.Token(secret))
	if err := master.Register(ctx); err != nil {
		_ = master.Close()
		return nil, err
	}
	return master, nil
}

// launched matters because stock hands out the token a moment before it will take a registration.
func (m *Manager) launched(ctx context.Context, app model.AppID) (bool, error) {
	request := &pb.GetApplicationAttemptsRequestProto{ApplicationId: convert.AppIDProto(app)}
	var reply pb.GetApplicationAttemptsResponseProto
	if err := m.conn.Call(ctx, "getApplicationAttempts", request, &reply); err != nil {
		return false, fmt.Errorf("get the attempts of %v: %w", app, err)
	}
	return slices.ContainsFunc(reply.ApplicationAttempts, func(attempt *pb.ApplicationAttemptReportProto) bool {
		return attempt.GetYarnApplicationAttemptState() >= pb.YarnApplicationAttemptStateProto_APP_ATTEMPT_LAUNCHED
	}), nil
}

// Register announces the AM. Call it again after convert.MasterNotRegistered, which means that the
// ResourceManager has restarted and forgotten the asks.
func (m *Master) Register(ctx context.Context) error {
	request := &pb.RegisterApplicationMasterRequestProto{Host: new(""), RpcPort: new(int32(-1)), TrackingUrl: new("")}
	if err := m.conn.Call(ctx, "registerApplicationMaster", request, &pb.RegisterApplicationMasterResponseProto{}); err != nil {
		return fmt.Errorf("register as the AM: %w", err)
	}
	m.responseID = 0
	return nil
}

// Allocate sends asks and releases, and returns the news. It fills in the response ID, and takes
// up a new AMRM token when the key rolls over.
func (m *Master) Allocate(ctx context.Context, request *pb.AllocateRequestProto) (*pb.AllocateResponseProto, error) {
	request.ResponseId = new(m.responseID)
	reply := new(pb.AllocateResponseProto)
	if err := m.conn.Call(ctx, "allocate", request, reply); err != nil {
		return nil, err
	}
	m.responseID = reply.GetResponseId()
	if reply.AmRmToken != nil {
		m.conn.SetToken(convert.Token(reply.AmRmToken))
	}
	return reply, nil
}

// AllocateRaw is Allocate for a caller that encodes for itself and keeps its own response ID.
func (m *Master) AllocateRaw(ctx context.Context, request, replyBuf []byte) ([]byte, error) {
	return m.conn.CallRaw(ctx, "allocate", request, replyBuf)
}

// Finish ends the application, and returns once the ResourceManager has recorded how.
func (m *Master) Finish(ctx context.Context, status pb.FinalApplicationStatusProto, diagnostics string) error {
	request := &pb.FinishApplicationMasterRequestProto{FinalApplicationStatus: &status, Diagnostics: &diagnostics, TrackingUrl: new("")}
	return poll(ctx, func() (bool, error) {
		var reply pb.FinishApplicationMasterResponseProto
		err := m.conn.Call(ctx, "finishApplicationMaster", request, &reply)
		if convert.Is(err, convert.MasterNotRegistered) {
			return false, m.Register(ctx)
		}
		return reply.GetIsUnregistered(), err
	})
}

// Close hangs up, and leaves the application as it is.
func (m *Master) Close() error { return m.conn.Close() }
