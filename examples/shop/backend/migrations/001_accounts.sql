CREATE TABLE accounts (
    id serial PRIMARY KEY,
    email text NOT NULL UNIQUE,
    name text NOT NULL,
    password_hash text NOT NULL,
    is_admin boolean NOT NULL DEFAULT false
);

CREATE TABLE sessions (
    token text PRIMARY KEY,
    account_id integer NOT NULL REFERENCES accounts,
    expires timestamptz NOT NULL DEFAULT now() + interval '14 days'
);
