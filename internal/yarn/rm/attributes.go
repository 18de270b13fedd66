package rm

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
)

// adminPrefix marks the attributes that administrators set, as opposed to those that nodes report.
const adminPrefix = "rm.yarn.io"

var (
	attributeName  = regexp.MustCompile(`^[0-9a-zA-Z][0-9a-zA-Z_-]{0,254}$`)
	attributeValue = regexp.MustCompile(`^([0-9a-zA-Z][0-9a-zA-Z_.-]{0,254})?$`)

	attributeEdits = map[pb.AttributeMappingOperationTypeProto]model.AttributeEdit{
		pb.AttributeMappingOperationTypeProto_REPLACE: model.ReplaceAttributes,
		pb.AttributeMappingOperationTypeProto_ADD:     model.AddAttributes,
		pb.AttributeMappingOperationTypeProto_REMOVE:  model.RemoveAttributes,
	}
)

func (s *Server) setAttributes(ctx context.Context, req *pb.NodesToAttributesMappingRequestProto) (err error) {
	edit, known := attributeEdits[req.GetOperation()]
	if !known {
		return fmt.Errorf("unknown operation %d", req.GetOperation())
	}
	if len(req.GetNodeToAttributes()) > maxNodesPerCall {
		return errTooManyNodes
	}
	command := &model.SetAttributes{Edit: edit, Hosts: map[string][]model.Attribute{}, KnownOnly: req.GetFailOnUnknownNodes()}
	for _, entry := range req.GetNodeToAttributes() {
		host := entry.GetNode()
		if !isHost(host) {
			return fmt.Errorf("%.300q is not the name of a host", host)
		}
		if command.Hosts[host], err = appendAttributes(command.Hosts[host], entry.GetNodeAttributes()); err != nil {
			return fmt.Errorf("host %s: %w", host, err)
		}
	}
	return s.direct(ctx, command)
}

func appendAttributes(all []model.Attribute, given []*pb.NodeAttributeProto) ([]model.Attribute, error) {
	for _, p := range given {
		a := model.Attribute{Prefix: p.GetAttributeKey().GetAttributePrefix(), Name: p.GetAttributeKey().GetAttributeName(), Value: p.GetAttributeValue()}
		switch {
		case len(all) == maxHostAttributes:
			return nil, fmt.Errorf("more than %d attributes are given; use fewer", maxHostAttributes)
		case a.Prefix != adminPrefix:
			return nil, fmt.Errorf("the attribute %.80q has the prefix %.80q; an administrator's have %s, so leave it out", a.Name, a.Prefix, adminPrefix)
		case !attributeName.MatchString(a.Name) || !attributeValue.MatchString(a.Value):
			return nil, fmt.Errorf("%.80q is not an attribute; its name and value may each have 255 letters, digits, - and _, "+
				"starting with a letter or digit, and the value may have dots", a.Name+"="+a.Value)
		case slices.ContainsFunc(all, func(earlier model.Attribute) bool { return earlier.Name == a.Name }):
			return nil, fmt.Errorf("the attribute %s is given twice; give it once", a.Name)
		}
		all = append(all, a)
	}
	return all, nil
}

type attributeKey struct{ prefix, name string }

func (k attributeKey) proto() *pb.NodeAttributeKeyProto {
	return &pb.NodeAttributeKeyProto{AttributePrefix: &k.prefix, AttributeName: &k.name}
}

func attributeProtos(attributes []model.Attribute) (all []*pb.NodeAttributeProto) {
	for _, a := range attributes {
		all = append(all, &pb.NodeAttributeProto{
			AttributeKey: attributeKey{a.Prefix, a.Name}.proto(), AttributeType: pb.NodeAttributeTypeProto_STRING.Enum(), AttributeValue: &a.Value,
		})
	}
	return all
}

// attributeValues returns each attribute's value on every host that has it.
func (s *Server) attributeValues() map[attributeKey][]*pb.NodeToAttributeValueProto {
	values := map[attributeKey][]*pb.NodeToAttributeValueProto{}
	for host, attributes := range s.engine.View().Attributes {
		for _, a := range attributes {
			key := attributeKey{a.Prefix, a.Name}
			values[key] = append(values[key], &pb.NodeToAttributeValueProto{Hostname: &host, AttributeValue: &a.Value})
		}
	}
	return values
}

func (s *Server) getClusterNodeAttributes(context.Context, *ipc.Caller, *pb.GetClusterNodeAttributesRequestProto) (*pb.GetClusterNodeAttributesResponseProto, error) {
	var resp pb.GetClusterNodeAttributesResponseProto
	for key := range s.attributeValues() {
		resp.NodeAttributes = append(resp.NodeAttributes, &pb.NodeAttributeInfoProto{AttributeKey: key.proto(), AttributeType: pb.NodeAttributeTypeProto_STRING.Enum()})
	}
	return &resp, nil
}

func (s *Server) getAttributesToNodes(_ context.Context, _ *ipc.Caller, req *pb.GetAttributesToNodesRequestProto) (*pb.GetAttributesToNodesResponseProto, error) {
	var keys []attributeKey
	for _, key := range req.GetNodeAttributes() {
		keys = append(keys, attributeKey{key.GetAttributePrefix(), key.GetAttributeName()})
	}
	var resp pb.GetAttributesToNodesResponseProto
	wanted := chosen(keys)
	for key, values := range s.attributeValues() {
		if wanted(key) {
			resp.AttributesToNodes = append(resp.AttributesToNodes, &pb.AttributeToNodesProto{NodeAttribute: key.proto(), NodeValueMap: values})
		}
	}
	return &resp, nil
}

func (s *Server) getNodesToAttributes(_ context.Context, _ *ipc.Caller, req *pb.GetNodesToAttributesRequestProto) (*pb.GetNodesToAttributesResponseProto, error) {
	var resp pb.GetNodesToAttributesResponseProto
	hosts, wanted := s.engine.View().Attributes, chosen(req.GetHostnames())
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		if wanted(host) {
			resp.NodesToAttributes = append(resp.NodesToAttributes, &pb.NodeToAttributesProto{Node: &host, NodeAttributes: attributeProtos(hosts[host])})
		}
	}
	return &resp, nil
}
