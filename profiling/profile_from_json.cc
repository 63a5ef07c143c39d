#include <algorithm>
#include <functional>
#include <type_traits>

#include "nlohmann/json.hpp"
#include "profiling/analysis.h"
#include "profiling/profile_json.h"
#include "runtime/base/json.h"
#include "runtime/base/status.h"

namespace sluice::profiling {
namespace {

using Json = nlohmann::json;

// A place in the document. Reading the wrong thing gives an empty value, and sets `status`.
class Place {
 public:
  Place(const Json* json, std::string path, absl::Status& status)
      : json_(json), path_(std::move(path)), status_(status) {}

  Place operator[](std::string_view key) const {
    const bool found = Expect(json_ && json_->is_object(), "an object") && json_->contains(key);
    return {found ? &json_->at(key) : nullptr, absl::StrCat(path_, path_.empty() ? "" : ".", key),
            status_};
  }

  bool is_null() const { return json_ && json_->is_null(); }

  std::string Text() const {
    return Expect(json_ && json_->is_string(), "text") ? json_->get<std::string>() : "";
  }

  // The limit leaves room to add up any number of them.
  double Number(double most = 1e18) const {
    const double number = json_ && json_->is_number() ? json_->get<double>() : -1;
    return Expect(number >= 0 && number <= most, absl::StrCat("a number from 0 to ", most)) ? number
                                                                                            : 0;
  }
  int64_t Whole() const { return static_cast<int64_t>(Number()); }
  int Small() const { return static_cast<int>(Number(100'000)); }
  double Ns() const { return Number(1e12) * 1e6; }

  template <typename Read>
  auto List(Read read) const {
    std::vector<std::invoke_result_t<Read, const Place&>> items;
    if (!Expect(json_ && json_->is_array(), "an array")) return items;
    for (size_t i = 0; i < json_->size() && status_.ok(); ++i) {
      items.push_back(
          std::invoke(read, Place(&(*json_)[i], absl::StrCat(path_, "[", i, "]"), status_)));
    }
    return items;
  }

  bool Expect(bool holds, std::string_view expected) const {
    if (!holds && status_.ok()) {
      const std::string found = !json_                   ? "nothing"
                                : json_->is_structured() ? absl::StrCat("an ", json_->type_name())
                                                         : json_->dump(-1, ' ', true).substr(0, 60);
      status_ = InvalidArgument(path_, ": expected ", expected, ", found ", found);
    }
    return holds;
  }

 private:
  const Json* json_;
  std::string path_;
  absl::Status& status_;
};

NamedTensor ReadTensor(const Place& tensor) {
  return {tensor["name"].Text(), tensor["type"].Text(), tensor["bytes"].Whole()};
}

template <typename T>
T ReadTimed(const Place& item) {
  return {item["name"].Text(), item["time_ms"].Ns()};
}

Arithmetic ReadArithmetic(const Place& place) {
  const auto* name = std::ranges::find(kArithmeticNames, place.Text());
  const bool known =
      place.Expect(name != std::end(kArithmeticNames), "float32, float64, int8 or int16");
  return static_cast<Arithmetic>(known ? name - kArithmeticNames : 0);
}

StepProfile ReadStep(const Place& step) {
  return {.name = step["name"].Text(),
          .op = step["operator"].Text(),
          .origins = step["origins"].List(&Place::Text),
          .kernel = step["kernel"].Text(),
          .inputs = step["inputs"].List(&Place::Text),
          .outputs = step["outputs"].List(&Place::Text),
          .depth = step["depth"].Small(),
          .calls = step["calls"].Number(),
          .ns = step["time_ms"].Ns(),
          .operations = step["operations"].Whole(),
          .arithmetic = ReadArithmetic(step["arithmetic"]),
          .bytes = step["bytes"].Whole(),
          .weight_bytes = step["weight_bytes"].Whole(),
          .busy_threads = step["busy_threads"].Number()};
}

Machine ReadMachine(const Place& place) {
  constexpr size_t kMaxLevels = 8;
  Machine machine = {place["cpu"].Text(), place["instruction_set"].Text()};
  for (size_t i = 0; i < machine.gflops.size(); ++i) {
    machine.gflops[i] = place["gflops"][kArithmeticNames[i]].Number();
  }
  machine.levels = place["levels"].List([](const Place& level) -> MemoryLevel {
    return {level["name"].Text(), level["bytes"].Whole(), level["gbps"].Number()};
  });
  place["levels"].Expect(machine.levels.size() <= kMaxLevels, "at most 8 levels");
  return machine;
}

Profile ReadProfile(const Place& root) {
  Profile profile = {.model = root["model"].Text(),
                     .inputs = root["inputs"].List(ReadTensor),
                     .threads = root["threads"].Small(),
                     .runs = root["runs"].Whole(),
                     .latency_ns = root["latency_ms"].Ns(),
                     .unrecorded_latency_ns = root["unrecorded_latency_ms"].Ns(),
                     .dropped_events = root["dropped_events"].Whole(),
                     .steps = root["steps"].List(ReadStep),
                     .overheads = root["overheads"].List(ReadTimed<Overhead>),
                     .loading = root["loading"].List(ReadTimed<Stage>)};
  if (!root["machine"].is_null()) profile.machine = ReadMachine(root["machine"]);
  if (const Place memory = root["peak_memory"]; !memory.is_null()) {
    profile.memory = {memory["step"].Text(), memory["bytes"].Whole(),
                      memory["weight_bytes"].Whole(), memory["tensors"].List(ReadTensor)};
  }
  return profile;
}

}  // namespace

absl::StatusOr<Profile> ProfileFromJson(std::string_view text) {
  SLUICE_ASSIGN_OR_RETURN(const Json json, ParseUserJson(text));
  if (!json.contains("format") || json["format"] != kProfileFormat) {
    return InvalidArgument("expected what \"sluice profile MODEL --json\" prints, found ",
                           json.is_array() ? "an array, such as a trace" : "other JSON");
  }
  absl::Status status;
  const Place root(&json, "", status);
  if (const int64_t version = root["version"].Whole(); status.ok() && version != kProfileVersion) {
    return Unimplemented("expected a profile of version ", kProfileVersion, ", found version ",
                         version, version > kProfileVersion ? ", from a newer Sluice" : "");
  }
  Profile profile = ReadProfile(root);
  SLUICE_RETURN_IF_ERROR(status);
  return profile;
}

}  // namespace sluice::profiling
