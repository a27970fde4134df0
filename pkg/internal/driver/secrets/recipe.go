package secrets

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// annotationGenerated holds the versions on the Secret itself, where a crash before the receipt is stored cannot lose them.
const annotationGenerated = "stackbridge.dev/generated"

// recipe is a Secret that stackbridge fills itself. Its receipt is the versions that have been generated.
type recipe struct {
	job
	Spec model.Secret `json:"spec"`
}

func (r *recipe) reads() []client.ObjectKey {
	switch {
	case r.Spec.CopyFrom != nil:
		return []client.ObjectKey{{Namespace: r.Spec.CopyFrom.Namespace, Name: r.Spec.CopyFrom.Name}}
	case r.Spec.Stored != nil:
		return []client.ObjectKey{{Namespace: r.Namespace, Name: model.StoredSecrets}}
	}
	return nil
}

func (r *recipe) made(secret *corev1.Secret) versions {
	var received, noted versions
	// What cannot be read is no record.
	_ = json.Unmarshal([]byte(r.entry.Receipt), &received)
	if secret != nil {
		_ = json.Unmarshal([]byte(secret.Annotations[annotationGenerated]), &noted)
	}
	return received.join(noted)
}

// content is what the Secret should hold, unless something is missing.
type content struct {
	data    values
	typ     corev1.SecretType
	made    versions
	missing *engine.Condition
}

func (r *recipe) content(ctx context.Context, secret *corev1.Secret) (c content, err error) {
	if r.Spec.Generate == nil {
		original, err := read(ctx, r.live, r.reads()[0])
		return take(r.Spec, r.target.Argument(), original), err
	}
	if keys := lost(r.Spec.Generate, r.made(secret), dataOf(secret)); keys != nil {
		return content{missing: lossOf(r.Name, keys)}, nil
	}
	c.data, c.made = generate(r.Spec.Generate, r.made(secret), dataOf(secret))
	c.typ = r.Spec.Type
	return c, nil
}

func (c content) isIn(secret *corev1.Secret) bool {
	return secret.Type == c.typ && maps.EqualFunc(secret.Data, c.data, bytes.Equal)
}

func (r *recipe) observe(ctx context.Context, secret *corev1.Secret) (engine.Observation, error) {
	switch {
	case secret != nil && secret.DeletionTimestamp != nil:
		return engine.Observation{Presence: engine.Terminating, Message: terminating(secret)}, nil
	case r.entry.Removing && (secret == nil || digestOf(secret) == ""):
		return engine.Observation{Presence: engine.Absent}, nil
	case r.entry.Removing:
		return engine.Observation{Presence: engine.Intact}, nil
	}
	c, err := r.content(ctx, secret)
	switch {
	case err != nil:
		return engine.Observation{}, err
	case c.missing != nil && r.Spec.Generate != nil:
		// To call it absent would have it put back.
		lost := engine.Observation{Presence: engine.Intact, Digest: r.entry.Digest, Status: engine.Stalled, Message: c.missing.Message}
		lost.Problem = c.missing.Problem
		lost.Degraded = c.missing.Message
		return lost, nil
	case secret == nil:
		return engine.Observation{Presence: engine.Absent}, nil
	}
	o := engine.Observation{Presence: engine.Intact, Digest: digestOf(secret), Status: engine.Ready}
	if c.missing != nil {
		o.Message = "keeps its last values: " + c.missing.Message
	} else if !c.isIn(secret) {
		o.Presence = engine.Edited
		o.Drift = outOfStep(r.Name)
	}
	return o, nil
}

func (r *recipe) apply(ctx context.Context, secret *corev1.Secret) (engine.Receipt, error) {
	generated := r.Spec.Generate != nil
	if secret != nil {
		err := r.mayOverwrite("Secret", secret)
		if err == nil && !generated {
			err = r.mayDropGenerated(secret)
		}
		if err != nil {
			return "", err
		}
	}
	c, err := r.content(ctx, secret)
	switch {
	case err != nil:
		return "", err
	case c.missing != nil && r.entry.Pending != engine.Apply:
		// Another attempt changes nothing, and the next observation says why.
		return r.entry.Receipt, nil
	case c.missing != nil:
		return "", driver.RefuseFor(c.missing.Problem, c.missing.Status, "%s", c.missing.Message)
	case secret != nil && secret.Type != c.typ && generated:
		return "", driver.Refuse(engine.Stalled, "Secret %s has the type %s, which cannot change without losing its values; "+
			"choose another name", r.Name, secret.Type)
	}
	made, _ := json.Marshal(c.made.join(nil))
	return engine.Receipt(made), r.fill(ctx, secret, c, string(made))
}

// mayDropGenerated refuses to overwrite the generated values that a removed component has left.
func (j job) mayDropGenerated(secret *corev1.Secret) error {
	if j.target.Replacing || secret.Annotations[annotationGenerated] == "" {
		return nil
	}
	return driver.Refuse(engine.Stalled, "Secret %s holds generated values, which would be lost; "+
		"if that is meant, run: stackbridge retry %s --allow-replace", j.Name, j.target.Argument())
}

// fill saves c in secret, which may be nil, and keeps the labels and annotations of others. One of another type is made anew.
func (r *recipe) fill(ctx context.Context, secret *corev1.Secret, c content, made string) error {
	if secret != nil && secret.Type != c.typ {
		if err := erase(ctx, r.live, secret); err != nil {
			return err
		}
		secret = nil
	}
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}
	}
	secret.Type = c.typ
	secret.Data = c.data
	secret.Labels = labels.Merge(secret.Labels, labels.Merge(r.Labels, render.SecretLabels()))
	secret.Annotations = labels.Merge(secret.Annotations, r.Annotations)
	delete(secret.Annotations, annotationGenerated)
	if c.made != nil {
		secret.Annotations[annotationGenerated] = made
	}
	return save(ctx, r.live, secret)
}

// remove leaves generated values until the environment goes, because a volume that was set up with them may outlast its component.
func (r *recipe) remove(ctx context.Context, secret *corev1.Secret) error {
	switch {
	case secret == nil || digestOf(secret) == "":
		return nil
	case r.entry.Retain || r.Spec.Generate != nil && (!r.target.Deleting || r.target.KeepNamespace()):
		return letGo(ctx, r.live, secret)
	}
	return erase(ctx, r.live, secret)
}
