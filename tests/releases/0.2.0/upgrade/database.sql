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
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (1, 'registry', '2026-12-30 07:15:57.908239+00', true, '\x9c2d252f263af3951b710e4b1f14f861e8b552087bb3c842bedb13244ee4ad3b9c7bc99df64b09624b8357aa23a7f6e7', 39204086);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (2, 'findings', '2026-12-30 07:15:57.948519+00', true, '\x387aa2d30277773e75aba86aa60965f12c4c02f82ad8eb63840df8e4246b3058edc67645c0c7f34bb5b4a0fd0e471964', 6385285);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (3, 'operations', '2026-12-30 07:15:57.955276+00', true, '\x54657cd6ee6a955fc9d77460cd3ea400a4eaeb302462412845f02e61fce357a0ed2ae363c2eafbaf2e424840dcdac10d', 2049213);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (4, 'teams', '2026-12-30 07:15:57.957576+00', true, '\x8678d99d10159fe689f1612361665638fe828878618d45789c7a6d122c2b0f4d39229880de71fbafc7bd444223af53db', 1574423);
INSERT INTO public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) VALUES (5, 'report', '2026-12-30 07:15:57.959463+00', true, '\x54627b59b6c19ad0c9a7b45af571c07791842c1cbc0edb56aa5dd77d2bcd7d74f67c48b0220675c8fa3a0db64dae2c0d', 4719471);
INSERT INTO public.accounts (name, caller_arn) VALUES ('default', 'arn:aws:sts::323627883847:user/moto');
INSERT INTO public.claims (key, holder, expires_at) VALUES ('default iam_role/jobs ', 'd878bc13-4020-413a-a482-13be9b557af4', '2026-12-30 07:16:13.033219+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/orders', '{}', '2026-12-30 07:15:59.67105+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/billing', '{}', '2026-12-30 07:16:00.543876+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/database', '{}', '2026-12-30 07:16:01.238427+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/operator', '{}', '2026-12-30 07:16:01.976521+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/reports', '{}', '2026-12-30 07:16:02.837485+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/veteran', '{}', '2026-12-30 07:16:02.9715+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/remover', '{}', '2026-12-30 07:16:03.143932+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/leaver', '{}', '2026-12-30 07:16:03.223595+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/entries/two', '{}', '2026-12-30 07:16:04.35944+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/entries/leaver', '{}', '2026-12-30 07:16:04.434933+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/entries/last', '{}', '2026-12-30 07:16:04.529595+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/entries/one', '{}', '2026-12-30 07:16:04.754488+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/entries/provider', '{}', '2026-12-30 07:16:06.406656+00');
INSERT INTO public.consumers (name, source, last_seen_at) VALUES ('prod/jobs', '{}', '2026-12-30 07:16:08.841709+00');
INSERT INTO public.departures (resource_id, consumer, via, declaration) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'prod/remover', 'default', '{"format":2,"version":2,"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"inline_policies.admin":{"address":"inline_policies.admin","value":null}},"blueprint":null}');
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'prod/orders', 'default', '{24635984-28aa-eb2d-706c-91bd8b1d3675}', '{"format":2,"version":2,"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"second"},"inline_policies.orders":{"address":"inline_policies.orders","value":{"Statement":[{"Action":"s3:orders","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}},"blueprint":null}', '{}', '2026-12-30 07:15:59.67105+00', '2026-12-30 07:15:59.67105+00', 2, '{assume_role_policy,description,inline_policies.orders}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'prod/billing', 'default', '{16276f97-8bfc-1b8f-aa8b-ef570c2ab206}', '{"format":2,"version":1,"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"first"},"inline_policies.billing":{"address":"inline_policies.billing","value":{"Statement":[{"Action":"s3:billing","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}},"blueprint":null}', '{}', '2026-12-30 07:16:00.543876+00', '2026-12-30 07:16:00.543876+00', 1, '{assume_role_policy,description,inline_policies.billing}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('1132465a-11f9-4db3-818d-20df3d3089c4', 'prod/database', 'default', '{e6489cc3-3e91-7b21-be42-30cc7405376d}', '{"format":2,"version":1,"values":{"outputs":{"address":"outputs","value":{"host":"db.example.com","port":5432}}},"blueprint":null}', '{}', '2026-12-30 07:16:01.238427+00', '2026-12-30 07:16:01.238427+00', 1, '{outputs}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('7dec6e10-c190-420a-a215-9c8824dfe4c7', 'prod/operator', 'default', '{f08508fa-6854-9321-2e67-b9a711a2da3d}', '{"format":2,"version":1,"values":{"outputs":{"address":"outputs","value":{"a":1}},"ready_when":{"address":"ready_when","value":{"probe":"port"}}},"blueprint":null}', '{}', '2026-12-30 07:16:01.976521+00', '2026-12-30 07:16:01.976521+00', 1, '{outputs,ready_when}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('1132465a-11f9-4db3-818d-20df3d3089c4', 'prod/reports', 'default', '{125e9b83-1a14-ce17-664f-052905ddcb20}', NULL, '{}', '2026-12-30 07:16:02.836805+00', '2026-12-30 07:16:02.836805+00', NULL, '{}', false, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'prod/reports', 'default', '{747f35ef-63d7-30a8-e609-fbdec7831a72}', NULL, '{}', '2026-12-30 07:16:02.837485+00', '2026-12-30 07:16:02.837485+00', NULL, '{}', false, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'prod/entries/one', 'default', '{}', '{"format":2,"version":1,"values":{"trust_statements.one":{"address":"trust_statements.one","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}}},"blueprint":null}', '{}', '2026-12-30 07:16:04.283958+00', '2026-12-30 07:16:04.283958+00', 1, '{trust_statements.one}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'prod/entries/two', 'default', '{}', '{"format":2,"version":1,"values":{"trust_statements.two":{"address":"trust_statements.two","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"two.amazonaws.com"}}]}}},"blueprint":null}', '{}', '2026-12-30 07:16:04.35944+00', '2026-12-30 07:16:04.35944+00', 1, '{trust_statements.two}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('a470f026-24c9-41af-a9bb-04bc2a006650', 'prod/entries/one', 'default', '{}', '{"format":2,"version":1,"values":{"trust_statements.one":{"address":"trust_statements.one","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}}},"blueprint":null}', '{}', '2026-12-30 07:16:04.642855+00', '2026-12-30 07:16:04.642855+00', 1, '{trust_statements.one}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('60146245-fc8b-4ccf-8a04-233eb3f422af', 'prod/entries/one', 'default', '{}', '{"format":2,"version":1,"values":{"trust_statements.one":{"address":"trust_statements.one","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}}},"blueprint":null}', '{}', '2026-12-30 07:16:04.754488+00', '2026-12-30 07:16:04.754488+00', 1, '{trust_statements.one}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('60146245-fc8b-4ccf-8a04-233eb3f422af', 'prod/entries/provider', 'default', '{7c9456c6-aef8-4b57-b5f0-fdf3bdf0f926}', '{"format":2,"version":1,"values":{"trust_statements.provider":{"address":"trust_statements.provider","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"provider.amazonaws.com"}}]}}},"blueprint":null}', '{}', '2026-12-30 07:16:06.406656+00', '2026-12-30 07:16:06.406656+00', 1, '{trust_statements.provider}', true, '{}', NULL, false);
INSERT INTO public.dependencies (resource_id, consumer, via, holders, declaration, source, created_at, last_seen_at, spec_version, fields, can_create, refers_to, told_of, inherits_holders) VALUES ('320be62d-3d21-4154-ace7-223b94d90a83', 'prod/jobs', 'default', '{}', '{"format":2,"version":1,"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"jobs"}},"blueprint":null}', '{}', '2026-12-30 07:16:08.841709+00', '2026-12-30 07:16:08.841709+00', 1, '{assume_role_policy,description}', true, '{}', NULL, false);
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-30 07:15:58.148203+00', 'create_token', 'admin', 'created the token write-token (01a2c5ce-4043-74ba-9af0-ce65263e3aa8) with `write`', '{"format":2,"changes":[]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-30 07:15:59.67105+00', 'create', 'write-token', 'prod/orders created iam_role shared', '{"format":2,"changes":[{"field":"assume_role_policy","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},{"field":"description","from":null,"to":"second"},{"field":"inline_policies.orders","from":null,"to":{"Statement":[{"Action":"s3:orders","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}]}', 'prod/orders', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-30 07:16:00.543876+00', 'update', 'write-token', 'prod/billing updated iam_role shared', '{"format":2,"changes":[{"field":"inline_policies.billing","from":null,"to":{"Statement":[{"Action":"s3:billing","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}]}', 'prod/billing', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-30 07:16:01.238427+00', 'create', 'write-token', 'prod/database created published db', '{"format":2,"changes":[{"field":"outputs","from":null,"to":{"host":"db.example.com","port":5432}}]}', 'prod/database', '1132465a-11f9-4db3-818d-20df3d3089c4', 'default published/db ', false, 'published', 'default', NULL, 'db');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-30 07:16:01.976521+00', 'create', 'write-token', 'prod/operator created published crd', '{"format":2,"changes":[{"field":"outputs","from":null,"to":{"a":1}},{"field":"ready_when","from":null,"to":{"probe":"port"}}]}', 'prod/operator', '7dec6e10-c190-420a-a215-9c8824dfe4c7', 'default published/crd ', false, 'published', 'default', NULL, 'crd');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-30 07:16:02.836805+00', 'join', 'write-token', 'prod/reports joined published db', '{"format":2,"changes":[]}', 'prod/reports', '1132465a-11f9-4db3-818d-20df3d3089c4', 'default published/db ', false, 'published', 'default', NULL, 'db');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-30 07:16:02.837485+00', 'join', 'write-token', 'prod/reports joined iam_role shared', '{"format":2,"changes":[]}', 'prod/reports', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-30 07:16:02.9715+00', 'update', 'write-token', 'prod/veteran updated iam_role shared', '{"format":2,"changes":[{"field":"inline_policies.admin","from":null,"to":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}]}', 'prod/veteran', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-30 07:16:03.143932+00', 'update', 'write-token', 'prod/remover updated iam_role shared', '{"format":2,"changes":[{"field":"inline_policies.admin","from":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"},"to":null}]}', 'prod/remover', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-30 07:16:03.223595+00', 'update', 'write-token', 'prod/leaver updated iam_role shared', '{"format":2,"changes":[{"field":"inline_policies.left","from":null,"to":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}]}', 'prod/leaver', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-30 07:16:03.250114+00', 'release', 'write-token', 'prod/remover released iam_role shared', '{"format":2,"changes":[]}', 'prod/remover', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (12, '2026-12-30 07:16:03.26392+00', 'release', 'write-token', 'prod/veteran released iam_role shared', '{"format":2,"changes":[]}', 'prod/veteran', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (13, '2026-12-30 07:16:03.277065+00', 'release', 'write-token', 'prod/leaver released iam_role shared', '{"format":2,"changes":[]}', 'prod/leaver', '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (14, '2026-12-30 07:16:04.133552+00', 'foreign_grant', 'reconciler', 'iam_role shared has grants that nobody declares: managed_policy_arns.arn:aws:iam::323627883847:policy/by-hand', '{"format":2,"changes":[{"field":"managed_policy_arns.arn:aws:iam::323627883847:policy/by-hand","from":null,"to":"arn:aws:iam::323627883847:policy/by-hand"}]}', NULL, '9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', true, 'iam_role', 'default', NULL, 'shared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (15, '2026-12-30 07:16:04.283958+00', 'create', 'write-token', 'prod/entries/one created iam_role busy', '{"format":2,"changes":[{"field":"trust_statements.one","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}}]}', 'prod/entries/one', '5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'default iam_role/busy ', true, 'iam_role', 'default', NULL, 'busy');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (16, '2026-12-30 07:16:04.35944+00', 'update', 'write-token', 'prod/entries/two updated iam_role busy', '{"format":2,"changes":[{"field":"trust_statements.two","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"two.amazonaws.com"}}]}}]}', 'prod/entries/two', '5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'default iam_role/busy ', true, 'iam_role', 'default', NULL, 'busy');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (17, '2026-12-30 07:16:04.434933+00', 'update', 'write-token', 'prod/entries/leaver updated iam_role busy', '{"format":2,"changes":[{"field":"trust_statements.leaver","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"leaver.amazonaws.com"}}]}}]}', 'prod/entries/leaver', '5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'default iam_role/busy ', true, 'iam_role', 'default', NULL, 'busy');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (18, '2026-12-30 07:16:04.529595+00', 'create', 'write-token', 'prod/entries/last created iam_role spared', '{"format":2,"changes":[{"field":"trust_statements.last","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"last.amazonaws.com"}}]}}]}', 'prod/entries/last', 'b944715b-c579-4a4b-bf86-7eaf8511c824', 'default iam_role/spared ', true, 'iam_role', 'default', NULL, 'spared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (19, '2026-12-30 07:16:04.642855+00', 'create', 'write-token', 'prod/entries/one created iam_role unsure', '{"format":2,"changes":[{"field":"trust_statements.one","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}}]}', 'prod/entries/one', 'a470f026-24c9-41af-a9bb-04bc2a006650', 'default iam_role/unsure ', true, 'iam_role', 'default', NULL, 'unsure');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (20, '2026-12-30 07:16:04.754488+00', 'create', 'write-token', 'prod/entries/one created iam_role provided', '{"format":2,"changes":[{"field":"trust_statements.one","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}}]}', 'prod/entries/one', '60146245-fc8b-4ccf-8a04-233eb3f422af', 'default iam_role/provided ', true, 'iam_role', 'default', NULL, 'provided');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (21, '2026-12-30 07:16:06.406656+00', 'update', 'write-token', 'prod/entries/provider updated iam_role provided', '{"format":2,"changes":[{"field":"trust_statements.provider","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"provider.amazonaws.com"}}]}}]}', 'prod/entries/provider', '60146245-fc8b-4ccf-8a04-233eb3f422af', 'default iam_role/provided ', true, 'iam_role', 'default', NULL, 'provided');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (22, '2026-12-30 07:16:06.591531+00', 'release', 'write-token', 'prod/entries/last released iam_role spared', '{"format":2,"changes":[]}', 'prod/entries/last', 'b944715b-c579-4a4b-bf86-7eaf8511c824', 'default iam_role/spared ', true, 'iam_role', 'default', NULL, 'spared');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (23, '2026-12-30 07:16:06.656043+00', 'release', 'write-token', 'prod/entries/leaver released iam_role busy', '{"format":2,"changes":[]}', 'prod/entries/leaver', '5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'default iam_role/busy ', true, 'iam_role', 'default', NULL, 'busy');
INSERT INTO public.events (id, at, action, actor, summary, changes, consumer, resource_id, key, ignores_case, kind, account, region, name) OVERRIDING SYSTEM VALUE VALUES (24, '2026-12-30 07:16:08.841709+00', 'create', 'write-token', 'prod/jobs created iam_role jobs', '{"format":2,"changes":[{"field":"assume_role_policy","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},{"field":"description","from":null,"to":"jobs"}]}', 'prod/jobs', '320be62d-3d21-4154-ace7-223b94d90a83', 'default iam_role/jobs ', true, 'iam_role', 'default', NULL, 'jobs');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'behind', 'default iam_role/shared ', true, '2026-12-30 07:16:00.543876+00', 'Version 2 is in force, and some consumers declare a lower one.');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('7dec6e10-c190-420a-a215-9c8824dfe4c7', 'not_ready', 'default published/crd ', false, '2026-12-30 07:16:01.976521+00', 'So far, the probe could not reach its target.');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'released_parts', 'default iam_role/shared ', true, '2026-12-30 07:16:03.2754+00', 'Whoever declared inline_policies.left has left. Such parts stay while a user without a spec, or a resource that names this one, may rely on them, and for a grace period after.');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'foreign_grant', 'default iam_role/shared ', true, '2026-12-30 07:16:04.133552+00', 'AWS holds a grant that nobody declares, in managed_policy_arns.arn:aws:iam::323627883847:policy/by-hand.');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'unfinished', 'default iam_role/busy ', true, '2026-12-30 07:16:06.656043+00', 'Whoever declared trust_statements.leaver has left, and the registry has yet to take that off.');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('a470f026-24c9-41af-a9bb-04bc2a006650', 'unfinished', 'default iam_role/unsure ', true, '2026-12-30 07:16:07.824888+00', 'A write to trust_statements.unlucky has begun and not ended. It is finished or undone within an hour.');
INSERT INTO public.findings (resource_id, code, key, ignores_case, since, detail) VALUES ('320be62d-3d21-4154-ace7-223b94d90a83', 'unfinished', 'default iam_role/jobs ', true, '2026-12-30 07:16:09.073832+00', 'A write to inline_policies.one, inline_policies.two has begun and not ended. It is finished or undone within an hour.');
INSERT INTO public.registry (only_row, fingerprint, deletions_paused, format) VALUES (true, '7724992419164064784/00000001/16384/16403', false, 2);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('1132465a-11f9-4db3-818d-20df3d3089c4', 'default published/db ', 'published', 'default', NULL, 'db', false, NULL, 'ready', NULL, 'created', '', '{"format":2,"ledger":{"fields":{"outputs":{"live":{"1":{"opinion":{"address":"outputs","value":{"host":"db.example.com","port":5432}},"declarers":1}},"first_version":1}},"declarers":1,"users":1},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"db","unique_id":"","outputs":{"host":"db.example.com","port":5432},"values":{"outputs":{"address":"outputs","value":{"host":"db.example.com","port":5432}}},"marker":null,"last_used":null,"not_ready":false}', '2026-12-30 07:16:01.236815+00', NULL, 2, NULL, '2026-12-30 07:16:01.238427+00', '2026-12-30 07:16:01.236815+00', '2026-12-30 07:16:01.238427+00', '2026-12-30 07:16:02.836805+00', 2, false, false, false, NULL, NULL, NULL, '{}', NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('60146245-fc8b-4ccf-8a04-233eb3f422af', 'default iam_role/provided ', 'iam_role', 'default', NULL, 'provided', true, '323627883847', 'ready', NULL, 'created', 'AROAUWWNZTVD2V4KZV44P', '{"format":2,"ledger":{"fields":{"trust_statements.one":{"live":{"1":{"opinion":{"address":"trust_statements.one","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}},"declarers":1}},"first_version":1},"trust_statements.provider":{"live":{"1":{"opinion":{"address":"trust_statements.provider","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"provider.amazonaws.com"}}]}},"declarers":1}},"first_version":1}},"declarers":2,"users":0},"owners":{"parts":{"trust_statements.one":"made","trust_statements.provider":"made"}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"provided","unique_id":"AROAUWWNZTVD2V4KZV44P","outputs":{"arn":"arn:aws:iam::323627883847:role/provided","name":"provided","unique_id":"AROAUWWNZTVD2V4KZV44P"},"values":{"max_session_duration":{"address":"max_session_duration","value":3600},"path":{"address":"path","value":"/"},"trust_statements.one":{"address":"trust_statements.One","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"},"Sid":"OneViaEnsured"}]}},"trust_statements.provider":{"address":"trust_statements.provider","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"provider.amazonaws.com"}}]}}},"marker":"60146245-fc8b-4ccf-8a04-233eb3f422af","last_used":null,"not_ready":false}', '2026-12-30 07:16:06.335505+00', '2026-12-30 07:16:06.405132+00', 4, NULL, '2026-12-30 07:16:04.696987+00', '2026-12-30 07:16:04.677994+00', '2026-12-30 07:16:04.696987+00', '2026-12-30 07:16:06.406656+00', 2, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::323627883847:role/provided');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('5a3e53c8-ede3-468c-8344-e90bd1e9fc35', 'default iam_role/busy ', 'iam_role', 'default', NULL, 'busy', true, '323627883847', 'ready', NULL, 'created', 'AROAUWWNZTVD4TGM63NZV', '{"format":2,"ledger":{"fields":{"trust_statements.one":{"live":{"1":{"opinion":{"address":"trust_statements.one","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}},"declarers":1}},"first_version":1},"trust_statements.two":{"live":{"1":{"opinion":{"address":"trust_statements.two","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"two.amazonaws.com"}}]}},"declarers":1}},"first_version":1}},"declarers":2,"users":0},"owners":{"parts":{"trust_statements.leaver":"leaving","trust_statements.one":"made","trust_statements.two":"made"}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"busy","unique_id":"AROAUWWNZTVD4TGM63NZV","outputs":{"arn":"arn:aws:iam::323627883847:role/busy","name":"busy","unique_id":"AROAUWWNZTVD4TGM63NZV"},"values":{"max_session_duration":{"address":"max_session_duration","value":3600},"path":{"address":"path","value":"/"},"trust_statements.leaver":{"address":"trust_statements.leaver","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"leaver.amazonaws.com"}}]}},"trust_statements.one":{"address":"trust_statements.One","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"},"Sid":"OneViaEnsured"}]}},"trust_statements.two":{"address":"trust_statements.Two","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"two.amazonaws.com"},"Sid":"TwoViaEnsured"}]}}},"marker":"5a3e53c8-ede3-468c-8344-e90bd1e9fc35","last_used":null,"not_ready":false}', '2026-12-30 07:16:04.377307+00', '2026-12-30 07:16:04.433074+00', 7, NULL, '2026-12-30 07:16:04.210228+00', '2026-12-30 07:16:04.190594+00', '2026-12-30 07:16:04.210228+00', '2026-12-30 07:16:06.656043+00', 2, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::323627883847:role/busy');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('7dec6e10-c190-420a-a215-9c8824dfe4c7', 'default published/crd ', 'published', 'default', NULL, 'crd', false, NULL, 'pending', NULL, 'created', '', '{"format":2,"ledger":{"fields":{"outputs":{"live":{"1":{"opinion":{"address":"outputs","value":{"a":1}},"declarers":1}},"first_version":1},"ready_when":{"live":{"1":{"opinion":{"address":"ready_when","value":{"probe":"port"}},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"crd","unique_id":"","outputs":{"a":1},"values":{"outputs":{"address":"outputs","value":{"a":1}},"ready_when":{"address":"ready_when","value":{"probe":"port"}}},"marker":null,"last_used":null,"not_ready":true}', '2026-12-30 07:16:01.975458+00', NULL, 2, 'the probe could not reach its target', '2026-12-30 07:16:09.681913+00', '2026-12-30 07:16:01.975458+00', '2026-12-30 07:16:01.976521+00', '2026-12-30 07:16:02.126836+00', 1, false, false, false, NULL, NULL, NULL, '{}', NULL);
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('320be62d-3d21-4154-ace7-223b94d90a83', 'default iam_role/jobs ', 'iam_role', 'default', NULL, 'jobs', true, '323627883847', 'ready', NULL, 'created', 'AROAUWWNZTVDXHLX63GLP', '{"format":2,"ledger":{"fields":{"assume_role_policy":{"live":{"1":{"opinion":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"declarers":1}},"first_version":1},"description":{"live":{"1":{"opinion":{"address":"description","value":"jobs"},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{}},"replacement":null,"unchecked":null,"is_kept":false}', '{"format":2,"stage":"running","sent":{"caller":{"name":"write-token","grant":{"permission":"write","consumers":["prod/*"],"resources":["*"],"blueprints":[]},"token_id":"01a2c5ce-4043-74ba-9af0-ce65263e3aa8"},"request":{"identity":{"kind":"iam_role","account":"default","region":null,"name":"jobs","key":"default iam_role/jobs ","ignores_case":true},"dependent":{"consumer":"prod/jobs","via":"default"},"holder":null,"declaration":{"version":1,"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"jobs"},"inline_policies.one":{"address":"inline_policies.one","value":{"Statement":[{"Action":"s3:Get*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"inline_policies.two":{"address":"inline_policies.two","value":{"Statement":[{"Action":"s3:Put*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}},"blueprint":null},"take_over":false,"refresh":false,"source":{}}},"since":"2026-12-30T07:16:09.034260Z","changes":[{"field":"inline_policies.one","from":null,"to":{"Statement":[{"Action":"s3:Get*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},{"field":"inline_policies.two","from":null,"to":{"Statement":[{"Action":"s3:Put*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}],"is_first":false}', '{"format":2,"name":"jobs","unique_id":"AROAUWWNZTVDXHLX63GLP","outputs":{"arn":"arn:aws:iam::323627883847:role/jobs","name":"jobs","unique_id":"AROAUWWNZTVDXHLX63GLP"},"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"jobs"},"max_session_duration":{"address":"max_session_duration","value":3600},"path":{"address":"path","value":"/"}},"marker":"320be62d-3d21-4154-ace7-223b94d90a83","last_used":null,"not_ready":false}', '2026-12-30 07:16:08.782172+00', '2026-12-30 07:16:09.03426+00', 3, NULL, '2026-12-30 07:16:08.79459+00', '2026-12-30 07:16:08.782172+00', '2026-12-30 07:16:08.79459+00', '2026-12-30 07:16:09.073832+00', 1, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::323627883847:role/jobs');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('9aebd9e5-74ff-4c5c-98f2-6ac79dc38103', 'default iam_role/shared ', 'iam_role', 'default', NULL, 'shared', true, '323627883847', 'ready', NULL, 'created', 'AROAUWWNZTVD5JBAZ5ASK', '{"format":2,"ledger":{"fields":{"assume_role_policy":{"live":{"1":{"opinion":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"declarers":1},"2":{"opinion":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"declarers":1}},"first_version":1},"description":{"live":{"1":{"opinion":{"address":"description","value":"first"},"declarers":1},"2":{"opinion":{"address":"description","value":"second"},"declarers":1}},"first_version":2,"outranked":{"666a3964-2c91-53e4-b03a-a2a4c9a087a6":2}},"inline_policies.admin":{"live":{},"hold":{"opinion":{"address":"inline_policies.admin","value":null},"version":2,"left_at":"2026-12-30T07:16:03.247853Z","grace_from":"2026-12-30T07:16:03.262101Z"},"first_version":2,"outranked":{"9e977c65-9d3b-58b0-892c-1a5a8358d8e0":2}},"inline_policies.billing":{"live":{"1":{"opinion":{"address":"inline_policies.billing","value":{"Statement":[{"Action":"s3:billing","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"declarers":1}},"first_version":1},"inline_policies.left":{"live":{},"hold":{"opinion":{"address":"inline_policies.left","value":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"version":1,"left_at":"2026-12-30T07:16:03.275400Z","grace_from":"2026-12-30T07:16:03.275400Z"},"first_version":1},"inline_policies.orders":{"live":{"2":{"opinion":{"address":"inline_policies.orders","value":{"Statement":[{"Action":"s3:orders","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"declarers":1}},"first_version":2}},"declarers":2,"users":1},"owners":{"parts":{"inline_policies.billing":"made","inline_policies.left":"made","inline_policies.orders":"made"}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"shared","unique_id":"AROAUWWNZTVD5JBAZ5ASK","outputs":{"arn":"arn:aws:iam::323627883847:role/shared","name":"shared","unique_id":"AROAUWWNZTVD5JBAZ5ASK"},"values":{"assume_role_policy":{"address":"assume_role_policy","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ecs-tasks.amazonaws.com"}}],"Version":"2012-10-17"}},"description":{"address":"description","value":"second"},"inline_policies.billing":{"address":"inline_policies.billing","value":{"Statement":[{"Action":"s3:billing","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"inline_policies.left":{"address":"inline_policies.left","value":{"Statement":[{"Action":"sqs:*","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"inline_policies.orders":{"address":"inline_policies.orders","value":{"Statement":[{"Action":"s3:orders","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"managed_policy_arns.arn:aws:iam::323627883847:policy/by-hand":{"address":"managed_policy_arns.arn:aws:iam::323627883847:policy/by-hand","value":"arn:aws:iam::323627883847:policy/by-hand"},"max_session_duration":{"address":"max_session_duration","value":3600},"path":{"address":"path","value":"/"}},"marker":"9aebd9e5-74ff-4c5c-98f2-6ac79dc38103","last_used":null,"not_ready":false}', '2026-12-30 07:16:03.303543+00', '2026-12-30 07:16:03.222631+00', 16, NULL, '2026-12-30 07:15:59.526698+00', '2026-12-30 07:16:04.133552+00', '2026-12-30 07:15:59.526698+00', '2026-12-30 07:16:04.133552+00', 3, false, false, true, 2, NULL, NULL, '{"description": 2, "assume_role_policy": 2}', 'arn:aws:iam::323627883847:role/shared');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('b944715b-c579-4a4b-bf86-7eaf8511c824', 'default iam_role/spared ', 'iam_role', 'default', NULL, 'spared', true, '323627883847', 'ready', '2026-12-30 07:16:06.591531+00', 'created', 'AROAUWWNZTVD5JPNAWEB7', '{"format":2,"ledger":{"fields":{},"declarers":0,"users":0},"owners":{"parts":{"trust_statements.last":"made"}},"replacement":null,"unchecked":null,"is_kept":false}', NULL, '{"format":2,"name":"spared","unique_id":"AROAUWWNZTVD5JPNAWEB7","outputs":{"arn":"arn:aws:iam::323627883847:role/spared","name":"spared","unique_id":"AROAUWWNZTVD5JPNAWEB7"},"values":{"max_session_duration":{"address":"max_session_duration","value":3600},"path":{"address":"path","value":"/"},"trust_statements.last":{"address":"trust_statements.Last","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"last.amazonaws.com"},"Sid":"LastViaEnsured"}]}}},"marker":"b944715b-c579-4a4b-bf86-7eaf8511c824","last_used":null,"not_ready":false}', '2026-12-30 07:16:06.598411+00', '2026-12-30 07:16:04.466292+00', 4, NULL, '2026-12-30 07:16:04.479766+00', '2026-12-30 07:16:04.466292+00', '2026-12-30 07:16:04.479766+00', '2026-12-30 07:16:06.643014+00', 0, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::323627883847:role/spared');
INSERT INTO public.resources (id, key, kind, account, region, name, ignores_case, aws_id, phase, unused_since, origin, unique_id, ledger, intent, observation, observed_at, written_at, revision, note, reconcile_after, checked_at, created_at, updated_at, dependents, drifted, replaced, collectable, leading_version, released_since, needed_until, leading_fields, arn) VALUES ('a470f026-24c9-41af-a9bb-04bc2a006650', 'default iam_role/unsure ', 'iam_role', 'default', NULL, 'unsure', true, '323627883847', 'ready', NULL, 'created', 'AROAUWWNZTVD6DZZOT3DK', '{"format":2,"ledger":{"fields":{"trust_statements.one":{"live":{"1":{"opinion":{"address":"trust_statements.one","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"}}]}},"declarers":1}},"first_version":1}},"declarers":1,"users":0},"owners":{"parts":{"trust_statements.one":"made"}},"replacement":null,"unchecked":null,"is_kept":false}', '{"format":2,"stage":"failed","sent":{"caller":{"name":"write-token","grant":{"permission":"write","consumers":["prod/*"],"resources":["*"],"blueprints":[]},"token_id":"01a2c5ce-4043-74ba-9af0-ce65263e3aa8"},"request":{"identity":{"kind":"iam_role","account":"default","region":null,"name":"unsure","key":"default iam_role/unsure ","ignores_case":true},"dependent":{"consumer":"prod/entries/unlucky","via":"default"},"holder":null,"declaration":{"version":1,"values":{"trust_statements.unlucky":{"address":"trust_statements.unlucky","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"unlucky.amazonaws.com"}}]}}},"blueprint":null},"take_over":false,"refresh":false,"source":{}}},"since":"2026-12-30T07:16:07.783033Z","changes":[{"field":"trust_statements.unlucky","from":null,"to":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"unlucky.amazonaws.com"}}]}}],"is_first":false}', '{"format":2,"name":"unsure","unique_id":"AROAUWWNZTVD6DZZOT3DK","outputs":{"arn":"arn:aws:iam::323627883847:role/unsure","name":"unsure","unique_id":"AROAUWWNZTVD6DZZOT3DK"},"values":{"max_session_duration":{"address":"max_session_duration","value":3600},"path":{"address":"path","value":"/"},"trust_statements.one":{"address":"trust_statements.One","value":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"one.amazonaws.com"},"Sid":"OneViaEnsured"}]}}},"marker":"a470f026-24c9-41af-a9bb-04bc2a006650","last_used":null,"not_ready":false}', '1970-01-01 00:00:00+00', '2026-12-30 07:16:08.755349+00', 4, NULL, '2026-12-30 07:16:04.572723+00', '1970-01-01 00:00:00+00', '2026-12-30 07:16:04.572723+00', '2026-12-30 07:16:08.756798+00', 1, false, false, true, NULL, NULL, NULL, '{}', 'arn:aws:iam::323627883847:role/unsure');
INSERT INTO public.tokens (id, hash, name, scope, exchanged, created_by, created_at, expires_at, revoked_at) VALUES ('01a2c5ce-4043-74ba-9af0-ce65263e3aa8', '\x1a0b1ce04691b2ed7f84dc77f0f9fde2b44bb6be867e9c9309b9d5b137eb81fb', 'write-token', '{"format":2,"permission":"write","consumers":["prod/*"],"resources":["*"],"blueprints":[]}', false, 'admin', '2026-12-30 07:15:58.148203+00', NULL, NULL);
SELECT pg_catalog.setval('public.events_id_seq', 24, true);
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
