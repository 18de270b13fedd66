// Package convert translates between YARN's messages and bobbin's model, and names YARN's protocols
// and exceptions. It owns no state. A nil message converts to the zero value.
package convert

import (
	"slices"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

// The protocols, by the names that travel with each call.
const (
	ClientProtocol    = "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"
	MasterProtocol    = "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB"
	ContainerProtocol = "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB"
	TrackerProtocol   = "org.apache.hadoop.yarn.server.api.ResourceTrackerPB"
	AdminProtocol     = "org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB"
	HAProtocol        = "org.apache.hadoop.ha.HAServiceProtocol"
	WatchProtocol     = "bobbin.NodeWatchProtocol"
)

// FeatureWatch, in a PeerProto, says that the daemon speaks WatchProtocol.
const FeatureWatch = "watch"

// AppID reads an application's ID.
func AppID(p *pb.ApplicationIdProto) model.AppID {
	return model.AppID{Cluster: p.GetClusterTimestamp(), Seq: p.GetId()}
}

// AppIDProto writes an application's ID.
func AppIDProto(id model.AppID) *pb.ApplicationIdProto {
	return &pb.ApplicationIdProto{Id: &id.Seq, ClusterTimestamp: &id.Cluster}
}

// AttemptID reads an attempt's ID.
func AttemptID(p *pb.ApplicationAttemptIdProto) model.AttemptID {
	return model.AttemptID{App: AppID(p.GetApplicationId()), N: p.GetAttemptId()}
}

// AttemptIDProto writes an attempt's ID.
func AttemptIDProto(id model.AttemptID) *pb.ApplicationAttemptIdProto {
	return &pb.ApplicationAttemptIdProto{ApplicationId: AppIDProto(id.App), AttemptId: &id.N}
}

// ContainerID reads a container's ID.
func ContainerID(p *pb.ContainerIdProto) model.ContainerID {
	return model.ContainerID{Attempt: AttemptID(p.GetAppAttemptId()), Seq: p.GetId()}
}

// ContainerIDProto writes a container's ID.
func ContainerIDProto(id model.ContainerID) *pb.ContainerIdProto {
	return &pb.ContainerIdProto{AppAttemptId: AttemptIDProto(id.Attempt), Id: &id.Seq}
}

// NodeID reads a node's ID.
func NodeID(p *pb.NodeIdProto) model.NodeID {
	return model.NodeID{Host: p.GetHost(), Port: p.GetPort()}
}

// NodeIDProto writes a node's ID.
func NodeIDProto(id model.NodeID) *pb.NodeIdProto {
	return &pb.NodeIdProto{Host: &id.Host, Port: &id.Port}
}

// Resource reads what is asked for, given the site's own types. Any amount of another is an error.
func Resource(p *pb.ResourceProto, types ...res.Type) (res.Vector, error) { return p.Vector(types) }

// KnownResource is Resource, but skips what it cannot read.
func KnownResource(p *pb.ResourceProto, types ...res.Type) res.Vector {
	v, _ := p.Vector(types)
	return v
}

// ResourceProto writes an amount, with CPU rounded up to whole vcores.
func ResourceProto(v res.Vector, types ...res.Type) *pb.ResourceProto {
	p := &pb.ResourceProto{Memory: new(v[res.Memory]), VirtualCores: new(wire.VCores(&v))}
	for i := range types {
		if amount := v[res.FirstCustom+i]; amount != 0 {
			p.ResourceValueMap = append(p.ResourceValueMap, &pb.ResourceInformationProto{Key: new(types[i].Name), Value: new(amount), Units: new(types[i].Unit)})
		}
	}
	return p
}

// ClassProto writes a container's class.
func ClassProto(c model.Class) *pb.ExecutionTypeProto {
	if c == model.Opportunistic {
		return pb.ExecutionTypeProto_OPPORTUNISTIC.Enum()
	}
	return pb.ExecutionTypeProto_GUARANTEED.Enum()
}

// Allotment reads what a container on a registering node was given.
func Allotment(p *pb.NMContainerStatusProto, types ...res.Type) (model.Allotment, error) {
	return token.Allotment(p.GetResource(), p.GetExecutionType(), p.GetAllotment(), types)
}

// AllotmentProto writes the part of a that ResourceProto and ClassProto leave out, or nil if there is none.
func AllotmentProto(a model.Allotment) *pb.AllotmentProto {
	charged, needed := token.Extra(&a)
	if !needed {
		return nil
	}
	p := &pb.AllotmentProto{Charged: slices.Clone(charged)}
	for _, r := range a.Ranges {
		p.Ranges = append(p.Ranges, &pb.RangeProto{Kind: &r.Kind, First: &r.First, Last: &r.Last})
	}
	return p
}

// Token reads a token.
func Token(p *pb.TokenProto) token.Token {
	return token.Token{Identifier: p.GetIdentifier(), Password: p.GetPassword(), Kind: p.GetKind(), Service: p.GetService()}
}

// TokenProto writes a token. All four fields are required, so even empty ones are present.
func TokenProto(t token.Token) *pb.TokenProto {
	return &pb.TokenProto{
		Identifier: append([]byte{}, t.Identifier...),
		Password:   append([]byte{}, t.Password...),
		Kind:       &t.Kind,
		Service:    &t.Service,
	}
}

// Key reads a signing key.
func Key(p *pb.MasterKeyProto) model.Key { return model.Key{ID: p.GetKeyId(), Secret: p.GetBytes()} }

// KeyProto writes a signing key.
func KeyProto(k model.Key) *pb.MasterKeyProto {
	return &pb.MasterKeyProto{KeyId: &k.ID, Bytes: k.Secret}
}

// Exit reads the status of a container that has ended. Absent diagnostics are empty, not YARN's "N/A".
func Exit(p *pb.ContainerStatusProto) model.Exit {
	exit := model.Exit{ID: ContainerID(p.GetContainerId()), Status: p.GetExitStatus()}
	if p != nil && p.Diagnostics != nil {
		exit.Diagnostics = *p.Diagnostics
	}
	return exit
}

// ExitProto writes the status of a container that has ended.
func ExitProto(e model.Exit) *pb.ContainerStatusProto {
	return &pb.ContainerStatusProto{
		ContainerId: ContainerIDProto(e.ID),
		State:       pb.ContainerStateProto_C_COMPLETE.Enum(),
		Diagnostics: &e.Diagnostics,
		ExitStatus:  &e.Status,
	}
}
