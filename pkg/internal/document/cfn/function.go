package cfn

import "cmp"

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
		"Architectures": []string{cmp.Or(f.Architecture, "x86_64")}, "MemorySize": cmp.Or(f.MemoryMB, defaultMemory), "Timeout": f.Timeout(),
	}
	if len(f.Env) > 0 {
		properties["Environment"] = object{"Variables": f.Env}
		t.limit(len(encode(f.Env)), maxEnv, "the variables", "keep the rest in a bucket", "functions", key, "env")
	}
	t.add(id, "AWS::Lambda::Function", properties).DependsOn = []string{log}
}
