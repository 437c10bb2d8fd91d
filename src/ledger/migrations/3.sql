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
