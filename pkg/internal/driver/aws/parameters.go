package aws

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const parameterNotFound = "ParameterNotFound"

var reference = regexp.MustCompile(`(?s)\{\{.*\}\}`)

// CheckValue refuses what Parameter Store cannot hold. Its error does not quote the value.
func CheckValue(value []byte) error {
	switch {
	case len(value) == 0:
		return errors.New("the value is empty")
	case len(value) > v1alpha1.MaxSecretBytes:
		return fmt.Errorf("the value has more than %d bytes, which is all that Parameter Store takes", v1alpha1.MaxSecretBytes)
	case !utf8.Valid(value):
		return errors.New("the value is not UTF-8 text, which Parameter Store needs; encode it, for example as base64")
	case reference.Match(value):
		return errors.New("the value holds {{ and }}, which Parameter Store refuses; encode it, for example as base64")
	}
	return nil
}

// PutParameter stores a SecureString. An unchanged value is not written, because each write adds a version.
func (c *Client) PutParameter(ctx context.Context, account Account, path string, value []byte) error {
	if err := CheckValue(value); err != nil {
		return err
	}
	s, err := c.open(ctx, account)
	if err != nil {
		return err
	}
	old, err := s.ssm.GetParameter(ctx, &ssm.GetParameterInput{Name: &path, WithDecryption: new(true)})
	switch {
	case code(err) == parameterNotFound:
	case err != nil:
		return fmt.Errorf("cannot read parameter %s: %w", path, discreet(err))
	case old.Parameter != nil && old.Parameter.Type == types.ParameterTypeSecureString &&
		sdk.ToString(old.Parameter.Value) == string(value):
		return nil
	}
	_, err = s.ssm.PutParameter(ctx, &ssm.PutParameterInput{
		Name: &path, Value: new(string(value)), Type: types.ParameterTypeSecureString, Overwrite: new(true),
	})
	if err != nil {
		return fmt.Errorf("cannot write parameter %s: %w", path, discreet(err))
	}
	return nil
}

// discreet keeps only the code of an answer, whose message may quote the request. A denial names only who may not do what.
func discreet(err error) error {
	if code(err) == "" || denied(err) {
		return brief(err)
	}
	return errors.New("AWS answered " + code(err))
}

// Parameters lists what is directly in a folder, by name. It decrypts nothing.
func (c *Client) Parameters(ctx context.Context, account Account, folder string) ([]v1alpha1.StoredSecret, error) {
	s, err := c.open(ctx, account)
	if err != nil {
		return nil, err
	}
	var secrets []v1alpha1.StoredSecret
	pages := ssm.NewGetParametersByPathPaginator(s.ssm, &ssm.GetParametersByPathInput{Path: new(path.Clean(folder))})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot list the parameters in %s: %w", folder, brief(err))
		}
		for _, p := range page.Parameters {
			location := sdk.ToString(p.Name)
			secrets = append(secrets, v1alpha1.StoredSecret{
				Name: path.Base(location), Location: location, UpdatedAt: sdk.ToTime(p.LastModifiedDate).UTC(),
			})
		}
	}
	slices.SortFunc(secrets, func(a, b v1alpha1.StoredSecret) int { return strings.Compare(a.Name, b.Name) })
	return secrets, nil
}

// DeleteParameter deletes a parameter, and reports whether there was one.
func (c *Client) DeleteParameter(ctx context.Context, account Account, path string) (found bool, err error) {
	s, err := c.open(ctx, account)
	if err != nil {
		return false, err
	}
	_, err = s.ssm.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: &path})
	if err != nil && code(err) != parameterNotFound {
		return false, fmt.Errorf("cannot delete parameter %s: %w", path, brief(err))
	}
	return err == nil, nil
}
