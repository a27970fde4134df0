-- +goose Up

-- How far an environment that has promoteFrom has come with its source's revisions. It is NULL for all others.
ALTER TABLE environments ADD promotion json, ADD promote_from text;
CREATE INDEX ON environments (tenant, promote_from) WHERE promote_from IS NOT NULL;

-- The revisions that no promotion may repeat.
CREATE INDEX ON revisions (environment, number) WHERE undone_by <> 0 OR phase = 'Rejected';
