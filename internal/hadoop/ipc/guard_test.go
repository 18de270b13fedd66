package ipc

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"bobbin/internal/hadoop/sasl"
	"bobbin/internal/hadoop/token"
)

func TestBadBytesAreRefusedWithAReason(t *testing.T) {
	for name, tc := range map[string]struct{ data, reason, text string }{
		"noise":             {"\x16\x03\x01\x02\x00\x01\x00\x01", reasonMalformed, "not Hadoop RPC"},
		"old version":       {"hrpc\x07\x00\x00", reasonVersion, "version 7"},
		"unknown auth":      {"hrpc\x09\x00\x51", reasonMalformed, "not Hadoop RPC"},
		"large handshake":   {"hrpc\x09\x00\x00\x00\x01\x00\x01", reasonTooLarge, "limit of 65536"},
		"negative length":   {opening + "\xff\xff\xff\xff", reasonTooLarge, "ipc.maximum.data.length"},
		"empty frame":       {opening + "\x00\x00\x00\x00", reasonMalformed, "not Hadoop RPC"},
		"part overruns":     {opening + "\x00\x00\x00\x02\x7f\x00", reasonMalformed, "not Hadoop RPC"},
		"no context":        {opening[:preambleSize] + callFrame(0, "echo", ""), reasonMalformed, "not Hadoop RPC"},
		"second context":    {opening + opening[preambleSize:], reasonMalformed, "not Hadoop RPC"},
		"newline in user":   {strings.Replace(opening, "alice", "al\nce", 1), reasonUser, "not a user name"},
		"silence":           {"", reasonTimeout, "handshake"},
		"stalled handshake": {opening[:20], reasonTimeout, "handshake"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := serve(t, ServerConfig{})
				answer := f.exchange(tc.data)
				resp, err := parseResponse(answer[min(lengthSize, len(answer)):])
				if err != nil || resp.status != statusFatal || !strings.Contains(resp.err.Message, tc.text) {
					t.Errorf("the answer is %q", answer)
				}
				synctest.Wait()
				f.wantRefused(tc.reason)
				wantEcho(t, f.client(), "echo", "the server lives")
			})
		})
	}
}

func TestOnlyAnEndWithinAFrameIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serve(t, ServerConfig{})
		for _, data := range []string{"", opening, opening + callFrame(0, "echo", "cut")[:10]} {
			conn := f.dial()
			_, _ = io.WriteString(conn, data)
			synctest.Wait()
			_ = conn.Close()
		}
		synctest.Wait()
		f.wantRefused(reasonMalformed)
	})
}

func TestABrowserIsToldWhereToGo(t *testing.T) {
	f, _ := serveTCP(t, ServerConfig{Authenticate: authenticate})
	for _, method := range []string{"GET", "POST"} {
		resp, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(f.exchange(method+" / HTTP/1.1\r\nHost: rm\r\n\r\n"))), nil)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if resp.StatusCode != http.StatusNotFound || !bytes.Contains(body, []byte("webapp.address")) || err != nil {
			t.Errorf("%s: %s, %q, %v", method, resp.Status, body, err)
		}
	}
}

func TestRefusedTokens(t *testing.T) {
	f, _ := serveTCP(t, ServerConfig{Authenticate: authenticate})
	for _, tc := range []struct {
		config      ClientConfig
		class, text string
	}{
		{ClientConfig{User: "alice"}, AccessControl, "needs a token"},
		{ClientConfig{Token: &token.Token{Identifier: goodToken.Identifier, Password: []byte("forged")}}, InvalidToken, "password"},
		{ClientConfig{Token: &token.Token{Identifier: []byte("unknown")}}, InvalidToken, "no such attempt"},
		{ClientConfig{Token: &token.Token{Identifier: []byte("early")}}, Retriable, "not loaded"},
		{ClientConfig{Token: goodToken, Protection: []sasl.QOP{sasl.Privacy}}, AccessControl, "hadoop.rpc.protection"},
	} {
		c, err := f.connect(tc.config)
		if err == nil {
			_, err = call(c, "echo", "")
		}
		wantException(t, err, tc.class, tc.text)
	}
}

func TestProtectionCannotBeDropped(t *testing.T) {
	config := ClientConfig{Token: goodToken, Protection: []sasl.QOP{sasl.Integrity}}
	_, err := serve(t, ServerConfig{}).connect(config)
	wantException(t, err, AccessControl, "cannot have the integrity")

	synctest.Test(t, func(t *testing.T) {
		f := serve(t, ServerConfig{Authenticate: authenticate, Protection: config.Protection})
		c, _ := f.connect(config)
		_, _ = io.WriteString(c.conn, callFrame(1, "echo", "not wrapped"))
		<-c.done
		wantException(t, c.Err(), YarnException, "not Hadoop RPC")
	})
}

func TestAnOversizedCallLearnsTheLimit(t *testing.T) {
	f, _ := serveTCP(t, ServerConfig{MaxFrame: 1000})
	_, err := call(f.client(), "echo", strings.Repeat("x", 100_000))
	wantException(t, err, YarnException, "over the limit of 1000")
}

func TestBuffersFollowTheBytesReceived(t *testing.T) {
	var in inbox
	r := strings.NewReader("\x07\x00\x00\x00 claims 112 MiB")
	for in.fill(r) == nil {
		_, _, _ = in.next(DefaultMaxFrame)
	}
	if cap(in.buf) > firstBuffer {
		t.Errorf("a claim took %d bytes", cap(in.buf))
	}

	in, r = inbox{}, strings.NewReader(callFrame(0, "echo", strings.Repeat("x", 1<<20)))
	for in.fill(r) == nil {
		_, _, _ = in.next(DefaultMaxFrame)
	}
	if cap(in.buf) > firstBuffer {
		t.Errorf("%d bytes are kept after a large frame", cap(in.buf))
	}
}

func TestAPanicClosesOnlyItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serve(t, ServerConfig{})
		bystander := f.client()
		for _, method := range []string{"panic", "panicApart"} {
			c := f.client()
			_, err := call(c, method, "")
			wantException(t, err, YarnException, "its log has the details")
			wantEcho(t, bystander, "echo", "unharmed")
		}
		synctest.Wait()
		f.wantRefused(reasonPanic, reasonPanic)
		if n := f.logged("panic=boom"); n != 2 {
			t.Errorf("%d panics were logged", n)
		}
	})
}

func TestCallsInFlightAreBounded(t *testing.T) {
	for name, tc := range map[string]struct{ calls, size int }{"by number": {maxConnectionCalls, 1}, "by size": {2, 40_000}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := serve(t, ServerConfig{MaxFrame: 100_000})
				c, body := f.client(), strings.Repeat("x", tc.size)
				var wg sync.WaitGroup
				for range tc.calls {
					wg.Go(func() { wantEcho(t, c, "hold", body) })
				}
				synctest.Wait()
				_, err := call(c, "hold", body)
				wantException(t, err, Retriable, "too many calls")
				wantEcho(t, c, "echo", "inline calls pass")
				wantEcho(t, f.client(), "echoApart", "and so do other connections'")
				for range tc.calls {
					f.release <- struct{}{}
					synctest.Wait()
				}
				wg.Wait()
				wantEcho(t, c, "echoApart", body)
			})
		})
	}
}

func TestAPeerThatDoesNotReadIsDropped(t *testing.T) {
	for _, method := range []string{"echo", "echoApart"} {
		synctest.Test(t, func(t *testing.T) {
			f := serve(t, ServerConfig{})
			_, _ = io.WriteString(f.dial(), opening+callFrame(0, method, "unread"))
			time.Sleep(writeTimeout - sweepEvery)
			wantEcho(t, f.client(), method, "others are served")
			f.wantRefused()
			time.Sleep(3 * sweepEvery)
			f.wantRefused(reasonNotReading)
		})
	}
}

func TestOnlyIdleConnectionsAreClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serve(t, ServerConfig{})
		idle, chatty, waiting := f.client(), f.client(), f.client()
		var wg sync.WaitGroup
		wg.Go(func() { wantEcho(t, waiting, "hold", "patience") })
		for range 3 {
			time.Sleep(idleTimeout - sweepEvery)
			wantEcho(t, chatty, "echo", "hello")
		}
		f.release <- struct{}{}
		wg.Wait()
		if idle.Err() == nil {
			t.Error("the idle connection is open")
		}
		f.wantRefused()
	})
}

func TestRefusalsAreLoggedSparingly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := serve(t, ServerConfig{})
		for range 5 {
			f.exchange("hrpc\x01\x00\x00")
		}
		time.Sleep(logEvery)
		f.exchange("hrpc\x01\x00\x00")
		synctest.Wait()
		if f.logged("reason=version") != 2 || f.logged("others_not_logged=4") != 1 {
			t.Errorf("the log is:\n%s", &f.log)
		}
	})
}

func TestRunningOutOfFilesIsSurvived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{}), faults: []error{syscall.EMFILE, syscall.EMFILE}}
		f := serveOn(t, ServerConfig{}, l, l.dial)
		wantEcho(t, f.client(), "echo", "accepted in the end")
		f.wantRefused(reasonAccept, reasonAccept)
	})
}
