package secrets

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// values are a Secret's data. They must reach no message.
type values map[string][]byte

// versions holds the version at which each key was generated.
type versions map[string]int

// join returns the higher version of each key.
func (v versions) join(other versions) versions {
	joined := versions{}
	maps.Copy(joined, v)
	for key, version := range other {
		joined[key] = max(joined[key], version)
	}
	return joined
}

// lost lists the keys that were generated and are gone. Making them anew would lock out whatever was set up with them.
func lost(want map[string]model.Generated, made versions, have values) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if len(have[key]) == 0 && made[key] >= want[key].Version {
			keys = append(keys, key)
		}
	}
	return keys
}

func outOfStep(secret string) string {
	return "Secret " + secret + " is out of step, and will be brought up to date"
}

func lossOf(secret string, keys []string) string {
	return fmt.Sprintf("Secret %s has lost the generated %s; restore the Secret, or raise the key's version to make a new value",
		secret, strings.Join(keys, ", "))
}

// generate adds the values that are yet to be made, of which none may be lost. It drops none, so a rollback
// keeps them all. A value that it finds and did not make counts as made.
func generate(want map[string]model.Generated, made versions, have values) (values, versions) {
	next, record := values{}, made.join(nil)
	maps.Copy(next, have)
	for key, g := range want {
		if len(have[key]) == 0 || made[key] > 0 && made[key] < g.Version {
			next[key] = random(g.Length)
		}
		record[key] = max(made[key], g.Version)
	}
	return next, record
}

// random gives letters and digits, which need no escaping in a URL or a shell.
func random(length int) []byte {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	text := make([]byte, 0, length)
	for b := make([]byte, 1); len(text) < length; {
		_, _ = rand.Read(b) // It never fails.
		// Wrapping round would favour the first letters.
		if i := int(b[0] & 63); i < len(alphabet) {
			text = append(text, alphabet[i])
		}
	}
	return text
}

// take gives the content of a Secret that follows original, which may be nil, or says what is missing.
func take(s model.Secret, environment string, original *corev1.Secret) (data values, typ corev1.SecretType, missing string) {
	if from := s.CopyFrom; from != nil {
		switch {
		case original == nil:
			return nil, "", fmt.Sprintf("secret %q not found in namespace %s", from.Name, from.Namespace)
		case original.Type == corev1.SecretTypeServiceAccountToken:
			return nil, "", fmt.Sprintf("Secret %s/%s is a ServiceAccount's token, which is not copied", from.Namespace, from.Name)
		}
		return original.Data, original.Type, ""
	}
	data = values{}
	for _, key := range slices.Sorted(maps.Keys(s.Stored)) {
		data[key] = dataOf(original)[s.Stored[key]]
		if len(data[key]) == 0 {
			return nil, "", fmt.Sprintf("the secret %s is not set; run: stackbridge secret set %s %[1]s", s.Stored[key], environment)
		}
	}
	return data, s.Type, ""
}
