-- +goose Up

-- The images that a promotion is to end with.
ALTER TABLE revisions ADD expected json;

-- The last stretch of time in which the holder saw the cluster without a break.
ALTER TABLE leases ADD seen_since timestamptz, ADD seen_until timestamptz;
