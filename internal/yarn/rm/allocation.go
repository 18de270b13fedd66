package rm

import (
	"math"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

// appendAllocation encodes an AllocateResponseProto. What comes once per container is written by
// hand, since building generated messages for it would cost more than all the scheduling.
func (s *Server) appendAllocation(b []byte, m *master, a *model.Allocation, refused []*pb.UpdateContainerErrorProto) []byte {
	const grantsField, exitsField, nodeTokensField, resizedField = 3, 4, 9, 16
	b = s.appendGrants(b, m, a.Grants, grantsField, nodeTokensField)
	b = s.appendResized(b, resizedField, m, a.Resized)
	for i := range a.Exits {
		b = appendExit(b, exitsField, &a.Exits[i])
	}

	rest := &pb.AllocateResponseProto{
		ResponseId: new(m.session.NextID()), Limit: s.resource(a.Headroom),
		NumClusterNodes: new(int32(a.Nodes)), ApplicationPriority: priorityProto(a.Priority), UpdateErrors: refused,
	}
	for i := range a.NodeNews {
		report := s.nodeReport(&a.NodeNews[i])
		report.NodeUpdateType = pb.NodeUpdateTypeProto_NODE_UNUSABLE.Enum()
		if a.NodeNews[i].State == model.NodeRunning {
			report.NodeUpdateType = pb.NodeUpdateTypeProto_NODE_USABLE.Enum()
		}
		rest.UpdatedNodes = append(rest.UpdatedNodes, report)
	}
	if len(a.Doomed) > 0 {
		rest.Preempt = s.preemptionNotice(a)
	}
	if key := s.keys.Load()[model.MasterKey].Newest(); m.session.NeedsMasterToken(key.ID) {
		rest.AmRmToken = convert.TokenProto(token.MasterID{Attempt: m.attempt}.Sign(key))
	}
	// Encoded messages merge when joined. Only a missing required field could fail, and that check is off.
	b, _ = proto.MarshalOptions{AllowPartial: true}.MarshalAppend(b, rest)
	return b
}

// preemptionNotice is the contract that the Capacity Scheduler sends, which counts the loss in containers of the least size.
func (s *Server) preemptionNotice(a *model.Allocation) *pb.PreemptionMessageProto {
	const undefinedPriority = -1
	least := s.settings.inForce.Load().Cluster.MinAllocation
	unit := max(least[res.Memory], 1)
	contract := &pb.PreemptionContractProto{Resource: []*pb.PreemptionResourceRequestProto{{Resource: &pb.ResourceRequestProto{
		Priority: priorityProto(undefinedPriority), ResourceName: new(model.AnyNode), Capability: s.resource(least),
		NumContainers: new(int32(min((a.DoomedSize[res.Memory]+unit-1)/unit, math.MaxInt32))),
	}}}}
	for _, id := range a.Doomed {
		contract.Container = append(contract.Container, &pb.PreemptionContainerProto{Id: convert.ContainerIDProto(id)})
	}
	return &pb.PreemptionMessageProto{Contract: contract}
}

// appendGrants appends a ContainerProto for each grant, and an NMTokenProto for each node that is new to the AM.
func (s *Server) appendGrants(b []byte, m *master, grants []model.Grant, containersField, nodeTokensField int32) []byte {
	if len(grants) == 0 {
		return b
	}
	keys := s.keys.Load()
	m.containerSigner.use(keys[model.ContainerKey].Current)
	m.nodeSigner.use(keys[model.NodeKey].Current)
	claim := s.containerClaim(m)
	claim.KeyID = m.containerSigner.keyID
	for i := range grants {
		g := &grants[i]
		describe(&claim, g)
		b = appendContainer(b, containersField, g, &claim, m.containerSigner)
		if m.session.NeedsNodeToken(g.Node, m.nodeSigner.keyID) {
			b = appendNodeToken(b, nodeTokensField, token.NodeID{Attempt: m.attempt, Node: g.Node.ID, User: m.user, KeyID: m.nodeSigner.keyID}, m.nodeSigner)
		}
	}
	return b
}

// containerClaim returns what all of an attempt's container tokens say.
func (s *Server) containerClaim(m *master) token.ContainerID {
	return token.ContainerID{
		User: m.user, LogContext: m.logContext, ManagerID: int64(s.config.Started), Types: s.types,
		Expires: model.TimeOf(time.Now()).Add(s.config.Cluster.LaunchExpiry),
	}
}

// describe fills in the rest of a claim.
func describe(claim *token.ContainerID, g *model.Grant) {
	claim.ID, claim.Node, claim.Allotment = g.ID, g.Node.ID, *g.Allotment
	claim.Created, claim.Priority, claim.RequestID, claim.Version = g.Created, g.Priority, g.RequestID, g.Version
}

func appendContainer(b []byte, field int32, g *model.Grant, claim *token.ContainerID, signer signer) []byte {
	const id, nodeID, httpAddress, resource, priority, containerToken, executionType, requestID, version = 1, 2, 3, 4, 5, 6, 7, 8, 9
	b, container := wire.Open(b, field)
	b = wire.AppendContainerID(b, id, g.ID)
	b = wire.AppendNodeID(b, nodeID, g.Node.ID)
	b = appendAddress(b, httpAddress, g.Node.ID.Host, g.Node.HTTPPort)
	b = wire.AppendResource(b, resource, &g.Asked, claim.Types...)
	b, mark := wire.Open(b, priority)
	b = wire.Close(wire.AppendInt(b, 1, int64(g.Priority)), mark)
	b = appendToken(b, containerToken, claim.Append, signer, token.KindContainer, g.Node.ID)
	if g.Class == model.Opportunistic {
		b = wire.AppendInt(b, executionType, int64(pb.ExecutionTypeProto_OPPORTUNISTIC))
	}
	b = wire.AppendInt(b, requestID, g.RequestID)
	if g.Version != 0 {
		b = wire.AppendInt(b, version, int64(g.Version))
	}
	return wire.Close(b, container)
}

func appendNodeToken(b []byte, field int32, claim token.NodeID, signer signer) []byte {
	const nodeID, nodeToken = 1, 2
	b, mark := wire.Open(b, field)
	b = wire.AppendNodeID(b, nodeID, claim.Node)
	b = appendToken(b, nodeToken, claim.Append, signer, token.KindNode, claim.Node)
	return wire.Close(b, mark)
}

// appendToken signs the identifier where it lies in the buffer.
func appendToken(b []byte, field int32, appendIdentifier func([]byte) []byte, signer signer, kindName string, node model.NodeID) []byte {
	const identifier, password, kind, service = 1, 2, 3, 4
	b, whole := wire.Open(b, field)
	b, mark := wire.Open(b, identifier)
	start := len(b)
	b = appendIdentifier(b)
	size := len(b) - start
	b = wire.Close(b, mark)
	signed := b[len(b)-size:]
	b, mark = wire.Open(b, password)
	b = wire.Close(signer.AppendPassword(b, signed), mark)
	b = wire.AppendString(b, kind, kindName)
	b = appendAddress(b, service, node.Host, node.Port)
	return wire.Close(b, whole)
}

func appendAddress(b []byte, field int32, host string, port int32) []byte {
	b, mark := wire.Open(b, field)
	b = append(append(b, host...), ':')
	return wire.Close(strconv.AppendInt(b, int64(port), 10), mark)
}

// The fields of ContainerStatusProto.
const statusID, statusState, statusDiagnostics, statusExit = 1, 2, 3, 4

func appendExit(b []byte, field int32, exit *model.Exit) []byte {
	b, mark := wire.Open(b, field)
	b = wire.AppendContainerID(b, statusID, exit.ID)
	b = wire.AppendInt(b, statusState, int64(pb.ContainerStateProto_C_COMPLETE))
	b = wire.AppendString(b, statusDiagnostics, exit.Diagnostics)
	b = wire.AppendInt(b, statusExit, int64(exit.Status))
	return wire.Close(b, mark)
}
