// Reading a model's config, and what follows from it before the model is loaded.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_CONFIG_H_
#define SLUICE_GRAPH_ENGINE_SERVING_CONFIG_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model_options.h"
#include "graph_engine/serving/model_config.pb.h"

namespace sluice::serving {

absl::StatusOr<wire::Config> ParseConfigText(std::string_view text);
absl::StatusOr<wire::Config> ParseConfigJson(std::string_view json);

// Fails, naming the field, for what would change results and is not supported.
absl::Status CheckSupported(const wire::Config& config);

// Of those that there are, in ascending order.
absl::StatusOr<std::vector<int64_t>> ChooseVersions(const wire::VersionPolicy& policy,
                                                    std::span<const int64_t> versions);

// `options` are the server's.
absl::StatusOr<ModelOptions> OptionsFor(const wire::Config& config, ModelOptions options);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_CONFIG_H_
