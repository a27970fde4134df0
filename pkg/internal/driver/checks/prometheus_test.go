package checks

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// answering is a Prometheus behind TLS and a token, which gives one reply.
func answering(t *testing.T, code int, body string) Prometheus {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token" || r.URL.Path != "/prefix/api/v1/query" || r.FormValue("query") != "a&b" {
			t.Errorf("got a request for %s with %v", r.URL, r.Form)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
		_, _ = fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return Prometheus{
		Cluster: "local", Spec: &v1alpha1.Prometheus{URL: server.URL + "/prefix/"},
		Secret: func(context.Context, *v1alpha1.SecretRef) (map[string][]byte, error) {
			return map[string][]byte{"bearerToken": []byte("token\n"), "ca.crt": ca}, nil
		},
	}
}

func result(kind, value string) string {
	return `{"status": "success", "data": {"resultType": "` + kind + `", "result": ` + value + `}}`
}

func TestOneSeriesOrAScalarIsAnAnswer(t *testing.T) {
	for _, body := range []string{result("vector", `[{"metric": {}, "value": [1, "0.25"]}]`), result("scalar", `[1, "0.25"]`)} {
		if value, err := answering(t, http.StatusOK, body).Ask(t.Context(), "a&b"); value != 0.25 || err != nil {
			t.Errorf("%s gives %v, %v", body, value, err)
		}
	}
}

func TestAllElseIsAnErrorThatNamesNoAddress(t *testing.T) {
	const series, private = `{"metric": {}, "value": [1, "1"]}`, "127.0.0.1"
	locked := answering(t, http.StatusOK, "")
	locked.Secret = func(context.Context, *v1alpha1.SecretRef) (map[string][]byte, error) {
		return nil, fmt.Errorf("cannot read a Secret at %s", private)
	}
	for want, p := range map[string]Prometheus{
		"there is no series for a&b": answering(t, http.StatusOK, result("vector", "[]")),
		"several series":             answering(t, http.StatusOK, result("vector", "["+series+","+series+"]")),
		"NaN":                        answering(t, http.StatusOK, result("scalar", `[1, "NaN"]`)),
		"no number":                  answering(t, http.StatusOK, result("matrix", `[{"metric": {}, "values": [[1, "1"]]}]`)),
		"histogram":                  answering(t, http.StatusOK, result("vector", `[{"histogram": [1, {"count": "1", "sum": "1"}]}]`)),
		"may be incomplete":          answering(t, http.StatusOK, `{"status": "success", "warnings": ["`+private+` is down"]}`),
		"cannot be read":             answering(t, http.StatusOK, "<html>"+private),
		"cannot evaluate":            answering(t, http.StatusUnprocessableEntity, `{"status": "error", "error": "`+private+`"}`),
		"answers 503":                answering(t, http.StatusServiceUnavailable, private),
		"answers 307":                answering(t, http.StatusTemporaryRedirect, ""),
		"cannot be reached":          locked,
		"has no Prometheus":          {Cluster: "local"},
	} {
		_, err := p.Ask(t.Context(), "a&b")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), private) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachQuestionHasTheRightsThatTheClusterGivesThen(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.FormValue("query")
		_, _ = fmt.Fprint(w, result("scalar", `[1, "1"]`))
	}))
	t.Cleanup(server.Close)
	var spec string
	p := Prometheus{
		Cluster: "local", Spec: &v1alpha1.Prometheus{URL: server.URL},
		Secret: func(context.Context, *v1alpha1.SecretRef) (map[string][]byte, error) { return map[string][]byte{}, nil },
	}
	ask := p.Confined(func(context.Context) (*model.Cluster, error) {
		if spec == "" {
			return nil, errors.New("the database is away")
		}
		text := "{apiVersion: stackbridge.dev/v1alpha1, kind: Cluster, metadata: {name: local}, spec: {" + spec + "}}"
		bundle, problems := model.Parse("", model.File{Data: []byte(text)})
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		return bundle.Clusters[0], nil
	})
	with := func(more string) string { return "prometheus: {url: '" + server.URL + "', " + more + "}" }
	for _, step := range []struct{ spec, query, want string }{
		{with("unconfinedTenants: [shop]"), "up", "up"},
		{with(""), "up", `up{namespace="dev"}`},
		{with("namespaceLabel: ns"), "up", `up{ns="dev"}`},
		{with(""), `up{namespace="prod"} or vector(0)`, ""},
		{"tenants: [shop]", "up", ""},
		{"", "up", ""},
	} {
		spec = step.spec
		_, err := ask(t.Context(), step.query, "shop", "dev")
		var got string
		if len(sent) > 0 {
			got = <-sent
		}
		if got != step.want || (err != nil) != (step.want == "") {
			t.Errorf("with %q it sent %q, want %q; the error is %v", spec, got, step.want, err)
		}
	}
}
