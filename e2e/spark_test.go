//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"bobbin/internal/testenv"
)

// forSetups runs a test with the first setup, or under `make test-all` with each.
func forSetups(t *testing.T, setups []sparkSetup, test func(*testing.T, sparkSetup)) {
	if os.Getenv("BOBBIN_TEST_ALL") != "true" {
		setups = setups[:1]
	}
	for _, setup := range setups {
		t.Run(setup.String(), func(t *testing.T) { test(t, setup) })
	}
}

func TestSparkShuffle(t *testing.T) {
	forSetups(t, []sparkSetup{
		{testenv.Spark3, "client", "hdfs"},
		{testenv.Spark3, "client", "file"},
		{testenv.Spark3, "cluster", "hdfs"},
		{testenv.Spark3, "cluster", "file"},
		{testenv.Spark4, "client", "hdfs"},
		{testenv.Spark4, "client", "file"},
		{testenv.Spark4, "cluster", "hdfs"},
		{testenv.Spark4, "cluster", "file"},
	}, func(t *testing.T, setup sparkSetup) {
		job := startSums(t, setup)
		job.checkUI(t)
		job.tell(t, "stop")
		job.checkSuccess(t)
	})
}

func TestSparkReplacesKilledExecutor(t *testing.T) {
	job := startSums(t, sparkSetup{testenv.Spark4, "client", "file"})
	job.checkUI(t)
	job.killOne(t, "org.apache.spark.executor.YarnCoarseGrainedExecutorBackend", 2)
	job.tell(t, "again")
	job.checkRound(t) // which takes an executor on each node
	job.tell(t, "stop")
	job.checkSuccess(t)
}

func TestSparkMasterGetsSecondAttempt(t *testing.T) {
	job := startSums(t, sparkSetup{testenv.Spark3, "cluster", "file"})
	job.killOne(t, "org.apache.spark.deploy.yarn.ApplicationMaster", 1)
	job.checkRound(t) // the first round of the second attempt
	if pids := job.processes("_01_0000"); len(pids) > 0 {
		t.Errorf("the first attempt's containers still run, as %v", pids)
	}
	job.tell(t, "stop")
	job.checkSuccess(t)
	mentions(t, "the attempts", hadoop(t).do(t, job.cluster, "yarn", "applicationattempt", "-list", job.onlyApp(t)),
		"attempts :2", "FAILED", "FINISHED")
}

func TestSparkKilledLeavesNothing(t *testing.T) {
	client := hadoop(t)
	job := startSums(t, sparkSetup{testenv.Spark4, "cluster", "file"})
	id := job.onlyApp(t)
	pids := job.processes(id)
	if len(pids) < 3 {
		t.Fatalf("the application runs as %v, want a driver and two executors", pids)
	}
	containerDir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pids[0]))
	must(t, err)
	appDir := filepath.Dir(containerDir)

	client.do(t, job.cluster, "yarn", "application", "-kill", id)
	job.awaitState(t, id, "KILLED")
	job.awaitNoProcess(t, id)
	if job.submit.wait(t) == 0 {
		t.Error("spark-submit reported success")
	}
	eventually(t, "the application's files to be removed", func() bool {
		_, err := os.Stat(appDir)
		return os.IsNotExist(err)
	})
}

func TestPySparkWithFilesAndArchives(t *testing.T) {
	forSetups(t, []sparkSetup{
		{testenv.Spark4, "cluster", "hdfs"},
		{testenv.Spark4, "client", "file"},
		{testenv.Spark3, "cluster", "file"},
		{testenv.Spark3, "client", "hdfs"},
	}, func(t *testing.T, setup sparkSetup) {
		books := writeZip(t, "library.zip", fstest.MapFS{
			"one.txt": {Data: []byte("Wind the thread, wind it."), Mode: 0o644},
			"two.txt": {Data: []byte("The bobbin holds the thread."), Mode: 0o644},
		})
		// Alone in its folder, the script cannot import its neighbour without --py-files.
		job := newSparkJob(t, setup)
		script, result := filepath.Join(job.mailbox, "count_words.py"), filepath.Join(job.mailbox, "result")
		must(t, os.WriteFile(script, []byte(contents(testdata(t, "spark", "count_words.py"))), 0o644))

		job.start(t, "--py-files", testdata(t, "spark", "normalise.py"), "--archives", books+"#books", script, result)
		job.checkSuccess(t)
		if got, want := contents(result), "bobbin=1 holds=1 it=1 the=3 thread=2 wind=2"; got != want {
			t.Errorf("the result is %q, want %q", got, want)
		}
	})
}
