#include "sdk/temperature/names.h"

#include <algorithm>
#include <array>

#include "sdk/table/cells/cursor.h"
#include "sdk/temperature/cells.h"

namespace mr::internal {
namespace {

// A known name is a word for temperature, with up to two qualifiers before or after it.
Naming NamingOfJoined(std::string_view name, int qualifiers_left = 2) {
  if (IsAnyWord(name, {"temperature", "temperatures", "temp", "t", "tobs", "atmp", "drybulb",
                       "temperatur", "temperatura", "température", "temperatuur", "температура",
                       "温度", "溫度", "气温", "氣溫", "気温", "기온", "온도"})) {
    return Naming::kPlain;
  }
  Naming best = Naming::kUnknown;
  const auto qualify = [&](Naming naming, std::initializer_list<std::string_view> qualifiers) {
    for (const std::string_view word : qualifiers) {
      if (!name.starts_with(word) && !name.ends_with(word)) continue;
      const size_t from = name.starts_with(word) ? word.size() : 0;
      const Naming rest =
          NamingOfJoined(name.substr(from, name.size() - word.size()), qualifiers_left - 1);
      best = std::max(best, std::min(naming, rest));
    }
  };
  if (qualifiers_left == 0) return best;
  // The units are here for names such as tempf, in which nothing sets them apart.
  qualify(Naming::kPlain, {"air", "luft", "drybulb", "2m", "daily", "hourly", "reading", "value",
                           "воздуха", "摄氏度"});
  if (name.starts_with("temp")) qualify(Naming::kPlain, {"c", "f"});
  qualify(Naming::kVariant, {"max", "maximum", "máxima", "maxima", "maximale", "high", "highest",
                             "hi", "最高", "최고"});
  qualify(Naming::kLesser,
          {"min",     "minimum", "mínima",  "minima", "minimale", "low", "lowest",  "lo",
           "mean",    "avg",     "average", "media",  "moyenne",  "out", "outside", "outdoor",
           "ambient", "sensor",  "最低",    "平均",   "최저",     "평균"});
  return best;
}

}  // namespace

bool IsWordOfTemperatureUnit(std::string_view word) {
  return UnitOf(word) != 0 || IsDegreeWord(word) || IsAnyWord(word, {"tenths", "of", "grad"});
}

Naming NamingOfTemperature(const Heading& heading) {
  if (heading.Joined() == "degt") return Naming::kOther;  // Degrees from true north.
  const auto is_in_brackets = [&](std::string_view word) {
    if (word.starts_with('1')) word.remove_prefix(1);
    return word.empty() || word == "0" || IsWordOfTemperatureUnit(word);  // As in (0.1 °C).
  };
  const auto bracketed = std::span(heading.words).subspan(heading.unbracketed_words);
  const bool has_unit_in_brackets = std::ranges::all_of(bracketed, is_in_brackets);
  Heading name = heading;
  if (has_unit_in_brackets) name.words.resize(heading.unbracketed_words);
  const Naming naming = NamingOfJoined(name.Without(IsWordOfTemperatureUnit));
  if (naming != Naming::kUnknown) return naming;
  if (IsAnyWord(heading.Joined(), {"celsius", "fahrenheit"})) return Naming::kPlain;

  const bool is_other =
      (!has_unit_in_brackets && !heading.Mentions({"temp"}) &&
       std::ranges::none_of(bracketed, IsWordOfTemperatureUnit)) ||
      IsAnyWord(heading.Joined(), {"year", "month", "hour"}) ||
      heading.Mentions({"id",     "index",    "station",  "day",          "hours",     "date",
                        "time",   "lat",      "latitude", "lon",          "longitude", "elev",
                        "precip", "prcp",     "rain",     "snow",         "wind",      "gust",
                        "vane",   "wdir",     "wspd",     "niederschlag", "direction", "speed",
                        "dew",    "dewp",     "hum",      "humid",        "rh",        "press",
                        "sun",    "sunshine", "solar",    "cloud",        "visib",     "uv",
                        "feels",  "quality",  "flag",     "count",        "mm",        "hpa",
                        "降水",   "湿度",     "风",       "气压",         "露点"});
  return is_other ? Naming::kOther : Naming::kUnknown;
}

bool IsLabelOfAnotherQuantity(std::string_view cell) {
  return IsAnyWord(Heading(cell).Unbracketed(),
                   {"prcp", "snwd", "awnd", "wesd", "evap", "precip", "precipitation", "rainfall",
                    "snowfall", "snowdepth", "humidity", "relativehumidity", "pressure",
                    "windspeed", "dewpoint", "降水量", "湿度", "风速", "气压"});
}

bool SaysTenths(std::string_view text) {
  const std::vector<std::string> words = Heading(text).words;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with("tenth")) return true;
    if (i > 0 && words[i - 1] == "0" && IsAnyWord(words[i], {"1c", "1f"})) return true;
    if (i + 2 < words.size() && words[i] == "0" && words[i + 1] == "1" &&
        IsWordOfTemperatureUnit(words[i + 2])) {
      return true;
    }
  }
  return false;
}

char UnitInHeading(std::string_view heading) {
  char unit = 0;
  const std::vector<std::string> words = Heading(heading).words;
  for (std::string_view word : words) {
    if (word == "tempc" || word == "tempf") word.remove_prefix(4);
    if (UnitOf(word) != 0) unit = UnitOf(word);
  }
  return unit;
}

char UnitInTitle(std::string_view title) {
  const std::string text = Fold(title);
  const auto has = [&](const std::string& part) {
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
      if (!IsLetter(text[at + part.size()])) return true;
    }
    return false;
  };
  const auto has_letter = [&](const std::string& letter) {
    return has("(" + letter + ")") || has("[" + letter + "]") ||
           std::ranges::any_of(std::array{"°", "° ", "º", "deg", "deg ", "degrees ", " in "},
                               [&](const char* before) { return has(before + letter); });
  };
  const bool celsius =
      has_letter("c") || has("celsius") || has("centigrade") || has("℃") || has("摄氏");
  const bool fahrenheit = has_letter("f") || has("fahrenheit") || has("℉") || has("华氏");
  const bool kelvin = has("in kelvin") || has("(k)");
  if (celsius + fahrenheit + kelvin != 1) return 0;
  return celsius ? 'C' : fahrenheit ? 'F' : 'K';
}

}  // namespace mr::internal
