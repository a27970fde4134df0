package why

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (t tracer) claim(claim *corev1.PersistentVolumeClaim) finding {
	if claim.Status.Phase == corev1.ClaimBound {
		return finding{}
	}
	waiting := t.event(claim, time.Time{}, because("WaitForFirstConsumer"))
	e := cmp.Or(t.event(claim, time.Time{}, isWarning),
		t.event(claim, time.Time{}, func(e *corev1.Event) bool { return !because("WaitForFirstConsumer")(e) }))
	f := finding{
		reason: v1alpha1.ReasonUnboundVolume, summary: "volume claim $claim has no volume",
		next: "check that its storage class exists, and can provide such a volume",
	}
	unused := len(all(t.facts, func(pod *corev1.Pod) bool { return mounts(pod, claim) })) == 0
	switch {
	case unused && (waiting != nil || e == nil):
		e = waiting
		f = finding{
			reason: v1alpha1.ReasonUnusedVolume, summary: "no Pod uses volume claim $claim, so it gets no volume",
			next: "mount it in a Pod or leave it out; or stop Flux's wait, " +
				"with disableWait in the release or wait: false in the kustomization",
		}
	case e != nil:
		f = best(recognize(e.Message, claimErrors), f)
	}
	if e == nil || !isWarning(e) && e.Reason != "FailedBinding" {
		f.certainty = mayPass
	}
	return f.fill("$claim", claim.Name).fromEvent(e).from("PersistentVolumeClaim/"+claim.Name, "is "+string(claim.Status.Phase))
}

func mounts(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) bool {
	return pod.Namespace == claim.Namespace && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name ||
			v.Ephemeral != nil && pod.Name+"-"+v.Name == claim.Name
	})
}
