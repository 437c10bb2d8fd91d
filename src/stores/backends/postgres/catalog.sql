-- Every table and view of the application, as one JSON document each. An oid becomes a number only as a bigint.
SELECT json_build_object(
    'oid', c.oid::bigint,
    'schema', n.nspname,
    'name', c.relname,
    'kind', c.relkind,
    'file', c.relfilenode::bigint,
    'pages', greatest(c.relpages, 0),
    'is_partition', c.relispartition,
    'parents', ARRAY(SELECT inhparent::bigint FROM pg_inherits WHERE inhrelid = c.oid),
    'columns', ARRAY(
        SELECT json_build_object('name', attname, 'number', attnum, 'type', coalesce(base.typname, own.typname),
                                 'is_generated', attgenerated <> '', 'is_required', attnotnull)
        FROM pg_attribute JOIN pg_type own ON own.oid = atttypid LEFT JOIN pg_type base ON base.oid = own.typbasetype
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'primary_key', ARRAY(
        SELECT number FROM pg_constraint, unnest(conkey) number WHERE conrelid = c.oid AND contype = 'p'),
    'foreign_keys', ARRAY(
        SELECT json_build_object('columns', conkey, 'parent', confrelid::bigint, 'parent_columns', confkey, 'action', confdeltype)
        FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0),
    -- These bits of tgtype mean DELETE and UPDATE.
    'triggers', ARRAY(
        SELECT tgname FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 24 <> 0),
    'delete_rules', ARRAY(SELECT rulename FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '4' AND ev_enabled <> 'D'),
    'drawn_from', ARRAY(
        SELECT DISTINCT refobjid::bigint FROM pg_rewrite rule JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid
        WHERE ev_class = c.oid AND ev_type = '1' AND refclassid = 'pg_class'::regclass AND refobjid <> c.oid)
)::text
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'f', 'm', 'v') AND nspname !~ '^pg_' AND nspname <> 'information_schema'
