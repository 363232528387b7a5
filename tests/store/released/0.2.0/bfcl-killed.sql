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
INSERT INTO "journal" VALUES('bfcl/multi_turn_base','multi_turn_base_1',0,'agent',0,'{"message":{"role":"assistant","tool_calls":[{"name":"ls","arguments":"{\"a\": true}","id":"call_0"}]},"usage":{"replies":1,"seconds":0.022277873999883013,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1},"model":"served-model","finish":"stop"}');
INSERT INTO "journal" VALUES('bfcl/multi_turn_base','multi_turn_base_1',0,'agent',1,'{"message":{"role":"assistant","content":"Listed."},"usage":{"replies":1,"seconds":0.03586545500002103,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1},"model":"served-model","finish":"stop"}');
INSERT INTO "journal" VALUES('bfcl/multi_turn_base','multi_turn_base_1',0,'agent',2,'{"message":{"role":"assistant","tool_calls":[{"name":"cd","arguments":"{\"folder\": \"workspace\"}","id":"call_0"}]},"usage":{"replies":1,"seconds":0.010193432000050962,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1},"model":"served-model","finish":"stop"}');
CREATE TABLE run (header TEXT NOT NULL);
INSERT INTO "run" VALUES('{"created":"2026-12-26T10:12:35+00:00","version":"0.2.0","settings":{"suites":["bfcl/multi_turn_base"],"models":{"agent":{"name":"openai/m","base_url":"http://127.0.0.1:42789/v1","key_env":"OPENAI_API_KEY"}},"tasks":["multi_turn_base_1"],"options":{}},"suites":[{"name":"bfcl/multi_turn_base","modes":["fc"],"size":200,"tasks":1,"episodes":1,"fingerprint":{"data":"3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a","prompts":"official","scorer":"1"},"capability":"multi-turn","floor":0.0,"ceiling":1.0}],"effort":{"concurrency":1,"max_retries":8,"timeout":600.0,"max_cost":null}}');
CREATE TABLE summary (stamp TEXT NOT NULL, summary TEXT NOT NULL);
CREATE TABLE transcripts (episode INTEGER PRIMARY KEY, transcript TEXT NOT NULL);
COMMIT;
