-- +goose Up

-- The fields that rollbacks have undone, and that later revisions leave out.
ALTER TABLE environments ADD set_aside json NOT NULL DEFAULT '{}';

-- The highest number that a hold has had, so that none is used twice.
ALTER TABLE environments ADD last_hold integer NOT NULL DEFAULT 0;

ALTER TABLE revisions
    -- The Stack that it runs, where some of stack_version is set aside.
    ADD stack_document json,
    -- The components that it leaves as they are, because only a change that is set aside has them so.
    ADD spares text[] NOT NULL DEFAULT '{}',
    -- The rollback that has undone its change.
    ADD undone_by integer NOT NULL DEFAULT 0;
