-- +goose Up

-- An origin has a change's route, reason and commit. An author is an origin with an actor and a time.
ALTER TABLE events
    ADD origin json NOT NULL DEFAULT '{}',
    -- The old and new values, masked.
    ADD changes json NOT NULL DEFAULT '[]',
    ADD more_changes integer NOT NULL DEFAULT 0;

ALTER TABLE revisions ADD route text NOT NULL DEFAULT '', ADD reason text NOT NULL DEFAULT '';
ALTER TABLE rollouts ADD origin json NOT NULL DEFAULT '{}';
ALTER TABLE stack_versions ADD author json;
ALTER TABLE deleted_histories ADD deleted_by json NOT NULL DEFAULT '{}';
ALTER TABLE environments
    -- Who last changed each field of the document. It outlasts the events.
    ADD authors json NOT NULL DEFAULT '{}',
    ADD deleted_by json,
    ADD refresh_origin json NOT NULL DEFAULT '{}';

-- The time of the newest event that has been pruned.
CREATE TABLE pruned_events (until timestamptz);
-- A version of a Stack that is older than every event has lost its own. IDs tell nothing, because a refused change uses some up.
-- An event is kept for at least a day.
INSERT INTO pruned_events
SELECT CASE WHEN EXISTS (SELECT FROM stack_versions WHERE created_at < oldest) THEN oldest - interval '1 microsecond' END
FROM (SELECT coalesce(min(at), now() - interval '1 day') AS oldest FROM events) e;

-- What the events still tell. A version and its event have the time of their transaction.
UPDATE stack_versions v SET author = json_build_object('actor', e.actor)
FROM events e
WHERE (e.tenant, e.kind, e.name, e.at) = (v.tenant, 'Stack', v.stack, v.created_at) AND e.detail = 'version ' || v.version;

UPDATE environments d SET deleted_by = (
    SELECT json_build_object('actor', actor, 'at', at) FROM events e
    WHERE (e.tenant, e.kind, e.name) = (d.tenant, 'Environment', d.name) AND action IN ('delete', 'expire')
    ORDER BY id DESC LIMIT 1)
WHERE deleted_at IS NOT NULL;

UPDATE deleted_histories d SET deleted_by = coalesce((
    SELECT json_build_object('actor', actor, 'at', at) FROM events e
    WHERE (e.tenant, e.kind, e.name) = (d.tenant, 'Environment', d.name) AND action IN ('delete', 'expire') AND at <= d.deleted_at
    ORDER BY id DESC LIMIT 1), '{}');
