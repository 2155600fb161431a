-- Times are seconds since the epoch. `stored` is when a row reached the console, which is what the
-- retention goes by: a backfill of old events is then kept as long as anything else.

-- Small facts about the store itself, such as where its contents come from.
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The latest message that each worker published about each incident.
CREATE TABLE parts (
    incident_id TEXT NOT NULL, part INTEGER NOT NULL, revision INTEGER NOT NULL,
    document TEXT NOT NULL, stored REAL NOT NULL,
    UNIQUE (incident_id, part)
);
CREATE INDEX parts_by_age ON parts (stored);

-- What the queue filters and sorts by. Each index holds every filter's column, so that
-- no page has to visit the table's own rows.
CREATE TABLE incidents (
    number INTEGER PRIMARY KEY, incident_id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
    start REAL NOT NULL, latest REAL NOT NULL, money REAL NOT NULL, urgency REAL NOT NULL,
    verdict TEXT NOT NULL DEFAULT 'open', summary TEXT NOT NULL, stored REAL NOT NULL
);
CREATE INDEX by_urgency ON incidents (urgency, number, verdict, kind, start, latest, money);
CREATE INDEX by_money ON incidents (money, number, verdict, kind, start, latest);
CREATE INDEX by_latest ON incidents (latest, number, verdict, kind, start, money);
CREATE INDEX filter_by_time ON incidents (verdict, kind, latest, start, money);
CREATE INDEX filter_by_money ON incidents (verdict, kind, money, latest, start);
CREATE INDEX incidents_by_age ON incidents (stored);

CREATE VIRTUAL TABLE summaries USING fts5 (summary, content = incidents, content_rowid = number);
CREATE TRIGGER summary_added AFTER INSERT ON incidents BEGIN
    INSERT INTO summaries (rowid, summary) VALUES (new.number, new.summary);
END;
CREATE TRIGGER summary_removed AFTER DELETE ON incidents BEGIN
    INSERT INTO summaries (summaries, rowid, summary) VALUES ('delete', old.number, old.summary);
END;
CREATE TRIGGER summary_changed AFTER UPDATE OF summary ON incidents
WHEN new.summary != old.summary BEGIN
    INSERT INTO summaries (summaries, rowid, summary) VALUES ('delete', old.number, old.summary);
    INSERT INTO summaries (rowid, summary) VALUES (new.number, new.summary);
END;

-- Incidents that became part of another.
CREATE TABLE merges (incident_id TEXT PRIMARY KEY, into_id TEXT NOT NULL, stored REAL NOT NULL);
CREATE INDEX merges_by_target ON merges (into_id);

-- `raised_in` is the incident that the alert names. After a merge, `incident_id` is another.
CREATE TABLE alerts (
    alert_id TEXT NOT NULL UNIQUE, incident_id TEXT NOT NULL, raised_in TEXT NOT NULL,
    player TEXT, time REAL, item TEXT, amount REAL, score REAL NOT NULL, partition INTEGER NOT NULL,
    offset INTEGER NOT NULL, stored REAL NOT NULL, document TEXT NOT NULL
);
CREATE INDEX alerts_by_incident ON alerts (incident_id, time, score);
CREATE INDEX alerts_by_player ON alerts (player, time, incident_id);
CREATE INDEX alerts_by_record ON alerts (partition, offset);
CREATE INDEX alerts_by_age ON alerts (stored);

-- Every id that an incident or one of its alerts holds, for search. `member` marks its own players.
CREATE TABLE mentions (
    value TEXT NOT NULL, incident_id TEXT NOT NULL, member INTEGER NOT NULL, stored REAL NOT NULL,
    PRIMARY KEY (value, incident_id)
) WITHOUT ROWID;
CREATE INDEX members ON mentions (incident_id, member);
CREATE INDEX mentions_by_age ON mentions (stored);

CREATE TABLE events (
    player TEXT NOT NULL, time REAL NOT NULL, event_id TEXT, type TEXT NOT NULL,
    amount REAL, currency TEXT NOT NULL, item TEXT NOT NULL, quantity REAL,
    counterparty TEXT NOT NULL, fields TEXT NOT NULL,
    partition INTEGER NOT NULL, offset INTEGER NOT NULL, stored REAL NOT NULL
);
-- A producer's retry has all these columns in common with its original, and the lines of one order
-- do not. Events without an id are all distinct, since NULL equals nothing.
CREATE UNIQUE INDEX events_by_player
ON events (player, time, event_id, type, currency, item, ifnull(amount, 0));
CREATE INDEX events_by_age ON events (stored);

-- The events of each hour. The empty item stands for all of a flow.
CREATE TABLE flows (
    type TEXT NOT NULL, currency TEXT NOT NULL, item TEXT NOT NULL, hour INTEGER NOT NULL,
    events INTEGER NOT NULL, total REAL NOT NULL, stored REAL NOT NULL,
    PRIMARY KEY (type, currency, item, hour)
) WITHOUT ROWID;
CREATE INDEX flows_by_age ON flows (stored);

-- Each card, device or trading partner that a player has used.
CREATE TABLE links (
    value TEXT NOT NULL, field TEXT NOT NULL, player TEXT NOT NULL,
    first REAL NOT NULL, stored REAL NOT NULL,
    PRIMARY KEY (value, field, player)
) WITHOUT ROWID;
CREATE INDEX links_by_player ON links (player);
CREATE INDEX links_by_age ON links (stored);

CREATE TABLE forecasts (player TEXT PRIMARY KEY, document TEXT NOT NULL, stored REAL NOT NULL);
CREATE INDEX forecasts_by_age ON forecasts (stored);

-- Every verdict ever given; the latest stands. It covers the alerts dated up to `through`.
-- `accounts` is how many a ring had then. It is NULL for a verdict that was read from the topic.
CREATE TABLE verdicts (
    incident_id TEXT NOT NULL, time REAL NOT NULL, verdict TEXT NOT NULL, author TEXT NOT NULL,
    note TEXT NOT NULL, through REAL NOT NULL, accounts INTEGER, delivered INTEGER NOT NULL,
    stored REAL NOT NULL,
    UNIQUE (incident_id, time, author)
);
CREATE INDEX undelivered ON verdicts (time) WHERE NOT delivered;

-- Feedback about a player that names no incident, such as a chargeback.
CREATE TABLE labels (
    player TEXT NOT NULL, time REAL NOT NULL, verdict TEXT NOT NULL, author TEXT NOT NULL,
    note TEXT NOT NULL, stored REAL NOT NULL,
    UNIQUE (player, time, verdict, author, note)
);

-- Hashes of erased players' ids. What they did before `time` is never kept again.
CREATE TABLE forgotten (key INTEGER PRIMARY KEY, time REAL NOT NULL);
