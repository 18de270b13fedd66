package proxy

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	answerTimeout  = time.Minute // until the headers arrive; Spark renders large pages slowly
)

// newTransport leaves Proxy unset: AMs are inside the cluster, whatever http_proxy says.
func newTransport(address string) *http.Transport {
	host, _, _ := net.SplitHostPort(address)
	return &http.Transport{
		DialContext: func(ctx context.Context, network, target string) (net.Conn, error) {
			return dialFrom(ctx, host, network, target)
		},
		TLSHandshakeTimeout:    connectTimeout,
		ResponseHeaderTimeout:  answerTimeout,
		MaxResponseHeaderBytes: 64 << 10,
		MaxIdleConns:           maxForwarding,
		MaxIdleConnsPerHost:    6, // what one browser opens
		IdleConnTimeout:        20 * time.Second,
		DisableCompression:     true,
	}
}

// dialFrom connects from an address of host, the only ones that AmIpFilter admits. Where none is
// this machine's, as behind NAT, or none can reach the target, the system chooses.
func dialFrom(ctx context.Context, host, network, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	sources, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, source := range sources {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: source.AsSlice()}}
		if conn, err := dialer.DialContext(ctx, network, target); err == nil {
			return conn, nil
		}
	}
	return new(net.Dialer).DialContext(ctx, network, target)
}
