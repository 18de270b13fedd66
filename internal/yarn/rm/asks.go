package rm

import (
	"cmp"
	"strings"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// askRows reads rows of an ask table, and refuses by name what they ask that bobbin does not do.
func (s *Server) askRows(requests []*pb.ResourceRequestProto) ([]model.AskRow, error) {
	rows := make([]model.AskRow, 0, len(requests))
	for _, r := range requests {
		if class := r.GetExecutionTypeRequest(); class.GetEnforceExecutionType() && class.GetExecutionType() != pb.ExecutionTypeProto_GUARANTEED {
			return nil, convert.Throw(convert.InvalidResourceRequest, "bobbin grants no %s containers. Ask for GUARANTEED ones, or do not enforce the execution type.", class.GetExecutionType())
		}
		if name := r.GetResourceName(); name == "" || len(name) > maxNameBytes {
			return nil, convert.Throw(convert.InvalidResourceRequest, "An ask's resource name must be a host, a rack or *, of 1 to %d bytes.", maxNameBytes)
		}
		size, err := convert.Resource(r.GetCapability(), s.types...)
		if err != nil {
			return nil, convert.Throw(convert.InvalidResourceRequest, "Invalid resource request: %v", err)
		}
		row := model.AskRow{
			AskKey: model.AskKey{Priority: r.GetPriority().GetPriority(), RequestID: r.GetAllocationRequestId()},
			Place:  r.GetResourceName(), Count: r.GetNumContainers(), Size: size, Strict: !r.GetRelaxLocality(),
		}
		if row.Place != model.AnyNode && strings.TrimSpace(r.GetNodeLabelExpression()) != "" {
			return nil, convert.Throw(convert.InvalidLabelRequest, "The ask for %s has a label expression. Only the ask for * may have one.", row.Place)
		}
		if row.Place == model.AnyNode {
			if row.Labels, err = labelExpression(r.NodeLabelExpression); err != nil {
				return nil, err
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// labelExpression reads a field in which, as in YARN, absence leaves the choice to a default, and empty text means the default partition.
func labelExpression(field *string) (string, error) {
	switch {
	case field == nil:
		return "", nil
	case len(*field) > maxTitleBytes:
		return "", convert.Throw(convert.InvalidLabelRequest, "A label expression may have at most %d bytes.", maxTitleBytes)
	}
	return cmp.Or(strings.TrimSpace(*field), model.PartitionName("")), nil
}
