package rm

import (
	"context"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

func (s *Server) getContainers(ctx context.Context, caller *ipc.Caller, req *pb.GetContainersRequestProto) (*pb.GetContainersResponseProto, error) {
	id := convert.AttemptID(req.GetApplicationAttemptId())
	app, containers, err := s.liveContainers(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	var resp pb.GetContainersResponseProto
	if id == app.Attempt().ID { // the latest attempt holds them all, inherited ones too
		for i := range containers {
			resp.Containers = append(resp.Containers, s.containerReport(&containers[i], app.User))
		}
	}
	return &resp, nil
}

func (s *Server) getContainerReport(ctx context.Context, caller *ipc.Caller, req *pb.GetContainerReportRequestProto) (*pb.GetContainerReportResponseProto, error) {
	id := convert.ContainerID(req.GetContainerId())
	app, containers, err := s.liveContainers(ctx, caller, id.Attempt)
	if err != nil {
		return nil, err
	}
	for i := range containers {
		if containers[i].ID == id {
			return &pb.GetContainerReportResponseProto{ContainerReport: s.containerReport(&containers[i], app.User)}, nil
		}
	}
	return nil, exception(model.NoSuchContainer(id))
}

func (s *Server) liveContainers(ctx context.Context, caller *ipc.Caller, id model.AttemptID) (*model.AppStatus, []model.Grant, error) {
	app, _, err := s.reporter(ctx, caller).findAttempt(id)
	if err != nil {
		return nil, nil, err
	}
	containers, err := s.engine.Containers(ctx, id.App)
	return app, containers, exception(err)
}

func (s *Server) containerReport(c *model.Grant, user string) *pb.ContainerReportProto {
	return &pb.ContainerReportProto{
		ContainerId: convert.ContainerIDProto(c.ID), NodeId: convert.NodeIDProto(c.Node.ID), NodeHttpAddress: new("http://" + c.Node.HTTPAddress()),
		Resource: s.resource(c.Asked), Priority: priorityProto(c.Priority), ExecutionType: convert.ClassProto(c.Class),
		CreationTime: new(int64(c.Created)), FinishTime: new(int64(0)),
		ContainerState: pb.ContainerStateProto_C_RUNNING.Enum(), ContainerExitStatus: new(int32(0)), DiagnosticsInfo: new(""),
		LogUrl: new(c.ID.LogURL(c.Node, user)),
	}
}
