package cfn

import (
	"cmp"
	"strings"
)

func (t *template) key(key string, k Key) {
	// This leaves it to IAM policies to say who may use the key.
	statements := []statement{
		{Effect: "Allow", Principal: object{"AWS": t.arn("iam", "root")}, Action: []string{"kms:*"}, Resource: Anything},
	}
	var topics []string
	for _, q := range t.Queues {
		if q.Key == key {
			topics = append(topics, t.topicsOf(q)...)
		}
	}
	if topics != nil {
		statements = append(statements, fromTopics(topics, Anything, "kms:Decrypt", "kms:GenerateDataKey*"))
	}
	id, alias := logicalID("Key", key), t.Key(key).Name
	t.add(id, "AWS::KMS::Key", object{"Description": alias, "EnableKeyRotation": true, "KeyPolicy": policy(statements...)}).keep(k.Keeping)
	// A key that stays keeps the name by which it is listed.
	t.add(logicalID("Alias", key), "AWS::KMS::Alias", object{"AliasName": alias, "TargetKeyId": ref(id)}).keep(k.Keeping)
}

func (t *template) bucket(key string, b Bucket) {
	encryption := object{"ServerSideEncryptionByDefault": object{"SSEAlgorithm": "AES256"}}
	if b.Key != "" {
		encryption = object{
			"BucketKeyEnabled": true, "ServerSideEncryptionByDefault": object{"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": keyARN(b.Key)},
		}
	}
	rule := object{"Id": "expiry", "Status": "Enabled", "AbortIncompleteMultipartUpload": object{"DaysAfterInitiation": 7}}
	if b.ExpireAfterDays > 0 {
		rule["ExpirationInDays"] = b.ExpireAfterDays
		rule["NoncurrentVersionExpiration"] = object{"NoncurrentDays": b.ExpireAfterDays}
	}
	id, bucket := logicalID("Bucket", key), t.Bucket(key)
	properties := object{
		"BucketName":             bucket.Name,
		"BucketEncryption":       object{"ServerSideEncryptionConfiguration": []object{encryption}},
		"LifecycleConfiguration": object{"Rules": []object{rule}},
		"OwnershipControls":      object{"Rules": []object{{"ObjectOwnership": "BucketOwnerEnforced"}}},
		"PublicAccessBlockConfiguration": object{
			"BlockPublicAcls": true, "BlockPublicPolicy": true, "IgnorePublicAcls": true, "RestrictPublicBuckets": true,
		},
	}
	if b.Versioning {
		properties["VersioningConfiguration"] = object{"Status": "Enabled"}
	}
	t.add(id, "AWS::S3::Bucket", properties).keep(b.Keeping)
	t.add(logicalID("TLSOnly", key), "AWS::S3::BucketPolicy", object{"Bucket": ref(id), "PolicyDocument": policy(statement{
		Effect: "Deny", Principal: Anything, Action: []string{"s3:*"}, Resource: []string{bucket.ARN, bucket.ARN + "/*"},
		Condition: object{"Bool": object{"aws:SecureTransport": "false"}},
	})}).keep(b.Keeping)
}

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

const (
	defaultMemory  = 128
	defaultTimeout = 30
	logFolder      = "/aws/lambda/"
	logDays        = 30
)

// Timeout is the function's timeout in seconds.
func (f Function) Timeout() int { return cmp.Or(f.TimeoutSeconds, defaultTimeout) }

func (t *template) function(key string, f Function) {
	id, log, role := logicalID("Function", key), logicalID("Log", key), logicalID("ExecutionRole", key)
	name := t.Function(key).Name
	// The function may not make its log group, so it cannot bring back one that the stack has deleted.
	t.add(log, "AWS::Logs::LogGroup", object{"LogGroupName": logFolder + name, "RetentionInDays": logDays})

	var queues, keys []string
	for _, queue := range set(f.Queues) {
		queues = append(queues, t.Queue(queue).ARN)
		if under := t.Queues[queue].Key; under != "" {
			keys = append(keys, under)
		}
		t.add(logicalID("Trigger", key, queue), "AWS::Lambda::EventSourceMapping", object{
			"FunctionName": ref(id), "EventSourceArn": arnOf(logicalID("Queue", queue)),
		})
	}
	var may permissions
	allow(&may, []string{t.arn("logs", "log-group:"+logFolder+name+":*")}, "logs:CreateLogStream", "logs:PutLogEvents")
	allow(&may, queues, "sqs:ChangeMessageVisibility", "sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage")
	allow(&may, each(set(keys), keyARN), "kms:Decrypt")
	may.grant(f.Statements)
	trust := statement{Effect: "Allow", Principal: object{"Service": "lambda.amazonaws.com"}, Action: []string{"sts:AssumeRole"}}
	t.role(role, t.functionRole(key), trust, may, "functions", key)

	properties := object{
		"FunctionName": name, "Role": arnOf(role), "PackageType": "Image", "Code": object{"ImageUri": f.Image},
		"Architectures": []string{cmp.Or(f.Architecture, "x86_64")},
		"MemorySize":    cmp.Or(f.MemoryMB, defaultMemory), "Timeout": f.Timeout(),
	}
	if len(f.Env) > 0 {
		properties["Environment"] = object{"Variables": f.Env}
		t.limit(len(encode(f.Env)), maxEnv, "the variables", "keep the rest in a bucket", "functions", key, "env")
	}
	t.add(id, "AWS::Lambda::Function", properties).DependsOn = []string{log}
}
