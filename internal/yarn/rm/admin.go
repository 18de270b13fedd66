package rm

import (
	"context"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/yarn/convert"
)

// adminProtocols serves the admin port, so that `yarn rmadmin` is refused by name at once and does
// not retry a closed port for a quarter of an hour.
func adminProtocols() []ipc.Protocol {
	return []ipc.Protocol{
		{Name: convert.AdminProtocol},
		{Name: convert.HAProtocol, Methods: map[string]ipc.Method{"getServiceStatus": ipc.Unary(getServiceStatus)}},
	}
}

func getServiceStatus(context.Context, *ipc.Caller, *pb.GetServiceStatusRequestProto) (*pb.GetServiceStatusResponseProto, error) {
	return &pb.GetServiceStatusResponseProto{State: pb.HAServiceStateProto_ACTIVE.Enum(), ReadyToBecomeActive: new(true)}, nil
}
