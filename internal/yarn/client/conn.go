// Package client is the calling side of YARN's protocols: a connection that outlives its peer's
// restarts, the calls that submit an application and act as its AM, and the AM behind `bobbin run`.
// It speaks only what stock YARN speaks. Each type says whether it may be used concurrently.
package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/token"
	"bobbin/internal/yarn/convert"
)

const (
	// dialTimeout covers connecting and authenticating. It is Hadoop's ipc.client.connect.timeout.
	dialTimeout = 20 * time.Second
	// firstPause doubles up to the retry interval, so that a short outage costs only a short wait.
	firstPause = 50 * time.Millisecond
)

// ConnConfig says whom to call, and how patiently.
type ConnConfig struct {
	ipc.ClientConfig
	// Wait is how long one call goes on retrying: not at all if zero, for ever if negative.
	Wait time.Duration
	// RetryInterval is the longest pause between two tries.
	RetryInterval time.Duration
	// Explain, if set, adds the setting and the remedy to a failure to reach the peer.
	Explain func(error) error
	// OnRetry, if set, is told of each failure that is followed by a pause and another try.
	OnRetry func(error)
}

// Conn is a connection that is dialled when first needed and again whenever it breaks. A call may
// reach the peer more than once; YARN's methods allow for that. It is safe for concurrent use.
type Conn struct {
	config  ConnConfig
	dialing chan struct{} // held by the one caller who dials; unlike a mutex, the wait for it can be cancelled

	mu     sync.Mutex
	token  *token.Token
	live   *ipc.Client
	closed bool
}

// NewConn returns a connection that has not been dialled yet.
func NewConn(c ConnConfig) *Conn {
	return &Conn{config: c, token: c.Token, dialing: make(chan struct{}, 1)}
}

// SetToken replaces the token for later dials. A connection that is up has already proved itself.
func (c *Conn) SetToken(t token.Token) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.token = &t
}

// Call sends req and fills resp. An exception from the peer is an *ipc.Error.
func (c *Conn) Call(ctx context.Context, method string, req, resp proto.Message) error {
	request, err := proto.Marshal(req)
	if err != nil {
		return fmt.Errorf("encode %s: %w", method, err)
	}
	reply, err := c.CallRaw(ctx, method, request, nil)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(reply, resp); err != nil {
		return fmt.Errorf("decode the answer to %s: %w", method, err)
	}
	return nil
}

// CallRaw sends an encoded request and appends the encoded response to replyBuf.
func (c *Conn) CallRaw(ctx context.Context, method string, req, replyBuf []byte) ([]byte, error) {
	var failingSince time.Time
	for pause := firstPause; ; {
		reply, stale, err := c.try(ctx, method, req, replyBuf)
		if err == nil || ctx.Err() != nil || !transient(err) {
			return reply, err
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
			if stale {
				continue // peers close idle connections, which is no outage
			}
		}
		if c.config.Explain != nil && !remote(err) {
			err = c.config.Explain(err)
		}
		pause = min(pause, max(c.config.RetryInterval, firstPause))
		if c.config.Wait >= 0 && time.Since(failingSince)+pause > c.config.Wait {
			return nil, err
		}
		if c.config.OnRetry != nil {
			c.config.OnRetry(err)
		}
		if cause := sleep(ctx, pause); cause != nil {
			return nil, fmt.Errorf("%w: %w", cause, err)
		}
		pause *= 2
	}
}

// try makes one attempt. stale reports that a connection left by an earlier call turned out broken.
func (c *Conn) try(ctx context.Context, method string, req, replyBuf []byte) (reply []byte, stale bool, err error) {
	live, err := c.current()
	reused := live != nil
	if !reused && err == nil {
		live, err = c.dial(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	reply, err = live.CallRaw(ctx, method, req, replyBuf)
	if err == nil || ctx.Err() != nil {
		return reply, false, err
	}
	if live.Err() != nil {
		c.drop(live)
	}
	return nil, reused && !remote(err), err
}

// errClosed is this side's own Close. A broken socket may report net.ErrClosed too, and is retried.
var errClosed = fmt.Errorf("the caller has hung up: %w", net.ErrClosed)

func (c *Conn) current() (*ipc.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	return c.live, nil
}

func (c *Conn) dial(ctx context.Context) (*ipc.Client, error) {
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if live, err := c.current(); live != nil || err != nil {
		return live, err
	}
	config := c.config.ClientConfig
	c.mu.Lock()
	config.Token = c.token
	c.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	live, err := ipc.Dial(ctx, config)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		_ = live.Close()
		return nil, errClosed
	}
	c.live = live
	return live, nil
}

func (c *Conn) drop(broken *ipc.Client) {
	c.mu.Lock()
	if c.live == broken {
		c.live = nil
	}
	c.mu.Unlock()
	_ = broken.Close()
}

// Close fails the calls in progress and all later ones.
func (c *Conn) Close() error {
	c.mu.Lock()
	live := c.live
	c.live, c.closed = nil, true
	c.mu.Unlock()
	if live == nil {
		return nil
	}
	return live.Close()
}

// remote reports whether the peer answered with an exception.
func remote(err error) bool {
	var exception *ipc.Error
	return errors.As(err, &exception)
}

func transient(err error) bool {
	if !remote(err) {
		return !errors.Is(err, errClosed)
	}
	return convert.Is(err, convert.Retriable) || convert.Is(err, convert.Standby) || convert.Is(err, convert.NodeNotReady)
}

// sleep waits for d, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
