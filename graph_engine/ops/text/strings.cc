// Operators that take strings one at a time.
#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/text/pattern.h"
#include "graph_engine/ops/text/unicode.h"
#include "runtime/base/fork_delay.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice::text {
namespace {

class StringConcat : public Operator {
 public:
  explicit StringConcat(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, BroadcastDims(*in[0].dims, *in[1].dims));
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Shape& shape = c.out[0].shape();
    const kernels::LoopNest<2> nest(shape,
                                    {kernels::BroadcastStrides(c.in[0].shape(), shape.size()),
                                     kernels::BroadcastStrides(c.in[1].shape(), shape.size())});
    for (int64_t i = 0; std::string_view& out : c.out[0].values<std::string_view>()) {
      const auto [left, right] = nest.Locate(i++);
      out = c.store.Keep(absl::StrCat(c.in[0].data<std::string_view>()[left],
                                      c.in[1].data<std::string_view>()[right]));
    }
    return absl::OkStatus();
  }
};

class RegexFullMatch : public Operator {
 public:
  explicit RegexFullMatch(AttributeReader& attributes)
      : pattern_(
            CompilePattern(attributes, "pattern", attributes.Require<std::string>("pattern"))) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    std::ranges::transform(c.in[0].values<std::string_view>(), c.out[0].data<bool>(),
                           [&](std::string_view text) {
                             const ForkDelay delay;
                             return RE2::FullMatch(text, *pattern_);
                           });
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<RE2> pattern_;
};

// Drops the stop words from a list, and changes the case of the rest.
class StringNormalizer : public Operator {
 public:
  explicit StringNormalizer(AttributeReader& attributes)
      : action_(attributes.Choice<Action>("case_change_action", {"NONE", "LOWER", "UPPER"})),
        alphabet_(AlphabetOf(attributes.String("locale", ""))),
        is_case_sensitive_(attributes.Flag("is_case_sensitive")) {
    const Tensor words = ml::ReadStrings(attributes, "stopwords");
    for (int64_t i = 0; const std::string_view word : words.values<std::string_view>()) {
      attributes.Fail(Annotate(CheckUtf8(word, i++), "stopwords"));
      stop_words_.insert(Comparable(word));
    }
  }

  bool sizes_own_outputs() const override { return !stop_words_.empty(); }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 1, 2));
    if (in[0].rank() == 2) SLUICE_RETURN_IF_ERROR(CheckDims("X", in[0], {1, in[0].dim(1)}));
    out[0].dims = in[0].dims;
    if (sizes_own_outputs()) out[0].dims->back() = Dim::Unknown();
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Case wanted = action_ == Action::kLower ? Case::kLower : Case::kUpper;
    std::vector<std::string_view> kept;
    for (int64_t i = 0; const std::string_view text : c.in[0].values<std::string_view>()) {
      SLUICE_RETURN_IF_ERROR(CheckUtf8(text, i++));
      if (!stop_words_.empty() && stop_words_.contains(Comparable(text))) continue;
      kept.push_back(action_ == Action::kNone ? text
                                              : c.store.Keep(ToCase(wanted, alphabet_, text)));
    }
    if (sizes_own_outputs()) {
      if (kept.empty()) kept.emplace_back();
      Shape shape = c.in[0].shape();
      shape.back() = std::ssize(kept);
      SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, shape));
    }
    std::ranges::copy(kept, c.out[0].data<std::string_view>());
    return absl::OkStatus();
  }

 private:
  enum class Action : uint8_t { kNone, kLower, kUpper };

  std::string Comparable(std::string_view word) const {
    return is_case_sensitive_ ? std::string(word) : ToCase(Case::kLower, alphabet_, word);
  }

  Action action_;
  Alphabet alphabet_;
  bool is_case_sensitive_;
  absl::flat_hash_set<std::string> stop_words_;
};

const Registration kOperators[] = {
    Register<RegexFullMatch>("RegexFullMatch", "string -> bool"),
    Register<StringConcat>("StringConcat", "string, string -> string"),
    Register<StringNormalizer>("StringNormalizer", "string -> string"),
};

}  // namespace
}  // namespace sluice::text
