// Package rm is the ResourceManager's wire side: the client, AM, tracker and admin protocols, and
// the launching of AMs. It turns calls into commands for the engine and the engine's effects into
// words to peers. It owns each peer's session, under one lock per peer, the keys in use,
// and the settings that can change without a restart.
package rm

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/internal/config"
	"bobbin/internal/engine"
	"bobbin/internal/hadoop/ipc"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

// Config is what a Server needs.
type Config struct {
	config.ResourceManager
	Engine *engine.Engine
	// Started is the cluster's part of application IDs, and tells this ResourceManager's tokens from another's.
	Started    model.Time
	WebAddress string // as advertised, with the port that was bound
	Log        *slog.Logger
	// Reload reads the configuration again.
	Reload func() (config.ResourceManager, error)
	// These feed the metrics.
	ObserveReload     func(err error)
	ObserveCall       func(method string, took time.Duration, err error)
	RefusedConnection func(reason string)
	// LookupHost is the resolver with which a registering node's name is checked.
	LookupHost func(ctx context.Context, host string) ([]string, error)
}

// Listeners are the ResourceManager's RPC ports.
type Listeners struct{ Client, Scheduler, Tracker, Admin net.Listener }

// Server speaks YARN for one engine.
type Server struct {
	config  Config
	engine  *engine.Engine
	log     *slog.Logger
	lastApp atomic.Int32
	keys    atomic.Pointer[model.Keys]
	types   res.Types // they last until a restart

	settings settings
	masters  masters
	nodes    nodes
	launches sync.WaitGroup
}

// New returns a server that is ready to Run.
func New(c Config) *Server {
	s := &Server{config: c, engine: c.Engine, log: c.Log, types: c.Cluster.Resources}
	s.settings.inForce.Store(&s.config.ResourceManager)
	s.masters.byID = map[model.AttemptID]*master{}
	s.nodes.byID, s.nodes.bySerial = map[model.NodeID]*node{}, map[uint32]*node{}
	s.keys.Store(&model.Keys{})
	return s
}

// Run runs the engine and serves the listeners until ctx ends. It closes them.
func (s *Server) Run(ctx context.Context, l Listeners) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		defer s.launches.Wait()
		return s.engine.Run(ctx, s.perform)
	})
	s.makeFirstKeys(ctx) // before any call is answered: a client never retries a refused token
	g.Go(func() error { s.reportBeats(ctx); return nil })
	if s.config.QueueFile != "" {
		g.Go(func() error { s.followQueueFile(ctx); return nil })
	}
	for purpose := range model.KeyPurposes {
		g.Go(func() error { s.rollKeys(ctx, purpose); return nil })
	}
	serve := func(listener net.Listener, c ipc.ServerConfig) {
		c.Protection, c.MaxFrame = s.config.RPC.Protection, s.config.RPC.MaxFrame
		c.Log, c.Observe, c.Refused = s.log, s.config.ObserveCall, s.config.RefusedConnection
		g.Go(func() error { return ipc.NewServer(c).Serve(ctx, listener) })
	}
	serve(l.Client, ipc.ServerConfig{Protocols: []ipc.Protocol{s.clientProtocol()}})
	serve(l.Scheduler, ipc.ServerConfig{Protocols: []ipc.Protocol{s.masterProtocol()}, Authenticate: s.authenticateMaster})
	serve(l.Tracker, ipc.ServerConfig{Protocols: s.trackerProtocols()})
	serve(l.Admin, ipc.ServerConfig{Protocols: s.adminProtocols()})
	return g.Wait()
}

// perform runs on the engine's loop, so nothing in it waits.
func (s *Server) perform(ctx context.Context, effect model.Effect) {
	switch e := effect.(type) {
	case model.UseKeys:
		s.keys.Store(&e.Keys)
	case model.Announce:
		s.announce(ctx, e)
	case model.OpenAttempt:
		s.masters.open(e.Attempt, e.Submission)
	case model.CloseAttempt:
		s.masters.close(e.Attempt)
	case model.LaunchMaster:
		ctx, cancel := context.WithCancel(ctx)
		s.masters.get(e.ID.Attempt).abandonLaunch = cancel
		s.launches.Go(func() {
			defer cancel()
			s.launch(ctx, e)
		})
	default:
		s.nodes.perform(effect)
	}
}

func (s *Server) announce(ctx context.Context, e model.Announce) {
	level := slog.LevelInfo
	if e.Trouble {
		level = slog.LevelWarn
	}
	s.log.Log(ctx, level, e.Subject+" is "+e.State, "why", clip(e.Why, maxTitleBytes))
}

// do carries out a command, and names a refusal as Java clients know it.
func (s *Server) do(ctx context.Context, command model.Command) (any, error) {
	reply, err := s.engine.Do(ctx, command)
	return reply, exception(err)
}

func (s *Server) resource(v res.Vector) *pb.ResourceProto {
	return convert.ResourceProto(v, s.types...)
}

var exceptionClasses = map[model.Problem]string{
	model.Rejected:         convert.YarnException,
	model.UnknownApp:       convert.ApplicationNotFound,
	model.UnknownAttempt:   convert.AttemptNotFound,
	model.UnknownContainer: convert.ContainerNotFound,
	model.NotRegistered:    convert.MasterNotRegistered,
	model.BadMasterRequest: convert.InvalidMasterRequest,
	model.BadAsk:           convert.InvalidResourceRequest,
	model.BadLabel:         convert.InvalidLabelRequest,
	model.BadRelease:       convert.InvalidContainerRelease,
	model.Overloaded:       convert.Retriable,
}

func exception(err error) error {
	if refusal, ok := errors.AsType[*model.Refusal](err); ok {
		if refusal.Problem == model.Denied { // stock wraps it, and tools look for the inner name
			return convert.Throw(convert.YarnException, "%s: %s", convert.AccessControl, refusal.Text)
		}
		return convert.Throw(exceptionClasses[refusal.Problem], "%s", refusal.Text)
	}
	if errors.Is(err, context.Canceled) { // the server is stopping, and its successor can answer
		return convert.Throw(convert.Retriable, "The ResourceManager is shutting down.")
	}
	return err
}

var errNotLeading = convert.Throw(convert.Standby, "This ResourceManager is no longer the active one.")
