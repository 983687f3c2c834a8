#include "master/store/schema.h"

#include <array>

namespace millrace {
namespace {

// Entry N takes version N to N + 1. A new database goes through them all, so it cannot differ from
// a migrated one. Never change an entry that has been released: add another.
//
// Large values that never change are apart from small ones that do, since SQLite rewrites a row
// whole. Messages are in Protobuf's wire form, and times in microseconds since 1970.
constexpr std::array kMigrations = {
    R"(
  CREATE TABLE master (incarnation INTEGER, log_bytes INTEGER);
  INSERT INTO master VALUES (0, 0);
  CREATE TABLE workers (id BLOB PRIMARY KEY, hello BLOB);
  CREATE TABLE intents (job BLOB PRIMARY KEY, output BLOB);
  CREATE TABLE jobs (position INTEGER PRIMARY KEY, id BLOB UNIQUE, request BLOB UNIQUE,
                     phase INTEGER, verdict BLOB);
  CREATE TABLE specs (job BLOB PRIMARY KEY, submitted INTEGER, output BLOB, attempts_dir BLOB,
                      submission BLOB, input BLOB);
  CREATE TABLE attempts (position INTEGER PRIMARY KEY, job BLOB, id BLOB, step INTEGER,
                         task INTEGER, number INTEGER, worker BLOB, address BLOB, lane INTEGER,
                         backup INTEGER, started INTEGER, ended INTEGER, outcome INTEGER, why BLOB,
                         UNIQUE (job, id));
  CREATE INDEX attempts_in_order ON attempts (job, position);
  CREATE TABLE journal (position INTEGER PRIMARY KEY, job BLOB, attempt BLOB, result BLOB,
                        UNIQUE (job, attempt));
  CREATE TABLE partitions (job BLOB PRIMARY KEY, bytes BLOB);
  CREATE TABLE logs (position INTEGER PRIMARY KEY, job BLOB, attempt BLOB, text BLOB,
                     UNIQUE (job, attempt));
  CREATE TRIGGER log_added AFTER INSERT ON logs
    BEGIN UPDATE master SET log_bytes = log_bytes + length(NEW.text); END;
  CREATE TRIGGER log_removed AFTER DELETE ON logs
    BEGIN UPDATE master SET log_bytes = log_bytes - length(OLD.text); END;
  CREATE TABLE history (position INTEGER PRIMARY KEY, job BLOB UNIQUE, attempts INTEGER);
)",
    R"(
  ALTER TABLE attempts ADD blames_worker INTEGER DEFAULT 0;
  ALTER TABLE attempts ADD printed_bytes INTEGER DEFAULT 0;
  ALTER TABLE attempts ADD cpu_micros INTEGER DEFAULT 0;
  ALTER TABLE attempts ADD peak_bytes INTEGER DEFAULT 0;
  ALTER TABLE attempts ADD spilled_bytes INTEGER DEFAULT 0;
  ALTER TABLE attempts ADD shuffled_bytes INTEGER DEFAULT 0;
  ALTER TABLE jobs ADD cpu_micros INTEGER DEFAULT 0;
  ALTER TABLE jobs ADD peak_bytes INTEGER DEFAULT 0;
  ALTER TABLE jobs ADD spilled_bytes INTEGER DEFAULT 0;
  ALTER TABLE jobs ADD shuffled_bytes INTEGER DEFAULT 0;
  CREATE TRIGGER usage_added AFTER UPDATE OF cpu_micros ON attempts
    BEGIN UPDATE jobs SET cpu_micros = cpu_micros + NEW.cpu_micros - OLD.cpu_micros,
                          peak_bytes = max(peak_bytes, NEW.peak_bytes),
                          spilled_bytes = spilled_bytes + NEW.spilled_bytes - OLD.spilled_bytes,
                          shuffled_bytes = shuffled_bytes + NEW.shuffled_bytes - OLD.shuffled_bytes
          WHERE id = NEW.job; END;
  CREATE TABLE lost_workers (position INTEGER PRIMARY KEY, hello BLOB, time INTEGER, why BLOB);
)",
    R"(
  ALTER TABLE attempts ADD round INTEGER DEFAULT 0;
  UPDATE attempts SET round = 1 WHERE step = 4;
)",
    R"(
  CREATE TABLE uploads (position INTEGER PRIMARY KEY AUTOINCREMENT, job BLOB, url BLOB, id BLOB);
  CREATE INDEX uploads_by_job ON uploads (job);
)"};

}  // namespace

absl::Status Migrate(Database& database) {
  ASSIGN_OR_RETURN(int64_t version, database.Number("PRAGMA user_version"));
  if (version < 0 || version > std::ssize(kMigrations)) {
    return absl::FailedPreconditionError(fmt::format(
        "{} has schema version {}, and this mr-master knows up to {}; run the release that wrote "
        "it, or give another --state-dir",
        database.path(), version, kMigrations.size()));
  }
  for (; version < std::ssize(kMigrations); ++version) {
    RETURN_IF_ERROR(database.RunScript(
        fmt::format("{} PRAGMA user_version = {};", kMigrations.at(version), version + 1)));
  }
  return absl::OkStatus();
}

}  // namespace millrace
