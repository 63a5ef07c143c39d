// Up to three sluice.Conv, each on the result of the one before. The inputs are X, the residual of
// the last, and then the weights and the bias of each. The attributes of link 1 begin with "1_".
#include "runtime/kernels/conv_chain.h"

#include <string>
#include <vector>

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/nn/filters.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

constexpr size_t kResidual = 1;
size_t WeightsOf(size_t link) { return 2 + 2 * link; }
size_t BiasOf(size_t link) { return 3 + 2 * link; }

Attributes AttributesOf(AttributeReader& all, int64_t link) {
  Attributes own;
  const auto copy = [&]<typename T>(const T& /*type*/, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (const auto found = all.Find<T>(absl::StrCat(link, "_", name))) own[name] = *found;
    }
  };
  copy(Shape(), {"pads", "strides", "dilations", "kernel_shape"});
  copy(std::string(), {"auto_pad", "activation"});
  copy(float{}, {"alpha", "beta"});
  copy(int64_t{}, {"group", "ceil_mode"});
  return own;
}

class ConvChain : public Operator {
 public:
  explicit ConvChain(AttributeReader& attributes) {
    const auto length = attributes.Require<int64_t>("length");
    for (int64_t i = 0; i < std::min<int64_t>(length, kernels::kMaxChainLength); ++i) {
      const Attributes own = AttributesOf(attributes, i);
      AttributeReader reader(own);
      links_.push_back({Window(reader), Filters(reader), ReadFusedActivation(reader)});
      attributes.Fail(reader.Finish());
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    for (size_t i = 0; i < links_.size(); ++i) {
      const TensorType& w = in[WeightsOf(i)];
      SLUICE_ASSIGN_OR_RETURN(out[0].dims, links_[i].filters.ConvolvedDims(
                                               out[0], w, links_[i].window, Layout::kChannelsLast));
      if (in.has(BiasOf(i))) SLUICE_RETURN_IF_ERROR(CheckDims("B", in[BiasOf(i)], {w.dim(0)}));
    }
    return in.has(kResidual) ? CheckDims("residual", in[kResidual], *out[0].dims)
                             : absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input < WeightsOf(0) || input % 2 == 1) return Tensor();
    const Tensor& w = in[input].value;
    return kernels::Convolution(w.shape(), links_[input / 2 - 1].filters.groups())
        .Pack(w.data<float>());
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return kernels::ChainScratchBytes(Place(in), threads);
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    Work work = {"conv_chain"};
    for (size_t i = 0; const kernels::ChainLink& link : Place(in)) {
      const Tensor& w = in[WeightsOf(i++)];
      work.operations += Computing(work.kernel, DType::kFloat32,
                                   {2, w.dim(0), w.dim(1), link.convolution.Products(link.window)})
                             .operations;
    }
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    Chain chain = Place(c.in);
    for (size_t i = 0; i < chain.size(); ++i) {
      chain[i].packed = c.Packed(WeightsOf(i));
      if (!chain[i].packed) return Internal("the weights are not constant");
      chain[i].epilogue = {c.OptionalFloats(BiasOf(i)), nullptr, links_[i].activation};
    }
    chain.back().epilogue.residual = c.OptionalFloats(kResidual);
    kernels::RunChain(chain, c.in[0].data<float>(), c.out[0].data<float>(),
                      reinterpret_cast<float*>(c.scratch), c.pool);
    return absl::OkStatus();
  }

 private:
  using Chain = absl::InlinedVector<kernels::ChainLink, kernels::kMaxChainLength>;

  struct Link {
    Window window;
    Filters filters;
    kernels::Activation activation;
  };

  Chain Place(Tensors in) const {
    Chain chain;
    Tensor x(DType::kFloat32, in[0].shape(), nullptr);
    for (size_t i = 0; i < links_.size(); ++i) {
      const Tensor& w = in[WeightsOf(i)];
      const kernels::ImageWindow window = links_[i].window.PlaceChannelsLast(x, FilterTaps(w));
      chain.push_back({{w.shape(), links_[i].filters.groups()}, window});
      x = Tensor(x.dtype(), {window.batch, window.y.output, window.x.output, w.dim(0)}, nullptr);
    }
    return chain;
  }

  std::vector<Link> links_;
};

const Registration kOperators[] = {
    Register<ConvChain>("sluice.ConvChain",
                        "float32, float32?, float32?, float32?, float32?, float32?, float32?, "
                        "float32? -> float32"),
};

}  // namespace
}  // namespace sluice
