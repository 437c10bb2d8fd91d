-- False if stale_statistics.sql would find nothing for the tables $1. That query is far slower than this one.
SELECT EXISTS (SELECT FROM pg_class WHERE oid = ANY ($1) AND (reltuples <= 0 OR relhassubclass))
    OR EXISTS (SELECT FROM pg_index WHERE indrelid = ANY ($1) AND indexprs IS NOT NULL)
    OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = ANY ($1) AND attnum > 0 AND NOT attisdropped AND attstattarget = 0)
    OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = ANY ($1))
