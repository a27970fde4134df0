-- +goose Up

ALTER TABLE revisions
    -- What the components ran when the revision was last seen active.
    ADD contents json NOT NULL DEFAULT '{}',
    -- The losses that were shown to whoever passed allow_replace.
    ADD consent text[] NOT NULL DEFAULT '{}';

ALTER TABLE environments ADD delete_volumes boolean NOT NULL DEFAULT false;
-- A deletion that is under way was asked for when it meant that.
UPDATE environments SET delete_volumes = true WHERE deleted_at IS NOT NULL;

-- Copied from the contents of each environment's active revision, to find the others that have an object.
CREATE TABLE objects (
    namespace   text NOT NULL,
    name        text NOT NULL,
    kind        text NOT NULL,
    api_group   text NOT NULL,
    environment uuid NOT NULL REFERENCES environments ON DELETE CASCADE,
    PRIMARY KEY (namespace, name, kind, api_group, environment)
);
CREATE INDEX ON objects (environment);

-- A suspension that came with a rollback by hand is no freeze. It is read as text, because JSON operators fail on a NUL.
UPDATE environments e SET suspension = ('{"rollback":true,' || substr(suspension::text, 2))::json
WHERE EXISTS (
    SELECT FROM revisions r, LATERAL (SELECT substring(e.suspension::text FROM '"at":"([^"]+)"')::timestamptz) AS _(suspended_at)
    WHERE r.environment = e.uid AND r.restores <> 0 AND NOT r.sparing
        AND r.requested_at BETWEEN suspended_at - interval '1 millisecond' AND suspended_at + interval '1 second');
