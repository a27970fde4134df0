package cfn

import (
	"cmp"
	"strings"
)

const (
	defaultVisibility = 30
	// deadLetterSeconds is the longest that SQS keeps a message.
	deadLetterSeconds = 14 * 24 * 60 * 60
)

// Visibility is the queue's visibility timeout in seconds.
func (q Queue) Visibility() int { return cmp.Or(q.VisibilityTimeoutSeconds, defaultVisibility) }

// TopicARN gives the ARN of a subscription's topic.
func (s *Stack) TopicARN(sub Subscription) string {
	if _, own := s.Topics[sub.Topic]; own {
		return s.Topic(sub.Topic).ARN
	}
	return sub.Topic
}

func (s *Stack) topicsOf(q Queue) (arns []string) {
	for _, sub := range q.Subscriptions {
		arns = append(arns, s.TopicARN(sub))
	}
	return arns
}

func (t *template) topic(key string, topic Topic) {
	properties := object{"TopicName": t.Topic(key).Name}
	if topic.Key != "" {
		properties["KmsMasterKeyId"] = keyARN(topic.Key)
	}
	t.add(logicalID("Topic", key), "AWS::SNS::Topic", properties)
}

func (t *template) queue(key string, q Queue) {
	add := func(id string, properties object) {
		if q.Key == "" {
			properties["SqsManagedSseEnabled"] = true
		} else {
			properties["KmsMasterKeyId"] = keyARN(q.Key)
		}
		t.add(id, "AWS::SQS::Queue", properties).keep(q.Keeping)
	}
	id, properties := logicalID("Queue", key), object{"QueueName": t.Queue(key).Name, "VisibilityTimeout": q.Visibility()}
	if q.DeadLetterAfter > 0 {
		dead := logicalID("DeadLetters", key)
		add(dead, object{"QueueName": t.DeadLetters(key).Name, "MessageRetentionPeriod": deadLetterSeconds})
		properties["RedrivePolicy"] = object{"deadLetterTargetArn": arnOf(dead), "maxReceiveCount": q.DeadLetterAfter}
	}
	add(id, properties)
	if len(q.Subscriptions) > 0 {
		t.subscriptions(key, q)
	}
}

func (t *template) subscriptions(key string, q Queue) {
	senders, queue := logicalID("Senders", key), t.Queue(key).ARN
	t.add(senders, "AWS::SQS::QueuePolicy", object{
		"Queues": []object{ref(logicalID("Queue", key))}, "PolicyDocument": policy(fromTopics(t.topicsOf(q), queue, "sqs:SendMessage")),
	})
	for _, sub := range q.Subscriptions {
		arn := t.TopicARN(sub)
		properties := object{"Protocol": "sqs", "Endpoint": queue, "TopicArn": arn, "RawMessageDelivery": sub.RawMessageDelivery}
		if arn != sub.Topic {
			properties["TopicArn"] = ref(logicalID("Topic", sub.Topic))
		} else if parts := strings.Split(arn, ":"); parts[3] != t.Account.Region {
			properties["Region"] = parts[3]
		}
		// SNS has one subscription for a queue and a topic. Were it named by its key, a rename would make it again and then delete it.
		id := logicalID("Subscription", key, hash(nameHashSize, arn))
		t.add(id, "AWS::SNS::Subscription", properties).DependsOn = []string{senders}
	}
}
