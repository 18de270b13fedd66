package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Error is the body of every refusal, under the key "RemoteException", as on stock YARN.
type Error struct {
	Status    int    `json:"-" xml:"-"`
	Exception string `json:"exception" xml:"exception"`
	Message   string `json:"message" xml:"message"`
	Class     string `json:"javaClassName" xml:"javaClassName"`
}

func (e *Error) Error() string { return e.Message }

func refuse(status int, class, format string, args ...any) *Error {
	return &Error{status, class[strings.LastIndexByte(class, '.')+1:], fmt.Sprintf(format, args...), class}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "org.apache.hadoop.yarn.webapp.BadRequestException", format, args...)
}

// illegalArgument is what stock answers for nodes where it answers badRequest for applications.
func illegalArgument(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "java.lang.IllegalArgumentException", format, args...)
}

func notFound(format string, args ...any) error {
	return refuse(http.StatusNotFound, "org.apache.hadoop.yarn.webapp.NotFoundException", format, args...)
}

// writeError takes any error that is not an *Error to mean that the core is busy or stopping.
func writeError(w http.ResponseWriter, r *http.Request, err error) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		refusal = refuse(http.StatusServiceUnavailable, "org.apache.hadoop.ipc.RetriableException",
			"The ResourceManager cannot answer just now (%v). Try again.", err)
	}
	write(w, r, refusal.Status, named("RemoteException", refusal))
}
