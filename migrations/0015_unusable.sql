-- A resource that AWS lets nobody use is no longer `pending`, as waiting does not help.
alter table resources drop constraint resources_phase_check,
    add check (phase in ('pending', 'ready', 'unusable', 'missing', 'deleting', 'deleted'));
