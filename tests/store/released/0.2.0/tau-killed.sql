-- A run as version 0.2.0 wrote it. Never change this file.
PRAGMA application_id = 1128352844;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE episodes (
        id INTEGER PRIMARY KEY,
        suite TEXT NOT NULL, task TEXT NOT NULL, trial INTEGER NOT NULL,
        score REAL,
        record TEXT NOT NULL,
        UNIQUE (task, suite, trial)
    );
CREATE TABLE journal (
        suite TEXT NOT NULL, task TEXT NOT NULL, trial INTEGER NOT NULL,
        channel TEXT NOT NULL, position INTEGER NOT NULL,
        value TEXT NOT NULL
    );
INSERT INTO "journal" VALUES('tau/airline','1',0,'user',0,'{"message":{"role":"assistant","content":"You want help."},"usage":{"replies":0,"seconds":0.0,"input":null,"cached":null,"cache_written":null,"output":null,"reasoning":null,"uncounted":0,"cost":null,"unpriced":0}}');
INSERT INTO "journal" VALUES('tau/airline','1',0,'agent',0,'{"message":{"role":"assistant","tool_calls":[{"name":"calculate","arguments":"{\"expression\": \"1000 + 250\"}","id":"call_0"}]},"usage":{"replies":1,"seconds":0.013276484000016353,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1},"model":"served-model","finish":"stop"}');
CREATE TABLE run (header TEXT NOT NULL);
INSERT INTO "run" VALUES('{"created":"2026-12-26T10:12:40+00:00","version":"0.2.0","settings":{"suites":["tau/airline"],"models":{"agent":{"name":"openai/m","base_url":"http://127.0.0.1:35533/v1","key_env":"OPENAI_API_KEY"},"user":{"name":"baseline/gold"}},"options":{"prompts":"builtin","split":"test"}},"suites":[{"name":"tau/airline","modes":["fc"],"size":1,"tasks":1,"episodes":1,"fingerprint":{"data":"f25b1c2ce116dd40","prompts":"builtin","split":"test","scorer":"1","user":"baseline/gold"},"caveats":["tau-bench''s agent had a built-in instruction in place of the official one.","tau-bench ran on its test split. Official scores are for all tasks."],"capability":"agentic","floor":1.0,"ceiling":1.0}],"effort":{"concurrency":1,"max_retries":8,"timeout":600.0,"max_cost":null}}');
CREATE TABLE summary (stamp TEXT NOT NULL, summary TEXT NOT NULL);
CREATE TABLE transcripts (episode INTEGER PRIMARY KEY, transcript TEXT NOT NULL);
COMMIT;
