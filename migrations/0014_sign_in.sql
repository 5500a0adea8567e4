-- `login` is the code that `ensured login` trades for its token. `state` marks a sign-in as finished.
alter table passes
    drop constraint passes_purpose_check,
    add check (purpose in ('session', 'link', 'login', 'state'));
