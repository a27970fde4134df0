package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// fluxEvent is what Flux's controllers post to notification-controller.
type fluxEvent struct {
	InvolvedObject      corev1.ObjectReference `json:"involvedObject"`
	Severity            string                 `json:"severity"`
	Timestamp           time.Time              `json:"timestamp"`
	Reason              string                 `json:"reason"`
	Message             string                 `json:"message"`
	Metadata            map[string]string      `json:"metadata"`
	ReportingController string                 `json:"reportingController"`
}

var fluxTerms = map[v1alpha1.NotificationType]struct{ reason, severity string }{
	v1alpha1.NotificationReady:     {"RevisionReady", "info"},
	v1alpha1.NotificationFailed:    {"RevisionFailed", "error"},
	v1alpha1.NotificationTimedOut:  {"RevisionTimedOut", "error"},
	v1alpha1.NotificationRecovered: {"RevisionRecovered", "info"},
	v1alpha1.NotificationDegraded:  {"Degraded", "error"},
	v1alpha1.NotificationHealthy:   {"Healthy", "info"},
	v1alpha1.NotificationExpiring:  {"Expiring", "info"},
	v1alpha1.NotificationExpired:   {"Expired", "info"},

	v1alpha1.NotificationAwaitingApproval: {"RevisionAwaitingApproval", "info"},
	v1alpha1.NotificationAwaitingWindow:   {"RevisionAwaitingWindow", "info"},
	v1alpha1.NotificationApproved:         {"RevisionApproved", "info"},
	v1alpha1.NotificationRejected:         {"RevisionRejected", "error"},
	v1alpha1.NotificationHotfix:           {"RevisionHotfix", "info"},
}

// Flux is a target that is notification-controller's address for events. Alerts in namespace can match them.
func Flux(address, namespace string) (Target, error) {
	return Target{targetFlux, func(ctx context.Context, n v1alpha1.Notification) error {
		body, _ := json.Marshal(eventOf(n, namespace)) // It has only text, and a time that came from JSON.
		err := post(ctx, address, http.Header{}, body)
		// This is its answer to an event that it has had already.
		if errors.Is(err, statusError(http.StatusTooManyRequests)) {
			return nil
		}
		return err
	}}, checkAddress(address)
}

func eventOf(n v1alpha1.Notification, namespace string) fluxEvent {
	// Keys with neither this prefix nor the object's group are dropped.
	const shown = "event.toolkit.fluxcd.io/"
	return fluxEvent{
		// An Alert can name only Flux's own kinds, and no wildcard for a namespace. The object need not exist.
		InvolvedObject: corev1.ObjectReference{
			APIVersion: kustomizev1.GroupVersion.String(), Kind: kustomizev1.KustomizationKind,
			Namespace: namespace, Name: n.Tenant + "." + n.Environment,
		},
		Severity: fluxTerms[n.Type].severity, Reason: fluxTerms[n.Type].reason,
		Timestamp: n.Timestamp, Message: strings.TrimSpace(n.Summary + "\n" + n.Message),
		Metadata: map[string]string{
			shown + "id": n.ID, shown + "tenant": n.Tenant, shown + "environment": n.Environment,
			shown + "stack": n.Stack, shown + "cluster": n.Cluster, shown + "requestedBy": n.RequestedBy,
			// The key "revision" would be read as a commit.
			shown + "revisionNumber": strconv.Itoa(n.Revision),
			// Flux finds duplicates by message and token. Without a token, it would drop a second outage.
			kustomizev1.GroupVersion.Group + "/token": n.ID,
		},
		ReportingController: "stackbridge",
	}
}
