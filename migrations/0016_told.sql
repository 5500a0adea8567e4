-- The findings that no commit brings about, once webhooks have been told of them. A row goes when its finding ends.
create table told_findings (
    resource_id uuid not null references resources on update cascade on delete cascade,
    code        text not null,
    -- Empty, unless the finding is one consumer's.
    consumer    text collate "C" not null,
    -- Tells one spell of disuse from the next. A forgotten block has '-infinity', as its finding's time can move.
    since       timestamptz not null,
    primary key (resource_id, code, consumer, since)
);

-- What is there at the upgrade is no news.
insert into told_findings
select id, 'unused', '', unused_since from resources where status = 'unused'
union
select resource_id, 'forgotten', consumer, '-infinity' from dependencies where is_forgotten;
