package main

import (
	"context"
	"log"
	"net/http"
	"time"
)

// lastCall is how long a stopping server still answers on the connections that it has.
const lastCall = time.Second

// A handler's error is logged, and answered with status 503.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		log.Printf("%s %s: %v", r.Method, r.URL.Path, err)
		http.Error(w, "the shop is closed; its log says why", http.StatusServiceUnavailable)
	}
}

// serve answers until ctx ends, and then finishes the requests that it has begun.
func serve(ctx context.Context, address string, routes http.Handler) error {
	server := &http.Server{Addr: address, ReadHeaderTimeout: 10 * time.Second}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Closing a busy client's connection unannounced could lose the request that it is just sending.
		if ctx.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		routes.ServeHTTP(w, r)
	})
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	time.Sleep(lastCall)
	return server.Shutdown(context.WithoutCancel(ctx))
}
