-- Ids that an operator has said are one person's. The ids of one person have one number.
CREATE TABLE subject_links (
    project_id TEXT NOT NULL,
    subject_id TEXT NOT NULL,
    person     INTEGER NOT NULL,
    PRIMARY KEY (project_id, subject_id)
) WITHOUT ROWID;
CREATE INDEX subject_links_by_person ON subject_links (person);
