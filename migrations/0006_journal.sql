-- Release 0.3.0. The server converts the documents of each row in `unconverted` before it serves.
create table unconverted (
    id         uuid primary key,
    intent     json,
    written_at timestamptz
);
insert into unconverted select id, intent, written_at from resources;

-- Also stops a replica of 0.2.0 that is still running, as each of its reads names these columns.
alter table resources drop column intent, drop column written_at;
alter table registry drop column format;

alter table resources
    -- The requests whose writes have begun and are not committed.
    add column proposal json,
    -- What was sent to AWS lately.
    add column journal json,
    -- Until when a call that got no answer may turn out to have landed.
    add column watch_until timestamptz,
    -- The database may have been restored, and AWS has not been looked at since.
    add column is_restored boolean not null default false;

create index resources_watched on resources (watch_until) where watch_until is not null;

alter table findings add column awaits_grace boolean not null default false;

-- When a replica last ran on this database. A long gap shows an old copy of it.
alter table registry add column heartbeat_at timestamptz not null default clock_timestamp();

create function database_may_be_restored() returns boolean language sql volatile as $$
    select fingerprint <> database_fingerprint() or heartbeat_at < clock_timestamp() - interval '1 hour'
    from registry
$$;

-- Release 0.2.0 wrapped each event's list of changes in an object.
alter table events disable trigger events_are_append_only;
update events set changes = changes -> 'changes' where json_typeof(changes) = 'object';
alter table events enable trigger events_are_append_only;
