package branch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

// exchangeTimeout limits one conversation with the remote.
const exchangeTimeout = time.Minute

// remote speaks Git's protocol about one branch.
type remote struct {
	transport   transport.Transport
	endpoint    *transport.Endpoint
	auth        transport.AuthMethod
	ref         plumbing.ReferenceName
	credentials Credentials
}

// tip asks the side that takes pushes, so that it also tests the right to push. It is zero for a missing branch.
func (r remote) tip(ctx context.Context) (plumbing.Hash, error) {
	return exchange(ctx, r, r.transport.NewReceivePackSession,
		func(_ context.Context, _ transport.ReceivePackSession, refs *packp.AdvRefs) (plumbing.Hash, error) {
			return refs.References[r.ref.String()], nil
		})
}

// fetch reads the branch's newest commit, without its history.
func (r remote) fetch(ctx context.Context, objects *memory.Storage) (plumbing.Hash, error) {
	return exchange(ctx, r, r.transport.NewUploadPackSession,
		func(ctx context.Context, session transport.UploadPackSession, refs *packp.AdvRefs) (plumbing.Hash, error) {
			tip, ok := refs.References[r.ref.String()]
			if !ok {
				return tip, ErrMoved
			}
			request := packp.NewUploadPackRequestFromCapabilities(refs.Capabilities)
			request.Wants = []plumbing.Hash{tip}
			request.Depth = packp.DepthCommits(1)
			if err := request.Capabilities.Set(capability.Shallow); err != nil {
				return tip, err
			}
			response, err := session.UploadPack(ctx, request)
			if err != nil {
				return tip, err
			}
			defer response.Close()
			var pack io.Reader = response
			if request.Capabilities.Supports(capability.Sideband64k) || request.Capabilities.Supports(capability.Sideband) {
				pack = sideband.NewDemuxer(sideband.Sideband64k, response)
			}
			return tip, packfile.UpdateObjectStorage(objects, pack)
		})
}

// push moves the branch from old to next, whose new objects are given.
func (r remote) push(ctx context.Context, old, next plumbing.Hash, objects *memory.Storage) error {
	var pack bytes.Buffer
	if _, err := packfile.NewEncoder(&pack, objects, false).Encode(slices.Collect(maps.Keys(objects.Objects)), 0); err != nil {
		return err
	}
	_, err := exchange(ctx, r, r.transport.NewReceivePackSession,
		func(ctx context.Context, session transport.ReceivePackSession, refs *packp.AdvRefs) (plumbing.Hash, error) {
			if refs.References[r.ref.String()] != old {
				return next, ErrMoved
			}
			request := packp.NewReferenceUpdateRequestFromCapabilities(refs.Capabilities)
			request.Commands = []*packp.Command{{Name: r.ref, Old: old, New: next}}
			request.Packfile = io.NopCloser(&pack)
			// The server's hooks give their reasons on the side band.
			var remarks strings.Builder
			if refs.Capabilities.Supports(capability.Sideband64k) {
				request.Progress = &remarks
				if err := request.Capabilities.Set(capability.Sideband64k); err != nil {
					return next, err
				}
			}
			report, err := session.ReceivePack(ctx, request)
			switch {
			case err != nil && remarks.Len() > 0:
				err = fmt.Errorf("%w: %s", err, &remarks)
			case err == nil && report == nil:
				err = errors.New("the server did not say whether it took the push")
			}
			return next, err
		})
	return err
}

// exchange holds one conversation. SSH takes no context, so one that overstays is left to end by itself.
func exchange[S transport.Session](ctx context.Context, r remote,
	open func(*transport.Endpoint, transport.AuthMethod) (S, error),
	talk func(context.Context, S, *packp.AdvRefs) (plumbing.Hash, error),
) (plumbing.Hash, error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	var hash plumbing.Hash
	done := make(chan error, 1)
	go func() {
		session, err := open(r.endpoint, r.auth)
		if err == nil {
			defer session.Close()
			var refs *packp.AdvRefs
			if refs, err = session.AdvertisedReferencesContext(ctx); err == nil {
				hash, err = talk(ctx, session, refs)
			}
		}
		done <- err
	}()
	select {
	case err := <-done:
		return hash, r.brief(err)
	case <-ctx.Done():
		return plumbing.ZeroHash, fmt.Errorf("the remote did not answer: %w", ctx.Err())
	}
}

// brief makes one short line of an error, which can hold a whole web page, and can repeat what we signed in with.
func (r remote) brief(err error) error {
	if err == nil || errors.Is(err, ErrMoved) {
		return err
	}
	text := err.Error()
	for _, key := range []string{"password", "bearerToken"} {
		if secret := r.credentials.text(key); secret != "" {
			text = strings.ReplaceAll(text, secret, "xxxxx")
		}
	}
	return fmt.Errorf("%.500s", strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ":"))
}
