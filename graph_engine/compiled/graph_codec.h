// Tensors, types, attributes and graphs as bytes. Only the build that wrote them reads them, so
// their layout may change freely.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_GRAPH_CODEC_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_GRAPH_CODEC_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/compiled/encoding.h"
#include "graph_engine/ir/graph.h"
#include "runtime/base/mapped_file.h"

namespace sluice::compiled {

class GraphEncoder : public Encoder {
 public:
  void Write(const Tensor& tensor);
  void Write(const TensorType& type);
  void Write(const Attributes& attributes);
  void Write(const ModelMetadata& metadata);
  void Write(const Graph& graph);

  // The elements of the tensors are not among bytes(), which has only their offsets in these pieces
  // laid end to end. They point into the tensors, and any memory that those share appears once.
  const std::vector<std::string_view>& data() const { return data_; }

 private:
  void Write(const std::optional<Dims>& dims);
  int64_t Place(std::string_view elements);

  std::vector<std::string_view> data_;
  int64_t data_size_ = 0;
  absl::flat_hash_map<std::pair<const void*, size_t>, int64_t> offsets_;
};

// The tensors that it returns point into `description` and `data`, and keep them alive.
class GraphDecoder : public Decoder {
 public:
  GraphDecoder(SharedBytes description, SharedBytes data)
      : Decoder(description.view), description_(std::move(description)), data_(std::move(data)) {}

  // Held by each function that may call itself. Too many at once are an error.
  class Level {
   public:
    explicit Level(GraphDecoder& in);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --in_.depth_; }

   private:
    GraphDecoder& in_;
  };

  Tensor ReadTensor();
  TensorType ReadType();
  Attributes ReadAttributes();
  ModelMetadata ReadMetadata();
  Graph ReadGraph();

 private:
  DType ReadDType();
  std::optional<Dims> ReadDims();
  Attribute ReadAttribute();
  absl::StatusOr<Tensor> ReadElements(DType dtype, Shape shape);

  SharedBytes description_;
  SharedBytes data_;
  int depth_ = 0;
};

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_GRAPH_CODEC_H_
