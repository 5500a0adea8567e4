-- Copies the role :template and its ten dependents :size times. Each consumer gets 50 dependencies, and
-- each team 20 consumers. One role in a hundred is drifted, one is missing and one has a consumer behind.
-- The copies are not in moto, so the server must not look for them.

create temporary table copies as
select n, md5(n::text)::uuid as id, 'role-' || n as name from generate_series(0, :size - 1) n;

insert into resources (id, key, kind, account, name, ignores_case, aws_id, phase, origin, unique_id, ledger,
                       observation, observed_at, dependents, drifted, replaced, collectable, leading_version,
                       leading_fields, arn)
select c.id, replace(key, :'template', c.name), kind, account, c.name, ignores_case, aws_id,
       case n % 100 when 98 then 'missing' else phase end, origin, unique_id, ledger,
       replace(observation::text, :'template', c.name)::json, observed_at, dependents, n % 100 = 99, replaced,
       collectable, case n % 100 when 97 then 2 end,
       case n % 100 when 97 then '{"assume_role_policy": 2}' else leading_fields end, replace(arn, :'template', c.name)
from resources, copies c;

insert into findings (resource_id, code, key, ignores_case, since, detail)
select id, case when drifted then 'drift' when phase = 'missing' then 'missing' else 'behind' end, key, ignores_case,
       now(), 'Seeded.'
from resources where drifted or phase = 'missing' or leading_version is not null;

-- Each can be assumed by one role, and has a table of its own.
insert into reaches
select id, account, service, pattern from resources, lateral (
    values ('sts', arn), ('dynamodb', 'arn:aws:dynamodb:*:*:table/' || name)) allowed(service, pattern)
on conflict do nothing;

insert into dependencies (resource_id, consumer, via, holders, declaration, source, spec_version, fields,
                          can_create, refers_to)
select c.id, format('team-%s/service-%s', number / 20, number), via, holders, declaration,
       jsonb_build_object('owner', 'team-' || number / 20), spec_version, fields, can_create, refers_to
from copies c, dependencies d,
     lateral (select right(d.consumer, 1)::int * (:size / 50) + n % (:size / 50) as number) consumer
order by md5(c.name || d.consumer);

insert into consumers (name, source, last_seen_at)
select distinct on (consumer) consumer, source,
       now() - case when consumer like '%99' then interval '40 days' else interval '0' end
from dependencies on conflict do nothing;

insert into events (action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, name)
select 'join', format('person:%s@example.com', left(md5(source ->> 'owner'), 8)),
       format('%s joined iam_role %s', consumer, name), '[]', consumer, id, key, ignores_case, kind, account, name
from dependencies join resources on id = resource_id order by md5(name || consumer);

vacuum analyze;
checkpoint;
