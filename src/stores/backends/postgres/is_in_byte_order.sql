-- Whether an index has all values of the text column $2 of the table $1 in the order of their UTF-8 bytes.
SELECT current_setting('server_encoding') = 'UTF8' AND EXISTS (
    SELECT FROM pg_class c
        JOIN pg_attribute ON attrelid = c.oid
        JOIN pg_index ON indrelid = c.oid AND indkey[0] = attnum AND indcollation[0] = attcollation
        JOIN pg_opclass class ON class.oid = indclass[0]
    WHERE c.oid = $1::regclass AND attnum = $2 AND NOT relhassubclass AND atttypid IN ('text'::regtype, 'varchar'::regtype)
        AND indisvalid AND indpred IS NULL AND opcdefault AND opcmethod = (SELECT oid FROM pg_am WHERE amname = 'btree')
        AND (attcollation IN ('"C"'::regcollation, '"POSIX"'::regcollation) OR attcollation = '"default"'::regcollation AND (
            -- Version 14 has no column for the provider.
            SELECT datcollate IN ('C', 'POSIX') AND to_jsonb(own) ->> 'datlocprovider' IS DISTINCT FROM 'i'
            FROM pg_database own WHERE datname = current_database())))
