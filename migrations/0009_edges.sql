-- The key alone then has every edge of the graph, in the order of an export.
alter table dependencies
    drop constraint dependencies_pkey,
    add primary key (resource_id, consumer, via) include (spec_version);
