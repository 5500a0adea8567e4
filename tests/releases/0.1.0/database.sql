SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS pg_trgm WITH SCHEMA public;
COMMENT ON EXTENSION pg_trgm IS 'text similarity measurement and index searching based on trigrams';
CREATE FUNCTION public.database_fingerprint() RETURNS text
    LANGUAGE sql
    AS $$
    select concat_ws('/',
        (select system_identifier from pg_control_system()),
        left(pg_walfile_name(pg_current_wal_lsn()), 8),
        (select oid from pg_database where datname = current_database()),
        'resources'::text::regclass::oid)
$$;
CREATE FUNCTION public.refuse_rewriting_history() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    raise exception 'events are append-only';
end
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.accounts (
    name text NOT NULL,
    caller_arn text NOT NULL
);
CREATE TABLE public.claims (
    key text NOT NULL COLLATE pg_catalog."C",
    holder uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.consumers (
    name text NOT NULL COLLATE pg_catalog."C",
    source jsonb NOT NULL,
    last_seen_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.dependencies (
    resource_id uuid NOT NULL,
    consumer text NOT NULL COLLATE pg_catalog."C",
    via text NOT NULL COLLATE pg_catalog."C",
    holders text[] NOT NULL,
    declaration json,
    source jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_seen_at timestamp with time zone DEFAULT now() NOT NULL,
    spec_version integer,
    fields text[] NOT NULL,
    can_create boolean NOT NULL,
    refers_to text[] NOT NULL
)
WITH (fillfactor='90');
CREATE TABLE public.events (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    action text NOT NULL,
    actor text NOT NULL,
    summary text NOT NULL,
    changes json NOT NULL,
    consumer text COLLATE pg_catalog."C",
    resource_id uuid,
    key text COLLATE pg_catalog."C",
    ignores_case boolean,
    kind text,
    account text,
    region text,
    name text
);
ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.passes (
    hash bytea NOT NULL,
    purpose text NOT NULL,
    token_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT passes_purpose_check CHECK ((purpose = ANY (ARRAY['session'::text, 'link'::text])))
);
CREATE TABLE public.refs (
    from_id uuid NOT NULL,
    to_key text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.registry (
    only_row boolean DEFAULT true NOT NULL,
    fingerprint text NOT NULL,
    deletions_paused boolean DEFAULT false NOT NULL,
    CONSTRAINT registry_only_row_check CHECK (only_row)
);
CREATE TABLE public.resources (
    id uuid NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    account text NOT NULL,
    region text,
    name text NOT NULL,
    ignores_case boolean NOT NULL,
    aws_id text,
    phase text NOT NULL,
    unused_since timestamp with time zone,
    status text GENERATED ALWAYS AS (
CASE
    WHEN ((phase = 'ready'::text) AND (unused_since IS NOT NULL)) THEN 'unused'::text
    ELSE phase
END) STORED NOT NULL,
    origin text NOT NULL,
    unique_id text,
    ledger json NOT NULL,
    intent json,
    observation json,
    observed_at timestamp with time zone,
    written_at timestamp with time zone,
    revision bigint DEFAULT 1 NOT NULL,
    note text,
    tend_after timestamp with time zone DEFAULT now() NOT NULL,
    checked_at timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    dependents integer NOT NULL,
    drifted boolean NOT NULL,
    replaced boolean NOT NULL,
    collectable boolean NOT NULL,
    leading_version integer,
    released_since timestamp with time zone,
    CONSTRAINT resources_origin_check CHECK ((origin = ANY (ARRAY['created'::text, 'adopted'::text, 'taken_over'::text]))),
    CONSTRAINT resources_phase_check CHECK ((phase = ANY (ARRAY['pending'::text, 'ready'::text, 'missing'::text, 'deleting'::text, 'deleted'::text])))
)
WITH (fillfactor='85');
CREATE TABLE public.sightings (
    key text NOT NULL COLLATE pg_catalog."C",
    observation json,
    observed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.tokens (
    id uuid NOT NULL,
    hash bytea NOT NULL,
    name text NOT NULL,
    scope json NOT NULL,
    exchanged boolean NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone
);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (1, 'registry', '2026-12-25 17:10:14.124504+00', true, '\x9c2d252f263af3951b710e4b1f14f861e8b552087bb3c842bedb13244ee4ad3b9c7bc99df64b09624b8357aa23a7f6e7', 32759658);
INSERT INTO public.accounts (name, caller_arn) VALUES ('default', 'arn:aws:sts::380206596154:user/moto');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/billing', '{}', '2026-12-25 17:10:15.061353+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/reports', '{}', '2026-12-25 17:10:15.07446+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/leaver', '{}', '2026-12-25 17:10:15.126674+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/database', '{}', '2026-12-25 17:10:15.694711+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/orders', '{"owner": "team-orders"}', '2026-12-25 17:10:15.705276+00');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'prod/orders', 'default', '{one}', '{"values": {"tags.a": {"value": "1", "address": "tags.A"}, "description": {"value": "für alle", "address": "description"}, "assume_role_policy": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}, "address": "assume_role_policy"}, "inline_policies.orders": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "s3:*", "Effect": "Allow", "Resource": "*"}]}, "address": "inline_policies.orders"}}, "version": 1, "blueprint": null}', '{"owner": "team-orders"}', '2026-12-25 17:10:14.870371+00', '2026-12-25 17:10:14.870371+00', 1, '{assume_role_policy,description,inline_policies.orders,tags.a}', true, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('9b1778fb-5b7d-4b35-86c9-1ce4683cd855', 'prod/billing', 'default', '{}', '{"values": {"policy": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "s3:Get*", "Effect": "Allow", "Resource": "*"}]}, "address": "policy"}}, "version": 1, "blueprint": null}', '{}', '2026-12-25 17:10:14.9709+00', '2026-12-25 17:10:14.9709+00', 1, '{policy}', true, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'prod/billing', 'default', '{}', '{"values": {"description": {"value": "new", "address": "description"}, "assume_role_policy": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}, "address": "assume_role_policy"}, "inline_policies.admin": {"value": null, "address": "inline_policies.admin"}, "managed_policy_arns.arn:aws:iam::380206596154:policy/reader": {"value": "arn:aws:iam::380206596154:policy/reader", "address": "managed_policy_arns.arn:aws:iam::380206596154:policy/reader"}}, "version": 2, "blueprint": null}', '{}', '2026-12-25 17:10:15.061353+00', '2026-12-25 17:10:15.061353+00', 2, '{assume_role_policy,description,inline_policies.admin,managed_policy_arns.arn:aws:iam::380206596154:policy/reader}', true, '{"default iam_policy/reader "}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'prod/reports', 'jobs', '{}', NULL, '{}', '2026-12-25 17:10:15.07446+00', '2026-12-25 17:10:15.07446+00', NULL, '{}', false, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('9ec5e101-ad19-44f2-9c27-6f8684a821a9', 'prod/orders', 'default', '{}', '{"values": {"role": {"value": "shared", "address": "role"}}, "version": 1, "blueprint": null}', '{}', '2026-12-25 17:10:15.280368+00', '2026-12-25 17:10:15.280368+00', 1, '{role}', true, '{"default iam_role/shared "}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('d3293afc-2973-4f20-bdd3-f6f9efdfa2ed', 'prod/orders', 'default', '{}', '{"values": {"client_ids.x": {"value": "x", "address": "client_ids.x"}}, "version": 1, "blueprint": null}', '{}', '2026-12-25 17:10:15.339083+00', '2026-12-25 17:10:15.339083+00', 1, '{client_ids.x}', true, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('372105ef-7445-4f7f-9529-776724f7eeec', 'prod/orders', 'default', '{}', '{"values": {}, "version": 1, "blueprint": null}', '{}', '2026-12-25 17:10:15.394244+00', '2026-12-25 17:10:15.394244+00', 1, '{}', true, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('f88164bc-7402-46c3-81b0-604666b633ed', 'prod/orders', 'default', '{}', '{"values": {"scan_on_push": {"value": true, "address": "scan_on_push"}}, "version": 1, "blueprint": null}', '{}', '2026-12-25 17:10:15.589345+00', '2026-12-25 17:10:15.589345+00', 1, '{scan_on_push}', true, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('ad333e26-484b-47b6-a84c-9042304dbeb4', 'prod/orders', 'default', '{}', '{"values": {"retention_in_days": {"value": 7, "address": "retention_in_days"}}, "version": 1, "blueprint": null}', '{}', '2026-12-25 17:10:15.684373+00', '2026-12-25 17:10:15.684373+00', 1, '{retention_in_days}', true, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('d8297561-5c5c-4861-9bf6-16e3d4c2d96b', 'prod/database', 'default', '{}', '{"values": {"outputs": {"value": {"host": "db.example.com", "port": 5432}, "address": "outputs"}}, "version": 1, "blueprint": null}', '{}', '2026-12-25 17:10:15.694711+00', '2026-12-25 17:10:15.694711+00', 1, '{outputs}', true, '{}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to) VALUES ('d8297561-5c5c-4861-9bf6-16e3d4c2d96b', 'prod/orders', 'default', '{}', NULL, '{}', '2026-12-25 17:10:15.705276+00', '2026-12-25 17:10:15.705276+00', NULL, '{}', false, '{}');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-25 17:10:14.870371+00', 'create', 'admin', 'prod/orders created iam_role shared', '[{"to": {"Version": "2012-10-17", "Statement": [{"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}, "from": null, "field": "assume_role_policy"}, {"to": "für alle", "from": null, "field": "description"}, {"to": {"Version": "2012-10-17", "Statement": [{"Action": "s3:*", "Effect": "Allow", "Resource": "*"}]}, "from": null, "field": "inline_policies.orders"}, {"to": "1", "from": null, "field": "tags.A"}]', 'prod/orders', '0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-25 17:10:14.9709+00', 'create', 'admin', 'prod/billing created iam_policy reader', '[{"to": {"Version": "2012-10-17", "Statement": [{"Action": "s3:Get*", "Effect": "Allow", "Resource": "*"}]}, "from": null, "field": "policy"}]', 'prod/billing', '9b1778fb-5b7d-4b35-86c9-1ce4683cd855', 'default iam_policy/reader ', true, 'iam_policy', 'default', NULL, 'reader');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-25 17:10:15.061353+00', 'update', 'admin', 'prod/billing updated iam_role shared', '[{"to": "new", "from": "für alle", "field": "description"}, {"to": "arn:aws:iam::380206596154:policy/reader", "from": null, "field": "managed_policy_arns.arn:aws:iam::380206596154:policy/reader"}]', 'prod/billing', '0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-25 17:10:15.07446+00', 'join', 'admin', 'prod/reports (via jobs) joined iam_role shared', '[]', 'prod/reports', '0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-25 17:10:15.126674+00', 'update', 'admin', 'prod/leaver updated iam_role shared', '[{"to": {"Version": "2012-10-17", "Statement": [{"Action": "sqs:*", "Effect": "Allow", "Resource": "*"}]}, "from": null, "field": "inline_policies.left"}]', 'prod/leaver', '0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-25 17:10:15.141447+00', 'release', 'admin', 'prod/leaver released iam_role shared', '[]', 'prod/leaver', '0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-25 17:10:15.280368+00', 'create', 'admin', 'prod/orders created iam_instance_profile carrier', '[{"to": "shared", "from": null, "field": "role"}]', 'prod/orders', '9ec5e101-ad19-44f2-9c27-6f8684a821a9', 'default iam_instance_profile/carrier ', true, 'iam_instance_profile', 'default', NULL, 'carrier');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-25 17:10:15.339083+00', 'create', 'admin', 'prod/orders created iam_oidc_provider id.example.com', '[{"to": "x", "from": null, "field": "client_ids.x"}]', 'prod/orders', 'd3293afc-2973-4f20-bdd3-f6f9efdfa2ed', 'default iam_oidc_provider/id.example.com ', true, 'iam_oidc_provider', 'default', NULL, 'id.example.com');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-25 17:10:15.394244+00', 'create', 'admin', 'prod/orders created iam_service_linked_role autoscaling.amazonaws.com', '[]', 'prod/orders', '372105ef-7445-4f7f-9529-776724f7eeec', 'default iam_service_linked_role/autoscaling.amazonaws.com ', false, 'iam_service_linked_role', 'default', NULL, 'autoscaling.amazonaws.com');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-25 17:10:15.589345+00', 'create', 'admin', 'prod/orders created ecr_repository orders in us-east-1', '[{"to": true, "from": null, "field": "scan_on_push"}]', 'prod/orders', 'f88164bc-7402-46c3-81b0-604666b633ed', 'default ecr_repository/orders us-east-1', false, 'ecr_repository', 'default', 'us-east-1', 'orders');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-25 17:10:15.684373+00', 'create', 'admin', 'prod/orders created log_group /orders in us-east-1', '[{"to": 7, "from": null, "field": "retention_in_days"}]', 'prod/orders', 'ad333e26-484b-47b6-a84c-9042304dbeb4', 'default log_group//orders us-east-1', false, 'log_group', 'default', 'us-east-1', '/orders');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (12, '2026-12-25 17:10:15.694711+00', 'create', 'admin', 'prod/database created published db', '[{"to": {"host": "db.example.com", "port": 5432}, "from": null, "field": "outputs"}]', 'prod/database', 'd8297561-5c5c-4861-9bf6-16e3d4c2d96b', 'default published/db ', false, 'published', 'default', NULL, 'db');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (13, '2026-12-25 17:10:15.705276+00', 'join', 'admin', 'prod/orders joined published db', '[]', 'prod/orders', 'd8297561-5c5c-4861-9bf6-16e3d4c2d96b', 'default published/db ', false, 'published', 'default', NULL, 'db');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (14, '2026-12-25 17:10:15.786118+00', 'create_token', 'admin', 'created the token ci (01a2ae2e-8be9-76bf-9a00-3b07a0d9a33b) with `write`', '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.refs (from_id, to_key) VALUES ('0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'default iam_policy/reader ');
INSERT INTO public.refs (from_id, to_key) VALUES ('9ec5e101-ad19-44f2-9c27-6f8684a821a9', 'default iam_role/shared ');
INSERT INTO public.registry (only_row, fingerprint, deletions_paused) VALUES (true, '7723290135656310725/00000001/16385/16425', false);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('9b1778fb-5b7d-4b35-86c9-1ce4683cd855', 'default iam_policy/reader ', 'iam_policy', 'default', NULL, 'reader', true, '380206596154', 'ready', NULL, 'created', 'ATTPOYSHPX7SVBWSQ1Y83', '{"held": {}, "users": 0, "claims": {"policy": {"1": {"entry": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "s3:Get*", "Effect": "Allow", "Resource": "*"}]}, "address": "policy"}, "declarers": 1}}}, "tenures": {}, "declarers": 1}', NULL, '{"name": "reader", "marker": "9b1778fb-5b7d-4b35-86c9-1ce4683cd855", "values": {"path": {"value": "/", "address": "path"}, "policy": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "s3:Get*", "Effect": "Allow", "Resource": "*"}]}, "address": "policy"}}, "outputs": {"arn": "arn:aws:iam::380206596154:policy/reader", "name": "reader", "unique_id": "ATTPOYSHPX7SVBWSQ1Y83"}, "last_used": null, "unique_id": "ATTPOYSHPX7SVBWSQ1Y83"}', '2026-12-25 17:10:14.899262+00', '2026-12-25 17:10:14.970432+00', 2, NULL, '2026-12-25 17:10:14.915044+00', '2026-12-25 17:10:14.899262+00', '2026-12-25 17:10:14.915044+00', '2026-12-25 17:10:14.9709+00', 1, false, false, true, NULL, NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('0797483f-122d-4ed0-b12d-d22b77b4f3b2', 'default iam_role/shared ', 'iam_role', 'default', NULL, 'shared', true, '380206596154', 'ready', NULL, 'created', 'AROAVRBQUIA5DZ52CO627', '{"held": {"inline_policies.left": {"entry": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "sqs:*", "Effect": "Allow", "Resource": "*"}]}, "address": "inline_policies.left"}, "since": "2026-12-25T17:10:15.140462Z", "version": 1}}, "users": 1, "claims": {"tags.a": {"1": {"entry": {"value": "1", "address": "tags.A"}, "declarers": 1}}, "description": {"1": {"entry": {"value": "für alle", "address": "description"}, "declarers": 1}, "2": {"entry": {"value": "new", "address": "description"}, "declarers": 1}}, "assume_role_policy": {"1": {"entry": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}, "address": "assume_role_policy"}, "declarers": 1}, "2": {"entry": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}, "address": "assume_role_policy"}, "declarers": 1}}, "inline_policies.admin": {"2": {"entry": {"value": null, "address": "inline_policies.admin"}, "declarers": 1}}, "inline_policies.orders": {"1": {"entry": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "s3:*", "Effect": "Allow", "Resource": "*"}]}, "address": "inline_policies.orders"}, "declarers": 1}}, "managed_policy_arns.arn:aws:iam::380206596154:policy/reader": {"2": {"entry": {"value": "arn:aws:iam::380206596154:policy/reader", "address": "managed_policy_arns.arn:aws:iam::380206596154:policy/reader"}, "declarers": 1}}}, "tenures": {"tags.a": "made", "inline_policies.left": "made", "inline_policies.orders": "made", "managed_policy_arns.arn:aws:iam::380206596154:policy/reader": "made"}, "declarers": 2}', NULL, '{"name": "shared", "marker": "0797483f-122d-4ed0-b12d-d22b77b4f3b2", "values": {"path": {"value": "/", "address": "path"}, "tags.a": {"value": "1", "address": "tags.A"}, "description": {"value": "new", "address": "description"}, "assume_role_policy": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "ecs-tasks.amazonaws.com"}}]}, "address": "assume_role_policy"}, "inline_policies.left": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "sqs:*", "Effect": "Allow", "Resource": "*"}]}, "address": "inline_policies.left"}, "max_session_duration": {"value": 3600, "address": "max_session_duration"}, "inline_policies.orders": {"value": {"Version": "2012-10-17", "Statement": [{"Action": "s3:*", "Effect": "Allow", "Resource": "*"}]}, "address": "inline_policies.orders"}, "managed_policy_arns.arn:aws:iam::380206596154:policy/reader": {"value": "arn:aws:iam::380206596154:policy/reader", "address": "managed_policy_arns.arn:aws:iam::380206596154:policy/reader"}}, "outputs": {"arn": "arn:aws:iam::380206596154:role/shared", "name": "shared", "unique_id": "AROAVRBQUIA5DZ52CO627"}, "last_used": null, "unique_id": "AROAVRBQUIA5DZ52CO627"}', '2026-12-25 17:10:15.082662+00', '2026-12-25 17:10:15.126203+00', 9, NULL, '2026-12-25 17:10:14.806231+00', '2026-12-25 17:10:14.789448+00', '2026-12-25 17:10:14.806231+00', '2026-12-25 17:10:15.141447+00', 3, false, false, true, 2, NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('9ec5e101-ad19-44f2-9c27-6f8684a821a9', 'default iam_instance_profile/carrier ', 'iam_instance_profile', 'default', NULL, 'carrier', true, '380206596154', 'ready', NULL, 'created', '244mynuvals6x1imqq4c', '{"held": {}, "users": 0, "claims": {"role": {"1": {"entry": {"value": "shared", "address": "role"}, "declarers": 1}}}, "tenures": {}, "declarers": 1}', NULL, '{"name": "carrier", "marker": "9ec5e101-ad19-44f2-9c27-6f8684a821a9", "values": {"path": {"value": "/", "address": "path"}, "role": {"value": "shared", "address": "role"}}, "outputs": {"arn": "arn:aws:iam::380206596154:instance-profile/carrier", "name": "carrier", "unique_id": "244mynuvals6x1imqq4c"}, "last_used": null, "unique_id": "244mynuvals6x1imqq4c"}', '2026-12-25 17:10:15.161119+00', '2026-12-25 17:10:15.279729+00', 3, NULL, '2026-12-25 17:10:15.208549+00', '2026-12-25 17:10:15.161119+00', '2026-12-25 17:10:15.208549+00', '2026-12-25 17:10:15.280368+00', 1, false, false, true, NULL, NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('d3293afc-2973-4f20-bdd3-f6f9efdfa2ed', 'default iam_oidc_provider/id.example.com ', 'iam_oidc_provider', 'default', NULL, 'id.example.com', true, '380206596154', 'ready', NULL, 'created', '2026-12-25T17:10:15.316835Z', '{"held": {}, "users": 0, "claims": {"client_ids.x": {"1": {"entry": {"value": "x", "address": "client_ids.x"}, "declarers": 1}}}, "tenures": {"client_ids.x": "made"}, "declarers": 1}', NULL, '{"name": "id.example.com", "marker": "d3293afc-2973-4f20-bdd3-f6f9efdfa2ed", "values": {"client_ids.x": {"value": "x", "address": "client_ids.x"}, "thumbprints.d89e3bd43d5d909b47a18977aa9d5ce36cee184c": {"value": "d89e3bd43d5d909b47a18977aa9d5ce36cee184c", "address": "thumbprints.d89e3bd43d5d909b47a18977aa9d5ce36cee184c"}}, "outputs": {"arn": "arn:aws:iam::380206596154:oidc-provider/id.example.com", "name": "id.example.com", "unique_id": "2026-12-25T17:10:15.316835Z"}, "last_used": null, "unique_id": "2026-12-25T17:10:15.316835Z"}', '2026-12-25 17:10:15.299351+00', '2026-12-25 17:10:15.338619+00', 2, NULL, '2026-12-25 17:10:15.309038+00', '2026-12-25 17:10:15.299351+00', '2026-12-25 17:10:15.309038+00', '2026-12-25 17:10:15.339083+00', 1, false, false, true, NULL, NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('372105ef-7445-4f7f-9529-776724f7eeec', 'default iam_service_linked_role/autoscaling.amazonaws.com ', 'iam_service_linked_role', 'default', NULL, 'autoscaling.amazonaws.com', false, '380206596154', 'ready', NULL, 'created', 'AROAVRBQUIA5NB2CGSD5X', '{"held": {}, "users": 0, "claims": {}, "tenures": {}, "declarers": 1}', NULL, '{"name": "autoscaling.amazonaws.com", "marker": "372105ef-7445-4f7f-9529-776724f7eeec", "values": {}, "outputs": {"arn": "arn:aws:iam::380206596154:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling", "name": "AWSServiceRoleForAutoScaling", "unique_id": "AROAVRBQUIA5NB2CGSD5X"}, "last_used": null, "unique_id": "AROAVRBQUIA5NB2CGSD5X"}', '2026-12-25 17:10:15.360885+00', '2026-12-25 17:10:15.393821+00', 2, NULL, '2026-12-25 17:10:15.369522+00', '2026-12-25 17:10:15.360885+00', '2026-12-25 17:10:15.369522+00', '2026-12-25 17:10:15.394244+00', 1, false, false, false, NULL, NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('f88164bc-7402-46c3-81b0-604666b633ed', 'default ecr_repository/orders us-east-1', 'ecr_repository', 'default', 'us-east-1', 'orders', false, '380206596154', 'ready', NULL, 'created', '2026-12-25T17:10:15.552999Z', '{"held": {}, "users": 0, "claims": {"scan_on_push": {"1": {"entry": {"value": true, "address": "scan_on_push"}, "declarers": 1}}}, "tenures": {}, "declarers": 1}', NULL, '{"name": "orders", "marker": "f88164bc-7402-46c3-81b0-604666b633ed", "values": {"scan_on_push": {"value": true, "address": "scan_on_push"}, "image_tag_mutability": {"value": "MUTABLE", "address": "image_tag_mutability"}}, "outputs": {"arn": "arn:aws:ecr:us-east-1:380206596154:repository/orders", "name": "orders", "repository_url": "380206596154.dkr.ecr.us-east-1.amazonaws.com/orders"}, "last_used": null, "unique_id": "2026-12-25T17:10:15.552999Z"}', '2026-12-25 17:10:15.537592+00', '2026-12-25 17:10:15.588876+00', 2, NULL, '2026-12-25 17:10:15.547236+00', '2026-12-25 17:10:15.537592+00', '2026-12-25 17:10:15.547236+00', '2026-12-25 17:10:15.589345+00', 1, false, false, false, NULL, NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('ad333e26-484b-47b6-a84c-9042304dbeb4', 'default log_group//orders us-east-1', 'log_group', 'default', 'us-east-1', '/orders', false, '380206596154', 'ready', NULL, 'created', '1798218615649', '{"held": {}, "users": 0, "claims": {"retention_in_days": {"1": {"entry": {"value": 7, "address": "retention_in_days"}, "declarers": 1}}}, "tenures": {}, "declarers": 1}', NULL, '{"name": "/orders", "marker": "ad333e26-484b-47b6-a84c-9042304dbeb4", "values": {"retention_in_days": {"value": 7, "address": "retention_in_days"}}, "outputs": {"arn": "arn:aws:logs:us-east-1:380206596154:log-group:/orders", "name": "/orders"}, "last_used": null, "unique_id": "1798218615649"}', '2026-12-25 17:10:15.631375+00', '2026-12-25 17:10:15.683663+00', 3, NULL, '2026-12-25 17:10:15.640585+00', '2026-12-25 17:10:15.631375+00', '2026-12-25 17:10:15.640585+00', '2026-12-25 17:10:15.684373+00', 1, false, false, false, NULL, NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, tend_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since) VALUES ('d8297561-5c5c-4861-9bf6-16e3d4c2d96b', 'default published/db ', 'published', 'default', NULL, 'db', false, NULL, 'ready', NULL, 'created', '', '{"held": {}, "users": 1, "claims": {"outputs": {"1": {"entry": {"value": {"host": "db.example.com", "port": 5432}, "address": "outputs"}, "declarers": 1}}}, "tenures": {}, "declarers": 1}', NULL, '{"name": "db", "marker": null, "values": {"outputs": {"value": {"host": "db.example.com", "port": 5432}, "address": "outputs"}}, "outputs": {"host": "db.example.com", "port": 5432}, "last_used": null, "unique_id": ""}', '2026-12-25 17:10:15.694153+00', NULL, 2, NULL, '2026-12-25 17:10:15.694711+00', '2026-12-25 17:10:15.694153+00', '2026-12-25 17:10:15.694711+00', '2026-12-25 17:10:15.705276+00', 2, false, false, false, NULL, NULL);
INSERT INTO public.sightings (key, observation, observed_at) VALUES ('default iam_role/later ', NULL, '2026-12-25 17:10:15.740775+00');
INSERT INTO public.tokens (id, hash, name, scope, exchanged, created_by, created_at, expires_at, revoked_at) VALUES ('01a2ae2e-8be9-76bf-9a00-3b07a0d9a33b', '\x5701703890fc5fc02cf5d4e9ddf83d8230f7b7f790e77b8361100574d20df4cc', 'ci', '{"consumers": ["prod/*"], "resources": ["*"], "blueprints": [], "permission": "write"}', false, 'admin', '2026-12-25 17:10:15.786118+00', NULL, NULL);
SELECT pg_catalog.setval('public.events_id_seq', 14, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.consumers
    ADD CONSTRAINT consumers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (resource_id, consumer, via);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.passes
    ADD CONSTRAINT passes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_pkey PRIMARY KEY (from_id, to_key);
ALTER TABLE ONLY public.registry
    ADD CONSTRAINT registry_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sightings
    ADD CONSTRAINT sightings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
CREATE INDEX consumers_by_name ON public.consumers USING gin (name public.gin_trgm_ops) WITH (fastupdate=off);
CREATE INDEX consumers_by_sight ON public.consumers USING btree (last_seen_at, name);
CREATE INDEX dependencies_by_consumer ON public.dependencies USING btree (consumer, resource_id, via) INCLUDE (spec_version);
CREATE INDEX dependencies_by_owner ON public.dependencies USING btree (((source ->> 'owner'::text)), resource_id) WHERE ((source ->> 'owner'::text) IS NOT NULL);
CREATE INDEX dependencies_by_version ON public.dependencies USING btree (resource_id, spec_version, consumer) WHERE (spec_version IS NOT NULL);
CREATE INDEX events_by_consumer ON public.events USING btree (consumer, id);
CREATE INDEX events_by_resource ON public.events USING btree (resource_id, id);
CREATE INDEX refs_by_target ON public.refs USING btree (to_key);
CREATE INDEX resources_behind ON public.resources USING btree (id) INCLUDE (leading_version) WHERE (leading_version IS NOT NULL);
CREATE INDEX resources_by_account ON public.resources USING btree (account, checked_at) WHERE ((phase <> 'deleted'::text) AND (aws_id IS NOT NULL));
CREATE INDEX resources_by_disuse ON public.resources USING btree (unused_since) WHERE (collectable AND (phase <> 'deleted'::text) AND (unused_since IS NOT NULL));
CREATE INDEX resources_by_kind ON public.resources USING btree (kind, key) WHERE (phase <> 'deleted'::text);
CREATE INDEX resources_by_name ON public.resources USING gin (name public.gin_trgm_ops) WITH (fastupdate=off);
CREATE INDEX resources_by_release ON public.resources USING btree (released_since) WHERE (released_since IS NOT NULL);
CREATE INDEX resources_by_status ON public.resources USING btree (status, key);
CREATE INDEX resources_by_use ON public.resources USING btree (dependents DESC, key) WHERE (phase <> 'deleted'::text);
CREATE INDEX resources_drifted ON public.resources USING btree (key) WHERE drifted;
CREATE INDEX resources_interrupted ON public.resources USING btree (account) WHERE (intent IS NOT NULL);
CREATE UNIQUE INDEX resources_live ON public.resources USING btree (key) WHERE (phase <> 'deleted'::text);
CREATE TRIGGER events_are_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewriting_history();
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_resource_id_fkey FOREIGN KEY (resource_id) REFERENCES public.resources(id) ON UPDATE CASCADE;
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_from_id_fkey FOREIGN KEY (from_id) REFERENCES public.resources(id) ON UPDATE CASCADE ON DELETE CASCADE;
