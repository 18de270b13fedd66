// Package hdfs is HDFS behind the interface of package dfs, and the only user of the third-party
// client. An FS owns its connections and belongs to one goroutine; a Site may be shared.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"time"

	upstream "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
)

const (
	dialTimeout = 20 * time.Second
	// silence is how long a NameNode or DataNode may leave a request unanswered.
	silence = 60 * time.Second

	delegationKind = "HDFS_DELEGATION_TOKEN"
)

// FS is a connection to one HDFS.
type FS struct {
	client *upstream.Client
	ended  <-chan struct{}
	hangUp context.CancelFunc
}

// Dial connects to a NameNode or a name service. Its connections are cut when ctx ends.
func (s Site) Dial(ctx context.Context, authority, user string, credentials []byte) (*FS, error) {
	addresses, err := s.nameNodes(authority)
	if err != nil {
		return nil, err
	}
	options := s.options
	if options.Token, err = delegationToken(ctx, credentials, authority, addresses); err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	options.Addresses, options.User = addresses, user
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = silence, silence
	options.NamenodeDialFunc, options.DatanodeDialFunc = dialer(ctx), dialer(ctx)
	client, err := upstream.NewClient(options)
	if err != nil {
		hangUp()
		return nil, fmt.Errorf("connect to hdfs://%s: %w", authority, err)
	}
	return &FS{client, ctx.Done(), hangUp}, nil
}

// delegationToken returns the token that was issued for these NameNodes, if there is one.
func delegationToken(ctx context.Context, credentials []byte, authority string, addresses []string) (token *upstream.Token, err error) {
	if len(credentials) == 0 {
		return
	}
	all, err := upstream.ParseCredentials(credentials)
	if err != nil {
		return nil, fmt.Errorf("read the tokens for hdfs://%s: %w", authority, err)
	}
	resolve := func(host string) []string {
		ips, _ := net.DefaultResolver.LookupHost(ctx, host) // dialling reports a name that does not resolve
		return ips
	}
	for _, candidate := range all.Tokens {
		if candidate.Kind != delegationKind {
			continue
		}
		for _, service := range tokenServices(authority, addresses, resolve) {
			if candidate.Service == service {
				return candidate, nil
			}
		}
	}
	return
}

// dialer ties connections to ctx, which is the only way to interrupt the client's calls.
func dialer(ctx context.Context) func(context.Context, string, string) (net.Conn, error) {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		return conn, nil
	}
}

// Stat describes a file or folder.
func (f *FS) Stat(path string) (fs.FileInfo, error) { return f.client.Stat(path) }

// Open reads a file.
func (f *FS) Open(path string) (io.ReadCloser, error) {
	file, err := f.client.Open(path)
	if err != nil {
		return nil, err
	}
	if striped(file.Stat()) {
		cause := errors.New("the file is erasure-coded, which bobbin cannot read; keep it in a replicated folder")
		return nil, errors.Join(&fs.PathError{Op: "open", Path: path, Err: cause}, file.Close())
	}
	return reader{file}, nil
}

// striped reports whether a file is erasure-coded. The client would take its first stripe for the whole file.
func striped(info fs.FileInfo) bool {
	status, ok := info.Sys().(proto.Message)
	if !ok {
		return false
	}
	message := status.ProtoReflect()
	policy := message.Descriptor().Fields().ByName("ecPolicy")
	return policy != nil && message.Has(policy)
}

// ReadDir describes what a folder holds.
func (f *FS) ReadDir(path string) ([]fs.FileInfo, error) { return f.client.ReadDir(path) }

// Create makes a new file with the NameNode's default replication and block size.
func (f *FS) Create(path string, perm fs.FileMode) (io.WriteCloser, error) {
	defaults, err := f.client.ServerDefaults()
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: err}
	}
	file, err := f.client.CreateFile(path, defaults.Replication, defaults.BlockSize, perm)
	if err != nil {
		return nil, err
	}
	return writer{file, f.ended}, nil
}

// MkdirAll makes a folder and its parents.
func (f *FS) MkdirAll(path string, perm fs.FileMode) error { return f.client.MkdirAll(path, perm) }

// RemoveAll removes a file or a tree, if it exists.
func (f *FS) RemoveAll(path string) error { return f.client.RemoveAll(path) }

// Close ends every connection.
func (f *FS) Close() error {
	defer f.hangUp()
	if err := f.client.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

type reader struct{ file *upstream.FileReader }

func (r reader) Read(b []byte) (int, error) {
	// A connection that cannot take a deadline fails the read as well, and the client tries the next DataNode.
	_ = r.file.SetDeadline(time.Now().Add(silence))
	return r.file.Read(b)
}

func (r reader) Close() error { return r.file.Close() }

type writer struct {
	file  *upstream.FileWriter
	ended <-chan struct{}
}

func (w writer) Write(b []byte) (int, error) { return w.file.Write(b) }

// Close waits until the NameNode has heard of the last block. Only then is the file's modification
// time final, and localization compares that time exactly.
func (w writer) Close() error {
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		err := w.file.Close()
		if !upstream.IsErrReplicating(err) || pause > silence/2 {
			return err
		}
		select {
		case <-time.After(pause):
		case <-w.ended:
			return err
		}
	}
}
