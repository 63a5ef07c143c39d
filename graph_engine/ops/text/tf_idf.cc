// Counting the n-grams of each row of tokens.
#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/ops/ml/key_index.h"
#include "graph_engine/ops/ml/lazy.h"
#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"

namespace sluice::text {
namespace {

using ml::KeyIndex;

class TfIdfVectorizer : public Operator {
 public:
  explicit TfIdfVectorizer(AttributeReader& attributes)
      : mode_(attributes.Choice<Mode>("mode", {"TF", "IDF", "TFIDF"})),
        min_length_(attributes.Require<int64_t>("min_gram_length")),
        max_length_(attributes.Require<int64_t>("max_gram_length")),
        max_skip_(attributes.Require<int64_t>("max_skip_count")),
        pool_(ml::ReadIntsOrStrings(attributes, "pool_int64s", "pool_strings"),
              KeyIndex::Repeats::kFirst),
        starts_(ml::ReadInts(attributes, "ngram_counts")),
        columns_(ml::ReadInts(attributes, "ngram_indexes")),
        weights_(ml::ReadFloats(attributes, "weights")) {
    for (const int64_t column : columns_.values<int64_t>()) {
      attributes.Fail(ml::CheckIndex("ngram_indexes", column, kMaxWidth));
      width_ = std::max(width_, std::min(column, kMaxWidth) + 1);
    }
    attributes.Fail(CheckAttributes());
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 1, 2));
    out[0].dims = in[0].dims;
    out[0].dims->back() = width_;
    return pool_.CheckComparable(in[0].dtype);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    SLUICE_RETURN_IF_ERROR(trie().status());
    return ByteSize(DType::kInt64, {{threads, in[0].dim(-1)}});
  }

  absl::Status Run(const RunContext& c) const override {
    constexpr int64_t kTokenCost = 128;
    const int64_t length = c.in[0].dim(-1);
    const int64_t cost = width_ + length * kTokenCost;
    c.pool.ForRanges(c.out[0].size() / width_, cost, [&](Range rows, int thread) {
      const std::span tokens(reinterpret_cast<int64_t*>(c.scratch) + thread * length, length);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        for (int64_t i = 0; i < length; ++i) tokens[i] = pool_.Find(c.in[0], row * length + i);
        Count(tokens, std::span(c.out[0].data<float>() + row * width_, width_));
      }
    });
    return absl::OkStatus();
  }

 private:
  enum class Mode : uint8_t { kTf, kIdf, kTfIdf };

  static constexpr int64_t kMaxWidth = int64_t{1} << 32;
  static constexpr int64_t kNoGram = -1;

  // A token is its first place in the pool. Node 0 is the root.
  struct Trie {
    absl::flat_hash_map<std::pair<int64_t, int64_t>, int64_t> children;  // By node and token.
    std::vector<int64_t> grams = {kNoGram};  // By node: the number of the n-gram that ends there.
  };

  // The part of the pool that holds the n-grams of this length.
  Range Section(int64_t length) const {
    const int64_t* starts = starts_.data<int64_t>();
    return {starts[length - 1], length < starts_.size() ? starts[length] : pool_.keys().size()};
  }

  absl::Status CheckAttributes() const {
    if (min_length_ < 1 || max_length_ < min_length_ || max_skip_ < 0) {
      return InvalidArgument(
          "expected 1 <= min_gram_length <= max_gram_length and 0 <= max_skip_count, found ",
          min_length_, ", ", max_length_, " and ", max_skip_);
    }
    int64_t count = 0;
    for (int64_t length = 1; length <= starts_.size(); ++length) {
      const Range part = Section(length);
      if (part.begin < 0 || part.end < part.begin || part.end > pool_.keys().size() ||
          part.size() % length != 0) {
        return InvalidArgument("ngram_counts: expected whole ", length, "-grams in a pool of ",
                               pool_.keys().size(), ", found [", part.begin, ", ", part.end, ")");
      }
      count += part.size() / length;
    }
    SLUICE_RETURN_IF_ERROR(ml::CheckLength("ngram_indexes", columns_, count));
    return ml::CheckLengthIfGiven("weights", weights_, count);
  }

  const absl::StatusOr<Trie>& trie() const {
    return trie_.Get([&] { return BuildTrie(); });
  }

  absl::StatusOr<Trie> BuildTrie() const {
    Trie trie;
    int64_t gram = 0;
    for (int64_t length = 1; length <= std::min(max_length_, starts_.size()); ++length) {
      const Range part = Section(length);
      for (int64_t first = part.begin; first < part.end; first += length, ++gram) {
        if (length < min_length_) continue;
        int64_t node = 0;
        for (int64_t i = first; i < first + length; ++i) {
          const auto [child, added] =
              trie.children.try_emplace({node, pool_.Find(pool_.keys(), i)}, trie.grams.size());
          if (added) trie.grams.push_back(kNoGram);
          node = child->second;
        }
        if (std::exchange(trie.grams[node], gram) != kNoGram) {
          return InvalidArgument("the pool repeats the ", length, "-gram at ", first);
        }
      }
    }
    return trie;
  }

  void Count(std::span<const int64_t> tokens, std::span<float> out) const {
    const Trie& known = *trie();
    const int64_t size = std::ssize(tokens);
    std::ranges::fill(out, 0);
    // Counts the n-gram that it reaches, if any. Gives 0 if there is no such child.
    const auto child = [&](int64_t node, int64_t token) -> int64_t {
      if (token == KeyIndex::kAbsent) return 0;
      const auto found = known.children.find({node, token});
      if (found == known.children.end()) return 0;
      if (const int64_t gram = known.grams[found->second]; gram != kNoGram) Add(gram, out);
      return found->second;
    };
    for (int64_t first = 0; first < size; ++first) {
      const int64_t start = child(0, tokens[first]);
      if (start == 0 || max_length_ == 1) continue;
      for (int64_t step = 1; step - 1 <= max_skip_ && first + step < size; ++step) {
        int64_t node = start;
        for (int64_t i = first + step; node != 0 && i < size; i += step) {
          node = child(node, tokens[i]);
        }
      }
    }
  }

  void Add(int64_t gram, std::span<float> out) const {
    const float weight =
        mode_ == Mode::kTf || weights_.size() == 0 ? 1 : weights_.data<float>()[gram];
    float& total = out[columns_.data<int64_t>()[gram]];
    total = mode_ == Mode::kIdf ? weight : total + weight;
  }

  Mode mode_;
  int64_t min_length_;
  int64_t max_length_;
  int64_t max_skip_;
  KeyIndex pool_;
  Tensor starts_;
  Tensor columns_;  // By n-gram.
  Tensor weights_;  // Likewise.
  int64_t width_ = 0;
  ml::Lazy<absl::StatusOr<Trie>> trie_;
};

const Registration kOperators[] = {
    Register<TfIdfVectorizer>("TfIdfVectorizer", "string|index -> float32"),
};

}  // namespace
}  // namespace sluice::text
