package moto

import "context"

// Parameter is an entry of Parameter Store.
type Parameter struct {
	Type, Value string
	Version     int
}

// Parameter returns a parameter, decrypted, or nil if there is none of that name.
func (c Client) Parameter(ctx context.Context, name string) (*Parameter, error) {
	var reply struct{ Parameters []Parameter }
	err := c.JSON(ctx, "ssm", "AmazonSSM.GetParameters", map[string]any{"Names": []string{name}, "WithDecryption": true}, &reply)
	if err != nil || len(reply.Parameters) == 0 {
		return nil, err
	}
	return &reply.Parameters[0], nil
}

// PutParameter creates or overwrites a SecureString.
func (c Client) PutParameter(ctx context.Context, name, value string) error {
	request := map[string]any{"Name": name, "Value": value, "Type": "SecureString", "Overwrite": true}
	return c.JSON(ctx, "ssm", "AmazonSSM.PutParameter", request, nil)
}
