-- Version 1 of the store.

-- A guided session, or one vowel heard in unattended mode.
CREATE TABLE IF NOT EXISTS results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the running number, never used twice
    started_by TEXT NOT NULL,              -- command, button or unattended
    state TEXT NOT NULL,                   -- open, done or interrupted
    subject TEXT,
    age_years REAL,
    sex TEXT,
    notes TEXT,
    recorded_at REAL NOT NULL,             -- Unix time; to be trusted only if clock_set
    clock_set INTEGER NOT NULL,
    boot_id TEXT NOT NULL,
    monotonic_s REAL NOT NULL,
    verdict TEXT,
    probability REAL,
    reason TEXT,
    vowels INTEGER NOT NULL DEFAULT 0,     -- the takes that the verdict rests on
    spread REAL,                           -- their highest probability less their lowest
    room_dbfs REAL,
    azimuth_deg REAL,
    board TEXT NOT NULL,
    voxpost_version TEXT NOT NULL,
    models TEXT NOT NULL,                  -- JSON: the id of each model
    thresholds TEXT,                       -- JSON: the voice model's [typical, refer]
    calibration TEXT NOT NULL,             -- JSON
    screening TEXT                         -- JSON: the measures, without those by band
);
CREATE INDEX IF NOT EXISTS results_by_subject ON results (subject, recorded_at);
CREATE INDEX IF NOT EXISTS results_by_time ON results (recorded_at);

-- One attempt at a task.
CREATE TABLE IF NOT EXISTS takes (
    result_id INTEGER NOT NULL REFERENCES results (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,               -- from 1 in each result
    discarded INTEGER NOT NULL DEFAULT 0,
    recorded_at REAL NOT NULL,
    verdict TEXT NOT NULL,
    probability REAL,
    azimuth_deg REAL,
    opening INTEGER NOT NULL,              -- changes whenever the channels may have slipped
    audio TEXT,                            -- a file in vowels/, if vowels are kept
    screening TEXT NOT NULL,               -- JSON: the screening event and its task, a vowel if absent
    PRIMARY KEY (result_id, number)
);
