PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE commands (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        command TEXT NOT NULL,
        reply TEXT
    );
INSERT INTO "commands" VALUES(1,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(2,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(3,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(4,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(5,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(6,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(7,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(8,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(9,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(10,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(11,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
INSERT INTO "commands" VALUES(12,'{"do":"tick"}','{"ok":true,"message":"Polled 1 repo: 0 in the queue.","run":null,"seat":null}');
CREATE TABLE deliveries (
        repo TEXT NOT NULL, recipe TEXT NOT NULL, key TEXT NOT NULL, at REAL NOT NULL,
        payload TEXT NOT NULL, PRIMARY KEY (repo, recipe, key)
    );
CREATE TABLE documents (
        pack TEXT NOT NULL,
        name TEXT NOT NULL,
        number INTEGER NOT NULL,
        type TEXT NOT NULL,
        at REAL NOT NULL,
        run INTEGER REFERENCES runs,
        nonce TEXT UNIQUE,
        text TEXT NOT NULL,
        PRIMARY KEY (pack, name, number)
    );
CREATE TABLE drawings (run INTEGER PRIMARY KEY REFERENCES runs, view TEXT NOT NULL);
CREATE TABLE executions (id INTEGER PRIMARY KEY AUTOINCREMENT, plan TEXT NOT NULL);
CREATE TABLE inbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        repo TEXT NOT NULL,
        key TEXT NOT NULL,
        kind TEXT NOT NULL,
        run INTEGER REFERENCES runs,
        item INTEGER,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        after_comment INTEGER,
        skippable INTEGER NOT NULL DEFAULT 0,
        editable TEXT,
        edit TEXT,
        fault TEXT,
        opened_at REAL NOT NULL,
        decision TEXT,
        message TEXT NOT NULL DEFAULT '',
        closed_at REAL
    );
INSERT INTO "inbox" VALUES(1,'acme/app','run-3-1798321045.0266578','question',3,2,'Which colour?','1. Which colour?',100035,0,NULL,NULL,NULL,1.7983210450266578198e+09,NULL,'',NULL);
INSERT INTO "inbox" VALUES(2,'acme/app','gate-47763f18de430032-dd0cc7b25f4b','merge',6,5,'Merge: Change 3','Closes #3

Done.',NULL,0,NULL,NULL,NULL,1.79832104707366204261e+09,NULL,'',NULL);
CREATE TABLE items (
        repo TEXT NOT NULL, number INTEGER NOT NULL, view TEXT NOT NULL, PRIMARY KEY (repo, number)
    );
INSERT INTO "items" VALUES('acme/app',1,'{"repo":"acme/app","number":1,"title":"Do the thing","body":"","author":"maintainer","url":"http://127.0.0.1:39095/acme/app/issues/1","state":"open","labels":[],"is_pull":false,"claim":"issue-1","checks":[],"reviews":[]}');
INSERT INTO "items" VALUES('acme/app',4,'{"repo":"acme/app","number":4,"title":"Change 1","body":"Closes #1\n\nDone.\n\n<!-- chernabog b980ee933c6c27f7 -->","author":"maintainer","url":"http://127.0.0.1:39095/acme/app/pull/4","state":"merged","labels":["auto:ship"],"is_pull":true,"claim":"issue-1","checks":[],"reviews":[{"author":"maintainer","state":"approved","body":"Fine."}]}');
INSERT INTO "items" VALUES('acme/app',2,'{"repo":"acme/app","number":2,"title":"Do the thing","body":"","author":"maintainer","url":"http://127.0.0.1:39095/acme/app/issues/2","state":"open","labels":["auto:needs-clarification"],"is_pull":false,"claim":"issue-2","checks":[],"reviews":[]}');
INSERT INTO "items" VALUES('acme/app',3,'{"repo":"acme/app","number":3,"title":"Do the thing","body":"","author":"maintainer","url":"http://127.0.0.1:39095/acme/app/issues/3","state":"open","labels":[],"is_pull":false,"claim":"issue-3","checks":[],"reviews":[]}');
INSERT INTO "items" VALUES('acme/app',5,'{"repo":"acme/app","number":5,"title":"Change 3","body":"Closes #3\n\nDone.\n\n<!-- chernabog 7f33b233d1c3c716 -->","author":"maintainer","url":"http://127.0.0.1:39095/acme/app/pull/5","state":"open","labels":[],"is_pull":true,"claim":"issue-3","checks":[],"reviews":[{"author":"maintainer","state":"approved","body":"Fine."}]}');
CREATE TABLE memory (
        repo TEXT NOT NULL, item INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (repo, item, name)
    ) WITHOUT ROWID;
INSERT INTO "memory" VALUES('acme/app',1,'ship','');
INSERT INTO "memory" VALUES('acme/app',2,'posted 100035','yes');
INSERT INTO "memory" VALUES('acme/app',2,'ship','');
INSERT INTO "memory" VALUES('acme/app',3,'ship','');
INSERT INTO "memory" VALUES('acme/app',4,'no-ci','f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23');
INSERT INTO "memory" VALUES('acme/app',4,'request','{"id":"85257ede9ac44179","head":"f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23","reviewer":"maintainer"}');
INSERT INTO "memory" VALUES('acme/app',4,'verdict 100024','{"id":100024,"author":"maintainer","at":1798321044.1032507,"by_writer":true,"state":"APPROVED","head":"f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23","body":"Fine."}');
INSERT INTO "memory" VALUES('acme/app',5,'no-ci','a5b535c15011adddcd607fed92507ac530e8b98d');
INSERT INTO "memory" VALUES('acme/app',5,'request','{"id":"8fa5adc3b79b7e7a","head":"a5b535c15011adddcd607fed92507ac530e8b98d","reviewer":"maintainer"}');
INSERT INTO "memory" VALUES('acme/app',5,'verdict 100048','{"id":100048,"author":"maintainer","at":1798321046.7588968,"by_writer":true,"state":"APPROVED","head":"a5b535c15011adddcd607fed92507ac530e8b98d","body":"Fine."}');
CREATE TABLE messages (
        id INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs,
        key TEXT NOT NULL,
        text TEXT NOT NULL,
        heard INTEGER NOT NULL DEFAULT 0,
        UNIQUE (run, key)
    );
CREATE TABLE passes (
        repo TEXT NOT NULL, sha TEXT NOT NULL, command TEXT NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (repo, sha, command)
    ) WITHOUT ROWID;
CREATE TABLE processes (
        pid INTEGER NOT NULL, started REAL NOT NULL, PRIMARY KEY (pid, started)
    ) WITHOUT ROWID;
CREATE TABLE repos (name TEXT PRIMARY KEY, view TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "repos" VALUES('acme/app','{"name":"acme/app","url":"http://127.0.0.1:39095/acme/app","problem":"","queue":[]}');
CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        repo TEXT NOT NULL,
        recipe TEXT NOT NULL,
        key TEXT NOT NULL,
        stamp TEXT NOT NULL,
        attempt INTEGER NOT NULL,
        parent INTEGER REFERENCES runs,
        persona TEXT,
        item INTEGER,
        claim TEXT,
        title TEXT NOT NULL,
        subject TEXT,
        note TEXT NOT NULL,
        by_hand INTEGER NOT NULL,
        checkout TEXT,
        status TEXT NOT NULL,
        step TEXT NOT NULL DEFAULT '',
        detail TEXT NOT NULL DEFAULT '',
        reason TEXT NOT NULL DEFAULT '',
        failed_block TEXT,
        settled INTEGER NOT NULL DEFAULT 0,
        claimed TEXT NOT NULL DEFAULT 'never',
        closing INTEGER NOT NULL DEFAULT 0,
        crashes INTEGER NOT NULL DEFAULT 0,
        agent TEXT,
        cost REAL NOT NULL DEFAULT 0,
        pull INTEGER,
        worktree TEXT,
        base_sha TEXT,
        head_sha TEXT,
        saved_ref TEXT,
        started_at REAL NOT NULL,
        ended_at REAL
    );
INSERT INTO "runs" VALUES(1,'acme/app','implement','issue-1','100016',1,NULL,'maintainer',1,'issue-1','Do the thing','{"number":1,"title":"Do the thing","body":"","author":"maintainer","labels":["auto:ship"],"url":"http://127.0.0.1:39095/acme/app/issues/1","is_open":true,"updated_at":1798321041.0,"closed_at":null,"id":100012,"repo":"acme/app","sub_issue_count":0,"is_pull":false,"has_blockers":false,"comment_count":0,"picked_by":["auto:eligible","auto:ship"],"queued":{"id":100016,"author":"maintainer","at":1798321041.0,"by_writer":true,"kind":"labeled","name":"auto:ship"}}','',0,NULL,'done','request-review','','request-review: asked a reviewing agent',NULL,1,'yes',0,0,'claude',0.0,4,'/home/maintainer/home/repos/acme/app/worktrees/issue-1','8481b4dff4d4bd162ee3864eacdbe9a0a17bc6bc','f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23',NULL,1.79832104185288238528e+09,1.79832104356965827946e+09);
INSERT INTO "runs" VALUES(2,'acme/app','review','pr-4-f9b16ef8b528-maintainer','0 85257ede9ac44179',1,NULL,'maintainer',4,'issue-1','Change 1','{"number":4,"title":"Change 1","body":"Closes #1\n\nDone.\n\n<!-- chernabog b980ee933c6c27f7 -->","author":"maintainer","labels":["auto:ship"],"url":"http://127.0.0.1:39095/acme/app/pull/4","is_open":true,"updated_at":1798321043.0,"closed_at":null,"head":"f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23","branch":"auto/issue-1","base":"main","from_fork":false,"draft":false,"merged":false,"mergeable_state":"clean","requested":[],"merge_commit":null}','',0,NULL,'done','merge','','merge: merged into main',NULL,1,'yes',1,0,'claude',0.0,4,'/home/maintainer/home/repos/acme/app/worktrees/issue-1.read','8481b4dff4d4bd162ee3864eacdbe9a0a17bc6bc','f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23',NULL,1.7983210436772978306e+09,1.79832104419404840466e+09);
INSERT INTO "runs" VALUES(3,'acme/app','implement','issue-2','100030',1,NULL,'maintainer',2,'issue-2','Do the thing','{"number":2,"title":"Do the thing","body":"","author":"maintainer","labels":["auto:eligible"],"url":"http://127.0.0.1:39095/acme/app/issues/2","is_open":true,"updated_at":1798321044.0,"closed_at":null,"id":100013,"repo":"acme/app","sub_issue_count":0,"is_pull":false,"has_blockers":false,"comment_count":0,"picked_by":["auto:eligible","auto:ship"],"queued":{"id":100030,"author":"maintainer","at":1798321044.0,"by_writer":true,"kind":"labeled","name":"auto:eligible"}}','',0,NULL,'needs-human','ask-for-clarification','','Which colour?','*',1,'yes',0,0,'claude',0.0,NULL,'/home/maintainer/home/repos/acme/app/worktrees/issue-2','b2ad6ab11f06b58e4edec0c331951fd22bdb990b',NULL,NULL,1.79832104462745666502e+09,1.7983210450266578198e+09);
INSERT INTO "runs" VALUES(4,'acme/app','implement','issue-3','100042',1,NULL,'maintainer',3,'issue-3','Do the thing','{"number":3,"title":"Do the thing","body":"","author":"maintainer","labels":["auto:eligible"],"url":"http://127.0.0.1:39095/acme/app/issues/3","is_open":true,"updated_at":1798321045.0,"closed_at":null,"id":100014,"repo":"acme/app","sub_issue_count":0,"is_pull":false,"has_blockers":false,"comment_count":0,"picked_by":["auto:eligible","auto:ship"],"queued":{"id":100042,"author":"maintainer","at":1798321045.0,"by_writer":true,"kind":"labeled","name":"auto:eligible"}}','',0,NULL,'done','request-review','','request-review: asked a reviewing agent',NULL,1,'yes',0,0,'claude',0.0,5,'/home/maintainer/home/repos/acme/app/worktrees/issue-3','b2ad6ab11f06b58e4edec0c331951fd22bdb990b','a5b535c15011adddcd607fed92507ac530e8b98d',NULL,1.79832104537516427036e+09,1.79832104614580917355e+09);
INSERT INTO "runs" VALUES(5,'acme/app','review','pr-5-a5b535c15011-maintainer','0 8fa5adc3b79b7e7a',1,NULL,'maintainer',5,'issue-3','Change 3','{"number":5,"title":"Change 3","body":"Closes #3\n\nDone.\n\n<!-- chernabog 7f33b233d1c3c716 -->","author":"maintainer","labels":[],"url":"http://127.0.0.1:39095/acme/app/pull/5","is_open":true,"updated_at":1798321046.0,"closed_at":null,"head":"a5b535c15011adddcd607fed92507ac530e8b98d","branch":"auto/issue-3","base":"main","from_fork":false,"draft":false,"merged":false,"mergeable_state":"clean","requested":[],"merge_commit":null}','',0,NULL,'done','merge','','merge: not merged, as it is for a person to merge',NULL,1,'yes',0,0,'claude',0.0,5,'/home/maintainer/home/repos/acme/app/worktrees/issue-3.read','b2ad6ab11f06b58e4edec0c331951fd22bdb990b','a5b535c15011adddcd607fed92507ac530e8b98d',NULL,1.79832104629746794693e+09,1.79832104679023575778e+09);
INSERT INTO "runs" VALUES(6,'acme/app','land','pr-5-a5b535c15011-merge','0 8fa5adc3b79b7e7a',1,NULL,'maintainer',5,'issue-3','Change 3','{"number":5,"title":"Change 3","body":"Closes #3\n\nDone.\n\n<!-- chernabog 7f33b233d1c3c716 -->","author":"maintainer","labels":[],"url":"http://127.0.0.1:39095/acme/app/pull/5","is_open":true,"updated_at":1798321046.0,"closed_at":null,"head":"a5b535c15011adddcd607fed92507ac530e8b98d","branch":"auto/issue-3","base":"main","from_fork":false,"draft":false,"merged":false,"mergeable_state":"clean","requested":[],"merge_commit":null}','',0,NULL,'queued','wait-for-leave-to-merge','resumes when an engine starts','',NULL,0,'never',0,0,NULL,0.0,5,'/home/maintainer/home/repos/acme/app/worktrees/issue-3',NULL,NULL,NULL,1.79832104696540880203e+09,NULL);
CREATE TABLE schedules (name TEXT PRIMARY KEY, since REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "schedules" VALUES('autopilot cron-1 */15 * * * *',1.79832104170328330996e+09);
CREATE TABLE seats (
        repo TEXT NOT NULL, name TEXT NOT NULL, pid INTEGER NOT NULL, started REAL NOT NULL,
        PRIMARY KEY (repo, name, pid)
    ) WITHOUT ROWID;
CREATE TABLE session_totals (handle TEXT PRIMARY KEY, total REAL NOT NULL) WITHOUT ROWID;
INSERT INTO "session_totals" VALUES('0316567d-f57f-4496-8349-248cf6bc0bd7',0.0);
INSERT INTO "session_totals" VALUES('b28c968d-f59e-417b-89e0-901d71ddbd30',0.0);
INSERT INTO "session_totals" VALUES('b8b59885-8ad0-41fa-b8bf-628de705c6e8',0.0);
INSERT INTO "session_totals" VALUES('e2d423db-937e-439d-96ee-6aee2a977642',0.0);
INSERT INTO "session_totals" VALUES('fcbfb65b-e3d7-4f5d-b717-3231f8586274',0.0);
CREATE TABLE sessions (
        id INTEGER PRIMARY KEY,
        repo TEXT NOT NULL,
        item TEXT NOT NULL,
        role TEXT NOT NULL,
        agent TEXT NOT NULL,
        handle TEXT,
        folder TEXT NOT NULL DEFAULT '',
        read_only INTEGER NOT NULL DEFAULT 0,
        instructions TEXT NOT NULL DEFAULT '',
        opening TEXT NOT NULL DEFAULT '',
        visited INTEGER NOT NULL DEFAULT 0,
        used_at REAL NOT NULL DEFAULT 0,
        UNIQUE (repo, item, role, agent)
    );
INSERT INTO "sessions" VALUES(1,'acme/app','issue-1','author','default:claude','e2d423db-937e-439d-96ee-6aee2a977642','/home/maintainer/home/repos/acme/app/worktrees/issue-1',0,'','',0,1.79832104221269917492e+09);
INSERT INTO "sessions" VALUES(2,'acme/app','issue-1','reviewer/maintainer-4','default:claude','fcbfb65b-e3d7-4f5d-b717-3231f8586274','/home/maintainer/home/repos/acme/app/worktrees/issue-1.read',1,'','',0,1.79832104395057225222e+09);
INSERT INTO "sessions" VALUES(3,'acme/app','issue-2','author','default:claude','b28c968d-f59e-417b-89e0-901d71ddbd30','/home/maintainer/home/repos/acme/app/worktrees/issue-2',0,'','',0,1.79832104487988066673e+09);
INSERT INTO "sessions" VALUES(4,'acme/app','issue-3','author','default:claude','b8b59885-8ad0-41fa-b8bf-628de705c6e8','/home/maintainer/home/repos/acme/app/worktrees/issue-3',0,'','',0,1.79832104569188714034e+09);
INSERT INTO "sessions" VALUES(5,'acme/app','issue-3','reviewer/maintainer-5','default:claude','0316567d-f57f-4496-8349-248cf6bc0bd7','/home/maintainer/home/repos/acme/app/worktrees/issue-3.read',1,'','',0,1.79832104660741496087e+09);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('engine','{"pid":null,"next_ticks":{},"quotas":{"maintainer":{"remaining":4873,"limit":5000,"resets_at":1798324641.0}},"agents":{"default":{"used":null,"resets_at":null,"resting":""}},"api_pause":"","api_paused_until":null,"daily_budget":50.0,"problem":""}');
INSERT INTO "settings" VALUES('home','7b3ad0741e25557b');
INSERT INTO "settings" VALUES('trusted acme/app','7299b6f246516e67bbbba7d3c63beea433d85237');
CREATE TABLE spend (run INTEGER NOT NULL REFERENCES runs, at REAL NOT NULL, cost REAL NOT NULL);
INSERT INTO "spend" VALUES(1,1.79832104320323181152e+09,0.0);
INSERT INTO "spend" VALUES(2,1.7983210440608406067e+09,0.0);
INSERT INTO "spend" VALUES(3,1.79832104498267769817e+09,0.0);
INSERT INTO "spend" VALUES(4,1.7983210458231232166e+09,0.0);
INSERT INTO "spend" VALUES(5,1.79832104671975255005e+09,0.0);
CREATE TABLE steps (
        id INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs,
        name TEXT NOT NULL,
        kind TEXT NOT NULL,
        block TEXT NOT NULL,
        nested INTEGER NOT NULL,
        nonce TEXT NOT NULL,
        state TEXT NOT NULL,
        result TEXT,
        summary TEXT NOT NULL DEFAULT '',
        output TEXT NOT NULL DEFAULT '',
        started_at REAL NOT NULL,
        ended_at REAL,
        UNIQUE (run, name)
    );
INSERT INTO "steps" VALUES(1,1,'claim','plain','claim',0,'113e9b4f4e7e938a','done','null','','',1.79832104187163138394e+09,1.79832104206657457344e+09);
INSERT INTO "steps" VALUES(2,1,'claim/admit','plain','claim',1,'eb96c642802b08bf','done','null','','',1.79832104197027254103e+09,1.79832104204980540275e+09);
INSERT INTO "steps" VALUES(3,1,'claim/dequeue','plain','claim',1,'39f88a64d63cff72','done','null','','',1798321042.05095,1.79832104205794835087e+09);
INSERT INTO "steps" VALUES(4,1,'prepare-worktree','plain','prepare-worktree',0,'947edc68ef8bffaf','done','null','auto/issue-1','',1.79832104207066059112e+09,1.79832104217937469481e+09);
INSERT INTO "steps" VALUES(5,1,'implement','agent','implement',0,'3cc105233a5fb214','done','{"status":"done","summary":"Done.","title":"Change 1","body":"","questions":[]}','Done.','',1.79832104218071317678e+09,1.79832104323808479313e+09);
INSERT INTO "steps" VALUES(6,1,'local-gate-1','command','local-gate',0,'553415ba1bd711cb','done','null','no command applies','',1.79832104323946237564e+09,1.79832104325594282143e+09);
INSERT INTO "steps" VALUES(7,1,'push','plain','push',0,'53dd40b2cda8cdad','done','null','f9b16ef8b528 to auto/issue-1','',1.79832104325720667841e+09,1.7983210433525354862e+09);
INSERT INTO "steps" VALUES(8,1,'open-pull-request','plain','open-pull-request',0,'c955edcd81fc45d6','done','{"number":4,"title":"Change 1","body":"Closes #1\n\nDone.\n\n<!-- chernabog b980ee933c6c27f7 -->","author":"maintainer","labels":[],"url":"http://127.0.0.1:39095/acme/app/pull/4","is_open":true,"updated_at":1798321043.0,"closed_at":null,"head":"f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23","branch":"auto/issue-1","base":"main","from_fork":false,"draft":false,"merged":false,"mergeable_state":"unknown","requested":[],"merge_commit":null}','#4 Change 1','',1.79832104335339355467e+09,1.79832104346189641948e+09);
INSERT INTO "steps" VALUES(9,1,'open-pull-request/create','write','open-pull-request',1,'b980ee933c6c27f7','done','{"number":4,"title":"Change 1","body":"Closes #1\n\nDone.\n\n<!-- chernabog b980ee933c6c27f7 -->","author":"maintainer","labels":[],"url":"http://127.0.0.1:39095/acme/app/pull/4","is_open":true,"updated_at":1798321043.0,"closed_at":null,"head":"f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23","branch":"auto/issue-1","base":"main","from_fork":false,"draft":false,"merged":false,"mergeable_state":"unknown","requested":[],"merge_commit":null}','','',1.79832104335507774349e+09,1.79832104338163208958e+09);
INSERT INTO "steps" VALUES(10,1,'ci-1','wait','ci',0,'9da252b816943eb8','done','{"head":"f9b16ef8b528eb2d0bda81fb0257b5944e6aaf23","summary":"no CI","failed":[],"log":"","red_on_base":false,"overtaken":""}','no CI','',1.79832104347136068336e+09,1.7983210435267722606e+09);
INSERT INTO "steps" VALUES(11,1,'request-review','plain','request-review',0,'85257ede9ac44179','done','null','asked a reviewing agent','',1.79832104353815531733e+09,1.79832104356891131404e+09);
INSERT INTO "steps" VALUES(12,1,'request-review/pick','plain','request-review',1,'f0fb5b94076ec456','done','"maintainer"','','',1.7983210435405678749e+09,1.79832104356712484355e+09);
INSERT INTO "steps" VALUES(13,1,'engine/relabel','plain','engine',1,'115af38e95b7d560','done','null','','',1.79832104357281875612e+09,1.79832104358297371858e+09);
INSERT INTO "steps" VALUES(14,2,'claim','plain','claim',0,'1b63c0e5d1902736','done','null','','',1.7983210436846795082e+09,1.79832104378452229502e+09);
INSERT INTO "steps" VALUES(15,2,'claim/admit','plain','claim',1,'ccdf9b6ba397e727','done','null','','',1.7983210437607393265e+09,1.79832104377155470851e+09);
INSERT INTO "steps" VALUES(16,2,'prepare-worktree','plain','prepare-worktree',0,'c23ee78f5026131f','done','null','at f9b16ef8b528','',1.79832104378624248498e+09,1.79832104392368483545e+09);
INSERT INTO "steps" VALUES(17,2,'review-1','agent','review-1',0,'c168f89f2823ffaf','done','{"verdict":"approve","summary":"Fine.","comments":[]}','Fine.','',1.79832104392461848262e+09,1.79832104409265041353e+09);
INSERT INTO "steps" VALUES(18,2,'post-review','write','post-review',0,'8ccfc6cf8cd98c07','done','100024','approve','',1.79832104409369158744e+09,1.79832104410459399229e+09);
INSERT INTO "steps" VALUES(19,2,'merge','plain','merge',0,'38ed9a9bd2130d65','done','true','merged into main','',1.79832104410535526277e+09,1.79832104419075703618e+09);
INSERT INTO "steps" VALUES(20,2,'merge/call-38ed9a9bd2130d65','write','merge',1,'bf99d289c2e813f5','done','""','','',1.79832104410659909246e+09,1.79832104415848970414e+09);
INSERT INTO "steps" VALUES(21,3,'claim','plain','claim',0,'12f85de2c3032b44','done','null','','',1.79832104463836550713e+09,1.79832104472152662279e+09);
INSERT INTO "steps" VALUES(22,3,'claim/admit','plain','claim',1,'6ef0e4bb89feeb3c','done','null','','',1.7983210446978032589e+09,1.79832104470620012283e+09);
INSERT INTO "steps" VALUES(23,3,'claim/dequeue','plain','claim',1,'9e34e1e6da31ad07','done','null','','',1798321044.70686,1.79832104471455073353e+09);
INSERT INTO "steps" VALUES(24,3,'prepare-worktree','plain','prepare-worktree',0,'67224d6425a1b0e8','done','null','auto/issue-2','',1.79832104472590422633e+09,1.79832104484588766097e+09);
INSERT INTO "steps" VALUES(25,3,'implement','agent','implement',0,'d0d5fbb85f2a814c','done','{"status":"needs-clarification","summary":"Unclear.","title":"","body":"","questions":["Which colour?"]}','Unclear.','',1.7983210448471302986e+09,1.79832104501328873631e+09);
INSERT INTO "steps" VALUES(26,3,'ask-for-clarification','plain','ask-for-clarification',0,'ee47acb5aa68a79c','done','100035','','',1.79832104501411128047e+09,1.79832104502567911149e+09);
INSERT INTO "steps" VALUES(27,3,'ask-for-clarification/comment','write','ask-for-clarification',1,'429de21586dddfdf','done','100035','','',1.79832104501549029347e+09,1.798321045019891262e+09);
INSERT INTO "steps" VALUES(28,3,'engine/relabel','plain','engine',1,'6715de87827ffd32','done','null','','',1.79832104503163743014e+09,1.79832104503751444811e+09);
INSERT INTO "steps" VALUES(29,4,'claim','plain','claim',0,'0d8cf2953b639539','done','null','','',1.79832104538549280171e+09,1.79832104550093436244e+09);
INSERT INTO "steps" VALUES(30,4,'claim/admit','plain','claim',1,'d5621f6923efc328','done','null','','',1.7983210454654867649e+09,1.79832104547972512244e+09);
INSERT INTO "steps" VALUES(31,4,'claim/dequeue','plain','claim',1,'9f87b727d05daf84','done','null','','',1.79832104548319172856e+09,1.79832104549389481542e+09);
INSERT INTO "steps" VALUES(32,4,'prepare-worktree','plain','prepare-worktree',0,'a410f477218bf7b5','done','null','auto/issue-3','',1.79832104550544190409e+09,1.79832104564164710043e+09);
INSERT INTO "steps" VALUES(33,4,'implement','agent','implement',0,'afa44abbe6534bf3','done','{"status":"done","summary":"Done.","title":"Change 3","body":"","questions":[]}','Done.','',1.79832104564593338964e+09,1.79832104588022089006e+09);
INSERT INTO "steps" VALUES(34,4,'local-gate-1','command','local-gate',0,'8556ca84c242075b','done','null','no command applies','',1.79832104588186669344e+09,1.7983210459010140896e+09);
INSERT INTO "steps" VALUES(35,4,'push','plain','push',0,'0fd064da7dc8f63e','done','null','a5b535c15011 to auto/issue-3','',1.79832104590283560754e+09,1.79832104602259063722e+09);
INSERT INTO "steps" VALUES(36,4,'open-pull-request','plain','open-pull-request',0,'90d3edadc36a02c5','done','{"number":5,"title":"Change 3","body":"Closes #3\n\nDone.\n\n<!-- chernabog 7f33b233d1c3c716 -->","author":"maintainer","labels":[],"url":"http://127.0.0.1:39095/acme/app/pull/5","is_open":true,"updated_at":1798321046.0,"closed_at":null,"head":"a5b535c15011adddcd607fed92507ac530e8b98d","branch":"auto/issue-3","base":"main","from_fork":false,"draft":false,"merged":false,"mergeable_state":"unknown","requested":[],"merge_commit":null}','#5 Change 3','',1.79832104602337479589e+09,1.79832104605748724929e+09);
INSERT INTO "steps" VALUES(37,4,'open-pull-request/create','write','open-pull-request',1,'7f33b233d1c3c716','done','{"number":5,"title":"Change 3","body":"Closes #3\n\nDone.\n\n<!-- chernabog 7f33b233d1c3c716 -->","author":"maintainer","labels":[],"url":"http://127.0.0.1:39095/acme/app/pull/5","is_open":true,"updated_at":1798321046.0,"closed_at":null,"head":"a5b535c15011adddcd607fed92507ac530e8b98d","branch":"auto/issue-3","base":"main","from_fork":false,"draft":false,"merged":false,"mergeable_state":"unknown","requested":[],"merge_commit":null}','','',1.79832104602483797074e+09,1.79832104605475759503e+09);
INSERT INTO "steps" VALUES(38,4,'ci-1','wait','ci',0,'388d1301244d8779','done','{"head":"a5b535c15011adddcd607fed92507ac530e8b98d","summary":"no CI","failed":[],"log":"","red_on_base":false,"overtaken":""}','no CI','',1.79832104605817723278e+09,1.79832104608005189892e+09);
INSERT INTO "steps" VALUES(39,4,'request-review','plain','request-review',0,'8fa5adc3b79b7e7a','done','null','asked a reviewing agent','',1.79832104608121442794e+09,1.79832104614469289781e+09);
INSERT INTO "steps" VALUES(40,4,'request-review/pick','plain','request-review',1,'b0866f817341d692','done','"maintainer"','','',1.79832104608275508876e+09,1.79832104612942433354e+09);
INSERT INTO "steps" VALUES(41,4,'engine/relabel','plain','engine',1,'0211c2a26f5ea0cc','done','null','','',1.79832104617117691041e+09,1.79832104618861269955e+09);
INSERT INTO "steps" VALUES(42,5,'claim','plain','claim',0,'32e4089d322e66be','done','null','','',1798321046.3049,1.79832104641794753071e+09);
INSERT INTO "steps" VALUES(43,5,'claim/admit','plain','claim',1,'530ce27ae9d9987e','done','null','','',1.79832104638653039936e+09,1.79832104641236066814e+09);
INSERT INTO "steps" VALUES(44,5,'prepare-worktree','plain','prepare-worktree',0,'99b37d32462e2539','done','null','at a5b535c15011','',1.79832104642402100568e+09,1.79832104657581591609e+09);
INSERT INTO "steps" VALUES(45,5,'review-1','agent','review-1',0,'3f36c4aabf8f5e9a','done','{"verdict":"approve","summary":"Fine.","comments":[]}','Fine.','',1.79832104657707595829e+09,1.79832104674887132645e+09);
INSERT INTO "steps" VALUES(46,5,'post-review','write','post-review',0,'1aad707a1d8ae7a4','done','100048','approve','',1.79832104674958825115e+09,1.79832104676006984712e+09);
INSERT INTO "steps" VALUES(47,5,'merge','plain','merge',0,'302b149e35f7c8ba','done','false','not merged, as it is for a person to merge','',1.7983210467611773014e+09,1.79832104678926968572e+09);
INSERT INTO "steps" VALUES(48,5,'merge/call-302b149e35f7c8ba','write','merge',1,'1088a90a529c3c44','done','"is for a person to merge"','','',1.79832104676254439347e+09,1.79832104678799796102e+09);
INSERT INTO "steps" VALUES(49,6,'next-move','plain','next-move',0,'163b528ccdd7c243','done','"merge"','merge','',1.79832104697164201737e+09,1.79832104701216435437e+09);
INSERT INTO "steps" VALUES(50,6,'leave-to-merge/given','plain','leave-to-merge/given',1,'397480848d241e5d','done','false','','',1.79832104701659107204e+09,1.79832104705489349361e+09);
INSERT INTO "steps" VALUES(51,6,'wait-for-leave-to-merge','gate','wait-for-leave-to-merge',0,'47763f18de430032','started',NULL,'','',1798321047.07181,NULL);
CREATE TABLE tokens (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        agent TEXT NOT NULL,
        at REAL NOT NULL,
        count INTEGER NOT NULL
    );
CREATE INDEX runs_by_key ON runs (repo, key, recipe);
CREATE INDEX runs_by_claim ON runs (repo, claim);
CREATE INDEX runs_unsettled ON runs (id) WHERE NOT settled;
CREATE INDEX inbox_by_key ON inbox (repo, key);
CREATE INDEX inbox_by_run ON inbox (run);
CREATE INDEX inbox_open ON inbox (id) WHERE decision IS NULL;
CREATE INDEX commands_pending ON commands (id) WHERE reply IS NULL;
CREATE INDEX spend_by_time ON spend (at);
CREATE INDEX tokens_by_agent ON tokens (agent, at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('commands',12);
INSERT INTO "sqlite_sequence" VALUES('runs',6);
INSERT INTO "sqlite_sequence" VALUES('inbox',2);
COMMIT;
