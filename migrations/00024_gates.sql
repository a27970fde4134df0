-- +goose Up

-- What the gate remembers. waiting is set while it holds the newest revision, unresolved until the new references of that
-- have been looked up, and behind while changes that a hotfix or a rollback has overtaken are to be requested again.
-- gate_due is when the clock alone may let something go.
ALTER TABLE environments
    ADD gate json NOT NULL DEFAULT '{}',
    ADD waiting boolean NOT NULL DEFAULT false,
    ADD unresolved boolean NOT NULL DEFAULT false,
    ADD behind boolean NOT NULL DEFAULT false,
    ADD gate_due timestamptz,
    ADD refresh_makers text[] NOT NULL DEFAULT '{}';
CREATE INDEX ON environments (gate_due) WHERE gate_due IS NOT NULL OR unresolved OR behind;

-- A revision is held until the gate lets it go, and for good if it ends before that. passed_at is set only if it had to wait.
ALTER TABLE revisions
    ADD held boolean NOT NULL DEFAULT false,
    ADD passed_at timestamptz,
    ADD authors json,
    ADD approvals json,
    ADD rules json;

-- Who has started a rollout and who has approved it, each with the makers of their token.
ALTER TABLE rollouts ADD review json NOT NULL DEFAULT '{}';
