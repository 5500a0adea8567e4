-- Release 0.3.0.

-- Lock files pin a package's bytes, so none is ever changed or dropped.
create table provider_packages (
    file    text primary key,
    version text not null,
    os      text not null,
    arch    text not null,
    sha256  text not null,
    pieces  integer not null
);

create table provider_pieces (
    file   text not null references provider_packages,
    number integer not null,
    bytes  bytea not null,
    primary key (file, number)
);
alter table provider_pieces alter column bytes set storage external;

-- One for each list of a version's packages. `id` is the SHA-256 of `sums`.
create table provider_signatures (
    id         text primary key,
    sums       text not null,
    signature  bytea not null,
    key_id     text not null,
    public_key text not null
);

alter table dependencies
    -- What each holder declares, if they differ, and which of them the latest run has applied.
    add column shares json,
    -- The holders that have not planned or applied since a later one joined.
    add column unseen_holders text[] not null default '{}';

-- When to take off what a run of Terraform has released. What that is, the resource's ledger says.
create table runs (
    run      text not null,
    consumer text collate "C" not null,
    key      text collate "C" not null,
    began_at timestamptz not null default now(),
    ends_at  timestamptz not null,
    -- A replica is at work on it, or has failed, and no other tries before this.
    taken_until timestamptz not null default now(),
    primary key (run, consumer, key)
);

alter table dependencies
    add column unseen_since timestamptz not null default now(),
    -- Its consumer has run a week after this was last a part of a run.
    add column is_passed_over boolean not null default false;
-- Some block that holds it seems to be gone. One that a later holder has joined gets a day to show itself.
alter table dependencies add column is_forgotten boolean not null generated always as (
    is_passed_over or (unseen_holders <> '{}' and (unseen_holders @> holders or last_seen_at - unseen_since > interval '1 day'))) stored;
create index dependencies_forgotten on dependencies (resource_id) where is_forgotten;

-- The `last_seen_at` against which its dependencies were last held.
alter table consumers add column compared_at timestamptz;

-- What a module's proof names its token by. The hash itself would give the proof's secret away.
create index tokens_by_proof on tokens (sha256(encode(hash, 'hex')::bytea));

-- The ensures that came with a proof, by which older proofs are refused.
create table proofs (
    digest      bytea primary key,
    key         text collate "C" not null,
    consumer    text collate "C" not null,
    via         text collate "C" not null,
    holder      text,
    planned_at  timestamptz not null,
    has_applied boolean not null default false,
    -- When its holder was released, or declared something else.
    spent_at    timestamptz
);

create index proofs_by_dependency on proofs (key, consumer, via);
