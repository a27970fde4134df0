package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

const (
	// recovered is how long a container must run for the kubelet to forget its crashes.
	recovered = 10 * time.Minute
	// leeway covers a run that is slower than the last to reach its crash.
	leeway = 90 * time.Second
	// killThreshold is the default of a probe's failureThreshold.
	killThreshold = 3
)

// container is one of a Pod's, with its status.
type container struct {
	tracer tracer
	pod    *corev1.Pod
	spec   corev1.Container
	// init is set if it has to end before the next one starts, which a sidecar need not.
	init bool
	corev1.ContainerStatus
}

func (t tracer) containers(pod *corev1.Pod) (found []container) {
	specs := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		c := container{tracer: t, pod: pod, ContainerStatus: status}
		if at := slices.IndexFunc(specs, func(spec corev1.Container) bool { return spec.Name == status.Name }); at >= 0 {
			c.spec = specs[at]
		}
		c.init = i < len(pod.Status.InitContainerStatuses) && ptr.Deref(c.spec.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
		found = append(found, c)
	}
	return found
}

func (c container) trace() finding {
	waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{})
	state := phrase.Clause(c.title(), waiting.Reason, waiting.Message)
	var f finding
	switch end := c.crash(); {
	case end != nil:
		// The termination message is left out, because it can be the end of the log.
		f = c.crashed(end)
		state = fmt.Sprintf("%s: %s, exit code %d; restarts: %d", c.title(), end.Reason, end.ExitCode, c.RestartCount)
	case c.State.Running != nil:
		f = c.running()
		state = c.title() + " runs"
		if !c.Ready && !c.init {
			state += ", but is not ready"
		}
		f.container = c.ref()
	case c.State.Terminated != nil, c.Ready:
		return finding{}
	default:
		f = c.waiting(*waiting)
	}
	if c.Ready && f.reason == "" && c.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return finding{}
	}
	f = f.fill("$container", c.title(), "$fails", "fails", "$image", cmp.Or(c.spec.Image, c.Image))
	return f.from("Pod/"+c.pod.Name, state)
}

func (c container) title() string {
	if c.init {
		return "init container " + c.Name
	}
	return "container " + c.Name
}

func (c container) ref() *v1alpha1.ContainerRef {
	return &v1alpha1.ContainerRef{Namespace: c.pod.Namespace, Pod: c.pod.Name, Name: c.Name}
}

// pullErrors are the reasons for which a container waits for its image.
var pullErrors = []string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed", "ImageInspectError"}

func (c container) waiting(waiting corev1.ContainerStateWaiting) finding {
	if slices.Contains(pullErrors, waiting.Reason) {
		return c.unpulled(waiting)
	}
	if f := recognize(phrase.Clause(waiting.Reason, waiting.Message), startRules); f.reason != "" {
		return f
	}
	// The kubelet mounts the volumes, and then sets up the Pod's sandbox.
	if readiness.PodCondition(c.pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue {
		return finding{}
	}
	for _, reason := range []string{"FailedCreatePodSandBox", "FailedAttachVolume", "FailedMount", "NetworkNotReady"} {
		// Of several mounts, the last event often says only that time is up.
		e := c.tracer.event(c.pod, time.Time{}, func(e *corev1.Event) bool {
			return e.Reason == reason && recognize(e.Message, setupRules).reason != ""
		})
		if e != nil {
			return recognize(e.Message, setupRules).fromEvent(e)
		}
	}
	return finding{}
}

func (c container) unpulled(waiting corev1.ContainerStateWaiting) finding {
	message := waiting.Message
	e := c.warning(time.Time{}, "Failed to pull image")
	if e != nil {
		message = e.Message
	}
	f := best(recognize(message, imageErrors), finding{
		reason: v1alpha1.ReasonImagePull, summary: "image $image cannot be pulled",
		next: "check that the image and its tag exist, and that the Pod has imagePullSecrets if they are private",
	}).fromEvent(e)
	if lacking := c.tracer.event(c.pod, time.Time{}, because("FailedToRetrieveImagePullSecret")); lacking != nil {
		return best(recognize(lacking.Message, imageErrors).fromEvent(e).fromEvent(lacking), f)
	}
	return f
}

func (c container) running() finding {
	began := c.State.Running.StartedAt.Time
	switch delay := cmp.Or(c.spec.StartupProbe, c.spec.ReadinessProbe, &corev1.Probe{}).InitialDelaySeconds; {
	case c.init && c.tracer.now.Sub(began) >= moment:
		return finding{
			reason: v1alpha1.ReasonInitContainer, certainty: mayPass,
			summary: "$container has not finished, so the others cannot start", next: "see what it waits for, with: $logs",
		}
	case c.init:
		return finding{}
	case c.outlives():
		return finding{
			reason: v1alpha1.ReasonSidecar, certainty: ifLate,
			summary: "$container goes on after the others have ended, so its Job cannot end",
			next:    "make it a sidecar that Kubernetes stops: move it to initContainers, with restartPolicy: Always",
		}
	case c.Ready:
		return finding{}
	case c.tracer.now.Sub(began) < time.Duration(delay)*time.Second:
		return finding{
			reason: v1alpha1.ReasonFailingProbe, certainty: ifLate, summary: fmt.Sprintf("$container is first probed after %d s", delay),
			next: "lower the probe's initialDelaySeconds, or raise the timeout",
		}
	}
	// A startup probe is meant to fail for a while.
	f := best(c.probe(began, "Readiness").only(mayPass), c.probe(began, "Startup").only(ifLate))
	if c.tracer.now.Sub(began) < usualStart && !c.tracer.faulty {
		return f.fill("$fails", "is still starting, or fails")
	}
	return f
}

// outlives reports whether c is no sidecar to Kubernetes, and runs beside one that has done its work.
func (c container) outlives() bool {
	return c.spec.RestartPolicy == nil && c.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways &&
		slices.ContainsFunc(c.pod.Status.ContainerStatuses, func(other corev1.ContainerStatus) bool {
			return other.State.Terminated != nil && other.State.Terminated.ExitCode == 0
		})
}

// crash returns how the container last ended, if that is why it is not ready.
func (c container) crash() *corev1.ContainerStateTerminated {
	last := c.LastTerminationState.Terminated
	stays := !c.init && c.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	switch now := c.State; {
	case now.Terminated != nil && (now.Terminated.ExitCode != 0 || stays):
		return now.Terminated
	case now.Waiting != nil && now.Waiting.Reason == "CrashLoopBackOff":
		return last
	case now.Running != nil && !c.Ready && last != nil && (c.RestartCount > 1 || c.killed(last).reason != ""):
		// It is between two crashes, unless it has clearly outlasted the run before.
		usual := last.FinishedAt.Sub(last.StartedAt.Time)
		if c.tracer.now.Sub(now.Running.StartedAt.Time) < min(recovered, 2*usual+leeway) {
			return last
		}
	}
	return nil
}

func (c container) crashed(end *corev1.ContainerStateTerminated) finding {
	// These two have the runtime's message. The container has written nothing.
	if end.Reason == "StartError" || end.Reason == "ContainerCannotRun" {
		return recognize(phrase.Clause(end.Reason, end.Message), startRules).from("Container/"+c.Name, end.Message)
	}
	f := finding{
		reason: v1alpha1.ReasonCrashLoop, summary: fmt.Sprintf("$container exits with code %d", end.ExitCode) + exitCodes[end.ExitCode],
		next: "read its log, with: $logs",
	}
	previous := c.State.Terminated == nil
	if previous {
		f.next += " --previous"
	}
	switch killed := c.killed(end); {
	case end.Reason == "OOMKilled":
		f = finding{
			reason: v1alpha1.ReasonOutOfMemory, summary: "$container runs out of memory",
			next: "raise its memory limit, or make it use less",
		}
		if limit := c.spec.Resources.Limits.Memory(); !limit.IsZero() {
			f.summary += ", with a limit of " + limit.String()
		}
	case killed.reason != "":
		f = killed
	case end.ExitCode == 0:
		f = finding{
			reason: v1alpha1.ReasonEarlyExit, summary: "$container ends with exit code 0 instead of staying up",
			next: "have its command stay in the foreground; run a task that is meant to end as a Job",
		}
	}
	f.container = c.ref()
	f.container.Previous = previous
	return f
}

// killed says why the kubelet has ended a run, if it has.
func (c container) killed(end *corev1.ContainerStateTerminated) finding {
	if e := c.warning(end.StartedAt.Time, "PostStartHook"); e != nil {
		return recognize(e.Message, startErrors).fromEvent(e)
	}
	// Its signals give one of these, or a clean exit.
	if !slices.Contains([]int32{0, 137, 143}, end.ExitCode) {
		return finding{}
	}
	f := best(c.probe(end.StartedAt.Time, "Liveness"), c.probe(end.StartedAt.Time, "Startup"))
	// The kubelet reports few of a Pod's events after the first 25. So those of earlier runs count too, if they were enough for a kill.
	for _, kind := range []string{"Liveness", "Startup"} {
		if e := c.warning(time.Time{}, kind+" probe "); e != nil && e.Count >= killThreshold && (kind == "Liveness" || end.ExitCode != 0) {
			f = best(f, c.probe(time.Time{}, kind))
		}
	}
	if f.reason != "" {
		f.summary += ", and is killed for it"
		f.next = "if it only starts slowly, give it more time with a startupProbe or a higher failureThreshold; otherwise " + f.next
	}
	return f
}

// probe looks for a failure of one kind of probe.
func (c container) probe(since time.Time, kind string) finding {
	e := c.warning(since, kind+" probe ")
	if e == nil {
		return finding{}
	}
	return recognize(e.Message, probeErrors).fill("$probe", strings.ToLower(kind)+" probe").fromEvent(e)
}

// warning returns the container's last event that has the given words, or nil.
func (c container) warning(since time.Time, words string) *corev1.Event {
	return c.tracer.event(c.pod, since, func(e *corev1.Event) bool {
		return strings.HasSuffix(e.InvolvedObject.FieldPath, "{"+c.Name+"}") && strings.Contains(e.Message, words)
	})
}
