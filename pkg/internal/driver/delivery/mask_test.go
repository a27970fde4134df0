package delivery

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

func shopRelease(uid string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default-shop-production", Name: "web", UID: types.UID(uid)},
		Spec:       helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: []byte(`{"size": "huge-invalid"}`)}},
	}
}

// secretPages answers a list with one Secret on each page.
type secretPages struct {
	client.Reader
	data []map[string]string
	err  error
}

func (s secretPages) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	if s.err != nil {
		return s.err
	}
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
		{"values.yaml": "db:\n  wait: true\n  state: failed\n  login: c0rrect-horse\ntemplate:\n  name: checkout-api\n"},
		{"size": "huge-invalid", "more.yaml": "db:\n  password: hunter2\n"},
	}}
	const plain = "upgrade of default-shop-production/web by shop-owner in production failed: " +
		"template: Job/checkout-api: wait is true for huge-invalid"
	for message, want := range map[string]string{
		plain:                            plain,
		"unknown anchor 'c0rrect-horse'": "unknown anchor '" + sensitive.Mask + "'",
		`Invalid value: "Zq7x"`:          `Invalid value: "` + sensitive.Mask + `"`,
		"unknown anchor 'hunter2'":       "unknown anchor '" + sensitive.Mask + "'",
		"got YzBycmVjdC1ob3JzZQ==":       "got " + sensitive.Mask,
	} {
		if got, err := maskSecrets(t.Context(), secrets, shopRelease("a"), message); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", message, got, err, want)
		}
	}
}

func TestAnErrorThatCannotBeMaskedIsNotShown(t *testing.T) {
	const quoting, lacksRights = "unknown anchor 'c0rrect-horse'", `secrets is forbidden: User "stackbridge" cannot list`
	refusing := secretPages{err: apierrors.NewForbidden(corev1.Resource("secrets"), "", errors.New("no"))}
	for name, c := range map[string]struct {
		secrets    secretPages
		text, want string
	}{
		"too large":       {secretPages{data: []map[string]string{{"a": strings.Repeat("x", mostSecretBytes+1)}}}, quoting, notShown},
		"a timeout":       {secretPages{err: context.DeadlineExceeded}, quoting, notShown},
		"refused":         {refusing, quoting, notShown},
		"refused to Flux": {refusing, lacksRights, lacksRights},
	} {
		if got := maskedError(t.Context(), c.secrets, shopRelease(name), c.text); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnErrorStaysMaskedAfterItsSecretHasChanged(t *testing.T) {
	for _, value := range []string{"c0rrect-horse", "an0ther-horse"} {
		secrets := secretPages{data: []map[string]string{{"login": value}}}
		if got := maskedError(t.Context(), secrets, shopRelease(t.Name()), "got c0rrect-horse"); got != "got "+sensitive.Mask {
			t.Errorf("with %s: got %q", value, got)
		}
	}
}
