package secrets

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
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

// lack is the condition of a Secret whose content is missing.
func lack(status engine.Status, message, summary, remedy string) *engine.Condition {
	problem := engine.Problem{Reason: v1alpha1.ReasonMissingSecret, Summary: summary, Remedy: remedy}
	return &engine.Condition{Status: status, Message: message, Problem: problem}
}

func lossOf(secret string, keys []string) *engine.Condition {
	const raise = "or raise the key's version to make a new value"
	names := strings.Join(keys, ", ")
	return lack(engine.Stalled, fmt.Sprintf("Secret %s has lost the generated %s; restore the Secret, %s", secret, names, raise),
		fmt.Sprintf("Secret %s has lost %s", secret, names), "restore the Secret from a backup, "+raise)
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

// take gives the content of a Secret that follows original, which may be nil.
func take(s model.Secret, environment string, original *corev1.Secret) content {
	if from := s.CopyFrom; from != nil {
		switch {
		case original == nil:
			return content{missing: lack(engine.Failing, fmt.Sprintf("secret %q not found in namespace %s", from.Name, from.Namespace),
				fmt.Sprintf("Secret %s, the original, does not exist in namespace %s", from.Name, from.Namespace),
				"create it, or correct copyFrom")}
		case original.Type == corev1.SecretTypeServiceAccountToken:
			message := fmt.Sprintf("Secret %s/%s is a ServiceAccount's token, which is not copied", from.Namespace, from.Name)
			return content{missing: &engine.Condition{Status: engine.Failing, Message: message}}
		}
		return content{data: original.Data, typ: original.Type}
	}
	data := values{}
	for _, key := range slices.Sorted(maps.Keys(s.Stored)) {
		name := s.Stored[key]
		data[key] = dataOf(original)[name]
		if len(data[key]) == 0 {
			set := fmt.Sprintf("run: stackbridge secret set %s %s", environment, name)
			return content{
				missing: lack(engine.Failing, "the secret "+name+" is not set; "+set, "the stored secret "+name+" is not set", set),
			}
		}
	}
	return content{data: data, typ: s.Type}
}
