package model

// site is the environment and the cluster that outputs are worked out for.
type site struct {
	env     *Environment
	cluster *Cluster
}

// builtinOutputs are those that a component has by its type. at may be nil where only the keys matter.
func builtinOutputs(at *site, name string, component *node) *node {
	switch secret, aws := component.get("secret"), component.get("aws"); {
	case secret.fields() != nil:
		return secretOutputs(name, secret)
	case aws.fields() != nil:
		return awsOutputs(at, name, aws)
	case secret.broken():
		return secret
	case aws.broken():
		return aws
	}
	return nil
}

func outputsOf(at *site, name string, component *node) *node {
	return merge(builtinOutputs(at, name, component), component.get("outputs"))
}

func (r *report) checkOutputs(name string, component *node) {
	if component.get("outputs") == nil {
		return
	}
	for _, key := range builtinOutputs(nil, name, component).keys() {
		if own := component.get("outputs", key); own != nil {
			r.add(own, "a component of this type has this output by itself; choose another name")
		}
	}
}
