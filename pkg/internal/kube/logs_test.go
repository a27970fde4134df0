package kube_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

// logFrom reads the log of a Pod in the namespace "other", as the environment in "ours".
func logFrom(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	config := &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: authority}}
	accounts, err := kube.NewAccounts(config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "api"}}
	stream, err := accounts.Log(t.Context(), "ours", pod, &corev1.PodLogOptions{Container: "main"})
	if err != nil {
		return err.Error()
	}
	defer func() { _ = stream.Close() }()
	text, _ := io.ReadAll(stream)
	return string(text)
}

func TestALogIsReadAsTheEnvironmentOnAConnectionOfItsOwn(t *testing.T) {
	got := logFrom(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, r.Proto, r.Header.Get("Impersonate-User"), r.URL)
	})
	if want := "HTTP/1.1 system:serviceaccount:ours:stackbridge /api/v1/namespaces/other/pods/api/log?container=main\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheAddressOfAKubeletIsWithheld(t *testing.T) {
	unreachable := &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: 500, Message: `Get "https://192.0.2.7:10250/containerLogs": connection refused`,
	}}
	if got := logFrom(t, answering(unreachable)); strings.Contains(got, "192.0.2.7") || !strings.Contains(got, "kubelet") {
		t.Errorf("got %q", got)
	}
	if got := logFrom(t, answering(apierrors.NewBadRequest("main is waiting to start"))); got != "main is waiting to start" {
		t.Errorf("got %q", got)
	}
}
