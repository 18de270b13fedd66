package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestRanksWriteWholeLines(t *testing.T) {
	var out strings.Builder
	c := &console{}
	a, b := c.writer(&out, 0, 2), c.writer(&out, 1, 2)
	for i, piece := range []string{"one ", "uno\n\ndo", "two\nthree", "s"} {
		_, _ = io.WriteString([]*rankWriter{a, b}[i%2], piece)
	}
	if err := errors.Join(a.Close(), b.Close()); err != nil {
		t.Fatal(err)
	}
	if want := "[1] uno\n[1] \n[0] one two\n[0] three\n[1] dos\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestEndlessLineGoesOutInPieces(t *testing.T) {
	var out strings.Builder
	w := new(console).writer(&out, 0, 2)
	for range 3 * longestLine / 1024 {
		_, _ = io.WriteString(w, strings.Repeat("x", 1024))
	}
	if want := strings.Repeat("[0] "+strings.Repeat("x", longestLine)+"\n", 3); out.String() != want {
		t.Errorf("got %d bytes in %d lines, want %d in 3", out.Len(), strings.Count(out.String(), "\n"), len(want))
	}
}

func serveLog(t *testing.T, handler http.HandlerFunc) url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

func TestFollowResumesAtTheNextByte(t *testing.T) {
	const text = "nothing lost, nothing twice"
	log := serveLog(t, func(w http.ResponseWriter, r *http.Request) {
		offset, _ := strconv.Atoi(r.FormValue("offset"))
		end := min(offset+10, len(text))
		_, _ = io.WriteString(w, text[offset:end])
		if end < len(text) {
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	})
	var out strings.Builder
	if err := follow(t.Context(), log, nil, &out); err != nil || out.String() != text {
		t.Errorf("got %q, %v, want %q", out.String(), err, text)
	}
}

func TestFollowGivesUpOnAStockNode(t *testing.T) {
	wantError(t, follow(t.Context(), serveLog(t, http.NotFound), nil, io.Discard), "only bobbin's nodes stream")
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

var closedPipe = writerFunc(func([]byte) (int, error) { return 0, syscall.EPIPE })

func TestSlowReaderIsNotTakenForASilentNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &sink{w: writerFunc(func(p []byte) (int, error) { time.Sleep(time.Hour); return len(p), nil })}
		ended := make(chan struct{})
		close(ended)
		go s.Write([]byte("x")) //nolint:errcheck // it cannot fail
		began := time.Now()
		s.awaitSilence(t.Context(), ended)
		if took := time.Since(began); took < time.Hour+silenceAfterExit || took > time.Hour+3*silenceAfterExit {
			t.Errorf("gave up after %v, want soon after the hour-long write", took)
		}
	})
}

func TestNoticesThinOut(t *testing.T) {
	start := time.Unix(0, 0)
	steady, changing := newWaitNotice(start), newWaitNotice(start)
	var steadySaid, changingSaid int
	for second := range 600 {
		now := start.Add(time.Duration(second) * time.Second)
		if steady.worthSaying(now, "full") {
			steadySaid++
		}
		if changing.worthSaying(now, "waiting "+strconv.Itoa(second)) {
			changingSaid++
		}
	}
	if steadySaid != 1 || changingSaid < 10 || changingSaid > 20 {
		t.Errorf("in ten minutes a steady reason was given %d times and a changing one %d, want 1 and about 15", steadySaid, changingSaid)
	}
}
