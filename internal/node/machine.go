package node

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// ticksPerSecond is the unit of /proc/stat on every processor that Linux and Go share.
const ticksPerSecond = 100

// Machine is what the whole machine was using when last measured. It is zero without Linux's /proc.
type Machine struct {
	ResidentBytes, SwappedBytes int64
	BusyCores                   float64
	Load                        float64 // the one-minute load average, for each core
	Pressure                    float64 // percent of the last ten seconds in which a task waited for CPU, or for memory
}

// machineMeter remembers the last reading, from which the next one's CPU time is counted.
type machineMeter struct {
	at        time.Time
	busyTicks int64
}

func (m *machineMeter) read() Machine {
	proc := func(name string) string {
		text, _ := os.ReadFile("/proc/" + name) // what is not there reads as zero
		return string(text)
	}
	stat := proc("stat")
	machine := m.parse(time.Now(), proc("meminfo"), stat)
	machine.Load = loadPerCore(proc("loadavg"), stat)
	machine.Pressure = max(pressure(proc("pressure/cpu")), pressure(proc("pressure/memory")))
	return machine
}

// loadPerCore counts the machine's cores, not those that this process may use, since the load is the machine's too.
func loadPerCore(loadavg, stat string) float64 {
	return firstNumber(loadavg) / float64(max(strings.Count(stat, "\ncpu"), 1))
}

func pressure(file string) float64 {
	_, rest, _ := strings.Cut(file, "some avg10=")
	return firstNumber(rest)
}

func firstNumber(text string) float64 {
	word, _, _ := strings.Cut(text, " ")
	number, _ := strconv.ParseFloat(word, 64)
	return number
}

func (m *machineMeter) parse(now time.Time, meminfo, stat string) Machine {
	const user, nice, system, interrupts, softInterrupts = 1, 2, 3, 6, 7
	bytes := func(name string) int64 { return sumColumns(meminfo, name, 1) << 10 }
	machine := Machine{ResidentBytes: bytes("MemTotal:") - bytes("MemAvailable:"), SwappedBytes: bytes("SwapTotal:") - bytes("SwapFree:")}
	ticks := sumColumns(stat, "cpu ", user, nice, system, interrupts, softInterrupts)
	if !m.at.IsZero() && now.After(m.at) && ticks > m.busyTicks {
		machine.BusyCores = float64(ticks-m.busyTicks) / ticksPerSecond / now.Sub(m.at).Seconds()
	}
	m.at, m.busyTicks = now, ticks
	return machine
}

// sumColumns adds up numbers on the first line that begins with label.
func sumColumns(text, label string, columns ...int) (sum int64) {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, label) {
			continue
		}
		fields := strings.Fields(line)
		for _, column := range columns {
			if column < len(fields) {
				n, _ := strconv.ParseInt(fields[column], 10, 64)
				sum += n
			}
		}
		break
	}
	return sum
}
