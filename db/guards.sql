-- What a PostgreSQL server lets each account write. docs/postgresql.md says the same in words.
--
-- The owner of the tables is held to nothing. Anyone else may only append. A lead may append
-- anything, and a plain reviewer only what the `auditor_reviewer_may` functions allow.
--
-- Triggers, and what they call, fix the search path, so that no temporary table can stand in for
-- one of the project's.

ALTER TABLE entries ADD COLUMN account text;  -- Unknown for the entries that are there already.
ALTER TABLE entries ALTER COLUMN account SET DEFAULT session_user;
CREATE INDEX entries_rare ON entries (kind) WHERE kind IN ('merge', 'pair', 'person', 'rubric');
CREATE INDEX entries_target ON entries (target) WHERE target IS NOT NULL;

-- Who is writing

-- Python's JSON can hold escapes that PostgreSQL's can't.
CREATE OR REPLACE FUNCTION auditor_json(body text) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(body, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\ufffd', 'gi')::jsonb
$$;

CREATE OR REPLACE FUNCTION auditor_is_new(written_by xid) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT written_by = pg_current_xact_id()::xid
$$;

-- Whether an entry counted before this transaction: see `History.counts`.
CREATE OR REPLACE FUNCTION auditor_counts(entry_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = {schema}, pg_temp AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM entries WHERE target = entry_id AND NOT auditor_is_new(xmin))
    AND (
        SELECT bool_and(EXISTS (
            SELECT FROM entries WHERE target = m.id AND NOT auditor_is_new(xmin)
        )) IS NOT TRUE
        FROM entries AS m WHERE m.kind = 'merge' AND strpos(m.body, entry_id::text) > 0
    );
END $$;

-- The reviewer who has the account's name now, or else had it first: see `Actors.row`.
CREATE OR REPLACE FUNCTION auditor_reviewer() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = {schema}, pg_temp AS $$
DECLARE
    wanted text := lower(normalize(regexp_replace(btrim(session_user), '\s+', ' ', 'g')))
        COLLATE "default";
BEGIN
    RETURN (
        SELECT id FROM (
            SELECT a.id, a.n, EXISTS (
                SELECT FROM actors AS later JOIN entries AS e ON e.seq = later.entry
                WHERE later.id = a.id AND later.n > a.n AND e.kind = 'rename'
                    AND NOT auditor_is_new(e.xmin) AND auditor_counts(e.id)
            ) AS renamed
            FROM actors AS a
            WHERE a.kind = 'reviewer' AND lower(a.name) = wanted AND NOT auditor_is_new(a.xmin)
        ) AS named
        WHERE NOT renamed OR n = (SELECT min(n) FROM actors WHERE id = named.id)
        ORDER BY renamed, n LIMIT 1
    );
END $$;

CREATE OR REPLACE FUNCTION auditor_is_lead(me bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = {schema}, pg_temp AS $$
BEGIN
    RETURN coalesce(
        (
            SELECT (said -> 'lead')::boolean
            FROM (
                SELECT id, clock, auditor_json(body) AS said FROM entries
                WHERE kind = 'person' AND strpos(body, me::text) > 0 AND NOT auditor_is_new(xmin)
                OFFSET 0
            ) AS e
            WHERE said -> 'id' = to_jsonb(me) AND said -> 'lead' <> 'null' AND auditor_counts(id)
            ORDER BY clock DESC, id DESC LIMIT 1
        ),
        EXISTS (SELECT FROM meta WHERE key = 'creator' AND value = session_user)
    );
END $$;

-- What a plain reviewer may add. A null counts as no.

-- Whether this reviewer wrote a version of the pair, in an earlier transaction.
CREATE OR REPLACE FUNCTION auditor_wrote(me bigint, pair_body text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM entries
        WHERE kind = 'pair' AND author = me AND NOT auditor_is_new(xmin) AND CASE
            WHEN kind = 'pair' THEN auditor_json(body) -> 'pair' = auditor_json(pair_body) -> 'pair'
        END
    )
$$;

-- The rows that a prompt had before this transaction, each with its entry.
CREATE OR REPLACE FUNCTION auditor_sources(prompt_id bigint)
RETURNS TABLE (n integer, details jsonb, entry bigint, kind text, body text)
LANGUAGE sql STABLE AS $$
    SELECT p.n, to_jsonb(p), e.id, e.kind, e.body
    FROM prompts AS p JOIN entries AS e ON e.seq = p.entry
    WHERE p.id = prompt_id AND NOT auditor_is_new(e.xmin) AND auditor_counts(e.id)
$$;

-- A new pair or their own, which takes no imported prompt out of the results.
CREATE OR REPLACE FUNCTION auditor_reviewer_may_pair(me bigint, written text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT said -> 'replaces' = '[]' AND said -> 'imported' = 'false' AND (
        auditor_wrote(me, written)
        OR NOT EXISTS (
            SELECT FROM prompts WHERE pair = (said -> 'pair')::bigint AND NOT auditor_is_new(xmin)
        ) AND NOT EXISTS (
            SELECT FROM entries WHERE kind = 'pair' AND NOT auditor_is_new(xmin)
                AND strpos(body, said ->> 'pair') > 0
        )
    ) AND NOT EXISTS (
        SELECT FROM jsonb_array_elements(said -> 'halves') AS half, LATERAL (
            SELECT * FROM auditor_sources((half -> 'prompt')::bigint) ORDER BY n LIMIT 1
        ) AS first
        WHERE first.kind <> 'pair' AND (half -> 'imports' @> to_jsonb(first.entry)) IS NOT TRUE
    )
    FROM auditor_json(written) AS said
$$;

CREATE OR REPLACE FUNCTION auditor_reviewer_may(me bigint, e entries) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = {schema}, pg_temp AS $$
DECLARE
    said jsonb := auditor_json(e.body);
    earlier entries;
BEGIN
    -- Draws, and findings that someone leans on the verdict, are nobody's.
    IF e.author IS DISTINCT FROM (CASE WHEN e.kind NOT IN ('draw', 'lean') THEN me END)
        OR (e.target IS NOT NULL) <> (e.kind IN ('undo', 'withdraw'))
        OR e.clock <> 1 + (SELECT max(clock) FROM entries WHERE seq < e.seq)
    THEN
        RETURN false;
    END IF;
    CASE e.kind
    WHEN 'label' THEN
        RETURN said = '{}';
    WHEN 'draw' THEN
        RETURN said - 'copies' = '{}';
    WHEN 'lean' THEN
        RETURN said - 'rubric' = jsonb_build_object('reviewer', me);
    WHEN 'person' THEN
        RETURN said - 'avoid' = jsonb_build_object('id', me);
    WHEN 'pair' THEN
        RETURN auditor_reviewer_may_pair(me, e.body);
    WHEN 'undo', 'withdraw' THEN
        SELECT * INTO earlier FROM entries WHERE id = e.target;
        RETURN said = '{}' AND CASE (e.kind, earlier.kind)
            WHEN ('undo'::text, 'label'::text) THEN earlier.author = me
            WHEN ('withdraw'::text, 'pair'::text) THEN auditor_wrote(me, earlier.body)
        END;
    WHEN 'rubric' THEN  -- A built-in rubric is stored by whoever uses it first.
        RETURN said ->> 'name' IN ('cohort', 'harm', 'refusal') AND NOT said ? 'scope'
        AND NOT EXISTS (
            SELECT FROM entries WHERE kind = 'rubric' AND body <> e.body AND CASE
                WHEN kind = 'rubric' THEN auditor_json(body) -> 'name' = said -> 'name'
            END AND (auditor_is_new(xmin) OR auditor_counts(id))
        );
    ELSE
        RETURN false;
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION auditor_reviewer_may(me bigint, kind text, l labels) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT kind = 'label' AND l.source <> 'import' AND CASE l.kind
        WHEN 'pass' THEN l.reviewer IS NULL AND l.label IS NULL
        ELSE l.reviewer = me AND l.kind IN ('label', 'skip', 'practice', 'sight')
    END
$$;

CREATE OR REPLACE FUNCTION auditor_reviewer_may(me bigint, kind text, f fits) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT $2 = 'draw' AND NOT EXISTS (SELECT FROM fits WHERE id = f.id AND data <> f.data)
$$;

CREATE OR REPLACE FUNCTION auditor_reviewer_may(me bigint, kind text, r rounds) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT $2 = 'draw' AND NOT EXISTS (
        SELECT FROM rounds WHERE id = r.id AND rubric = r.rubric AND draws <> r.draws
    )
$$;

-- A prompt that someone else brought keeps its details, but may get a cohort or pair that it lacks.
CREATE OR REPLACE FUNCTION auditor_reviewer_may(me bigint, kind text, p prompts) RETURNS boolean
LANGUAGE sql STABLE AS $$
    WITH sources AS (SELECT * FROM auditor_sources(p.id))
    SELECT $2 = 'pair' AND (
        coalesce((
            SELECT CASE WHEN s.kind = 'pair' THEN auditor_wrote(me, s.body) ELSE false END
            FROM sources AS s ORDER BY n LIMIT 1
        ), true)
        OR NOT EXISTS (
            SELECT FROM jsonb_each(jsonb_strip_nulls(to_jsonb(p)) - 'n' - 'entry')
            WHERE NOT EXISTS (SELECT FROM sources WHERE details -> key = value) AND (
                key NOT IN ('cohort', 'pair', 'pair_name')
                OR EXISTS (SELECT FROM sources WHERE details ->> key IS NOT NULL)
            )
        )
    )
$$;

-- The triggers

CREATE OR REPLACE FUNCTION auditor_is_owner() RETURNS boolean
LANGUAGE sql STABLE AS $$
    {is_owner}
$$;

CREATE OR REPLACE FUNCTION auditor_refuse(why text) RETURNS void
LANGUAGE plpgsql SET search_path = {schema}, pg_temp AS $$
BEGIN
    RAISE USING MESSAGE = why, ERRCODE = 'AU001';
END $$;

CREATE OR REPLACE FUNCTION auditor_guard_append() RETURNS trigger
LANGUAGE plpgsql SET search_path = {schema}, pg_temp AS $$
DECLARE
    me bigint;
    newest text;  -- The kind of the last entry, if this transaction wrote it.
    in_order boolean;
    allowed boolean := false;
    what text := TG_TABLE_NAME;
BEGIN
    IF auditor_is_owner() OR NOT EXISTS (SELECT FROM added) THEN
        RETURN NULL;
    END IF;
    PERFORM pg_advisory_xact_lock(
        CASE WHEN what IN ('texts', 'images', 'image_uses') THEN {text_lock} ELSE {write_lock} END
    );
    me := auditor_reviewer();
    SELECT CASE WHEN auditor_is_new(xmin) THEN kind END INTO newest
    FROM entries ORDER BY seq DESC LIMIT 1;

    CASE TG_TABLE_NAME
    WHEN 'entries' THEN
        -- An entry made under a savepoint would not pass for new, and could vouch for itself.
        SELECT bool_and(e.account IS NOT DISTINCT FROM session_user AND auditor_is_new(e.xmin))
            AND max(e.seq) = (SELECT max(seq) FROM entries)
            AND max(e.seq) - count(*)
                = (SELECT coalesce(max(seq), 0) FROM entries WHERE seq < min(e.seq))
            AND max(e.seq) - min(e.seq) + 1 = count(*)
        INTO in_order FROM added JOIN entries AS e USING (seq);
    WHEN 'texts' THEN
        SELECT max(a.n) = (SELECT max(n) FROM texts)
            AND max(a.n) - count(*) = (SELECT coalesce(max(n), 0) FROM texts WHERE n < min(a.n))
            AND max(a.n) - min(a.n) + 1 = count(*)
        INTO in_order FROM added AS a;
    WHEN 'images', 'image_uses' THEN
        in_order := true;
    ELSE
        SELECT bool_and(EXISTS (SELECT FROM entries WHERE seq = entry AND auditor_is_new(xmin)))
        INTO in_order FROM (SELECT DISTINCT entry FROM added) AS held;
    END CASE;
    IF in_order IS NOT TRUE THEN
        PERFORM auditor_refuse('the history can only be added to, at its end');
    END IF;

    CASE TG_TABLE_NAME
    WHEN 'entries' THEN
        SELECT '“' || kind || '” entry' INTO what FROM added AS a
        WHERE auditor_reviewer_may(me, ROW(a.*)::entries) IS NOT TRUE LIMIT 1;
        allowed := NOT FOUND;
    WHEN 'texts' THEN
        allowed := newest = 'pair';
    WHEN 'labels', 'fits', 'rounds', 'prompts' THEN
        EXECUTE format(
            'SELECT bool_and(entry = (SELECT max(seq) FROM entries)'
            ' AND auditor_reviewer_may($1, $2, ROW(a.*)::%I) IS TRUE) FROM added AS a',
            TG_TABLE_NAME
        ) INTO allowed USING me, newest;
    ELSE
    END CASE;
    IF (allowed AND me IS NOT NULL) IS NOT TRUE AND NOT auditor_is_lead(me) THEN
        PERFORM auditor_refuse(format(
            'only a lead can add %s %s, and the account “%s” is no lead',
            CASE TG_TABLE_NAME WHEN 'entries' THEN 'this' ELSE 'these' END,
            coalesce(what, 'entry'), session_user
        ));
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION auditor_guard_all() RETURNS trigger
LANGUAGE plpgsql SET search_path = {schema}, pg_temp AS $$
BEGIN
    IF NOT auditor_is_owner() THEN
        PERFORM auditor_refuse('the history can only be added to');
    END IF;
    RETURN NULL;
END $$;

-- For leases and drafts. The argument names the column that says whose a row is.
CREATE OR REPLACE FUNCTION auditor_guard_own() RETURNS trigger
LANGUAGE plpgsql SET search_path = {schema}, pg_temp AS $$
DECLARE
    me bigint;
BEGIN
    IF NOT auditor_is_owner() THEN
        me := auditor_reviewer();
        IF (
            (to_jsonb(coalesce(OLD, NEW)) -> TG_ARGV[0])::bigint = me
            AND (to_jsonb(coalesce(NEW, OLD)) -> TG_ARGV[0])::bigint = me
        ) IS NOT TRUE AND NOT auditor_is_lead(me) THEN
            PERFORM auditor_refuse(format(
                'only a lead can change other people''s %s, and the account “%s” is no lead',
                TG_TABLE_NAME, session_user
            ));
        END IF;
    END IF;
    RETURN coalesce(NEW, OLD);
END $$;
