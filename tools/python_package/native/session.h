// A model with its threads, run on Python's values.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SESSION_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SESSION_H_

#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "graph_engine/model.h"
#include "graph_engine/runner_pool.h"
#include "runtime/threads/thread_pool.h"
#include "tools/python_package/native/arrays.h"

namespace sluice::python {

// Runners are taken and returned with the GIL held. So is a fork, which finds no lock taken.
class Session {
 public:
  Session(Model model, int threads);

  const Model& model() const { return runners_.model(); }

  // `names` selects outputs; None or nothing selects all. `feed` maps names to inputs. `buffers` is
  // None or maps names of outputs to the arrays that take them, which are then also the results.
  nb::list Run(nb::handle names, nb::handle feed, nb::handle buffers);

 private:
  using Tensors = absl::InlinedVector<Tensor, 4>;
  using Indices = absl::InlinedVector<size_t, 8>;

  absl::StatusOr<Indices> SelectOutputs(nb::handle names) const;
  absl::Status ReadInputs(nb::handle feed, Tensors& inputs, Owners& owners) const;
  absl::Status BorrowBuffers(nb::handle buffers, Tensors& tensors, Owners& owners) const;

  ThreadPool threads_;
  RunnerPool runners_;
  std::vector<nb::object> input_names_;
  std::vector<nb::object> output_names_;
  nb::dict input_indices_;
  nb::dict output_indices_;
};

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_SESSION_H_
