package login

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	fileName  = "logins.json"
	lockPause = 20 * time.Millisecond
)

// Folder is where a user's logins are saved. The empty Folder has none, and takes none.
type Folder string

// Saved holds a login for each server.
type Saved struct {
	// Current is the server of the last login.
	Current string           `json:"current,omitempty"`
	Servers map[string]Login `json:"servers"`
}

// Key is the form of a server's URL that logins are saved under. Another scheme, port or path is another server.
func Key(server string) string { return strings.TrimRight(server, "/") }

// Path is that of the file in the folder.
func (f Folder) Path() string { return filepath.Join(string(f), fileName) }

// Read returns what is saved, which may be nothing.
func (f Folder) Read() (Saved, error) {
	var saved Saved
	if f == "" {
		return saved, nil
	}
	data, err := os.ReadFile(f.Path())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return saved, nil
	case err == nil && json.Unmarshal(data, &saved) != nil:
		// The decoder's message can quote a token.
		err = fmt.Errorf("%s is damaged; delete it, and run stackbridge login", f.Path())
	}
	return saved, err
}

// Update changes what is saved, while no other process does. If change fails, nothing is written.
func (f Folder) Update(ctx context.Context, change func(*Saved) error) error {
	if f == "" {
		return errors.New("there is no folder to save a login in; set STACKBRIDGE_CONFIG_DIR")
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.Path() + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPause); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()

	saved, err := f.Read()
	if err != nil {
		return err
	}
	if saved.Servers == nil {
		saved.Servers = map[string]Login{}
	}
	if err := change(&saved); err != nil {
		return err
	}
	return f.write(saved)
}

// write replaces the file with a new one of mode 0600, so that readers need no lock.
func (f Folder) write(saved Saved) error {
	file, err := os.CreateTemp(string(f), fileName+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(saved), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.Path())
}

// renewalMargin is how long before its end a token is renewed.
const renewalMargin = 30 * time.Second

const errSignedOut = RefusedError("you have signed out")

func (l Login) endsWithin(d time.Duration) bool {
	return !l.ExpiresAt.IsZero() && time.Until(l.ExpiresAt) < d
}

// Token returns the token that is saved for a server, and renews one that is about to expire.
// Only a login by client credentials needs clientSecret for that. caFile is trusted for it.
func (f Folder) Token(ctx context.Context, server, clientSecret, caFile string) (string, error) {
	saved, err := f.Read()
	if err != nil {
		return "", err
	}
	old, ok := saved.Servers[Key(server)]
	switch {
	case !ok:
		return "", errSignedOut
	case !old.endsWithin(renewalMargin):
		return old.Token, nil
	}
	renewed, err := f.renew(ctx, Key(server), clientSecret, caFile)
	if err != nil && !old.endsWithin(0) {
		return old.Token, nil
	}
	return renewed.Token, err
}

// renew holds the lock throughout, because an issuer may end a login whose refresh token is used twice.
func (f Folder) renew(ctx context.Context, key, clientSecret, caFile string) (login Login, err error) {
	err = f.Update(ctx, func(saved *Saved) (err error) {
		var ok bool
		if login, ok = saved.Servers[key]; !ok {
			return errSignedOut
		}
		if login.endsWithin(renewalMargin) {
			remembered := login.CAFile
			// Giving up halfway would lose the next refresh token.
			login, err = login.renew(context.WithoutCancel(ctx), clientSecret, caFile)
			login.CAFile = remembered
			saved.Servers[key] = login
		}
		return err
	})
	return login, err
}
