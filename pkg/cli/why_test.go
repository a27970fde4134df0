package cli

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func imagePull() v1alpha1.Diagnosis {
	return v1alpha1.Diagnosis{
		Reason: v1alpha1.ReasonImagePull, Components: []string{"api"}, Summary: "image app:2 cannot be pulled", Next: "check the tag",
		Evidence: []v1alpha1.Evidence{{Object: "HelmRelease/api", Message: "upgrading"}, {Object: "Pod/api-1", Message: "backs off"}},
		Revision: 2, ObservedAt: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Stored: true,
	}
}

func TestWhyAfterARollback(t *testing.T) {
	finding := imagePull()
	finding.Unread = []string{"Events: the request failed"}
	script{"GET preprod/why": {v1alpha1.Explanation{
		Name: "preprod", Revision: 2, Phase: "TimedOut", ActiveRevision: 3, Health: "Healthy", Findings: []v1alpha1.Diagnosis{finding},
	}}}.shell(t).run(0, "why preprod").prints(
		"preprod: revision 2 is TimedOut; the cluster is held to 3; what runs is Healthy",
		"",
		"api: image app:2 cannot be pulled (ImagePull)",
		"  HelmRelease/api: upgrading",
		"  Pod/api-1: backs off",
		"  not read: Events: the request failed",
		"  next: check the tag",
		"  seen: 2026-01-01T12:00:00Z, at the verdict on revision 2",
	)
}

func TestWhyCallsNothingWrongOnlyIfItCouldLook(t *testing.T) {
	routes := script{}
	sh := routes.shell(t)
	why := func(e v1alpha1.Explanation) result {
		routes["GET preprod/why"] = []any{e}
		return sh.run(0, "why preprod")
	}
	why(v1alpha1.Explanation{Phase: "Ready", Health: "Healthy"}).mentions("Nothing is wrong")
	why(v1alpha1.Explanation{Phase: "Ready", Health: "Unknown", Warning: "cannot be seen"}).mentions("cannot be seen").hides("Nothing")
	why(v1alpha1.Explanation{Phase: "Failed", Message: "no such parameter"}).mentions("no such parameter").hides("Nothing")
}

func TestWhyRefusesWhatDoesNotExist(t *testing.T) {
	sh := connected(t)
	sh.run(2, "why preprod --revision 0").complains("a number from 1")
	sh.run(2, "why nowhere").complains("nowhere")
}

func TestWaitPrintsTheCause(t *testing.T) {
	s := status("TimedOut", component("api", "TimedOut", "upgrading"))
	s.Findings = []v1alpha1.Diagnosis{imagePull()}
	script{"GET preprod/status": {s}}.shell(t).run(3, "wait preprod").
		complains("Cause: api: image app:2 cannot be pulled (ImagePull)\n  Pod/api-1: backs off\n  next: check the tag\n")
}

func TestAnEarlierRevisionsFindingHidesNoRenderError(t *testing.T) {
	text := explain(v1alpha1.Explanation{
		Name: "dev", Revision: 5, ActiveRevision: 4, Phase: v1alpha1.PhaseFailed, Message: "unknown parameter",
		Findings: []v1alpha1.Diagnosis{{Reason: v1alpha1.ReasonImagePull, Revision: 4}},
	}, client.WhyOptions{})
	result{t: t, stdout: text}.mentions("\nunknown parameter\n", "seen: now, in revision 4")
}
