package node

import (
	"fmt"
	"strings"
	"unicode"

	"bobbin/internal/model"
	"bobbin/internal/node/localize"
)

// Grant is what the ResourceManager decided about a container. The node tells it back when it registers again.
type Grant struct {
	ID   model.ContainerID
	User string
	model.Allotment
	Priority  int32
	RequestID int64
	Created   model.Time
	Version   int32 // raised by each change of size
}

// Spec is a container to start.
type Spec struct {
	Grant
	Command     []string
	Env         map[string]string
	Resources   []localize.Resource
	Credentials []byte // the content of its token file
}

// The limits on one launch.
const (
	maxResources = 100_000
	maxVariables = 10_000
	maxUserBytes = 255
)

const runtimeVariable = "YARN_CONTAINER_RUNTIME_TYPE"

func (s *Spec) check() error {
	// The name becomes a folder, and part of the comma-separated LOCAL_DIRS.
	unfit := func(r rune) bool { return r == '/' || r == ',' || unicode.IsControl(r) }
	switch runtime := s.Env[runtimeVariable]; {
	case s.User == "" || s.User == "." || s.User == ".." || len(s.User) > maxUserBytes || strings.ContainsFunc(s.User, unfit):
		return fmt.Errorf("the user name %.80q cannot name a folder; submit as a user without slashes, commas or control characters", s.User)
	case runtime != "" && !strings.EqualFold(runtime, "default"):
		return fmt.Errorf("%s=%.80s asks for a container runtime, and this node runs only plain processes; leave the variable out", runtimeVariable, runtime)
	case len(s.Resources) > maxResources:
		return fmt.Errorf("%d local resources are more than the limit of %d; pack them into an archive", len(s.Resources), maxResources)
	case len(s.Env) > maxVariables:
		return fmt.Errorf("%d environment variables are more than the limit of %d", len(s.Env), maxVariables)
	}
	return nil
}
