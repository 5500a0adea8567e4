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
    select concat_ws('/', database_system(), database_timeline(),
        (select oid from pg_database where datname = current_database()),
        'resources'::text::regclass::oid)
$$;
CREATE FUNCTION public.database_system() RETURNS text
    LANGUAGE plpgsql
    AS $$
begin
    return (select system_identifier from pg_control_system());
exception when others then
    return null;
end $$;
CREATE FUNCTION public.database_timeline() RETURNS text
    LANGUAGE plpgsql
    AS $$
begin
    return left(pg_walfile_name(pg_current_wal_lsn()), 8);
exception when others then
    return null;
end $$;
CREATE FUNCTION public.refuse_rewriting_history() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    if tg_op = 'DELETE' and current_setting('ensured.pruning', true) = 'on' then
        return null;
    end if;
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
CREATE TABLE public.departures (
    resource_id uuid NOT NULL,
    consumer text NOT NULL COLLATE pg_catalog."C",
    via text NOT NULL COLLATE pg_catalog."C",
    declaration json NOT NULL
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
    refers_to text[] NOT NULL,
    told_of text,
    inherits_holders boolean DEFAULT false NOT NULL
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
CREATE TABLE public.findings (
    resource_id uuid NOT NULL,
    code text NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    ignores_case boolean NOT NULL,
    since timestamp with time zone NOT NULL,
    detail text NOT NULL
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
    format integer DEFAULT 1 NOT NULL,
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
    reconcile_after timestamp with time zone DEFAULT now() NOT NULL,
    checked_at timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    dependents integer NOT NULL,
    drifted boolean NOT NULL,
    replaced boolean NOT NULL,
    collectable boolean NOT NULL,
    leading_version integer,
    released_since timestamp with time zone,
    needed_until timestamp with time zone,
    leading_fields jsonb DEFAULT '{}'::jsonb NOT NULL,
    arn text,
    CONSTRAINT resources_origin_check CHECK ((origin = ANY (ARRAY['created'::text, 'adopted'::text, 'taken_over'::text]))),
    CONSTRAINT resources_phase_check CHECK ((phase = ANY (ARRAY['pending'::text, 'ready'::text, 'missing'::text, 'deleting'::text, 'deleted'::text])))
)
WITH (fillfactor='85');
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
CREATE TABLE public.unregistered_observations (
    key text NOT NULL COLLATE pg_catalog."C",
    observation json,
    observed_at timestamp with time zone NOT NULL
);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (1, 'registry', '2026-12-30 07:15:57.908275+00', true, '\x9c2d252f263af3951b710e4b1f14f861e8b552087bb3c842bedb13244ee4ad3b9c7bc99df64b09624b8357aa23a7f6e7', 39274828);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (2, 'findings', '2026-12-30 07:15:57.948546+00', true, '\x387aa2d30277773e75aba86aa60965f12c4c02f82ad8eb63840df8e4246b3058edc67645c0c7f34bb5b4a0fd0e471964', 6442142);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (3, 'operations', '2026-12-30 07:15:57.955366+00', true, '\x54657cd6ee6a955fc9d77460cd3ea400a4eaeb302462412845f02e61fce357a0ed2ae363c2eafbaf2e424840dcdac10d', 1840552);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (4, 'teams', '2026-12-30 07:15:57.957492+00', true, '\x8678d99d10159fe689f1612361665638fe828878618d45789c7a6d122c2b0f4d39229880de71fbafc7bd444223af53db', 1655715);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (5, 'report', '2026-12-30 07:15:57.95948+00', true, '\x54627b59b6c19ad0c9a7b45af571c07791842c1cbc0edb56aa5dd77d2bcd7d74f67c48b0220675c8fa3a0db64dae2c0d', 4737445);
INSERT INTO public.accounts (name, caller_arn) VALUES ('default', 'arn:aws:sts::359944361941:user/moto');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/billing', '{}', '2026-12-30 07:15:59.785816+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/reports', '{}', '2026-12-30 07:15:59.807546+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/leaver', '{}', '2026-12-30 07:15:59.895145+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/database', '{}', '2026-12-30 07:16:01.145601+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/orders', '{"owner": "team-orders"}', '2026-12-30 07:16:01.167675+00');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('ce605b28-504b-4705-b1d5-38e3635de89e', 'prod/orders', 'default', '{one}', '{"format":2,"version":1,"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"für alle"},"inline_policies.orders":{"address":"inline_policies.orders","value":{"Statement":[{"Action":"s3:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"tags.a":{"address":"tags.A","value":"1"}},"blueprint":null}', '{"owner": "team-orders"}', '2026-12-30 07:15:59.426224+00', '2026-12-30 07:15:59.426224+00', 1, '{assume_role_policy,description,inline_policies.orders,tags.a}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('d860eacb-e081-4829-881e-cec46df5504d', 'prod/billing', 'default', '{}', '{"format":2,"version":1,"values":{"policy":{"address":"policy","value":{"Statement":[{"Action":"s3:Get*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}},"blueprint":null}', '{}', '2026-12-30 07:15:59.661+00', '2026-12-30 07:15:59.661+00', 1, '{policy}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('ce605b28-504b-4705-b1d5-38e3635de89e', 'prod/billing', 'default', '{}', '{"format":2,"version":2,"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"new"},"inline_policies.admin":{"address":"inline_policies.admin","value":null},"managed_policy_arns.arn:aws:iam::359944361941:policy/reader":{"address":"managed_policy_arns.arn:aws:iam::359944361941:policy/reader","value":"arn:aws:iam::359944361941:policy/reader"}},"blueprint":null}', '{}', '2026-12-30 07:15:59.785816+00', '2026-12-30 07:15:59.785816+00', 2, '{assume_role_policy,description,inline_policies.admin,managed_policy_arns.arn:aws:iam::359944361941:policy/reader}', true, '{"default iam_policy/reader "}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('ce605b28-504b-4705-b1d5-38e3635de89e', 'prod/reports', 'jobs', '{}', NULL, '{}', '2026-12-30 07:15:59.807546+00', '2026-12-30 07:15:59.807546+00', NULL, '{}', false, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('a150f765-8a23-46c6-8ae1-8c0ef85bd0d2', 'prod/orders', 'default', '{}', '{"format":2,"version":1,"values":{"role":{"address":"role","value":"shared"}},"blueprint":null}', '{}', '2026-12-30 07:16:00.148339+00', '2026-12-30 07:16:00.148339+00', 1, '{role}', true, '{"default iam_role/shared "}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('eec5058b-85ff-454c-9395-ccb2c4ab4d63', 'prod/orders', 'default', '{}', '{"format":2,"version":1,"values":{"client_ids.x":{"address":"client_ids.x","value":"x"}},"blueprint":null}', '{}', '2026-12-30 07:16:00.258085+00', '2026-12-30 07:16:00.258085+00', 1, '{client_ids.x}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('e53b71f6-a4cd-4086-8ad1-833212a61c3f', 'prod/orders', 'default', '{}', '{"format":2,"version":1,"values":{},"blueprint":null}', '{}', '2026-12-30 07:16:00.348345+00', '2026-12-30 07:16:00.348345+00', 1, '{}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('c3a85851-031b-4813-9557-f09dd383ef25', 'prod/orders', 'default', '{}', '{"format":2,"version":1,"values":{"scan_on_push":{"address":"scan_on_push","value":true}},"blueprint":null}', '{}', '2026-12-30 07:16:00.772654+00', '2026-12-30 07:16:00.772654+00', 1, '{scan_on_push}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('8d0b154d-4f89-42e9-8617-b7a33ce67f83', 'prod/orders', 'default', '{}', '{"format":2,"version":1,"values":{"retention_in_days":{"address":"retention_in_days","value":7}},"blueprint":null}', '{}', '2026-12-30 07:16:01.131493+00', '2026-12-30 07:16:01.131493+00', 1, '{retention_in_days}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('6f3882a4-1972-4531-96f7-c3e97a368b94', 'prod/database', 'default', '{}', '{"format":2,"version":1,"values":{"outputs":{"address":"outputs","value":{"host":"db.example.com","port":5432}}},"blueprint":null}', '{}', '2026-12-30 07:16:01.145601+00', '2026-12-30 07:16:01.145601+00', 1, '{outputs}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('6f3882a4-1972-4531-96f7-c3e97a368b94', 'prod/orders', 'default', '{}', NULL, '{}', '2026-12-30 07:16:01.167675+00', '2026-12-30 07:16:01.167675+00', NULL, '{}', false, '{}', NULL, false);
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-30 07:15:59.426224+00', 'create', 'admin', 'prod/orders created iam_role shared', '{"format":2,"changes":[{"field":"assume_role_policy","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},{"field":"description","from":null,"to":"für alle"},{"field":"inline_policies.orders","from":null,"to":{"Statement":[{"Action":"s3:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},{"field":"tags.A","from":null,"to":"1"}]}', 'prod/orders', 'ce605b28-504b-4705-b1d5-38e3635de89e', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-30 07:15:59.661+00', 'create', 'admin', 'prod/billing created iam_policy reader', '{"format":2,"changes":[{"field":"policy","from":null,"to":{"Statement":[{"Action":"s3:Get*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}]}', 'prod/billing', 'd860eacb-e081-4829-881e-cec46df5504d', 'default iam_policy/reader ', true, 'iam_policy', 'default', NULL, 'reader');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-30 07:15:59.785816+00', 'update', 'admin', 'prod/billing updated iam_role shared', '{"format":2,"changes":[{"field":"description","from":"für alle","to":"new"},{"field":"managed_policy_arns.arn:aws:iam::359944361941:policy/reader","from":null,"to":"arn:aws:iam::359944361941:policy/reader"}]}', 'prod/billing', 'ce605b28-504b-4705-b1d5-38e3635de89e', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-30 07:15:59.807546+00', 'join', 'admin', 'prod/reports (via jobs) joined iam_role shared', '{"format":2,"changes":[]}', 'prod/reports', 'ce605b28-504b-4705-b1d5-38e3635de89e', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-30 07:15:59.895145+00', 'update', 'admin', 'prod/leaver updated iam_role shared', '{"format":2,"changes":[{"field":"inline_policies.left","from":null,"to":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}]}', 'prod/leaver', 'ce605b28-504b-4705-b1d5-38e3635de89e', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-30 07:15:59.916816+00', 'release', 'admin', 'prod/leaver released iam_role shared', '{"format":2,"changes":[]}', 'prod/leaver', 'ce605b28-504b-4705-b1d5-38e3635de89e', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-30 07:16:00.148339+00', 'create', 'admin', 'prod/orders created iam_instance_profile carrier', '{"format":2,"changes":[{"field":"role","from":null,"to":"shared"}]}', 'prod/orders', 'a150f765-8a23-46c6-8ae1-8c0ef85bd0d2', 'default iam_instance_profile/carrier ', true, 'iam_instance_profile', 'default', NULL, 'carrier');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-30 07:16:00.258085+00', 'create', 'admin', 'prod/orders created iam_oidc_provider id.example.com', '{"format":2,"changes":[{"field":"client_ids.x","from":null,"to":"x"}]}', 'prod/orders', 'eec5058b-85ff-454c-9395-ccb2c4ab4d63', 'default iam_oidc_provider/id.example.com ', true, 'iam_oidc_provider', 'default', NULL, 'id.example.com');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-30 07:16:00.348345+00', 'create', 'admin', 'prod/orders created iam_service_linked_role autoscaling.amazonaws.com', '{"format":2,"changes":[]}', 'prod/orders', 'e53b71f6-a4cd-4086-8ad1-833212a61c3f', 'default iam_service_linked_role/autoscaling.amazonaws.com ', false, 'iam_service_linked_role', 'default', NULL, 'autoscaling.amazonaws.com');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-30 07:16:00.772654+00', 'create', 'admin', 'prod/orders created ecr_repository orders in us-east-1', '{"format":2,"changes":[{"field":"scan_on_push","from":null,"to":true}]}', 'prod/orders', 'c3a85851-031b-4813-9557-f09dd383ef25', 'default ecr_repository/orders us-east-1', false, 'ecr_repository', 'default', 'us-east-1', 'orders');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-30 07:16:01.131493+00', 'create', 'admin', 'prod/orders created log_group /orders in us-east-1', '{"format":2,"changes":[{"field":"retention_in_days","from":null,"to":7}]}', 'prod/orders', '8d0b154d-4f89-42e9-8617-b7a33ce67f83', 'default log_group//orders us-east-1', false, 'log_group', 'default', 'us-east-1', '/orders');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (12, '2026-12-30 07:16:01.145601+00', 'create', 'admin', 'prod/database created published db', '{"format":2,"changes":[{"field":"outputs","from":null,"to":{"host":"db.example.com","port":5432}}]}', 'prod/database', '6f3882a4-1972-4531-96f7-c3e97a368b94', 'default published/db ', false, 'published', 'default', NULL, 'db');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (13, '2026-12-30 07:16:01.167675+00', 'join', 'admin', 'prod/orders joined published db', '{"format":2,"changes":[]}', 'prod/orders', '6f3882a4-1972-4531-96f7-c3e97a368b94', 'default published/db ', false, 'published', 'default', NULL, 'db');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (14, '2026-12-30 07:16:01.370621+00', 'create_token', 'admin', 'created the token ci (01a2c5ce-4cda-7020-8f0c-5cb11d64d57c) with `write`', '{"format":2,"changes":[]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('ce605b28-504b-4705-b1d5-38e3635de89e', 'behind', 'default iam_role/shared ', true, '2026-12-30 07:15:59.785816+00', 'Version 2 is in force, and some consumers declare a lower one.');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('ce605b28-504b-4705-b1d5-38e3635de89e', 'released_parts', 'default iam_role/shared ', true, '2026-12-30 07:15:59.914867+00', 'Whoever declared inline_policies.left has left. Such parts stay while a user without a spec, or a resource that names this one, may rely on them, and for a grace period after.');
INSERT INTO public.refs (from_id, to_key) VALUES ('ce605b28-504b-4705-b1d5-38e3635de89e', 'default iam_policy/reader ');
INSERT INTO public.refs (from_id, to_key) VALUES ('a150f765-8a23-46c6-8ae1-8c0ef85bd0d2', 'default iam_role/shared ');
INSERT INTO public.registry (only_row, fingerprint, deletions_paused, format) VALUES (true, '7724992419164064784/00000001/16385/16402', false, 2);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('a150f765-8a23-46c6-8ae1-8c0ef85bd0d2', 'default iam_instance_profile/carrier ', 'iam_instance_profile', 'default', NULL, 'carrier', true, '359944361941', 'ready', NULL, 'created', 'vig4k4q1mhve3p98ol8a', '{"format":2,"ledger":{"fields":{"role":{"live":{"1":{"opinion":{"address":"role","value":"shared"},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{},"settings":{"role":"shared"}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"carrier","unique_id":"vig4k4q1mhve3p98ol8a","outputs":{"arn":"arn:aws:iam::359944361941:instance-profile/carrier","name":"carrier","unique_id":"vig4k4q1mhve3p98ol8a"},"values":{"path":{"address":"path","value":"/"},"role":{"address":"role","value":"shared"}},"marker":"a150f765-8a23-46c6-8ae1-8c0ef85bd0d2","last_used":null,"not_ready":false}', '2026-12-30 07:15:59.95474+00', '2026-12-30 07:16:00.146768+00', 3, NULL, '2026-12-30 07:16:00.031754+00', '2026-12-30 07:15:59.95474+00', '2026-12-30 07:16:00.031754+00', '2026-12-30 07:16:00.148339+00', 1, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::359944361941:instance-profile/carrier');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('8d0b154d-4f89-42e9-8617-b7a33ce67f83', 'default log_group//orders us-east-1', 'log_group', 'default', 'us-east-1', '/orders', false, '359944361941', 'ready', NULL, 'created', '1798614961074', '{"format":2,"ledger":{"fields":{"retention_in_days":{"live":{"1":{"opinion":{"address":"retention_in_days","value":7},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"/orders","unique_id":"1798614961074","outputs":{"arn":"arn:aws:logs:us-east-1:359944361941:log-group:/orders","name":"/orders"},"values":{"retention_in_days":{"address":"retention_in_days","value":7}},"marker":"8d0b154d-4f89-42e9-8617-b7a33ce67f83","last_used":null,"not_ready":false}', '2026-12-30 07:16:01.052277+00', '2026-12-30 07:16:01.129541+00', 3, NULL, '2026-12-30 07:16:01.063725+00', '2026-12-30 07:16:01.052277+00', '2026-12-30 07:16:01.063725+00', '2026-12-30 07:16:01.131493+00', 1, false, false, false, NULL, NULL, NULL, '{}', 'arn:aws:logs:us-east-1:359944361941:log-group:/orders');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('d860eacb-e081-4829-881e-cec46df5504d', 'default iam_policy/reader ', 'iam_policy', 'default', NULL, 'reader', true, '359944361941', 'ready', NULL, 'created', 'AR353L8CHUJJFHY6CAWCS', '{"format":2,"ledger":{"fields":{"policy":{"live":{"1":{"opinion":{"address":"policy","value":{"Statement":[{"Action":"s3:Get*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"reader","unique_id":"AR353L8CHUJJFHY6CAWCS","outputs":{"arn":"arn:aws:iam::359944361941:policy/reader","name":"reader","unique_id":"AR353L8CHUJJFHY6CAWCS"},"values":{"path":{"address":"path","value":"/"},"policy":{"address":"policy","value":{"Statement":[{"Action":"s3:Get*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}},"marker":"d860eacb-e081-4829-881e-cec46df5504d","last_used":null,"not_ready":false}', '2026-12-30 07:15:59.516818+00', '2026-12-30 07:15:59.516818+00', 2, NULL, '2026-12-30 07:15:59.563561+00', '2026-12-30 07:15:59.516818+00', '2026-12-30 07:15:59.563561+00', '2026-12-30 07:15:59.661+00', 1, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::359944361941:policy/reader');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('eec5058b-85ff-454c-9395-ccb2c4ab4d63', 'default iam_oidc_provider/id.example.com ', 'iam_oidc_provider', 'default', NULL, 'id.example.com', true, '359944361941', 'ready', NULL, 'created', '2026-12-30T07:16:00.217172Z', '{"format":2,"ledger":{"fields":{"client_ids.x":{"live":{"1":{"opinion":{"address":"client_ids.x","value":"x"},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{"client_ids.x":"made"}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"id.example.com","unique_id":"2026-12-30T07:16:00.217172Z","outputs":{"arn":"arn:aws:iam::359944361941:oidc-provider/id.example.com","name":"id.example.com","unique_id":"2026-12-30T07:16:00.217172Z"},"values":{"client_ids.x":{"address":"client_ids.x","value":"x"},"thumbprints.d89e3bd43d5d909b47a18977aa9d5ce36cee184c":{"address":"thumbprints.d89e3bd43d5d909b47a18977aa9d5ce36cee184c","value":"d89e3bd43d5d909b47a18977aa9d5ce36cee184c"}},"marker":"eec5058b-85ff-454c-9395-ccb2c4ab4d63","last_used":null,"not_ready":false}', '2026-12-30 07:16:00.186892+00', '2026-12-30 07:16:00.186892+00', 2, NULL, '2026-12-30 07:16:00.199982+00', '2026-12-30 07:16:00.186892+00', '2026-12-30 07:16:00.199982+00', '2026-12-30 07:16:00.258085+00', 1, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::359944361941:oidc-provider/id.example.com');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('e53b71f6-a4cd-4086-8ad1-833212a61c3f', 'default iam_service_linked_role/autoscaling.amazonaws.com ', 'iam_service_linked_role', 'default', NULL, 'autoscaling.amazonaws.com', false, '359944361941', 'ready', NULL, 'created', 'AROAVHTS3C7KWD4NA2OUK', '{"format":2,"ledger":{"fields":{},"declarers":1,"users":0},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"autoscaling.amazonaws.com","unique_id":"AROAVHTS3C7KWD4NA2OUK","outputs":{"arn":"arn:aws:iam::359944361941:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling","name":"AWSServiceRoleForAutoScaling","unique_id":"AROAVHTS3C7KWD4NA2OUK"},"values":{},"marker":"e53b71f6-a4cd-4086-8ad1-833212a61c3f","last_used":null,"not_ready":false}', '2026-12-30 07:16:00.299175+00', '2026-12-30 07:16:00.299175+00', 2, NULL, '2026-12-30 07:16:00.315107+00', '2026-12-30 07:16:00.299175+00', '2026-12-30 07:16:00.315107+00', '2026-12-30 07:16:00.348345+00', 1, false, false, false, NULL, NULL, NULL, '{}', 'arn:aws:iam::359944361941:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('c3a85851-031b-4813-9557-f09dd383ef25', 'default ecr_repository/orders us-east-1', 'ecr_repository', 'default', 'us-east-1', 'orders', false, '359944361941', 'ready', NULL, 'created', '2026-12-30T07:16:00.704999Z', '{"format":2,"ledger":{"fields":{"scan_on_push":{"live":{"1":{"opinion":{"address":"scan_on_push","value":true},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"orders","unique_id":"2026-12-30T07:16:00.704999Z","outputs":{"arn":"arn:aws:ecr:us-east-1:359944361941:repository/orders","name":"orders","repository_url":"359944361941.dkr.ecr.us-east-1.amazonaws.com/orders"},"values":{"encryption_type":{"address":"encryption_type","value":"AES256"},"image_tag_mutability":{"address":"image_tag_mutability","value":"MUTABLE"},"scan_on_push":{"address":"scan_on_push","value":true}},"marker":"c3a85851-031b-4813-9557-f09dd383ef25","last_used":null,"not_ready":false}', '2026-12-30 07:16:00.681787+00', '2026-12-30 07:16:00.681787+00', 2, NULL, '2026-12-30 07:16:00.694209+00', '2026-12-30 07:16:00.681787+00', '2026-12-30 07:16:00.694209+00', '2026-12-30 07:16:00.772654+00', 1, false, false, false, NULL, NULL, NULL, '{}', 'arn:aws:ecr:us-east-1:359944361941:repository/orders');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('6f3882a4-1972-4531-96f7-c3e97a368b94', 'default published/db ', 'published', 'default', NULL, 'db', false, NULL, 'ready', NULL, 'created', '', '{"format":2,"ledger":{"fields":{"outputs":{"live":{"1":{"opinion":{"address":"outputs","value":{"host":"db.example.com","port":5432}},"declarers":1}},"first_version":1}},"declarers":1,"users":1},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"db","unique_id":"","outputs":{"host":"db.example.com","port":5432},"values":{"outputs":{"address":"outputs","value":{"host":"db.example.com","port":5432}}},"marker":null,"last_used":null,"not_ready":false}', '2026-12-30 07:16:01.144731+00', NULL, 2, NULL, '2026-12-30 07:16:01.145601+00', '2026-12-30 07:16:01.144731+00', '2026-12-30 07:16:01.145601+00', '2026-12-30 07:16:01.167675+00', 2, false, false, false, NULL, NULL, NULL, '{}', NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('ce605b28-504b-4705-b1d5-38e3635de89e', 'default iam_role/shared ', 'iam_role', 'default', NULL, 'shared', true, '359944361941', 'ready', NULL, 'created', 'AROAVHTS3C7K47HFWU23O', '{"format":2,"ledger":{"fields":{"assume_role_policy":{"live":{"1":{"opinion":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"declarers":1},"2":{"opinion":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"declarers":1}},"first_version":1},"description":{"live":{"1":{"opinion":{"address":"description","value":"für alle"},"declarers":1},"2":{"opinion":{"address":"description","value":"new"},"declarers":1}},"first_version":2,"outranked":{"ca1f8b53-a994-58f8-b60c-5f0f95a0109f":2}},"inline_policies.admin":{"live":{"2":{"opinion":{"address":"inline_policies.admin","value":null},"declarers":1}},"first_version":2},"inline_policies.left":{"live":{},"hold":{"opinion":{"address":"inline_policies.left","value":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"version":1,"left_at":"2026-12-30T07:15:59.914867Z","grace_from":"2026-12-30T07:15:59.914867Z"},"first_version":1},"inline_policies.orders":{"live":{"1":{"opinion":{"address":"inline_policies.orders","value":{"Statement":[{"Action":"s3:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"declarers":1}},"first_version":1},"managed_policy_arns.arn:aws:iam::359944361941:policy/reader":{"live":{"2":{"opinion":{"address":"managed_policy_arns.arn:aws:iam::359944361941:policy/reader","value":"arn:aws:iam::359944361941:policy/reader"},"declarers":1}},"first_version":2},"tags.a":{"live":{"1":{"opinion":{"address":"tags.A","value":"1"},"declarers":1}},"first_version":1}},"declarers":2,"users":1},"owners":{"parts":{"inline_policies.left":"made","inline_policies.orders":"made","managed_policy_arns.arn:aws:iam::359944361941:policy/reader":"made","tags.a":"made"}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"shared","unique_id":"AROAVHTS3C7K47HFWU23O","outputs":{"arn":"arn:aws:iam::359944361941:role/shared","name":"shared","unique_id":"AROAVHTS3C7K47HFWU23O"},"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"new"},"inline_policies.left":{"address":"inline_policies.left","value":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"inline_policies.orders":{"address":"inline_policies.orders","value":{"Statement":[{"Action":"s3:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"managed_policy_arns.arn:aws:iam::359944361941:policy/reader":{"address":"managed_policy_arns.arn:aws:iam::359944361941:policy/reader","value":"arn:aws:iam::359944361941:policy/reader"},"max_session_duration":{"address":"max_session_duration","value":3600},"path":{"address":"path","value":"/"},"tags.a":{"address":"tags.A","value":"1"}},"marker":"ce605b28-504b-4705-b1d5-38e3635de89e","last_used":null,"not_ready":false}', '2026-12-30 07:16:01.194407+00', '2026-12-30 07:15:59.893921+00', 10, NULL, '2026-12-30 07:15:59.122282+00', '2026-12-30 07:16:01.277239+00', '2026-12-30 07:15:59.122282+00', '2026-12-30 07:16:01.277239+00', 3, false, false, true, 2, NULL, NULL, '{"description": 2, "assume_role_policy": 2}', 'arn:aws:iam::359944361941:role/shared');
INSERT INTO public.tokens (id, hash, name, scope, exchanged, created_by, created_at, expires_at, revoked_at) VALUES ('01a2c5ce-4cda-7020-8f0c-5cb11d64d57c', '\x43d38a91e77e5016effc3d9dac8e0b35132c1833e4b494974f790486d25a5014', 'ci', '{"format":2,"permission":"write","consumers":["prod/*"],"resources":["*"],"blueprints":[]}', false, 'admin', '2026-12-30 07:16:01.370621+00', NULL, NULL);
INSERT INTO public.unregistered_observations (key, observation, observed_at) VALUES ('default iam_role/later ', NULL, '2026-12-30 07:16:01.318902+00');
SELECT pg_catalog.setval('public.events_id_seq', 14, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.consumers
    ADD CONSTRAINT consumers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.departures
    ADD CONSTRAINT departures_pkey PRIMARY KEY (resource_id, consumer, via);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (resource_id, consumer, via);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (resource_id, code);
ALTER TABLE ONLY public.passes
    ADD CONSTRAINT passes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_pkey PRIMARY KEY (from_id, to_key);
ALTER TABLE ONLY public.registry
    ADD CONSTRAINT registry_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.unregistered_observations
    ADD CONSTRAINT sightings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX claims_by_holder ON public.claims USING btree (holder);
CREATE INDEX consumers_by_owner ON public.consumers USING btree (lower((source ->> 'owner'::text)));
CREATE INDEX consumers_by_sight ON public.consumers USING btree (last_seen_at, name);
CREATE INDEX consumers_by_words ON public.consumers USING gin ((((((name || ' '::text) || COALESCE((source ->> 'owner'::text), ''::text)) || ' '::text) || COALESCE((source ->> 'contact'::text), ''::text))) public.gin_trgm_ops) WITH (fastupdate=off);
CREATE INDEX dependencies_by_consumer ON public.dependencies USING btree (consumer, resource_id, via) INCLUDE (spec_version);
CREATE INDEX dependencies_by_contact ON public.dependencies USING btree (resource_id, ((source ->> 'contact'::text))) WHERE ((source ->> 'contact'::text) IS NOT NULL);
CREATE INDEX dependencies_by_owner ON public.dependencies USING btree (((source ->> 'owner'::text)), resource_id) WHERE ((source ->> 'owner'::text) IS NOT NULL);
CREATE INDEX dependencies_by_version ON public.dependencies USING btree (resource_id, spec_version, consumer) WHERE (spec_version IS NOT NULL);
CREATE INDEX events_by_consumer ON public.events USING btree (consumer, id);
CREATE INDEX events_by_resource ON public.events USING btree (resource_id, id);
CREATE INDEX findings_by_code ON public.findings USING btree (code, key);
CREATE INDEX refs_by_target ON public.refs USING btree (to_key);
CREATE INDEX resources_behind ON public.resources USING btree (id) INCLUDE (leading_version) WHERE (leading_version IS NOT NULL);
CREATE INDEX resources_by_account ON public.resources USING btree (account, checked_at) WHERE ((phase <> 'deleted'::text) AND (aws_id IS NOT NULL));
CREATE INDEX resources_by_disuse ON public.resources USING btree (unused_since) WHERE (collectable AND (phase <> 'deleted'::text) AND (unused_since IS NOT NULL));
CREATE INDEX resources_by_kind ON public.resources USING btree (kind, key) WHERE (phase <> 'deleted'::text);
CREATE INDEX resources_by_release ON public.resources USING btree (released_since) WHERE (released_since IS NOT NULL);
CREATE INDEX resources_by_status ON public.resources USING btree (status, key);
CREATE INDEX resources_by_use ON public.resources USING btree (dependents DESC, key) WHERE (phase <> 'deleted'::text);
CREATE INDEX resources_by_words ON public.resources USING gin ((((name || ' '::text) || COALESCE(arn, ''::text))) public.gin_trgm_ops) WITH (fastupdate=off);
CREATE INDEX resources_drifted ON public.resources USING btree (key) WHERE drifted;
CREATE INDEX resources_interrupted ON public.resources USING btree (account) WHERE (intent IS NOT NULL);
CREATE UNIQUE INDEX resources_live ON public.resources USING btree (key) WHERE (phase <> 'deleted'::text);
CREATE TRIGGER events_are_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewriting_history();
ALTER TABLE ONLY public.departures
    ADD CONSTRAINT departures_resource_id_fkey FOREIGN KEY (resource_id) REFERENCES public.resources(id) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_resource_id_fkey FOREIGN KEY (resource_id) REFERENCES public.resources(id) ON UPDATE CASCADE;
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_resource_id_fkey FOREIGN KEY (resource_id) REFERENCES public.resources(id) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_from_id_fkey FOREIGN KEY (from_id) REFERENCES public.resources(id) ON UPDATE CASCADE ON DELETE CASCADE;
