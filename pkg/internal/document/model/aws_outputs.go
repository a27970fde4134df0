package model

import "github.com/stackbridge/stackbridge/pkg/internal/document/cfn"

// awsSite says where a component's stack belongs, and whether the tenant has an account there.
func (at *site) awsSite(component string) (cfn.Site, bool) {
	if at == nil {
		return cfn.Site{}, false
	}
	s := cfn.Site{Tenant: at.env.Tenant, Environment: at.env.Name, Namespace: at.env.Namespace, Component: component}
	account := at.cluster.Account(s.Tenant)
	if account == nil || !at.cluster.spec().get("aws").sound() {
		return s, false
	}
	s.Account = *account
	return s, true
}

// awsOutputs are those that every aws component has. They follow from the keys of body.
// Without a site, only their keys are right.
func awsOutputs(at *site, component string, body *node) *node {
	s, _ := at.awsSite(component)
	outputs := mapping{}
	for kind, name := range map[string]func(string) cfn.Named{
		"keys": s.Key, "buckets": s.Bucket, "topics": s.Topic, "queues": s.Queue, "functions": s.Function,
	} {
		resources, all := body.get(kind), map[string]any{}
		for _, key := range resources.keys() {
			one := namedOutputs(name(key))
			if kind == "queues" && resources.get(key, "deadLetterAfter") != nil {
				one["deadLetters"] = namedOutputs(s.DeadLetters(key))
			}
			all[key] = one
		}
		outputs[kind] = grow(body.below(kind, nil), all)
		if resources.broken() {
			outputs[kind] = resources
		}
	}
	if body.get("role") != nil {
		outputs["roleArn"] = body.below("role", s.PodRole().ARN)
	}
	return body.with(outputs)
}

func namedOutputs(n cfn.Named) map[string]any {
	outputs := map[string]any{"name": n.Name, "arn": n.ARN}
	if n.URL != "" {
		outputs["url"] = n.URL
	}
	return outputs
}
