package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"bobbin/internal/dfs"
	"bobbin/internal/hadoop/pb"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	// MaxRanks bounds a job, since each rank holds two connections open for its output.
	MaxRanks = 2000
	// StatusStopped is the status of a container that YARN ended, or could not start.
	StatusStopped = 125
	// cleanUpTimeout bounds each thing that is still done after an interrupt.
	cleanUpTimeout = 15 * time.Second
)

// Job is one command to run in a number of containers.
type Job struct {
	Name, Queue string
	Ranks       int
	Size        res.Vector
	Labels      string // an expression; empty leaves it to the queue
	Command     []string
	Files       []string // local paths, to appear in each container's working folder
	FileSystems dfs.Site

	// Stdout and Stderr get the containers' output; Stderr also gets what Run has to say.
	Stdout, Stderr io.Writer
}

// Check finds what is wrong with a job without contacting the cluster.
func (j *Job) Check() error {
	if j.Ranks < 1 || j.Ranks > MaxRanks {
		return fmt.Errorf("cannot run %d containers; give -n a number from 1 to %d", j.Ranks, MaxRanks)
	}
	if _, err := model.ParseLabels(j.Labels); err != nil {
		return fmt.Errorf("--labels: %w", err)
	}
	if _, err := shellCommand(j.Command); err != nil {
		return err
	}
	return checkFiles(j.Files)
}

// submission asks for a part of a core with a tag, since YARN's asks count whole ones.
func (j *Job) submission(app model.AppID) *pb.ApplicationSubmissionContextProto {
	p := unmanaged(app, j.Name, j.Queue)
	if j.Labels != "" {
		p.NodeLabelExpression = &j.Labels
	}
	if cpu := j.Size[res.CPU]; cpu%res.Core != 0 {
		p.ApplicationTags = []string{model.CPUTag + "=" + strconv.FormatFloat(float64(cpu)/res.Core, 'f', -1, 64)}
	}
	return p
}

// Run submits a job, is its AM, and returns when all its containers have ended and their output
// is written. The status is 0, or else that of the lowest rank that failed. Whenever Run returns an
// error, as it does when ctx ends, it has tried to kill the application.
func (m *Manager) Run(ctx context.Context, job Job) (status int, err error) {
	if err := job.Check(); err != nil {
		return 0, err
	}
	app, err := m.NewApplication(ctx)
	if err != nil {
		return 0, err
	}
	out := newConsole(job.Stdout, job.Stderr)
	files := staging{site: job.FileSystems, user: m.user}
	defer func() {
		if err := files.remove(ctx); err != nil {
			out.say("%v", err)
		}
	}()
	resources, err := files.put(ctx, app, job.Files)
	if err != nil {
		return 0, err
	}

	r := newRunner(m, app, job, resources, out)
	defer r.close() // after the kill, which must not wait for a reader of the output
	status, err = r.run(ctx)
	if err != nil && !errors.Is(err, errEnded) {
		m.abandon(ctx, app, err, out)
	}
	return status, err
}

func (m *Manager) abandon(ctx context.Context, app model.AppID, cause error, out *console) {
	why := "bobbin run gave up: " + cause.Error()
	if ctx.Err() != nil {
		why = "bobbin run was interrupted."
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	if err := m.Kill(ctx, app, why); err != nil {
		out.say("%v; it will end when its AM's silence is noticed, or with `yarn application -kill %v`", err, app)
	}
}

// shellStatus maps a container's exit to what a process can exit with.
func shellStatus(exit *model.Exit) int {
	if exit.Status < 0 || exit.Status > 255 {
		return StatusStopped
	}
	return int(exit.Status)
}

// describe completes "rank 3 ..." for a container that failed.
func describe(exit *model.Exit) string {
	if exit.Status >= 0 {
		return fmt.Sprintf("exited with status %d", exit.Status)
	}
	return fmt.Sprintf("(%v) ended with YARN's status %d: %s", exit.ID, exit.Status, exit.Diagnostics)
}

// verdict is the job's status, and what YARN is told.
func verdict(ranks []*rank) (int, pb.FinalApplicationStatusProto, string) {
	for _, r := range ranks {
		if r.exit.Status != 0 {
			return shellStatus(r.exit), pb.FinalApplicationStatusProto_APP_FAILED, fmt.Sprintf("Rank %d %s", r.number, describe(r.exit))
		}
	}
	return 0, pb.FinalApplicationStatusProto_APP_SUCCEEDED, ""
}
