package delivery

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

var shopRelease = client.ObjectKey{Namespace: "default-shop-production", Name: "web"}

// secretPages answers a list with one Secret on each page.
type secretPages struct {
	client.Reader
	data []map[string]string
}

func (s secretPages) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	at, _ := strconv.Atoi(new(client.ListOptions).ApplyOptions(options).Continue)
	secret := corev1.Secret{Data: map[string][]byte{}}
	for key, value := range s.data[at] {
		secret.Data[key] = []byte(value)
	}
	page, _ := list.(*corev1.SecretList)
	page.Items = []corev1.Secret{secret}
	if at+1 < len(s.data) {
		page.Continue = strconv.Itoa(at + 1)
	}
	return nil
}

func TestFluxsErrorLosesTheValuesOfSecretsAndKeepsItsWords(t *testing.T) {
	secrets := secretPages{data: []map[string]string{
		{"username": "shop-owner", "dsn": "https://pull.org/default-shop-production/web", "mode": "production", "pin": "Zq7x"},
		{"values.yaml": "db:\n  wait: true\n  state: failed\n  login: c0rrect-horse\n"},
	}}
	const plain = "upgrade of default-shop-production/web by shop-owner in production failed: wait is true"
	for message, want := range map[string]string{
		plain:                            plain,
		"unknown anchor 'c0rrect-horse'": "unknown anchor '" + sensitive.Mask + "'",
		`Invalid value: "Zq7x"`:          `Invalid value: "` + sensitive.Mask + `"`,
		"got YzBycmVjdC1ob3JzZQ==":       "got " + sensitive.Mask,
	} {
		if got, err := maskSecrets(t.Context(), secrets, shopRelease, message); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", message, got, err, want)
		}
	}
}

func TestSecretsPastTheLimitAreNotWorkedThrough(t *testing.T) {
	secrets := secretPages{data: []map[string]string{{"file": strings.Repeat("x", mostSecretBytes+1)}}}
	if _, err := maskSecrets(t.Context(), secrets, shopRelease, "failed"); !errors.Is(err, errSecretsTooLarge) {
		t.Errorf("got %v", err)
	}
}
