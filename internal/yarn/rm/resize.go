package rm

import (
	"slices"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// readResizes sorts an AM's updates into those for the core, and those that are refused already.
// As in YARN, a bad one does not fail the call.
func (s *Server) readResizes(updates []*pb.UpdateContainerRequestProto) (resizes []model.Resize, refused []*pb.UpdateContainerErrorProto) {
	for _, update := range updates {
		size, err := convert.Resource(update.GetCapability(), s.types...)
		reason := "RESOURCE_OUTSIDE_ALLOWED_RANGE"
		switch kind := update.GetUpdateType(); {
		case kind != pb.ContainerUpdateTypeProto_INCREASE_RESOURCE && kind != pb.ContainerUpdateTypeProto_DECREASE_RESOURCE:
			reason = "bobbin does not change a container's execution type"
		case err == nil && update.Capability != nil:
			resizes = append(resizes, model.Resize{ID: convert.ContainerID(update.GetContainerId()), Version: update.GetContainerVersion(), Size: size})
			continue
		}
		refused = append(refused, &pb.UpdateContainerErrorProto{Reason: &reason, UpdateRequest: update, CurrentContainerVersion: new(int32(-1))})
	}
	return resizes, refused
}

// resizeErrors words the core's refusals. Each quotes the request, whose type is known only if it came in this call.
func (s *Server) resizeErrors(refusals []model.ResizeRefusal, updates []*pb.UpdateContainerRequestProto) (all []*pb.UpdateContainerErrorProto) {
	if len(refusals) == 0 {
		return nil
	}
	kinds := make(map[model.ContainerID]pb.ContainerUpdateTypeProto, len(updates))
	for _, update := range slices.Backward(updates) {
		kinds[convert.ContainerID(update.GetContainerId())] = update.GetUpdateType()
	}
	for _, r := range refusals {
		all = append(all, &pb.UpdateContainerErrorProto{Reason: &r.Reason, CurrentContainerVersion: &r.Current, UpdateRequest: &pb.UpdateContainerRequestProto{
			ContainerId: convert.ContainerIDProto(r.ID), ContainerVersion: &r.Version, UpdateType: kinds[r.ID].Enum(), Capability: s.resource(r.Size),
		}})
	}
	return all
}

// appendResized appends an UpdatedContainerProto for each change, with a token for the new size.
func (s *Server) appendResized(b []byte, field int32, m *master, changes []model.Resized) []byte {
	const updateType, container = 1, 2
	if len(changes) == 0 {
		return b
	}
	m.containerSigner.use(s.keys.Load()[model.ContainerKey].Current)
	claim, app := s.containerClaim(m), s.engine.View().App(m.attempt.App)
	claim.KeyID = m.containerSigner.keyID
	for i := range changes {
		kind := pb.ContainerUpdateTypeProto_DECREASE_RESOURCE
		if changes[i].Grew {
			kind = pb.ContainerUpdateTypeProto_INCREASE_RESOURCE
		}
		describe(&claim, &changes[i].Grant)
		claim.Master = app != nil && app.Attempt().Master == claim.ID
		var mark int
		b, mark = wire.Open(b, field)
		b = wire.AppendInt(b, updateType, int64(kind))
		b = wire.Close(appendContainer(b, container, &changes[i].Grant, &claim, m.containerSigner), mark)
	}
	return b
}

// appendNodeResizes appends a ContainerProto for each container whose new size its node must hear of.
// A stock node hears only of decreases. Its AM brings it an increase, and would be refused if it came second.
func (s *Server) appendNodeResizes(b []byte, field int32, changes []model.ResizeContainer, stock bool) []byte {
	var signer signer
	for i := range changes {
		g := &changes[i].Grant
		app := s.engine.View().App(g.ID.Attempt.App)
		if app == nil || stock && changes[i].Grew {
			continue
		}
		signer.use(s.keys.Load()[model.ContainerKey].Current)
		claim := s.containerClaim(&master{user: app.User})
		describe(&claim, g)
		claim.KeyID, claim.Master = signer.keyID, app.Attempt().Master == g.ID
		b = appendContainer(b, field, g, &claim, signer)
	}
	return b
}
