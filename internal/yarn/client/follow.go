package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// silenceAfterExit is how long a node may send nothing, once the container has ended, before the
// rest of its output is given up.
const silenceAfterExit = 10 * time.Second

// logClient goes straight to the node, as the RPC did: no proxy, and no redirect elsewhere.
var logClient = &http.Client{
	Transport: &http.Transport{
		DialContext:        (&net.Dialer{Timeout: dialTimeout}).DialContext,
		DisableKeepAlives:  true,
		DisableCompression: true,
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

var errRefused = errors.New("only bobbin's nodes stream output")

// follow copies a container's log to w until the node says that it is whole. A broken transfer
// resumes at the next byte, for as long as the container runs and a little longer.
func follow(ctx context.Context, log url.URL, ended <-chan struct{}, w io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	sink := &sink{w: w}
	var watcher sync.WaitGroup
	watcher.Go(func() { sink.awaitSilence(ctx, ended); cancel() })
	defer func() { cancel(); watcher.Wait() }()

	for pause := firstPause; ; pause = min(2*pause, time.Second) {
		log.RawQuery = fmt.Sprintf("offset=%d&follow=true", sink.offset)
		err := fetch(ctx, log.String(), sink)
		if err == nil || sink.failed || errors.Is(err, errRefused) {
			return err
		}
		if ctx.Err() != nil {
			return errors.New("the node stopped sending it")
		}
		if sleep(ctx, pause) != nil {
			return err
		}
	}
}

func fetch(ctx context.Context, address string, w io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := logClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusOK:
		_, err = io.Copy(w, response.Body)
		return err
	case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		return fmt.Errorf("the node answered %s", response.Status)
	}
	return fmt.Errorf("the node answered %s, and %w", response.Status, errRefused)
}

// sink counts what has been written. Only turns is shared between goroutines.
type sink struct {
	w      io.Writer
	offset int64
	failed bool
	turns  atomic.Int64 // odd during a write: waiting for a slow reader is not the node's silence
}

func (s *sink) Write(p []byte) (int, error) {
	s.turns.Add(1)
	defer s.turns.Add(1)
	n, err := s.w.Write(p)
	s.offset, s.failed = s.offset+int64(n), err != nil
	return n, err
}

func (s *sink) awaitSilence(ctx context.Context, ended <-chan struct{}) {
	select {
	case <-ended:
	case <-ctx.Done():
		return
	}
	for {
		before := s.turns.Load()
		if sleep(ctx, silenceAfterExit) != nil || before%2 == 0 && s.turns.Load() == before {
			return
		}
	}
}
