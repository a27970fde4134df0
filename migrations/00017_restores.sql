-- +goose Up

-- Its one row says where and by which transaction it was written, which is no longer true of a copy from a dump.
-- It has no key, so that tools that repack tables pass it by.
CREATE TABLE lineage (
    relation   oid NOT NULL,
    written    xid NOT NULL,
    -- Checkpoints up to this one are accounted for by the last restore.
    horizon    timestamptz NOT NULL DEFAULT 'epoch',
    noticed_at timestamptz,
    evidence   text NOT NULL DEFAULT '',
    confirmed  boolean NOT NULL DEFAULT true
);
ALTER TABLE lineage REPLICA IDENTITY FULL;
INSERT INTO lineage VALUES ('lineage'::regclass, pg_current_xact_id()::xid);

-- A checkpoint follows each change, and the newest is also kept outside. A database that lacks it has gone back in time.
CREATE TABLE checkpoints (at timestamptz PRIMARY KEY);
INSERT INTO checkpoints VALUES ('epoch');

-- What is older than the last restore may have been undone since the backup.
ALTER TABLE environments ADD trusted_at timestamptz NOT NULL DEFAULT now();
ALTER TABLE browsers ADD created_at timestamptz NOT NULL DEFAULT now();
