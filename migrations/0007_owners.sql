-- Release 0.3.0. Converting a record also makes each of its declarers an owner.

-- Worked out from the declaration: it was not made as an owner.
alter table dependencies add column yields boolean not null default false;

-- By key and not by id, because a create may need consent.
create table approvals (
    id           uuid primary key,
    key          text collate "C" not null,
    ignores_case boolean not null,
    consumer     text collate "C" not null,
    via          text collate "C" not null,
    document     json not null,

    -- Worked out from the document.
    resource_id  uuid,
    status       text not null check (status in ('pending', 'approved', 'denied')),
    lapses_at    timestamptz not null,
    asked_by     text not null
);

create index approvals_by_consumer on approvals (key, consumer);
create index approvals_by_status on approvals (status, id);
