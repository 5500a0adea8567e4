-- Release 0.3.0. Converting a record also makes each of its declarers an owner.

-- Worked out from the declaration: it was not made as an owner.
alter table dependencies add column yields boolean not null default false;
