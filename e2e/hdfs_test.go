//go:build linux

package e2e

import (
	"os/user"
	"path/filepath"
	"testing"

	"github.com/colinmarc/hdfs/v2"
)

var sharedHDFS fixture[string]

// realHDFS returns the URL of a NameNode with one DataNode, once it can store a file.
func realHDFS(t *testing.T) string {
	t.Helper()
	return sharedHDFS.get(func() string {
		dir, address := scratch(t, "hdfs"), freeAddress(t, "127.0.0.1")
		conf := filepath.Join(dir, "conf")
		writeSite(t, conf, settings{
			"fs.defaultFS":              "hdfs://" + address,
			"hadoop.tmp.dir":            dir,
			"dfs.heartbeat.interval":    "1",
			"dfs.namenode.http-address": "127.0.0.1:0",
			"dfs.datanode.address":      "127.0.0.1:0",
			"dfs.datanode.hostname":     "127.0.0.1",
			"dfs.datanode.http.address": "127.0.0.1:0",
			"dfs.datanode.ipc.address":  "127.0.0.1:0",
		})
		start(t, "namenode -format", stock(t, "namenode", "--conf", conf, "-format", "-nonInteractive")).succeed(t)
		namenode := startShared(t, "namenode", stock(t, "namenode", "--conf", conf))
		defer namenode.logOnFailure(t)
		datanode := startShared(t, "datanode", stock(t, "datanode", "--conf", conf))
		defer datanode.logOnFailure(t)

		me, err := user.Current()
		must(t, err)
		datanode.await(t, "HDFS to have room", func() bool { return hasRoom(address, me.Username) })
		return "hdfs://" + address
	})
}

// hasRoom tells whether a DataNode has reported its disks to the NameNode.
func hasRoom(namenode, username string) bool {
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{namenode}, User: username})
	if err != nil {
		return false
	}
	defer client.Close()
	info, err := client.StatFs()
	return err == nil && info.Remaining > 0
}
