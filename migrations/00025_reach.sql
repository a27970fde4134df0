-- +goose Up

-- The environments to which a token's role is limited: those with some labels, or the clones of one. Both are empty for no limit.
ALTER TABLE tokens ADD COLUMN selector text NOT NULL DEFAULT '', ADD COLUMN clones_of text NOT NULL DEFAULT '';
