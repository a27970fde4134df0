// Package moto makes the few AWS calls that tests need. moto checks no signature, so no SDK is needed.
package moto

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// Client calls one moto server.
type Client struct {
	URL, Region string
}

// Query calls a service that takes a form and answers in XML, such as cloudformation, iam, sns or sts.
// The reply may be nil.
func (c Client) Query(ctx context.Context, service, action string, parameters map[string]string, reply any) error {
	form := url.Values{"Action": {action}}
	for name, value := range parameters {
		form.Set(name, value)
	}
	body, err := c.post(ctx, service, action, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, []byte(form.Encode()))
	if err != nil || reply == nil {
		return err
	}
	return xml.Unmarshal(body, reply)
}

// JSON calls a service that speaks JSON, with a target such as AmazonSSM.GetParameter. The reply may be nil.
func (c Client) JSON(ctx context.Context, service, target string, input, reply any) error {
	body, err := json.Marshal(input)
	if err != nil {
		return err
	}
	body, err = c.post(ctx, service, target, http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {target}}, body)
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(body, reply)
}

func (c Client) post(ctx context.Context, service, action string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	// The scope of the credential tells moto the service and the region.
	header.Set("Authorization",
		fmt.Sprintf("AWS4-HMAC-SHA256 Credential=sandbox/20200101/%s/%s/aws4_request, Signature=none", c.Region, service))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", action, response.Status, body)
	}
	return body, err
}
