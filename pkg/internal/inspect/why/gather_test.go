package why

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// cluster serves a fixture, and notes the namespaces that were listed.
type cluster struct {
	client.Client
	*fixture
	podError error
	listed   sync.Map
}

func (c *cluster) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	c.helm.DeepCopyInto(obj.(*helmv2.HelmRelease))
	return nil
}

func (c *cluster) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	namespace := (&client.ListOptions{}).ApplyOptions(options).Namespace
	c.listed.Store(namespace, nil)
	if _, ok := list.(*corev1.PodList); ok && c.podError != nil {
		return c.podError
	}
	var items []runtime.Object
	for _, obj := range c.Objects {
		if obj.GetNamespace() == namespace && reflect.TypeOf(obj).String()+"List" == reflect.TypeOf(list).String() {
			items = append(items, obj)
		}
	}
	return apimeta.SetList(list, items)
}

func newCluster() *cluster {
	s := newFixture()
	crash(s.pod, "Error", 1)
	s.State.Nodes[api] = s.progress
	c := &cluster{fixture: s}
	s.Server = c
	s.Account = c
	return c
}

func TestOnlyClusterAccessLeadsBeyondTheNamespace(t *testing.T) {
	for _, privileged := range []bool{false, true} {
		c := newCluster()
		held := []v1alpha1.Object{{Group: "apps", Kind: "Deployment", Namespace: "other", Name: "api"}}
		c.Contents.Nodes = map[engine.ID]contents.Node{api: {Contents: v1alpha1.Contents{Objects: held}}}
		for _, obj := range c.Objects {
			obj.SetNamespace("other")
		}
		want := "Unknown"
		if privileged {
			c.ClusterWide = true
			want = "CrashLoop" + toPod
		}
		got := outline(Diagnoses(Find(t.Context(), c.Subject)))
		if _, looked := c.listed.Load("other"); got != want || looked != privileged {
			t.Errorf("privileged %t: got %q, and looked there: %t", privileged, got, looked)
		}
	}
}

func TestAFailedReadLeavesLessEvidence(t *testing.T) {
	for want, err := range map[string]error{
		"lacks the permission": apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("10.0.0.1")),
		"in time":              fmt.Errorf("10.0.0.1: %w", context.DeadlineExceeded),
		"request failed":       errors.New("10.0.0.1: connection refused"),
	} {
		c := newCluster()
		c.podError = err
		got := Diagnoses(Find(t.Context(), c.Subject))
		noted := slices.ContainsFunc(got[0].Unread, func(s string) bool {
			return strings.HasPrefix(s, "Pods") && strings.Contains(s, want)
		})
		if outline(got) != "Unknown > Deployment/api" || !noted || strings.Contains(fmt.Sprint(got), "10.0.0.1") {
			t.Errorf("%v: got %+v", err, got)
		}
	}
}
