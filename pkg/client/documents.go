package client

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Ref names a document.
type Ref struct {
	// Kind is one of the kinds in [v1alpha1].
	Kind string
	// Tenant is ignored for a Cluster.
	Tenant string
	Name   string
}

func (r Ref) path() []string {
	if r.Kind == v1alpha1.KindCluster {
		return []string{"clusters", r.Name}
	}
	return tenantPath(r.Tenant, strings.ToLower(r.Kind)+"s", r.Name)
}

// File holds YAML or JSON documents. Problems refer to it by its name.
type File struct {
	Name string
	Data []byte
}

// ApplyOptions are the options of [Client.Apply].
type ApplyOptions struct {
	// Tenant owns the documents that name no metadata.namespace.
	Tenant string
	// AllowReplace permits changes that uninstall a component.
	AllowReplace bool
	// TakeOver claims the documents that a Kubernetes resource manages.
	TakeOver bool
	// DryRun stores nothing, and gives the diffs.
	DryRun bool
	// Rendered has a dry run also render the charts and overlays that change.
	Rendered bool
}

// Apply stores all the documents in files, or none.
func (c *Client) Apply(ctx context.Context, files []File, options ApplyOptions) (v1alpha1.ApplyResult, error) {
	query := queryOf(map[string]any{
		"tenant": options.Tenant, "allowReplace": options.AllowReplace, "takeOver": options.TakeOver, "dryRun": options.DryRun,
		"rendered": options.Rendered,
	})
	return postFiles[v1alpha1.ApplyResult](ctx, c, "apply", query, files)
}

func postFiles[T any](ctx context.Context, c *Client, route string, query url.Values, files []File) (T, error) {
	body, contentType, err := encodeForm(files)
	if err != nil {
		return *new(T), fmt.Errorf("encode the files: %w", err)
	}
	return call[T](ctx, c, request{method: http.MethodPost, path: []string{route}, query: query, contentType: contentType, body: body})
}

func encodeForm(files []File) (body []byte, contentType string, err error) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	for _, file := range files {
		// Unlike CreateFormFile, this keeps every character of a name.
		disposition := mime.FormatMediaType("form-data", map[string]string{"name": "file", "filename": file.Name})
		part, err := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {disposition}})
		if err != nil {
			return nil, "", err
		}
		if _, err := part.Write(file.Data); err != nil {
			return nil, "", err
		}
	}
	err = form.Close()
	return buffer.Bytes(), form.FormDataContentType(), err
}

// Document is a stored document.
type Document struct {
	// JSON is the document as stored, with its nulls and its numbers' digits.
	JSON []byte
	// ETag makes a later Put or Delete fail if the document has changed since.
	ETag string
	// ResourceVersion does the same for Apply, once it is written into the document's metadata.
	// It is empty for a Stack that was asked for by number, and for a past Environment.
	ResourceVersion string
	// Revision is the one that a past Environment is from, and StackVersion the version of the Stack in that.
	Revision, StackVersion int
}

// GetOptions are the options of [Client.Get].
type GetOptions struct {
	// Version picks a version of a Stack. 0 is the newest.
	Version int
	// Revision picks an Environment as that revision had it, with the overrides laid over it.
	Revision int
	// At does so for the revision that was the active one at that time.
	At time.Time
}

// Get returns a stored document.
func (c *Client) Get(ctx context.Context, ref Ref, options GetOptions) (Document, error) {
	query := queryOf(map[string]any{"version": options.Version, "revision": options.Revision})
	if !options.At.IsZero() {
		query.Set("at", options.At.UTC().Format(time.RFC3339Nano))
	}
	body, header, err := c.send(ctx, request{method: http.MethodGet, path: ref.path(), query: query})
	// A proxy that compresses marks the tag as weak.
	etag := strings.Trim(strings.TrimPrefix(header.Get("ETag"), "W/"), `"`)
	document := Document{JSON: body, ETag: etag, ResourceVersion: header.Get(v1alpha1.HeaderResourceVersion)}
	document.Revision, _ = strconv.Atoi(header.Get(v1alpha1.HeaderRevision))
	document.StackVersion, _ = strconv.Atoi(header.Get(v1alpha1.HeaderStackVersion))
	if err == nil && document.Revision == 0 && (options.Revision != 0 || !options.At.IsZero()) {
		// The parameters were ignored, and the present document must not pass for a past one.
		return Document{}, fmt.Errorf("the server gives no past of %s %s; that needs an Environment, and a server as new as this client",
			ref.Kind, ref.Name)
	}
	return document, err
}

// PutOptions are the options of [Client.Put].
type PutOptions struct {
	// IfMatch is the ETag that the stored document must have.
	IfMatch string
	// AllowReplace permits changes that uninstall a component.
	AllowReplace bool
	// TakeOver claims a document that a Kubernetes resource manages.
	TakeOver bool
}

// Put stores the one YAML or JSON document that ref names.
func (c *Client) Put(ctx context.Context, ref Ref, document []byte, options PutOptions) (v1alpha1.ApplyResult, error) {
	return call[v1alpha1.ApplyResult](ctx, c, request{
		method: http.MethodPut, path: ref.path(),
		query:       queryOf(map[string]any{"allowReplace": options.AllowReplace, "takeOver": options.TakeOver}),
		contentType: "application/yaml", ifMatch: options.IfMatch, body: document,
	})
}

// DeleteOptions are the options of [Client.Delete].
type DeleteOptions struct {
	// IfMatch is the ETag that the stored document must have.
	IfMatch string
	// Orphan leaves all that an Environment runs to Flux.
	Orphan bool
	// DeleteVolumes consents to deleting an Environment's volume claims.
	DeleteVolumes bool
}

func (o DeleteOptions) query() url.Values {
	return queryOf(map[string]any{"orphan": o.Orphan, "deleteVolumes": o.DeleteVolumes})
}

// Delete deletes a document. An Environment only starts to go: see [Client.WaitDeleted].
func (c *Client) Delete(ctx context.Context, ref Ref, options DeleteOptions) error {
	_, _, err := c.send(ctx, request{method: http.MethodDelete, path: ref.path(), query: options.query(), ifMatch: options.IfMatch})
	return err
}

// Stacks lists a tenant's stacks.
func (c *Client) Stacks(ctx context.Context, tenant string) ([]v1alpha1.StackStatus, error) {
	return list[v1alpha1.StackStatus](ctx, c, tenantPath(tenant, "stacks"))
}

// Environments lists a tenant's environments, without their components.
func (c *Client) Environments(ctx context.Context, tenant string) ([]v1alpha1.EnvironmentStatus, error) {
	return list[v1alpha1.EnvironmentStatus](ctx, c, tenantPath(tenant, "environments"))
}

// Clusters lists the clusters.
func (c *Client) Clusters(ctx context.Context) ([]v1alpha1.ClusterStatus, error) {
	return list[v1alpha1.ClusterStatus](ctx, c, []string{"clusters"})
}

// Export gives the documents of a tenant, or of [v1alpha1.AllTenants], for another installation.
func (c *Client) Export(ctx context.Context, tenant string) (v1alpha1.Export, error) {
	return get[v1alpha1.Export](ctx, c, tenantPath(tenant, "export"), nil)
}

// ExportFlux gives an environment's active revision as objects that Flux runs alone.
func (c *Client) ExportFlux(ctx context.Context, tenant, name string) (v1alpha1.FluxExport, error) {
	return get[v1alpha1.FluxExport](ctx, c, environmentPath(tenant, name, "flux"), nil)
}
