-- Those that are behind are listed by name.
create index resources_behind_by_key on resources (key) include (id, leading_version) where leading_version is not null;

create index resources_by_unique_id on resources (unique_id);
