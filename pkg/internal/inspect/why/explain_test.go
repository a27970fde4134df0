package why

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/check"
)

const (
	toPod     = " > Deployment/api > Pod/api-2-a"
	toSet     = " > Deployment/api > ReplicaSet/api-2"
	noAccount = `pods "api-2-" is forbidden: error looking up service account shop/app: serviceaccount "app" not found`
	noQuota   = `pods "api-2-" is forbidden: exceeded quota: stackbridge, requested: pods=1, used: pods=2, limited: pods=2`
)

type story struct {
	name    string
	arrange func(*fixture)
	want    string
}

func tell(t *testing.T, stories []story) {
	for _, c := range stories {
		t.Run(c.name, func(t *testing.T) {
			s := newFixture()
			c.arrange(s)
			findings := s.explain()
			if got := outline(findings); got != c.want {
				t.Errorf("got %q, want %q\n%+v", got, c.want, findings)
			}
			if strings.Contains(fmt.Sprint(findings), "the end of the log") {
				t.Errorf("a termination message is shown: %+v", findings)
			}
		})
	}
}

func TestPods(t *testing.T) {
	tell(t, []story{
		{"image", func(s *fixture) {
			wait(s.pod, "ImagePullBackOff", "")
			s.warn(s.pod, "Failed", `Failed to pull image "app:2": not found`)
		}, "ImagePull" + toPod + " > Event Failed"},
		{"init container", func(s *fixture) {
			crash(s.pod, "Error", 2)
			s.pod.Status.InitContainerStatuses = slices.Clone(s.pod.Status.ContainerStatuses)
			wait(s.pod, "PodInitializing", "")
		}, "CrashLoop" + toPod},
		{"memory", func(s *fixture) { crash(s.pod, "OOMKilled", 137) }, "OutOfMemory" + toPod},
		{"between two crashes", func(s *fixture) {
			running := s.main.State
			crash(s.pod, "Error", 1)
			s.main.State = running
			s.main.RestartCount = 4
			s.warn(s.pod, "Unhealthy", "Readiness probe failed: connection refused")
		}, "CrashLoop" + toPod},
		{"a probe that fails long after two crashes", func(s *fixture) {
			crash(s.pod, "Error", 1)
			began := metav1.NewTime(later.Add(-3 * time.Minute))
			s.main.LastTerminationState.Terminated.StartedAt = began
			s.main.LastTerminationState.Terminated.FinishedAt = began
			s.main.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: began}}
			s.main.RestartCount = 2
			s.warn(s.pod, "Unhealthy", "Readiness probe failed: 404")
		}, "FailingProbe" + toPod + " > Event Unhealthy"},
		{"a fix that was never applied", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.fail(`Deployment/shop/api dry-run failed: failed calling webhook "policy": context deadline exceeded`)
		}, "Webhook"},
		{"killed by a probe", func(s *fixture) {
			crash(s.pod, "Error", 137)
			s.warn(s.pod, "Unhealthy", "Liveness probe failed: timeout")
		}, "FailingProbe" + toPod + " > Event Unhealthy"},
		{"a probe that fails because of a crash", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.warn(s.pod, "Unhealthy", "Liveness probe failed: connection refused")
		}, "CrashLoop" + toPod},
		{"readiness", func(s *fixture) { s.warn(s.pod, "Unhealthy", "Readiness probe failed: 503") },
			"FailingProbe" + toPod + " > Event Unhealthy"},
		{"key", func(s *fixture) {
			wait(s.pod, "CreateContainerConfigError", "couldn't find key url in Secret shop/login")
		}, "MissingSecret" + toPod},
		{"mount", func(s *fixture) {
			wait(s.pod, "ContainerCreating", "")
			s.warn(s.pod, "FailedMount", `MountVolume.SetUp failed for volume "v" : configmap "settings" not found`)
		}, "MissingConfigMap" + toPod + " > Event FailedMount"},
		{"claim", func(s *fixture) { s.unschedulable("pod has unbound immediate PersistentVolumeClaims") },
			"UnboundVolume" + toPod + " > PersistentVolumeClaim/data"},
		{"a claim that waits for the Pod", func(s *fixture) { s.unschedulable("3 Insufficient cpu") }, "Unschedulable" + toPod},
		{"anything else", func(s *fixture) {
			wait(s.pod, "ContainerCreating", "")
			s.warn(s.pod, "FailedCreatePodSandBox", "no addresses left")
		}, "Unknown" + toPod + " > Event FailedCreatePodSandBox"},
	})
}

func TestWorkloads(t *testing.T) {
	statefulSet := func(s *fixture, hash string) {
		s.deployment.Labels = nil
		set := put(s, &appsv1.StatefulSet{Status: appsv1.StatefulSetStatus{Replicas: 1, UpdateRevision: "new"}}, "db", nil)
		pod := s.podOf(set, "db-0")
		pod.Labels = map[string]string{appsv1.ControllerRevisionHashLabelKey: hash}
		wait(pod, "ErrImagePull", "")
	}
	tell(t, []story{
		{"account", func(s *fixture) {
			s.refuse(noQuota)
			s.warn(s.set, "FailedCreate", "Error creating: "+noAccount)
		}, "MissingServiceAccount" + toSet + " > Event FailedCreate"},
		{"quota, whose event has expired", func(s *fixture) { s.refuse(noQuota) }, "Quota" + toSet},
		{"StatefulSet", func(s *fixture) { statefulSet(s, "new") }, "ImagePull > StatefulSet/db > Pod/db-0"},
		{"StatefulSet behind an old Pod", func(s *fixture) { statefulSet(s, "old") }, "OutdatedPod > StatefulSet/db > Pod/db-0"},
		{"DaemonSet", func(s *fixture) {
			set := put(s, &appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 2}}, "agent", nil)
			set.Annotations = map[string]string{appsv1.DeprecatedTemplateGeneration: "2"}
			old, current := s.podOf(set, "agent-a"), s.podOf(set, "agent-b")
			old.Labels = map[string]string{"pod-template-generation": "1"}
			current.Labels = map[string]string{"pod-template-generation": "2"}
			wait(old, "ErrImagePull", "")
			crash(current, "Error", 1)
		}, "CrashLoop > DaemonSet/agent > Pod/agent-b"},
		{"Job", func(s *fixture) { crash(s.podOf(s.failedJob(), "migrate-a"), "Error", 1) }, "FailedJob > Job/migrate > Pod/migrate-a"},
		{"Job without its image", func(s *fixture) {
			wait(s.podOf(put(s, &batchv1.Job{}, "migrate", nil), "migrate-a"), "ImagePullBackOff", "")
		}, "ImagePull > Job/migrate > Pod/migrate-a"},
		{"hook without Flux's labels", func(s *fixture) {
			hook(s.failedJob()).Labels = map[string]string{"app.kubernetes.io/instance": "api"}
		}, "FailedHook > Job/migrate"},
		{"hook that was deleted", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.fail("pre-upgrade hooks failed: job migrate failed")
		}, "FailedHook"},
		{"ready, and then degraded", func(s *fixture) {
			s.progress = engine.Progress{ReadyAt: started}
			s.Report.Components = []v1alpha1.ComponentStatus{{Name: "api", Health: v1alpha1.HealthDegraded}}
			s.failedJob()
			crash(s.pod, "Error", 1)
		}, "CrashLoop" + toPod},
		{"left by a rollback", func(s *fixture) {
			s.Plan = engine.Plan{LeftRunning: []engine.Node{{ID: api}}}
			s.Report.Health = v1alpha1.HealthDegraded
			crash(s.pod, "Error", 1)
		}, "CrashLoop" + toPod},
		{"ready and well", func(s *fixture) { s.progress = engine.Progress{ReadyAt: started} }, ""},
		{"starting", func(s *fixture) { s.progress.Failure = "" }, "Pending" + toPod},
	})
}

func TestWhatIsStaleOrAnothersIsNotBlamed(t *testing.T) {
	tell(t, []story{
		{"an old ReplicaSet", func(s *fixture) {
			wait(s.podOf(put(s, &appsv1.ReplicaSet{}, "api-1", s.deployment), "api-1-a"), "ImagePullBackOff", "")
		}, "Unknown" + toPod},
		{"a Pod on its way out", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.pod.DeletionTimestamp = &later
		}, "Unknown > Deployment/api"},
		{"a refusal that is over", func(s *fixture) { s.warn(s.set, "FailedCreate", noAccount) }, "Unknown" + toPod},
		{"a probe of an earlier run", func(s *fixture) {
			s.warn(s.pod, "Unhealthy", "Readiness probe failed").LastTimestamp = earlier
		}, "Unknown" + toPod + " > Event Unhealthy"},
		{"a mount that has succeeded since", func(s *fixture) {
			wait(s.pod, "ContainerCreating", "")
			s.warn(s.pod, "FailedMount", `secret "login" not found`)
			s.pod.Status.Conditions = append(s.pod.Status.Conditions, corev1.PodCondition{
				Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionTrue,
			})
		}, "Unknown" + toPod + " > Event FailedMount"},
		{"an earlier Pod of the same name", func(s *fixture) {
			s.warn(s.pod, "Unhealthy", "Readiness probe failed").InvolvedObject = corev1.ObjectReference{Name: s.pod.Name, UID: "gone"}
		}, "Unknown" + toPod},
		{"an earlier attempt's hook", func(s *fixture) { hook(s.failedJob()).CreationTimestamp = earlier }, "Unknown" + toPod},
		{"Pods behind a hook that still runs", func(s *fixture) {
			crash(s.pod, "Error", 1)
			hook(put(s, &batchv1.Job{}, "migrate", nil))
		}, "FailedHook > Job/migrate"},
		{"Pods of a spec that Flux has yet to replace", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.helm.Generation++
		}, "ControllerBusy"},
		{"Pods of a spec that Kubernetes has yet to replace", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.deployment.Generation++
		}, "Unknown > Deployment/api"},
		{"Pods behind an error of Flux's own", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.fail("release name is in use")
		}, "Unknown"},
		{"a release of the same name elsewhere", func(s *fixture) {
			crash(s.pod, "Error", 1)
			s.deployment.Labels["helm.toolkit.fluxcd.io/namespace"] = "other"
		}, "Unknown"},
	})
}

func TestControllers(t *testing.T) {
	down := func(name string, more func(*fixture)) func(*fixture) {
		return func(s *fixture) {
			s.outages = map[string]check.Outage{name: {Message: "is scaled to zero"}}
			more(s)
		}
	}
	onBranch := func(s *fixture) {
		s.Committed = true
		s.Inventory[api] = engine.Entry{Node: s.Plan.Nodes[0], Pending: engine.Apply}
	}
	tell(t, []story{
		{"its own", down("helm-controller", func(*fixture) {}), "ControllerDown > Deployment/helm-controller"},
		{"another", down("kustomize-controller", func(*fixture) {}), "Unknown" + toPod},
		{"the one that applies the branch", down("kustomize-controller", onBranch), "ControllerDown > Deployment/kustomize-controller"},
		{"after it gave its verdict", down("helm-controller", func(s *fixture) { s.fail("no luck") }), "Unknown"},
	})
}

func TestAFailureIsNotBuriedUnderWhatIsStarting(t *testing.T) {
	s := newFixture()
	s.progress.Failure = ""
	s.warn(s.pod, "Unhealthy", "Readiness probe failed")
	s.plan(engine.Node{ID: "GitRepository/git", Stage: engine.StageSource})
	s.plan(engine.Node{ID: "HelmChart/chart", Stage: engine.StageSource, After: []engine.ID{"GitRepository/git"}})
	s.plan(engine.Node{ID: "HelmRelease/web", Component: "web", After: []engine.ID{"HelmChart/chart"}})
	s.plan(engine.Node{ID: "HelmRelease/after", Component: "after", After: []engine.ID{"HelmRelease/web"}})
	s.State.Nodes["GitRepository/git"] = engine.Progress{Failure: v1alpha1.PhaseFailed, Message: "authentication required"}

	if got := s.explain(); outline(got) != "BadCredentials" || !slices.Equal(got[0].Components, []string{"web"}) {
		t.Errorf("got %+v", got)
	}
	s.progress.StartedAt = earlier.Time
	if got := s.explain(); len(got) != 2 || got[1].Reason != v1alpha1.ReasonFailingProbe {
		t.Errorf("once it has been starting for an hour: got %+v", got)
	}
}

func TestAProbeIsNotCalledFailingAtOnce(t *testing.T) {
	s := newFixture()
	s.progress.Failure = ""
	s.warn(s.pod, "Unhealthy", "Readiness probe failed")
	for began, want := range map[metav1.Time]string{
		later: "container main is still starting, or fails its readiness probe", earlier: "container main fails its readiness probe",
	} {
		s.main.State.Running.StartedAt = began
		if got := s.explain()[0].Summary; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMessages(t *testing.T) {
	const flux = `User "system:serviceaccount:shop:stackbridge"`
	for _, c := range []struct {
		stage         engine.Stage
		message, want string
	}{
		{engine.StageSource, `failed to checkout: couldn't find remote ref "refs/tags/v9"`,
			"MissingSource: the source has no such repository or ref"},
		{engine.StageSource, `invalid chart reference: no 'app' chart with version matching '9' found`,
			"MissingSource: the source has no such chart or version"},
		{engine.StageSource, `failed to fetch https://example.com/index.yaml : 401 Unauthorized`,
			"BadCredentials: the source's server refuses access"},
		{engine.StageSource, `failed to get secret 'shop/login': secrets "login" not found`, "MissingSecret: Secret login does not exist"},
		{engine.StageSource, `chart app 1.401.0: dial tcp 10.0.0.1:403: connection refused`,
			"UnreachableSource: Flux cannot connect to the source's server: connection refused"},
		{engine.StageRelease, `execution error at (app/templates/a.yaml:1:3): secret "x" not found`,
			`TemplateError: the chart cannot be rendered with these values: secret "x" not found`},
		{engine.StageRelease, `post build failed: substitute from 'ConfigMap/vars' error: configmaps "vars" not found`,
			"MissingConfigMap: ConfigMap vars does not exist"},
		{engine.StageRelease, `kustomize build failed: accumulating resources`, "TemplateError: the folder cannot be built"},
		{engine.StageRelease, `kustomization path not found: stat /tmp/x/app`, "MissingSource: the source has no such folder"},
		{engine.StageRelease, `limitranges "a" is forbidden: ` + flux + ` cannot get resource "limitranges"`,
			"Forbidden: RBAC does not let Flux get limitranges"},
		{engine.StageRelease, `services "a" is forbidden: exceeded quota: small, requested: services=1`,
			"Quota: ResourceQuota small is used up"},
		{engine.StageRelease, `Deployment.apps "a" is invalid: spec.replicas: Invalid value: -1`,
			"Rejected: the API server rejects spec.replicas of Deployment a: Invalid value: -1"},
		{engine.StageRelease, `execution error at (app/x.yaml:1:3): suspended; to go on, run: flux resume helmrelease $(x) -n shop`,
			"TemplateError: the chart cannot be rendered with these values: " +
				"suspended; to go on, run: flux resume helmrelease $(x) -n shop"},
	} {
		s := newFixture()
		s.Inventory[api] = engine.Entry{Node: engine.Node{ID: api, Stage: c.stage}}
		s.fail(c.message)
		if d := s.explain()[0]; string(d.Reason)+": "+d.Summary != c.want {
			t.Errorf("%s: got %s: %s, want %s", c.message, d.Reason, d.Summary, c.want)
		}
	}
}

func TestALongMessageKeepsBothEnds(t *testing.T) {
	s := newFixture()
	s.fail("start " + strings.Repeat("é", 10*longestMessage) + " root")
	got := s.explain()[0].Evidence[0].Message
	if len([]rune(got)) > longestMessage+3 || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "root") {
		t.Errorf("got %q", got)
	}
}
