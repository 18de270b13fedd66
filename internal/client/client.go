// Package client calls the ResourceManager's REST API. A Client owns no connection between calls,
// and may be used concurrently.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/web/api"
)

const (
	timeout        = 20 * time.Second
	maxAnswerBytes = 8 << 20
)

// Errors for a server that is not bobbin's.
var (
	ErrStock      = errors.New("a stock YARN ResourceManager answers there")
	ErrNotManager = errors.New("what answers there is not a ResourceManager's web server")
)

// UnreachableError means that no answer came.
type UnreachableError struct{ Err error }

func (e *UnreachableError) Error() string { return e.Err.Error() }
func (e *UnreachableError) Unwrap() error { return e.Err }

// Client calls one ResourceManager. Its refusals are returned as *api.Error.
type Client struct {
	address string
	http    *http.Client
}

// New returns a client of the web server at address, a host:port. Like RPC, it ignores http_proxy.
func New(address string) *Client {
	return &Client{address, &http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true}}}
}

// Why asks what an application waits for.
func (c *Client) Why(ctx context.Context, id model.AppID) (*api.Why, error) {
	var why api.Why
	err := c.get(ctx, "/api/v1/apps/"+id.String()+"/why", &why)
	if err == nil && why.ID != id.String() {
		err = ErrNotManager
	}
	if errors.Is(err, ErrNotManager) && c.isStock(ctx) {
		err = ErrStock
	}
	if err != nil {
		return nil, err
	}
	return &why, nil
}

func (c *Client) isStock(ctx context.Context) bool {
	var answer struct{ ClusterInfo api.ClusterInfo }
	return c.get(ctx, "/ws/v1/cluster/info", &answer) == nil &&
		answer.ClusterInfo.Version != "" && !strings.Contains(answer.ClusterInfo.BuildVersion, "from bobbin")
}

func (c *Client) get(ctx context.Context, path string, into any) error {
	target := url.URL{Scheme: "http", Host: c.address, Path: path}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return &UnreachableError{errors.Unwrap(err)} // without the *url.Error, which repeats the address
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case err != nil:
		return &UnreachableError{err}
	case len(body) > maxAnswerBytes:
		return fmt.Errorf("the answer to %s is larger than %d MiB", &target, maxAnswerBytes>>20)
	case response.StatusCode == http.StatusOK && json.Unmarshal(body, into) == nil:
		return nil
	}
	var refusal struct{ RemoteException *api.Error }
	if json.Unmarshal(body, &refusal) != nil || refusal.RemoteException == nil {
		return fmt.Errorf("%w (it answers GET %s with %s)", ErrNotManager, path, response.Status)
	}
	refusal.RemoteException.Status = response.StatusCode
	return refusal.RemoteException
}
