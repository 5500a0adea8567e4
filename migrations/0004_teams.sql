-- The holders came with a renamed consumer, so the first holder under the new name takes their place.
alter table dependencies add column inherits_holders boolean not null default false;

create index dependencies_by_contact on dependencies (resource_id, (source ->> 'contact'))
    where source ->> 'contact' is not null;
