#include "graph_engine/input_shapes.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/option_syntax.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using Kind = Gears::Kind;

absl::StatusOr<size_t> FindInput(std::span<const Port> ports, const std::string& name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  if (found != ports.end()) return found - ports.begin();
  const auto append_name = [](std::string* out, const Port& port) { *out += port.name; };
  return InvalidArgument("expected an input (", absl::StrJoin(ports, ", ", append_name),
                         "), found '", name, "'");
}

absl::StatusOr<size_t> InputOfRange(const ModelOptions& options, std::span<const Port> ports,
                                    size_t range) {
  const std::string& name = options.input_ranges[range].name;
  if (!name.empty()) return FindInput(ports, name);
  if (range < ports.size()) return range;
  return InvalidArgument("expected ranges for at most ", ports.size(), " inputs, found ",
                         options.input_ranges.size());
}

bool Holds(Range range, int64_t size) { return size >= range.begin && size < range.end; }

absl::Status FixShape(std::span<Port> ports, const std::string& name, const Shape& shape) {
  SLUICE_ASSIGN_OR_RETURN(const size_t index, FindInput(ports, name));
  TensorType& type = ports[index].type;
  Shape least = shape;
  std::ranges::replace(least, -1, 1);
  SLUICE_RETURN_IF_ERROR(Annotate(ByteSize(type.dtype, least).status(), "input '", name, "'"));
  if (!type.dims) type.dims = UnknownDims(shape.size());
  const auto mismatch = InvalidArgument("input '", name, "': expected shape ",
                                        DimsToString(*type.dims), ", found ", ShapeToString(shape));
  if (type.rank() != std::ssize(shape)) return mismatch;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == -1) continue;
    const Dim old = std::exchange((*type.dims)[axis], shape[axis]);
    if (ProvablyDifferent(old, shape[axis])) return mismatch;
    for (Port& other : ports) {
      if (other.type.dims) std::ranges::replace(*other.type.dims, old, Dim(shape[axis]));
    }
  }
  return absl::OkStatus();
}

absl::Status FitRange(std::span<Port> ports, const Port& port, const std::vector<Range>& sizes) {
  const auto allows = [](Range range, const Dim& dim) {
    return !dim.is_constant() || Holds(range, dim.value());
  };
  if (port.type.dims && !std::ranges::equal(sizes, *port.type.dims, allows)) {
    return InvalidArgument("input '", port.name, "': expected a range that suits ",
                           DimsToString(*port.type.dims), ", found ", FormatSizes(sizes));
  }
  Shape fixed;
  for (const Range range : sizes) fixed.push_back(range.size() == 1 ? range.begin : -1);
  return FixShape(ports, port.name, fixed);
}

absl::Status CheckFreeAxes(Kind kind, const Shape& shape) {
  Shape axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == -1) axes.push_back(axis);
  }
  if (kind == Kind::kBatch && axes != Shape{0}) {
    return InvalidArgument("expected -1 as the first size only, found ", ShapeToString(shape));
  }
  if (kind == Kind::kImage && (shape.size() != 4 || (axes != Shape{1, 2} && axes != Shape{2, 3}))) {
    return InvalidArgument("expected [N,C,-1,-1] or [N,-1,-1,C], found ", ShapeToString(shape));
  }
  return absl::OkStatus();
}

// The shapes of the geared inputs, with the gear's sizes for the -1s.
absl::StatusOr<NamedShapes> FillIn(const ModelOptions& options, const Shape& gear) {
  NamedShapes shapes;
  size_t used = 0;
  for (const std::string& name : options.geared_inputs) {
    const auto given = options.input_shapes.find(name);
    if (given == options.input_shapes.end()) continue;
    Shape& shape = shapes.emplace_back(*given).second;
    SLUICE_RETURN_IF_ERROR(
        Annotate(CheckFreeAxes(options.gears.kind, shape), "input '", name, "'"));
    if (options.gears.kind != Kind::kDims) used = 0;  // Each input takes the whole gear.
    for (int64_t& size : shape) {
      if (size == -1 && used++ < gear.size()) size = gear[used - 1];
    }
  }
  if (used == gear.size()) return shapes;
  return InvalidArgument("expected ge.inputShape to have a -1 for each of its sizes, found ", used);
}

absl::StatusOr<std::vector<Tensor>> InputsOfGear(const ModelOptions& options,
                                                 std::vector<Port> ports, const Shape& gear) {
  SLUICE_ASSIGN_OR_RETURN(const NamedShapes shapes, FillIn(options, gear));
  for (const auto& [name, shape] : shapes) SLUICE_RETURN_IF_ERROR(FixShape(ports, name, shape));
  std::vector<Tensor> inputs;
  for (const auto& [name, type] : ports) {
    const std::optional<Shape> shape = type.StaticShape();
    if (!shape) {
      return InvalidArgument("input '", name, "' is left as ", type.ToString(),
                             "; give its shape in ge.inputShape");
    }
    inputs.emplace_back(type.dtype, *shape, nullptr);
  }
  SLUICE_RETURN_IF_ERROR(CheckRanges(options, ports, inputs));
  return inputs;
}

}  // namespace

absl::Status FixInputShapes(const ModelOptions& options, std::span<Port> ports) {
  for (const auto& [name, shape] : options.input_shapes) {
    SLUICE_RETURN_IF_ERROR(FixShape(ports, name, shape));
  }
  for (size_t i = 0; i < options.input_ranges.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const size_t input, InputOfRange(options, ports, i));
    SLUICE_RETURN_IF_ERROR(FitRange(ports, ports[input], options.input_ranges[i].sizes));
  }
  return GearInputs(options, ports).status();
}

absl::Status CheckRanges(const ModelOptions& options, std::span<const Port> ports,
                         std::span<const Tensor> inputs) {
  for (size_t i = 0; i < options.input_ranges.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const size_t input, InputOfRange(options, ports, i));
    const std::vector<Range>& sizes = options.input_ranges[i].sizes;
    if (!std::ranges::equal(sizes, inputs[input].shape(), Holds)) {
      return InvalidArgument("input '", ports[input].name, "': expected a shape in the range ",
                             FormatSizes(sizes), ", found ", ShapeToString(inputs[input].shape()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::vector<Tensor>>> GearInputs(const ModelOptions& options,
                                                            std::span<const Port> ports) {
  std::vector<std::vector<Tensor>> all;
  for (const Shape& gear : options.gears.sizes) {
    SLUICE_ASSIGN_OR_RETURN(
        all.emplace_back(),
        Annotate(InputsOfGear(options, {ports.begin(), ports.end()}, gear),
                 GearKey(options.gears.kind), ": gear ", absl::StrJoin(gear, ",")));
  }
  return all;
}

}  // namespace sluice
