// Package metrics is the ResourceManager's Prometheus endpoint. It owns a registry and the counts
// of calls and turns; figures of the cluster are read from the view at each scrape. All methods
// may be called concurrently.
package metrics

import (
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bobbin/internal/view"
)

const (
	maxMethods  = 128 // further names are counted as otherMethod
	otherMethod = "other"
	maxScrapes  = 4 // at once; further ones get a 503
)

// latencyBuckets run from 25 µs to 6.5 s.
var latencyBuckets = prometheus.ExponentialBuckets(25e-6, 4, 10)

// Metrics is one ResourceManager's measurements.
type Metrics struct {
	registry      *prometheus.Registry
	callSeconds   *prometheus.HistogramVec
	callErrors    *prometheus.CounterVec
	refused       *prometheus.CounterVec
	turnSeconds   prometheus.Histogram
	turnCommands  prometheus.Counter
	reloadsFailed prometheus.Counter
	reloadFailing prometheus.Gauge

	// methods spares each call the vectors' lock and label hashing. It is replaced, under adding, never changed.
	methods atomic.Pointer[map[string]methodSeries]
	adding  sync.Mutex
	other   methodSeries
}

type methodSeries struct {
	seconds prometheus.Observer
	errors  prometheus.Counter
}

// New returns metrics whose figures of the cluster come from view.
func New(view func() *view.View) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), viewCollector(view))
	add := promauto.With(registry)
	m := &Metrics{
		registry: registry,
		callSeconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "bobbin_rpc_duration_seconds", Help: "Time to answer an RPC.", Buckets: latencyBuckets}, []string{"method"}),
		callErrors: add.NewCounterVec(prometheus.CounterOpts{
			Name: "bobbin_rpc_errors_total", Help: "RPCs answered with an exception."}, []string{"method"}),
		refused: add.NewCounterVec(prometheus.CounterOpts{
			Name: "bobbin_rpc_refused_connections_total", Help: "Connections to an RPC port that were refused."}, []string{"reason"}),
		turnSeconds: add.NewHistogram(prometheus.HistogramOpts{
			Name: "bobbin_scheduler_turn_duration_seconds", Help: "Time for one turn of the scheduler's loop.", Buckets: latencyBuckets}),
		turnCommands: add.NewCounter(prometheus.CounterOpts{
			Name: "bobbin_scheduler_commands_total", Help: "Commands that the scheduler's loop has applied."}),
		reloadsFailed: add.NewCounter(prometheus.CounterOpts{
			Name: "bobbin_config_reloads_failed_total", Help: "Reloads of the configuration that were refused."}),
		reloadFailing: add.NewGauge(prometheus.GaugeOpts{
			Name: "bobbin_config_last_reload_failed", Help: "1 if the latest reload was refused, so that the files are not what is in force."}),
	}
	m.methods.Store(&map[string]methodSeries{})
	m.other = m.seriesOf(otherMethod)
	return m
}

// Handler serves the metrics in Prometheus's formats.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}

// ObserveCall counts one RPC. It allocates only the first time that it sees a method.
func (m *Metrics) ObserveCall(method string, took time.Duration, err error) {
	series, known := (*m.methods.Load())[method]
	if !known {
		series = m.addMethod(method)
	}
	series.seconds.Observe(took.Seconds())
	if err != nil {
		series.errors.Inc()
	}
}

func (m *Metrics) addMethod(method string) methodSeries {
	m.adding.Lock()
	defer m.adding.Unlock()
	if len(*m.methods.Load()) >= maxMethods || !utf8.ValidString(method) {
		return m.other
	}
	methods := maps.Clone(*m.methods.Load())
	methods[method] = m.seriesOf(method)
	m.methods.Store(&methods)
	return methods[method]
}

func (m *Metrics) seriesOf(method string) methodSeries {
	return methodSeries{m.callSeconds.WithLabelValues(method), m.callErrors.WithLabelValues(method)}
}

// RefusedConnection counts a refused connection. Reasons must be few, and not a peer's own text.
func (m *Metrics) RefusedConnection(reason string) { m.refused.WithLabelValues(reason).Inc() }

// ObserveReload counts one reload of the configuration.
func (m *Metrics) ObserveReload(err error) {
	if err == nil {
		m.reloadFailing.Set(0)
		return
	}
	m.reloadsFailed.Inc()
	m.reloadFailing.Set(1)
}

// ObserveTurn counts one turn of the scheduler's loop.
func (m *Metrics) ObserveTurn(took time.Duration, commands int) {
	m.turnSeconds.Observe(took.Seconds())
	m.turnCommands.Add(float64(commands))
}
