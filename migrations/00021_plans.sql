-- +goose Up

-- An environment has each plan once. None is shared with another, so tenants never wait for each other's rows.
CREATE TABLE plans (
    environment uuid NOT NULL REFERENCES environments ON DELETE CASCADE,
    -- The SHA-256 of the plan's text.
    digest      bytea NOT NULL,
    plan        json NOT NULL,
    PRIMARY KEY (environment, digest)
);

-- All three are NULL in a revision that has never been the active one, and replaced_at also while it is.
ALTER TABLE revisions ADD plan_digest bytea, ADD activated_at timestamptz, ADD replaced_at timestamptz;

-- A revision became active after its request, and after the verdicts of those that were active before it.
-- Where pruning has left a gap after it, it is known to have been active only up to its own verdict.
WITH runs AS (
    SELECT environment, number, requested_at, finished_at, ready_at, plan IS NOT NULL AS planned,
        number - row_number() OVER (PARTITION BY environment ORDER BY number) AS run
    FROM revisions
), starts AS (
    SELECT *, greatest(requested_at, max(greatest(requested_at, finished_at, ready_at)) OVER earlier) AS since FROM runs
    WHERE planned WINDOW earlier AS (PARTITION BY environment ORDER BY number ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), spans AS (
    SELECT environment, number, since, CASE
        WHEN lead(run) OVER later = run THEN lead(since) OVER later
        WHEN lead(run) OVER later > run THEN greatest(since, finished_at, ready_at)
    END AS until
    FROM starts WINDOW later AS (PARTITION BY environment ORDER BY number)
)
UPDATE revisions r SET plan_digest = sha256(convert_to(plan::text, 'UTF8')), activated_at = since, replaced_at = until
FROM spans s WHERE (s.environment, s.number) = (r.environment, r.number);

INSERT INTO plans SELECT environment, plan_digest, plan FROM revisions
WHERE (environment, number) IN (SELECT environment, max(number) FROM revisions WHERE plan IS NOT NULL GROUP BY environment, plan_digest);

-- Stands for what a rollback restores of a revision. The order of the pins means nothing.
CREATE FUNCTION restorable_digest(document json, stack_version integer, stack_document json, pins json) RETURNS bytea
LANGUAGE sql IMMUTABLE AS $$
    SELECT sha256(convert_to(ROW(document::text, stack_version, stack_document::text,
        ARRAY(SELECT pin::text COLLATE "C" FROM json_array_elements(pins) pin ORDER BY 1))::text, 'UTF8'))
$$;

-- The new column has the table written anew, which also frees the space that the plans took.
ALTER TABLE revisions
    DROP plan,
    ADD restorable bytea GENERATED ALWAYS AS (restorable_digest(document, stack_version, stack_document, pins)) STORED,
    ADD FOREIGN KEY (environment, plan_digest) REFERENCES plans;
CREATE INDEX ON revisions (environment, plan_digest);
CREATE INDEX ON revisions (environment, activated_at);
CREATE INDEX ON revisions (environment, number) WHERE cause = 'adopt';
