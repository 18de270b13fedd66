package config

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/res"
)

// nodeWith reads a node from pairs of key and value. A key that does not begin with "yarn." is the node's.
func nodeWith(pairs ...string) (NodeManager, error) {
	c := conf.New()
	c.Set(rmHostKey, "master")
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.HasPrefix(pair[0], "yarn.") {
			pair[0] = nmPrefix + pair[0]
		}
		c.Set(pair[0], pair[1])
	}
	return (&Site{Dir: "/etc/hadoop", Conf: c}).NodeManager()
}

func TestNodeDefaults(t *testing.T) {
	t.Setenv("JAVA_HOME", "/jdk")
	t.Setenv("HADOOP_MAPRED_HOME", "/mapred")
	t.Setenv("MALLOC_ARENA_MAX", "")
	nm, err := nodeWith("bind-host", "0.0.0.0", "recovery.enabled", "false")
	if err != nil {
		t.Fatal(err)
	}
	env := nm.Launch.Inherited
	for what, ok := range map[string]bool{
		"ports":       nm.Containers.Bind.Port == 0 && nm.Web.Bind.Port == 8042,
		"hosts":       nm.Containers.Bind.Host == anyHost && nm.Containers.Advertise.Host != anyHost,
		"size":        nm.Size == res.Of(8192, 8),
		"folders":     strings.HasSuffix(nm.LocalDirs.Paths[0], "/nm-local-dir") && strings.HasSuffix(nm.LogDirs.Paths[0], "/userlogs"),
		"memory":      nm.Memory == MemoryChecks{Interval: 3 * time.Second, Physical: true, VirtualRatio: 2.1},
		"environment": env["JAVA_HOME"] == "/jdk" && env["HADOOP_CONF_DIR"] == "/etc/hadoop" && env["HADOOP_MAPRED_HOME"] == "" && nm.Launch.Forced["MALLOC_ARENA_MAX"] == "4",
		"warnings":    len(nm.Warnings) == 0,
	} {
		if !ok {
			t.Errorf("wrong %s in %+v", what, nm)
		}
	}
}

func TestNodeSettings(t *testing.T) {
	t.Setenv("SITE", "here")
	nm, err := nodeWith("hostname", "worker7", "bind-host", "10.0.0.7", "local-dirs", " file:///d1/yarn/ ,\n/d2/${yarn.nodemanager.hostname},/d1/yarn",
		"admin-env", `A=1,2,B="x y", C=$SITE`, "admin-env.A", "3,D=4", "resourcemanager.connect.max-wait.ms", "5000")
	if err != nil {
		t.Fatal(err)
	}
	if nm.Containers.Advertise.Host != "worker7" || nm.Web.Bind.Host != "10.0.0.7" || nm.Manager.ConnectWait != 5*time.Second ||
		!slices.Equal(nm.LocalDirs.Paths, []string{"/d1/yarn", "/d2/worker7"}) ||
		!maps.Equal(nm.Launch.Forced, map[string]string{"A": "3,D=4", "B": "x y", "C": "here"}) {
		t.Errorf("got %+v", nm)
	}
}

func TestNodeFindsJavaOnPath(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err, os.MkdirAll(dir+"/jdk/bin", 0o755), os.WriteFile(dir+"/jdk/bin/java", nil, 0o755), os.Symlink("jdk/bin/java", dir+"/java")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("JAVA_HOME", "")
	t.Setenv("PATH", dir)
	if nm, err := nodeWith(); err != nil || nm.Launch.Inherited["JAVA_HOME"] != dir+"/jdk" {
		t.Errorf("got %v, %v", nm.Launch.Inherited, err)
	}
}

func TestNodeRefusesBadValues(t *testing.T) {
	for key, value := range map[string]string{
		rmHostKey: "0.0.0.0", "resource.memory-mb": "0", "resource.cpu-vcores": "many", "local-dirs": "hdfs://nn/x", "log-dirs": "${nope}/x",
		"vmem-pmem-ratio": "0.5", "admin-env": "nonsense", "env-whitelist": "A B", "log.retain-seconds": "-5", "address": "a:b:c",
	} {
		if _, err := nodeWith(key, value); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s=%s: %v", key, value, err)
		}
	}
}

func TestNodeNamesWhatItDoesNotDo(t *testing.T) {
	pairs := []string{
		"aux-services", "spark_shuffle", "container-executor.class", "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor",
		"yarn.log-aggregation-enable", "true", "recovery.enabled", "true", "runtime.linux.allowed-runtimes", "default,docker",
		"linux-container-executor.cgroups.mount", "true", "log.retain-second", "60",
	}
	nm, err := nodeWith(slices.Clone(pairs)...)
	if err != nil {
		t.Fatal(err)
	}
	all := strings.Join(nm.Warnings, "\n")
	for pair := range slices.Chunk(append(pairs, "spark_shuffle is refused", "", "did you mean yarn.nodemanager.log.retain-seconds", ""), 2) {
		if !strings.Contains(all, pair[0]) {
			t.Errorf("no word of %s in\n%s", pair[0], all)
		}
	}
}

func FuzzNodeLists(f *testing.F) {
	f.Add(`A=1,2,B="x"`, "file:///a, /b")
	f.Fuzz(func(t *testing.T, env, dirs string) {
		nm, err := nodeWith("admin-env", env, "local-dirs", dirs)
		if err != nil {
			return
		}
		for name := range nm.Launch.Forced {
			if !variableName.MatchString(name) {
				t.Errorf("%q would reach the launch script", name)
			}
		}
		if len(nm.LocalDirs.Paths) == 0 {
			t.Error("no folder and no error")
		}
	})
}
