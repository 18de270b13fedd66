package node

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/internal/config"
	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/node/localize"
	"bobbin/internal/res"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func mentions(t *testing.T, text any, parts ...string) {
	t.Helper()
	if err, ok := text.(error); ok {
		text = err.Error()
	}
	for _, part := range parts {
		if got, _ := text.(string); !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func exists(path string) bool { _, err := os.Lstat(path); return err == nil }

func plant(path string) string {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, nil, 0o600))
	return path
}

var testApp = model.AppID{Cluster: 1767225600000, Seq: 1}

type fixture struct {
	*Node
	t    *testing.T
	dir  string
	stop func()
	seq  int64
}

// configure gives a node two local and two log folders under dir. Settings are pairs, without "yarn.nodemanager.".
func configure(dir string, settings ...string) config.NodeManager {
	c := conf.New()
	c.Set("yarn.resourcemanager.hostname", "127.0.0.1")
	settings = append([]string{"local-dirs", dir + "/a," + dir + "/b", "log-dirs", dir + "/logs-a," + dir + "/logs-b", "container-monitor.interval-ms", "20"}, settings...)
	for i := 0; i < len(settings); i += 2 {
		c.Set("yarn.nodemanager."+settings[i], settings[i+1])
	}
	return must((&config.Site{Conf: c}).NodeManager())
}

func startNode(t *testing.T, dir string, settings ...string) *fixture {
	n := must(New(configure(dir, settings...), Address{model.NodeID{Host: "worker", Port: 8041}, 8042}, slog.New(slog.DiscardHandler)))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { check(n.Run(ctx)) })
	f := &fixture{Node: n, t: t, dir: dir, stop: func() { cancel(); running.Wait() }}
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) spec(command string) Spec {
	f.seq++
	id := model.ContainerID{Attempt: model.AttemptID{App: testApp, N: 1}, Seq: f.seq}
	return Spec{Grant: Grant{ID: id, User: "alice", Allotment: model.Allotment{Asked: res.Of(64, 1)}}, Command: []string{command}, Credentials: []byte("secret")}
}

func (f *fixture) start(command string) model.ContainerID {
	spec := f.spec(command)
	check(f.Start(spec))
	return spec.ID
}

func (f *fixture) reach(id model.ContainerID, state State) Status {
	f.t.Helper()
	await(f.t, id.String(), func() bool { return must(f.Status(id)).State >= state })
	return must(f.Status(id))
}

func (f *fixture) endsWith(id model.ContainerID, exit int32, diagnostics ...string) {
	f.t.Helper()
	status := f.reach(id, Ended)
	if status.Exit != exit {
		f.t.Errorf("%v ended with %d, want %d: %s", id, status.Exit, exit, status.Diagnostics)
	}
	mentions(f.t, status.Diagnostics, diagnostics...)
}

func TestWhatAContainerFinds(t *testing.T) {
	f := startNode(t, t.TempDir())
	id := f.start("(env; cat $HADOOP_TOKEN_FILE_LOCATION; ls -d tmp) ><LOG_DIR>/stdout")
	f.endsWith(id, 0)
	app := "/usercache/alice/appcache/" + testApp.String()
	work := f.dir + "/a" + app + "/" + id.String()
	mentions(t, string(must(f.Logs().Tail(id, "stdout", 1<<20))), "secrettmp\n",
		"CONTAINER_ID="+id.String()+"\n", "NM_HOST=worker\n", "NM_PORT=8041\n", "NM_HTTP_PORT=8042\n", "USER=alice\n", "LOGNAME=alice\n",
		"HOME=/home/\n", "PWD="+work+"\n", "LOCAL_DIRS="+f.dir+"/a"+app+","+f.dir+"/b"+app+"\n", "MALLOC_ARENA_MAX=", "JVM_PID=",
		"LOG_DIRS="+f.dir+"/logs-a/"+testApp.String()+"/"+id.String()+"\n", "LOCALIZATION_COUNTERS=0,0,0,0,")
	<-f.Endings()
}

func TestHowContainersEnd(t *testing.T) {
	f := startNode(t, t.TempDir())
	f.endsWith(f.start("echo early >&2; seq 5000 ><LOG_DIR>/stderr; exit 7"), 7,
		"non-zero exit code 7", "Last 4096 bytes of prelaunch.err :\nearly", "Last 4096 bytes of stderr :", "4999\n5000\n")
	f.endsWith(f.start("echo oops ><LOG_DIR>/AppMaster.stderr; no-such-program"), 127, "oops", "no-such-program")

	stopped := f.start("sleep 600")
	f.reach(stopped, Running)
	check(f.Stop(stopped, model.ExitKilledByMaster, "first reason"))
	check(f.Stop(stopped, model.ExitKilledByManager, "second reason"))
	f.endsWith(stopped, model.ExitKilledByMaster, "first reason", "Exit code is 143")

	signalled := f.start("sleep 600")
	f.reach(signalled, Running)
	check(f.Signal(signalled, model.SignalForceful))
	f.endsWith(signalled, 137, "Killed by external signal")
	mentions(t, f.Signal(signalled, model.SignalGraceful), "no running process")

	missing := f.spec("true")
	missing.Resources = []localize.Resource{{Link: "f", Source: url.URL{Scheme: "file", Path: f.dir + "/gone.txt"}}}
	check(f.Start(missing))
	f.endsWith(missing.ID, model.ExitNeverRan, "gone.txt", "worker:8041")

	last := f.start("sleep 600")
	f.stop()
	f.endsWith(last, model.ExitAborted, "shutting down")
	mentions(t, f.Start(f.spec("true")), "shutting down")
	if got, want := f.Stats().Totals, (Totals{Started: 6, Failed: 4, Killed: 2}); got != want {
		t.Errorf("the totals are %+v, want %+v", got, want)
	}
}

func TestStopDuringADownload(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	check(silent.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute)))
	f := startNode(t, t.TempDir())
	spec := f.spec("true")
	spec.Credentials = []byte("HDTS\x00\x00\x00")
	spec.Resources = []localize.Resource{{Link: "f", Source: url.URL{Scheme: "hdfs", Host: silent.Addr().String(), Path: "/f"}}}
	check(f.Start(spec))
	defer must(silent.Accept()).Close()
	f.endsWith(f.start("true"), 0)
	check(f.Stop(spec.ID, model.ExitKilledByMaster, "enough"))
	f.endsWith(spec.ID, model.ExitKilledByMaster, "enough")
}

func TestRefusals(t *testing.T) {
	f := startNode(t, t.TempDir())
	spec := f.spec("true")
	check(f.Start(spec))
	mentions(t, f.Start(spec), "already been started")
	for user, want := range map[string]string{"../x": "cannot name a folder", "": "cannot name a folder", "a,b": "cannot name a folder", "bob": `belongs to "alice"`} {
		spec = f.spec("true")
		spec.User = user
		mentions(t, f.Start(spec), want)
	}
	spec = f.spec("true")
	spec.Env = map[string]string{runtimeVariable: "docker"}
	mentions(t, f.Start(spec), "YARN_CONTAINER_RUNTIME_TYPE=docker")
	mentions(t, f.Stop(spec.ID, model.ExitKilledByMaster, ""), "is not handled by this NodeManager")
}

func TestOnlyTheContainerOverItsMemoryIsKilled(t *testing.T) {
	f := startNode(t, t.TempDir())
	modest := f.start("sleep 600")
	f.endsWith(f.start("(head -c 100000000 /dev/zero; sleep 600) | tail -c 100000000 >/dev/null"), model.ExitOverPhysical,
		"beyond the 'PHYSICAL' memory limit. Current usage: ", " MB of 64 MB physical memory used", `"tail"`)
	if status := must(f.Status(modest)); status.State == Ended {
		t.Errorf("its neighbour ended too: %+v", status)
	}
}

func TestAContainerIsForgottenOnlyAfterItsEndIsReported(t *testing.T) {
	f := startNode(t, t.TempDir())
	id := f.start("sleep 600")
	whileAlive := f.Statuses()
	f.Dismiss(id)
	check(f.Stop(id, model.ExitKilledByManager, ""))
	f.reach(id, Ended)
	f.Reported(whileAlive)
	f.Dismiss(id)
	if len(f.Statuses()) != 1 {
		t.Fatal("it was forgotten before anyone heard of its end")
	}
	f.Reported(f.Statuses())
	if _, err := f.Status(id); len(f.Statuses()) != 0 || errors.Is(err, ErrUnknown) || f.Stop(id, 0, "") != nil || !f.Over(id) {
		t.Errorf("after the report: %v, %v", f.Statuses(), err)
	}

	kept := f.start("true")
	f.reach(kept, Ended)
	f.Reported(f.Statuses())
	must(f.Status(kept))
}

func TestCleanUp(t *testing.T) {
	f := startNode(t, t.TempDir(), "log.retain-seconds", "0")
	precious := plant(f.dir + "/precious/file")
	app := f.disks.appDirs("alice", testApp)[0]
	first := f.start("touch ../shuffle; mkdir -p a/b; ln -s " + filepath.Dir(precious) + " a/b/door; chmod 0 a/b; chmod 500 a .")
	f.endsWith(first, 0)
	await(t, "the working folder to go", func() bool { return !exists(app + "/" + first.String()) })
	if !exists(app+"/shuffle") || !exists(precious) || !f.Logs().Has(first) || len(f.Apps()) != 1 {
		t.Error("more than the working folder has gone")
	}

	second := f.start("sleep 600")
	f.EndApp(testApp)
	f.endsWith(second, model.ExitKilledAfterApp)
	await(t, "the application's folders to go", func() bool { return !exists(app) && !f.Logs().Has(first) && !f.Logs().Has(second) })
	mentions(t, f.Start(f.spec("true")), "has ended")
	if f.Reported(f.Statuses()); len(f.Statuses())+len(f.Apps()) != 0 {
		t.Errorf("still known: %v, %v", f.Statuses(), f.Apps())
	}
}

func TestDebugDelayKeepsFolders(t *testing.T) {
	f := startNode(t, t.TempDir(), "delete.debug-delay-sec", "3600")
	id := f.start("true")
	f.reach(id, Ended)
	f.EndApp(testApp)
	f.stop()
	if !exists(f.disks.workDir("alice", id, 0)+"/launch_container.sh") || !f.Logs().Has(id) {
		t.Error("the folders have gone")
	}
}

func TestLeftoversOfAnEarlierRun(t *testing.T) {
	dir, app := t.TempDir(), testApp.String()
	var stale, foreign []string
	for _, name := range []string{"a/filecache/7/x", "b/usercache/bob/filecache/8/x", "a/usercache/bob/appcache/" + app + "/x", "logs-a/application_1_0001/x"} {
		stale = append(stale, plant(dir+"/"+name))
	}
	for _, name := range []string{"a/data/x", "a/filecache/mine/x", "a/usercache/bob/appcache/notes/x", "elsewhere/appcache/" + app + "/x", "logs-a/daemon/x", "logs-a/" + app + "/x"} {
		foreign = append(foreign, plant(dir+"/"+name))
	}
	check(os.Symlink(dir+"/elsewhere", dir+"/a/usercache/carol"))
	check(os.Chtimes(dir+"/logs-a/application_1_0001", time.Unix(1, 0), time.Unix(1, 0)))

	startNode(t, dir)
	for _, path := range stale {
		await(t, path+" to go", func() bool { return !exists(path) })
	}
	await(t, "the trash to be emptied", func() bool { return must(filepath.Glob(dir+"/*/.bobbin/trash-*")) == nil })
	for _, path := range foreign {
		if !exists(path) {
			t.Errorf("%s was removed", path)
		}
	}
}

func TestFoldersThatCannotBeUsed(t *testing.T) {
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	file := plant(dir + "/file")
	_, err := New(configure(dir, "local-dirs", file+"/x"), Address{}, log)
	mentions(t, err, "yarn.nodemanager.local-dirs", file)

	f := startNode(t, dir, "local-dirs", file+"/x,"+dir+"/a")
	f.endsWith(f.start("true"), 0)
	_, err = New(configure(dir), Address{}, log)
	mentions(t, err, "yarn.nodemanager.local-dirs", "another NodeManager is using it")
	f.stop()
	startNode(t, dir)
}

func TestManyContainersAtOnce(t *testing.T) {
	f := startNode(t, t.TempDir())
	shared := plant(f.dir + "/shared")
	resource := localize.Resource{Link: "f", Source: url.URL{Path: shared}, Modified: model.TimeOf(must(os.Stat(shared)).ModTime())}
	var ids []model.ContainerID
	for i := range 40 {
		spec := f.spec("test -f f && exit " + strconv.Itoa(i))
		spec.Resources = []localize.Resource{resource}
		check(f.Start(spec))
		ids = append(ids, spec.ID)
	}
	for i, id := range ids {
		f.endsWith(id, int32(i))
	}
	if stats := f.Stats(); stats.Cache.Misses != 1 || stats.Allocated != (res.Vector{}) {
		t.Errorf("afterwards: %+v", stats)
	}
}
