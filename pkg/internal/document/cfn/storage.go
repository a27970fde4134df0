package cfn

func (t *template) key(key string, k Key) {
	// This leaves it to IAM policies to say who may use the key.
	statements := []statement{{Effect: "Allow", Principal: object{"AWS": t.arn("iam", "root")}, Action: []string{"kms:*"}, Resource: Anything}}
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
		encryption = object{"BucketKeyEnabled": true, "ServerSideEncryptionByDefault": object{"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": keyARN(b.Key)}}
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
