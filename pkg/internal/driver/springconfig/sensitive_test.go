package springconfig

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig/springtest"
)

func TestAnAnswerWithASecretIsRefused(t *testing.T) {
	const secret, start = "pw-3fa9c01b2d4e", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  "
	for _, c := range []struct{ data, says, mark string }{
		{"DB_PASSWORD: ${db.password}", "ConfigMap/app: data.DB_PASSWORD holds", "data.DB_PASSWORD"},
		{"url: postgres://me:${db.password}@db", "ConfigMap/app: data.url holds a password in a URL", "data.url"},
		{"harmless: ${db.password}", "ConfigMap/app has the property db.password", "db.password"},
	} {
		s := newSite(t, springtest.Options{})
		s.Commit("main", springtest.Files{"application.yml": "db: {password: " + secret + "}", "deployment.yaml": start + c.data})
		refused := func() {
			t.Helper()
			_, err := s.ask(t.Context(), "alpha")
			if err == nil || !strings.Contains(err.Error(), c.says) ||
				!strings.Contains(err.Error(), `"`+c.mark+`"`) || strings.Contains(err.Error(), "pw-") {
				t.Errorf("%s gives %v", c.data, err)
			}
		}
		refused()

		s.query.NotSecret = "other," + c.mark
		answer, err := s.ask(t.Context(), "alpha")
		if err != nil {
			t.Fatalf("%s gives %v although it is marked", c.data, err)
		}

		// What is stored passes beside another change, and a new secret does not.
		s.query.NotSecret = ""
		s.stored = func() ([]artifact.Answer, error) { return []artifact.Answer{answer}, nil }
		s.write("deployment.yaml", start+c.data+"\n  more: text")
		if _, err := s.ask(t.Context(), "alpha"); err != nil {
			t.Errorf("%s gives %v although it is stored", c.data, err)
		}
		s.write("application.yml", "db: {password: pw-7c1d55aa90}")
		refused()
	}
}

func TestAPropertyThatTheTemplateDoesNotUseIsNoFault(t *testing.T) {
	s := newSite(t, springtest.Options{})
	s.write("application.yml", "{tag: v1, db: {password: pw-3fa9c01b2d4e}, weak: {password: ConfigMap}}")
	if _, err := s.ask(t.Context()); err != nil {
		t.Error(err)
	}
}
