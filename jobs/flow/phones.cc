#include "jobs/flow/phones.h"

#include <algorithm>
#include <array>

namespace millrace {
namespace {

constexpr std::string_view kDigits = "0123456789";

int64_t CountDigits(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
}

// Whether it has a word that spreadsheets put beside a sum or an average.
bool NamesSummary(std::string_view phone) {
  if (std::ranges::all_of(phone, [](unsigned char c) { return c < 'A'; })) return false;
  std::string words = " ";
  for (const char c : phone) {
    const auto lower = static_cast<char>(c | 0x20);
    words += lower >= 'a' && lower <= 'z' ? lower : ' ';
  }
  words += ' ';
  constexpr std::array kWords = {
      " total ",         " totals ",     " subtotal ", " subtotals ", " grandtotal ", " totale ",
      " sum ",           " average ",    " avg ",      " mean ",      " median ",     " count ",
      " minimum ",       " maximum ",    " overall ",  " all ",       " summe ",      " gesamt",
      " zwischensumme ", " mittelwert ", " moyenne ",  " promedio ",  " ergebnis "};
  constexpr std::array kOtherScripts = {"总计", "總計", "合计", "合計", "小计", "小計",  "汇总",
                                        "平均", "합계", "Итог", "итог", "ИТОГ", "Всего", "всего"};
  const auto is_in = [](std::string_view text) {
    return [text](const char* part) { return text.find(part) != std::string_view::npos; };
  };
  return std::ranges::any_of(kWords, is_in(words)) ||
         std::ranges::any_of(kOtherScripts, is_in(phone));
}

// True of 13800000001.0, 13,800,000,001 and 1.38E+10, which a spreadsheet makes of a phone, but not
// of a phone such as 555.0100.
bool IsSavedAsNumber(std::string_view phone) {
  const size_t mark = phone.find_first_not_of(kDigits);
  if (mark == 0 || mark == std::string_view::npos) return false;
  const std::string_view rest = phone.substr(mark + 1);
  if (mark <= 3 && std::ranges::count(phone, ',') >= 2 && rest.size() % 4 == 3) return true;
  if (phone[mark] != '.' && phone[mark] != ',')
    return (phone[mark] | 0x20) == 'e' && rest.starts_with('+');
  if (rest.find_first_not_of('0') == std::string_view::npos) return mark >= 7 || rest.size() < 3;
  return rest.find_first_not_of("0123456789Ee+") == std::string_view::npos &&
         rest.find_first_of("Ee") != std::string_view::npos;
}

// True of "#138" and "# 138", but not of "#31#138", in which the prefix hides a caller's number.
bool SeemsCommentedOut(std::string_view phone) {
  return phone.starts_with("# ") ||
         (phone.starts_with('#') &&
          phone.find_first_not_of("+0123456789", 1) == std::string_view::npos);
}

}  // namespace

// A shorter number is as likely to be a date or a count of bytes.
bool ResemblesPhone(std::string_view cell) {
  const int64_t digits = CountDigits(cell);
  return digits >= (cell.starts_with('+') ? 8 : 10) && digits <= 15 &&
         cell.find_first_not_of("0123456789+-() *") == std::string_view::npos;
}

const char* FaultOfPhone(std::string_view phone, std::string_view line, bool may_be_words) {
  if (phone.find('\t') != std::string_view::npos) return "want a phone with no tab in it";
  if (NamesSummary(phone)) return "want a phone, not a row of totals or averages: remove it";
  if (SeemsCommentedOut(phone) && line.find('"') == std::string_view::npos) {
    return "this may be a row or a comment: remove it, or put its phone in quotes";
  }
  if (may_be_words) return nullptr;
  if (phone == "0") {
    return "want a phone: remove the row if it only numbers the columns, as pandas does, or give "
           "-D phones=any to read 0 as a phone";
  }
  if (IsSavedAsNumber(phone)) {
    return "a program has saved this phone as a number, and may have rounded it: save its column "
           "as text, or give -D phones=any to keep it as it is";
  }
  // Such as "25 lines".
  const bool has_words = std::ranges::any_of(phone, [](unsigned char c) { return c >= 'A'; });
  const int64_t digits = CountDigits(phone);
  if (digits == 0 || (digits < 7 && has_words &&
                      (phone.find(' ') != std::string_view::npos || phone[0] == '#' ||
                       static_cast<unsigned char>(phone.back()) >= 0x80))) {
    return "want a phone: remove the row if it sums up others, or give -D phones=any to read any "
           "text as a phone";
  }
  return nullptr;
}

bool HasSummaryCell(std::string_view line) {
  constexpr std::string_view kEdges = "\t,;|\"";
  for (const std::string_view mark : {"otal", "OTAL", "计"}) {
    for (size_t at = line.find(mark); at != line.npos; at = line.find(mark, at + 1)) {
      const size_t start = line.find_last_of(kEdges, at) + 1;
      std::string cell;
      at = std::min(line.find_first_of(kEdges, at), line.size());
      for (const char c : line.substr(start, at - start)) {
        if (c != ' ' && c != '-') cell += c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
      }
      constexpr std::array kLabels = {"total", "subtotal", "grandtotal", "合计", "小计", "总计"};
      if (std::ranges::count(kLabels, cell) != 0) return true;
    }
  }
  return false;
}

std::string_view WrittenPhone(std::string_view phone, std::string& spare) {
  if (!SeemsCommentedOut(phone) && phone[0] != '"' && !phone.starts_with("=\"")) return phone;
  spare = '"';
  for (const char c : phone) spare.append(c == '"' ? 2 : 1, c);
  return spare += '"';
}

}  // namespace millrace
