package secrets

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const passwordLength = 43

var wellFormed = regexp.MustCompile(fmt.Sprintf(`^[A-Za-z0-9]{%d}$`, passwordLength))

// login is the Secret with which Flux pulls an environment's artifacts. Its receipt is the password's
// proof, against which the registry checks. Nothing is set up with the password, so a lost one is made anew.
type login struct{ *recipe }

type dockerConfig struct {
	Auths map[string]credentials `json:"auths"`
}

type credentials struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// explained says why the server wants a Secret that no document names.
func explained(e engine.Entry, err error) error {
	if e.ID != render.LoginID || !apierrors.IsForbidden(err) {
		return err
	}
	return fmt.Errorf("%w; Flux needs this Secret to pull manifests, so the server needs the chart's rbac.secrets", err)
}

// passwordIn is empty if secret, which may be nil, has none that could have been made here.
func passwordIn(secret *corev1.Secret) string {
	var config dockerConfig
	if json.Unmarshal(dataOf(secret)[corev1.DockerConfigJsonKey], &config) != nil || len(config.Auths) != 1 {
		return ""
	}
	for _, c := range config.Auths {
		if wellFormed.MatchString(c.Password) {
			return c.Password
		}
	}
	return ""
}

func (l login) holding(password string) content {
	user := artifact.User(l.Labels[v1alpha1.LabelTenant], l.Labels[v1alpha1.LabelEnvironment])
	config, _ := json.Marshal(dockerConfig{map[string]credentials{l.Spec.Registry: {user, password}}}) // It is only text.
	data := values{corev1.DockerConfigJsonKey: config}
	if l.Spec.CA != "" {
		data["ca.crt"] = []byte(l.Spec.CA)
	}
	return content{typ: corev1.SecretTypeDockerConfigJson, data: data}
}

func (l login) observe(ctx context.Context, secret *corev1.Secret) (engine.Observation, error) {
	switch {
	case l.entry.Removing || secret != nil && secret.DeletionTimestamp != nil:
		return l.recipe.observe(ctx, secret)
	case secret == nil:
		return engine.Observation{Presence: engine.Absent}, nil
	}
	o := engine.Observation{Presence: engine.Intact, Digest: digestOf(secret), Status: engine.Ready}
	// The receipt is another after a restored backup, or a crash before it was stored.
	if password := passwordIn(secret); !artifact.Proves(password, string(l.entry.Receipt)) || !l.holding(password).isIn(secret) {
		o.Presence = engine.Edited
		o.Drift = outOfStep(l.Name)
	}
	return o, nil
}

func (l login) apply(ctx context.Context, secret *corev1.Secret) (engine.Receipt, error) {
	password := passwordIn(secret)
	if password == "" {
		password = string(random(passwordLength))
	}
	if secret != nil {
		if err := l.mayOverwrite("Secret", secret); err != nil {
			return "", err
		}
	}
	err := l.fill(ctx, secret, l.holding(password), "")
	return engine.Receipt(artifact.Proof(password)), scrub(err, values{"": []byte(password)})
}
