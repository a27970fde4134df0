package checks

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

const (
	askTimeout = 10 * time.Second
	// longestReply is far more than the two series that are asked for.
	longestReply = 1 << 20
)

// Prometheus is that of a Cluster.
type Prometheus struct {
	Cluster string
	// Spec is nil if the Cluster has none.
	Spec *v1alpha1.Prometheus
	// Secret reads one in the server's namespace.
	Secret func(context.Context, *v1alpha1.SecretRef) (map[string][]byte, error)
}

// reply is that of /api/v1/query.
type reply struct {
	Status, Error string
	Warnings      []string
	Data          struct {
		ResultType prom.ValueType
		Result     json.RawMessage
	}
}

// Confined gives an [Ask] that reads the Cluster for each question, so that a right ends at once for every revision.
func (p Prometheus) Confined(read func(context.Context) (*model.Cluster, error)) Ask {
	return func(ctx context.Context, query, tenant, namespace string) (float64, error) {
		cluster, err := read(ctx)
		if err != nil {
			return 0, withheld.Errorf(err, "cluster %s cannot be read; the server's log says why", p.Cluster)
		}
		confined, err := cluster.Confine(query, tenant, namespace)
		if err != nil {
			return 0, fmt.Errorf("the query is not sent: %w", err)
		}
		return p.Ask(ctx, confined)
	}
}

// Ask sends a query as it is. What Prometheus or the network says of an error is withheld, because it can hold addresses.
func (p Prometheus) Ask(ctx context.Context, query string) (float64, error) {
	if p.Spec == nil {
		return 0, fmt.Errorf("cluster %s has no Prometheus any more", p.Cluster)
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	response, err := p.post(ctx, query)
	if err != nil {
		return 0, withheld.Errorf(err, "Prometheus cannot be reached; %s", withheld.Advice(p.Cluster))
	}
	defer func() { _ = response.Body.Close() }()
	var r reply
	err = json.NewDecoder(io.LimitReader(response.Body, longestReply)).Decode(&r)
	switch code := response.StatusCode; {
	case code == http.StatusBadRequest || code == http.StatusUnprocessableEntity:
		return 0, withheld.Errorf(fmt.Errorf("%d: %.300s", code, r.Error),
			"Prometheus cannot evaluate the query; the server's log says why")
	case code != http.StatusOK:
		return 0, withheld.Errorf(fmt.Errorf("%s answers %d", p.Spec.URL, code),
			"Prometheus answers %d; %s", code, withheld.Advice(p.Cluster))
	case err != nil || r.Status != "success":
		return 0, withheld.Errorf(errors.Join(fmt.Errorf("%s gives no result of Prometheus' API", p.Spec.URL), err),
			"the reply of Prometheus cannot be read; %s", withheld.Advice(p.Cluster))
	case len(r.Warnings) > 0:
		return 0, withheld.Errorf(fmt.Errorf("%.300s", r.Warnings[0]),
			"Prometheus warns that its result may be incomplete; the server's log says why")
	}
	return r.number(query)
}

// number refuses a result that is not exactly one.
func (r reply) number(query string) (float64, error) {
	var samples prom.Vector
	var err error
	if r.Data.ResultType == prom.ValScalar {
		var scalar prom.Scalar
		err = json.Unmarshal(r.Data.Result, &scalar)
		samples = prom.Vector{{Value: scalar.Value}}
	} else {
		err = json.Unmarshal(r.Data.Result, &samples)
	}
	switch {
	case err != nil || r.Data.ResultType != prom.ValScalar && r.Data.ResultType != prom.ValVector:
		return 0, errors.New("the query gives no number")
	case len(samples) == 0:
		return 0, fmt.Errorf("there is no series for %.300s", query)
	case len(samples) > 1:
		return 0, errors.New("the query gives several series; join them with sum or max")
	case samples[0] == nil || samples[0].Histogram != nil:
		return 0, errors.New("the query gives a histogram; make a number of it with histogram_quantile")
	case math.IsNaN(float64(samples[0].Value)):
		return 0, errors.New("the query gives NaN, as a ratio does without traffic")
	}
	return float64(samples[0].Value), nil
}

// post reads the Secret each time, so that a changed one holds at once.
func (p Prometheus) post(ctx context.Context, query string) (*http.Response, error) {
	secret, err := p.Secret(ctx, p.Spec.SecretRef)
	if err != nil {
		return nil, err
	}
	config, err := tlsConfig(secret)
	if err != nil {
		return nil, fmt.Errorf("the Secret %s: %w", p.Spec.SecretRef.Name, err)
	}
	form := url.Values{"query": {query}, "limit": {"2"}, "timeout": {askTimeout.String()}}
	address := strings.TrimSuffix(p.Spec.URL, "/") + "/api/v1/query"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if token := strings.TrimSpace(string(secret["bearerToken"])); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	} else if user := string(secret["username"]); user != "" {
		request.SetBasicAuth(user, string(secret["password"]))
	}
	// A transport alone follows no redirect, which would take the credentials elsewhere.
	return (&http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
}

func tlsConfig(secret map[string][]byte) (*tls.Config, error) {
	config := &tls.Config{}
	if ca := secret["ca.crt"]; len(ca) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("ca.crt holds no PEM certificate")
		}
	}
	if len(secret["tls.crt"])+len(secret["tls.key"]) > 0 {
		pair, err := tls.X509KeyPair(secret["tls.crt"], secret["tls.key"])
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
