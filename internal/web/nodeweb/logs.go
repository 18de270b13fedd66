package nodeweb

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/node"
	"bobbin/internal/node/logs"
)

const (
	// A followed log is looked at again after a pause, which doubles while nothing comes.
	firstPause   = 5 * time.Millisecond
	longestPause = 100 * time.Millisecond
	// arrivalWait is how long a follower waits for a container of which the node has not heard.
	// It is the time that YARN gives an AM, by default, to start one.
	arrivalWait = 10 * time.Minute
	// A reader is dropped if it takes longer than writeWait for writeChunk bytes.
	writeWait  = 10 * time.Minute
	writeChunk = 1 << 20

	previewBytes = 4096
)

var errBadRequest = errors.New("bad request")

// reading wraps a handler of one container's logs. The handler returns an error only before it has written anything.
func (s *site) reading(handle func(http.ResponseWriter, *http.Request, model.ContainerID) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case s.readers <- struct{}{}:
			defer func() { <-s.readers }()
		default:
			http.Error(w, fmt.Sprintf("%d logs are being read, which is the limit; try again", maxReaders), http.StatusServiceUnavailable)
			return
		}
		id, err := model.ParseContainerID(r.PathValue("id"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if err := handle(w, r, id); err != nil {
			http.Error(w, err.Error(), statusOf(err))
		}
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errBadRequest):
		return http.StatusBadRequest
	case errors.Is(err, fs.ErrNotExist):
		return http.StatusNotFound
	case errors.Is(err, logs.ErrNotALog), errors.Is(err, fs.ErrPermission):
		return http.StatusForbidden
	}
	return http.StatusInternalServerError
}

// position reads a place in a file from the query. A negative one counts from the end.
func position(r *http.Request, name string) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: %s=%.40q is not a number of bytes", errBadRequest, name, text)
	}
	return n, nil
}

var listing = template.Must(template.New("").Funcs(template.FuncMap{"segment": url.PathEscape}).Parse(`<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>Logs of {{.ID}}</title>
<h1>Logs of {{.ID}}</h1>
<table><tr><th align="left">File<th align="right">Bytes<th>
{{range .Files}}{{$path := printf "/node/containerlogs/%s/%s/%s" $.ID (segment $.User) (segment .Name) -}}
<tr><td><a href="{{$path}}?start=0">{{.Name}}</a><td align="right">{{.Size}}<td><a href="{{$path}}?start=-{{$.Preview}}">last {{$.Preview}} bytes</a>
{{end}}</table></html>
`))

func (s *site) list(w http.ResponseWriter, r *http.Request, id model.ContainerID) error {
	files, err := s.node.Logs().List(id)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	// A failed write means that the client has gone.
	_ = listing.Execute(w, map[string]any{"ID": id.String(), "User": r.PathValue("user"), "Files": files, "Preview": previewBytes})
	return nil
}

// page serves the address to which Spark's UI links.
func (s *site) page(w http.ResponseWriter, r *http.Request, id model.ContainerID) error {
	start, err := position(r, "start")
	if err != nil {
		return err
	}
	return s.send(w, r, id, start, false)
}

func (s *site) stream(w http.ResponseWriter, r *http.Request, id model.ContainerID) error {
	offset, err := position(r, "offset")
	if err != nil {
		return err
	}
	follow := r.URL.Query().Get("follow")
	if follow != "" && follow != "true" && follow != "false" {
		return fmt.Errorf("%w: follow=%.40q is neither true nor false", errBadRequest, follow)
	}
	return s.send(w, r, id, offset, follow == "true" && r.Method != http.MethodHead)
}

func (s *site) send(w http.ResponseWriter, r *http.Request, id model.ContainerID, offset int64, follow bool) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	file, err := s.open(r.Context(), id, r.PathValue("file"), follow)
	if follow && errors.Is(err, fs.ErrNotExist) && s.node.Over(id) {
		return nil // it ended without writing this log
	}
	if err != nil {
		return err
	}
	defer file.Close()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		over := !follow || s.node.Over(id) // asked first, so that the last copy has the last words
		next, err := copyFrom(w, file, offset)
		if next != offset {
			offset, pause = next, firstPause
		}
		if err == nil && over {
			return nil
		}
		if err != nil || sleep(r.Context(), pause) != nil {
			panic(http.ErrAbortHandler) // breaks the connection, so that the reader does not take the log for complete
		}
	}
}

// open waits, if told to, until the log appears or never will.
func (s *site) open(ctx context.Context, id model.ContainerID, name string, wait bool) (*os.File, error) {
	giveUp := time.Now().Add(arrivalWait)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		over := !wait || s.node.Over(id)
		file, err := s.node.Logs().Open(id, name)
		if over || !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
		if _, unknown := s.node.Status(id); errors.Is(unknown, node.ErrUnknown) && time.Now().After(giveUp) {
			return nil, err
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// copyFrom sends what a file now holds from offset on, and returns where to go on from.
func copyFrom(w http.ResponseWriter, file *os.File, offset int64) (int64, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return offset, err
	}
	if offset < 0 {
		offset = max(0, size+offset)
	}
	control := http.NewResponseController(w)
	for offset < size {
		_ = control.SetWriteDeadline(time.Now().Add(writeWait)) // without one, a stalled reader only keeps its place longer
		n, err := io.Copy(w, io.NewSectionReader(file, offset, min(size-offset, writeChunk)))
		if offset += n; err != nil || n == 0 {
			return offset, err
		}
	}
	_ = control.SetWriteDeadline(time.Time{})
	return offset, control.Flush()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
