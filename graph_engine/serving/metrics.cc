#include "graph_engine/serving/metrics.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"

namespace sluice::serving {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

struct Families {
  void Add(MetricType type, const std::string& name, const char* help, double value,
           Labels labels = {}) {
    auto family = std::ranges::find(all, name, &prometheus::MetricFamily::name);
    if (family == all.end()) family = all.insert(family, {name, help, type});
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = value;
  }

  std::vector<prometheus::MetricFamily> all;
};

void AddModel(const ServedModel& model, Families& families) {
  const Counts counts = model.statistics().Read();
  const Labels labels = {{"model", model.name()}, {"version", absl::StrCat(model.version())}};
  const auto count = [&](std::string_view name, const char* help, double value) {
    families.Add(MetricType::Counter, absl::StrCat("nv_inference_", name), help, value, labels);
  };
  const auto time = [&](std::string_view name, const char* help, const Counts::Sum& sum) {
    count(absl::StrCat(name, "_duration_us"), help, sum.time / std::chrono::microseconds(1));
  };
  count("request_success", "Requests that were answered", counts.success.count);
  constexpr const char* kReasons[Counts::kFailures] = {"REJECTED", "CANCELED", "BACKEND", "OTHER"};
  for (int i = 0; i < Counts::kFailures; ++i) {
    families.Add(MetricType::Counter, "nv_inference_request_failure", "Requests that failed",
                 counts.failures[i], {labels[0], {"reason", kReasons[i]}, labels[1]});
  }
  count("count", "Rows that were answered", counts.rows);
  count("exec_count", "Batches that ran", counts.runs);
  time("request", "Time from decoding to answering", counts.success);
  time("queue", "Time spent waiting for an engine", counts.queue);
  time("compute_input", "Time spent merging inputs", counts.requests.merging);
  time("compute_infer", "Time spent running the model", counts.requests.predicting);
  time("compute_output", "Time spent splitting outputs", counts.requests.splitting);
  families.Add(MetricType::Gauge, "nv_inference_pending_request_count", "Requests that are waiting",
               model.queue_size(), labels);
}

std::map<std::string, double> ReadMemory() {
  std::map<std::string, double> bytes;
  std::ifstream file("/proc/meminfo");
  std::string key, rest;
  for (double kibibytes = 0; file >> key >> kibibytes && std::getline(file, rest);) {
    bytes[key] = kibibytes * 1024;
  }
  return bytes;
}

}  // namespace

double Metrics::CpuUtilization() {
  constexpr int kIdle = 3, kWaiting = 4, kColumns = 8;
  std::ifstream file("/proc/stat");
  std::string name;
  file >> name;
  double busy = 0, all = 0, ticks = 0;
  for (int column = 0; column < kColumns && file >> ticks; ++column) {
    all += ticks;
    if (column != kIdle && column != kWaiting) busy += ticks;
  }
  if (all > all_ticks_) {
    utilization_ =
        (busy - std::exchange(busy_ticks_, busy)) / (all - std::exchange(all_ticks_, all));
  }
  return utilization_;
}

std::string Metrics::Text() {
  Families families;
  for (const ModelHandle& model : repository_.Loaded()) AddModel(*model, families);
  std::map<std::string, double> memory = ReadMemory();
  families.Add(MetricType::Gauge, "nv_cpu_utilization", "The machine's busy share, from 0 to 1",
               CpuUtilization());
  families.Add(MetricType::Gauge, "nv_cpu_memory_total_bytes", "The machine's memory",
               memory["MemTotal:"]);
  families.Add(MetricType::Gauge, "nv_cpu_memory_used_bytes", "The machine's memory in use",
               memory["MemTotal:"] - memory["MemAvailable:"]);
  if (capture_) {
    families.Add(MetricType::Counter, "sluice_capture_written", "Requests in the capture's files",
                 capture_->written());
    families.Add(MetricType::Counter, "sluice_capture_dropped",
                 "Sampled requests that were not written", capture_->dropped());
  }
  return prometheus::TextSerializer().Serialize(families.all);
}

}  // namespace sluice::serving
