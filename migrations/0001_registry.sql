-- Documents are `json` and not `jsonb`: the usual request reads them whole, and text needs no conversion.

create table resources (
    id              uuid primary key,
    -- `ACCOUNT KIND/NAME REGION`, with the name in lower case where the cloud ignores case.
    key             text collate "C" not null,
    kind            text not null,
    account         text not null,
    region          text,
    name            text not null,
    ignores_case    boolean not null,
    -- The AWS account that it lives in. Null for a kind with no cloud object.
    aws_id          text,
    phase           text not null check (phase in ('pending', 'ready', 'missing', 'deleting', 'deleted')),
    unused_since    timestamptz,
    status          text not null generated always as
                    (case when phase = 'ready' and unused_since is not null then 'unused' else phase end) stored,
    origin          text not null check (origin in ('created', 'adopted', 'taken_over')),
    unique_id       text,
    ledger          json not null,
    -- A request whose cloud writes have begun and not ended.
    intent          json,
    -- Null with an `observed_at` means that the cloud had no such object.
    observation     json,
    observed_at     timestamptz,
    written_at      timestamptz,
    -- Lets an observation taken without the claim tell that it has been overtaken.
    revision        bigint not null default 1,
    -- Why the reconciler kept it, or what its probe last saw.
    note            text,
    tend_after      timestamptz not null default now(),
    checked_at      timestamptz not null default now(),
    created_at      timestamptz not null default now(),
    updated_at      timestamptz not null default now(),

    -- Worked out from the ledger and the observation on each write, so that lists need neither.
    dependents      integer not null,
    drifted         boolean not null,
    replaced        boolean not null,
    collectable     boolean not null,
    leading_version integer,
    released_since  timestamptz
) with (fillfactor = 85);

create unique index resources_live on resources (key) where phase <> 'deleted';
create index resources_by_status on resources (status, key);
create index resources_by_kind on resources (kind, key) where phase <> 'deleted';
create index resources_by_account on resources (account, checked_at) where phase <> 'deleted' and aws_id is not null;
create index resources_by_use on resources (dependents desc, key) where phase <> 'deleted';
create index resources_drifted on resources (key) where drifted;
create index resources_behind on resources (id) include (leading_version) where leading_version is not null;
create index resources_interrupted on resources (account) where intent is not null;
create index resources_by_release on resources (released_since) where released_since is not null;
create index resources_by_disuse on resources (unused_since) where collectable and phase <> 'deleted' and unused_since is not null;

create table dependencies (
    resource_id  uuid not null references resources on update cascade,
    consumer     text collate "C" not null,
    via          text collate "C" not null,
    holders      text[] not null,
    declaration  json,
    source       jsonb not null,
    created_at   timestamptz not null default now(),
    last_seen_at timestamptz not null default now(),

    -- Worked out from the declaration.
    spec_version integer,
    fields       text[] not null,
    can_create   boolean not null,
    refers_to    text[] not null,

    primary key (resource_id, consumer, via)
) with (fillfactor = 90);

create index dependencies_by_consumer on dependencies (consumer, resource_id, via) include (spec_version);
create index dependencies_by_version on dependencies (resource_id, spec_version, consumer) where spec_version is not null;
create index dependencies_by_owner on dependencies ((source ->> 'owner'), resource_id) where source ->> 'owner' is not null;

create table consumers (
    name         text collate "C" primary key,
    source       jsonb not null,
    last_seen_at timestamptz not null default now()
);

create index consumers_by_sight on consumers (last_seen_at, name);

-- Searches work without these indexes, so a Postgres that lacks the extension is no reason to fail.
do $$
begin
    create extension if not exists pg_trgm;
    create index resources_by_name on resources using gin (name gin_trgm_ops) with (fastupdate = off);
    create index consumers_by_name on consumers using gin (name gin_trgm_ops) with (fastupdate = off);
exception when others then
    raise warning 'searching by name will read every row, as pg_trgm cannot be used: %', sqlerrm;
end $$;

-- By key and not by id, because a spec may name a resource before the registry knows it.
create table refs (
    from_id uuid not null references resources on update cascade on delete cascade,
    to_key  text collate "C" not null,
    primary key (from_id, to_key)
);

create index refs_by_target on refs (to_key);

-- Observations of names that are not registered, so that first plans share one too.
create table sightings (
    key         text collate "C" primary key,
    observation json,
    observed_at timestamptz not null
);

-- The one writer of each resource. A claim lapses unless its holder renews it.
create table claims (
    key        text collate "C" primary key,
    holder     uuid not null,
    expires_at timestamptz not null
);

create table events (
    id           bigint generated always as identity primary key,
    at           timestamptz not null default now(),
    action       text not null,
    actor        text not null,
    summary      text not null,
    changes      json not null,
    consumer     text collate "C",
    resource_id  uuid,
    key          text collate "C",
    ignores_case boolean,
    kind         text,
    account      text,
    region       text,
    name         text
);

create index events_by_resource on events (resource_id, id);
create index events_by_consumer on events (consumer, id);

create function refuse_rewriting_history() returns trigger language plpgsql as $$
begin
    raise exception 'events are append-only';
end
$$;

create trigger events_are_append_only before update or delete or truncate on events
    for each statement execute function refuse_rewriting_history();

-- The last identity that STS reported, for answering while AWS is down.
create table accounts (
    name       text primary key,
    caller_arn text not null
);

create table tokens (
    id         uuid primary key,
    hash       bytea not null unique,
    name       text not null,
    scope      json not null,
    exchanged  boolean not null,
    created_by text not null,
    created_at timestamptz not null default now(),
    expires_at timestamptz,
    revoked_at timestamptz
);

-- The report's sessions and one-time links. Each stands for a token, and ends with it.
create table passes (
    hash       bytea primary key,
    purpose    text not null check (purpose in ('session', 'link')),
    token_hash bytea not null,
    expires_at timestamptz not null
);

-- Changes when the data is restored from a dump, recovered to a point in time, or failed over.
create function database_fingerprint() returns text language sql volatile as $$
    select concat_ws('/',
        (select system_identifier from pg_control_system()),
        left(pg_walfile_name(pg_current_wal_lsn()), 8),
        (select oid from pg_database where datname = current_database()),
        'resources'::text::regclass::oid)
$$;

create table registry (
    only_row         boolean primary key default true check (only_row),
    fingerprint      text not null,
    deletions_paused boolean not null default false
);

insert into registry (fingerprint) values (database_fingerprint());
