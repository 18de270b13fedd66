package token

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// A stock daemon checks a password against the identifier as it would encode it itself. So every
// Append here writes fields in ascending order, with the shortest varints.

// MasterID identifies an AM to the ResourceManager.
type MasterID struct {
	Attempt model.AttemptID
	KeyID   int32
}

// Append appends the encoded identifier.
func (id MasterID) Append(dst []byte) []byte {
	dst = wire.AppendAttemptID(dst, 1, id.Attempt)
	return wire.AppendInt(dst, 2, int64(id.KeyID))
}

// Sign returns the token under key, whatever KeyID was.
func (id MasterID) Sign(key model.Key) Token {
	id.KeyID = key.ID
	return sign(key, id.Append(nil), KindMaster, "")
}

// ParseMasterID reads an identifier. It does not check the password.
func ParseMasterID(identifier []byte) (MasterID, error) {
	var p pb.AMRMTokenIdentifierProto
	if err := proto.Unmarshal(identifier, &p); err != nil || p.AppAttemptId == nil {
		return MasterID{}, malformed(KindMaster)
	}
	return MasterID{Attempt: attemptID(p.AppAttemptId), KeyID: p.GetKeyId()}, nil
}

// NodeID identifies an AM to one node.
type NodeID struct {
	Attempt model.AttemptID
	Node    model.NodeID
	User    string
	KeyID   int32
}

// Append appends the encoded identifier.
func (id NodeID) Append(dst []byte) []byte {
	dst = wire.AppendAttemptID(dst, 1, id.Attempt)
	dst = wire.AppendNodeID(dst, 2, id.Node)
	dst = wire.AppendString(dst, 3, id.User)
	return wire.AppendInt(dst, 4, int64(id.KeyID))
}

// Sign returns the token under key, whatever KeyID was.
func (id NodeID) Sign(key model.Key) Token {
	id.KeyID = key.ID
	return sign(key, id.Append(nil), KindNode, id.Node.String())
}

// ParseNodeID reads an identifier. It does not check the password.
func ParseNodeID(identifier []byte) (NodeID, error) {
	var p pb.NMTokenIdentifierProto
	if err := proto.Unmarshal(identifier, &p); err != nil || p.AppAttemptId == nil || p.NodeId == nil {
		return NodeID{}, malformed(KindNode)
	}
	return NodeID{
		Attempt: attemptID(p.AppAttemptId),
		Node:    model.NodeID{Host: p.NodeId.GetHost(), Port: p.NodeId.GetPort()},
		User:    p.GetAppSubmitter(),
		KeyID:   p.GetKeyId(),
	}, nil
}

// ContainerID is the ResourceManager's word to a node that one container may start there.
type ContainerID struct {
	ID   model.ContainerID
	Node model.NodeID
	User string
	model.Allotment
	Types            res.Types // they name the site's own resources in Asked
	Version          int32     // raised by each change of size
	Expires, Created model.Time
	KeyID            int32
	ManagerID        int64 // the rm_identifier that the node got when it registered
	Priority         int32
	RequestID        int64
	Master           bool   // the container is for an AM
	LogContext       []byte // an encoded LogAggregationContextProto, or nil
}

// Append appends the encoded identifier.
func (id ContainerID) Append(dst []byte) []byte {
	role, class := pb.ContainerTypeProto_TASK, pb.ExecutionTypeProto_GUARANTEED
	if id.Master {
		role = pb.ContainerTypeProto_APPLICATION_MASTER
	}
	if id.Class == model.Opportunistic {
		class = pb.ExecutionTypeProto_OPPORTUNISTIC
	}

	dst = wire.AppendContainerID(dst, 1, id.ID)
	dst, mark := wire.Open(dst, 2)
	dst = strconv.AppendInt(append(append(dst, id.Node.Host...), ':'), int64(id.Node.Port), 10)
	dst = wire.Close(dst, mark)
	dst = wire.AppendString(dst, 3, id.User)
	dst = wire.AppendResource(dst, 4, &id.Asked, id.Types...)
	dst = wire.AppendInt(dst, 5, int64(id.Expires))
	dst = wire.AppendInt(dst, 6, int64(id.KeyID))
	dst = wire.AppendInt(dst, 7, id.ManagerID)
	dst, mark = wire.Open(dst, 8)
	dst = wire.Close(wire.AppendInt(dst, 1, int64(id.Priority)), mark)
	dst = wire.AppendInt(dst, 9, int64(id.Created))
	if id.LogContext != nil {
		dst = wire.AppendBytes(dst, 10, id.LogContext)
	}
	dst = wire.AppendInt(dst, 12, int64(role))
	dst = wire.AppendInt(dst, 13, int64(class))
	if id.Version != 0 {
		dst = wire.AppendInt(dst, 14, int64(id.Version))
	}
	dst = wire.AppendInt(dst, 15, id.RequestID)
	return appendAllotment(dst, &id.Allotment)
}

// Sign returns the token under key, whatever KeyID was.
func (id ContainerID) Sign(key model.Key) Token {
	id.KeyID = key.ID
	return sign(key, id.Append(nil), KindContainer, id.Node.String())
}

// ParseContainerID reads an identifier. It does not check the password.
func ParseContainerID(identifier []byte, types ...res.Type) (ContainerID, error) {
	var p pb.ContainerTokenIdentifierProto
	if err := proto.Unmarshal(identifier, &p); err != nil || p.ContainerId == nil {
		return ContainerID{}, malformed(KindContainer)
	}
	id := ContainerID{
		ID:        model.ContainerID{Attempt: attemptID(p.ContainerId.AppAttemptId), Seq: p.ContainerId.GetId()},
		User:      p.GetAppSubmitter(),
		Types:     types,
		Version:   p.GetVersion(),
		Expires:   model.Time(p.GetExpiryTimeStamp()),
		Created:   model.Time(p.GetCreationTime()),
		KeyID:     p.GetMasterKeyId(),
		ManagerID: p.GetRmIdentifier(),
		Priority:  p.GetPriority().GetPriority(),
		RequestID: p.GetAllocationRequestId(),
		// The getter's default is the first value, which is the AM's.
		Master: p.ContainerType != nil && *p.ContainerType == pb.ContainerTypeProto_APPLICATION_MASTER,
	}
	var nodeErr, allotmentErr, logErr error
	id.Node, nodeErr = model.ParseNodeID(p.GetNmHostAddr())
	id.Allotment, allotmentErr = Allotment(p.Resource, p.GetExecutionType(), p.Allotment, types)
	if p.LogAggregationContext != nil {
		id.LogContext, logErr = proto.Marshal(p.LogAggregationContext)
	}
	if err := errors.Join(nodeErr, allotmentErr, logErr); err != nil {
		return ContainerID{}, fmt.Errorf("%w: %w", malformed(KindContainer), err)
	}
	return id, nil
}

// Allotment joins YARN's fields for a container with bobbin's, which may be nil.
func Allotment(asked *pb.ResourceProto, class pb.ExecutionTypeProto, extra *pb.AllotmentProto, types res.Types) (model.Allotment, error) {
	var a model.Allotment
	a.Asked, _ = asked.Vector(types) // a container that exists is not refused for a type that the reader lacks
	if class == pb.ExecutionTypeProto_OPPORTUNISTIC {
		a.Class = model.Opportunistic
	}
	if extra == nil {
		a.Charged = a.Asked
		return a, nil
	}
	if len(extra.Charged) > res.Slots {
		return model.Allotment{}, fmt.Errorf("the container is charged for %d resources; the most is %d", len(extra.Charged), res.Slots)
	}
	copy(a.Charged[:], extra.Charged)
	for _, r := range extra.Ranges {
		a.Ranges = append(a.Ranges, model.Range{Kind: r.GetKind(), First: r.GetFirst(), Last: r.GetLast()})
	}
	return a, nil
}

// Extra returns the amounts that an AllotmentProto holds for a. It returns false when YARN's own fields say it all.
func Extra(a *model.Allotment) (charged []int64, needed bool) {
	if len(a.Ranges) == 0 && a.Charged == res.Of(a.Asked[res.Memory], int64(wire.VCores(&a.Asked))) {
		return nil, false
	}
	charged = a.Charged[:]
	for len(charged) > 0 && charged[len(charged)-1] == 0 {
		charged = charged[:len(charged)-1]
	}
	return charged, true
}

func appendAllotment(dst []byte, a *model.Allotment) []byte {
	charged, needed := Extra(a)
	if !needed {
		return dst
	}
	var inner int
	dst, outer := wire.Open(dst, 1000)
	if len(charged) > 0 {
		dst, inner = wire.Open(dst, 1)
		for _, amount := range charged {
			dst = binary.AppendUvarint(dst, uint64(amount))
		}
		dst = wire.Close(dst, inner)
	}
	for _, r := range a.Ranges {
		dst, inner = wire.Open(dst, 2)
		dst = wire.AppendString(dst, 1, r.Kind)
		dst = wire.AppendInt(dst, 2, int64(r.First))
		dst = wire.AppendInt(dst, 3, int64(r.Last))
		dst = wire.Close(dst, inner)
	}
	return wire.Close(dst, outer)
}

func attemptID(p *pb.ApplicationAttemptIdProto) model.AttemptID {
	app := p.GetApplicationId()
	return model.AttemptID{App: model.AppID{Cluster: app.GetClusterTimestamp(), Seq: app.GetId()}, N: p.GetAttemptId()}
}

func malformed(kind string) error { return fmt.Errorf("the token is not a well-formed %s", kind) }
