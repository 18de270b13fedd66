package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"time"
)

// exchangeTimeout bounds a whole request, such as the download of an event log.
const exchangeTimeout = 10 * time.Minute

var (
	// forwardedHeaders are all that an AM learns of a visitor. Cookies stay behind, and with them any
	// "proxy-user", which AmIpFilter would believe.
	forwardedHeaders = []string{"Accept", "Accept-Charset", "Accept-Encoding", "Accept-Language", "Cache-Control",
		"Content-Encoding", "Content-Type", "If-Modified-Since", "If-None-Match", "If-Range", "Range", "User-Agent"}
	// withheldHeaders would act on the ResourceManager's whole origin, or prompt for credentials in its name.
	withheldHeaders = []string{"Set-Cookie", "WWW-Authenticate", "Strict-Transport-Security", "Alt-Svc",
		"Clear-Site-Data", "Service-Worker-Allowed"}
)

// An exchange is one request on its way to an AM and back.
type exchange struct {
	*Proxy
	site site
	page string
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, site site, page string) {
	select {
	case p.forwarding <- struct{}{}:
		defer func() { <-p.forwarding }()
	default:
		fail(w, http.StatusServiceUnavailable, "The proxy is already waiting for %d answers from AMs. Try again.", maxForwarding)
		return
	}
	deadline := time.Now().Add(exchangeTimeout)
	_ = http.NewResponseController(w).SetWriteDeadline(deadline) // failing that, the server's shorter one holds
	ctx, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()

	x := exchange{p, site, page}
	relay := httputil.ReverseProxy{Rewrite: x.ask, Transport: x, ModifyResponse: x.answer, ErrorHandler: x.failed, ErrorLog: p.errorLog}
	relay.ServeHTTP(w, r.WithContext(ctx))
}

func (x exchange) ask(r *httputil.ProxyRequest) {
	r.Out.URL, r.Out.Host = x.site.locate(x.page, r.In.URL.RawQuery), ""
	r.Out.Header, r.Out.Trailer = http.Header{}, nil
	for _, name := range forwardedHeaders {
		if values := r.In.Header[name]; values != nil {
			r.Out.Header[name] = values
		}
	}
	r.Out.Header["Via"] = append(r.Out.Header["Via"], r.In.Header["Via"]...)
	r.Out.Header.Add("Via", x.via)
}

// RoundTrip follows one redirect by itself: from a tracking URL /ui to /ui/. Both have the same
// address under the proxy, so a visitor would go round for ever.
func (x exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := x.transport.RoundTrip(r)
	if err != nil || x.page != "" || r.Body != nil || r.URL.Path == "" {
		return response, err
	}
	target, err := response.Location()
	if err != nil || target.Scheme != r.URL.Scheme || target.Host != r.URL.Host || target.Path != r.URL.Path+"/" {
		return response, nil
	}
	response.Body.Close()
	r = r.Clone(r.Context())
	r.URL = target
	return x.transport.RoundTrip(r)
}

func (x exchange) answer(response *http.Response) error {
	for _, name := range withheldHeaders {
		response.Header.Del(name)
	}
	target, err := response.Location()
	if errors.Is(err, http.ErrNoLocation) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("its redirect is malformed: %w", err)
	}
	if _, bounced := within(target, "/proxy/redirect/"+x.site.app.String()); bounced {
		return fmt.Errorf("it does not take this machine for its proxy. In the application's configuration, "+
			"yarn.resourcemanager.webapp.address must be %s, and yarn.web-proxy.address unset or the same", x.address)
	}
	response.Header.Set("Location", x.site.relocate(target))
	return nil
}

func (x exchange) failed(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		status = http.StatusGatewayTimeout
	}
	fail(w, status, "The AM of %s, at %s, did not serve the page: %v.\nThe application's state and logs are at /cluster/app/%[1]s.",
		x.site.app, x.site.base.Host, err)
}
