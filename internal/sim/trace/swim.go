package trace

import (
	"fmt"
	"time"

	"bobbin/internal/res"
	"bobbin/internal/sim"
)

var swimColumns = []string{"the name", "the submission time", "the gap", "the input size", "the shuffle size", "the output size"}

// SWIM gives bytes alone. This is the model that makes tasks of them.
const (
	bytesPerMap    = 128 << 20
	bytesPerReduce = 1 << 30
	mostReduces    = 999
	bytesPerSecond = 8 << 20 // read or written by one task
	taskOverhead   = 5 * time.Second
	swimUsers      = 20
	mostBytes      = 1 << 53
)

var (
	swimMaster = sim.Size{MemoryMiB: 2048, MilliCPU: res.Core}
	swimMap    = sim.Size{MemoryMiB: 2048, MilliCPU: res.Core}
	swimReduce = sim.Size{MemoryMiB: 4096, MilliCPU: res.Core}
)

// looksLikeSWIM is lenient, so that a first job with a bad value is reported and not skipped as a title.
func looksLikeSWIM(cells []string) bool {
	numbers := 0
	for _, cell := range cells {
		if plainNumber.MatchString(cell) {
			numbers++
		}
	}
	return numbers >= 3 && len(cells) >= len(swimColumns)-2 && len(cells) <= len(swimColumns)+1
}

func (t *Trace) swimJob(row *fields) {
	name, submit := row.text(swimColumns[0]), row.time(swimColumns[1], time.Second)
	row.time(swimColumns[2], time.Second)
	input, shuffle, output := row.number(swimColumns[3], 0, mostBytes), row.number(swimColumns[4], 0, mostBytes), row.number(swimColumns[5], 0, mostBytes)

	maps, mapBytes := max((input+bytesPerMap-1)/bytesPerMap, 1), input+shuffle
	reduces := min((shuffle+output+bytesPerReduce-1)/bytesPerReduce, mostReduces)
	if shuffle == 0 { // the maps write the output, and there are enough of them for that
		maps, mapBytes, reduces = max(maps, reduces), input+output, 0
	}
	if !t.admit(row, maps+reduces) {
		return
	}
	var mapStage, reduceStage stageBuilder
	mapStage.add(askKind{swimMap, mapPriority}, maps, swimDuration(mapBytes, maps), "")
	if reduces > 0 {
		reduceStage.add(askKind{swimReduce, reducePriority}, reduces, swimDuration(shuffle+output, reduces), "")
	}
	t.addJob(row, sim.Job{
		Name: name, User: fmt.Sprint("user", 1+len(t.Jobs)%swimUsers), Submit: submit,
		Master: swimMaster, Stages: stages(mapStage, reduceStage),
	})
	t.note("SWIM gives only bytes. A map takes 128 MiB of input and 2 GiB of memory, a reduce 1 GiB of data and 4 GiB; each takes 5 s, and 1 s for every 8 MiB.")
}

func swimDuration(bytes, tasks int64) time.Duration {
	millis := min(bytes/tasks*1000/bytesPerSecond, (sim.MaxTime - taskOverhead).Milliseconds())
	return taskOverhead + time.Duration(millis)*time.Millisecond
}
