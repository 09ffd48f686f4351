-- This is version 1. `notes` came with version 2; see `Database::touch`.
-- Every `body` is sealed with a version and a checksum; see record.rs.
CREATE TABLE journal (sequence INTEGER PRIMARY KEY, body BLOB NOT NULL) STRICT;
CREATE TABLE checkpoints (sequence INTEGER PRIMARY KEY, body BLOB NOT NULL) STRICT;
CREATE TABLE intents (id INTEGER PRIMARY KEY, body BLOB NOT NULL) STRICT;

-- `run` tells one start of the server from another. `time` is in seconds since 1970.
CREATE TABLE events (id INTEGER PRIMARY KEY, run INTEGER NOT NULL, time INTEGER NOT NULL, version INTEGER, json TEXT NOT NULL) STRICT;
CREATE TABLE audit (id INTEGER PRIMARY KEY, run INTEGER NOT NULL, time INTEGER NOT NULL, version INTEGER, json TEXT NOT NULL) STRICT;
CREATE INDEX audit_by_version ON audit (version) WHERE version IS NOT NULL;

-- A sink's outbox is the events after the last one delivered.
CREATE TABLE sinks (name TEXT PRIMARY KEY, delivered INTEGER NOT NULL) STRICT;
