ALTER TABLE forget_receipts ADD COLUMN scrub_limits TEXT;

ALTER TABLE attached_stores ADD COLUMN given_path TEXT;
ALTER TABLE attached_stores ADD COLUMN options TEXT;
ALTER TABLE attached_stores ADD COLUMN pins TEXT;
ALTER TABLE attached_stores ADD COLUMN history TEXT;

ALTER TABLE store_scrubs ADD COLUMN debt TEXT;
ALTER TABLE store_scrubs ADD COLUMN outcome TEXT;

ALTER TABLE unfinished_erasures ADD COLUMN store TEXT;
CREATE INDEX unfinished_erasures_by_subject ON unfinished_erasures (subject_id);
CREATE INDEX unfinished_erasures_by_request ON unfinished_erasures (request_id);

-- A copy rather than a rename, which an application's broken view or trigger would stop.
CREATE TABLE earlier_leaves AS SELECT * FROM unfinished_leaves;
DROP TABLE unfinished_leaves;

CREATE TABLE commits_in_doubt (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    path   TEXT,
    ticket TEXT,
    debt   TEXT
);

CREATE TABLE unfinished_leaves (
    id         INTEGER PRIMARY KEY,
    forget_id  TEXT NOT NULL REFERENCES unfinished_erasures ON DELETE CASCADE,
    store      TEXT,
    table_name TEXT,
    in_doubt   INTEGER REFERENCES commits_in_doubt ON DELETE CASCADE,
    leaves     BLOB NOT NULL
);
CREATE INDEX unfinished_leaves_by_erasure ON unfinished_leaves (forget_id);
CREATE INDEX unfinished_leaves_in_doubt ON unfinished_leaves (in_doubt);

CREATE TABLE unfinished_reports (
    forget_id TEXT NOT NULL REFERENCES unfinished_erasures ON DELETE CASCADE,
    report    TEXT NOT NULL
);
CREATE INDEX unfinished_reports_by_erasure ON unfinished_reports (forget_id);

CREATE TABLE unfinished_histories (
    memory_id TEXT NOT NULL,
    forget_id TEXT NOT NULL REFERENCES unfinished_erasures ON DELETE CASCADE,
    PRIMARY KEY (forget_id, memory_id)
) WITHOUT ROWID;
CREATE INDEX unfinished_histories_by_memory ON unfinished_histories (memory_id);

CREATE TABLE unfinished_detachments (
    forget_id TEXT NOT NULL REFERENCES unfinished_erasures ON DELETE CASCADE,
    store     TEXT NOT NULL,
    path      TEXT NOT NULL
);

-- Format 1 did not mark commits, so all that it noted of a store is in doubt.
INSERT INTO commits_in_doubt (id, path)
SELECT id, path FROM earlier_leaves LEFT JOIN attached_stores ON name = store WHERE store <> '';
INSERT INTO unfinished_leaves
SELECT id, forget_id, nullif(store, ''), nullif(table_name, ''), iif(store = '', NULL, id), leaves FROM earlier_leaves;
DROP TABLE earlier_leaves;
