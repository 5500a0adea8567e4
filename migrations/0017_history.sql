-- Whether all who may see the resource see the event, whoever's it is. As a column it has statistics,
-- without which Postgres looks for a small team's history by reading everyone's.
alter table events add column is_shared boolean not null generated always as (
    action in ('create', 'update', 'approve', 'deny') or action = 'join' and changes::text <> '[]') stored;

create index events_shared on events (id) where is_shared;
create index events_by_key on events (key);
create index events_by_action on events (action, id);

do $$
begin
    create index events_by_actor on events using gin (actor gin_trgm_ops) with (fastupdate = off);
exception when others then
    raise warning 'the filter by actor will read every event, as pg_trgm cannot be used: %', sqlerrm;
end $$;

analyze events;
