package sources

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	// labelExpires marks a temporary object. Its value is the Unix time from which that may be swept.
	labelExpires = "stackbridge.dev/temporary-until"
	// lifetime covers a fetch and a download, and clocks that differ.
	lifetime   = 5 * time.Minute
	namePrefix = "stackbridge-diff-"
)

// temporaryName matches no source of a plan, whose names end in a dash and ten digits.
var temporaryName = regexp.MustCompile(`^` + namePrefix + `[a-z2-7]{26}$`)

func markTemporary(obj client.Object) {
	obj.SetName(namePrefix + strings.ToLower(rand.Text()[:26]))
	obj.SetLabels(map[string]string{labelExpires: strconv.FormatInt(time.Now().Add(lifetime).Unix(), 10)})
	delete(obj.GetAnnotations(), v1alpha1.AnnotationDigest)
}

// expiry is zero unless obj is temporary. A label proves nothing, since it can be added later. A name cannot.
func expiry(obj client.Object) time.Time {
	seconds, err := strconv.ParseInt(obj.GetLabels()[labelExpires], 10, 64)
	if err != nil || !temporaryName.MatchString(obj.GetName()) || obj.GetLabels()[render.LabelManagedBy] == render.Manager {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// discard removes a temporary object, even after ctx has ended. What it fails to remove is swept.
func (f *Fetcher) discard(ctx context.Context, obj client.Object) {
	ctx = context.WithoutCancel(ctx)
	err := f.live.Delete(ctx, obj)
	// No controller may ever come for the finalizer of a source that none has picked up.
	if source := readiness.SourceOf(obj); err == nil && source != nil && source.Result().NotStarted {
		err = dropFinalizer(ctx, f.live, obj)
	}
	if client.IgnoreNotFound(err) != nil {
		f.log.Warn("cannot remove a temporary object", "namespace", obj.GetNamespace(), "name", obj.GetName(), "error", err)
	}
}

// dropFinalizer removes Flux's, and leaves those of others.
func dropFinalizer(ctx context.Context, live client.Client, obj client.Object) error {
	i := slices.Index(obj.GetFinalizers(), sourcev1.SourceFinalizer)
	if i < 0 {
		return nil
	}
	path := fmt.Sprint("/metadata/finalizers/", i)
	patch, err := json.Marshal([]map[string]string{
		{"op": "test", "path": path, "value": sourcev1.SourceFinalizer}, {"op": "remove", "path": path},
	})
	if err != nil {
		return err
	}
	return live.Patch(ctx, obj, client.RawPatch(types.JSONPatchType, patch))
}

// spareNamespaces hold the sources of environments that have no namespace yet.
type spareNamespaces struct {
	mu   sync.Mutex
	made []*corev1.Namespace
	// current is replaced at renewAt, so that none is swept while it is in use.
	current string
	renewAt time.Time
}

func (s *spareNamespaces) get(ctx context.Context, live client.Client) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.renewAt) {
		return s.current, nil
	}
	namespace := &corev1.Namespace{}
	markTemporary(namespace)
	s.made = append(s.made, namespace)
	if err := live.Create(context.WithoutCancel(ctx), namespace); err != nil {
		return "", fmt.Errorf("making a temporary namespace: %w", err)
	}
	s.current = namespace.Name
	s.renewAt = time.Now().Add(lifetime / 2)
	return s.current, nil
}
