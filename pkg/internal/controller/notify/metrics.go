package notify

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	resultDelivered = "delivered"
	resultFailed    = "failed"
)

type meter struct {
	prometheus.Collector
	attempts, dropped *prometheus.CounterVec
	pending           *prometheus.GaugeVec
}

func newMeter() meter {
	registry := prometheus.NewRegistry()
	registered := promauto.With(registry)
	m := meter{
		Collector: registry,
		attempts: registered.NewCounterVec(prometheus.CounterOpts{
			Name: "stackbridge_notification_attempts_total", Help: "This server's attempts to deliver a notification.",
		}, []string{"target", "result"}),
		dropped: registered.NewCounterVec(prometheus.CounterOpts{
			Name: "stackbridge_notifications_dropped_total", Help: "Notifications that this server gave up on.",
		}, []string{"target"}),
		pending: registered.NewGaugeVec(prometheus.GaugeOpts{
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
