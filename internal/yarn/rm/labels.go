package rm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/view"
	"bobbin/internal/yarn/convert"
)

var errLabelsOff = errors.New("node labels are turned off; set yarn.node-labels.enabled to true, and start the ResourceManager again")

func (s *Server) changeLabels(ctx context.Context, names []string, command model.Command) error {
	if !s.config.LabelsEnabled {
		return errLabelsOff
	}
	for _, name := range names {
		if err := model.CheckLabel(name); err != nil {
			return err
		}
	}
	return s.direct(ctx, command)
}

func (s *Server) addLabels(ctx context.Context, req *pb.AddToClusterNodeLabelsRequestProto) error {
	given := req.GetNodeLabels()
	if len(given) == 0 { // from Hadoop 2.6 and 2.7
		for _, name := range req.GetDeprecatedNodeLabels() {
			given = append(given, &pb.NodeLabelProto{Name: &name})
		}
	}
	var command model.AddLabels
	var names []string
	for _, label := range given {
		names = append(names, label.GetName())
		command.Labels = append(command.Labels, model.Label{Name: label.GetName(), Exclusive: label.GetIsExclusive()})
	}
	return s.changeLabels(ctx, names, &command)
}

func (s *Server) removeLabels(ctx context.Context, req *pb.RemoveFromClusterNodeLabelsRequestProto) error {
	return s.changeLabels(ctx, req.GetNodeLabels(), &model.RemoveLabels{Names: req.GetNodeLabels()})
}

func (s *Server) labelNodes(ctx context.Context, req *pb.ReplaceLabelsOnNodeRequestProto) error {
	if len(req.GetNodeToLabels()) > maxNodesPerCall {
		return errTooManyNodes
	}
	command := &model.LabelNodes{Labels: map[model.NodeID]string{}, KnownOnly: req.GetFailOnUnknownNodes()}
	var names []string
	for _, entry := range req.GetNodeToLabels() {
		id, labels := convert.NodeID(entry.GetNodeId()), slices.DeleteFunc(entry.GetNodeLabels(), func(name string) bool { return name == "" })
		switch {
		case !isHost(id.Host) || id.Port < 0 || id.Port > 65535:
			return fmt.Errorf("%.300q is not a host, or a host and port", id.String())
		case len(labels) > 1:
			return fmt.Errorf("%d labels are given for %s, and a node can have only one; attributes can say more of it", len(labels), id)
		case len(labels) == 1:
			command.Labels[id], names = labels[0], append(names, labels[0])
		default:
			command.Labels[id] = ""
		}
	}
	return s.changeLabels(ctx, names, command)
}

func (s *Server) getClusterNodeLabels(context.Context, *ipc.Caller, *pb.GetClusterNodeLabelsRequestProto) (*pb.GetClusterNodeLabelsResponseProto, error) {
	var resp pb.GetClusterNodeLabelsResponseProto
	for _, label := range s.engine.View().Labelling.Labels {
		resp.NodeLabels = append(resp.NodeLabels, &pb.NodeLabelProto{Name: &label.Name, IsExclusive: &label.Exclusive})
	}
	return &resp, nil
}

// labelled returns the nodes that have a label, by label. A host's entry stands for itself only while it has no node.
func labelled(v *view.View) map[string][]model.NodeID {
	byLabel, covered := map[string][]model.NodeID{}, map[model.NodeID]bool{}
	for _, n := range v.Nodes(model.NodeState.Present) {
		byLabel[n.Label] = append(byLabel[n.Label], n.ID)
		covered[n.ID], covered[model.NodeID{Host: n.ID.Host}] = true, true
	}
	for id, label := range v.Labelling.Nodes {
		if !covered[id] {
			byLabel[label] = append(byLabel[label], id)
		}
	}
	delete(byLabel, "")
	return byLabel
}

func (s *Server) getNodeToLabels(context.Context, *ipc.Caller, *pb.GetNodesToLabelsRequestProto) (*pb.GetNodesToLabelsResponseProto, error) {
	var resp pb.GetNodesToLabelsResponseProto
	for label, ids := range labelled(s.engine.View()) {
		for _, id := range ids {
			resp.NodeToLabels = append(resp.NodeToLabels, &pb.NodeIdToLabelsProto{NodeId: convert.NodeIDProto(id), NodeLabels: []string{label}})
		}
	}
	return &resp, nil
}

func (s *Server) getLabelsToNodes(_ context.Context, _ *ipc.Caller, req *pb.GetLabelsToNodesRequestProto) (*pb.GetLabelsToNodesResponseProto, error) {
	var resp pb.GetLabelsToNodesResponseProto
	byLabel, wanted := labelled(s.engine.View()), chosen(req.GetNodeLabels())
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		if !wanted(label) {
			continue
		}
		entry := &pb.LabelsToNodeIdsProto{NodeLabels: &label}
		for _, id := range byLabel[label] {
			entry.NodeId = append(entry.NodeId, convert.NodeIDProto(id))
		}
		resp.LabelsToNodes = append(resp.LabelsToNodes, entry)
	}
	return &resp, nil
}

// chosen tests against a request's list, in which none means all.
func chosen[T comparable](list []T) func(T) bool {
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return func(item T) bool { return len(set) == 0 || set[item] }
}
