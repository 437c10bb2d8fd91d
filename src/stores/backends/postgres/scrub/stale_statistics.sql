-- Lists the statistics of the tables $1 that ANALYZE did not replace: those of a table in which it found
-- no row, and those that are switched off. Each comes with a statement that drops them, if the role has one.
WITH analyzed AS (
    SELECT oid, reltuples <= 0 AS is_empty FROM pg_class WHERE oid = ANY ($1)
    UNION ALL
    -- An expression index has its own statistics, and a partial index may be empty though its table is not.
    SELECT oid, reltuples <= 0 FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = ANY ($1) AND indexprs IS NOT NULL AND relkind = 'i'
)
SELECT CASE
    WHEN has_table_privilege('pg_statistic', 'DELETE') THEN
        format('DELETE FROM pg_statistic WHERE starelid = %s AND staattnum = %s AND stainherit = %L', c.oid, attnum, inherited)
    WHEN current_setting('server_version_num')::int >= 180000 THEN
        format('SELECT pg_clear_attribute_stats(%L, %L, %L, %L)', nspname, relname, s.attname, inherited)
    -- Altering a column to its current type drops its statistics. That would also reset its storage, and on a
    -- table with rows it might rebuild an index.
    WHEN is_empty AND relkind = 'r' AND NOT relhassubclass AND attstorage = typstorage AND attcompression = '' THEN
        format('ALTER TABLE %s ALTER %I TYPE %s', c.oid::regclass, s.attname, format_type(atttypid, atttypmod))
        || CASE WHEN attcollation = typcollation THEN '' ELSE ' COLLATE ' || attcollation::regcollation END
END
FROM analyzed JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_stats s ON schemaname = nspname AND tablename = relname
    JOIN pg_attribute a ON attrelid = c.oid AND a.attname = s.attname JOIN pg_type t ON t.oid = atttypid
WHERE coalesce(attstattarget, -1) = 0 OR CASE
    WHEN inherited AND relkind = 'r' THEN NOT EXISTS (
        SELECT FROM pg_inherits JOIN pg_class heir ON heir.oid = inhrelid
        WHERE inhparent = c.oid AND (heir.reltuples > 0 OR NOT is_empty))
    ELSE is_empty END
UNION ALL
SELECT CASE WHEN has_table_privilege('pg_statistic_ext_data', 'DELETE') THEN
    format('DELETE FROM pg_statistic_ext_data WHERE stxoid = %s', x.oid) END
FROM analyzed JOIN pg_statistic_ext x ON stxrelid = analyzed.oid JOIN pg_namespace n ON n.oid = stxnamespace
WHERE (is_empty OR stxstattarget = 0 OR EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = stxrelid AND attnum = ANY (stxkeys) AND attstattarget = 0))
    -- Only a table's owner can see these statistics.
    AND (NOT pg_has_role(stxowner, 'USAGE')
        OR EXISTS (SELECT FROM pg_stats_ext WHERE statistics_schemaname = nspname AND statistics_name = stxname))
UNION ALL
-- Statistics that the role cannot see, as for an index on another role's table, are assumed to be there.
SELECT NULL FROM analyzed WHERE is_empty AND NOT has_table_privilege(oid, 'SELECT')
