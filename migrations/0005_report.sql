-- The version in force in each field where it outranks a live declaration.
alter table resources add column leading_fields jsonb not null default '{}';
alter table resources add column arn text;

-- A ledger of format 1 has no `ledger` member. The server fills its row in when it rewrites it.
update resources set arn = observation -> 'outputs' ->> 'arn', leading_fields = (
    select coalesce(jsonb_object_agg(f.key, v.in_force), '{}')
    from json_each(case when leading_version is not null then ledger -> 'ledger' -> 'fields' end) f,
    lateral (select coalesce((f.value -> 'hold' ->> 'version')::int, max(version::int)) as in_force, min(version::int) as lowest
             from json_object_keys(f.value -> 'live') version) v
    where v.in_force > v.lowest);

create index consumers_by_owner on consumers (lower(source ->> 'owner'));

-- Each takes the place of an index on the name alone. The store's searches repeat these expressions.
do $$
begin
    drop index if exists resources_by_name, consumers_by_name;
    create index resources_by_words on resources using gin ((name || ' ' || coalesce(arn, '')) gin_trgm_ops)
        with (fastupdate = off);
    create index consumers_by_words on consumers
        using gin ((name || ' ' || coalesce(source ->> 'owner', '') || ' ' || coalesce(source ->> 'contact', '')) gin_trgm_ops)
        with (fastupdate = off);
exception when others then
    raise warning 'searching will read every row, as pg_trgm cannot be used: %', sqlerrm;
end $$;
