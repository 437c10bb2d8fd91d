-- Whether an index has all values of the column $2 of the table $1 in order, with about ten or more rows per value.
SELECT EXISTS (
    SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        JOIN pg_attribute a ON attrelid = c.oid
        JOIN pg_index ON indrelid = c.oid AND indkey[0] = attnum AND indcollation[0] = attcollation
        JOIN pg_opclass class ON class.oid = indclass[0] JOIN pg_am am ON am.oid = opcmethod
        JOIN pg_stats s ON schemaname = nspname AND tablename = relname AND s.attname = a.attname
    WHERE c.oid = $1::regclass AND attnum = $2 AND (relkind = 'p' OR NOT relhassubclass)
        AND indisvalid AND indpred IS NULL AND opcdefault AND amname = 'btree'
        AND n_distinct > 0 AND n_distinct * 10 < reltuples)
