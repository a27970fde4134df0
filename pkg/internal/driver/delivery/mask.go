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

	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

const (
	// mostSecretBytes bounds the work on one message, and secretsInPage what is held at once.
	mostSecretBytes = 8 << 20
	secretsInPage   = 25
	// shortestPart is the length from which a part of a value is taken for a quote, and not for chance.
	shortestPart = 8
)

var errSecretsTooLarge = errors.New("they are larger than 8 MiB")

// maskedMessages holds what became of each message, so that the Secrets are read once, and before they change.
var maskedMessages = lru.New(1 << 10)

// masked gives a message about live without the values of its namespace's Secrets, which Flux's errors can quote.
func (d *Driver) masked(ctx context.Context, live client.Object, message string) (string, error) {
	if !mayQuoteSecrets(live) {
		return message, nil
	}
	key := sha256.Sum256([]byte(string(live.GetUID()) + message))
	if known, found := maskedMessages.Get(key); found {
		return fmt.Sprint(known), nil
	}
	shown, err := maskSecrets(ctx, d.Accounts.In(live.GetNamespace()), client.ObjectKeyFromObject(live), message)
	switch {
	case apierrors.IsForbidden(err) && !takesSecretValues(live):
		// A chart's lookup has the same rights.
		return message, nil
	case apierrors.IsForbidden(err):
		return notShown("the cluster refuses to list them; an admin finds a missing permission with: stackbridge check"), nil
	case errors.Is(err, errSecretsTooLarge):
		shown = notShown(err.Error())
	case err != nil:
		return "", fmt.Errorf("reading the Secrets that Flux's message may quote: %w", err)
	}
	maskedMessages.Add(key, shown)
	return shown, nil
}

// maskedRefusal masks the one refusal that has Flux's error in it: that of an object which is being deleted.
func (d *Driver) maskedRefusal(ctx context.Context, t driver.Target, id engine.ID, refusal engine.Refusal) engine.Refusal {
	if refusal.Problem != readiness.BeingDeleted.Of(id) || !contents.IsRelease(id) {
		return refusal
	}
	live, err := read(ctx, d.Live, id.Kind(), t.Namespace, id.Name())
	refusal.Message = fmt.Sprintf("%s is being deleted", id)
	if err != nil || live == nil {
		return refusal
	}
	if shown, err := d.masked(ctx, live, terminating(id, live)); err == nil {
		refusal.Message = shown
	}
	return refusal
}

func notShown(cause string) string {
	return "Flux's error is not shown, because the namespace's Secrets cannot be masked: " + cause
}

// mayQuoteSecrets is true of any chart that has an error, because its templates can look Secrets up.
func mayQuoteSecrets(live client.Object) bool {
	_, isChart := live.(*helmv2.HelmRelease)
	return (isChart || takesSecretValues(live)) && readiness.HasError(live)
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

func maskSecrets(ctx context.Context, account client.Reader, release client.ObjectKey, message string) (string, error) {
	notHelms := k8sfields.OneTermNotEqualSelector("type", "helm.sh/release.v1")
	options := &client.ListOptions{Namespace: release.Namespace, Limit: secretsInPage, FieldSelector: notHelms}
	var quotable []string
	for size := 0; ; {
		var page corev1.SecretList
		if err := account.List(ctx, &page, options); err != nil {
			return "", err
		}
		for _, secret := range page.Items {
			for key, value := range secret.Data {
				size += len(value)
				if size > mostSecretBytes {
					return "", errSecretsTooLarge
				}
				quotable = append(quotable, tellingForms(key, string(value))...)
			}
		}
		options.Continue = page.Continue
		if page.Continue == "" {
			return sensitive.HideQuotes(message, quotable, "/"+release.String()), nil
		}
	}
}

// tellingForms leaves out what a message has by chance. Masking that would hide its cause from people, and from the rules of why.
func tellingForms(key, value string) (forms []string) {
	for form := range sensitive.Forms(value, strings.TrimSpace) {
		if (len(form) >= shortestPart || form == strings.TrimSpace(value)) && !sensitive.IsEveryday(key, form) {
			forms = append(forms, form)
		}
	}
	return forms
}
