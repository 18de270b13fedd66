// Package proxy serves an AM's pages under /proxy/{application}/, where YARN's tracking URLs lead.
// It owns its connections to AMs, and serves requests concurrently. A tracking URL and whatever
// answers there are the application's, so neither is trusted with a visitor's credentials.
package proxy

import (
	"crypto/rand"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/view"
)

// maxForwarding is how many requests may be with AMs at once.
const maxForwarding = 256

// Proxy is the handler for /proxy/.
type Proxy struct {
	view       func() *view.View
	address    string
	via        string // marks this proxy's own requests, by whatever name they come back
	transport  *http.Transport
	forwarding chan struct{} // a place for each request that is with an AM
	errorLog   *log.Logger
}

// New returns a proxy that AMs know by address, a host:port.
func New(view func() *view.View, address string, log *slog.Logger) *Proxy {
	return &Proxy{
		view:       view,
		address:    address,
		via:        "1.1 bobbin-" + rand.Text(),
		transport:  newTransport(address),
		forwarding: make(chan struct{}, maxForwarding),
		errorLog:   slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
}

// Close drops the idle connections to AMs.
func (p *Proxy) Close() { p.transport.CloseIdleConnections() }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(strings.Join(r.Header.Values("Via"), ","), p.via) {
		fail(w, http.StatusLoopDetected, "The application's tracking URL leads back to this proxy. Its AM should register its own address.")
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodPut {
		w.Header().Set("Allow", "GET, HEAD, PUT")
		fail(w, http.StatusMethodNotAllowed, "The proxy forwards GET, HEAD and PUT, not %s.", r.Method)
		return
	}
	// AmIpFilter sends those who visit an AM directly to /proxy/redirect/.
	path := strings.TrimPrefix(strings.TrimPrefix(r.URL.EscapedPath(), "/proxy/"), "redirect/")
	name, page, slash := strings.Cut(path, "/")
	id, err := model.ParseAppID(name)
	if err != nil {
		fail(w, http.StatusBadRequest, "%v.", err)
		return
	}
	app := p.view().App(id)
	switch {
	case app == nil:
		fail(w, http.StatusNotFound, "%v", model.NoSuchApp(id))
	case !slash && r.Method == http.MethodGet: // the AM's relative links need one
		http.Redirect(w, r, withQuery(model.ProxyPath(id)+"/", r.URL.RawQuery), http.StatusFound)
	default:
		p.serve(w, r, app, page)
	}
}

// serve answers for one page, whose path is escaped and has no leading slash.
func (p *Proxy) serve(w http.ResponseWriter, r *http.Request, app *model.AppStatus, page string) {
	// Only an AM that finished by itself left a URL that outlives it.
	tracking := strings.TrimSpace(app.Attempt().TrackingURL)
	if tracking == "" || tracking == "N/A" || app.State != model.AppRunning && app.State != model.AppFinished {
		showApp(w, r, app.ID)
		return
	}
	site, err := parseSite(app.ID, tracking)
	switch {
	case app.State == model.AppFinished && (err != nil || strings.HasPrefix(site.base.Path, "/proxy/")):
		showApp(w, r, app.ID)
	case app.State == model.AppFinished:
		http.Redirect(w, r, site.locate(page, r.URL.RawQuery).String(), http.StatusFound)
	case err != nil:
		fail(w, http.StatusBadGateway, "The tracking URL of %s, %.200q, cannot be followed: %v.", app.ID, tracking, err)
	default:
		p.forward(w, r, site, page)
	}
}

func showApp(w http.ResponseWriter, r *http.Request, id model.AppID) {
	http.Redirect(w, r, "/cluster/app/"+id.String(), http.StatusFound)
}

func fail(w http.ResponseWriter, status int, format string, args ...any) {
	http.Error(w, fmt.Sprintf(format, args...), status)
}
