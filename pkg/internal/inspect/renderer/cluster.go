package renderer

import (
	"context"
	"encoding/json"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cluster is what one job sees of the cluster. It asks the server once for each thing.
type cluster struct {
	// Client is nil. Flux's libraries want a whole one, and call only Get.
	client.Client
	child *child
	known map[Query][]byte
}

func (c *child) cluster() *cluster { return &cluster{child: c, known: map[Query][]byte{}} }

func (c *cluster) read(query Query) ([]byte, error) {
	if data, ok := c.known[query]; ok {
		return data, nil
	}
	data, err := c.child.ask(fromChild{Query: &query})
	if err == nil {
		c.known[query] = data
	}
	return data, err
}

// Get reads a ConfigMap or a Secret.
func (c *cluster) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := reflect.TypeOf(into).Elem().Name()
	data, err := c.read(Query{APIVersion: "v1", Kind: kind, Namespace: key.Namespace, Name: key.Name})
	if err != nil {
		return err
	}
	if len(data) == 0 {
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind}, key.Name)
	}
	return json.Unmarshal(data, into)
}

func (c *cluster) lookup(apiVersion, kind, namespace, name string) (object, error) {
	found := object{}
	data, err := c.read(Query{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	if err == nil && len(data) > 0 {
		err = kjson.Unmarshal(data, &found)
	}
	return found, err
}
