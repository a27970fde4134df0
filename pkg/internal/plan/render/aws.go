package render

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// annotationRole has EKS give a ServiceAccount's Pods the credentials of a role.
const annotationRole = "eks.amazonaws.com/role-arn"

func (b *builder) aws(c model.Component) {
	s := c.AWS
	// The model has refused what is too large.
	template, _ := s.Template()
	spec := CloudFormationSpec{
		StackName: s.StackName(), AccountID: s.Account.AccountID, Region: s.Account.Region, RoleARN: s.Account.RoleARN, Template: template,
		Tags: map[string]string{v1alpha1.LabelTenant: b.env.Tenant, v1alpha1.LabelEnvironment: b.env.Name, v1alpha1.LabelComponent: c.Name},
	}
	node := b.component(c, nodekind.CloudFormation)
	node.Identity = fmt.Sprintf("CloudFormation stack %s in %s, %s", spec.StackName, spec.AccountID, spec.Region)
	node.Exclusive = node.Identity
	for _, holder := range s.Holders() {
		node.Data = append(node.Data, engine.DataStore{Name: holder.Description, Stays: holder.Retained})
	}
	stack := b.add(b.object(ownAPI, CloudFormationKind, c.Name, spec), node)
	b.releases[c.Name] = []engine.ID{stack}
	if s.Role == nil {
		return
	}
	for _, name := range s.Role.ServiceAccounts {
		obj := b.object(corev1.SchemeGroupVersion, "ServiceAccount", name, nil)
		obj.Annotations = map[string]string{annotationRole: s.PodRole().ARN}
		account := b.component(c, nodekind.Object)
		account.After = append(account.After, stack)
		account.Identity = node.Identity
		b.run(obj, account)
	}
}

// CloudFormationKind is the kind of a rendered CloudFormation stack.
const CloudFormationKind = "CloudFormationStack"

// CloudFormationSpec is the spec of that kind. It holds all that it takes to find the stack again, whatever has become of the Cluster.
type CloudFormationSpec struct {
	StackName string `json:"stackName"`
	AccountID string `json:"accountId"`
	Region    string `json:"region"`
	// RoleARN, if set, is assumed for every call.
	RoleARN string `json:"roleArn,omitempty"`
	// Tags go on the stack, and from there on its resources.
	Tags     map[string]string `json:"tags"`
	Template json.RawMessage   `json:"template"`
}
