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
INSERT INTO "episodes" VALUES(1,'shop','other',0,0.0,'{"suite":"shop","task":"other","trial":0,"task_hash":"2cb846404a30c1a0","cluster":"other","tags":["orders","hard"],"mode":"fc","ending":"finished","verdict":{"score":0.0,"mistake":{"kind":"wrong_argument","reason":"expected 18 for `order_id` of `get_order`, got 17"},"expected":"get_order(order_id=18)","selection":{"right":1,"called":1,"expected":1}},"usage":{"agent":{"replies":1,"seconds":0.011308638000173232,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1}},"served_by":"served-model","transcript":{}}');
INSERT INTO "episodes" VALUES(2,'shop','status',0,1.0,'{"suite":"shop","task":"status","trial":0,"task_hash":"008395125a6e9a54","cluster":"status","tags":["orders"],"mode":"fc","ending":"finished","verdict":{"score":1.0,"expected":"get_order(order_id=17)","selection":{"right":1,"called":1,"expected":1}},"usage":{"agent":{"replies":1,"seconds":0.005098178000025655,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1}},"served_by":"served-model","transcript":{}}');
INSERT INTO "episodes" VALUES(3,'shop','small-talk',0,1.0,'{"suite":"shop","task":"small-talk","trial":0,"task_hash":"45af99da63c01783","cluster":"small-talk","tags":["chat"],"mode":"fc","ending":"finished","verdict":{"score":1.0,"expected":"no call","selection":{"right":0,"called":0,"expected":0}},"usage":{"agent":{"replies":1,"seconds":0.01703412599999865,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1}},"served_by":"served-model","transcript":{}}');
CREATE TABLE journal (
        suite TEXT NOT NULL, task TEXT NOT NULL, trial INTEGER NOT NULL,
        channel TEXT NOT NULL, position INTEGER NOT NULL,
        value TEXT NOT NULL
    );
INSERT INTO "journal" VALUES('shop','other',0,'agent',0,'{"message":{"role":"assistant","tool_calls":[{"name":"get_order","arguments":"{\"order_id\": 17}","id":"call_0"}]},"usage":{"replies":1,"seconds":0.011308638000173232,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1},"model":"served-model","finish":"stop"}');
INSERT INTO "journal" VALUES('shop','status',0,'agent',0,'{"message":{"role":"assistant","tool_calls":[{"name":"get_order","arguments":"{\"order_id\": 17}","id":"call_0"}]},"usage":{"replies":1,"seconds":0.005098178000025655,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1},"model":"served-model","finish":"stop"}');
INSERT INTO "journal" VALUES('shop','small-talk',0,'agent',0,'{"message":{"role":"assistant","content":"Hello."},"usage":{"replies":1,"seconds":0.01703412599999865,"input":10,"cached":null,"cache_written":null,"output":2,"reasoning":null,"uncounted":0,"cost":null,"unpriced":1},"model":"served-model","finish":"stop"}');
CREATE TABLE run (header TEXT NOT NULL);
INSERT INTO "run" VALUES('{"created":"2026-12-26T10:12:32+00:00","version":"0.2.0","settings":{"suites":["shop"],"models":{"agent":{"name":"openai/m","base_url":"http://127.0.0.1:33397/v1","key_env":"OPENAI_API_KEY"}},"trials":2,"options":{"files":[["shop","/tmp/project/shop.yaml"]]}},"suites":[{"name":"shop","modes":["fc"],"size":3,"tasks":3,"episodes":6,"fingerprint":{"data":"f4cbb51a778c57ee","system":"e28eb771a4d9b75b","tools":"b8bbeffafda17d9c","max_replies":"30","scorer":"1"},"floor":0.3333333333333333,"ceiling":1.0}],"effort":{"concurrency":1,"max_retries":8,"timeout":600.0,"max_cost":null}}');
CREATE TABLE summary (stamp TEXT NOT NULL, summary TEXT NOT NULL);
CREATE TABLE transcripts (episode INTEGER PRIMARY KEY, transcript TEXT NOT NULL);
INSERT INTO "transcripts" VALUES(1,'{"messages":[{"role":"system","content":"You help the customers of a web shop."},{"role":"user","content":"Where is the order after 17?"},{"role":"assistant","tool_calls":[{"name":"get_order","arguments":"{\"order_id\": 17}","id":"call_0"}]}],"tools":[{"name":"get_order","description":"Look an order up.","parameters":{"type":"object","properties":{"order_id":{"type":"integer"}},"required":["order_id"]}}],"sampling":{"temperature":0.0,"max_tokens":4000}}');
INSERT INTO "transcripts" VALUES(2,'{"messages":[{"role":"system","content":"You help the customers of a web shop."},{"role":"user","content":"Where is order 17?"},{"role":"assistant","tool_calls":[{"name":"get_order","arguments":"{\"order_id\": 17}","id":"call_0"}]}],"tools":[{"name":"get_order","description":"Look an order up.","parameters":{"type":"object","properties":{"order_id":{"type":"integer"}},"required":["order_id"]}}],"sampling":{"temperature":0.0,"max_tokens":4000}}');
INSERT INTO "transcripts" VALUES(3,'{"messages":[{"role":"system","content":"You help the customers of a web shop."},{"role":"user","content":"Good morning!"},{"role":"assistant","content":"Hello."}],"tools":[{"name":"get_order","description":"Look an order up.","parameters":{"type":"object","properties":{"order_id":{"type":"integer"}},"required":["order_id"]}}],"sampling":{"temperature":0.0,"max_tokens":4000}}');
COMMIT;
