package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// Change is one write to the cluster's etcd.
type Change struct {
	// Position orders all changes. It is the object's resource version.
	Position int64 `json:"mod_revision,string"`
	// Key is such as /registry/deployments/NAMESPACE/NAME.
	Key []byte
	// Value is empty if the object has gone.
	Value []byte
}

// Object decodes the value.
func (c Change) Object() (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if bytes.HasPrefix(c.Value, []byte("{")) {
		return object, object.UnmarshalJSON(c.Value)
	}
	typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(c.Value, nil, nil)
	if err == nil {
		object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return object, err
}

// Position is that of the cluster's newest change.
func (c *ControlPlane) Position(ctx context.Context) (int64, error) {
	body, err := c.askEtcd(ctx, "kv/range", `{"key": "AA=="}`)
	if err != nil {
		return 0, err
	}
	defer func() { _ = body.Close() }()
	var reply struct {
		Header struct {
			Revision int64 `json:",string"`
		}
	}
	err = json.NewDecoder(body).Decode(&reply)
	return reply.Header.Revision, err
}

// Follow calls each with every change after a position, in order, until there is an error or ctx ends.
// It reads etcd itself, because an API server that restarts has forgotten the versions that a watch has yet
// to see. etcd numbers its writes without gaps, so a missed one is an error.
func (c *ControlPlane) Follow(ctx context.Context, after int64, each func(Change) error) error {
	body, err := c.askEtcd(ctx, "watch",
		fmt.Sprintf(`{"create_request": {"key": "AA==", "range_end": "AA==", "start_revision": %d}}`, after+1))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	for stream := json.NewDecoder(body); ; {
		var reply struct {
			Result struct {
				Canceled bool
				Events   []struct{ KV Change }
			}
		}
		if err := stream.Decode(&reply); err != nil {
			return fmt.Errorf("watching etcd after position %d: %w", after, err)
		}
		if reply.Result.Canceled {
			return fmt.Errorf("etcd no longer has the changes after position %d", after)
		}
		for _, event := range reply.Result.Events {
			if event.KV.Position > after+1 {
				return fmt.Errorf("the watch of etcd went from position %d to %d", after, event.KV.Position)
			}
			after = event.KV.Position
			if err := each(event.KV); err != nil {
				return err
			}
		}
	}
}

// askEtcd uses etcd's JSON gateway, where keys are in base64, and from a zero byte to a zero byte means all.
func (c *ControlPlane) askEtcd(ctx context.Context, route, body string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.etcdURL+"/v3/"+route, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("POST %s: %s", request.URL, response.Status)
	}
	return response.Body, nil
}
