-- What the own policies of a role, or a managed policy, allow something on. Worked out from the observation on each write.
create table reaches (
    resource_id uuid not null references resources on update cascade on delete cascade,
    account     text not null,
    -- Of the actions, or `*`. With `attached`, the pattern is a managed policy's ARN.
    service     text not null,
    pattern     text collate "C" not null,
    primary key (resource_id, service, pattern)
);

-- By what stands before a pattern's first wildcard.
create index reaches_by_start on reaches (account, service, split_part(replace(pattern, '?', '*'), '*', 1), pattern);
