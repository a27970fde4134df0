-- +goose Up

-- What a component ran from one change to the next. Rows refer to nothing, and so outlast their environment and their stack.
CREATE TABLE periods (
    tenant      text NOT NULL,
    stack       text NOT NULL,
    environment text NOT NULL,
    uid         uuid NOT NULL,
    cluster     text NOT NULL,
    -- Empty for a period of the environment itself.
    component   text NOT NULL,
    since       timestamptz NOT NULL,
    until       timestamptz,
    ran         jsonb NOT NULL,
    -- The time from the release until it was Ready, if the period began with that.
    took        interval NOT NULL DEFAULT '0'
);
CREATE UNIQUE INDEX ON periods (uid, component) WHERE until IS NULL;
CREATE INDEX ON periods (tenant, stack, until);
CREATE INDEX ON periods (until) WHERE until IS NOT NULL;

-- What is left of a deleted environment for as long as it has periods.
CREATE TABLE deleted_environments (
    uid        uuid PRIMARY KEY,
    deleted_at timestamptz NOT NULL,
    labels     jsonb NOT NULL
);

-- Stands for an image, or for the version of a chart or source after an equals sign. Those can have any length, and hold a secret.
CREATE FUNCTION version_digest(version text) RETURNS bytea
LANGUAGE sql IMMUTABLE AS $$ SELECT sha256(convert_to(version, 'UTF8')) $$;

-- Puts versions in order. A row outlasts the period that brought it, while any other has its version.
CREATE TABLE first_releases (
    tenant      text NOT NULL,
    stack       text NOT NULL,
    component   text NOT NULL,
    digest      bytea NOT NULL,
    released_at timestamptz NOT NULL,
    ready_at    timestamptz,
    PRIMARY KEY (tenant, stack, component, digest)
);

-- The requests of one edit have the same, so that the versions which they bring are in no order. It is NULL for older ones.
ALTER TABLE revisions ADD edited_at timestamptz;
ALTER TABLE revisions ALTER edited_at SET DEFAULT now();

-- The times in which no server could see a cluster.
CREATE TABLE outages (
    cluster text NOT NULL,
    since   timestamptz NOT NULL,
    until   timestamptz
);
CREATE UNIQUE INDEX ON outages (cluster) WHERE until IS NULL;

-- Its one row has the oldest time of which all periods are kept.
CREATE TABLE periods_kept (
    since  timestamptz NOT NULL,
    single boolean NOT NULL UNIQUE DEFAULT true CHECK (single)
);
INSERT INTO periods_kept VALUES (now());

-- A revision has only its last contents. Those give the order of images and what runs now, but not what ran when.
-- Escapes are garbled, because JSON operators fail on a NUL.
WITH seen AS (
    SELECT e.tenant, e.stack, e.name, e.uid, e.cluster, r.number = e.active_revision AS active, r.requested_at, r.ready_at,
        node ->> 'component' AS component, image, node -> 'released' IS NOT NULL AS by_hand
    FROM environments e JOIN revisions r ON r.environment = e.uid,
        json_each(replace(r.contents::text, E'\\u', E'\\n')::json -> 'nodes') AS nodes (id, node),
        json_array_elements_text(coalesce(node -> 'runs' -> 'lasting', node -> 'images')) AS image
), ordered AS (
    INSERT INTO first_releases
    SELECT tenant, stack, component, version_digest(image), date_trunc('second', min(requested_at)), min(ready_at)
    FROM seen WHERE NOT by_hand GROUP BY 1, 2, 3, 4
)
INSERT INTO periods (tenant, stack, environment, uid, cluster, component, since, ran)
SELECT tenant, stack, name, uid, cluster, component, now(), jsonb_build_object('images', jsonb_agg(DISTINCT image))
FROM seen WHERE active GROUP BY 1, 2, 3, 4, 5, 6
UNION ALL
SELECT tenant, stack, name, uid, cluster, '', now(), '{"unknown": "it has not been looked at since the server was upgraded"}'
FROM environments WHERE active_revision <> 0;

-- The plans give the order of charts and sources. A release has the version of the nearest of its sources that names one.
WITH planned AS (
    SELECT environment, digest, component, version FROM plans, LATERAL (
        WITH RECURSIVE nodes AS (
            SELECT node ->> 'id' AS id, node ->> 'component' AS component, node -> 'after' AS after,
                node ->> 'stage' = '20' AND node -> 'tracks' IS NULL AS is_source,
                coalesce(CASE WHEN node ->> 'id' LIKE 'HelmChart/%' THEN nullif(spec ->> 'version', '*') END, ref ->> 'tag',
                    left(regexp_replace(coalesce(ref ->> 'commit', ref ->> 'digest'), '.*:', ''), 7),
                    ref ->> 'semver', ref ->> 'branch') AS version
            FROM json_array_elements((replace(plan::text, E'\\u', E'\\n')::json ->> 'nodes')::json) AS node,
                LATERAL (SELECT node -> 'spec' -> 'spec' AS spec, node -> 'spec' -> 'spec' -> 'ref' AS ref) AS _
        ), reads AS (
            SELECT component, after, NULL::text AS version FROM nodes WHERE component IS NOT NULL
            UNION ALL
            SELECT r.component, n.after, n.version
            FROM reads r, json_array_elements_text(r.after) AS before JOIN nodes n ON n.id = before
            WHERE r.version IS NULL AND n.is_source
        )
        SELECT component, version FROM reads WHERE version IS NOT NULL
    ) AS _
)
INSERT INTO first_releases
SELECT tenant, stack, component, version_digest('=' || version), date_trunc('second', min(requested_at)), min(ready_at)
FROM planned p JOIN revisions r ON (r.environment, r.plan_digest) = (p.environment, p.digest) JOIN environments e ON e.uid = r.environment
GROUP BY 1, 2, 3, 4
ON CONFLICT DO NOTHING;
