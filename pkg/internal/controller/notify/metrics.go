package notify

import "github.com/prometheus/client_golang/prometheus"

const (
	resultDelivered = "delivered"
	resultFailed    = "failed"
)

type meter struct {
	attempts, dropped *prometheus.CounterVec
	pending           *prometheus.GaugeVec
}

func newMeter() meter {
	m := meter{
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "stackbridge_notification_attempts_total", Help: "This server's attempts to deliver a notification.",
		}, []string{"target", "result"}),
		dropped: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "stackbridge_notifications_dropped_total", Help: "Notifications that this server gave up on.",
		}, []string{"target"}),
		pending: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "stackbridge_notifications_pending", Help: "Notifications in the outbox, which all servers share.",
		}, []string{"target"}),
	}
	// Each series starts at zero, or Prometheus would miss its first increase.
	for _, target := range targetNames {
		m.attempts.WithLabelValues(target, resultDelivered)
		m.attempts.WithLabelValues(target, resultFailed)
		m.dropped.WithLabelValues(target)
	}
	return m
}

// Describe implements [prometheus.Collector].
func (m meter) Describe(out chan<- *prometheus.Desc) {
	m.attempts.Describe(out)
	m.dropped.Describe(out)
	m.pending.Describe(out)
}

// Collect implements [prometheus.Collector].
func (m meter) Collect(out chan<- prometheus.Metric) {
	m.attempts.Collect(out)
	m.dropped.Collect(out)
	m.pending.Collect(out)
}
