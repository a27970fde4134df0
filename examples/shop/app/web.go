package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// apiClient drops an idle connection before a stopping api would, so no request is sent on one that is being closed.
var apiClient = &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{IdleConnTimeout: lastCall / 2}}

func runWeb(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", page("/catalog", catalog.text))
	routes.Handle("POST /orders", page("", order.text))
	routes.Handle("GET /orders/{id}", page("", order.text))
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return serve(ctx, ":3000", routes)
}

// page passes a request on to the api, at the given path or else at its own, and shows the answer as text.
func page[T any](path string, text func(T) string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		query := url.Values{"product": {r.FormValue("product")}}
		address := os.Getenv("API_URL") + cmp.Or(path, r.URL.EscapedPath()) + "?" + query.Encode()
		request, err := http.NewRequestWithContext(r.Context(), r.Method, address, nil)
		if err != nil {
			return err
		}
		response, err := apiClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusNotFound {
			http.Error(w, "there is no such product or order", http.StatusNotFound)
			return nil
		}
		var answer T
		if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&answer) != nil {
			return fmt.Errorf("the api has no answer, with status %s", response.Status)
		}
		_, err = fmt.Fprintf(w, "web %s, %s", version, text(answer))
		return err
	}
}

func (c catalog) text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "api %s\n", c.Version)
	for _, p := range c.Products {
		if p.Origin != "" {
			p.Name += " from " + p.Origin
		}
		fmt.Fprintf(&text, "%s: %d.%02d\n", p.Name, p.Cents/100, p.Cents%100)
	}
	fmt.Fprintf(&text, "orders shipped: %d\n", c.Shipped)
	return text.String()
}

func (o order) text() string {
	state := "waiting"
	if o.ShippedBy != "" {
		state = "shipped by " + o.ShippedBy
	}
	return fmt.Sprintf("api %s\norder %d, %s: %s\n", o.Version, o.ID, o.Product, state)
}
