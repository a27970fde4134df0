package clusters

import (
	"context"
	"errors"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/usage"
)

// pagedPods is a marked namespace with 250 Pods. The page that starts at broken fails.
type pagedPods struct{ broken int }

func (pagedPods) Get(_ context.Context, _ client.ObjectKey, ns client.Object, _ ...client.GetOption) error {
	ns.SetAnnotations(map[string]string{"stackbridge.dev/installation": "ours", "stackbridge.dev/environment-uid": "dev"})
	return nil
}

func (p pagedPods) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	pods, ok := list.(*corev1.PodList)
	if !ok {
		return nil
	}
	asked := new(client.ListOptions).ApplyOptions(options)
	from, _ := strconv.Atoi(asked.Continue)
	if from == p.broken || asked.Limit == 0 {
		return errors.New("no such page")
	}
	pods.Items = make([]corev1.Pod, min(int(asked.Limit), 250-from))
	if next := from + len(pods.Items); next < 250 {
		pods.Continue = strconv.Itoa(next)
	}
	return nil
}

func TestUsageCountsEveryPageOfOurNamespace(t *testing.T) {
	by, err := usage.ParseBy("tenant")
	if err != nil {
		t.Fatal(err)
	}
	read := func(live pagedPods, installation, uid string) (*usage.Tally, error) {
		tally := usage.NewTally(usage.Environment{UID: uid}, by)
		return tally, count(t.Context(), live, installation, tally)
	}
	whole := pagedPods{broken: -1}
	tally, err := read(whole, "ours", "dev")
	if groups := usage.Sum(by, []*usage.Tally{tally}, nil); err != nil || len(groups) != 1 || groups[0].Pods != 250 {
		t.Errorf("got %+v, %v", groups, err)
	}
	if _, err := read(pagedPods{broken: podsPerPage}, "ours", "dev"); err == nil {
		t.Error("a part passes for the whole")
	}
	for installation, uid := range map[string]string{"theirs": "dev", "ours": "prod"} {
		if tally, err := read(whole, installation, uid); err != nil || !tally.Foreign {
			t.Errorf("the namespace counts for %s of %s: %v", uid, installation, err)
		}
	}
}
