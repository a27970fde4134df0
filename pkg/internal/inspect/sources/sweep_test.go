package sources

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func TestOnlyWhatIsOursAndExpiredIsSwept(t *testing.T) {
	c := newCluster(t)
	synctest.Test(t, func(t *testing.T) {
		add := func(obj client.Object, change func(client.Object)) string {
			markTemporary(obj)
			if _, isNamespace := obj.(*corev1.Namespace); !isNamespace {
				obj.SetNamespace("dev")
			}
			change(obj)
			c.must(c.Create(t.Context(), obj))
			return obj.GetName()
		}
		same := func(client.Object) {}
		taken := add(&corev1.Namespace{}, same)
		others := []string{
			taken,
			add(&corev1.Namespace{}, func(o client.Object) { o.SetName("kube-system") }),
			add(&corev1.Namespace{}, func(o client.Object) { o.GetLabels()[render.LabelManagedBy] = render.Manager }),
			add(&sourcev1.GitRepository{}, func(o client.Object) { o.SetName("stackbridge-diff-0123456789") }),
			add(&sourcev1.GitRepository{}, func(o client.Object) { o.SetLabels(nil) }),
		}
		ours := []string{add(&corev1.Namespace{}, same), add(&sourcev1.HelmChart{}, same), add(&sourcev1.OCIRepository{}, same)}
		unserved := add(&sourcev1.HelmRepository{}, func(o client.Object) { o.SetFinalizers([]string{sourcev1.SourceFinalizer}) })

		sweeper := Sweeper{Live: c.Client, Taken: func(_ context.Context, name string) (bool, error) { return name == taken, nil }}
		sweep := func() {
			next, err := sweeper.Sweep(t.Context())
			c.must(err)
			time.Sleep(next + time.Second) // The clock is synctest's.
		}
		sweep()
		c.holds(append(append(ours, unserved), others...)...)
		sweep()
		c.holds(append(others, unserved)...)
		sweep()
		c.holds(others...)
	})
}

func TestACleanClusterIsSweptRarely(t *testing.T) {
	c := newCluster(t)
	if next, err := (Sweeper{Live: c.Client}).Sweep(t.Context()); next != sweepEvery || err != nil {
		t.Errorf("the next sweep is in %s (error: %v)", next, err)
	}
}
