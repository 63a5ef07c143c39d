#include "graph_engine/session/option_levels.h"

#include <string>

#include "runtime/base/status.h"

namespace sluice {

absl::StatusOr<OptionLevel> OptionLevel::Override(const Options& options) const {
  OptionLevel level;
  for (const auto& [key, value] : options) {
    const std::string main_key(ModelOptions::MainKey(key));
    if (!level.settings.emplace(main_key, value).second) {
      return InvalidArgument(key, " and ", main_key, " are one option; expected one of them");
    }
  }
  level.settings.insert(settings.begin(), settings.end());
  for (const auto& [key, value] : level.settings) {
    SLUICE_RETURN_IF_ERROR(level.parsed.Set(key, value));
  }
  SLUICE_RETURN_IF_ERROR(level.parsed.Check());
  return level;
}

absl::Status OptionLevel::CheckUnchanged(const Options& options, std::string_view reason) const {
  for (const auto& [key, value] : options) {
    const auto found = settings.find(std::string(ModelOptions::MainKey(key)));
    const std::string current = found == settings.end() ? "" : found->second;
    if (value != current) {
      return absl::FailedPreconditionError(
          absl::StrCat(key, " cannot change from '", current, "' to '", value, "': ", reason));
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice
