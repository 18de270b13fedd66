package rm

import (
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/yarn/convert"
)

// askRows reads rows of an ask table, and refuses by name what they ask that bobbin does not do.
func askRows(requests []*pb.ResourceRequestProto) ([]model.AskRow, error) {
	rows := make([]model.AskRow, 0, len(requests))
	for _, r := range requests {
		if err := refuseLabel(r.GetNodeLabelExpression()); err != nil {
			return nil, err
		}
		if class := r.GetExecutionTypeRequest(); class.GetEnforceExecutionType() && class.GetExecutionType() != pb.ExecutionTypeProto_GUARANTEED {
			return nil, convert.Throw(convert.InvalidResourceRequest, "bobbin grants no %s containers. Ask for GUARANTEED ones, or do not enforce the execution type.", class.GetExecutionType())
		}
		if name := r.GetResourceName(); name == "" || len(name) > maxNameBytes {
			return nil, convert.Throw(convert.InvalidResourceRequest, "An ask's resource name must be a host, a rack or *, of 1 to %d bytes.", maxNameBytes)
		}
		size, err := convert.Resource(r.GetCapability())
		if err != nil {
			return nil, convert.Throw(convert.InvalidResourceRequest, "Invalid resource request: %v", err)
		}
		rows = append(rows, model.AskRow{
			AskKey: model.AskKey{Priority: r.GetPriority().GetPriority(), RequestID: r.GetAllocationRequestId()},
			Place:  r.GetResourceName(), Count: r.GetNumContainers(), Size: size, Strict: !r.GetRelaxLocality(),
		})
	}
	return rows, nil
}

func refuseLabel(expression string) error {
	if expression == "" {
		return nil
	}
	return convert.Throw(convert.InvalidLabelRequest, "bobbin does not support node labels, so it cannot honour the expression %.100q. Leave it out.", expression)
}
