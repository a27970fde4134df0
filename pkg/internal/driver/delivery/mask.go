package delivery

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8sfields "k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

const (
	// mostSecretBytes bounds the work on one error, and secretsInPage what is held at once.
	mostSecretBytes = 8 << 20
	secretsInPage   = 25
	// shortestPart is the length from which a part of a value is taken for a quote, and not for chance.
	shortestPart = 8

	notShown = "Flux's error is not shown, because the namespace's Secrets cannot be masked in it: "
)

var errSecretsTooLarge = errors.New("they hold more than 8 MiB")

// maskedErrors holds what became of each error, so that the Secrets are read once, and before they change.
var maskedErrors = lru.New(1 << 13)

// masked gives a message about live without the values of its namespace's Secrets, which Flux's errors can quote.
// It does not fail, because no verdict may wait for it.
func (d *Driver) masked(ctx context.Context, live client.Object, message string) string {
	// Any chart can look Secrets up.
	if _, isChart := live.(*helmv2.HelmRelease); !isChart && !takesSecretValues(live) {
		return message
	}
	for _, text := range readiness.Errors(live) {
		if strings.Contains(message, text) {
			message = strings.ReplaceAll(message, text, maskedError(ctx, d.Accounts.In(live.GetNamespace()), live, text))
		}
	}
	return message
}

// maskedRefusal masks the one refusal that has Flux's error in it: that of an object which is being deleted.
func (d *Driver) maskedRefusal(ctx context.Context, t driver.Target, id engine.ID, refusal engine.Refusal) engine.Refusal {
	if refusal.Problem != readiness.BeingDeleted.Of(id) || !contents.IsRelease(id) {
		return refusal
	}
	refusal.Message = fmt.Sprintf("%s is being deleted", id)
	if live, err := read(ctx, d.Live, id.Kind(), t.Namespace, id.Name()); err == nil && live != nil {
		refusal.Message = d.masked(ctx, live, terminating(id, live))
	}
	return refusal
}

func takesSecretValues(live client.Object) bool {
	switch obj := live.(type) {
	case *helmv2.HelmRelease:
		return slices.ContainsFunc(obj.Spec.ValuesFrom, func(from helmv2.ValuesReference) bool { return from.Kind == "Secret" })
	case *kustomizev1.Kustomization:
		isSecret := func(from kustomizev1.SubstituteReference) bool { return from.Kind == "Secret" }
		return obj.Spec.Decryption != nil || obj.Spec.PostBuild != nil && slices.ContainsFunc(obj.Spec.PostBuild.SubstituteFrom, isSecret)
	}
	return false
}

func maskedError(ctx context.Context, account client.Reader, release client.Object, text string) string {
	key := sha256.Sum256([]byte(string(release.GetUID()) + text))
	if known, found := maskedErrors.Get(key); found {
		return fmt.Sprint(known)
	}
	shown, err := maskSecrets(ctx, account, release, text)
	switch {
	case apierrors.IsForbidden(err) && strings.Contains(text, `is forbidden: User "`):
		// Flux has met the same lack of rights, and that is the diagnosis.
		shown = text
	case apierrors.IsForbidden(err):
		return notShown + "the cluster refuses to list them; an admin finds a missing permission with: stackbridge check"
	case errors.Is(err, errSecretsTooLarge):
		shown = notShown + err.Error()
	case err != nil:
		return notShown + "the request for them has failed"
	}
	maskedErrors.Add(key, shown)
	return shown
}

func maskSecrets(ctx context.Context, account client.Reader, release client.Object, text string) (string, error) {
	// What the documents have is no news, and may be what tells which change is at fault.
	public := fmt.Sprintf("/%s %s %s", client.ObjectKeyFromObject(release), sensitive.Mask, plain.Encode(specOf(release)))
	notHelms := k8sfields.OneTermNotEqualSelector("type", "helm.sh/release.v1")
	options := &client.ListOptions{Namespace: release.GetNamespace(), Limit: secretsInPage, FieldSelector: notHelms}
	for size := 0; ; {
		var page corev1.SecretList
		if err := account.List(ctx, &page, options); err != nil {
			return "", err
		}
		for _, secret := range page.Items {
			var forms []string
			for key, value := range secret.Data {
				size += len(value)
				if size > mostSecretBytes {
					return "", errSecretsTooLarge
				}
				forms = append(forms, tellingForms(key, string(value))...)
			}
			text = sensitive.HideQuotes(text, forms, public)
		}
		options.Continue = page.Continue
		if page.Continue == "" {
			return text, nil
		}
	}
}

// tellingForms leaves out what an error has by chance. Masking that would hide its cause from people, and from the rules of why.
func tellingForms(key, value string) (forms []string) {
	everyday := map[string]bool{}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if name, setting, ok := strings.Cut(line, ": "); ok {
			everyday[setting] = sensitive.IsEveryday(name, setting)
		}
		everyday[line] = strings.HasSuffix(line, ":")
	}
	// These count however short they are.
	certain := map[string]bool{strings.TrimSpace(value): true}
	for _, f := range sensitive.Find(value) {
		certain[f.Value] = true
	}
	for form := range sensitive.Forms(value, strings.TrimSpace) {
		telling := certain[form] || len(form) >= shortestPart && !everyday[form]
		if telling && !sensitive.IsEveryday(key, form) {
			forms = append(forms, form)
		}
	}
	return forms
}
