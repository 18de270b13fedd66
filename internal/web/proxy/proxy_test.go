package proxy

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/view"
)

const (
	home    = "/proxy/application_7_0001"
	appPage = "/cluster/app/application_7_0001"
)

var appID = model.AppID{Cluster: 7, Seq: 1}

// A rig is a proxy in front of one application. In its tracking URL, AM and RM stand for the two servers' addresses.
type rig struct {
	*Proxy
	am, rm *httptest.Server
}

func newRig(t *testing.T, address string, state model.AppState, tracking string, am http.HandlerFunc) rig {
	r := rig{am: httptest.NewServer(am), rm: httptest.NewUnstartedServer(nil)}
	tracking = strings.NewReplacer("AM", r.am.Listener.Addr().String(), "RM", r.rm.Listener.Addr().String()).Replace(tracking)
	var b view.Builder
	b.Apply(model.AppChanged{ID: appID, Status: &model.AppStatus{
		AppInfo: model.AppInfo{ID: appID}, State: state, Attempts: []model.AttemptStatus{{TrackingURL: tracking}}}})
	v := b.Publish()
	r.Proxy = New(func() *view.View { return v }, address, slog.New(slog.DiscardHandler))
	r.rm.Config.Handler = r.Proxy
	r.rm.Start()
	t.Cleanup(func() { r.Close(); r.rm.Close(); r.am.Close() })
	return r
}

func running(t *testing.T, tracking string, am http.HandlerFunc) rig {
	return newRig(t, "127.0.0.1:8088", model.AppRunning, tracking, am)
}

type answer struct {
	status int
	header http.Header
	text   string // the body, or the target of a redirect, which is never followed
}

func (r rig) visit(t *testing.T, method, path, body string, header http.Header) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, r.rm.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if header != nil {
		request.Header = header
	}
	response, err := r.rm.Client().Transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if location := response.Header.Get("Location"); location != "" {
		text = []byte(location)
	}
	return answer{response.StatusCode, response.Header, strings.ReplaceAll(string(text), r.am.Listener.Addr().String(), "AM")}
}

func (r rig) expect(t *testing.T, path string, status int, text string) {
	t.Helper()
	got := r.visit(t, http.MethodGet, path, "", nil)
	if got.status != status || got.text != text && (status < http.StatusBadRequest || !strings.Contains(got.text, text)) {
		t.Errorf("GET %s: %d %q, want %d %q", path, got.status, got.text, status, text)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, r.Host, r.RequestURI, string(body))
}

func TestForwards(t *testing.T) {
	for _, c := range [][3]string{
		{"http://AM", home + "/", "AM/"},
		{"AM", home + "/jobs/?id=3", "AM/jobs/?id=3"},
		{"AM/", "/proxy/redirect/application_7_0001/a%2Fb%20c?x=1;y", "AM/a%2Fb%20c?x=1;y"},
		{"AM/ui/?from=http://x", home + "/a?b=1&delegation=secret", "AM/ui/a?from=http://x&b=1"},
		{"http://AM/index.html", home + "/", "AM/index.html"},
	} {
		running(t, c[0], echo).expect(t, c[1], http.StatusOK, c[2])
	}
	r := running(t, "AM", echo)
	r.expect(t, home+"?a=1", http.StatusFound, home+"/?a=1")
	if got := r.visit(t, http.MethodPut, home+"/state", "=KILLED", nil); got.text != "AM/state=KILLED" {
		t.Errorf("PUT: %+v", got)
	}
	if got := r.visit(t, http.MethodPost, home+"/", "", nil); got.status != http.StatusMethodNotAllowed {
		t.Errorf("POST: %+v", got)
	}
}

func TestRedirectsStayUnderTheProxy(t *testing.T) {
	redirect := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", strings.ReplaceAll(r.FormValue("to"), "SELF", r.Host))
		w.WriteHeader(http.StatusFound)
	}
	for _, c := range [][3]string{
		{"AM", "http://SELF/jobs/?id=3#top", home + "/jobs/?id=3#top"},
		{"AM", "/jobs/", home + "/jobs/"},
		{"AM", "c", home + "/a/c"},
		{"AM", home + "/jobs/", home + "/jobs/"},
		{"AM/ui", "/ui/jobs", home + "/jobs"},
		{"AM/ui", "/uix", "http://AM/uix"},
		{"AM", "https://history.example/jobs", "https://history.example/jobs"},
	} {
		running(t, c[0], redirect).expect(t, home+"/a/b?to="+url.QueryEscape(c[1]), http.StatusFound, c[2])
	}
	bounce := url.QueryEscape("http://rm.example/proxy/redirect/application_7_0001/")
	running(t, "AM", redirect).expect(t, home+"/?to="+bounce, http.StatusBadGateway, "yarn.resourcemanager.webapp.address")

	folder := http.NewServeMux() // which redirects /ui to /ui/
	folder.HandleFunc("/ui/", echo)
	running(t, "AM/ui", folder.ServeHTTP).expect(t, home+"/", http.StatusOK, "AM/ui/")
}

func TestCredentialsStayBehind(t *testing.T) {
	r := running(t, "http://al:secret@AM", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "hadoop.auth=x; Path=/")
		w.Header().Set("WWW-Authenticate", "Negotiate")
		_ = r.Header.Write(w)
	})
	got := r.visit(t, http.MethodGet, home+"/", "", http.Header{
		"Accept": {"text/html"}, "Authorization": {"secret"}, "Cookie": {"proxy-user=secret"},
		"X-Hadoop-Delegation-Token": {"secret"}, "X-Forwarded-For": {"secret"},
	})
	if strings.Contains(got.text, "secret") || strings.Contains(got.text, "Authorization") || !strings.Contains(got.text, "Accept: text/html") {
		t.Errorf("the AM saw:\n%s", got.text)
	}
	if got.header.Get("Set-Cookie")+got.header.Get("WWW-Authenticate") != "" {
		t.Errorf("the visitor saw %v", got.header)
	}
}

func TestSourceAddress(t *testing.T) {
	caller := func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.RemoteAddr)
		fmt.Fprint(w, host)
	}
	newRig(t, "[::1]:8088", model.AppRunning, "AM", caller).expect(t, home+"/", http.StatusOK, "127.0.0.1")
	l, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skipf("this machine has only one loopback address: %v", err)
	}
	defer l.Close()
	newRig(t, l.Addr().String(), model.AppRunning, "AM", caller).expect(t, home+"/", http.StatusOK, "127.0.0.2")
}

func TestWithoutALiveAM(t *testing.T) {
	for _, c := range []struct {
		state          model.AppState
		tracking, want string
	}{
		{model.AppAccepted, "", appPage},
		{model.AppRunning, "", appPage},
		{model.AppRunning, "N/A", appPage},
		{model.AppKilled, "AM", appPage},
		{model.AppFailed, "AM", appPage},
		{model.AppFinished, "", appPage},
		{model.AppFinished, "javascript://AM/", appPage},
		{model.AppFinished, "RM" + home + "/", appPage},
		{model.AppFinished, "AM/history/1", "http://AM/history/1/jobs/?id=3"},
	} {
		newRig(t, "127.0.0.1:8088", c.state, c.tracking, echo).expect(t, home+"/jobs/?id=3", http.StatusFound, c.want)
	}
}

func TestFailures(t *testing.T) {
	r := running(t, "AM", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.expect(t, "/proxy/nope/", http.StatusBadRequest, "is not an application ID")
	r.expect(t, "/proxy/application_7_0002/", http.StatusNotFound, "doesn't exist")
	r.expect(t, home+"/", http.StatusBadGateway, appPage)
	for range maxForwarding {
		r.forwarding <- struct{}{}
	}
	r.expect(t, home+"/", http.StatusServiceUnavailable, "Try again")

	running(t, "ftp://AM/", echo).expect(t, home+"/", http.StatusBadGateway, "only http and https")
	running(t, "RM"+home+"/", echo).expect(t, home+"/", http.StatusLoopDetected, "leads back")

	r = running(t, "AM", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	r.transport.ResponseHeaderTimeout = time.Millisecond
	r.expect(t, home+"/", http.StatusGatewayTimeout, "did not serve the page")
}

// FuzzSite checks that no page leads away from the tracking URL's server. It connects to nothing.
func FuzzSite(f *testing.F) {
	f.Add("am.example:4040", "jobs/", "id=3")
	f.Add("https://u:p@am.example/a%2Fb?x#y", "/@other.example/..", "&&")
	f.Fuzz(func(t *testing.T, tracking, page, query string) {
		s, err := parseSite(appID, tracking)
		if err != nil {
			return
		}
		target := s.locate((&url.URL{Path: page}).EscapedPath(), query)
		if target.Host != s.base.Host || target.User != nil || target.Scheme != "http" && target.Scheme != "https" {
			t.Errorf("page %q of %q is at %s", page, tracking, target)
		}
		if back := s.relocate(target); !strings.HasPrefix(back, home+"/") {
			t.Errorf("%s is in the site %q, but relocates to %s", target, tracking, back)
		}
	})
}
