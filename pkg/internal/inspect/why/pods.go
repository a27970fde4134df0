package why

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

const (
	// recovered is how long a container must run for the kubelet to forget its crashes.
	recovered = 10 * time.Minute
	// leeway covers a run that is slower than the last to reach its crash.
	leeway = 90 * time.Second
)

var (
	pullErrors = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}
	// lacksVolume matches the scheduler's words for it.
	lacksVolume = regexp.MustCompile(`(?i)persistentvolumeclaim|persistent volumes to bind|VolumeBinding`)
)

func (t tracer) pods(pods []*corev1.Pod) finding {
	var candidates []finding
	for _, pod := range pods {
		// An evicted Pod lingers after it has been replaced.
		replaced := pod.Status.Phase == corev1.PodFailed && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
		if !isReady(pod) && !replaced {
			candidates = append(candidates, t.pod(pod))
		}
	}
	return best(candidates...)
}

func (t tracer) pod(pod *corev1.Pod) finding {
	var candidates []finding
	if scheduled := readiness.PodCondition(pod, corev1.PodScheduled); scheduled.Status != corev1.ConditionTrue {
		candidates = append(candidates, t.unscheduled(pod, scheduled))
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !c.Ready {
			candidates = append(candidates, container{t, pod, c}.trace())
		}
	}
	f := best(candidates...)
	if f.reason == "" {
		state := cmp.Or(phrase.Clause(pod.Status.Reason, pod.Status.Message), "is "+string(pod.Status.Phase)+", and not ready")
		if len(f.evidence) > 0 {
			state = f.evidence[0].Message
		}
		f = finding{next: fmt.Sprintf("run: kubectl -n %s describe pod %s", pod.Namespace, pod.Name)}.
			fromEvent(t.warning(pod, time.Time{}, anyEvent)).from("Pod/"+pod.Name, state)
	}
	return f
}

func (t tracer) unscheduled(pod *corev1.Pod, scheduled corev1.PodCondition) finding {
	var f finding
	for _, volume := range pod.Spec.Volumes {
		for _, claim := range all(t.facts, func(c *corev1.PersistentVolumeClaim) bool {
			return volume.PersistentVolumeClaim != nil && c.Namespace == pod.Namespace && c.Name == volume.PersistentVolumeClaim.ClaimName
		}) {
			// Without either sign, the claim may only be waiting for the Pod to get a node.
			if lacksVolume.MatchString(scheduled.Message) || t.warning(claim, time.Time{}, anyEvent) != nil {
				f = best(f, t.claim(claim))
			}
		}
	}
	switch {
	case f.reason != "":
	case lacksVolume.MatchString(scheduled.Message):
		f = finding{reason: v1alpha1.ReasonUnboundVolume, summary: "a Pod lacks a volume", next: "create its claim, or correct claimName"}
	case scheduled.Reason == corev1.PodReasonUnschedulable:
		f = finding{
			reason: v1alpha1.ReasonUnschedulable, summary: "no node can take a Pod",
			next: "lower its requests, correct its node selector, affinity or tolerations, or add nodes",
		}
	}
	return f.from("Pod/"+pod.Name, cmp.Or(scheduled.Message, "has no node yet"))
}

func isReady(pod *corev1.Pod) bool {
	return readiness.PodCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// container is one that is not ready.
type container struct {
	tracer tracer
	pod    *corev1.Pod
	corev1.ContainerStatus
}

func (c container) trace() finding {
	waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{})
	state := phrase.Clause("container "+c.Name, waiting.Reason, waiting.Message)
	var f finding
	switch end := c.crash(); {
	case slices.Contains(pullErrors, waiting.Reason):
		f = finding{
			reason: v1alpha1.ReasonImagePull, summary: fmt.Sprintf("image %s cannot be pulled", c.Image),
			next: "check that the image and its tag exist, and that the Pod has imagePullSecrets if they are private",
		}.fromEvent(c.warning(time.Time{}, "Failed to pull image"))
	case waiting.Reason == "CreateContainerConfigError":
		f = recognize(waiting.Message, absences)
	case end != nil:
		// The termination message is left out, because it can be the end of the log.
		f = c.crashed(end)
		state = fmt.Sprintf("container %s: %s, exit code %d; restarts: %d", c.Name, end.Reason, end.ExitCode, c.RestartCount)
	case c.State.Running != nil:
		f = c.probe(c.State.Running.StartedAt.Time, "Readiness", "Startup")
		state = "container " + c.Name + " runs, but is not ready"
	case c.State.Terminated != nil:
		return finding{}
	case readiness.PodCondition(c.pod, corev1.PodReadyToStartContainers).Status != corev1.ConditionTrue:
		if e := c.tracer.warning(c.pod, time.Time{}, because("FailedMount")); e != nil {
			f = recognize(e.Message, absences).fromEvent(e)
		}
	}
	return f.from("Pod/"+c.pod.Name, state)
}

// crash returns how the container last ended, if that is why it is not ready.
func (c container) crash() *corev1.ContainerStateTerminated {
	last := c.LastTerminationState.Terminated
	switch now := c.State; {
	case now.Terminated != nil && now.Terminated.ExitCode != 0:
		return now.Terminated
	case now.Waiting != nil && now.Waiting.Reason == "CrashLoopBackOff":
		return last
	case now.Running != nil && c.RestartCount > 1 && last != nil:
		// It is between two crashes, unless it has clearly outlasted the run before.
		usual := last.FinishedAt.Sub(last.StartedAt.Time)
		if c.tracer.now.Sub(now.Running.StartedAt.Time) < min(recovered, 2*usual+leeway) {
			return last
		}
	}
	return nil
}

func (c container) crashed(end *corev1.ContainerStateTerminated) finding {
	if end.Reason == "OOMKilled" {
		return finding{
			reason: v1alpha1.ReasonOutOfMemory, summary: fmt.Sprintf("container %s runs out of memory", c.Name) + c.memoryLimit(),
			next: "raise its memory limit, or make it use less",
		}
	}
	// The kubelet's signals give one of these, or a clean exit.
	if slices.Contains([]int32{0, 137, 143}, end.ExitCode) {
		if f := c.probe(end.StartedAt.Time, "Liveness", "Startup"); f.reason != "" {
			return f
		}
	}
	logs := fmt.Sprintf("run: kubectl -n %s logs %s -c %s", c.pod.Namespace, c.pod.Name, c.Name)
	if c.State.Terminated == nil {
		logs += " --previous"
	}
	return finding{
		reason: v1alpha1.ReasonCrashLoop, summary: fmt.Sprintf("container %s exits with code %d", c.Name, end.ExitCode), next: logs,
	}
}

func (c container) memoryLimit() string {
	for _, spec := range slices.Concat(c.pod.Spec.InitContainers, c.pod.Spec.Containers) {
		if limit := spec.Resources.Limits.Memory(); spec.Name == c.Name && !limit.IsZero() {
			return ", with a limit of " + limit.String()
		}
	}
	return ""
}

// probe looks for a failure of one of the given kinds of probe.
func (c container) probe(since time.Time, kinds ...string) finding {
	for _, kind := range kinds {
		if e := c.warning(since, kind+" probe "); e != nil {
			return finding{
				reason: v1alpha1.ReasonFailingProbe, summary: fmt.Sprintf("container %s fails its %s probe", c.Name, strings.ToLower(kind)),
				next: fmt.Sprintf("check the probe's port, path and delay, and run: kubectl -n %s logs %s -c %s",
					c.pod.Namespace, c.pod.Name, c.Name),
			}.fromEvent(e)
		}
	}
	return finding{}
}

// warning returns the container's last event that has the given words, or nil.
func (c container) warning(since time.Time, words string) *corev1.Event {
	return c.tracer.warning(c.pod, since, func(e *corev1.Event) bool {
		return strings.HasSuffix(e.InvolvedObject.FieldPath, "{"+c.Name+"}") && strings.Contains(e.Message, words)
	})
}
