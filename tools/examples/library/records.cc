// records DATASET: writes a data set, and reads a row of it.
#include "main.h"
#include "mindrecord/reader.h"
#include "mindrecord/writer/writer.h"
#include "runtime/base/status.h"

namespace {

namespace mindrecord = sluice::mindrecord;
using mindrecord::FieldType;

absl::Status Run(Arguments arguments) {
  const mindrecord::Schema schema{{{"legs", FieldType::kInt32}, {"name", FieldType::kString}}};
  SLUICE_ASSIGN_OR_RETURN(auto writer, mindrecord::Writer::Create(arguments[0], schema));
  SLUICE_RETURN_IF_ERROR(writer.Write({{4, "cat"}, {2, "hen"}}));
  SLUICE_RETURN_IF_ERROR(writer.Commit());

  SLUICE_ASSIGN_OR_RETURN(const auto reader, mindrecord::Reader::Open(arguments[0]));
  SLUICE_ASSIGN_OR_RETURN(const auto row, reader.Read(1, reader.schema().AllColumns()));
  std::cout << "a " << std::get<std::string>(row[1]) << " has " << std::get<int32_t>(row[0])
            << " legs\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) { return Main(argc, argv, 1, Run); }
