package store

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const (
	relistenPause = 500 * time.Millisecond
	// quiet is how long the listener hears nothing before it tests its connection.
	quiet = 30 * time.Second
)

// Change is a hint that something was committed. Hints can be lost, so whoever
// relies on them also looks from time to time. The zero Change is "anything".
type Change struct {
	Cluster string `json:"cluster,omitempty"`
	// Namespace names an environment of the cluster. Without it, the cluster itself changed.
	Namespace string `json:"namespace,omitempty"`
	// Tenant is set if the change is that tenant's alone.
	Tenant string `json:"tenant,omitempty"`
	// Work is set if the controller has something to do.
	Work bool `json:"work,omitempty"`
}

// Concerns reports whether c may be about the environment in the given namespace.
func (c Change) Concerns(cluster, namespace string) bool {
	return c.Cluster == "" || c.Cluster == cluster && (c.Namespace == "" || c.Namespace == namespace)
}

// Subscribe has f, which must not block, called with each change until cancel is.
func (s *Store) Subscribe(f func(Change)) (cancel func()) {
	s.hub.subscribers.Store(&f, nil)
	return func() { s.hub.subscribers.Delete(&f) }
}

// announce runs a statement, and notifies the listeners of c.
func (t *Tx) announce(ctx context.Context, c Change, sql string, args ...any) error {
	if err := t.exec(ctx, sql, args...); err != nil {
		return err
	}
	return t.notify(ctx, c)
}

func (t *Tx) notify(ctx context.Context, c Change) error {
	t.changed = true
	t.endsAccess = t.endsAccess || c == accessChange
	return t.exec(ctx, `SELECT pg_notify($1, $2)`, t.channel, string(plain.Encode(c)))
}

// hub shares one listening connection.
type hub struct {
	log         *slog.Logger
	channel     string
	subscribers sync.Map
	close       func()
}

// listen relays the channel's notifications until the hub is closed.
func (h *hub) listen(config *pgx.ConnConfig, channel string) {
	h.channel = channel
	h.close = wake.Start(context.Background(), func(ctx context.Context) {
		for ctx.Err() == nil {
			h.log.Debug("listening for changes ended", "error", h.relay(ctx, config))
			wake.Pause(ctx, relistenPause)
		}
	})
}

func (h *hub) relay(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `LISTEN `+pgx.Identifier{h.channel}.Sanitize()); err != nil {
		return err
	}
	// Whatever came before LISTEN was missed, and subscribers must also learn when notifications stop.
	h.publish(Change{})
	defer h.publish(Change{})
	for {
		if err := h.next(ctx, conn); err != nil {
			return err
		}
	}
}

func (h *hub) next(ctx context.Context, conn *pgx.Conn) error {
	waiting, cancel := context.WithTimeout(ctx, quiet)
	defer cancel()
	notification, err := conn.WaitForNotification(waiting)
	if err != nil {
		pinging, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		return conn.Ping(pinging)
	}
	var c Change
	_ = json.Unmarshal([]byte(notification.Payload), &c) // What cannot be read may be anything.
	h.publish(c)
	return nil
}

func (h *hub) publish(c Change) {
	for f := range h.subscribers.Range {
		(*f.(*func(Change)))(c)
	}
}
