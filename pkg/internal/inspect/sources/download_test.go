package sources

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestBadDownloadsFail(t *testing.T) {
	for words, serve := range map[string]http.HandlerFunc{
		"does not have the digest": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "another chart") },
		"larger than 64 MiB": func(w http.ResponseWriter, _ *http.Request) {
			for range maxArtifact>>20 + 1 {
				_, _ = w.Write(make([]byte, 1<<20))
			}
		},
		"the server's log says why": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
	} {
		c := newCluster(t)
		c.serve = serve
		err := c.fetch("shop", "dev", "")
		c.fails(err, words)
		if strings.Contains(err.Error(), "127.0.0.1") || c.downloads.Load() != 1 {
			t.Errorf("after %d requests, got %v", c.downloads.Load(), err)
		}
		c.holds()
	}
}

func TestEachOfFluxsDigestsIsChecked(t *testing.T) {
	// These are the published sums of no bytes.
	for _, digest := range []string{
		"sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
		"sha384:38b060a751ac96384cd9327eb1b1e36a21fdb71114be07434c0cc7bf63f6e1da274edebfe76f65fbd51ad2f14898b95b",
		"blake3:af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262",
	} {
		if err := verify(nil, digest); err != nil || verify([]byte("x"), digest) == nil {
			t.Errorf("%s is misjudged (error: %v)", digest, err)
		}
	}
	if verify(nil, "") == nil {
		t.Error("an artifact without a digest passes")
	}
}

func TestTheCacheServesOnlyWhatFluxShows(t *testing.T) {
	c := newCluster(t)
	c.must(c.fetch("shop", "dev", "login"))
	c = newCluster(t)
	c.must(c.fetch("shop", "dev", "login"))
	if c.downloads.Load() != 0 {
		t.Error("the second diff downloaded again")
	}
	c = newCluster(t)
	c.release(chartOf("shop", "dev", "login"), "401 Unauthorized")
	c.answer = nil
	c.fetcher.patience = 0
	c.fails(c.fetch("shop", "dev", "login"), "no source-controller")
}

func TestTheCacheIsSmallAndEmptiesWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cache{capacity: 4, idle: time.Minute}
		has := func(want string) {
			t.Helper()
			c.mu.Lock()
			defer c.mu.Unlock()
			var got []string
			for _, e := range c.entries {
				got = append(got, e.digest)
			}
			if strings.Join(got, "") != want {
				t.Errorf("want %q, got %q", want, got)
			}
		}
		c.put("a", []byte("aa"))
		c.put("b", []byte("bb"))
		c.get("a")
		c.put("c", []byte("cc"))
		c.put("d", []byte("too large"))
		has("ac")
		time.Sleep(2 * time.Minute) // The clock is synctest's.
		has("")
	})
}

func TestAServiceIsReachedThroughItsReadyPod(t *testing.T) {
	c := newCluster(t)
	c.storage = "http://source-controller-blue.flux.svc.cluster.local."
	asked := make(chan string, 2)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Forbidden", "code": 403}`)
	}))
	defer api.Close()
	c.fetcher.config.Host = api.URL

	selector := map[string]string{"app": "blue"}
	c.must(c.Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "source-controller-blue", Namespace: "flux"},
		Spec:       corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromString("http")}}},
	}))
	ports := []corev1.ContainerPort{{Name: "http", ContainerPort: 9090}}
	for name, ready := range map[string]corev1.ConditionStatus{"follower": corev1.ConditionFalse, "leader": corev1.ConditionTrue} {
		c.must(c.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "flux", Labels: selector},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: ports}}},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}))
	}

	c.fails(c.fetch("shop", "dev", ""), "get and create pods/portforward in the namespace flux")
	if path := <-asked; path != "/api/v1/namespaces/flux/pods/leader/portforward" {
		t.Errorf("the server asked for %s", path)
	}
}
