package sources

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	// fetchTimeout frees Flux's worker, and has it say what hung, before patience ends.
	fetchTimeout = patience - 5*time.Second
	// A fetch is looked at less often the longer it takes.
	firstPoll, lastPoll = 20 * time.Millisecond, 500 * time.Millisecond
)

var (
	// lagging matches what Flux says of a chart while its cache lacks the repository that was made a moment before.
	lagging = regexp.MustCompile(`no artifact available for|failed to get source`)
	// absent matches a host, chart, version, tag, branch or commit that is not there, which no other login would change.
	absent = regexp.MustCompile(`invalid chart reference|no '[^']*' chart with version|could not locate a version matching|` +
		`failed to get 'oci://.*: not found|(MANIFEST|NAME)_UNKNOWN|no match found for semver|` +
		`couldn't find remote ref|unable to resolve commit object|no such host`)
)

// fetchCopies has Flux fetch temporary copies of a chain. Even a repository that is there is copied, since its index may be stale.
func (f *Fetcher) fetchCopies(ctx context.Context, namespace string, c chain) outcome {
	if err, silent := f.silent.Load(c.shard); silent {
		return outcome{err: err.(error)}
	}
	if namespace != "" {
		o := f.fetchIn(ctx, namespace, c)
		if !apierrors.IsNotFound(o.err) && !apierrors.HasStatusCause(o.err, corev1.NamespaceTerminatingCause) {
			return o
		}
		if c.needs != "" {
			return outcome{err: tooEarly(c), own: true}
		}
	}
	spare, err := f.spare.get(ctx, f.live)
	if err != nil {
		return outcome{err: err}
	}
	return f.fetchIn(ctx, spare, c)
}

func (f *Fetcher) fetchIn(ctx context.Context, namespace string, c chain) outcome {
	deadline := time.Now().Add(f.patience)
	var last client.Object
	for _, n := range c.nodes {
		obj, err := temporaryCopy(n, namespace, last)
		if err != nil {
			return outcome{err: err}
		}
		// Even a request that fails may have made it. One that is cut off could make it after its removal.
		defer f.discard(ctx, obj)
		if err := f.live.Create(context.WithoutCancel(ctx), obj); err != nil {
			return outcome{err: fmt.Errorf("making a temporary %s: %w", n.ID.Kind(), err), own: true}
		}
		result, err := f.await(ctx, obj, deadline)
		if err != nil {
			return outcome{err: fmt.Errorf("reading a temporary %s: %w", n.ID.Kind(), err), own: true}
		}
		if result.Status != engine.Ready {
			// The namespace may be another tenant's.
			name := regexp.MustCompile("(" + regexp.QuoteMeta(namespace) + "[/-])?" + obj.GetName())
			result.Message = name.ReplaceAllLiteralString(result.Message, n.ID.Name())
			return f.failure(c, n, result)
		}
		last = obj
	}
	if c.lookOnly {
		return outcome{artifact: renderer.Artifact{Revision: readiness.SourceOf(last).Fetched()}}
	}
	artifact, err := f.download(ctx, last)
	return outcome{artifact: artifact, err: err}
}

func (f *Fetcher) failure(c chain, n engine.Node, result readiness.Result) outcome {
	switch {
	case result.NotStarted:
		var shard string
		if c.shard != "" {
			shard = " on shard " + c.shard
		}
		err := fault.New("no source-controller has answered%s within %s", shard, f.patience).
			Fix("an administrator learns whether one runs from: stackbridge check")
		f.silent.Store(c.shard, err)
		return outcome{err: err}
	case result.Status == engine.Working:
		return outcome{err: errors.New(fault.Join(fmt.Sprintf("Flux has not fetched its source within %s", f.patience), result.Message))}
	}
	usesLogin := c.needs != "" || c.buildsChart() && n.ID.Kind() == sourcev1.HelmChartKind
	// Unready is a host that is down, and would keep each caller waiting.
	own := usesLogin && result.Status != engine.Unready && !absent.MatchString(result.Message)
	return outcome{err: errors.New(result.Message), own: own}
}

// await reads obj until Flux gives its first answer. The result is Working if the deadline comes first.
func (f *Fetcher) await(ctx context.Context, obj client.Object, deadline time.Time) (readiness.Result, error) {
	for pause := firstPoll; ; pause = min(pause+pause/4, lastPoll) {
		result := readiness.SourceOf(obj).Result()
		if lagging.MatchString(result.Message) {
			result.Status = engine.Working
		}
		if result.Status != engine.Working || time.Now().After(deadline) {
			return result, nil
		}
		if !wake.Pause(ctx, pause) {
			return result, ctx.Err()
		}
		if err := f.live.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return result, err
		}
	}
}

// temporaryCopy has none of the labels of an environment's objects, except the shard's. repository is the copy that a chart is to read.
func temporaryCopy(n engine.Node, namespace string, repository client.Object) (client.Object, error) {
	obj, err := kube.New(n.ID.Kind())
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(n.Spec, obj); err != nil {
		return nil, fmt.Errorf("reading %s: %w", n.ID, err)
	}
	switch o := obj.(type) {
	case *sourcev1.GitRepository:
		o.Spec.Timeout = hurried(o.Spec.Timeout)
	case *sourcev1.OCIRepository:
		o.Spec.Timeout = hurried(o.Spec.Timeout)
	case *sourcev1.HelmRepository:
		o.Spec.Timeout = hurried(o.Spec.Timeout)
	case *sourcev1.HelmChart:
		if repository == nil {
			return nil, fmt.Errorf("%s has no repository", n.ID)
		}
		o.Spec.SourceRef.Name = repository.GetName()
	default:
		return nil, fmt.Errorf("%s is no source", n.ID)
	}
	shard := obj.GetLabels()[render.LabelShard]
	markTemporary(obj)
	obj.SetNamespace(namespace)
	if shard != "" {
		obj.GetLabels()[render.LabelShard] = shard
	}
	if !readiness.SourceOf(obj).Static() {
		// Flux would add it in a run of its own, and start the real one 0.7 s later.
		obj.SetFinalizers([]string{sourcev1.SourceFinalizer})
	}
	return obj, nil
}

func hurried(timeout *metav1.Duration) *metav1.Duration {
	if timeout != nil && timeout.Duration < fetchTimeout {
		return timeout
	}
	return &metav1.Duration{Duration: fetchTimeout}
}
