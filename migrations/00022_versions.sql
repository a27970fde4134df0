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

-- Puts versions in order. A row outlasts the period that brought it, while any other has its version.
CREATE TABLE first_releases (
    tenant      text NOT NULL,
    stack       text NOT NULL,
    component   text NOT NULL,
    -- An image, or the version of a chart or source after an equals sign.
    version     text NOT NULL,
    released_at timestamptz NOT NULL,
    ready_at    timestamptz,
    PRIMARY KEY (tenant, stack, component, version)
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
    SELECT tenant, stack, component, image, date_trunc('second', min(requested_at)), min(ready_at)
    FROM seen WHERE NOT by_hand GROUP BY 1, 2, 3, 4
)
INSERT INTO periods (tenant, stack, environment, uid, cluster, component, since, ran)
SELECT tenant, stack, name, uid, cluster, component, now(), jsonb_build_object('images', jsonb_agg(DISTINCT image))
FROM seen WHERE active GROUP BY 1, 2, 3, 4, 5, 6
UNION ALL
SELECT tenant, stack, name, uid, cluster, '', now(), '{"unknown": "it has not been looked at since the server was upgraded"}'
FROM environments WHERE active_revision <> 0;
