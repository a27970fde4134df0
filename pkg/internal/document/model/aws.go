package model

import (
	"cmp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/cfn"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// awsChecker checks what the parts of one aws component say of each other, and of the world outside.
type awsChecker struct {
	*resolver
	stack *cfn.Stack
	body  *node
}

func (x *resolver) aws(c *Component, n *node) {
	at, usable := x.awsSite(c.Name)
	stack := &cfn.Stack{Site: at}
	c.AWS = stack
	switch {
	case !x.cluster.spec().get("aws").sound():
	case x.cluster.Spec.AWS == nil:
		x.refuse(n, fault.New("the cluster %s has no AWS account", x.cluster.Name).
			Fix("give the Cluster a spec.aws, or disable this component"))
	case !usable:
		x.refuse(n, fault.New("the cluster %s does not let the tenant %s use its AWS account", x.cluster.Name, x.env.Tenant).
			Fix("add it to the Cluster's spec.aws.tenants"))
	}
	if !usable || !n.sound() {
		return
	}
	faults := x.faults
	x.decode(n, stack)
	(awsChecker{x, stack, n}).check()
	if x.faults > faults {
		return
	}
	template, excesses := stack.Template()
	if len(excesses) > 0 {
		// One that fits is small. This one may be the first of hundreds, which need not all be made.
		_ = x.budget.Charge(0, len(template))
	}
	for _, excess := range excesses {
		x.refuse(n.get(excess.Field...), excess.Err)
	}
}

func (c awsChecker) check() {
	s := c.stack
	if len(s.Keys)+len(s.Buckets)+len(s.Topics)+len(s.Queues)+len(s.Functions) == 0 && s.Role == nil {
		c.add(c.body, "needs a resource, as in buckets: {files: {}}")
	}
	for _, key := range c.body.get("buckets").keys() {
		c.key(c.body.get("buckets", key, "key"), s.Buckets[key].Keeping)
	}
	for _, key := range c.body.get("topics").keys() {
		if n := c.body.get("topics", key, "key"); n != nil {
			c.has("key", n)
		}
	}
	for _, key := range c.body.get("queues").keys() {
		c.key(c.body.get("queues", key, "key"), s.Queues[key].Keeping)
		c.subscriptions(c.body.get("queues", key, "subscriptions"))
	}
	for _, key := range c.body.get("functions").keys() {
		c.function(c.body.get("functions", key), s.Functions[key])
	}
	if s.Role != nil {
		c.role(c.body.get("role"))
	}
}

// has reports n unless it names one of the component's resources of a kind.
func (c awsChecker) has(kind string, n *node) bool {
	known := c.body.get(kind + "s")
	if known.get(n.text()) == nil {
		c.unknown(n, kind, n.text(), known)
		return false
	}
	return true
}

// key checks the KMS key that n names for a bucket or a queue.
func (c awsChecker) key(n *node, holder cfn.Keeping) {
	if n != nil && c.has("key", n) && holder.Retained() && !c.stack.Keys[n.text()].Retained() {
		c.refuse(n, fault.New("the key %s has deletionPolicy: delete, so this would be retained but unreadable", n.text()).
			Fix("retain the key, or delete this too"))
	}
}

func (c awsChecker) subscriptions(n *node) {
	subscribed := map[string]string{}
	for _, key := range n.keys() {
		topic := n.get(key, "topic")
		if !strings.HasPrefix(topic.text(), "arn:") {
			c.has("topic", topic)
		} else if err := checkTopicARN(topic.text()); err != nil {
			c.refuse(topic, err)
		} else {
			c.reach(topic, topic.text())
		}
		arn := c.stack.TopicARN(cfn.Subscription{Topic: topic.text()})
		if other, twice := subscribed[arn]; twice {
			c.refuse(topic, fault.New("the subscription %s has the same topic", other).Fix("remove one"))
		}
		subscribed[arn] = key
	}
}

func (c awsChecker) function(n *node, f cfn.Function) {
	if repository, err := c.stack.Repository(f.Image); err != nil {
		c.add(n.get("image"), "%q is not %v", clip(f.Image), err)
	} else {
		c.reach(n.get("image"), repository)
	}
	for _, queue := range n.get("queues").items() {
		if hidden := c.stack.Queues[queue.text()].Visibility(); c.has("queue", queue) && hidden < f.Timeout() {
			c.refuse(queue, fault.New("the queue hides a message for %d seconds, and the function may run for %d", hidden, f.Timeout()).
				Fix("raise the queue's visibilityTimeoutSeconds"))
		}
	}
	c.statements(n.get("statements"))
}

func (c awsChecker) role(n *node) {
	if c.stack.Account.OIDCProvider == "" {
		c.refuse(n, fault.New("a role needs the issuer of the cluster %s", c.cluster.Name).Fix("set the Cluster's spec.aws.oidcProvider"))
	}
	for _, account := range c.some(n.get("serviceAccounts")) {
		owner := cmp.Or(c.accounts[account.text()], c.stack.Component)
		c.accounts[account.text()] = owner
		if owner != c.stack.Component {
			c.refuse(account, fault.New("the components %s and %s would share the ServiceAccount %s, which can have one role",
				owner, c.stack.Component, account.text()).Fix("use statements to reach the other's resources"))
		}
	}
	c.stack.Role.ServiceAccounts = sortedSet(c.stack.Role.ServiceAccounts)
	c.statements(n.get("statements"))
}

func (c awsChecker) statements(n *node) {
	for _, key := range n.keys() {
		c.some(n.get(key, "actions"))
		for _, resource := range c.some(n.get(key, "resources")) {
			c.reach(resource, resource.text())
		}
	}
}

// some gives the items of a list that must have one.
func (c awsChecker) some(n *node) list {
	if len(n.items()) == 0 {
		c.refuse(n, fault.New("is empty").Fix("name at least one"))
	}
	return n.items()
}

func (c awsChecker) reach(n *node, arn string) {
	if !c.stack.Reaches(arn) {
		c.refuse(n, fault.New("%.200s is neither the tenant %s's own nor granted to it", arn, c.env.Tenant).
			Fix("use a component's output, or grant it in spec.aws.grants of the cluster %s", c.cluster.Name))
	}
}
