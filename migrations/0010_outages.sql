-- The look failed for a cause that concerns the whole account.
alter table findings add column is_outage boolean not null default false;
