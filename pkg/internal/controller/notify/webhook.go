package notify

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// minKeyBytes is the least that Standard Webhooks allows, in bytes.
const minKeyBytes = 24

// Keys sign a webhook's requests. There is more than one while the secret is being changed.
type Keys [][]byte

// ParseKeys reads secrets in the form that Standard Webhooks gives them, with spaces between.
func ParseKeys(secrets string) (Keys, error) {
	malformed := fmt.Errorf("must be whsec_ and then %d or more random bytes in base64; "+
		"make one with: echo whsec_$(openssl rand -base64 32)", minKeyBytes)
	var keys Keys
	for secret := range strings.FieldsSeq(secrets) {
		encoded, prefixed := strings.CutPrefix(secret, "whsec_")
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !prefixed || err != nil || len(key) < minKeyBytes {
			return nil, malformed
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, malformed
	}
	return keys, nil
}

// Webhook is a target that gets each notification as it is, signed as https://www.standardwebhooks.com describes.
func Webhook(address string, keys Keys) (Target, error) {
	return Target{targetWebhook, func(ctx context.Context, n v1alpha1.Notification) error {
		body, _ := json.Marshal(n) // It came from JSON.
		// The time is the attempt's, because receivers refuse an old one as a replay.
		return post(ctx, address, keys.sign(n.ID, time.Now(), body), body)
	}}, checkAddress(address)
}

func (k Keys) sign(id string, at time.Time, body []byte) http.Header {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	var signatures []string
	for _, key := range k {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {strings.Join(signatures, " ")}}
}
