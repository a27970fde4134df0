package model

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/promql"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const defaultNamespaceLabel = "namespace"

// Check has exactly one of its fields.
type Check struct {
	Job    *JobCheck    `json:",omitzero"`
	Metric *MetricCheck `json:",omitzero"`
}

// JobCheck is a container to run. Its JSON form is stored.
type JobCheck struct {
	Image              string                        `json:"image"`
	Command            []string                      `json:"command,omitempty"`
	Args               []string                      `json:"args,omitempty"`
	Env                map[string]string             `json:"env,omitempty"`
	EnvFrom            []corev1.EnvFromSource        `json:"envFrom,omitempty"`
	Resources          corev1.ResourceRequirements   `json:"resources,omitzero"`
	ImagePullSecrets   []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	ServiceAccountName string                        `json:"serviceAccountName,omitempty"`
}

// MetricCheck is a query and its bounds. Its JSON form is stored.
type MetricCheck struct {
	// Query is as it is written. [Cluster.Confine] gives what is sent.
	Query string          `json:"query"`
	Min   *float64        `json:"min,omitempty"`
	Max   *float64        `json:"max,omitempty"`
	For   metav1.Duration `json:"for,omitzero"`
}

func checkShape() *shape {
	s := shapeOf[v1alpha1.Check]()
	s.set("job.command", stringList(nil))
	s.set("job.args", stringList(nil))
	s.set("job.env", stringMap(satisfies(validation.IsEnvVarName, "a variable's name of letters, digits, _, . and -"), nil))
	s.set("job.envFrom", shapeOf[[]corev1.EnvFromSource]())
	s.set("job.resources", shapeOf[corev1.ResourceRequirements]())
	s.set("job.imagePullSecrets", shapeOf[[]corev1.LocalObjectReference]())
	s.set("metric.min", &shape{kind: kindNumber})
	s.set("metric.max", &shape{kind: kindNumber})
	delete(s.at("job.resources").fields, "claims")
	names := []string{"job.envFrom.*.secretRef.name", "job.envFrom.*.configMapRef.name", "job.imagePullSecrets.*.name"}
	for _, name := range names {
		s.at(name).check = checkObjectName
	}
	return s.require(names...).require("job.image", "metric.query").checks(checks{
		"job.image":              matches(`^\w[\w./:@-]{0,511}$`, "an image such as registry.example.com/shop/tests:1.2"),
		"job.serviceAccountName": checkObjectName,
		"metric.query":           promql.Check,
	})
}

func checkPrometheusURL(s string) error {
	u, err := parseURL(s, "https", "http")
	switch {
	case err != nil:
		return err
	case u.User != nil || strings.ContainsAny(s, "?#"):
		return errors.New("takes only a host, a port and a path")
	case strings.Contains(u.Path+"/", "/api/v1/"):
		return fault.New("names a part of the API").Fix("end it before /api/v1")
	}
	return nil
}

func (x *resolver) checkComponent(c *Component, n *node) {
	c.Check = &Check{}
	written := x.layout.components.get(c.Name)
	if c.TargetNamespace != "" {
		x.forbid(written, "targetNamespace", "a check stays in the environment's namespace")
	}
	if c.NoWait {
		x.forbid(written, "wait", "a check is always waited for")
	}
	if c.Retain {
		x.forbid(written, "deletionPolicy", "a check leaves nothing to retain")
	}
	switch body := x.oneOf(n, []string{"job", "metric"}); {
	case body == nil || !body.sound():
	case n.get("job") != nil:
		c.Check.Job = &JobCheck{}
		x.decode(body, c.Check.Job)
		for _, source := range body.get("envFrom").items() {
			x.oneOf(source, []string{"secretRef", "configMapRef"})
		}
	default:
		c.Check.Metric = x.metric(body, cmp.Or(c.Timeout, x.timeout))
	}
}

func (x *resolver) metric(n *node, timeout time.Duration) *MetricCheck {
	x.checkAnswerable(n.get("query"))
	m := &MetricCheck{Query: n.get("query").text(), For: metav1.Duration{Duration: duration(n.get("for"))}}
	x.decode(n.get("min"), &m.Min)
	x.decode(n.get("max"), &m.Max)
	switch {
	case m.Min == nil && m.Max == nil:
		x.refuse(n, fault.New("has no bound").Fix("add min, max or both"))
	case m.Min != nil && m.Max != nil && *m.Min > *m.Max:
		x.refuse(n.get("min"), fault.New("%v is more than the max of %v, so no answer could pass", *m.Min, *m.Max).Fix("swap them"))
	}
	if m.For.Duration >= timeout && !x.env.spec().get("timeout").broken() {
		x.refuse(n.get("for"), fault.New("%s does not fit into the timeout of %s", m.For.Duration, timeout).
			Fix("shorten it, or raise the timeout, which must also cover the release of what is checked"))
	}
	return m
}

// checkAnswerable notes a query that the Cluster would not send.
func (x *resolver) checkAnswerable(query *node) {
	if err := promql.Check(query.text()); err != nil {
		x.refuse(query, err)
		return
	}
	if x.cluster.implied || x.cluster.flawed {
		return
	}
	if _, err := x.cluster.Confine(query.text(), x.env.Tenant, x.env.Namespace); err != nil {
		x.unanswerable = append(x.unanswerable, query.problem(err))
	}
}

// Confine gives a query as it may be sent for a tenant's namespace. The result is never stored, so that no revision keeps a right.
func (c *Cluster) Confine(query, tenant, namespace string) (string, error) {
	if c.Spec.Prometheus == nil {
		return "", fault.New("the cluster %s has no Prometheus to ask", c.Name).
			Fix("set the Cluster's spec.prometheus, or disable this component")
	}
	label := c.confiningLabel(tenant)
	if label == "" {
		return query, nil
	}
	confined, foreign, err := promql.Confine(query, label, namespace)
	if foreign != "" {
		return "", fault.New("asks for %s, and may read only the series of the namespace %s", clip(foreign), namespace).
			Fix("remove that matcher, or add %s to the Cluster's spec.prometheus.unconfinedTenants", tenant)
	}
	return confined, err
}

// confiningLabel is empty for a tenant that reads all series of c's Prometheus.
func (c *Cluster) confiningLabel(tenant string) string {
	if c.privileges(tenant) || covers(c.Spec.Prometheus.UnconfinedTenants, tenant) {
		return ""
	}
	return cmp.Or(c.Spec.Prometheus.NamespaceLabel, defaultNamespaceLabel)
}

// NarrowsQueries reports whether c may refuse a query of the tenant that was has sent.
// That is not among the [Cluster.Rights], a change of which makes a revision.
func (c *Cluster) NarrowsQueries(was *Cluster, tenant string) bool {
	if was.Spec.Prometheus == nil || c.Spec.Prometheus == nil {
		return was.Spec.Prometheus != nil
	}
	label := c.confiningLabel(tenant)
	return label != "" && label != was.confiningLabel(tenant)
}

// orderChecks puts each check that has no dependsOn after every component that is no check, and does not wait for such a one.
func (x *resolver) orderChecks(enabled map[string]*Component, implied map[string][]edge) {
	all := x.layout.components
	isCheck := func(name string) bool { return all.get(name, string(TypeCheck)) != nil }
	isOpen := func(name string) bool { return isCheck(name) && all.get(name, "dependsOn") == nil }
	behind := map[string]bool{}
	var isBehind func(name string) bool
	isBehind = func(name string) bool {
		if _, entered := behind[name]; !entered {
			behind[name] = false // This ends a cycle.
			edges := append(writtenEdges(all.get(name)), implied[name]...)
			behind[name] = isOpen(name) || slices.ContainsFunc(edges, func(e edge) bool { return isBehind(e.to) })
		}
		return behind[name]
	}
	checked := slices.DeleteFunc(slices.Clone(x.layout.order), func(name string) bool {
		return enabled[name] == nil || isCheck(name) || isBehind(name)
	})
	for name, c := range enabled {
		if c.Check == nil || !isOpen(name) {
			continue
		}
		for _, other := range checked {
			implied[name] = append(implied[name], edge{to: other, at: all.get(name)})
		}
	}
}
