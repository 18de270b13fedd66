package convert

import (
	"errors"
	"fmt"

	"bobbin/internal/hadoop/ipc"
)

const exceptions = "org.apache.hadoop.yarn.exceptions."

// The Java exceptions that YARN's clients tell apart. What a client does next depends on the class alone.
const (
	YarnException = ipc.YarnException // the call fails, and is not tried again

	ApplicationNotFound     = exceptions + "ApplicationNotFoundException"        // while submitting, a client submits again
	AttemptNotFound         = exceptions + "ApplicationAttemptNotFoundException" // an AM stops
	ContainerNotFound       = exceptions + "ContainerNotFoundException"
	MasterNotRegistered     = exceptions + "ApplicationMasterNotRegisteredException" // an AM registers and asks again
	InvalidMasterRequest    = exceptions + "InvalidApplicationMasterRequestException"
	InvalidResourceRequest  = exceptions + "InvalidResourceRequestException"
	InvalidLabelRequest     = exceptions + "InvalidLabelResourceRequestException"
	InvalidContainerRelease = exceptions + "InvalidContainerReleaseException"
	InvalidContainer        = exceptions + "InvalidContainerException"
	InvalidAuxService       = exceptions + "InvalidAuxServiceException"
	NodeNotReady            = exceptions + "NMNotYetReadyException" // tried again

	InvalidToken  = ipc.InvalidToken
	AccessControl = ipc.AccessControl
	Retriable     = ipc.Retriable                            // tried again on the same ResourceManager
	Standby       = "org.apache.hadoop.ipc.StandbyException" // tried again on the next ResourceManager
)

// Throw returns an error that reaches the caller as a Java exception of the given class.
func Throw(class, format string, args ...any) error {
	return &ipc.Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

// Is reports whether err is, or wraps, an exception of exactly the given class.
func Is(err error, class string) bool {
	e, ok := errors.AsType[*ipc.Error](err)
	return ok && e.Class == class
}
