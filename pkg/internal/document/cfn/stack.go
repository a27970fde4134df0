// Package cfn turns an aws component into names and a CloudFormation template. It is pure.
package cfn

import (
	"iter"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Stack is an aws component whose references have been checked. The fields are those of
// [v1alpha1.AWS], and zero where the document leaves them out.
type Stack struct {
	Site

	Keys      map[string]Key      `json:"keys,omitempty"`
	Buckets   map[string]Bucket   `json:"buckets,omitempty"`
	Topics    map[string]Topic    `json:"topics,omitempty"`
	Queues    map[string]Queue    `json:"queues,omitempty"`
	Functions map[string]Function `json:"functions,omitempty"`
	Role      *Role               `json:"role,omitempty"`
}

// Keeping is part of whatever holds data.
type Keeping struct {
	DeletionPolicy v1alpha1.DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Retained says whether the resource outlasts its place in the stack.
func (k Keeping) Retained() bool { return k.DeletionPolicy != v1alpha1.DeletionPolicyDelete }

// Key is a KMS key and its alias.
type Key struct{ Keeping }

// Bucket is an S3 bucket.
type Bucket struct {
	Keeping
	Key             string `json:"key,omitempty"`
	Versioning      bool   `json:"versioning,omitempty"`
	ExpireAfterDays int    `json:"expireAfterDays,omitempty"`
}

// Topic is an SNS topic.
type Topic struct {
	Key string `json:"key,omitempty"`
}

// Queue is an SQS queue, and perhaps a second one for its dead letters.
type Queue struct {
	Keeping
	Key                      string                  `json:"key,omitempty"`
	VisibilityTimeoutSeconds int                     `json:"visibilityTimeoutSeconds,omitempty"`
	DeadLetterAfter          int                     `json:"deadLetterAfter,omitempty"`
	Subscriptions            map[string]Subscription `json:"subscriptions,omitempty"`
}

// Subscription has one of the stack's topics, or an ARN.
type Subscription struct {
	Topic              string `json:"topic"`
	RawMessageDelivery bool   `json:"rawMessageDelivery,omitempty"`
}

// Function is a Lambda function, its log and its role.
type Function struct {
	Image          string               `json:"image"`
	Architecture   string               `json:"architecture,omitempty"`
	MemoryMB       int                  `json:"memoryMB,omitempty"`
	TimeoutSeconds int                  `json:"timeoutSeconds,omitempty"`
	Env            map[string]string    `json:"env,omitempty"`
	Queues         []string             `json:"queues,omitempty"`
	Statements     map[string]Statement `json:"statements,omitempty"`
}

// Role is the role of Pods.
type Role struct {
	ServiceAccounts []string             `json:"serviceAccounts"`
	Statements      map[string]Statement `json:"statements,omitempty"`
}

// Statement allows actions on resources.
type Statement struct {
	Actions   []string `json:"actions"`
	Resources []string `json:"resources"`
}

// Holder is a resource that holds data.
type Holder struct {
	// Description changes whenever CloudFormation would replace the resource: of the fields that can be set, only its name does that.
	Description string
	Retained    bool
}

// Holders lists the keys, buckets and queues.
func (s *Stack) Holders() (holders []Holder) {
	for key, k := range sorted(s.Keys) {
		holders = append(holders, Holder{"key " + s.Key(key).Name, k.Retained()})
	}
	for key, b := range sorted(s.Buckets) {
		holders = append(holders, Holder{"bucket " + s.Bucket(key).Name, b.Retained()})
	}
	for key, q := range sorted(s.Queues) {
		for _, queue := range s.queuesOf(key) {
			holders = append(holders, Holder{"queue " + queue.Name, q.Retained()})
		}
	}
	return holders
}

func (s *Stack) queuesOf(key string) []Named {
	if s.Queues[key].DeadLetterAfter > 0 {
		return []Named{s.Queue(key), s.DeadLetters(key)}
	}
	return []Named{s.Queue(key)}
}

func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

func set(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
