package customresource

import (
	"testing"
	"time"
)

func TestOnlyEditsUnsettleAFamily(t *testing.T) {
	m, first := newMirror(), time.Unix(1, 0)
	created := object("Environment", "name: dev", "stack: shop")
	m.update(nil, created, first)

	finalized := object("Environment", "name: dev, finalizers: [ours]", "stack: shop")
	m.update(created, finalized, time.Unix(2, 0))
	if objects, changed := m.family(headOf(created)); len(objects) != 1 || objects[0] != finalized || !changed.Equal(first) {
		t.Errorf("after a finalizer: %v, changed at %v", objects, changed)
	}

	labelled := object("Environment", "name: dev, labels: {stage: dev}", "stack: shop")
	m.update(finalized, labelled, time.Unix(3, 0))
	if _, changed := m.family(headOf(created)); changed.Equal(first) {
		t.Error("a label is no edit")
	}
}

func TestAResourceIsInOneFamily(t *testing.T) {
	m := newMirror()
	before, after := object("Environment", "name: dev", "stack: shop"), object("Environment", "name: dev", "stack: blog")
	m.update(nil, before, time.Now())
	if heads := m.update(before, after, time.Now()); len(heads) != 2 || len(m.families) != 1 || m.families[headOf(after)] == nil {
		t.Errorf("a move wakes %v, and leaves %v", heads, m.families)
	}
	m.update(after, nil, time.Now())
	if len(m.families) != 0 {
		t.Errorf("a deletion leaves %v", m.families)
	}
}
