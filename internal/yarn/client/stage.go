package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"bobbin/internal/dfs"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
)

func checkFiles(files []string) error {
	seen := make(map[string]string)
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return fmt.Errorf("--file: %w", err)
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("--file %s is not a regular file; pack a folder with tar, and unpack it in the command", file)
		}
		name := filepath.Base(file)
		if other, taken := seen[name]; taken {
			return fmt.Errorf("--file %s and --file %s would both be %s in the container; rename one", other, file, name)
		}
		seen[name] = file
	}
	return nil
}

// staging is a job's private folder on the default file system, from which nodes fetch its files.
type staging struct {
	site dfs.Site
	user string
	dir  *url.URL // nil until there may be something to remove
}

// put copies files in, and returns them as a launch context names them.
func (s *staging) put(ctx context.Context, app model.AppID, files []string) ([]*pb.StringLocalResourceMapProto, error) {
	if len(files) == 0 {
		return nil, nil
	}
	dir, err := s.place(app)
	if err != nil {
		return nil, err
	}
	fs, err := s.site.Open(ctx, dir, s.user, nil)
	if err != nil {
		return nil, fmt.Errorf("stage files on fs.defaultFS: %w", err)
	}
	defer fs.Close()
	if err := fs.MkdirAll(dir.Path, 0o700); err != nil {
		return nil, fmt.Errorf("stage files in %v: %w", dir, err)
	}
	s.dir = dir
	resources := make([]*pb.StringLocalResourceMapProto, len(files))
	for i, file := range files {
		if resources[i], err = s.copyIn(ctx, fs, file); err != nil {
			return nil, fmt.Errorf("stage %s in %v: %w", file, dir, err)
		}
	}
	return resources, nil
}

// place is under the user's home on HDFS. On file: it is in a temporary folder that others can
// write to as well, so its name must be one that they cannot foresee.
func (s *staging) place(app model.AppID) (*url.URL, error) {
	dir, err := s.site.Qualify(&url.URL{Path: path.Join("/user", s.user, ".bobbin", app.String())})
	if err == nil && dir.Scheme == "file" {
		dir.Path, err = filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("bobbin-%v-%s", app, rand.Text()[:12])))
	}
	return dir, err
}

func (s *staging) copyIn(ctx context.Context, fs dfs.FS, file string) (*pb.StringLocalResourceMapProto, error) {
	from, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	defer context.AfterFunc(ctx, func() { _ = from.Close() })() // an interrupt does not wait for a large copy
	name := filepath.Base(file)
	staged := path.Join(s.dir.Path, name)
	to, err := fs.Create(staged, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(to, struct{ io.Reader }{from}) // in pieces, so that it can be cut short
	if err = cmp.Or(err, to.Close()); err != nil {
		return nil, err
	}
	info, err := fs.Stat(staged)
	if err != nil {
		return nil, err
	}

	source := &pb.URLProto{Scheme: &s.dir.Scheme, File: &staged, Port: new(int32(-1))}
	if host := s.dir.Hostname(); host != "" {
		source.Host = &host
	}
	if port, err := strconv.ParseUint(s.dir.Port(), 10, 16); err == nil {
		source.Port = new(int32(port))
	}
	return &pb.StringLocalResourceMapProto{Key: &name, Value: &pb.LocalResourceProto{
		Resource: source, Size: new(info.Size()), Timestamp: new(info.ModTime().UnixMilli()),
		Type: pb.LocalResourceTypeProto_FILE.Enum(), Visibility: pb.LocalResourceVisibilityProto_APPLICATION.Enum(),
	}}, nil
}

// remove works after an interrupt too.
func (s *staging) remove(ctx context.Context) error {
	if s.dir == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	fs, err := s.site.Open(ctx, s.dir, s.user, nil)
	if err == nil {
		defer fs.Close()
		err = fs.RemoveAll(s.dir.Path)
	}
	if err != nil {
		return fmt.Errorf("the staged files in %v are left behind: %w", s.dir, err)
	}
	return nil
}
