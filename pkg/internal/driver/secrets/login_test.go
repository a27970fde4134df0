package secrets

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestALoginOutOfStepIsRepaired(t *testing.T) {
	password := string(random(passwordLength))
	at := func(host string) login { return login{&recipe{Spec: model.Secret{Registry: host}}} }
	for name, c := range map[string]struct {
		host, held, proven, kept string
		want                     engine.Presence
	}{
		"in step":         {"here:1", password, password, password, engine.Intact},
		"restored backup": {"here:1", password, "earlier", password, engine.Edited},
		"another host":    {"there:1", password, password, password, engine.Edited},
		"spoiled":         {"here:1", "short", password, "", engine.Edited},
	} {
		held, l := at(c.host).holding(c.held), at("here:1")
		secret := &corev1.Secret{Type: held.typ, Data: held.data}
		l.entry.Receipt = engine.Receipt(artifact.Proof(c.proven))
		if o, err := l.observe(t.Context(), secret); err != nil || o.Presence != c.want || passwordIn(secret) != c.kept {
			t.Errorf("%s: got %+v, %v, and would keep %q", name, o, err, passwordIn(secret))
		}
	}
}
