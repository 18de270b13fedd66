package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/conf"
	"bobbin/internal/res"
)

const loopback = "127.0.0.1"

// Local is a whole cluster in one process, on loopback and on free ports.
type Local struct {
	Dir      string // absolute; it gets the clients' configuration, and the nodes' files and logs
	Nodes    int
	NodeSize res.Vector
	Log      *slog.Logger
	// Ready is called once every node has registered.
	Ready func(confDir, webAddress string)
}

// Run runs the cluster until ctx ends. The nodes stop first, so that they can take their leave.
func (l Local) Run(ctx context.Context) error {
	site := &config.Site{Dir: filepath.Join(l.Dir, "conf"), Conf: l.settings()}
	manager, err := NewResourceManager(site, l.Log)
	if err != nil {
		return err
	}
	for _, address := range manager.Addresses() {
		site.Conf.Set(address.Key, address.String())
	}

	managerCtx, stopManager := context.WithCancel(context.WithoutCancel(ctx))
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return manager.Run(managerCtx) })
	g.Go(func() error {
		defer stopManager()
		return l.runNodes(ctx, site, manager.config.Web.Advertise.String())
	})
	return g.Wait()
}

// settings differ from YARN's defaults where those would leave a small cluster idle.
func (l Local) settings() *conf.Config {
	c := conf.New()
	for _, service := range []string{"", "scheduler.", "resource-tracker.", "admin.", "webapp."} {
		c.Set("yarn.resourcemanager."+service+"address", loopback+":0")
	}
	memory, vcores := strconv.FormatInt(l.NodeSize[res.Memory], 10), strconv.FormatInt(l.NodeSize.VCores(), 10)
	for key, value := range map[string]string{
		"yarn.resourcemanager.hostname":                       loopback,
		"yarn.resourcemanager.connect.max-wait.ms":            "10000", // a cluster that has stopped does not come back
		"yarn.resourcemanager.connect.retry-interval.ms":      "1000",
		"yarn.scheduler.minimum-allocation-mb":                strconv.FormatInt(min(128, l.NodeSize[res.Memory]), 10),
		"yarn.scheduler.maximum-allocation-mb":                memory,
		"yarn.scheduler.maximum-allocation-vcores":            vcores,
		"yarn.scheduler.capacity.maximum-am-resource-percent": "0.5",
		"yarn.node-labels.enabled":                            "true",
		"yarn.nodemanager.hostname":                           loopback,
		"yarn.nodemanager.webapp.address":                     loopback + ":0",
		"yarn.nodemanager.resource.memory-mb":                 memory,
		"yarn.nodemanager.resource.cpu-vcores":                vcores,
	} {
		c.Set(key, value)
	}
	return c
}

func (l Local) runNodes(ctx context.Context, site *config.Site, webAddress string) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error {
		var nodes []*NodeManager
		for i := 1; i <= l.Nodes; i++ {
			node, err := l.newNode(site, fmt.Sprintf("node%d", i))
			if err != nil {
				return err
			}
			nodes = append(nodes, node)
			g.Go(func() error { return node.Run(ctx) })
		}
		// Only now, since the nodes' locks have shown that no other cluster is using the folder.
		if err := writeSite(site); err != nil {
			return err
		}
		if awaitRegistration(ctx, nodes) {
			l.Ready(site.Dir, webAddress)
		}
		return nil
	})
	return g.Wait()
}

func (l Local) newNode(site *config.Site, name string) (*NodeManager, error) {
	own := &config.Site{Dir: site.Dir, Conf: conf.Merge(site.Conf)}
	own.Conf.Set("yarn.nodemanager.local-dirs", filepath.Join(l.Dir, name, "local"))
	own.Conf.Set("yarn.nodemanager.log-dirs", filepath.Join(l.Dir, name, "logs"))
	c, err := own.NodeManager()
	if err != nil {
		return nil, err
	}
	return NewNodeManager(c, l.Log.With("daemon", name))
}

func awaitRegistration(ctx context.Context, nodes []*NodeManager) bool {
	for _, node := range nodes {
		for !node.tracker.Registered() {
			select {
			case <-time.After(5 * time.Millisecond):
			case <-ctx.Done():
				return false
			}
		}
	}
	return true
}

// ownMark tells a file that a local cluster wrote from one that a person did, which is never replaced.
const ownMark = "<!-- Written by `bobbin up`, which replaces it at every start. -->\n"

func writeSite(site *config.Site) error {
	path := filepath.Join(site.Dir, "yarn-site.xml")
	if old, err := os.ReadFile(path); err == nil && !bytes.Contains(old, []byte(ownMark)) {
		return fmt.Errorf("%s was not written by `bobbin up`, which would replace it; choose another --dir", path)
	}
	var text bytes.Buffer
	if err := errors.Join(site.Conf.WriteXML(&text), os.MkdirAll(site.Dir, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(path, append(text.Bytes(), ownMark...), 0o644)
}
