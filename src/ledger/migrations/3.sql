ALTER TABLE erasure_requests ADD COLUMN kind TEXT NOT NULL DEFAULT 'erasure';
ALTER TABLE erasure_requests ADD COLUMN package TEXT;

-- Ids that an operator has said are one person's. The ids of one person have one number.
CREATE TABLE subject_links (
    project_id TEXT NOT NULL,
    subject_id TEXT NOT NULL,
    person     INTEGER NOT NULL,
    PRIMARY KEY (project_id, subject_id)
) WITHOUT ROWID;
CREATE INDEX subject_links_by_person ON subject_links (person);

CREATE INDEX unfinished_erasures_by_store ON unfinished_erasures (store);
CREATE INDEX unfinished_detachments_by_erasure ON unfinished_detachments (forget_id);

-- Lists that are being erased in turns, each by a keyed hash of its ids.
CREATE TABLE unfinished_lists (list_ref TEXT NOT NULL PRIMARY KEY) WITHOUT ROWID;
-- The other ids that a held person had when the hold was placed. A store may forget them.
CREATE TABLE hold_aliases (
    hold_id    TEXT NOT NULL,
    subject_id TEXT NOT NULL,
    PRIMARY KEY (hold_id, subject_id)
) WITHOUT ROWID;

-- The ids of each person whom an unfinished erasure names. The rows that gave them may be gone by the rerun.
CREATE TABLE unfinished_ids (
    forget_id  TEXT NOT NULL REFERENCES unfinished_erasures ON DELETE CASCADE,
    subject_id TEXT NOT NULL,
    target     INTEGER NOT NULL,
    PRIMARY KEY (forget_id, subject_id)
) WITHOUT ROWID;
CREATE INDEX unfinished_ids_by_subject ON unfinished_ids (subject_id);

-- Erased subjects who are users again.
CREATE TABLE readmissions (subject_ref TEXT NOT NULL PRIMARY KEY, readmitted_at TEXT NOT NULL) WITHOUT ROWID;

-- The leaves that kept rows had before they were overwritten, by which a replay knows them in a backup.
CREATE TABLE overwritten_rows (leaf BLOB NOT NULL PRIMARY KEY) WITHOUT ROWID;
