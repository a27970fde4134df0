package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/stackbridge/stackbridge/pkg/internal/controller/notify"
)

func (o *serveOptions) addNotificationFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.webhookURL, "notify-webhook-url", "", "the `URL` that outcomes and changes of health are posted to (default: none)")
	flags.StringVar(&o.webhookSecret, "notify-webhook-secret", "",
		"the `secret` that signs them, as whsec_BASE64; several have spaces between")
	flags.StringVar(&o.fluxURL, "notify-flux-url", "",
		"the `URL` at which Flux's notification-controller takes them as events (default: none)")
}

func (o *serveOptions) loadWebhook() error {
	if o.webhookURL == "" {
		if o.webhookSecret != "" {
			return o.from.blame(errors.New("has no effect without STACKBRIDGE_NOTIFY_WEBHOOK_URL"), "notify-webhook-secret")
		}
		return nil
	}
	keys, badSecret := notify.ParseKeys(o.webhookSecret)
	if o.webhookSecret == "" {
		badSecret = badInput("a webhook needs STACKBRIDGE_NOTIFY_WEBHOOK_SECRET, which %w", badSecret)
	}
	target, badURL := notify.Webhook(o.webhookURL, keys)
	o.Targets = append(o.Targets, target)
	return errors.Join(o.from.blame(badURL, "notify-webhook-url"), o.from.blame(badSecret, "notify-webhook-secret"))
}

func (o *serveOptions) loadFlux() error {
	if o.fluxURL == "" || o.Home == nil {
		return nil
	}
	target, err := notify.Flux(o.fluxURL, o.Home.Namespace)
	o.Targets = append(o.Targets, target)
	return o.from.blame(err, "notify-flux-url")
}
