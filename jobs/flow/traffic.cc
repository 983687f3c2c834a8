#include "jobs/flow/traffic.h"

#include <vector>

namespace millrace {
namespace {

using Names = std::vector<std::string>;

// Each name, and each with a word such as "flow" before or after it.
Names WithNouns(const Names& names) {
  Names all = names;
  for (const std::string& name : names) {
    for (const std::string noun : {"flow", "traffic", "data", "volume", "total", "size", "payload",
                                   "трафик", "流量", "总流量"}) {
      all.insert(all.end(), {name + noun, noun + name});
    }
  }
  return all;
}

Names PhoneNames() {
  Names all = {"msisdn",   "number",   "телефон",       "номер",     "номер телефона",
               "手机",     "手机号",   "手机号码",      "手機",      "手機號碼",
               "电话",     "电话号码", "電話",          "電話番号",  "号码",
               "전화",     "전화번호", "telefonnummer", "rufnummer", "mobile phone",
               "cellphone"};
  for (const std::string name : {"phone", "tel", "telephone", "téléphone", "telefon", "teléfono",
                                 "telefone", "telefono", "mobile"}) {
    for (const char* suffix : {"", "number", "no", "num", "nr"}) all.push_back(name + suffix);
  }
  return all;
}

Names UpNames() {
  Names all =
      WithNouns({"up",        "upload", "uploaded", "uploads",  "upstream", "uplink",  "tx",
                 "ul",        "sent",   "outgoing", "outbound", "gesendet", "montant", "subida",
                 "исходящий", "上行",   "上传",     "上傳",     "上り",     "送信"});
  all.insert(all.end(), {"bytes out", "out bytes"});
  return all;
}

Names DownNames() {
  Names all = WithNouns(
      {"down",   "download", "downloaded", "downloads", "downstream", "downlink",  "rx",
       "dl",     "received", "recv",       "incoming",  "inbound",    "empfangen", "descendant",
       "bajada", "входящий", "下行",       "下载",      "下載",       "下り",      "受信"});
  all.insert(all.end(), {"bytes in", "in bytes"});
  return all;
}

Names TotalNames() {
  return WithNouns({"total", "sum", "summe", "gesamt", "всего", "итого", "总", "总计", "總計",
                    "合计", "合計", "总和", "합계"});
}

}  // namespace

TrafficTable::TrafficTable(mr::JobSettings& job)
    : table_(job, {"phone", PhoneNames(), ResemblesPhone},
             {.name = "up", .synonyms = UpNames(), .counts_bytes = true},
             {.name = "down", .synonyms = DownNames(), .counts_bytes = true},
             {.name = "total", .synonyms = TotalNames(), .counts_bytes = true}),
      totals_(job),
      heeds_labels_(
          job.Param("row-labels", true, "Whether to refuse rows that a cell labels as a total")) {
  const std::string phones =
      job.Param("phones", "numbers", "numbers, or any to read names and other text as phones");
  phones_may_be_words_ = phones == "any";
  if (!phones_may_be_words_ && phones != "numbers") job.RefuseParam("phones", "numbers or any");
}

TrafficTable::StatedTotals::StatedTotals(mr::JobSettings& job)
    : wrong_(job.AddCounter("wrong_totals")),
      mostly_right_(job.AddCheck("totals", mr::CheckRule::kMostInEachFile)) {}

void TrafficTable::StatedTotals::NoteWrong(std::string_view line, const mr::Task& task) {
  wrong_.Add();
  mostly_right_.Fail([line] {
    return std::string("most stated totals are not up + down, as in \"")
        .append(line.substr(0, 160))
        .append(
            "\", so the columns may be in another order: say which they are with -D phone=COLUMN "
            "-D up=COLUMN -D down=COLUMN, and the totals are left unread");
  });
  if (std::exchange(has_warned_, true)) return;
  task.Warn("recomputed stated totals that are not up + down, and counted them as wrong_totals");
}

}  // namespace millrace
