// What a sequence length costs the first time that it is seen: `new_length MODEL`, for a model
// whose inputs are all int64[batch,length].
//
// Each length is run once as a new one, and then again; the ratio of the two times is the cost of
// binding, and of any growth of the arena. Lengths come in a shuffled order, to several Runners.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "absl/strings/str_format.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"

namespace sluice {
namespace {

// Narrow bands get more Runners, so that each median is of as many runs.
constexpr size_t kSamplesPerBand = 512;
constexpr Range kBands[] = {{1, 9}, {9, 17}, {17, 33}, {33, 65}, {65, 129}, {129, 257}};

absl::StatusOr<double> Seconds(Runner& runner, std::span<const Tensor> inputs) {
  const Stopwatch watch;
  SLUICE_RETURN_IF_ERROR(runner.Run(inputs).status());
  return watch.seconds();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

absl::Status Measure(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(path));
  const auto tokens = [&](int64_t length) {
    return std::vector(model.inputs().size(),
                       Tensor::From({1, length}, std::vector<int64_t>(length, 1)));
  };
  std::mt19937 random(1);
  std::cout << "| Tokens | Seen before, ms | Extra when new |\n|---|--:|--:|\n";
  for (const Range band : kBands) {
    std::vector<int64_t> lengths(band.size());
    std::iota(lengths.begin(), lengths.end(), band.begin);
    std::vector<double> times, ratios;
    while (times.size() < kSamplesPerBand) {
      Runner runner(model, ThreadPool::Serial());
      std::ranges::shuffle(lengths, random);
      for (int64_t length : lengths) {
        SLUICE_ASSIGN_OR_RETURN(const double first, Seconds(runner, tokens(length)));
        SLUICE_ASSIGN_OR_RETURN(times.emplace_back(), Seconds(runner, tokens(length)));
        ratios.push_back(first / times.back());
      }
    }
    std::cout << absl::StrFormat("| %d to %d | %.2f | %.1f%% |\n", band.begin, band.end - 1,
                                 1000 * Median(times), 100 * (Median(ratios) - 1));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? sluice::Measure(argv[1]) : sluice::InvalidArgument("usage: new_length MODEL");
  if (!status.ok()) std::cerr << "new_length: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
