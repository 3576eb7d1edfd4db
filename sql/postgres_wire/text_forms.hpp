#pragma once
// How PostgreSQL spells values. Each `append_` adds one to `out`.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aques::sql::pg {

/// The time zone in which a client sees instants.
class Zone {
 public:
  /// UTC.
  Zone() = default;
  /// By its IANA name in any case, or by its offset: `+2` is east, and `UTC+2` west, as in PostgreSQL. Else nothing.
  static std::optional<Zone> named(const std::string& name);
  /// The name of the zone in which this process computes.
  static std::string local_name();

  const std::string& name() const { return name_; }
  /// What a query's `time_zone` calls it.
  const std::string& engine_name() const { return engine_name_; }
  int32_t offset_seconds(int64_t microseconds) const;

 private:
  struct Rules;
  std::string name_ = "UTC";
  std::string engine_name_ = "UTC";
  std::shared_ptr<const Rules> rules_;
};

void append_integer(std::string& out, int64_t value);
/// `unscaled` over ten to the power of `scale`.
void append_decimal(std::string& out, int64_t unscaled, unsigned scale);
void append_real(std::string& out, float value);
void append_real(std::string& out, double value);
void append_bytes(std::string& out, std::string_view bytes);

// Days and microseconds count from 1970, and the largest of either sign are the infinities.
void append_date(std::string& out, int32_t days);
void append_time(std::string& out, int64_t microseconds);
void append_offset(std::string& out, int32_t seconds_east);
/// With an offset only if there is a `zone`.
void append_timestamp(std::string& out, int64_t microseconds, const Zone* zone);
void append_interval(std::string& out, int32_t months, int32_t days, int64_t microseconds);

/// An array's element, in quotes where it needs them.
void append_element(std::string& out, std::string_view text);
/// The elements of `{a,"b c",NULL}`. Nothing unless `text` is an array of one dimension.
std::optional<std::vector<std::optional<std::string>>> parse_array(std::string_view text);

}  // namespace aques::sql::pg
