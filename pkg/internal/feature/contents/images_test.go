package contents_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestImagesAreToldApartByWhatRunsThem(t *testing.T) {
	template := func(image string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
	}
	job := func(name, hook string) *batchv1.Job {
		meta := claim(name, appliedByDB, func(m *metav1.ObjectMeta) { m.Annotations = map[string]string{"helm.sh/hook": hook} }).ObjectMeta
		return &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Template: template(name + ":1")}}
	}
	w := running(map[engine.ID][]string{db: {"shop_server_apps_Deployment", "shop_agent_apps_DaemonSet", "shop_seed_batch_Job"}},
		&appsv1.Deployment{ObjectMeta: claim("server").ObjectMeta, Spec: appsv1.DeploymentSpec{Template: template("server:1")}},
		job("seed", ""), job("migrate", "pre-install,pre-upgrade"), job("setup", "post-install"))
	equal(t, "lasting, Jobs' and unseen", fmt.Sprint(w.found.Runs()["db"]), "{[server:1] [migrate:1 seed:1] [DaemonSet/agent]}")
}
