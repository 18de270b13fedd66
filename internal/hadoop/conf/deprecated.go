package conf

// renamed maps the deprecated keys of Hadoop Common, YARN and the HDFS client to their
// successors. Both names of a pair stand for one property.
var renamed = map[string]string{
	"fs.default.name":                   "fs.defaultFS",
	"dfs.umaskmode":                     "fs.permissions.umask-mode",
	"dfs.df.interval":                   "fs.df.interval",
	"hadoop.configured.node.mapping":    "net.topology.configured.node.mapping",
	"topology.node.switch.mapping.impl": "net.topology.node.switch.mapping.impl",
	"topology.script.file.name":         "net.topology.script.file.name",
	"topology.script.number.args":       "net.topology.script.number.args",

	"dfs.block.size":                "dfs.blocksize",
	"dfs.federation.nameservice.id": "dfs.nameservice.id",
	"dfs.federation.nameservices":   "dfs.nameservices",
	"dfs.socket.timeout":            "dfs.client.socket-timeout",
	"dfs.write.packet.size":         "dfs.client-write-packet-size",
	"io.bytes.per.checksum":         "dfs.bytes-per-checksum",

	"hadoop.http.rmwebapp.scheduler.page.class":             "yarn.http.rmwebapp.scheduler.page.class",
	"yarn.client.max-nodemanagers-proxies":                  "yarn.client.max-cached-nodemanagers-proxies",
	"yarn.resourcemanager.display.per-user-apps":            "yarn.webapp.filter-entity-list-by-user",
	"yarn.resourcemanager.system-metrics-publisher.enabled": "yarn.system-metrics-publisher.enabled",
	"yarn.resourcemanager.zk-acl":                           "hadoop.zk.acl",
	"yarn.resourcemanager.zk-auth":                          "hadoop.zk.auth",
	"yarn.resourcemanager.zk-num-retries":                   "hadoop.zk.num-retries",
	"yarn.resourcemanager.zk-retry-interval-ms":             "hadoop.zk.retry-interval-ms",
	"yarn.resourcemanager.zk-timeout-ms":                    "hadoop.zk.timeout-ms",
}

// canonical returns the name under which key is kept.
func canonical(key string) string {
	key = trim(key)
	if successor, ok := renamed[key]; ok {
		return successor
	}
	return key
}
