package rm

import (
	"context"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/queues"
)

// user names a caller. Groups can cost a process to look up, so they are left out unless something depends on them.
func (s *Server) user(ctx context.Context, name string) model.User {
	user := model.User{Name: name}
	if in := s.settings.inForce.Load(); queues.NeedsGroups(&in.Cluster) && len(name) <= maxNameBytes {
		user.Groups = in.Groups.Of(ctx, name)
	}
	return user
}

func (s *Server) checkAdmin(ctx context.Context, caller *ipc.Caller) error {
	return queues.Authorize(s.engine.View().Cluster.Config, s.user(ctx, caller.User), queues.AdministerCluster, "", nil)
}

// appACLs reads those of an AM's launch context.
func appACLs(entries []*pb.ApplicationACLMapProto) (acls model.AppACLs) {
	for _, entry := range entries {
		switch entry.GetAccessType() {
		case pb.ApplicationAccessTypeProto_APPACCESS_VIEW_APP:
			acls.View = queues.ParseACL(entry.GetAcl())
		case pb.ApplicationAccessTypeProto_APPACCESS_MODIFY_APP:
			acls.Modify = queues.ParseACL(entry.GetAcl())
		}
	}
	return acls
}

var queueRights = []struct {
	action queues.Action
	name   pb.QueueACLProto
}{
	{queues.Submit, pb.QueueACLProto_QACL_SUBMIT_APPLICATIONS},
	{queues.AdministerQueue, pb.QueueACLProto_QACL_ADMINISTER_QUEUE},
}

func (s *Server) getQueueUserAcls(ctx context.Context, caller *ipc.Caller, _ *pb.GetQueueUserAclsInfoRequestProto) (*pb.GetQueueUserAclsInfoResponseProto, error) {
	var resp pb.GetQueueUserAclsInfoResponseProto
	cluster, user := s.engine.View().Cluster, s.user(ctx, caller.User)
	cluster.Root.Walk(func(q *model.QueueStatus) {
		info := &pb.QueueUserACLInfoProto{QueueName: &q.Path}
		for _, right := range queueRights {
			if queues.Authorize(cluster.Config, user, right.action, q.Path, nil) == nil {
				info.UserAcls = append(info.UserAcls, right.name)
			}
		}
		resp.QueueUserAcls = append(resp.QueueUserAcls, info)
	})
	return &resp, nil
}
