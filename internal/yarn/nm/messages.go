package nm

import (
	"fmt"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/node/localize"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

var (
	kinds = map[pb.LocalResourceTypeProto]localize.Kind{
		pb.LocalResourceTypeProto_FILE:    localize.File,
		pb.LocalResourceTypeProto_ARCHIVE: localize.Archive,
		pb.LocalResourceTypeProto_PATTERN: localize.Pattern,
	}
	visibilities = map[pb.LocalResourceVisibilityProto]localize.Visibility{
		pb.LocalResourceVisibilityProto_PUBLIC:      localize.Public,
		pb.LocalResourceVisibilityProto_PRIVATE:     localize.Private,
		pb.LocalResourceVisibilityProto_APPLICATION: localize.Application,
	}
	subStates = map[node.State]pb.ContainerSubStateProto{
		node.Localizing: pb.ContainerSubStateProto_CSS_SCHEDULED,
		node.Running:    pb.ContainerSubStateProto_CSS_RUNNING,
		node.Ended:      pb.ContainerSubStateProto_CSS_DONE,
	}
)

// specOf reads a launch context, and refuses by name what the node cannot do.
func specOf(grant *token.ContainerID, launch *pb.ContainerLaunchContextProto) (node.Spec, error) {
	if services := launch.GetServiceData(); len(services) > 0 {
		return node.Spec{}, convert.Throw(convert.InvalidAuxService,
			"The auxService:%.80s does not exist on %v, which runs no auxiliary services; turn off the application's use of it", services[0].GetKey(), grant.Node)
	}
	if policy := launch.GetContainerRetryContext().GetRetryPolicy(); policy != pb.ContainerRetryPolicyProto_NEVER_RETRY {
		return node.Spec{}, fmt.Errorf("the container retry policy %v is not supported; use NEVER_RETRY, and let the AM ask for another container", policy)
	}
	credentials, err := token.ParseCredentials(launch.GetTokens())
	if err != nil {
		return node.Spec{}, fmt.Errorf("the launch context's tokens: %w", err)
	}
	spec := node.Spec{
		Grant: node.Grant{
			ID: grant.ID, User: grant.User, Allotment: grant.Allotment,
			Priority: grant.Priority, RequestID: grant.RequestID, Created: grant.Created, Version: grant.Version,
		},
		Command:     launch.GetCommand(),
		Env:         make(map[string]string, len(launch.GetEnvironment())),
		Credentials: credentials.Bytes(),
	}
	for _, variable := range launch.GetEnvironment() {
		spec.Env[variable.GetKey()] = variable.GetValue()
	}
	for _, named := range launch.GetLocalResources() {
		resource, err := resourceOf(named.GetKey(), named.GetValue())
		if err != nil {
			return node.Spec{}, err
		}
		spec.Resources = append(spec.Resources, resource)
	}
	return spec, nil
}

func resourceOf(link string, p *pb.LocalResourceProto) (localize.Resource, error) {
	if p.GetResource().GetFile() == "" || p.Type == nil || p.Visibility == nil {
		return localize.Resource{}, fmt.Errorf("the local resource %.200q needs a URL, a type and a visibility", link)
	}
	kind, knownKind := kinds[p.GetType()]
	visibility, knownVisibility := visibilities[p.GetVisibility()]
	if !knownKind || !knownVisibility {
		return localize.Resource{}, fmt.Errorf("the local resource %.200q has the type %v and the visibility %v, one of which is unknown", link, p.GetType(), p.GetVisibility())
	}
	at := p.GetResource()
	source := url.URL{Scheme: at.GetScheme(), Host: at.GetHost(), Path: at.GetFile()}
	if at.GetPort() > 0 {
		source.Host = net.JoinHostPort(strings.Trim(at.GetHost(), "[]"), strconv.Itoa(int(at.GetPort())))
	}
	return localize.Resource{
		Link: link, Source: source, Modified: model.Time(p.GetTimestamp()),
		Kind: kind, Visibility: visibility, Pattern: p.GetPattern(),
	}, nil
}

// stateProto calls a container running from the moment it is taken, as YARN's nodes do.
func stateProto(state node.State) *pb.ContainerStateProto {
	if state == node.Ended {
		return pb.ContainerStateProto_C_COMPLETE.Enum()
	}
	return pb.ContainerStateProto_C_RUNNING.Enum()
}

func statusProto(s node.Status, types res.Types) *pb.ContainerStatusProto {
	return &pb.ContainerStatusProto{
		ContainerId:       convert.ContainerIDProto(s.ID),
		State:             stateProto(s.State),
		ContainerSubState: subStates[s.State].Enum(),
		ExitStatus:        new(s.Exit),
		Diagnostics:       new(s.Diagnostics),
		Capability:        convert.ResourceProto(s.Asked, types...),
		ExecutionType:     convert.ClassProto(s.Class),
	}
}

// utilizationProtos is not optional: without the machine's, a stock ResourceManager's list of nodes fails.
func utilizationProtos(s node.Stats) (machine, containers *pb.ResourceUtilizationProto) {
	mib := func(bytes int64) *int32 { return new(int32(min(bytes>>20, math.MaxInt32))) }
	m := s.Machine
	return &pb.ResourceUtilizationProto{Pmem: mib(m.ResidentBytes), Vmem: mib(m.ResidentBytes + m.SwappedBytes), Cpu: new(float32(m.BusyCores))},
		&pb.ResourceUtilizationProto{Pmem: mib(s.ResidentBytes), Vmem: mib(s.VirtualBytes)}
}

// recoveryProto tells a ResourceManager all that it needs to take a container back into its books.
func recoveryProto(s node.Status, types res.Types) *pb.NMContainerStatusProto {
	return &pb.NMContainerStatusProto{
		ContainerId:         convert.ContainerIDProto(s.ID),
		ContainerState:      stateProto(s.State),
		ContainerExitStatus: new(s.Exit),
		Diagnostics:         new(s.Diagnostics),
		Resource:            convert.ResourceProto(s.Asked, types...),
		ExecutionType:       convert.ClassProto(s.Class),
		Allotment:           convert.AllotmentProto(s.Allotment),
		Priority:            &pb.PriorityProto{Priority: new(s.Priority)},
		AllocationRequestId: new(s.RequestID),
		CreationTime:        new(int64(s.Created)),
		Version:             new(s.Version),
	}
}
