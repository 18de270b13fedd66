package trace

import (
	"strings"
	"time"

	"bobbin/internal/res"
	"bobbin/internal/sim"
)

// lastEpochMillis is in the year 2200. Rumen writes -1 for a time or size that it does not know.
const lastEpochMillis = 7_258_118_400_000

// rumenJob makes a task of every attempt that ran, as failed ones took room too.
func (t *Trace) rumenJob(o *fields) {
	properties := &fields{err: o.err}
	if o.has("jobproperties") {
		properties = o.object(o.values["jobproperties"], "jobProperties: ")
	}
	maps := t.rumenStage(o, "maptasks", askKind{rumenSize(properties, "mapreduce.map.memory.mb", "mapreduce.map.cpu.vcores", 1024), mapPriority})
	reduces := t.rumenStage(o, "reducetasks", askKind{rumenSize(properties, "mapreduce.reduce.memory.mb", "mapreduce.reduce.cpu.vcores", 1024), reducePriority})
	if !o.has("maptasks") && !o.has("reducetasks") {
		o.fail("mapTasks is missing")
	}
	submitted := o.number("submittime", 0, lastEpochMillis)
	if submitted >= 1e9 && submitted <= lastEpochMillis/1000 {
		o.fail("submitTime is %d, which looks like seconds since 1970; write all times in milliseconds", submitted)
	}
	t.addJob(o, sim.Job{
		Name: o.text("jobid"), User: o.text("user"), Queue: o.text("queue"),
		Submit: time.Duration(submitted) * time.Millisecond,
		Master: rumenSize(properties, "yarn.app.mapreduce.am.resource.mb", "yarn.app.mapreduce.am.resource.cpu-vcores", 1536),
		Stages: stages(maps, reduces),
	})
	if o.ok() {
		t.histories = append(t.histories, len(t.Jobs)-1)
	}
}

func rumenSize(properties *fields, memoryKey, coresKey string, memoryMiB int64) sim.Size {
	if given := properties.numberOr(memoryKey, -1, -1, mostMemoryMiB); given > 0 {
		memoryMiB = given
	}
	return sim.Size{MemoryMiB: memoryMiB, MilliCPU: max(properties.numberOr(coresKey, 1, -1, mostCores), 1) * res.Core}
}

func (t *Trace) rumenStage(job *fields, name string, kind askKind) (stage stageBuilder) {
	job.each(name, func(task *fields) {
		task.each("attempts", func(attempt *fields) {
			start, end := attempt.number("starttime", -1, lastEpochMillis), attempt.number("finishtime", -1, lastEpochMillis)
			duration := time.Duration(end-start) * time.Millisecond
			switch {
			case start <= 0 || end <= 0:
				t.note("Attempts that never started, or never ended, are left out.")
			case duration < 0 || duration > sim.MaxTime:
				attempt.fail("finishTime is before startTime, or years after it")
			case t.admit(attempt, 1):
				host := t.host(attempt.text("hostname"))
				if strings.HasPrefix(name, "reduce") { // a reduce has no data to be near
					host = ""
				}
				stage.add(kind, 1, duration, host)
			}
		})
	})
	return stage
}
