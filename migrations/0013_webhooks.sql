-- What a webhook has yet to be told. A row is written in the transaction of its news, and goes once the receiver has taken it.
create table deliveries (
    id        uuid primary key,
    webhook   text not null,
    notice    json not null,
    queued_at timestamptz not null default now(),
    due_at    timestamptz not null,
    -- The resource whose finding must last until then.
    held_for  uuid references resources on update cascade on delete cascade,
    attempts  integer not null default 0,
    -- Why the last attempt failed.
    cause     text
);

create index deliveries_by_webhook on deliveries (webhook, due_at);
create index deliveries_held on deliveries (held_for) where held_for is not null;
