-- Agents and their runs, tasks, leases, provenance, jobs and service keys. Columns that an AGWP
-- message shows have its names, and a time that has not come is 0.

CREATE TABLE agents (
    repo_id INTEGER NOT NULL REFERENCES repos,
    name TEXT NOT NULL,
    public_key TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    PRIMARY KEY (repo_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    repo_id INTEGER NOT NULL REFERENCES repos,
    run_id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    task_id TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('running', 'completed', 'failed', 'abandoned')),
    started_at_ms INTEGER NOT NULL,
    last_heartbeat_ms INTEGER NOT NULL,
    finished_at_ms INTEGER NOT NULL,
    summary TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_repo ON runs (repo_id);
CREATE INDEX runs_by_agent ON runs (repo_id, agent);
CREATE INDEX running_by_heartbeat ON runs (last_heartbeat_ms) WHERE status = 'running';
CREATE UNIQUE INDEX running_by_task ON runs (repo_id, task_id)
    WHERE status = 'running' AND task_id != '';

CREATE TABLE tasks (
    seq INTEGER PRIMARY KEY,
    repo_id INTEGER NOT NULL REFERENCES repos,
    id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL CHECK (state IN ('open', 'in_progress', 'done', 'cancelled')),
    owner TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    updated_at_ms INTEGER NOT NULL,
    title TEXT NOT NULL,
    scope TEXT NOT NULL,  -- a JSON list
    description TEXT NOT NULL
) STRICT;
CREATE INDEX tasks_by_repo ON tasks (repo_id);
CREATE INDEX tasks_by_state ON tasks (repo_id, state);

CREATE TABLE task_dependencies (
    task TEXT NOT NULL REFERENCES tasks (id),
    depends_on TEXT NOT NULL REFERENCES tasks (id),
    UNIQUE (task, depends_on)
) STRICT;

-- Rows are never deleted, so the highest fencing token is the repository's counter.
CREATE TABLE leases (
    repo_id INTEGER NOT NULL REFERENCES repos,
    fencing_token INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    holder TEXT NOT NULL,
    exclusive INTEGER NOT NULL,
    task_id TEXT NOT NULL,
    acquired_at_ms INTEGER NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    released_at_ms INTEGER NOT NULL,
    -- '' until it is released, or until the timer has seen that it expired.
    end_reason TEXT NOT NULL,
    UNIQUE (repo_id, fencing_token)
) STRICT;
CREATE INDEX held_leases ON leases (repo_id, fencing_token) WHERE end_reason = '';
CREATE INDEX held_leases_by_holder ON leases (holder) WHERE end_reason = '';
CREATE INDEX held_leases_by_expiry ON leases (expires_at_ms) WHERE end_reason = '';

-- `id` is the `seq` of the audit entry, and `record` the serialised ProvenanceRecord.
CREATE TABLE provenance (
    repo_id INTEGER NOT NULL REFERENCES repos,
    changeset TEXT NOT NULL,
    id INTEGER NOT NULL,
    agent TEXT NOT NULL,
    public_key TEXT NOT NULL,
    signature TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    record BLOB NOT NULL,
    UNIQUE (repo_id, changeset, id)
) STRICT;

CREATE TABLE jobs (
    seq INTEGER PRIMARY KEY,
    repo_id INTEGER NOT NULL REFERENCES repos,
    id TEXT NOT NULL UNIQUE,
    proposal TEXT NOT NULL,
    check_name TEXT NOT NULL,
    tree_id TEXT NOT NULL,
    policy_version INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('queued', 'claimed', 'succeeded', 'failed', 'cancelled')),
    -- `attempts` only rises, since it is the fencing token. The job fails after `last_attempt`.
    attempts INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL,
    claimed_by TEXT NOT NULL,
    claimed_until_ms INTEGER NOT NULL,
    available_at_ms INTEGER NOT NULL,
    created_at_ms INTEGER NOT NULL,
    updated_at_ms INTEGER NOT NULL,
    was_stale INTEGER NOT NULL,
    error TEXT NOT NULL,
    validation BLOB NOT NULL,  -- the serialised Validation
    -- JSON: the result without its long fields, and whole. The last column is read only if named.
    brief TEXT NOT NULL,
    result TEXT NOT NULL DEFAULT '',
    UNIQUE (repo_id, proposal, tree_id, policy_version, check_name)
) STRICT;
CREATE INDEX jobs_by_repo ON jobs (repo_id);
CREATE INDEX jobs_by_state ON jobs (repo_id, state);
CREATE INDEX jobs_with_output ON jobs (updated_at_ms) WHERE result != '';
CREATE INDEX queued_jobs ON jobs (repo_id, available_at_ms) WHERE state = 'queued';
CREATE INDEX claimed_jobs ON jobs (claimed_until_ms) WHERE state = 'claimed';

CREATE TABLE service_keys (
    id TEXT PRIMARY KEY,
    subject TEXT NOT NULL,
    public_key TEXT NOT NULL,
    description TEXT NOT NULL,
    scope TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    revoked_at_ms INTEGER NOT NULL,
    last_used_ms INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX live_service_keys ON service_keys (public_key) WHERE revoked_at_ms = 0;

ALTER TABLE credentials ADD COLUMN run_id TEXT;
CREATE INDEX credentials_by_run ON credentials (run_id) WHERE run_id IS NOT NULL;

ALTER TABLE attestations ADD COLUMN voided_by TEXT NOT NULL DEFAULT '';

ALTER TABLE queue ADD COLUMN waiting_since_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE queue ADD COLUMN fencing_tokens TEXT NOT NULL DEFAULT '[]';
-- The task that is done when the entry lands.
ALTER TABLE queue ADD COLUMN task_id TEXT NOT NULL DEFAULT '';
CREATE INDEX queue_by_task ON queue (task_id) WHERE state = 'queued' AND task_id != '';

-- Records now differ in how long they are kept. Until here, each had seven days.
ALTER TABLE idempotency RENAME COLUMN created_ts TO expires_ts;
UPDATE idempotency SET expires_ts = expires_ts + 7 * 24 * 60 * 60 * 1000;
