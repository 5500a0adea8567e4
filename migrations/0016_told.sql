-- The findings that no commit brings about, once webhooks have been told of them. A row goes when its finding ends.
create table told_findings (
    resource_id uuid not null references resources on update cascade on delete cascade,
    code        text not null,
    -- Empty, unless the finding is one consumer's.
    consumer    text collate "C" not null,
    since       timestamptz not null,
    primary key (resource_id, code, consumer, since)
);
