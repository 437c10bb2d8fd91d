-- Lists whatever keeps VACUUM from removing the rows that were deleted from the tables $2 before the transaction id $1.
-- Another plain VACUUM is not an obstacle.
SELECT CASE WHEN datid IS NULL THEN 'the standby served by the session ' ELSE 'the open transaction of the session ' END
    || pid || ' (' || concat_ws(', ', usename, nullif(application_name, '')) || ')'
FROM pg_stat_activity
WHERE greatest(age(backend_xmin), age(backend_xid)) > age($1::xid)
    AND (datname = current_database() OR datid IS NULL)
    AND pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
UNION ALL
SELECT 'the prepared transaction ' || quote_literal(gid)
FROM pg_prepared_xacts WHERE database = current_database() AND age(transaction) > age($1::xid)
UNION ALL
SELECT 'the replication slot ' || quote_literal(slot_name) FROM pg_replication_slots WHERE age(xmin) > age($1::xid)
    -- A logical slot retains only the rows of system catalogs, such as the statistics.
    OR (age(catalog_xmin) > age($1::xid) AND 'pg_statistic'::regclass::oid = ANY ($2))
