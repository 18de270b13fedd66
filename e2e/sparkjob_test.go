//go:build linux

package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bobbin/internal/testenv"
)

// A sparkSetup is one way to run a Spark job.
type sparkSetup struct {
	release testenv.Spark
	mode    string // "client" or "cluster"
	staging string // "file" or "hdfs"
}

func (s sparkSetup) String() string { return fmt.Sprintf("%s-%s-%s", s.release, s.mode, s.staging) }

// A sparkJob is one spark-submit, on a cluster of its own.
type sparkJob struct {
	*cluster
	sparkSetup
	mailbox string   // a local folder that the job and the test share
	files   string   // the URL of a folder on the staging file system
	submit  *process // nil until start
}

// newSparkJob starts two nodes, each of which has room for an AM and one executor. Setups that stage on
// file: use `bobbin up`, and the others separate daemons with HDFS as their default file system.
func newSparkJob(t *testing.T, setup sparkSetup) *sparkJob {
	t.Helper()
	testenv.SparkHome(t, setup.release)
	t.Setenv("JAVA_HOME", testenv.JavaHome(t)) // containers get it from their node
	job := &sparkJob{sparkSetup: setup, mailbox: scratch(t, "mailbox")}
	if setup.staging == "file" {
		job.cluster = up(t, "--nodes", "2", "--memory", "3g")
		job.files = "file://" + job.dir + "/files"
		return job
	}
	hdfs := realHDFS(t)
	job.cluster = startCluster(t, clusterSpec{
		site:  settings{"fs.defaultFS": hdfs, "dfs.replication": "1"},
		nodes: []settings{nodeOf(3072), nodeOf(3072)},
	})
	job.files = hdfs + "/" + filepath.Base(job.dir)
	return job
}

// start runs spark-submit. It sets only sizes and addresses, so Spark stages all of its jars as usual.
func (j *sparkJob) start(t *testing.T, args ...string) {
	t.Helper()
	options := []string{"--master", "yarn", "--deploy-mode", j.mode, "--num-executors", "2"}
	for key, value := range (settings{
		"driver.memory":                    "512m",
		"executor.memory":                  "1400m",
		"driver.extraJavaOptions":          cheapJVM,
		"executor.extraJavaOptions":        cheapJVM,
		"yarn.am.extraJavaOptions":         cheapJVM,
		"yarn.appMasterEnv.SPARK_LOCAL_IP": "127.0.0.1",
		"executorEnv.SPARK_LOCAL_IP":       "127.0.0.1",
		"yarn.stagingDir":                  j.files,
	}).under("spark.") {
		options = append(options, "--conf", key+"="+value)
	}
	sparkHome := testenv.SparkHome(t, j.release)
	cmd := command(filepath.Join(sparkHome, "bin", "spark-submit"), append(options, args...)...)
	cmd.Env = append(cmd.Env, "SPARK_HOME="+sparkHome, "HADOOP_CONF_DIR="+j.conf, "SPARK_LOCAL_IP=127.0.0.1",
		"SPARK_SUBMIT_OPTS="+cheapJVM)
	j.submit = start(t, "spark-submit", cmd)
}

var sumByKeyJars = map[testenv.Spark]*fixture[string]{testenv.Spark4: {}, testenv.Spark3: {}}

// startSums starts testdata/spark/SumByKey.java, and checks its first round.
func startSums(t *testing.T, setup sparkSetup) *sparkJob {
	t.Helper()
	jar := sumByKeyJars[setup.release].get(func() string {
		classes := compile(t, "spark", filepath.Join(testenv.SparkHome(t, setup.release), "jars"))
		return writeZip(t, "sums.jar", os.DirFS(classes))
	})
	job := newSparkJob(t, setup)
	job.start(t, "--class", "SumByKey", jar, job.mailbox, job.files+"/sums")
	job.checkRound(t)
	return job
}

func (j *sparkJob) checkRound(t *testing.T) {
	t.Helper()
	file := filepath.Join(j.mailbox, "result")
	j.submit.await(t, "the job's result", func() bool { return strings.HasSuffix(contents(file), "\n") })
	if got, want := contents(file), "0=1666683333 1=1666716667 2=1666650000 on 2 nodes\n"; got != want {
		t.Errorf("the result is %q, want %q", got, want)
	}
	must(t, os.Remove(file))
}

func (j *sparkJob) tell(t *testing.T, next string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(j.mailbox, "next"), []byte(next), 0o644))
}

// checkSuccess sees that Spark and the cluster agree that all went well, and that nothing is left running.
func (j *sparkJob) checkSuccess(t *testing.T) {
	t.Helper()
	j.submit.succeed(t)
	app := j.awaitState(t, j.onlyApp(t), "FINISHED")
	if app.FinalStatus != "SUCCEEDED" {
		t.Errorf("the final status is %s: %s", app.FinalStatus, app.Diagnostics)
	}
	j.awaitNoProcess(t, app.ID)
}

// jvms returns the pids of the containers' JVMs that run a main class.
func (j *sparkJob) jvms(class string) []int {
	return slices.DeleteFunc(j.processes(""), func(pid int) bool {
		args := strings.Split(contents(fmt.Sprintf("/proc/%d/cmdline", pid)), "\x00")
		return !slices.Contains(args, class)
	})
}

// killOne kills one of the JVMs that run a main class, of which there must be count.
func (j *sparkJob) killOne(t *testing.T, class string, count int) {
	t.Helper()
	pids := j.jvms(class)
	if len(pids) != count {
		t.Fatalf("%s runs as %v, want %d processes", class, pids, count)
	}
	must(t, syscall.Kill(pids[0], syscall.SIGKILL))
}

func (j *sparkJob) checkUI(t *testing.T) {
	t.Helper()
	id := j.onlyApp(t)
	base := "/proxy/" + id
	mentions(t, "the tracking URL", j.app(t, id).TrackingURL, base+"/")
	page, err := j.get(base + "/") // Spark redirects to /jobs/
	must(t, err)
	mentions(t, "Spark's front page", page, "Spark Jobs", `href="`+base+`/stages/"`)
	_, err = j.get(base + "/static/webui.css")
	must(t, err)

	var executors []struct{ ID string }
	must(t, j.getJSON(base+"/api/v1/applications/"+id+"/executors", &executors))
	if len(executors) != 3 {
		t.Errorf("Spark's API lists %v, want the driver and two executors", executors)
	}
}

func writeZip(t *testing.T, name string, files fs.FS) string {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	must(t, archive.AddFS(files))
	must(t, archive.Close())
	path := filepath.Join(scratch(t, "zip"), name)
	must(t, os.WriteFile(path, data.Bytes(), 0o644))
	return path
}
