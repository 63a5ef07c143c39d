#include "runtime/batching/stages.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/spans/span.h"
#include "runtime/tensor/convert.h"

namespace sluice::batching {
namespace {

absl::Status Call(const SessionDesc::Process& process, const SessionDesc& desc, Sample& sample) {
  try {
    return process ? process(sample, desc.model->signature()) : absl::OkStatus();
  } catch (const std::exception& error) {
    return Internal("it threw: ", error.what());
  } catch (...) {
    return Internal("it threw");
  }
}

}  // namespace

absl::Status Preprocess(const SessionDesc& desc, std::span<const Carry> carries, Sample& sample) {
  SLUICE_SPAN("serving", "preprocess");
  SLUICE_RETURN_IF_ERROR(Annotate(Call(desc.preprocess, desc, sample), "preprocess"));
  const std::vector<TensorSpec>& specs = desc.model->signature().inputs;
  if (sample.tensors.size() + carries.size() != specs.size()) {
    return InvalidArgument("expected ", specs.size() - carries.size(), " inputs, found ",
                           sample.tensors.size());
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    if (std::ranges::count(carries, i, &Carry::input) > 0) {
      sample.tensors.emplace(sample.tensors.begin() + i);
      continue;
    }
    Tensor& tensor = sample.tensors[i];
    if (!tensor.has_data()) continue;  // The executor says so.
    SLUICE_ASSIGN_OR_RETURN(tensor, Reorder(tensor, desc.host_input_order, desc.model_order));
    if (IsFloat(specs[i].dtype)) {
      SLUICE_ASSIGN_OR_RETURN(
          tensor, Annotate(ConvertTensor(tensor, specs[i].dtype), "input '", specs[i].name, "'"));
    }
  }
  return absl::OkStatus();
}

absl::Status Postprocess(const SessionDesc& desc, std::span<const Carry> carries, Sample& sample) {
  SLUICE_SPAN("serving", "postprocess");
  const std::vector<Tensor> outputs = std::exchange(sample.tensors, {});
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (std::ranges::count(carries, i, &Carry::output) > 0) continue;
    SLUICE_ASSIGN_OR_RETURN(Tensor tensor,
                            Reorder(outputs[i], desc.model_order, desc.host_output_order));
    if (desc.host_output_type && IsFloat(tensor.dtype())) {
      SLUICE_ASSIGN_OR_RETURN(tensor, ConvertTensor(tensor, *desc.host_output_type));
    }
    sample.tensors.push_back(std::move(tensor));
  }
  return Annotate(Call(desc.postprocess, desc, sample), "postprocess");
}

}  // namespace sluice::batching
