-- +goose Up

-- When a user last restarted each component.
ALTER TABLE environments ADD restarts json NOT NULL DEFAULT '{}';
