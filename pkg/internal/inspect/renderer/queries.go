package renderer

import (
	"context"
	"crypto/sha256"
	"fmt"
)

const (
	maxQueries = 200
	maxAnswers = 16 * mib
	// maxQuery is well above any real name's length.
	maxQuery = 1024
)

type hash = [sha256.Size]byte

// queries answers one job's queries, within bounds.
type queries struct {
	read    Reader
	size    int
	answers []answer
	// private keeps the output out of the cache: it depends on a Secret, or on an error.
	private bool
}

type answer struct {
	query Query
	hash  hash
}

func (q *queries) answer(ctx context.Context, query Query) toChild {
	data, err := q.bounded(ctx, query)
	q.private = q.private || err != nil || query.Kind == "Secret"
	if err != nil {
		return toChild{Error: err.Error()}
	}
	q.answers = append(q.answers, answer{query: query, hash: sha256.Sum256(data)})
	return toChild{Data: data}
}

func (q *queries) bounded(ctx context.Context, query Query) ([]byte, error) {
	if len(q.answers) >= maxQueries {
		return nil, fmt.Errorf("rendering makes more than %d different reads from the cluster", maxQueries)
	}
	if query.size() > maxQuery {
		return nil, fmt.Errorf("the name to look up is longer than %d bytes", maxQuery)
	}
	data, err := q.read.ask(ctx, query)
	q.size += len(data)
	if q.size > maxAnswers {
		return nil, fmt.Errorf("rendering reads more than %d MiB from the cluster", maxAnswers/mib)
	}
	return data, err
}

func (r Reader) ask(ctx context.Context, query Query) ([]byte, error) {
	if r == nil {
		return nil, nil
	}
	return r(ctx, query)
}

func (q Query) size() int { return len(q.APIVersion) + len(q.Kind) + len(q.Namespace) + len(q.Name) }
