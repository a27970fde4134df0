package model

import (
	"strings"
	"testing"
)

func TestResolveAsksForTheUnitOfATTL(t *testing.T) {
	bundle, _ := Parse("", File{Name: "dev.yaml", Data: []byte(
		`{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: dev}, spec: {stack: shop, ttl: 2}}`)})
	_, problems := bundle.Resolve(0)
	if strings.Count(problems.Error(), "spec.ttl: 2 needs a unit") != 1 {
		t.Errorf("got %v", problems)
	}
}
