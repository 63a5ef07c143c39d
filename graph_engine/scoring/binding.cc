#include "graph_engine/scoring/binding.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "graph_engine/scoring/column_list.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using mindrecord::Field;

std::string Describe(const Port& input) {
  return absl::StrCat("input \"", input.name, "\" (", input.type.ToString(), ")");
}

// The elements in a row of `input`, if their number is fixed, and otherwise 0.
int64_t RowWidth(const Port& input) {
  if (!input.type.has_rank()) return 0;
  const Dim width = Product(std::span(*input.type.dims).subspan(input.type.rank() > 1 ? 1 : 0));
  return width.is_constant() ? width.value() : 0;
}

class Binder {
 public:
  Binder(const DatasetInfo& data, std::span<const Port> inputs,
         const std::optional<Preprocessing>& preprocessing, const std::string& label)
      : data_(data), inputs_(inputs), preprocessing_(preprocessing), feeds_(inputs.size()) {
    if (!label.empty()) uses_[label] = "the label";
  }

  absl::Status BindByName(const Bindings& chosen) {
    for (const auto& [name, columns] : chosen) {
      if (std::ranges::count(inputs_, name, &Port::name) > 0) continue;
      const auto append = [](std::string* out, const Port& input) { out->append(input.name); };
      return InvalidArgument("expected --bind to name an input of the model (",
                             absl::StrJoin(inputs_, ", ", append), "), found \"", name, "\"");
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Port& input = inputs_[i];
      if (const auto choice = chosen.find(input.name); choice != chosen.end()) {
        SLUICE_ASSIGN_OR_RETURN(const std::vector<int> columns, FindColumns(data_, choice->second));
        SLUICE_RETURN_IF_ERROR(Bind(i, Fields(columns)));
      } else if (const absl::StatusOr<int> column = FindColumn(data_, input.name); column.ok()) {
        SLUICE_RETURN_IF_ERROR(Bind(i, {data_.schema.fields[*column]}));
      }
    }
    return absl::OkStatus();
  }

  // Each input that is settled takes a choice away from the others, which may settle them in turn.
  absl::Status BindByElimination() {
    while (true) {
      const auto with_choices = [&](size_t count) {
        size_t i = 0;
        while (i < inputs_.size() && (feeds_[i] || Choices(inputs_[i]).size() != count)) ++i;
        return i;
      };
      if (const size_t i = with_choices(1); i < inputs_.size()) {
        SLUICE_RETURN_IF_ERROR(Bind(i, Choices(inputs_[i])));
      } else if (const size_t j = with_choices(0); j < inputs_.size()) {
        SLUICE_RETURN_IF_ERROR(BindAllThatStack(j));
      } else {
        return absl::OkStatus();
      }
    }
  }

  absl::StatusOr<ColumnBinding> Finish() const {
    ColumnBinding binding = {.notes = notes_};
    std::vector<std::string> doubts;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (feeds_[i]) {
        binding.feeds.push_back(*feeds_[i]);
        continue;
      }
      const auto append = [](std::string* out, const Field& field) { out->append(field.name); };
      doubts.push_back(absl::StrCat(Describe(inputs_[i]), " could take ",
                                    absl::StrJoin(Choices(inputs_[i]), " or ", append)));
    }
    if (doubts.empty()) return binding;
    return InvalidArgument("more than one column fits: ", absl::StrJoin(doubts, "; "),
                           "; choose with --bind=INPUT=COLUMN");
  }

 private:
  bool IsTable() const { return !data_.file_order.empty(); }

  std::vector<Field> Fields(std::span<const int> columns) const {
    std::vector<Field> fields;
    for (const int column : columns) fields.push_back(data_.schema.fields[column]);
    return fields;
  }

  std::vector<Field> Unused() const {
    std::vector<Field> fields = IsTable() ? Fields(data_.file_order) : data_.schema.fields;
    std::erase_if(fields, [&](const Field& field) { return uses_.contains(field.name); });
    return fields;
  }

  std::vector<Field> Choices(const Port& input) const {
    std::vector<Field> fields = Unused();
    std::erase_if(fields,
                  [&](const Field& field) { return !Feed::Between(field, input, preprocessing_); });
    return fields;
  }

  absl::Status Bind(size_t index, const std::vector<Field>& fields) {
    const Port& input = inputs_[index];
    const bool stacks = fields.size() != 1;
    for (const Field& field : fields) {
      if (stacks ? !Feed::CanStack(field, input) : !Feed::Between(field, input, preprocessing_)) {
        return InvalidArgument("column \"", field.name, "\": expected ",
                               stacks ? "single values" : "rows", " for ", Describe(input),
                               ", found ", DescribeColumn(field, input));
      }
      uses_[field.name] = absl::StrCat("bound to \"", input.name, "\"");
    }
    feeds_[index] = stacks ? Feed::Stacking(fields, input)
                           : Feed::Between(fields.front(), input, preprocessing_);
    if (feeds_[index]) return absl::OkStatus();
    return InvalidArgument("expected as many columns as a row of ", Describe(input),
                           " has elements, found ", fields.size(), " (", ListColumns(fields), ")");
  }

  absl::Status BindAllThatStack(size_t index) {
    const Port& input = inputs_[index];
    std::vector<Field> fields;
    std::vector<Field> others;
    for (const Field& field : Unused()) {
      (Feed::CanStack(field, input) ? fields : others).push_back(field);
    }
    const int64_t width = RowWidth(input);
    // Beside an array or an image, a few single values are more likely notes than features.
    const bool falls_short =
        std::ssize(fields) < width && std::ranges::any_of(others, &Field::is_blob);
    if (width < 2 || fields.size() < 2 || falls_short) return NothingFits(input);

    if (std::ssize(fields) == width && IsTable()) {
      notes_.push_back(absl::StrCat(data_.name, ": input \"", input.name, "\" takes ", width,
                                    " columns in this order: ", ListColumns(fields)));
      return Bind(index, fields);
    }
    std::string found = absl::StrCat(fields.size(), " that fit (", ListColumns(fields), ")");
    if (std::ssize(fields) < width && !others.empty()) {
      absl::StrAppend(&found, " and ", others.size(), " of another type (", ListColumns(others),
                      ")");
    }
    return InvalidArgument(
        "expected ", width, " columns for ", Describe(input), ", found ", found,
        "; give them in the model's order with --bind=", input.name, "=A,B,...",
        IsTable() ? absl::StrCat(" or --bind=", input.name, "=FIRST..LAST") : "");
  }

  std::string DescribeColumn(const Field& field, const Port& input) const {
    std::string text = Feed::DescribeColumn(field, input, preprocessing_);
    if (IsTable() && input.type.dtype == DType::kString && field.dtype() && !field.is_array()) {
      absl::StrAppend(&text, ", which --types=", field.name, ":string reads as text");
    }
    return text;
  }

  absl::Status NothingFits(const Port& input) const {
    const auto append = [&](std::string* out, const Field& field) {
      const auto use = uses_.find(field.name);
      absl::StrAppend(out, field.name, " (",
                      use != uses_.end() ? use->second : DescribeColumn(field, input), ")");
    };
    return InvalidArgument("expected a column for ", Describe(input), ", found only ",
                           absl::StrJoin(data_.schema.fields, ", ", append));
  }

  const DatasetInfo& data_;
  std::span<const Port> inputs_;
  const std::optional<Preprocessing>& preprocessing_;
  std::vector<std::optional<Feed>> feeds_;
  std::map<std::string, std::string> uses_;  // What each column that is taken serves as.
  std::vector<std::string> notes_;
};

}  // namespace

absl::StatusOr<ColumnBinding> BindColumns(const DatasetInfo& data, std::span<const Port> inputs,
                                          const Bindings& chosen,
                                          const std::optional<Preprocessing>& preprocessing,
                                          const std::string& label) {
  Binder binder(data, inputs, preprocessing, label);
  SLUICE_RETURN_IF_ERROR(binder.BindByName(chosen));
  SLUICE_RETURN_IF_ERROR(binder.BindByElimination());
  SLUICE_ASSIGN_OR_RETURN(ColumnBinding binding, binder.Finish());
  const auto is_image = [](const Feed& feed) {
    return feed.fields().front().type == mindrecord::FieldType::kBytes;
  };
  if (preprocessing && std::ranges::none_of(binding.feeds, is_image)) {
    const auto append = [](std::string* out, const Feed& feed) {
      absl::StrAppend(out, ListColumns(feed.fields()), " (", feed.fields().front().TypeString(),
                      ")");
    };
    return InvalidArgument("expected a column of image files for --preprocess, found the model ",
                           "bound to ", absl::StrJoin(binding.feeds, ", ", append));
  }
  return binding;
}

}  // namespace sluice
